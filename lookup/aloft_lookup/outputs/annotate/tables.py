"""Annotate a table: a MAF, the paper's five-column file, or any other that has a variant in each row."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.alleles import Alleles, split_alts
from aloft_core.consequence.variants import parse_allele
from aloft_core.errors import InputError
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_lookup.inputs.decoding import lines_of
from aloft_lookup.inputs.sheets import Row
from aloft_lookup.inputs.tables import RowQueries, Table
from aloft_lookup.outputs.annotate.callbacks import BatchCallback
from aloft_lookup.outputs.delimited import MISSING, joined
from aloft_lookup.resolve.annotator import Annotator, Tally, records_by_chrom
from aloft_lookup.resolve.assembly_fit import Evidence
from aloft_lookup.resolve.file_assembly import Options, by_build
from aloft_lookup.resolve.lists import table_evidence, with_refs_settled
from aloft_lookup.resolve.releases import find_release
from aloft_lookup.resolve.row_results import AskedRows, assess_rows, release_name
from aloft_lookup.second_process import SecondProcess
from aloft_lookup.vcf.inputs import Input
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS
from aloft_schema.release.reader import Release

_ROWS_AT_ONCE = 10_000
_BATCHES_AHEAD = 4
_Batch = tuple[list[Row], list[RowQueries]]
"""Rows, and the queries of each or the reason why it has none."""


class _Added(NamedTuple):
    cells: list[str]
    """For each row: the cells that we add, joined by the delimiter."""
    is_lof: Array
    truncating: Alleles
    tally: Tally


class TableStream:
    def __init__(self, source: Input, options: Options) -> None:
        self.table = table = Table(lines_of((chunk.text() for chunk in source.chunks), source.name), source.name)
        self._builds = table.builds if options.check_assembly else []
        self._stated: Evidence | None = None
        self._batches = self._read()
        self._read_ahead = list(islice(self._batches, 1))
        self.annotator = Annotator(source.name, options, self._evidence(options), self._first_refs(), {})
        # An earlier run's columns are replaced. They are listed from the right, so that each can be deleted by index.
        self._earlier_columns = [index for index, name in enumerate(table.columns) if name in TABLE_COLUMNS][::-1]

    def _heading(self, delimiter: str) -> bytes:
        """The comments above the table, and its header. A title is dropped, unless it might be a row."""
        table = self.table
        above = [line for line in table.preamble if line.startswith("#") or not table.has_header]
        comments = "".join(line if line.startswith("#") else f"# {line}" for line in above if line.strip(" \t,;\n"))
        return _encoded(
            comments + _joined([*self._without_earlier_results(list(table.columns)), *TABLE_COLUMNS], delimiter) + "\n"
        )

    def pieces(self, second: SecondProcess, on_batch: BatchCallback, delimiter: str, lof_only: bool) -> Iterator[bytes]:
        """The annotated table, a batch of rows at a time."""
        yield self._heading(delimiter)
        work, tasks = partial(_added_cells, self.annotator.release, delimiter), self._counted()
        for rows, added in second.map(work, ((rows, (asked,)) for rows, asked in tasks)):
            self.annotator.add(added.tally)
            on_batch(added.truncating)
            kept = np.flatnonzero(added.is_lof | (not lof_only)).tolist()
            lines = (
                f"{_joined(self._without_earlier_results(rows[row].cells), delimiter)}{delimiter}{added.cells[row]}\n"
                for row in kept
            )
            yield _encoded("".join(lines))

    def _counted(self) -> Iterator[tuple[list[Row], AskedRows]]:
        """Each batch of rows with its alleles, once they are counted and found to be on the release."""
        annotator, release = self.annotator, self.annotator.release
        for rows, queries in chain(self._read_ahead, self._batches):
            asked = AskedRows.read(
                annotator.lookup, with_refs_settled(release, queries) if self.table.is_bim else queries
            )
            names: dict[str, int] = {}
            chrom = np.array([names.setdefault(name, len(names)) for name in asked.chrom], np.int64)
            alleles, first = asked.alleles._replace(contig=annotator.contigs(list(names))[chrom]), begins_run(asked.row)
            placed = alleles.on(release.assembly).contig
            annotator.count_records(records_by_chrom(list(names), chrom[first], alleles.contig[first], placed[first]))
            annotator.check_ref(split_alts(alleles)[2])
            annotator.records += len(rows) - int(first.sum())
            annotator.marks.update(status for status, _ in asked.refused.values())
            yield rows, asked._replace(alleles=alleles)

    def _without_earlier_results(self, cells: list[str]) -> list[str]:
        for index in self._earlier_columns:
            del cells[index]
        return cells

    def _evidence(self, options: Options) -> Evidence | None:
        """What the table says of its assembly. Plain columns of REF and ALT are left to the check of a VCF."""
        table = self.table
        if self._stated or not options.check_assembly or not self._read_ahead:
            return self._stated
        if table.positions and not (table.is_bim or table.stated_assembly()):
            return None
        release, (rows, queries) = find_release(options.assembly, options.release), self._read_ahead[0]
        if evidence := table_evidence(table, rows, release):
            return evidence
        if options.assembly and table.is_bim:
            return Evidence(options.assembly, "as you said")
        return None if len(_by_position(queries).pos) else Evidence(release.assembly, "names fit either assembly")

    def _first_refs(self) -> Iterator[Alleles]:
        yield from (_by_position(queries) for _, queries in self._read_ahead)
        for batch in islice(self._batches, _BATCHES_AHEAD):
            self._read_ahead.append(batch)
            yield _by_position(batch[1])

    def _read(self) -> Iterator[_Batch]:
        table, every, width = self.table, iter(self.table), len(self.table.columns)
        while rows := list(islice(every, _ROWS_AT_ONCE)):
            for row in (row for row in rows if len(row.cells) > width):
                if any(map(str.strip, row.cells[width:])):
                    raise InputError(
                        f"{table.name}, line {row.line}: it has {len(row.cells)} cells, for {width} columns"
                    )
                del row.cells[width:]
            self._note_builds(rows)
            yield rows, list(map(table.queries, rows))

    def _note_builds(self, rows: list[Row]) -> None:
        for column in self._builds:
            lines = {row.cells[column]: row.line for row in reversed(rows)}
            for build in sorted(lines, key=lines.__getitem__):
                if not (evidence := by_build(self.table.name, lines[build], build)):
                    continue
                self._stated = self._stated or evidence
                if evidence.assembly != self._stated.assembly:
                    fault = f"this row is on {evidence.assembly}, and others are on {self._stated.assembly}"
                    raise InputError(f"{self.table.name}, line {lines[build]}: {fault}. Annotate them apart")


def _added_cells(release: Release, delimiter: str, asked: AskedRows) -> _Added:
    found, names = assess_rows(release, asked), [column.name for column in TABLE_COLUMNS.values()]
    cells = np.full((asked.rows, len(names)), MISSING, object)
    cells[:, names.index("status")] = np.array([status.value for status in STATUSES], object)[found.status]
    cells[:, names.index("release")] = release_name(release.manifest)
    for name, (having, values) in found.columns.items():
        cells[having, names.index(name)] = list(map(_cell, values.tolist()))
    truncating = found.alleles.rows(found.results.status == CODE[Status.LOF])
    texts = [_joined(row, delimiter) for row in cells.tolist()]
    return _Added(texts, found.status == CODE[Status.LOF], truncating, Tally.of(found.results))


def _by_position(rows: list[RowQueries]) -> Alleles:
    queries = chain.from_iterable(each for each in rows if isinstance(each, list))
    return Alleles.of(list(filter(None, (parse_allele(each) if isinstance(each, str) else each for each in queries))))


def _cell(value: object) -> str:
    return MISSING if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def _joined(cells: list[str], delimiter: str) -> str:
    # A CSV is for spreadsheets. A MAF or TSV goes on to other programs, which must get its cells as they were.
    return joined(cells, delimiter, keep_formulas=delimiter == "\t")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
