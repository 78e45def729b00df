"""Annotate a table: a MAF, the paper's five-column file, or any other that has a variant in each row."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.errors import InputError
from aloft_core.statuses import CODE, Status
from aloft_lookup.inputs.decoding import lines_of
from aloft_lookup.inputs.headings import ChosenColumns
from aloft_lookup.inputs.queries import Queries
from aloft_lookup.inputs.query_reader import QueryReader
from aloft_lookup.inputs.readings import NOWHERE, RowQueries
from aloft_lookup.inputs.sheets import Row
from aloft_lookup.inputs.tables import Table
from aloft_lookup.outputs.annotate.progress import Extras, Progress
from aloft_lookup.outputs.delimited import MISSING, escaped, joined
from aloft_lookup.outputs.table_columns import table_columns
from aloft_lookup.releases import Options
from aloft_lookup.resolve.annotator import Annotator, records_by_chrom
from aloft_lookup.resolve.assembly import HOW_TO_OVERRIDE, Clues
from aloft_lookup.resolve.results import resolve
from aloft_lookup.second_process import SecondProcess
from aloft_lookup.vcf.inputs import Input
from aloft_lookup.vcf.stated_assembly import assembly_of_build
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS

_ROWS_AT_ONCE = 10_000
_BATCHES_TO_FIND_ASSEMBLY = 5


class _Batch(NamedTuple):
    rows: list[Row]
    queries: list[RowQueries]


class _Added(NamedTuple):
    cells: list[str]
    """For each row: the cells that we add, joined by the delimiter."""
    is_lof: Array
    extras: Extras


class TableStream:
    def __init__(self, source: Input, options: Options, chosen: ChosenColumns | None = None) -> None:
        self._table = table = Table(
            lines_of((chunk.text() for chunk in source.chunks), source.name), source.name, chosen
        )
        self._checks_assembly = options.check_assembly
        self._batches = self._read()
        self._read_ahead = list(islice(self._batches, 1))
        first_rows = self._read_ahead[0].rows if self._read_ahead else []
        stated = table.stated_assembly(first_rows)
        if options.check_assembly and not stated:
            self._refuse_third_assembly(first_rows)
        self.annotator = Annotator(Clues.of_rows(source.name, stated, self._first_queries(), table.is_bim), options)
        # An earlier run's columns are replaced. They are listed from the right, so that each can be deleted by index.
        self._earlier_columns = [index for index, name in enumerate(table.columns) if name in TABLE_COLUMNS][::-1]

    def pieces(self, second: SecondProcess, progress: Progress, delimiter: str, lof_only: bool) -> Iterator[bytes]:
        """The annotated table, a batch of rows at a time."""
        yield self._heading(delimiter)
        work = partial(self._added_cells, delimiter, progress)
        for rows, added in second.map(work, ((rows, (queries,)) for rows, queries in self._counted())):
            progress.add(added.extras)
            lines = []
            for row, cells, is_lof in zip(rows, added.cells, added.is_lof.tolist(), strict=True):
                if is_lof or not lof_only:
                    lines.append(f"{_joined(self._without_earlier_results(row.cells), delimiter)}{delimiter}{cells}\n")
            yield _encoded("".join(lines))

    def _added_cells(self, delimiter: str, progress: Progress, queries: Queries) -> _Added:
        """It may run in the second process, so it must have no side effects."""
        results = resolve(self.annotator.release, queries, self.annotator.basis)
        cells = np.full((queries.rows, len(TABLE_COLUMNS)), MISSING, object)
        for index, column in enumerate(table_columns(results).values()):
            cells[column.rows, index] = column.values.map(partial(_cell, delimiter)).array()
        is_lof = results.status[results.leading_allele] == CODE[Status.LOF]
        return _Added(list(map(delimiter.join, cells.tolist())), is_lof, progress.extras_of(results))

    def _heading(self, delimiter: str) -> bytes:
        """The comments above the table, and its header. A title is dropped, unless it might be a row."""
        table = self._table
        above = [line for line in table.preamble if line.startswith("#") or not table.has_header]
        comments = "".join(line if line.startswith("#") else f"# {line}" for line in above if line.strip(" \t,;\n"))
        header = _joined([*self._without_earlier_results(list(table.columns)), *TABLE_COLUMNS], delimiter)
        return _encoded(f"{comments}{header}\n")

    def _without_earlier_results(self, cells: list[str]) -> list[str]:
        for index in self._earlier_columns:
            del cells[index]
        return cells

    def _counted(self) -> Iterator[tuple[list[Row], Queries]]:
        """Each batch of rows with its alleles, once they are counted and found to be on the release."""
        release = self.annotator.release
        reader = QueryReader(release)
        for rows, of_rows in chain(self._read_ahead, self._batches):
            queries = Queries.of_table(reader, self._table.on_release(release, rows, of_rows, self._checks_assembly))
            self._count(queries)
            self.annotator.check_ref(queries.alleles)
            yield rows, queries

    def _count(self, queries: Queries) -> None:
        """A row counts for the chromosome of its first allele."""
        numbers: dict[str, int] = {}
        chrom = np.array([numbers.setdefault(name, len(numbers)) for name in queries.chrom], np.int64)
        first = begins_run(queries.row)
        written = queries.alleles.contig[first]
        placed = queries.alleles.on(self.annotator.release.assembly).contig[first]
        counts = records_by_chrom(list(numbers), chrom[first], written, placed)
        self.annotator.records += counts.pop(NOWHERE.chrom, 0)
        self.annotator.count_records(counts)

    def _read(self) -> Iterator[_Batch]:
        table = self._table
        width = len(table.columns)
        every_row = iter(table)
        while rows := list(islice(every_row, _ROWS_AT_ONCE)):
            for row in (row for row in rows if len(row.cells) > width):
                if any(map(str.strip, row.cells[width:])):
                    raise table.error_at(row, f"it has {len(row.cells)} cells, for {width} columns")
                del row.cells[width:]
            yield _Batch(rows, list(map(table.queries, rows)))

    def _first_queries(self) -> Iterator[list[RowQueries]]:
        """To tell the assembly by. The batches are kept, to be annotated afterwards."""
        yield from [batch.queries for batch in self._read_ahead]
        for batch in islice(self._batches, _BATCHES_TO_FIND_ASSEMBLY - 1):
            self._read_ahead.append(batch)
            yield batch.queries

    def _refuse_third_assembly(self, rows: list[Row]) -> None:
        for row, build in zip(rows, self._table.builds(rows), strict=True):
            try:
                assembly_of_build(build)
            except InputError as error:
                raise self._table.error_at(row, f"{error}. {HOW_TO_OVERRIDE} and --assembly") from None


def _cell(delimiter: str, value: object) -> str:
    if isinstance(value, str):
        return escaped(value, delimiter, keep_formulas=delimiter == "\t")
    return MISSING if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def _joined(cells: list[str], delimiter: str) -> str:
    # A CSV is for spreadsheets. A MAF or TSV goes on to other programs, which must get its cells as they were.
    return joined(cells, delimiter, keep_formulas=delimiter == "\t")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
