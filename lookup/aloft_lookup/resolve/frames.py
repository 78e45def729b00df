"""Annotate a pandas DataFrame. Each distinct spelling is read once, and the rows go through as arrays."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import Alleles, contig_numbers
from aloft_core.consequence.variants import Variant, chrom_spelled
from aloft_core.errors import InputError
from aloft_core.genes.genome import SLOT
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_lookup.inputs.copy_number_columns import CopyNumberColumns, query_columns
from aloft_lookup.inputs.sheets import columns_named
from aloft_lookup.inputs.tables import NEEDED_COLUMNS
from aloft_lookup.inputs.variant_columns import (
    NameColumns,
    PositionColumns,
    chrom_in,
    end_in,
    position_in,
    tumour_alleles,
)
from aloft_lookup.resolve.assembly_fit import Evidence, by_queries
from aloft_lookup.resolve.query_reader import QueryReader
from aloft_lookup.resolve.row_results import AskedRows, assess_rows, release_name
from aloft_lookup.vcf.stated_assembly import BUILD_HEADINGS, assembly_of_build, assembly_of_heading
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS

_ROWS_AT_ONCE = 100_000
_SAMPLED_ROWS = 100
_ROWS_FOR_ASSEMBLY = 4096
_DTYPES = {str: "str", int: "Int64", float: "float64"}
Part = tuple[Array, AskedRows]
"""Some rows of the frame, and what they ask."""


def annotate_frame(reader: QueryReader, frame: pd.DataFrame) -> pd.DataFrame:
    """The same rows, in the same order and with the same index, and with the columns `aloft_status` and so on."""
    frame, release = frame.drop(columns=list(TABLE_COLUMNS), errors="ignore"), reader.release
    status, reason = np.full(len(frame), CODE[Status.INVALID]), np.full(len(frame), "", object)
    for index in columns_named(list(map(str, frame.columns)), *BUILD_HEADINGS)[:1]:
        reason = _each(frame.iloc[:, index], partial(_foreign_build, reader))
        status[reason != ""] = CODE[Status.NOT_COVERED]

    pieces: dict[str, list[tuple[Array, Array]]] = {"reason": []}
    for rows, asked in _parts(reader, frame, reason):
        found = assess_rows(release, asked)
        status[rows] = found.status
        for name, (having, values) in found.columns.items():
            pieces.setdefault(name, []).append((rows[having], values))
    pieces["reason"].append((np.flatnonzero(reason != ""), reason[reason != ""]))

    columns = {name: _dense(parts, len(frame)) for name, parts in pieces.items()}
    columns["status"] = np.array([each.value for each in STATUSES], object), status
    columns["release"] = np.array([release_name(release.manifest)], object), np.zeros(len(frame), int)
    ours = {}
    for name, column in TABLE_COLUMNS.items():
        distinct, index_of_row = columns[column.name]
        ours[name] = pd.Series(distinct, dtype=_DTYPES[column.type]).array.take(index_of_row, allow_fill=True)
    return frame.assign(**ours)


def _parts(reader: QueryReader, frame: pd.DataFrame, reason: Array) -> Iterator[Part]:
    """Of the rows that have no `reason` against them yet. Those that cannot be read get one."""
    headings = list(map(str, frame.columns))
    if positions := PositionColumns.find(headings, "the data frame"):
        return _by_position(reader, frame, positions, reason)
    if names := query_columns(headings, _texts(frame.head(_SAMPLED_ROWS))):
        return _by_name(reader, frame, names, reason)
    raise InputError(f"the data frame needs {NEEDED_COLUMNS}")


def _by_position(reader: QueryReader, frame: pd.DataFrame, columns: PositionColumns, reason: Array) -> Iterator[Part]:
    chrom_cells, pos_cells, ref_cells, alt_cells = (frame.iloc[:, index] for index in columns[:4])
    ref, alt, pos = _each(ref_cells, str.upper), _each(alt_cells, str.upper), _positions(pos_cells)
    if columns.second_alt is not None:
        second = _each(frame.iloc[:, columns.second_alt], str.upper)
        for row in np.flatnonzero((second != ref) & (second != alt)).tolist():
            alt[row] = tumour_alleles(ref[row], alt[row], second[row])
    end = np.zeros(len(frame), np.int64)
    if columns.end is not None and len(symbolic := np.flatnonzero((alt >= "<") & (alt < "="))):
        cells = _each(frame.iloc[symbolic, columns.end], str)
        end[symbolic] = [min(each or 0, SLOT) for each in map(end_in, cells, pos[symbolic], alt[symbolic])]
    reason[(ref == "") | (alt == "")] = "an allele is empty (write - for no bases)"
    reason[pos < 0] = "the position is not a whole number"
    # As in `Variant.spelled`: a dash is no bases, and an insertion follows its position.
    pos += ref == "-"
    ref[ref == "-"], alt[alt == "-"] = "", ""
    chrom = _each(chrom_cells, lambda cell: chrom_spelled(chrom_in(cell)))
    alleles = Alleles(_each(chrom_cells, lambda cell: contig_numbers([chrom_in(cell)])[0], int), pos, ref, alt, end)

    first = (column[:_ROWS_FOR_ASSEMBLY].tolist() for column in (chrom, pos, ref, alt))
    stated = assembly_of_heading(str(pos_cells.name))
    evidence = (
        Evidence(stated, "a heading says so") if stated else by_queries(reader.release, list(map(Variant, *first)))
    )
    if evidence and evidence.assembly != reader.assembly:
        reason[reason == ""] = f"the rows are on {evidence.assembly} ({evidence.words}): open that assembly"
    readable = np.flatnonzero(reason == "")
    # In the order of the genome, each transcript is spliced once.
    for rows in _batches(readable[np.argsort(alleles.locus[readable])]):
        yield rows, AskedRows(len(rows), alleles.rows(rows), np.arange(len(rows)), chrom[rows].tolist(), {}, {})


def _by_name(
    reader: QueryReader, frame: pd.DataFrame, columns: NameColumns | CopyNumberColumns, reason: Array
) -> Iterator[Part]:
    def queries(cells: list[str]) -> list[str] | InputError:
        try:
            return columns.queries(cells) or InputError("the row has no variant")
        except InputError as error:
            return error

    if (stated := assembly_of_heading(str(frame.columns[columns.indices[0]]))) is reader.assembly.other:
        reason[reason == ""] = f"the rows are on {stated} (a heading says so): open that assembly"
    for rows in _batches(np.flatnonzero(reason == "")):
        yield rows, AskedRows.read(reader, list(map(queries, _texts(frame.iloc[rows]))))


def _batches(rows: Array) -> list[Array]:
    """At least one, so that an empty frame gets its columns."""
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)


def _dense(parts: list[tuple[Array, Array]], length: int) -> tuple[Array, Array]:
    """All values, and the index of each row's, or -1."""
    rows, values = (np.concatenate(each) for each in zip(*parts, strict=True))
    index = np.full(length, -1)
    index[rows] = np.arange(len(rows))
    return values, index


def _foreign_build(reader: QueryReader, build: str) -> str:
    try:
        return f"the row is on {reader.assembly.other}" if assembly_of_build(build) is reader.assembly.other else ""
    except InputError as error:
        return str(error)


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
    index, distinct = pd.factorize(cells)
    texts = (str(cell).strip() for cell in distinct.tolist())
    return np.asarray(np.array([*map(read, texts), read("")], dtype)[index])
