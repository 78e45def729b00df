"""A file, compressed or not, as chunks of a few megabytes of text."""

import io
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from isal import igzip

from aloft_core.arrays import Array
from aloft_core.errors import InputError
from aloft_lookup.vcf.bgzf import Blocks, damage_reported, is_block, read_blocks
from aloft_schema.io.bgzf_blocks import HEADER, MAGIC

CHUNK = 1 << 22
"""Bytes of text: enough to hide the cost of a call to NumPy, and few enough to stay in the processor's cache."""
LONGEST_LINE = 1 << 28


@dataclass(frozen=True)
class Chunk:
    """A stretch of a file. One of a BGZF file has its blocks, and need not hold their text."""

    held: bytes = b""
    blocks: Blocks | None = None
    starts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Where records begin in a BCF, which has no line ends."""

    @classmethod
    def joined(cls, parts: Sequence["Chunk"]) -> "Chunk":
        if len(parts) == 1:
            return parts[0]
        blocks = [part.blocks for part in parts if part.blocks]
        return cls(blocks=Blocks.joined(blocks)) if blocks else cls(b"".join(part.held for part in parts))

    @property
    def size(self) -> int:
        return self.blocks.size if self.blocks else len(self.held)

    @property
    def memory(self) -> int:
        return len(self.held) + (len(self.blocks.data) if self.blocks else 0)

    def text(self) -> bytes:
        return self.held or (self.blocks.text() if self.blocks else b"")

    def with_text(self) -> "Chunk":
        return replace(self, held=self.text())

    def without_text(self) -> "Chunk":
        """The same chunk in less memory, if it has blocks."""
        return replace(self, held=b"") if self.blocks else self

    def between(self, start: int, end: int | None = None) -> "Chunk":
        end = self.size if end is None else end
        return Chunk(self.held[start:end], self.blocks.between(start, end) if self.blocks else None)

    def last_line_end(self) -> int:
        """Where the text after the last line break begins, or 0."""
        return self.blocks.last_line_end() if self.blocks else self.held.rfind(b"\n") + 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process inflates blocks sooner than it receives their text."""
        return Chunk, (self.without_text().held, self.blocks, self.starts)


def read_chunks(file: io.BufferedReader, name: str) -> Generator[Chunk, None, None]:
    with damage_reported(name):
        if is_block(file.peek(len(HEADER))):
            yield from (Chunk(blocks=blocks) for blocks in read_blocks(file, name, CHUNK))
        else:
            text = igzip.open(file) if file.peek(1).startswith(MAGIC[:1]) else file  # type: ignore[no-untyped-call]
            yield from map(Chunk, iter(lambda: text.read(CHUNK), b""))


def whole_lines(chunks: Iterable[Chunk], name: str) -> Iterator[Chunk]:
    """The same text, cut only at the ends of lines."""
    unfinished: list[Chunk] = []
    for chunk in chunks:
        if end := chunk.last_line_end():
            yield Chunk.joined([*unfinished, chunk.between(0, end)])
            unfinished = []
        elif sum(part.size for part in unfinished) > LONGEST_LINE:
            raise InputError(f"{name} has a line of more than {LONGEST_LINE >> 20} MB")
        if end < chunk.size:
            unfinished.append(chunk.between(end))
    if unfinished:
        yield Chunk.joined(unfinished)
