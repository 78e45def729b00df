"""The stretches of a genome that a release keeps, two bases to a byte."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aloft_core.arrays import Array, Spans
from aloft_core.codons import BASES

FLANK = 100
"""Bases kept on each side of an exon."""

UNKNOWN = len(BASES)
"""The code of N, and of any base that is not stored. A, C, G and T are 0 to 3."""

COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)
LETTERS = np.array([*BASES, "N"])

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list((BASES + BASES.lower()).encode())] = [0, 1, 2, 3] * 2
_FROM_HEX = str.maketrans("01234", BASES + "N")


def encode(letters: bytes | Array) -> Array:
    """The codes of bases that are written in either case.

    >>> encode(b"ACgtn").tolist()
    [0, 1, 2, 3, 4]
    """
    return _CODES[np.frombuffer(letters, np.uint8)]


@dataclass(frozen=True)
class Sequence:
    spans: Spans
    packed: Array

    @classmethod
    def packing(cls, spans: Spans, codes: Array) -> Self:
        """From the code of each base that the spans cover, in order."""
        even = np.append(codes, np.uint8(UNKNOWN))
        return cls(spans, (even[:-1:2] << 4 | even[1::2]).astype(np.uint8))

    @classmethod
    def empty(cls) -> Self:
        return cls.packing(Spans.empty(), np.zeros(0, np.uint8))

    def codes(self, locus: Array) -> Array:
        """The code of the base at each locus."""
        index = self.spans.index(locus)
        if not len(self.packed):
            return np.full(index.shape, UNKNOWN, np.uint8)
        pair = self.packed[index >> 1]
        return np.where(index < 0, np.uint8(UNKNOWN), np.where(index & 1, pair & 15, pair >> 4))

    def text(self, start: int, end: int) -> str:
        """The bases between two loci, with N for each that is not stored."""
        spans = self.spans
        span = int(spans.start.searchsorted(start, "right")) - 1
        if span < 0 or end > spans.end.item(span):
            return "".join(LETTERS[self.codes(np.arange(start, end))].tolist())
        first = spans.before.item(span) + start - spans.start.item(span)
        digits: str = self.packed[first >> 1 : (first + end - start + 1) >> 1].tobytes().hex()
        return digits[first & 1 : (first & 1) + end - start].translate(_FROM_HEX)
