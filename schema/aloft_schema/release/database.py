"""Writing the tables of a release's SQLite file."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.columns import Column
from aloft_core.errors import ReleaseError
from aloft_schema.release import layout

NO_JOURNAL = ("PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF")
"""A release is published only once it is whole, so SQLite need not guard against a crash."""
_SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}
Table = Mapping[str, Array | list[Any]]


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    path.touch()  # SQLite would make it 0644 at most, whatever the umask allows the group.
    try:
        with closing(sqlite3.connect(writable_uri(path), uri=True)) as database:
            database.executescript(";".join(NO_JOURNAL))
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise ReleaseError(f"cannot write {path}: {error}") from None


def writable_uri(path: Path) -> str:
    return f"{path.absolute().as_uri()}?nolock=1"


def insert(database: sqlite3.Connection, table: str, columns: Table) -> None:
    """Insert columns as rows. In an array, empty text and NaN become NULL."""
    names = ", ".join(f'"{name}"' for name in columns)
    is_text = (isinstance(column, np.ndarray) and column.dtype.kind in "UO" for column in columns.values())
    cells = ", ".join("nullif(?, '')" if text else "?" for text in is_text)
    rows = zip(*map(_listed, columns.values()), strict=True)
    database.executemany(f"INSERT INTO {table} ({names}) VALUES ({cells})", rows)


def _listed(column: Array | list[Any]) -> Any:
    if isinstance(column, list):
        return column
    # The module sqlite3 has a fast path for int, but none for bool.
    return (column.astype(int) if column.dtype == bool else column).tolist()


def create_table_sql(table: str, columns: dict[str, Column]) -> str:
    """Not by sqlite-utils, because rows stored in the order of their key (WITHOUT ROWID) halve the size of `stops`."""

    def definition(column: Column) -> str:
        parent = layout.REFERENCES.get(column.name) if column.type is int else None
        return f'"{column.name}" {_SQL_TYPES[column.type]}' + (f" REFERENCES {parent} (id)" if parent else "")

    key = layout.KEYS.get(table, ("id",))
    body = ", ".join([*map(definition, columns.values()), f"PRIMARY KEY ({', '.join(key)})"])
    return f"CREATE TABLE {table} ({body})" + (" WITHOUT ROWID" if table in layout.KEYS else "")
