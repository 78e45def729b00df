"""Annotate a table: a MAF, the paper's five-column file, or any other that has a variant in each row."""

from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import Alleles, contig_numbers
from aloft_core.errors import InputError
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_lookup.engine.row_results import RowResults, judge_rows, release_name
from aloft_lookup.vcf.annotator import Annotator, records_by_chrom
from aloft_lookup.vcf.assemblies import Evidence, Options, by_build
from aloft_lookup.vcf.inputs import Input
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS
from aloft_schema.io.decoding import lines_of
from aloft_schema.io.delimited import MISSING, joined
from aloft_schema.io.tables import Row, Table
from aloft_schema.io.variant_columns import chrom_in

_ROWS_AT_ONCE = 10_000
_BATCHES_AHEAD = 4


class _Rows(NamedTuple):
    rows: list[Row]
    chroms: list[str]
    """The distinct names, as they are written."""
    chrom: Array
    alleles: Alleles


class JudgedTable:
    def __init__(self, source: Input, options: Options) -> None:
        self.table = table = Table(lines_of((chunk.text for chunk in source.chunks), source.name), source.name)
        self._builds = table.builds if options.check_assembly else []
        self._stated: Evidence | None = None
        self._batches = self._read()
        self._read_ahead = list(islice(self._batches, 1))
        self.annotator = Annotator(source.name, options, self._stated, self._samples(), {})
        # The columns of an earlier run give way to the new ones.
        self._earlier = [index for index, name in enumerate(table.columns) if name in TABLE_COLUMNS][::-1]

    def heading(self, delimiter: str) -> bytes:
        """The comments above the table, and its header. A title is dropped, unless it might be a row."""
        table = self.table
        above = [line for line in table.preamble if line.startswith("#") or not table.has_header]
        comments = "".join(line if line.startswith("#") else f"# {line}" for line in above if line.strip(" \t,;\n"))
        return _encoded(comments) + _joined([[*self._own(list(table.columns)), *TABLE_COLUMNS]], delimiter)

    def batches(self) -> Iterator[tuple[list[Row], RowResults]]:
        annotator = self.annotator
        for rows, chroms, chrom, alleles in chain(self._read_ahead, self._batches):
            alleles = alleles._replace(contig=annotator.contigs(chroms)[chrom])
            annotator.admit(
                records_by_chrom(chroms, chrom, alleles.contig, alleles.on(annotator.release.assembly).contig)
            )
            found = judge_rows(annotator.judge, alleles)
            annotator.count(found.results)
            yield rows, found

    def text(self, rows: list[Row], found: RowResults, delimiter: str, lof_only: bool) -> bytes:
        release = release_name(self.annotator.release.manifest)
        names = [column.name for column in TABLE_COLUMNS.values()]
        blanks = [
            [{"status": status.value, "release": release}.get(name, MISSING) for name in names] for status in STATUSES
        ]
        ours = [blanks[status] for status in found.status.tolist()]
        columns = (
            map(_cell, found.columns[n]) if n in found.columns else repeat(blank)
            for n, blank in zip(names, blanks[CODE[Status.LOF]], strict=True)
        )
        for row, *cells in zip(found.scored.tolist(), *columns, strict=False):
            ours[row] = cells
        kept = found.scored.tolist() if lof_only else range(len(rows))
        return _joined([self._own(rows[row].cells) + ours[row] for row in kept], delimiter)

    def _own(self, cells: list[str]) -> list[str]:
        for index in self._earlier:
            del cells[index]
        return cells

    def _samples(self) -> Iterator[Alleles]:
        yield from (batch.alleles for batch in self._read_ahead)
        for batch in islice(self._batches, _BATCHES_AHEAD):
            self._read_ahead.append(batch)
            yield batch.alleles

    def _read(self) -> Iterator[_Rows]:
        table, every, width = self.table, iter(self.table), len(self.table.columns)
        while rows := list(islice(every, _ROWS_AT_ONCE)):
            for row in (row for row in rows if len(row.cells) > width):
                if any(map(str.strip, row.cells[width:])):
                    raise InputError(
                        f"{table.name}, line {row.line}: it has {len(row.cells)} cells, for {width} columns"
                    )
                del row.cells[width:]
            self._note_builds(rows)
            chroms, pos, ref, alt = zip(*map(table.variant, rows), strict=True)
            names: dict[str, int] = {}
            written = [chrom_in(row.cells[table.positions.chrom]) for row in rows] if table.positions else chroms
            chrom = np.array([names.setdefault(name, len(names)) for name in written])
            alleles = Alleles.spelled_out(
                contig_numbers(names)[chrom], np.array(pos), np.array(ref, object), np.array(alt, object)
            )
            yield _Rows(rows, list(names), chrom, alleles)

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


def _cell(value: object) -> str:
    return MISSING if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def _joined(rows: list[list[str]], delimiter: str) -> bytes:
    # A CSV is for spreadsheets. A MAF or TSV goes on to other programs, which must get its cells as they were.
    return _encoded("".join([joined(cells, delimiter, keep_formulas=delimiter == "\t") + "\n" for cells in rows]))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
