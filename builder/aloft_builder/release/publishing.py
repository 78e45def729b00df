"""Work goes to a hidden folder beside its destination, and is published by rename."""

import ctypes
import fcntl
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from aloft_core.errors import InputError
from aloft_schema.release.drafts import published, remove_abandoned_drafts

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@dataclass(frozen=True)
class OutputKind:
    """A kind of folder that a command makes."""

    name: str
    files: tuple[str, ...]
    """Patterns for its own files. Any other file in the folder is the user's."""
    is_in: Callable[[Path], bool]
    """Whether a folder holds an output of this kind."""


class StagingArea:
    """The hidden folder in which one destination is made. Enter it through `staging_area`."""

    def __init__(self, out: Path, kind: OutputKind) -> None:
        self.out, self._kind = out, kind
        self.folder = out.with_name(f".{out.name}.building")
        self._parts, self._incoming, self._outgoing = (self.folder / name for name in ("parts", "incoming", "outgoing"))

    def parts(self, fingerprint: str) -> Path:
        """The folder of finished parts for these inputs. Parts made from other inputs are deleted."""
        (self._parts / fingerprint).mkdir(parents=True, exist_ok=True)
        for other in self._parts.iterdir():
            if other.name != fingerprint:
                shutil.rmtree(other)
        return self._parts / fingerprint

    def publish(self, fill: Callable[[Path], object]) -> None:
        """Fill a new folder and put it in the destination's place. The user's own files there stay."""
        fresh = self.folder / "fresh"
        fresh.mkdir()
        fill(fresh)
        _fsync_all(fresh)
        self.check_destination()
        fresh.rename(self._incoming)
        if not _exchange(self._incoming, self.out):
            with suppress(FileNotFoundError):
                self.out.rename(self._outgoing)
            self._incoming.rename(self.out)
        shutil.rmtree(self._parts, ignore_errors=True)

    def check_destination(self) -> None:
        out, name = self.out, self._kind.name
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file, not a folder")
        if out.exists() and any(out.iterdir()) and not self._kind.is_in(out):
            raise InputError(f"{out} holds other files and no {name}: choose a new or empty folder")
        if out.is_mount() or out == Path.cwd():
            what = "a mount point" if out.is_mount() else "the current folder"
            raise InputError(f"{out} is {what}, and the {name} would replace it: choose a folder inside it")

    def clean_up(self) -> None:
        """Delete all but finished parts, and recover from a kill in the middle of `publish`."""
        if self._outgoing.exists() and not self.out.exists():
            self._outgoing.rename(self.out)
        for old in (self._incoming, self._outgoing):
            if old.exists():
                self._salvage_user_files(old, old)
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        for folder in (*self._parts.glob("*"), self._parts):
            remove_abandoned_drafts(folder)
            with suppress(OSError):
                folder.rmdir()

    def _salvage_user_files(self, folder: Path, top: Path) -> None:
        """Delete the output's own files, and move the user's to the same place in the destination."""
        for path in sorted(folder.iterdir()):
            name, is_folder = path.relative_to(top).as_posix(), path.is_dir() and not path.is_symlink()
            if is_folder and any(fnmatch(name, own.rpartition("/")[0]) for own in self._kind.files):
                self._salvage_user_files(path, top)
            elif not is_folder and any(fnmatch(name, own) for own in self._kind.files):
                path.unlink()
            # NFS renames a deleted file to .nfsXXXX while it is still open.
            elif not path.name.startswith(".nfs"):
                (self.out / name).parent.mkdir(parents=True, exist_ok=True)
                path.rename(self.out / name)
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def staging_area(out: Path, kind: OutputKind) -> Iterator[StagingArea]:
    """Locks the destination. Afterwards only the finished parts of unpublished work remain, for resuming."""
    parent = out.resolve().parent
    if parent == out.resolve() or (parent.exists() and not os.access(parent, os.W_OK)):
        raise InputError(f"the {kind.name} is made beside {out} and then renamed, but {parent} cannot be written to")
    staging = StagingArea(out.resolve(), kind)
    staging.check_destination()
    with _locked(staging.folder, f"Waiting for another process that is writing to {out}"):
        staging.clean_up()
        try:
            yield staging
        finally:
            staging.clean_up()


def make_part(part: Path, fill: Callable[[Path], object]) -> None:
    """Fill a folder that has its name only once it is whole and on disk. One that an earlier run made is kept."""
    if part.exists():
        return
    with published(part) as draft:
        draft.mkdir()
        fill(draft)
        _fsync_all(draft)


@contextmanager
def _locked(folder: Path, waiting: str) -> Iterator[None]:
    """A POSIX lock, which ends with its process, is not inherited by workers, and works over NFS."""
    path = folder / "lock"
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            file = path.open("a")
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                print(waiting, file=sys.stderr)
                fcntl.lockf(file, fcntl.LOCK_EX)
            # The previous holder may have deleted the file, and a lock on a deleted file excludes nobody: retry.
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                break
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        file.close()
        with suppress(OSError):
            folder.rmdir()


def _fsync_all(folder: Path) -> None:
    """Without this, a power cut could leave the new name on files that never reached the disk."""
    for path in (*folder.rglob("*"), folder):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, if both exist and the system can. Python has no call of its own for it."""
    library, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(library, "renameat2"):
        return not library.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _RENAME_EXCHANGE)
    return hasattr(library, "renamex_np") and not library.renamex_np(first, second, _RENAME_EXCHANGE)
