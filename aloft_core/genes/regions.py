"""Domains and other annotated stretches of proteins."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from aloft_core.arrays import Array, Spans, expand


class RegionKind(IntEnum):
    PFAM = 0
    SMART = 1
    SCOP = 2
    SIGNAL_PEPTIDE = 3
    TRANSMEMBRANE = 4
    DISORDER = 5
    MODIFIED_RESIDUE = 6


PROTEIN_ROOM = 1 << 16
"""More residues than any protein has."""
KINDS_ROOM = 16
"""More than there are kinds of region."""
KNOWN_COLUMNS = 8
"""Of `Regions.known`: one for each kind, and one to spare."""


def residue_key(kind: int | Array, transcript: Array, residue: int | Array) -> Array:
    """A place on a line that holds every protein once for each kind of region."""
    return np.asarray((transcript.astype(np.int64) * KINDS_ROOM + kind) * PROTEIN_ROOM + residue)


@dataclass(frozen=True)
class Regions:
    """Annotated stretches of proteins, as `residue_key`s, sorted by their ends."""

    start: Array
    end: Array
    name: Array
    """An index into `names`."""
    names: Array
    spans: Spans
    """The same stretches, merged."""
    known: Array
    """Transcripts by kinds: whether the sources cover this protein. Where they do not, features are missing."""

    @classmethod
    def of(cls, kind: Array, transcript: Array, start: Array, end: Array, name: Array, known: Array) -> Self:
        """From 0-based, half-open residues in any order."""
        start, end = residue_key(kind, transcript, start), residue_key(kind, transcript, end)
        distinct, which = np.unique(name, return_inverse=True)
        names, rank = np.unique(distinct.astype(str), return_inverse=True)
        index = rank[which]
        order = np.lexsort((index, start, end))
        return cls(start[order], end[order], index[order].astype(np.int32), names, Spans.merging(start, end), known)

    @classmethod
    def empty(cls, transcripts: int) -> Self:
        nothing = np.zeros(0, np.int64)
        known = np.zeros((transcripts, KNOWN_COLUMNS), bool)
        return cls.of(nothing, nothing, nothing, nothing, np.zeros(0, str), known)

    def ending_after(self, kind: RegionKind, transcript: Array, residue: int | Array) -> tuple[Array, Array]:
        """The first and the past-the-last region that a stop at each residue removes, whole or in part."""
        first = np.searchsorted(self.end, residue_key(kind, transcript, residue), side="right")
        return first, np.searchsorted(self.end, residue_key(kind, transcript, PROTEIN_ROOM))

    def overlapping(self, kind: RegionKind, transcript: Array, start: Array, end: Array) -> tuple[Array, Array]:
        """Each pair of a stretch of residues and a region that it overlaps, as their indices."""
        stretch, region = expand(*self.ending_after(kind, transcript, start))
        overlaps = (self.start[region] % PROTEIN_ROOM < end[stretch]) & (start < end)[stretch]
        return stretch[overlaps], region[overlaps]

    def count_overlapping(self, kind: RegionKind, transcript: Array, start: Array, end: Array) -> Array:
        """How many regions each stretch of residues overlaps. Titin's stops alone would make millions of pairs."""
        first, last = self.ending_after(kind, transcript, start)
        since = first.min(initial=len(self.end))
        starts = np.sort(self.start[since : last.max(initial=0)])
        begun = since + starts.searchsorted(residue_key(kind, transcript, end))
        return np.where(start < end, begun - first, 0)

    def listed(self, kind: RegionKind, transcript: int, start: int = 0) -> list[tuple[str, int, int]]:
        """The name, start and end of each region of one protein that reaches past a residue."""
        first, last = self.ending_after(kind, np.array([transcript]), start)
        rows = slice(first[0], last[0])
        starts, ends = self.start[rows] % PROTEIN_ROOM, self.end[rows] % PROTEIN_ROOM
        return list(zip(self.names[self.name[rows]].tolist(), starts.tolist(), ends.tolist(), strict=True))

    def names_within(self, kind: RegionKind, transcript: int, start: int, end: int) -> list[str]:
        """The distinct names of the regions of one protein that overlap a stretch of its residues."""
        _, region = self.overlapping(kind, np.array([transcript]), np.array([start]), np.array([end]))
        return list(filter(None, dict.fromkeys(self.names[self.name[region]].tolist())))
