"""The data that comes with the package: a release without the table of stops, unpacked once into the user's cache."""

import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aloft_core import __version__
from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import Assembly
from aloft_schema.release.home import cache_folder
from aloft_schema.release.layout import MODEL
from aloft_schema.release.reader import Release

PACKAGED = Path(__file__).parent.with_name("built_in")
SHIPPED_MODEL = PACKAGED.with_name(MODEL)
PARTS = ("sequence", "genes", "refseq", "clinvar", "facts")
_TAIL_BYTES = 1 << 14


def built_in_release(assembly: Assembly, packaged: Path = PACKAGED) -> Release:
    """Once it is unpacked, opening it costs no more than opening any release."""
    files = [part_file(packaged, assembly, part) for part in PARTS]
    name, failures = f"{assembly}-{_checksum([*files, SHIPPED_MODEL])}", []
    for folder in _candidate_folders(name):
        with suppress(ReleaseError, OSError):
            return Release(folder)
        try:
            return _unpacked(files, folder)
        except OSError as error:
            failures.append(f"{folder.parent} ({error.strerror or error})")
    raise ReleaseError(f"cannot unpack the built-in data into {' or '.join(failures)}: set ALOFT_CACHE to a folder")


def part_file(packaged: Path, assembly: Assembly, part: str) -> Path:
    return packaged / f"{assembly}.{part}.npz.xz"


def _unpacked(files: list[Path], folder: Path) -> Release:
    """Many processes may come here at once, and any may be killed: the folder gets its name only once it is whole."""
    import shutil

    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        with suppress(ReleaseError, OSError):
            return Release(folder)
        from aloft_schema.release.drafts import published
        from aloft_schema.release.packing import unpack

        if sys.stderr.isatty():
            print(f"Unpacking the built-in data into {folder}, once", file=sys.stderr)
        # A copy that is there but did not open is damaged, as by a cache cleaner.
        shutil.rmtree(folder, ignore_errors=True)
        with published(folder) as draft:
            unpack(files, SHIPPED_MODEL, draft)
    return Release(folder)


def _checksum(files: list[Path]) -> str:
    """A checksum of this version and the files' tails, where xz and zip keep checksums of their contents."""
    checksum = zlib.crc32(__version__.encode())
    for path in files:
        try:
            with path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                checksum = zlib.crc32(file.read(), checksum)
        except FileNotFoundError:
            raise ReleaseError(f"the built-in data is incomplete: {path} is missing. Install ALoFT again") from None
    return f"{checksum:08x}"


def _candidate_folders(name: str) -> Iterator[Path]:
    """The cache; and in case that cannot be written, a temporary folder that no other user can write to."""
    yield cache_folder() / "built-in" / name
    import tempfile

    with suppress(OSError):
        own = Path(tempfile.gettempdir()) / f"aloft-{os.getuid()}"
        own.mkdir(0o700, exist_ok=True)
        status = own.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            yield own / name
