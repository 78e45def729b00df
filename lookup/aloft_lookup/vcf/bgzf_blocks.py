"""BGZF, the gzip of blocks that tabix can seek in (SAM specification, section 4.1): its marks, and how it is written.

Also what the readers of every compressed file share. None of it needs NumPy.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from isal import igzip, isal_zlib

from aloft_core.errors import InputError

MAGIC = b"\x1f\x8b\x08\x04"
SUBFIELD = b"\x06\0BC\x02\0"
HEADER = MAGIC + b"\0\0\0\0\0\xff" + SUBFIELD
END_OF_FILE = HEADER + b"\x1b\0\x03" + bytes(9)
_TEXT_IN_A_BLOCK = 0xFF00
GZIP_DAMAGE: tuple[Any, ...] = (EOFError, zlib.error, isal_zlib.error, igzip.BadGzipFile)
"""What reading a cut-off or damaged compressed file raises. Each decompressor has errors of its own."""


def compress(text: bytes | memoryview, *, reproducibly: bool = False) -> bytes:
    """ISA-L's level 2 is three times as fast as level 3, but its bytes vary now and then from process to process."""
    view = memoryview(text)
    parts = list[bytes]()
    for start in range(0, len(text), _TEXT_IN_A_BLOCK):
        piece = view[start : start + _TEXT_IN_A_BLOCK]
        packed = isal_zlib.compress(piece, 3 if reproducibly else 2, -15)
        sizes = struct.pack("<H", len(packed) + 25), struct.pack("<II", isal_zlib.crc32(piece), len(piece))
        parts += HEADER, sizes[0], packed, sizes[1]
    return b"".join(parts)


def is_block(data: bytes, at: int = 0) -> bool:
    return data.startswith(MAGIC, at) and data.startswith(SUBFIELD, at + 10)


@contextmanager
def damage_reported(file_name: str) -> Iterator[None]:
    try:
        yield
    except GZIP_DAMAGE as error:
        raise InputError(f"{file_name} is cut off or damaged: {error}") from None


def read_interruptibly(file: io.BufferedIOBase, size: int) -> bytes:
    """`file.read(size)`. That would put off a signal that comes between two pieces, for as long as a pipe stalls."""
    pieces = []
    while size and (piece := file.read1(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
