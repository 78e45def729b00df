"""The built-in data has no table of stops. It is made when SQL first needs it, while all other pages go on."""

import asyncio
import re
import sys

from aloft_core.errors import AloftError, ReleaseError
from aloft_lookup.site.visits import Reply, Visit
from aloft_lookup.site.worker import Worker
from aloft_schema.release.cached_stops import make_stops, share_made
from aloft_schema.release.layout import STOP_TABLES
from aloft_schema.release.reader import Release

READS_STOPS = re.compile(rf"\b(scores|{'|'.join(STOP_TABLES)})\b", re.IGNORECASE)
_SECONDS_BETWEEN_REFRESHES = 2


class StopMaking:
    """One attempt to make the table. It starts at once."""

    def __init__(self, release: Release) -> None:
        self._release, self._worker = release, Worker()
        self._task = asyncio.create_task(self._make())

    async def wait(self, seconds: float | None) -> bool:
        """Whether the attempt has ended, one way or the other."""
        await asyncio.wait([self._task], timeout=seconds)
        return self._task.done()

    def check(self) -> None:
        """Raise the failure of an attempt that has ended."""
        if failure := self._task.result():
            raise ReleaseError(
                f"cannot make the table of stops in {self._release.folder}: {failure}. Only SQL needs it. "
                "Set ALOFT_CACHE to a folder that can be written and has 2 GB free"
            )

    def stop(self) -> None:
        self._task.cancel()
        self._worker.stop()

    async def _make(self) -> str | None:
        print(f"Making the table of stops of {self._release.assembly} for SQL, once", file=sys.stderr)
        try:
            await self._worker.run(make_stops, self._release)
        except (OSError, AloftError) as error:
            return getattr(error, "strerror", None) or str(error)
        finally:
            self._worker.stop()
        return None


def progress_page(visit: Visit) -> Reply:
    """It stands in for the page that was asked for, and reloads until that can be shown."""
    page = visit.html("progress", 503, share=share_made(visit.lookup.release))
    return page._replace(headers=dict.fromkeys(("Refresh", "Retry-After"), str(_SECONDS_BETWEEN_REFRESHES)))
