"""Results as new columns of a pandas DataFrame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from aloft_core.arrays import Array
from aloft_lookup.outputs.table_columns import table_columns
from aloft_lookup.resolve.results import Results
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS

_DTYPES = {str: "str", int: "Int64", float: "float64"}


def without_results(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns of an earlier run are replaced."""
    return frame.drop(columns=list(TABLE_COLUMNS), errors="ignore")


def with_results(frame: pd.DataFrame, batches: Iterable[tuple[Array, Results]]) -> pd.DataFrame:
    """The same rows, in the same order and with the same index. A batch has the numbers of its rows."""
    values: dict[str, list[Any]] = {heading: [] for heading in TABLE_COLUMNS}
    # For each row: an index into those values, or -1 for an empty cell.
    codes = {heading: np.full(len(frame), -1, np.int32) for heading in TABLE_COLUMNS}
    for rows, results in batches:
        for heading, cells in table_columns(results).items():
            codes[heading][rows[cells.rows]] = len(values[heading]) + cells.values.codes
            values[heading] += cells.values.values
    added = {}
    for heading, column in TABLE_COLUMNS.items():
        distinct = pd.Series(values[heading], dtype=_DTYPES[column.type])
        added[heading] = distinct.array.take(codes[heading], allow_fill=True)
    return frame.assign(**added)
