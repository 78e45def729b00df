"""The queries in a list or sheet as people save it, and an answer for each of its rows."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from aloft_core.consequence.variants import Allele, Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import ORIGIN, SLOT, Assembly
from aloft_core.statuses import Status
from aloft_lookup.inputs.sheets import WHOLE_LINE, Row
from aloft_lookup.inputs.tables import RowQueries, Table
from aloft_lookup.resolve.answers import Answer, most_severe_of
from aloft_lookup.resolve.assembly_fit import Evidence, by_queries
from aloft_lookup.resolve.lookups import Lookup
from aloft_lookup.resolve.queries import Queries, one_by_one
from aloft_schema.release.mapped_arrays import MappedSequence
from aloft_schema.release.reader import Release

_ROWS_AT_ONCE = 4096


class VariantList(Queries):
    """It is read once, as a stream."""

    def __init__(self, lines: Iterable[str], name: str = "the list") -> None:
        self._table = Table(lines, name, any_list=True)
        self._rows = iter(self._table)
        self._first = list(islice(self._rows, _ROWS_AT_ONCE))

    def evidence(self, release: Release) -> Evidence | None:
        return table_evidence(self._table, self._first, release)

    def long_list(self) -> Iterator[str] | None:
        return self._lines() if self._table.delimiter == WHOLE_LINE and len(self._first) == _ROWS_AT_ONCE else None

    def answers(self, lookup: Lookup, *, details: bool = False, explain: bool = False) -> Iterator[Answer]:
        """An answer for each variant, and for each row that has none. Those of a sheet have the row's `cells`."""
        rows = chain(self._first, self._rows)
        options = {"details": details, "explain": explain}
        if self._table.delimiter == WHOLE_LINE:
            yield from lookup.many(self._lines(), **options)
            return
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            asked = [self._asked_in(row, lookup.assembly) for row in batch]
            asked = with_refs_settled(lookup.release, asked) if self._table.is_bim else asked
            answers = lookup.many(chain.from_iterable(each for each in asked if isinstance(each, list)), **options)
            for row, queries in zip(batch, asked, strict=True):
                if isinstance(queries, list):
                    found = self._most_severe_of_a_tumour(list(islice(answers, len(queries))))
                else:
                    text = " ".join(filter(None, row.cells))
                    found = [Answer(text, lookup.assembly, None, Status.INVALID, str(queries))]
                cells = self._table.own_cells(row)
                yield from (answer._replace(cells=cells) for answer in found) if cells else found

    def _lines(self) -> Iterator[str]:
        return one_by_one(line for _, (line,) in chain(self._first, self._rows))

    def _asked_in(self, row: Row, assembly: Assembly) -> RowQueries:
        """Each variant of a row on its own."""
        try:
            if self._table.stated_assembly(row) is assembly.other:
                return InputError(
                    f"this row is on {assembly.other}, and the others on {assembly}: look it up separately"
                )
        except InputError as error:
            return error
        if isinstance(queries := self._table.queries(row), InputError):
            return queries
        return [
            each for query in queries for each in (one_by_one([query]) if isinstance(query, str) else _by_alt(query))
        ]

    def _most_severe_of_a_tumour(self, answers: list[Answer]) -> list[Answer]:
        """A row of a MAF has one answer. Where both of its alleles differ from REF, the other is an alternative."""
        return [most_severe_of(answers)] if self._table.is_maf and len(answers) > 1 else answers


def table_evidence(table: Table, rows: list[Row], release: Release) -> Evidence | None:
    """What a table says of its assembly: above its header, in its build column, or by the variants of these rows."""
    if stated := table.stated_assembly():
        return Evidence(stated, "its header says so")
    for row in rows if table.builds else ():
        with suppress(InputError):
            if stated := table.stated_assembly(row):
                return Evidence(stated, f"its build is given as {stated}")
    queries = chain.from_iterable(each for each in map(table.queries, rows) if isinstance(each, list))
    return by_queries(release, list(queries), table.is_bim)


def with_refs_settled(release: Release, rows: list[RowQueries]) -> list[RowQueries]:
    """For alleles in no order, REF is the one that the sequence has. Where both fit, or neither, it stays."""
    read = MappedSequence(release).text

    def settled(query: Allele | str) -> Allele | str:
        if not isinstance(query, Variant) or query.chrom not in ORIGIN or not 0 < query.pos < SLOT:
            return query
        locus = ORIGIN[query.chrom] + query.pos - 1
        ref_fits, alt_fits = (read(locus, locus + len(allele)) == allele for allele in (query.ref, query.alt))
        return query._replace(ref=query.alt, alt=query.ref) if alt_fits and not ref_fits else query

    return [list(map(settled, row)) if isinstance(row, list) else row for row in rows]


def _by_alt(allele: Allele) -> list[Allele]:
    if "," not in allele.alt:
        return [allele]
    return [allele._replace(alt="" if alt == "-" else alt or ".") for alt in allele.alt.split(",")]
