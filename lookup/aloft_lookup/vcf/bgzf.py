"""Files as chunks of text that keep their BGZF blocks, so that an unchanged block is copied and not compressed again.

No library's BGZF reader gives out the compressed blocks.
"""

import io
import os
import struct
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from isal import igzip

from aloft_core.arrays import Array
from aloft_core.errors import InputError
from aloft_schema.io.bgzf_blocks import END_OF_FILE, HEADER, MAGIC, SUBFIELD, compress
from aloft_schema.io.damage import GZIP_DAMAGE

CHUNK = 1 << 22
"""Bytes of text: enough to hide the cost of a call to NumPy, and few enough to stay in the processor's cache."""
LONGEST_LINE = 1 << 28

_NO_BLOCKS = np.zeros(1, np.int64)
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = min(max(_CORES - 1, 1), 4)
_AHEAD = 4
_block_size = struct.Struct("<H").unpack_from

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Splices(NamedTuple):
    """Stretches of a text, in order, and what takes the place of each."""

    start: list[int]
    end: list[int]
    new: list[bytes]

    def between(self, first: int, last: int) -> "Splices":
        return Splices(*(column[first:last] for column in self))  # type: ignore[arg-type]


class Chunk(NamedTuple):
    text: bytes
    blocks: bytes = b""
    text_at: Array = _NO_BLOCKS
    """Where each block begins in `text`, and the last one ends. Blocks may reach beyond it on either side."""
    block_at: Array = _NO_BLOCKS
    """The same places in `blocks`."""
    starts: Array = _NO_BLOCKS[:0]
    """Where records begin, in a format that has no line ends."""

    def between(self, start: int, end: int | None = None) -> "Chunk":
        return self._replace(text=self.text[start:end], text_at=self.text_at - start)


def in_threads(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """`map`, a few items ahead on other cores. Only a function that releases the GIL gains by it."""
    items = iter(items)
    pool = ThreadPoolExecutor(_THREADS)
    try:
        pending: deque[Future[Outcome]] = deque(pool.submit(function, item) for item in islice(items, _AHEAD))
        for item in items:
            pending.append(pool.submit(function, item))
            yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_chunks(file: io.BufferedReader, name: str) -> Generator[Chunk, None, None]:
    """The content of a file, compressed or not."""
    try:
        if _is_block(file.peek(len(HEADER)), 0):
            yield from in_threads(_inflated, _whole_blocks(file))
        else:
            text = igzip.open(file) if file.peek(1).startswith(MAGIC[:1]) else file  # type: ignore[no-untyped-call]
            yield from map(Chunk, iter(lambda: text.read(CHUNK), b""))
    except GZIP_DAMAGE as error:
        raise InputError(f"{name} is cut off or damaged: {error}") from None


def whole_lines(chunks: Iterable[Chunk], name: str) -> Iterator[Chunk]:
    """The same text, cut only at the ends of lines."""
    unfinished: list[bytes] = []
    for chunk in chunks:
        length = sum(map(len, unfinished))
        if end := chunk.text.rfind(b"\n") + 1:
            yield chunk._replace(
                text=b"".join([*unfinished, memoryview(chunk.text)[:end]]), text_at=chunk.text_at + length
            )
            unfinished = []
        elif length > LONGEST_LINE:
            raise InputError(f"{name} has a line of more than {LONGEST_LINE >> 20} MB")
        unfinished.append(chunk.text[end:])
    if any(unfinished):
        yield Chunk(b"".join(unfinished))


def spliced(text: bytes, splices: Splices, start: int = 0, end: int | None = None) -> bytes:
    """A stretch of text, with splices that all lie in it."""
    if not splices.new:
        return text[start:end]
    # A view costs more to make than a short copy, and less than a long one.
    source = text if len(text) < 1000 * len(splices.new) else memoryview(text)
    pieces: list[bytes | memoryview] = [b""] * (2 * len(splices.new) + 1)
    pieces[::2] = [source[a:b] for a, b in zip([start, *splices.end], [*splices.start, end], strict=True)]
    pieces[1::2] = splices.new
    return b"".join(pieces)


def recompress(chunk: Chunk, splices: Splices) -> bytes:
    """A chunk with its splices, as BGZF blocks. Only those that are touched, or not whole, are compressed again."""
    begins, ends = chunk.text_at[:-1], chunk.text_at[1:]
    before = np.searchsorted(splices.start, ends)
    untouched = before == np.searchsorted(splices.end, begins)
    copied = untouched & (begins >= 0) & (begins < ends) & (ends <= len(chunk.text))
    parts, at, done = list[bytes | memoryview](), 0, 0
    for first, last in np.flatnonzero(np.diff(copied, prepend=False, append=False)).reshape(-1, 2):
        parts.append(compress(spliced(chunk.text, splices.between(done, before[first]), at, begins[first])))
        parts.append(memoryview(chunk.blocks)[chunk.block_at[first] : chunk.block_at[last]])
        at, done = chunk.text_at[last], before[first]
    return b"".join([*parts, compress(spliced(chunk.text, splices.between(done, len(splices.new)), at))])


def _is_block(data: bytes, at: int) -> bool:
    return data.startswith(MAGIC, at) and data.startswith(SUBFIELD, at + 10)


def _whole_blocks(file: io.BufferedReader) -> Iterator[Chunk]:
    """Chunks of whole blocks, not yet inflated."""
    data, has_end_marker = b"", False
    while True:
        data += file.read(max(CHUNK // 4 - len(data), 0))
        at, block_at, text_at = 0, [0], [0]
        while text_at[-1] < CHUNK and at + len(END_OF_FILE) <= len(data):
            if not _is_block(data, at):
                raise zlib.error("a block of it is not BGZF")
            at += _block_size(data, at + len(HEADER))[0] + 1
            if at > len(data):
                break
            if (size := int.from_bytes(data[at - 4 : at], "little")) > 1 << 16:
                raise zlib.error("a block of it has an impossible size")
            block_at.append(at)
            text_at.append(text_at[-1] + size)
            has_end_marker = size == 0
        if len(block_at) == 1:
            break
        yield Chunk(b"", data[: block_at[-1]], np.array(text_at), np.array(block_at))
        data = data[block_at[-1] :]
    if data or not has_end_marker:
        raise EOFError("it lacks the block that ends every BGZF file")


def _inflated(chunk: Chunk) -> Chunk:
    # One call for all blocks, so that the GIL is given up once. Asking for a byte more checks the last checksum too.
    with igzip.IGzipFile(fileobj=io.BytesIO(chunk.blocks)) as file:  # type: ignore[no-untyped-call]
        return chunk._replace(text=file.read(int(chunk.text_at[-1]) + 1))
