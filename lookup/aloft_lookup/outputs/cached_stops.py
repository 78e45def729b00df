"""The table of stops of a release that stores none. Only SQL needs it, so it is made on demand, in the cache.

Many processes may ask for it at once, and any may be killed.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from aloft_lookup.workers import in_order, worker_processes
from aloft_schema.release.drafts import published
from aloft_schema.release.home import cache_folder
from aloft_schema.release.layout import DATABASE
from aloft_schema.release.reader import Release

_FOLDER = "with-stops"
_LOCK = "with-stops.lock"
_SCRATCH = "with-stops.parts"
_SUMMARY = "summary.json"
_PROGRESS = "progress"


class CachedStops(NamedTuple):
    database: Path
    """The release's database, with the stops and the view `scores`."""
    counts: dict[str, Any]
    """As in the manifest of a release that has stops."""


def cached_stops(release: Release) -> CachedStops | None:
    """None until `make_stops` has run, and again if a cleaner of caches has taken or cut a file."""
    folder = _workplace(release) / _FOLDER
    with suppress(OSError, ValueError):
        summary = json.loads((folder / _SUMMARY).read_bytes())
        if (summary["release"], summary["bytes"]) == (release.manifest.id, (folder / DATABASE).stat().st_size):
            return CachedStops(folder / DATABASE, summary["counts"])
    return None


def make_stops(release: Release) -> None:
    """On all cores. If another process is making the table, this waits for it."""
    folder = _workplace(release) / _FOLDER
    scratch = _workplace(release) / _SCRATCH
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_workplace(release) / _LOCK):
        if cached_stops(release):
            return
        for leftover in (folder, scratch):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            with published(folder) as draft:
                _write(release, scratch, draft)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def share_made(release: Release) -> float:
    """How far `make_stops` has come, in whichever process it runs."""
    with suppress(OSError, ValueError):
        return float((_workplace(release) / _SCRATCH / _PROGRESS).read_text())
    return 0


def _workplace(release: Release) -> Path:
    """Beside the release's files where those are in the cache. A user's own folder is never written to."""
    is_in_cache = release.folder.resolve().is_relative_to(cache_folder().resolve())
    return release.folder if is_in_cache else cache_folder() / "stops" / release.manifest.id


def _write(release: Release, scratch: Path, folder: Path) -> None:
    from aloft_lookup.outputs import stop_parts, stop_table  # They load pandas, which reading the cache does not need.

    base = stop_parts.Base(release.folder, release.assembly, tuple(release.manifest.contigs.items()))
    parts = {scratch / str(loci[0]): loci for loci in base.part_ranges()}
    scratch.mkdir()
    folder.mkdir()
    shutil.copyfile(release.folder / DATABASE, folder / DATABASE)
    with worker_processes() as pool:
        tasks = {part: pool.start(stop_parts.write_part, base, parts[part], part, with_tsv=False) for part in parts}
        scored = in_order(f"Stops of {release.assembly}", tasks)
        stop_table.add_to_database(folder, _recording_progress(scored, len(parts), scratch))
    # Or a power cut could leave a summary that vouches for rows that never reached the disk.
    with (folder / DATABASE).open("rb") as database:
        os.fsync(database.fileno())
    size = (folder / DATABASE).stat().st_size
    summary = {"release": release.manifest.id, "bytes": size, "counts": stop_table.counts(parts)}
    (folder / _SUMMARY).write_text(json.dumps(summary))


def _recording_progress(parts: Iterable[Path], total: int, scratch: Path) -> Iterator[Path]:
    for done, part in enumerate(parts, 1):
        (scratch / _PROGRESS).write_text(str(done / total))
        yield part
