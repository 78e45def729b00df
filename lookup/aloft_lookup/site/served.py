"""The releases that a Datasette serves. Each request is answered from one release, even if that is being rebuilt."""

import asyncio
from pathlib import Path
from typing import Any

from aloft_core.genes.genome import Assembly
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.site.database import ReleaseDatabase
from aloft_lookup.site.stop_making import StopMaking
from aloft_schema.release.reader import Release


class Served:
    def __init__(self, datasette: Any, folders: dict[str, Path]) -> None:
        """`folders` has the release that each of these databases belongs to."""
        self.datasette = datasette
        self._making: dict[Path, StopMaking] = {}
        self._reopening = asyncio.Lock()
        for name, folder in folders.items():
            self._put(name, Lookup(Release(folder)))

    @property
    def databases(self) -> list[ReleaseDatabase]:
        return [each for each in self.datasette.databases.values() if isinstance(each, ReleaseDatabase)]

    @property
    def with_pages(self) -> dict[str, ReleaseDatabase]:
        """The first release of each assembly, GRCh38 first."""
        first = {database.release.assembly: database for database in reversed(self.databases)}
        return {assembly.value: first[assembly] for assembly in reversed(Assembly) if assembly in first}

    def database(self, name: str | None) -> ReleaseDatabase | None:
        found = self.datasette.databases.get(name)
        return found if isinstance(found, ReleaseDatabase) else None

    async def reopen_replaced(self) -> None:
        """Move the pages, the tables and the lists to a rebuilt release, all at once."""
        async with self._reopening:
            for database in self.databases:
                if database.release.is_replaced:
                    self._put(database.name, Lookup(await asyncio.to_thread(Release, database.release.folder)))

    async def with_stops(self, database: ReleaseDatabase, seconds: float | None) -> ReleaseDatabase | None:
        """The database once it has its table of stops, or None if that takes longer."""
        folder = database.release.folder
        making = self._making[folder] = self._making.get(folder) or StopMaking(database.release)
        if not await making.wait(seconds):
            return None
        # After a failure, the next request tries again.
        self._making.pop(folder, None)
        making.check()
        return self._put(database.name, database.lookup)

    def stop(self) -> None:
        for making in self._making.values():
            making.stop()

    def _put(self, name: str, lookup: Lookup) -> ReleaseDatabase:
        """In the place of the database of this name, so that the order of all stays."""
        database = ReleaseDatabase(self.datasette, lookup)
        database.name = database.route = name
        self.datasette.databases = {**self.datasette.databases, name: database}
        return database
