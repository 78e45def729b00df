"""UCSC's 2bit: a genome at four bases a byte, with the runs of N listed apart."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from aloft_core.arrays import Array
from aloft_core.errors import SourceError

MAGIC = b"\x43\x27\x41\x1a"
_BASES_IN_A_BYTE = 4
_LETTERS_OF_BYTE = np.array([bytes(b"TCAG"[byte >> shift & 0b11] for shift in (6, 4, 2, 0)) for byte in range(256)])


def two_bit_records(path: Path, block_length: int) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The name of each sequence, and its letters in capitals, in blocks whose length is a multiple of four."""
    with path.open("rb") as file:
        _, version, count, _ = _numbers(file, 4).tolist()
        # Version 1 is for files of over 4 GB.
        offset_type = struct.Struct("<Q" if version else "<I")
        offsets = {}
        for _ in range(count):
            name = _read(file, _read(file, 1)[0]).decode(errors="replace")
            (offsets[name],) = offset_type.unpack(_read(file, offset_type.size))
        for name, offset in offsets.items():
            yield name, _blocks(file, offset, block_length)


def _blocks(file: BinaryIO, offset: int, block_length: int) -> Iterator[bytes]:
    file.seek(offset)
    (length,) = _numbers(file, 1).tolist()
    gap_start, gap_end = _runs(file)
    _runs(file)  # Those in lower case.
    _numbers(file, 1)  # Reserved.
    for start in range(0, length, block_length):
        end = min(start + block_length, length)
        packed = np.frombuffer(_read(file, (end - start + 3) // _BASES_IN_A_BYTE), np.uint8)
        letters = _LETTERS_OF_BYTE.take(packed).view(np.uint8)[: end - start]
        for gap in np.flatnonzero((gap_start < end) & (gap_end > start)):
            letters[max(gap_start[gap] - start, 0) : gap_end[gap] - start] = ord("N")
        yield letters.tobytes()


def _runs(file: BinaryIO) -> tuple[Array, Array]:
    (count,) = _numbers(file, 1).tolist()
    start = _numbers(file, count)
    return start, start + _numbers(file, count)


def _numbers(file: BinaryIO, count: int) -> Array:
    return np.frombuffer(_read(file, 4 * count), "<u4").astype(np.int64)


def _read(file: BinaryIO, size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise SourceError(f"cannot read {file.name}: the 2bit file is damaged or cut off")
    return data
