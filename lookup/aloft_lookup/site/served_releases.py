"""The releases that a Datasette serves. Each request is answered from one release, even if that is being rebuilt."""

import asyncio
from pathlib import Path
from typing import Any

from aloft_core.genes.genome import Assembly
from aloft_lookup.resolve.lookups import Lookup
from aloft_lookup.site.database import ReleaseDatabase
from aloft_lookup.site.links import Links
from aloft_lookup.site.stop_table_job import StopTableJob
from aloft_schema.release.reader import Release


class ServedReleases:
    def __init__(self, datasette: Any, folders: dict[str, Path]) -> None:
        """`folders` maps the name of each database to the folder of its release."""
        self.datasette = datasette
        self.links = Links(datasette.urls.instance())
        self._jobs: dict[Path, StopTableJob] = {}
        self._reopening = asyncio.Lock()
        for name, folder in folders.items():
            self._replace_database(name, Lookup(Release(folder)))

    @property
    def databases(self) -> list[ReleaseDatabase]:
        return [each for each in self.datasette.databases.values() if isinstance(each, ReleaseDatabase)]

    @property
    def by_assembly(self) -> dict[str, ReleaseDatabase]:
        """The releases that the site's own pages answer from: the first of each assembly, GRCh38 first."""
        first = {database.release.assembly: database for database in reversed(self.databases)}
        return {assembly.value: first[assembly] for assembly in reversed(Assembly) if assembly in first}

    def database(self, name: str | None) -> ReleaseDatabase | None:
        found = self.datasette.databases.get(name)
        return found if isinstance(found, ReleaseDatabase) else None

    def relative_path(self, path: str) -> str:
        """A request's path without Datasette's `base_url`."""
        return "/" + path.removeprefix(self.links.home).lstrip("/")

    async def reopen_replaced(self) -> None:
        """Reopen any release that was rebuilt. Pages, tables and lists all switch to it at once."""
        async with self._reopening:
            for database in self.databases:
                if database.release.is_replaced:
                    self._replace_database(
                        database.name, Lookup(await asyncio.to_thread(Release, database.release.origin))
                    )

    async def with_stops(self, database: ReleaseDatabase, seconds: float | None) -> ReleaseDatabase | None:
        """The database once it has its table of stops, or None if that takes longer."""
        folder = database.release.folder
        job = self._jobs[folder] = self._jobs.get(folder) or StopTableJob(database.release)
        if not await job.wait(seconds):
            return None
        # After a failure, the next request tries again.
        self._jobs.pop(folder, None)
        job.raise_if_failed()
        return self._replace_database(database.name, database.lookup)

    def stop(self) -> None:
        for job in self._jobs.values():
            job.stop()

    def _replace_database(self, name: str, lookup: Lookup) -> ReleaseDatabase:
        """Replace Datasette's database of this name, keeping the order of the databases."""
        database = ReleaseDatabase(self.datasette, lookup)
        database.name = database.route = name
        self.datasette.databases = {**self.datasette.databases, name: database}
        return database
