"""Outputs appear whole or not at all, and never in place of the input."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from aloft_core.errors import InputError

STANDARD = Path("-")


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".bgz", ".bgzf")


def is_bcf(path: Path) -> bool:
    return ".bcf" in (suffix.lower() for suffix in path.suffixes[-1 - is_compressed(path) :])


def is_stream(path: Path) -> bool:
    """Whether it must be written where it is: a pipe, a device, or a file that the shell has opened for us."""
    if path == STANDARD or (path.exists() and not path.is_file()):
        return True
    folder = Path(os.path.realpath(path.parent))
    return folder in (Path("/dev"), Path("/dev/fd")) or folder.is_relative_to("/proc")


def refuse_same(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        read = os.stat(sys.stdin.fileno() if source == STANDARD else source)
        written = os.stat(sys.stdout.fileno() if target == STANDARD else target)
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise InputError("the output is the input itself: give it another name")


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """Where to write what takes the place of `path` if all goes well. Its folder is ours, for other drafts too."""
    if is_stream(path):
        yield path
        return
    target = Path(os.path.realpath(path))
    try:
        with tempfile.TemporaryDirectory(prefix=".aloft-", dir=target.parent) as folder:
            yield (draft := Path(folder) / target.name)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        if ".aloft-" in str(error.filename):
            error.filename = str(path)
        raise


def opened(path: Path) -> BinaryIO:
    # Opening /dev/stdout afresh would empty a file that the shell opened for appending.
    if path in (STANDARD, Path("/dev/stdout")):
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return path.open("wb")


def write_index(path: Path, index: Path) -> None:
    """A `.csi` or a `.tbi`, by its name."""
    import pysam.bcftools
    from pysam.utils import SamtoolsError

    try:
        pysam.bcftools.index(f"--{index.suffix[1:]}", "--force", "-o", str(index), str(path))
    except SamtoolsError:
        raise InputError("cannot index the output: is the input sorted? Use bcftools sort, or omit --index") from None
