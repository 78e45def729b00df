"""Large text files, read a block of whole lines at a time."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm
from xopen import xopen

from aloft_builder.sources.delimited import DAMAGE
from aloft_core.errors import SourceError


def text_blocks(path: Path, size: int, label: str | None = None) -> Iterator[bytes]:
    """The text of a plain or compressed file. With a label, a bar shows how much of the file has been read."""
    try:
        with path.open("rb") as raw, xopen(raw, "rb", threads=0) as file, _bar(path, label) as bar:
            for block in blocks_of(file, size):
                if bar is not None:
                    bar.update(raw.tell() - bar.n)
                yield block
    except DAMAGE as error:
        raise SourceError(f"cannot read {path}: {error}") from None


def blocks_of(file: IO[bytes], size: int) -> Iterator[bytes]:
    return iter(lambda: file.read(size) + file.readline(), b"")


def _bar(path: Path, label: str | None) -> AbstractContextManager[Any]:
    """Even a disabled bar takes a lock that all processes share, and a worker may be killed while it holds it."""
    return (
        tqdm(desc=label, total=path.stat().st_size, unit="B", unit_scale=True, disable=None) if label else nullcontext()
    )
