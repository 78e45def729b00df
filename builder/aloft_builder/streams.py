"""Large text files, read a block of whole lines at a time."""

from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm
from xopen import xopen

from aloft_builder.sources.delimited import DAMAGE
from aloft_core.errors import SourceError


def text_blocks(path: Path, size: int, label: str | None = None) -> Iterator[bytes]:
    """The text of a plain or compressed file. With a label, a bar shows how much of the file has been read."""
    bar = tqdm(desc=label, total=path.stat().st_size, unit="B", unit_scale=True, disable=None if label else True)
    try:
        with bar, path.open("rb") as raw, xopen(raw, "rb", threads=0) as file:
            while block := file.read(size) + file.readline():
                bar.update(raw.tell() - bar.n)
                yield block
    except DAMAGE as error:
        raise SourceError(f"cannot read {path}: {error}") from None
