"""Releases that are derived from other files, once, and kept in the user's cache."""

import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from aloft_core import __version__
from aloft_core.errors import ReleaseError
from aloft_schema.release.checksums import verify_once
from aloft_schema.release.home import cache_folder, temporary_cache
from aloft_schema.release.manifest import Manifest

_TAIL_BYTES = 1 << 14


def derived_release(name: str, inputs: Iterable[Path], write: Callable[[Path], object], task: str) -> Path:
    """The folder that `write` has filled, in this run or an earlier one. Other inputs get another folder.

    `task` says what `write` does, as in "unpack the built-in data".
    """
    failures = []
    for folder in _candidate_folders(f"{name}-{_checksum(inputs)}"):
        try:
            if not _is_sound(folder):
                _write_once(folder, write, task)
            return folder
        except OSError as error:
            failures.append(f"{folder.parent} ({error.strerror or error})")
    raise ReleaseError(f"cannot {task} into {' or '.join(failures)}: set ALOFT_CACHE to a folder")


def _is_sound(folder: Path) -> bool:
    try:
        verify_once(folder, Manifest.read(folder))
    except (ReleaseError, OSError):
        return False
    return True


def _write_once(folder: Path, write: Callable[[Path], object], task: str) -> None:
    """Many processes may come here at once, and any may be killed: the folder gets its name only once it is whole."""
    import shutil

    from filelock import FileLock

    from aloft_schema.release.drafts import published

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if _is_sound(folder):
            return
        if sys.stderr and sys.stderr.isatty():
            print(f"Taking a moment, once, to {task} into {folder}", file=sys.stderr)
        # A copy that is there but not sound is damaged, as by a cache cleaner.
        shutil.rmtree(folder, ignore_errors=True)
        with published(folder) as draft:
            draft.mkdir()
            write(draft)


def _checksum(files: Iterable[Path]) -> str:
    """A checksum of this version and the files' tails, where xz, zip and a manifest keep checksums of their own."""
    checksum = zlib.crc32(__version__.encode())
    for path in files:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"


def _candidate_folders(name: str) -> Iterator[Path]:
    yield cache_folder() / name
    with suppress(OSError):
        yield temporary_cache() / name
