"""Annotate a pandas DataFrame. Each distinct spelling is read once, and the rows go through as arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import Alleles, contig_numbers
from aloft_core.errors import InputError
from aloft_core.genes.genome import SLOT
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_lookup.engine.bulk import judge
from aloft_lookup.engine.row_results import judge_rows, release_name
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS
from aloft_schema.io.sheets import columns_named
from aloft_schema.io.stated_assembly import BUILD_HEADINGS, assembly_of_build
from aloft_schema.io.variant_columns import POSITION_HEADINGS, PositionColumns, chrom_in, position_in
from aloft_schema.release.reader import Release

_ROWS_AT_ONCE = 100_000
_DTYPES = {str: "str", int: "Int64", float: "float64"}


def annotate_frame(release: Release, frame: pd.DataFrame) -> pd.DataFrame:
    """The same rows, in the same order and with the same index, and with the columns `aloft_status` and so on."""
    alleles, status = _read(release, frame)
    readable = np.flatnonzero(status == CODE[Status.NOT_LOF])
    # In the order of the genome, each transcript is spliced once.
    readable = readable[np.argsort(alleles.locus[readable])]
    scored, columns = [], []
    for rows in np.array_split(readable, len(readable) // _ROWS_AT_ONCE + 1):
        found = judge_rows(partial(judge, release), alleles.rows(rows))
        status[rows] = found.status
        scored.append(rows[found.scored])
        columns.append(found.columns)

    score_of_row = np.full(len(frame), -1)
    score_of_row[np.concatenate(scored)] = np.arange(sum(map(len, scored)))
    values = {name: (np.concatenate([part[name] for part in columns]), score_of_row) for name in columns[0]}
    values["status"] = np.array([each.value for each in STATUSES], object), status
    values["release"] = np.array([release_name(release.manifest)], object), np.zeros(len(frame), int)
    ours = {}
    for name, column in TABLE_COLUMNS.items():
        distinct, index = values[column.name]
        ours[name] = pd.Series(distinct, dtype=_DTYPES[column.type]).array.take(index, allow_fill=True)
    return frame.drop(columns=list(TABLE_COLUMNS), errors="ignore").assign(**ours)


def _read(release: Release, frame: pd.DataFrame) -> tuple[Alleles, Array]:
    """Each row's allele; and `not_lof`, or the status of a row that cannot be judged whatever its bases are."""
    names = list(map(str, frame.columns))
    if (found := PositionColumns.find(names, "the data frame")) is None:
        raise InputError(f"the data frame needs the columns {', '.join(POSITION_HEADINGS)}, or those of a MAF")
    chrom, pos, ref_cells, alt_cells = (frame.iloc[:, index] for index in found[:4])
    ref, alt = _each(ref_cells, str.upper), _each(alt_cells, str.upper)
    if found.second_alt is not None:
        alt = np.where(alt == ref, _each(frame.iloc[:, found.second_alt], str.upper), alt)
    position = _positions(pos)
    status = np.full(len(frame), CODE[Status.NOT_LOF])
    for index in columns_named(names, *BUILD_HEADINGS)[:1]:
        foreign = _each(frame.iloc[:, index], lambda text: _is_foreign(text, release), bool)
        status[foreign] = CODE[Status.NOT_COVERED]
    status[(ref == "") | (alt == "") | (position < 0)] = CODE[Status.INVALID]
    # As in `Variant.spelled`: a dash is no bases, and an insertion follows its position.
    position += ref == "-"
    ref[ref == "-"], alt[alt == "-"] = "", ""
    return Alleles.spelled_out(
        _each(chrom, lambda cell: contig_numbers([chrom_in(cell)])[0], int), position, ref, alt
    ), status


def _is_foreign(build: str, release: Release) -> bool:
    try:
        return assembly_of_build(build) not in (None, release.assembly)
    except InputError:
        return True


def _positions(cells: "pd.Series[Any]") -> Array:
    """-1 where there is no whole number."""
    if not pd.api.types.is_any_real_numeric_dtype(cells):
        return _each(cells, lambda text: -1 if (position := position_in(text)) is None else position, int)
    numbers = cells.to_numpy(float, na_value=-1).clip(-1, SLOT)
    return np.where(numbers == np.floor(numbers), numbers, -1).astype(np.int64)


def _each(cells: "pd.Series[Any]", read: Callable[[str], object], dtype: type = object) -> Array:
    """Read every cell as text. A missing one is empty."""
    index, distinct = pd.factorize(cells)
    texts = (str(cell).strip() for cell in distinct.tolist())
    return np.asarray(np.array([*map(read, texts), read("")], dtype)[index])
