"""Queries that are asked together."""

from collections.abc import Iterable, Iterator

from aloft_lookup.resolve.answers import Answer
from aloft_lookup.resolve.assembly_fit import Evidence, by_queries
from aloft_lookup.resolve.lookups import Lookup
from aloft_schema.release.reader import Release


class Queries:
    def __init__(self, queries: list[str]) -> None:
        self._queries = queries

    def evidence(self, release: Release) -> Evidence | None:
        """The assembly that they state, or else that their REF alleles fit. `release` would answer otherwise."""
        return by_queries(release, self._queries)

    def long_list(self) -> Iterator[str] | None:
        """The queries, in place of `answers`, if they are many and have no other columns."""
        return None

    def answers(self, lookup: Lookup, *, details: bool = False, explain: bool = False) -> Iterator[Answer]:
        return lookup.many(one_by_one(self._queries), details=details, explain=explain)


def one_by_one(queries: Iterable[str]) -> Iterator[str]:
    """A genotype such as `c.[A];[B]` becomes a query for each of its variants."""
    for query in queries:
        if "[" in query or "(;)" in query or query.count("c.") > 1:
            from aloft_core.names.spelling import separate_names

            yield from separate_names(query)
        else:
            yield query
