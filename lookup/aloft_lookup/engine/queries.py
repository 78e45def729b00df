"""The queries in a list as people save it: one variant a line, or a table of them."""

import re
from collections.abc import Iterable, Iterator

from aloft_core.consequence.variants import Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly
from aloft_schema.io.tables import Table

_SEVERAL_ALTS = re.compile(r"[-ACGT*]+(?:,(?:[-ACGT*]+|<.*?>))+")


def read_queries(lines: Iterable[str], assembly: Assembly) -> Iterator[str | Variant]:
    """A row that is no variant comes as its text, so that it gets an answer that says so."""
    table = Table(lines, any_list=True)
    table.check_assembly(assembly)
    for row in table:
        table.check_assembly(assembly, row)
        try:
            queries = table.queries(row)
        except InputError:
            queries = [" ".join(filter(None, row.cells))]
        for query in queries:
            if isinstance(query, Variant) and _SEVERAL_ALTS.fullmatch(query.alt):
                yield from (query._replace(alt=alt.strip("-")) for alt in query.alt.split(","))
            else:
                yield query
