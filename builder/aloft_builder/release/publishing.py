"""A folder of output is made under a hidden name beside its destination, and takes its place only once it is whole."""

import ctypes
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from aloft_core.errors import InputError
from aloft_schema.release.drafts import draft_folder

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@dataclass(frozen=True)
class OutputKind:
    """A kind of folder that a command makes."""

    name: str
    files: tuple[str, ...]
    """Patterns for its own files. Anything else in the folder is the user's."""
    is_in: Callable[[Path], bool]
    """Whether a folder holds an output of this kind."""

    def owns(self, name: str) -> bool:
        # NFS renames a deleted file to .nfsXXXX while it is still open.
        return any(fnmatch(name, pattern) for pattern in (*self.files, ".nfs*", "*/.nfs*"))


@contextmanager
def published_folder(out: Path, kind: OutputKind) -> Iterator[Path]:
    """An empty folder to fill. It replaces `out` unless an error is raised, and the user's own files there stay.

    Each run has a draft of its own, so two at once do not mix: the one that ends last is kept.
    """
    check_destination(out, kind)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(out) as hidden:
        draft = hidden / out.name
        draft.mkdir()
        yield draft
        _flush_to_disk(draft)
        check_destination(out, kind)
        if not _move_into_place(draft, out):
            _replace(draft, out, kind)


def check_destination(out: Path, kind: OutputKind) -> None:
    """Refuse a place that the output cannot take, or must not."""
    out = out.resolve()
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, not a folder")
    if out.exists() and any(out.iterdir()) and not kind.is_in(out):
        raise InputError(f"{out} holds other files and no {kind.name}: choose a new or empty folder")
    if out.is_mount() or out == Path.cwd():
        what = "a mount point" if out.is_mount() else "the current folder"
        raise InputError(f"{out} is {what}, and the {kind.name} would replace it: choose a folder inside it")
    if out.parent.exists() and not os.access(out.parent, os.W_OK):
        raise InputError(
            f"the {kind.name} is made beside {out} and then renamed, but {out.parent} cannot be written to"
        )


def _move_into_place(draft: Path, out: Path) -> bool:
    """False if there is an earlier output to replace. One that a killed run had set aside is put back first."""
    with suppress(OSError):
        _set_aside(out).rename(out)
    try:
        draft.rename(out)
    except OSError:
        if not out.exists():
            raise
        return False
    return True


def _replace(draft: Path, out: Path, kind: OutputKind) -> None:
    """In one step, or else, as on NFS, by two renames."""
    _link_user_files(out, draft, kind)
    if _exchange(draft, out):
        return
    earlier = _set_aside(out)
    shutil.rmtree(earlier, ignore_errors=True)
    out.rename(earlier)
    draft.rename(out)
    shutil.rmtree(earlier, ignore_errors=True)


def _set_aside(out: Path) -> Path:
    return out.with_name(f".{out.name}.replaced")


def _link_user_files(out: Path, draft: Path, kind: OutputKind) -> None:
    """They are in both folders while one replaces the other, so that no kill can lose them."""

    def is_own(path: Path) -> bool:
        if path.is_dir() and not path.is_symlink():
            return any(path.iterdir()) and all(map(is_own, path.iterdir()))
        return kind.owns(path.relative_to(out).as_posix())

    def own_files(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_own(Path(folder, name))]

    def link_or_copy(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    shutil.copytree(out, draft, symlinks=True, ignore=own_files, copy_function=link_or_copy, dirs_exist_ok=True)


def _flush_to_disk(folder: Path) -> None:
    """Without this, a power cut could leave the new name on files that never reached the disk."""
    for path in (*folder.rglob("*"), folder):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, if the system can. Python has no call of its own for it."""
    library = ctypes.CDLL(None)
    first, second = os.fsencode(one), os.fsencode(other)
    if hasattr(library, "renameat2"):
        return not library.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _RENAME_EXCHANGE)
    return hasattr(library, "renamex_np") and not library.renamex_np(first, second, _RENAME_EXCHANGE)
