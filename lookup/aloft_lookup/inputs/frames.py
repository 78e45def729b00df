"""The variants of a pandas DataFrame. Each distinct spelling is read once, and the rows go through as arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import Alleles, contig_numbers
from aloft_core.consequence.variants import chrom_spelled
from aloft_core.errors import InputError
from aloft_core.genes.genome import SLOT, Assembly
from aloft_lookup.inputs.headings import ChosenColumns, ColumnsError, Headings
from aloft_lookup.inputs.layout import SAMPLED_ROWS, Layout
from aloft_lookup.inputs.queries import Queries
from aloft_lookup.inputs.query_reader import QueryReader
from aloft_lookup.inputs.readings import RowQueries
from aloft_lookup.inputs.variant_columns import PositionColumns, chrom_in, end_in, position_in, tumour_alleles
from aloft_lookup.vcf.stated_assembly import assembly_of_heading, first_build, row_error

_ROWS_AT_ONCE = 100_000


class VariantFrame:
    def __init__(self, frame: pd.DataFrame, chosen: ChosenColumns) -> None:
        self._frame = frame
        texts = list(map(str, frame.columns))
        headings = Headings(texts, {role: str(heading) for role, heading in chosen.items()}, "the data frame")
        try:
            self._layout = Layout(headings, _texts(frame.head(SAMPLED_ROWS)))
        except ColumnsError as error:
            raise InputError(f"{error.problem}. Name each column, as in columns={{{error.role!r}: HEADING}}") from None
        self._in_heading = assembly_of_heading(texts[self._layout.main_columns[0]])
        self._builds = [] if self._layout.build is None else [frame.iloc[:, self._layout.build]]

    def states_assembly(self) -> bool:
        builds = (str(build) for column in self._builds for build in column.dropna().unique())
        return bool(self._in_heading or first_build(builds))

    def batches(self, reader: QueryReader, assembly: Assembly) -> Iterator[tuple[Array, Queries]]:
        """The numbers of some rows, and what they ask. Even an empty frame has a batch, so that it gets its columns."""
        errors = self._errors_of_assembly(assembly)
        if self._layout.positions:
            return self._by_position(self._layout.positions, reader, errors)
        return self._row_by_row(np.arange(len(self._frame)), reader, errors)

    def _errors_of_assembly(self, assembly: Assembly) -> dict[int, InputError]:
        """By row, for those that are said to be on another assembly."""
        if not self._builds:
            error = row_error("", self._in_heading, assembly)
            return dict.fromkeys(range(len(self._frame)), error) if error else {}
        errors = _each(self._builds[0], lambda build: row_error(build, self._in_heading, assembly))
        return {row: errors[row] for row in np.flatnonzero(errors).tolist()}

    def _row_by_row(
        self, numbers: Array, reader: QueryReader, errors: dict[int, InputError]
    ) -> Iterator[tuple[Array, Queries]]:
        def queries(row: int, cells: list[str]) -> RowQueries:
            return errors.get(row) or self._layout.queries(cells)

        for rows in _in_batches(numbers):
            yield rows, Queries.of_table(reader, map(queries, rows.tolist(), _texts(self._frame.iloc[rows])))

    def _by_position(
        self, columns: PositionColumns, reader: QueryReader, errors: dict[int, InputError]
    ) -> Iterator[tuple[Array, Queries]]:
        chrom, alleles, is_unreadable = self._alleles(columns)
        if is_unreadable.any():
            yield from self._row_by_row(np.flatnonzero(is_unreadable), reader, errors)
        has_error = np.zeros(len(chrom), bool)
        has_error[list(errors)] = True
        # In the order of the genome, each transcript is spliced once.
        order = np.argsort(alleles.locus, kind="stable")
        for rows in _in_batches(order[~is_unreadable[order]]):
            own_errors = {index: errors[rows.item(index)] for index in np.flatnonzero(has_error[rows]).tolist()}
            yield rows, Queries.of_columns(alleles.rows(rows), chrom[rows], own_errors)

    def _alleles(self, columns: PositionColumns) -> tuple[Array, Alleles, Array]:
        """`PositionColumns.variant` for all rows: the chromosomes' names, the alleles, and which cannot be read."""
        cells = self._frame.iloc
        chrom_codes, chroms = _distinct(cells[:, columns.chrom], lambda cell: chrom_spelled(chrom_in(cell)))
        pos = _positions(cells[:, columns.pos])
        ref_codes, refs = _distinct(cells[:, columns.ref], str.upper)
        alt_codes, alts = self._alts(columns, refs[ref_codes])
        end = np.zeros(len(pos), np.int64)
        if columns.end is not None:
            symbolic = np.flatnonzero(np.array([alt.startswith("<") for alt in alts])[alt_codes])
            ends = map(end_in, _each(cells[symbolic, columns.end], str), pos[symbolic], alts[alt_codes[symbolic]])
            end[symbolic] = [min(each or 0, SLOT) for each in ends]
        is_unreadable = (chroms == "")[chrom_codes] | (pos < 0) | (refs == "")[ref_codes] | (alts == "")[alt_codes]
        # As in `Variant.spelled`: a dash is no bases, and an insertion follows its position.
        pos += (refs == "-")[ref_codes]
        refs[refs == "-"] = ""
        alts[alts == "-"] = ""
        alleles = Alleles(contig_numbers(chroms)[chrom_codes], pos, refs[ref_codes], alts[alt_codes], end)
        return chroms[chrom_codes], alleles, is_unreadable

    def _alts(self, columns: PositionColumns, ref: Array) -> tuple[Array, Array]:
        """As `_distinct` gives them. Those of a MAF are made from its two alleles of the tumour."""
        codes, alts = _distinct(self._frame.iloc[:, columns.alt], str.upper)
        if columns.second_alt is None:
            return codes, alts
        alt = alts[codes]
        second = _each(self._frame.iloc[:, columns.second_alt], str.upper)
        for row in np.flatnonzero((second != ref) & (second != alt)).tolist():
            alt[row] = tumour_alleles(ref[row], alt[row], second[row])
        return pd.factorize(alt)


def _in_batches(rows: Array) -> list[Array]:
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)


def _positions(cells: "pd.Series[Any]") -> Array:
    """-1 where there is no whole number."""
    if not pd.api.types.is_any_real_numeric_dtype(cells):
        return _each(cells, lambda text: -1 if (position := position_in(text)) is None else position, int)
    numbers = cells.to_numpy(float, na_value=-1).clip(-1, SLOT)
    return np.where(numbers == np.floor(numbers), numbers, -1).astype(np.int64)


def _texts(frame: pd.DataFrame) -> list[list[str]]:
    texts: list[list[str]] = frame.astype("str").to_numpy(object, na_value="").tolist()
    return texts


def _each(cells: "pd.Series[Any]", read: Callable[[str], object], dtype: type = object) -> Array:
    """Read every cell as text. A missing one is empty."""
    codes, values = _distinct(cells, read, dtype)
    return np.asarray(values[codes])


def _distinct(cells: "pd.Series[Any]", read: Callable[[str], object], dtype: type = object) -> tuple[Array, Array]:
    """Each cell's index among the distinct ones, and what those are read as."""
    codes, distinct = pd.factorize(cells)
    texts = (str(cell).strip() for cell in distinct.tolist())
    # A missing cell has the code -1, and so takes the last value.
    return codes, np.array([*map(read, texts), read("")], dtype)
