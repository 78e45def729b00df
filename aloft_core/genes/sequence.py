"""The stretches of a genome that a release keeps, four bases to a byte."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from aloft_core.arrays import Array, Spans, expand
from aloft_core.genes.codons import BASES

FLANK = 100
"""Bases kept on each side of an exon."""

UNKNOWN = len(BASES)
"""The code of N, and of any base that is not stored. A, C, G and T are 0 to 3."""

COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)
LETTERS = np.array([*BASES, "N"])

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list((BASES + BASES.lower()).encode())] = [0, 1, 2, 3] * 2
_FOUR_BASES = np.array(["".join(four) for four in product(BASES, repeat=4)], "S4")


def encode(letters: bytes | bytearray | Array) -> Array:
    """The codes of bases that are written in either case.

    >>> encode(b"ACgtn").tolist()
    [0, 1, 2, 3, 4]
    """
    return _CODES[np.frombuffer(letters, np.uint8)]


@dataclass(frozen=True)
class Sequence:
    spans: Spans
    """Where a base is known."""
    packed: Array
    """Two bits for each base that `spans` covers, the first of a byte highest."""

    @classmethod
    def packing(cls, spans: Spans, codes: Array) -> Self:
        """From the code of each base that the spans cover, in order. Unknown bases are left out."""
        known = codes != UNKNOWN
        if not known.all():
            cuts = np.union1d(spans.before, np.flatnonzero(known[1:] != known[:-1]) + 1)
            first, length = (values[known[cuts[:-1]]] for values in (cuts[:-1], np.diff(cuts)))
            span = np.searchsorted(spans.before, first, side="right") - 1
            start = spans.start[span] + first - spans.before[span]
            spans = Spans.merging(start, start + length)
            codes = codes[known]
        fours = np.append(codes.astype(np.uint8, copy=False), np.zeros(-len(codes) % 4, np.uint8)).view("<u4")
        # One multiplication shifts the four codes of a word into its top byte, the first of them highest.
        fours *= 1 << 30 | 1 << 20 | 1 << 10 | 1
        fours >>= 24
        return cls(spans, fours.astype(np.uint8))

    @classmethod
    def empty(cls) -> Self:
        return cls.packing(Spans.empty(), np.zeros(0, np.uint8))

    def codes(self, locus: Array) -> Array:
        """The code of the base at each locus."""
        index = self.spans.index(locus)
        return np.where(index < 0, np.uint8(UNKNOWN), self._stored(index))

    def windows(self, start: Array, width: int) -> Array:
        """`codes` of the `width` bases from each start on, with one search for each start. Rows are bases."""
        spans = self.spans
        steps = np.arange(width)[:, None]
        if not len(spans):
            return self.codes(start + steps)
        span = spans.start.searchsorted(start, "right") - 1
        codes = self._stored(spans.before[span] + start - spans.start[span] + steps)
        if len(with_gap := np.flatnonzero((span < 0) | (start + width > spans.end[span]))):
            codes[:, with_gap] = self.codes(start[with_gap] + steps)
        return codes

    def _stored(self, index: Array) -> Array:
        """The code at each index among the stored bases. An index out of range gives an arbitrary one."""
        if not len(self.packed):
            return np.zeros(index.shape, np.uint8)
        byte = self.packed.take(index >> 2, mode="clip")
        place_in_byte = index.astype(np.uint8) & 3
        return np.asarray((byte >> (6 - 2 * place_in_byte)) & 3)

    def stretches(self, start: Array, end: Array, is_reverse: Array) -> Array:
        """`codes` of stretches, end to end, each from its 5' base on its strand. One search serves a stretch."""
        first = self.spans.rank(start)
        length = end - start
        codes = self._stored(_ranges(first, length, is_reverse))
        if (has_gap := self.spans.rank(end) - first < length).any():
            loci = _ranges(start[has_gap], length[has_gap], is_reverse[has_gap])
            codes[has_gap.repeat(length)] = self.codes(loci)
        return np.where(is_reverse.repeat(length), COMPLEMENT.take(codes), codes)

    def text(self, start: int, end: int) -> str:
        """The bases between two loci, with N for each that is not stored."""
        origin, bases = self._last_read[0]
        if origin <= start <= end <= origin + len(bases):
            return bases[start - origin : end - origin]
        spans = self.spans
        pieces = list[str]()
        at = start
        span = int(spans.end.searchsorted(start, "right"))
        while span < len(spans) and spans.start.item(span) < end:
            origin = spans.start.item(span)
            bases = self._unpacked(spans.before.item(span), spans.before.item(span + 1))
            self._last_read[0] = origin, bases
            pieces += "N" * (origin - at), bases[max(at - origin, 0) : end - origin]
            at = origin + len(bases)
            span = span + 1
        return "".join(pieces) + "N" * (end - at)

    def spliced(self, start: Array, end: Array) -> str:
        """The bases of several stretches, which are in the order of the genome, joined."""
        edges = np.array([start, end])
        first, last = self.spans.rank(edges).tolist()
        starts, ends = edges.tolist()
        stored = self._unpacked(first[0], last[-1])
        origin = first[0]
        pieces = []
        for a, b, locus, end_locus in zip(first, last, starts, ends, strict=True):
            if b - a == end_locus - locus:
                pieces.append(stored[a - origin : b - origin])
            else:
                pieces.append(self.text(locus, end_locus) if a < b else "N" * (end_locus - locus))
        return "".join(pieces)

    def _unpacked(self, first: int, last: int) -> str:
        bases: str = _FOUR_BASES.take(self.packed[first >> 2 : (last + 3) >> 2]).tobytes().decode()
        return bases[first & 3 : (first & 3) + last - first]

    @cached_property
    def _last_read(self) -> list[tuple[int, str]]:
        """The start and the bases of the span that was read last, since the next read is mostly close by."""
        return [(0, "")]


def _ranges(start: Array, length: Array, descends: Array) -> Array:
    """Every integer of every range, with some ranges in descending order.

    >>> _ranges(np.array([0, 7]), np.array([2, 3]), np.array([False, True])).tolist()
    [0, 1, 9, 8, 7]
    """
    signed_start = np.where(descends, 1 - start - length, start)
    return np.asarray(np.abs(expand(signed_start, signed_start + length)[1]))
