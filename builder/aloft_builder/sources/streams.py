"""Large text files, read a block of whole lines at a time."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedReader
from itertools import count, takewhile
from pathlib import Path
from typing import IO, Any

from isal import igzip_lib
from tqdm import tqdm
from xopen import xopen

from aloft_builder.sources.delimited import READ_ERRORS
from aloft_core.errors import SourceError
from aloft_lookup.threads import in_threads

_GZIP = b"\x1f\x8b"
_COMPRESSED_BLOCK = 1 << 19


def text_blocks(path: Path, size: int, label: str | None = None) -> Iterator[bytes]:
    """The text of a plain or compressed file. With a label, a bar shows how much of the file has been read."""
    try:
        with path.open("rb") as raw, _bar(path, label) as bar:
            for block in _blocks(raw, size):
                if bar is not None:
                    bar.update(raw.tell() - bar.n)
                yield block
    except READ_ERRORS as error:
        raise SourceError(f"cannot read {path}: {error}") from error


def blocks_of(file: IO[bytes], size: int) -> Iterator[bytes]:
    return iter(lambda: file.read(size) + file.readline(), b"")


def _blocks(raw: BufferedReader, size: int) -> Iterator[bytes]:
    if raw.peek(2).startswith(_GZIP):
        yield from _read_ahead(_whole_lines(_inflated(raw, size), size))
    else:
        with xopen(raw, "rb", threads=0) as file:
            yield from blocks_of(file, size)


def _read_ahead(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The next few blocks are inflated on another core while this one is used."""
    return takewhile(bool, in_threads(lambda _: next(blocks, b""), count(), threads=1))


def _inflated(raw: IO[bytes], size: int) -> Iterator[bytes]:
    """The data of each gzip member. What follows the last is ignored, as gzip does: hs37d5 keeps an index there."""
    rest = b""
    while (rest := rest if len(rest) >= len(_GZIP) else rest + raw.read(_COMPRESSED_BLOCK)).startswith(_GZIP):
        member = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
        yield member.decompress(rest, size)
        while not member.eof:
            compressed = raw.read(_COMPRESSED_BLOCK) if member.needs_input else b""
            if member.needs_input and not compressed:
                raise EOFError("the compressed file is cut off")
            yield member.decompress(compressed, size)
        rest = member.unused_data


def _whole_lines(pieces: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The same text in blocks of about this size that end with a line."""
    held = []
    length = 0
    for piece in pieces:
        held.append(piece)
        length += len(piece)
        if length >= size and (end := piece.rfind(b"\n") + 1):
            yield b"".join([*held[:-1], piece[:end]])
            held = [piece[end:]]
            length = len(piece) - end
    if length:
        yield b"".join(held)


def _bar(path: Path, label: str | None) -> AbstractContextManager[Any]:
    """Even a disabled bar takes a lock that all processes share, and a worker may be killed while it holds it."""
    return (
        tqdm(desc=label, total=path.stat().st_size, unit="B", unit_scale=True, disable=None) if label else nullcontext()
    )
