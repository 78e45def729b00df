"""A list or sheet to look up, as people save it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from aloft_core.consequence.variants import Allele
from aloft_core.errors import InputError
from aloft_lookup.inputs.headings import ChosenColumns
from aloft_lookup.inputs.query_reader import one_by_one
from aloft_lookup.inputs.readings import RowQueries
from aloft_lookup.inputs.sheets import WHOLE_LINE, Row
from aloft_lookup.inputs.tables import Table
from aloft_lookup.vcf.stated_assembly import AssemblyEvidence
from aloft_schema.release.reader import Release

_ROWS_AT_ONCE = 4096


class SheetQuestion(NamedTuple):
    """What gets one answer: a variant of a row, the two alleles of a tumour, or a row that has none."""

    queries: RowQueries
    cells: Mapping[str, str]
    """The row's own columns, which come back with the answer."""
    text: str = ""
    """Of a row that has no variant."""


class VariantList:
    """It is read once, as a stream."""

    def __init__(self, lines: Iterable[str], name: str = "the list", chosen: ChosenColumns | None = None) -> None:
        self._table = Table(lines, name, chosen, any_list=True)
        self._rest = iter(self._table)
        self._first = list(islice(self._rest, _ROWS_AT_ONCE))
        self.is_sheet = self._table.delimiter != WHOLE_LINE
        """Otherwise it has a query on each line."""
        self.is_long = len(self._first) == _ROWS_AT_ONCE
        self.is_bim = self._table.is_bim

    @cached_property
    def first_rows(self) -> list[RowQueries]:
        """They tell the assembly."""
        if self.is_sheet:
            return list(map(self._table.queries, self._first))
        return [[line] for _, (line,) in self._first]

    def stated_assembly(self) -> AssemblyEvidence | None:
        return self._table.stated_assembly(self._first)

    def lines(self) -> Iterator[str]:
        """The queries of a list that is not a sheet."""
        return one_by_one(line for _, (line,) in chain(self._first, self._rest))

    def batches(self, release: Release) -> Iterator[list[SheetQuestion]]:
        """The questions of a sheet."""
        rows = self._first
        queries = self.first_rows
        while rows:
            queries = self._table.on_release(release, rows, queries)
            yield list(chain.from_iterable(map(self._questions, rows, queries)))
            rows = list(islice(self._rest, _ROWS_AT_ONCE))
            queries = list(map(self._table.queries, rows))

    def _questions(self, row: Row, queries: RowQueries) -> list[SheetQuestion]:
        cells = self._table.own_cells(row)
        if isinstance(queries, InputError):
            return [SheetQuestion(queries, cells, " ".join(filter(None, row.cells)))]
        if self._table.is_maf:
            return [SheetQuestion(queries, cells)]
        each_alone: list[Allele | str] = []
        for query in queries:
            each_alone += one_by_one([query]) if isinstance(query, str) else [query]
        return [SheetQuestion([query], cells) for query in each_alone]
