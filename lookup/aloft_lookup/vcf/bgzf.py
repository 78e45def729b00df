"""Read BGZF as runs of blocks that are still compressed (SAM specification, section 4.1).

Any process can then inflate a run, and a block that does not change is copied to the output as it is. No library's
BGZF reader gives out the compressed blocks.
"""

import io
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from isal import igzip, isal_zlib

from aloft_core.arrays import Array, expand, offsets
from aloft_core.errors import InputError
from aloft_schema.io.bgzf_blocks import END_OF_FILE, HEADER, MAGIC, SUBFIELD
from aloft_schema.io.damage import GZIP_DAMAGE

_LONGEST_BLOCK = 1 << 16
"""Compressed or not."""
_GZIP_MAGIC = MAGIC[:3]
_WITH_GZIP_HEADER = 16 + zlib.MAX_WBITS
_uint16, _uint32 = struct.Struct("<H").unpack_from, struct.Struct("<I").unpack_from


class Excerpt(NamedTuple):
    """The text of some blocks, with others left out."""

    text: bytes
    text_at: Array
    """As in `Blocks`. A block that is left out has no length."""
    start: Array
    """Where the stretches that were asked for begin in it."""


class Blocks(NamedTuple):
    """A stretch of a file's text, as the blocks that hold it."""

    file_name: str
    size: int
    """Of the text."""
    data: bytes
    text_at: Array
    """Where each block begins in the text, and the last one ends. The first and last may reach beyond the text."""
    data_at: Array
    """The same places in `data`."""

    @classmethod
    def joined(cls, parts: Sequence["Blocks"]) -> "Blocks":
        """Of stretches that follow each other, and that meet where a block ends."""
        text_at = parts[0].text_at[0] + offsets(np.concatenate([np.diff(part.text_at) for part in parts]))
        data_at = offsets(np.concatenate([np.diff(part.data_at) for part in parts]))
        size, data = sum(part.size for part in parts), b"".join(part.data for part in parts)
        return cls(parts[0].file_name, size, data, text_at, data_at)

    def between(self, start: int, end: int) -> "Blocks":
        """An empty block at a cut stays with the text after it. It must be inflated too, since it may be damaged."""
        first = min(self.text_at.searchsorted(start), self.text_at.searchsorted(start, "right") - 1)
        past = self.text_at.searchsorted(end) if end < self.size else len(self.text_at) - 1
        text_at, data_at = self.text_at[first : past + 1], self.data_at[first : past + 1]
        data = self.data[data_at[0] : data_at[-1]]
        return Blocks(self.file_name, end - start, data, text_at - start, data_at - data_at[0])

    def text(self) -> bytes:
        # One call inflates all blocks, so that the GIL is given up once. Reading to the end checks every checksum.
        with damage_reported(self.file_name), igzip.IGzipFile(fileobj=io.BytesIO(self.data)) as file:  # type: ignore[no-untyped-call]
            file.read(-self.text_at.item(0))
            text: bytes = file.read(self.size)
            file.read()
        return text

    def excerpt(self, start: Array, end: Array) -> "Excerpt":
        """Inflate only the blocks that touch some stretches of the text, and those that reach beyond it."""
        begins, ends = self.text_at[:-1], self.text_at[1:]
        first = ends.searchsorted(start, "right")
        is_kept = (begins < 0) | (ends > self.size)
        is_kept[expand(first, begins.searchsorted(end, "right"))[1]] = True
        left_out_before = offsets(np.where(is_kept, 0, ends - begins))
        data = b"".join([self.data[a:b] for a, b in compress(pairwise(self.data_at.tolist()), is_kept)])
        text = self._replace(size=self.size - left_out_before.item(-1), data=data).text()
        return Excerpt(text, self.text_at - left_out_before, start - left_out_before[first])

    def last_line_end(self) -> int:
        """Where the text after the last line break begins, or 0. Blocks are inflated from the end until it is found."""
        for block in reversed(range(len(self.text_at) - 1)):
            first: int = self.text_at.item(block)
            data = self.data[self.data_at[block] : self.data_at[block + 1]]
            with damage_reported(self.file_name):
                text = isal_zlib.decompress(data, _WITH_GZIP_HEADER)
            if end := text.rfind(b"\n", max(-first, 0), self.size - first) + 1:
                return first + end
        return 0


@contextmanager
def damage_reported(file_name: str) -> Iterator[None]:
    try:
        yield
    except GZIP_DAMAGE as error:
        raise InputError(f"{file_name} is cut off or damaged: {error}") from None


def is_block(data: bytes, at: int = 0) -> bool:
    return data.startswith(MAGIC, at) and data.startswith(SUBFIELD, at + 10)


def read_blocks(file: io.BufferedReader, name: str, size: int) -> Iterator[Blocks]:
    """Runs of whole blocks, each with about `size` bytes of text."""
    data, at, has_end_marker = b"", 0, False
    buffered = max(size // 4, _LONGEST_BLOCK)
    while True:
        if len(data) - at < buffered:
            data, at = data[at:] + file.read(buffered), 0
        data_at, text_at = [at], [0]
        while text_at[-1] < size and at + len(END_OF_FILE) <= len(data):
            if not is_block(data, at):
                raise _not_a_block(data[at:], name)
            if (end := at + _uint16(data, at + len(HEADER))[0] + 1) > len(data):
                break
            if (text_size := _uint32(data, end - 4)[0]) > _LONGEST_BLOCK or end - at < len(END_OF_FILE):
                raise zlib.error("a block of it has an impossible size")
            data_at.append(at := end)
            text_at.append(text_at[-1] + text_size)
            has_end_marker = text_size == 0
        if len(data_at) == 1:
            break
        yield Blocks(name, text_at[-1], data[data_at[0] : at], np.array(text_at), np.array(data_at) - data_at[0])
    if at < len(data) or not has_end_marker:
        raise EOFError("it lacks the block that ends every BGZF file")


def _not_a_block(data: bytes, name: str) -> Exception:
    if data.startswith(_GZIP_MAGIC) and not data.startswith(MAGIC):
        return InputError(f"{name} begins as BGZF and goes on as plain gzip. Pass it through zcat, or bgzip every part")
    return zlib.error("a block of it is not BGZF")
