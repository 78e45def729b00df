"""The one atomic write: an output is drafted in a hidden folder beside it, and renamed once it is whole."""

import errno
import fcntl
import os
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from aloft_core.errors import InputError

STANDARD = Path("-")
_DRAFT_PREFIX = ".aloft-"
_LOCK = f".lock-{os.uname().nodename}"
"""Named after the host, because on some cluster file systems one host does not see another's locks."""


@contextmanager
def published(path: Path, replace_read_only: bool = False) -> Iterator[Path]:
    """Where to write the file or new folder that becomes `path` unless an error is raised. A stream has no draft."""
    if is_stream(path):
        yield path
        return
    target = Path(os.path.realpath(path))
    if not replace_read_only and _is_read_only(target):
        raise OSError(errno.EACCES, "it is read-only, so it is not replaced", str(path))
    try:
        with draft_folder(target) as folder:
            yield (draft := folder / target.name)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        if _DRAFT_PREFIX in str(error.filename):
            error.filename = str(path)
        raise


def _is_read_only(path: Path) -> bool:
    """Root has access to any file, so the mode is checked too."""
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """A temporary folder beside `target`. It is locked while in use, so that other runs can tell that it is."""
    remove_abandoned_drafts(target.parent, target.name)
    with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=target.parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with (folder / ".unlocked").open("w") as lock:
            # The lock file is named only once it is held. Where locks fail, the draft never looks abandoned.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
                os.rename(lock.name, folder / _LOCK)
            yield folder


def remove_abandoned_drafts(parent: Path, name: str | None = None) -> None:
    """Remove the drafts of killed runs: all of this host, and those that any host made of the output `name`."""
    for folder in parent.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError):
            is_of_this_output = name and (folder / name).exists()
            for path in list(folder.glob(".lock-*" if is_of_this_output else _LOCK)):
                # This raises, and the draft stays, while its run is alive.
                with path.open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The lock goes last, so that a later run can finish the removal if this one is killed.
                for entry in set(folder.iterdir()) - {path}:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                shutil.rmtree(folder)


def clean_up_on_signals() -> None:
    """Make a scheduler's SIGTERM or a closed terminal remove the drafts, as Ctrl-C does. `nohup` is respected."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


def is_stream(path: Path) -> bool:
    """Whether it must be written in place: a pipe, a device, or a file that the shell has opened for us."""
    if path == STANDARD or (path.exists() and not path.is_file()):
        return True
    folder = Path(os.path.realpath(path.parent))
    return folder in (Path("/dev"), Path("/dev/fd")) or folder.is_relative_to("/proc")


def refuse_same(source: Path, target: Path) -> None:
    """Refuse to write over the input, also through a link or a shell's redirection."""
    with suppress(FileNotFoundError):
        read = os.stat(sys.stdin.fileno() if source == STANDARD else source)
        written = os.stat(sys.stdout.fileno() if target == STANDARD else target)
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise InputError("the output is the input itself: give it another name")


def opened(path: Path) -> BinaryIO:
    # Opening /dev/stdout afresh would empty a file that the shell opened for appending.
    if path in (STANDARD, Path("/dev/stdout")):
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return path.open("wb")
