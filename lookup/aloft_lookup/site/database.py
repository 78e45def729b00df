"""A release's database as Datasette sees it: never written, with more views, and with the counts known."""

import sqlite3
from collections.abc import Callable
from functools import cached_property
from typing import Any

from datasette.database import Database

from aloft_lookup.site import catalogue
from aloft_schema.release.layout import DATABASE
from aloft_schema.release.reader import Release

_LONGEST_VALUE = 1_000_000
_STEPS_BETWEEN_CHECKS = 100_000


class _Connection(sqlite3.Connection):
    def set_progress_handler(self, handler: Callable[[], int | None] | None, /, n: int) -> None:
        """Each look at the clock waits for Python's lock, so frequent ones make a busy server's queries time out."""
        super().set_progress_handler(handler, max(n, _STEPS_BETWEEN_CHECKS))


class ReleaseDatabase(Database):  # type: ignore[misc]
    def __init__(self, datasette: Any, release: Release) -> None:
        super().__init__(datasette, str(release.folder / DATABASE), is_mutable=False)
        self.release = release
        self.cached_hash = release.manifest.files[DATABASE]["sha256"]
        self.views = catalogue.views(release)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return catalogue.metadata(self.release, self.ds.urls.database(self.name))

    @cached_property
    def saved_queries(self) -> dict[str, Any]:
        return catalogue.saved_queries(self.release)

    def connect(self, write: bool = False) -> sqlite3.Connection:
        address = f"{(self.release.folder / DATABASE).as_uri()}?mode=ro&immutable=1"
        connection = sqlite3.connect(address, uri=True, check_same_thread=False, factory=_Connection)
        # The time limit cannot stop a single step that builds a gigabyte of text.
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        for name, view in self.views.items():
            connection.execute(f"CREATE TEMP VIEW {name} AS {view.sql}")
        return connection

    async def execute(self, sql: str, params: Any = None, **options: Any) -> Any:
        """A failed query is not logged, since it may name a person's variant."""
        return await super().execute(sql, params, **options | {"log_sql_errors": False})

    async def view_names(self) -> list[str]:
        return [*await super().view_names(), *self.views]

    async def get_view_definition(self, view: str) -> str | None:
        if view in self.views:
            return f"CREATE TEMP VIEW {view} AS {self.views[view].sql};"
        definition: str | None = await super().get_view_definition(view)
        return definition

    async def attached_databases(self) -> list[Any]:
        """Not the one that holds the added views."""
        return [each for each in await super().attached_databases() if each.name != "temp"]

    async def get_all_foreign_keys(self) -> dict[str, Any]:
        """Without those that come from the stops, or a row's page would read every stop to count its own."""
        tables: dict[str, Any] = await super().get_all_foreign_keys()
        for keys in tables.values():
            keys["incoming"] = [key for key in keys["incoming"] if key["other_table"] != "stops"]
        return tables

    async def table_counts(self, limit: int = 10) -> dict[str, int]:
        """Counting the stops would read the whole file."""
        counts = {"stops": self.release.manifest.counts["rows"]}
        for table in await self.table_names():
            if table not in counts:
                counts[table] = (await self.execute(f"SELECT count(*) FROM [{table}]")).single_value()
        return counts
