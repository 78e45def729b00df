"""The built-in data has no table of stops. It is made when SQL first needs it, while all other pages go on."""

import asyncio
import sys

from aloft_core.errors import AloftError, ReleaseError
from aloft_lookup.outputs.cached_stops import make_stops, share_made
from aloft_lookup.site.page_request import PageRequest, Reply
from aloft_lookup.site.worker import Worker
from aloft_schema.release.reader import Release

_SECONDS_BETWEEN_REFRESHES = 2


class StopTableJob:
    """One attempt to make the table. It starts at once."""

    def __init__(self, release: Release) -> None:
        self._release, self._worker = release, Worker()
        self._task = asyncio.create_task(self._make())

    async def wait(self, seconds: float | None) -> bool:
        """Whether the attempt has ended, in success or failure."""
        await asyncio.wait([self._task], timeout=seconds)
        return self._task.done()

    def raise_if_failed(self) -> None:
        if failure := self._task.result():
            raise ReleaseError(
                f"cannot make the table of stops in {self._release.folder}: {failure}. Only SQL needs it. "
                "Set ALOFT_CACHE to a folder that can be written and has 2 GB free"
            )

    def stop(self) -> None:
        self._task.cancel()
        self._worker.stop()

    async def _make(self) -> str | None:
        """The cause of the failure, if there is one."""
        print(f"Making the table of stops of {self._release.assembly} for SQL, once", file=sys.stderr)
        try:
            await self._worker.run(make_stops, self._release)
        except (OSError, AloftError) as error:
            return getattr(error, "strerror", None) or str(error)
        finally:
            self._worker.stop()
        return None


def progress_page(request: PageRequest) -> Reply:
    """Shown in place of the requested page. It reloads until the table is ready."""
    page = request.html("progress", 503, share=share_made(request.lookup.release))
    return page._replace(headers=dict.fromkeys(("Refresh", "Retry-After"), str(_SECONDS_BETWEEN_REFRESHES)))
