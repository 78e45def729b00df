"""UCSC's bigWig and bigBed (Kent et al. 2010): blocks of rows, found through a tree of their ranges.

The libraries that read them quickly have no wheels for every Python that we support.
"""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, expand

BIG_WIG = b"\x26\xfc\x8f\x88"
BIG_BED = b"\xeb\xf2\x89\x87"

_HEADER = struct.Struct("<8x Q 8x Q 20x I")
"""Where the tree of chromosomes is, where the tree of ranges is, and the size of a block once it is decompressed."""
_CHROMOSOME_TREE_HEADER = struct.Struct("<8x I 20x")
"""The length of a name."""
_RANGE_TREE_HEADER_BYTES = 48
_NODE = struct.Struct("<? x H")
"""Whether it is a leaf, and how many entries follow."""
_RANGE = [("first_chrom", "<u4"), ("start", "<u4"), ("last_chrom", "<u4"), ("end", "<u4"), ("offset", "<u8")]
_BRANCH_ENTRY = np.dtype(_RANGE)
_LEAF_ENTRY = np.dtype([*_RANGE, ("size", "<u8")])
_WIGGLE_HEADER = struct.Struct("<4x I 4x I I B x H")
"""A block's start, its step, the width of each value, its layout, and its number of values."""
_BED_GRAPH, _VARIABLE_STEP, _FIXED_STEP = 1, 2, 3
_WORDS_IN_A_ROW = {_BED_GRAPH: 3, _VARIABLE_STEP: 2, _FIXED_STEP: 1}
"""By layout: start, end and value; start and value; or the value alone."""
_BED_ROW = struct.Struct("<I I I")
"""Chromosome, start and end. The other columns follow as text, up to a zero byte."""


class Chromosome(NamedTuple):
    name: str
    number: int
    length: int


class BigFile:
    def __init__(self, path: Path, magic: bytes) -> None:
        """`magic` is `BIG_WIG` or `BIG_BED`."""
        with path.open("rb") as file:
            if file.read(len(magic)) != magic:
                raise ValueError(f"it is not a {'bigWig' if magic == BIG_WIG else 'bigBed'} file")
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        chromosome_tree, range_tree, block_size = _HEADER.unpack_from(self._data)
        self._is_compressed = block_size > 0
        self._root = range_tree + _RANGE_TREE_HEADER_BYTES
        (name_length,) = _CHROMOSOME_TREE_HEADER.unpack_from(self._data, chromosome_tree)
        self.chromosomes = list(self._chromosomes(chromosome_tree + _CHROMOSOME_TREE_HEADER.size, name_length))

    def values(self, chromosome: Chromosome, start: int, end: int) -> Array:
        """Of a bigWig: the value of each base, and NaN where it has none."""
        values = np.full(end - start, np.nan, np.float32)
        for block in self._blocks(self._root, chromosome.number, start, end):
            first, last, value = wiggle_rows(block)
            row, base = expand(first.clip(start, end), last.clip(start, end))
            values[base - start] = value[row]
        return values

    def intervals(self, chromosome: Chromosome) -> Iterator[tuple[int, int]]:
        """Of a bigBed: the start and end of each row."""
        for block in self._blocks(self._root, chromosome.number, 0, chromosome.length):
            offset = 0
            while offset < len(block):
                number, start, end = _BED_ROW.unpack_from(block, offset)
                if number == chromosome.number:
                    yield start, end
                offset = block.index(0, offset + _BED_ROW.size) + 1

    def _chromosomes(self, node: int, name_length: int) -> Iterator[Chromosome]:
        is_leaf, count = _NODE.unpack_from(self._data, node)
        entry = struct.Struct(f"<{name_length}s {'I I' if is_leaf else 'Q'}")
        for index in range(count):
            name, *numbers = entry.unpack_from(self._data, node + _NODE.size + index * entry.size)
            if is_leaf:
                yield Chromosome(name.rstrip(b"\0").decode(), *numbers)
            else:
                yield from self._chromosomes(numbers[0], name_length)

    def _blocks(self, node: int, chromosome: int, start: int, end: int) -> Iterator[bytes]:
        """Those under a node of the tree of ranges that overlap a stretch."""
        is_leaf, count = _NODE.unpack_from(self._data, node)
        entries = np.frombuffer(self._data, _LEAF_ENTRY if is_leaf else _BRANCH_ENTRY, count, node + _NODE.size)
        first_chrom, last_chrom = entries["first_chrom"], entries["last_chrom"]
        begins_before = (first_chrom < chromosome) | ((first_chrom == chromosome) & (entries["start"] < end))
        ends_after = (last_chrom > chromosome) | ((last_chrom == chromosome) & (entries["end"] > start))
        for entry in entries[begins_before & ends_after]:
            offset = int(entry["offset"])
            if is_leaf:
                block = self._data[offset : offset + int(entry["size"])]
                yield zlib.decompress(block) if self._is_compressed else block
            else:
                yield from self._blocks(offset, chromosome, start, end)


def wiggle_rows(block: bytes) -> tuple[Array, Array, Array]:
    """The start, end and value of each row in a bigWig's block."""
    first_start, step, width, layout, count = _WIGGLE_HEADER.unpack_from(block)
    words = np.frombuffer(block, "<u4", offset=_WIGGLE_HEADER.size).reshape(count, _WORDS_IN_A_ROW.get(layout, 0))
    value = words[:, -1].view("<f4")
    start = first_start + step * np.arange(count) if layout == _FIXED_STEP else words[:, 0].astype(np.int64)
    end = words[:, 1].astype(np.int64) if layout == _BED_GRAPH else start + width
    return start, end, value
