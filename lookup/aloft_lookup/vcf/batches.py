"""The records that lie near an exon, in batches of a size that suits the engine and bounds its memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, starmap
from typing import NamedTuple, Self

import numpy as np

from aloft_core.arrays import Array, begins_run, offsets
from aloft_core.consequence.alleles import Alleles
from aloft_core.statuses import CODE, Status
from aloft_lookup.engine.bulk import Results
from aloft_lookup.engine.screening import assess_records
from aloft_lookup.vcf.bgzf import Chunk
from aloft_lookup.vcf.text import line_end
from aloft_schema.release.reader import Release

_BYTES_IN_A_BATCH = 24 << 20
_ALLELES_IN_A_BATCH = 5000
_SYMBOLIC_WEIGHT = 20
"""A deletion or duplication of exons takes as long as this many small indels."""
_BASES_LIKE_AN_ALLELE = 20_000
"""It weighs one more for each such stretch, which holds about as many transcripts as one site."""


class Screened(NamedTuple):
    """A chunk, with every ALT of those of its records that lie near an exon. The arrays are as in `Batch`."""

    chunk: Chunk
    start: Array
    number: Array
    alleles: Alleles

    @property
    def weight(self) -> Array:
        """Of each allele, in small variants."""
        length = self.alleles.end - self.alleles.pos
        return np.where(self.alleles.end > 0, _SYMBOLIC_WEIGHT + length // _BASES_LIKE_AN_ALLELE, 1)

    def in_pieces(self) -> Iterator["Screened"]:
        """Cut between records, into pieces that are no heavier than a batch."""
        first = np.flatnonzero(self.number == 0)
        cuts = first[begins_run(offsets(self.weight)[first] // _ALLELES_IN_A_BATCH)][1:]
        places = pairwise([0, *self.start[cuts].tolist(), len(self.chunk.text)])
        for (start, end), rows in zip(places, starmap(slice, pairwise([0, *cuts.tolist(), None])), strict=True):
            chunk = self.chunk.between(start, end)
            yield Screened(chunk, self.start[rows] - start, self.number[rows], self.alleles.rows(rows))


@dataclass(frozen=True)
class Batch:
    """Some chunks of the file, and every ALT of those of their records that lie near an exon."""

    release: Release
    chunks: list[Chunk]
    chunk: Array
    """For each allele, as are the next three: an index into `chunks`."""
    start: Array
    """Where its record begins there."""
    number: Array
    """Which ALT it is, from 0."""
    alleles: Alleles

    @classmethod
    def of(cls, release: Release, parts: list[Screened]) -> Self:
        chunk = np.repeat(np.arange(len(parts)), [len(part.start) for part in parts])
        start, number = np.concatenate([p.start for p in parts]), np.concatenate([p.number for p in parts])
        alleles = Alleles(*map(np.concatenate, zip(*(part.alleles for part in parts), strict=True)))
        return cls(release, [part.chunk for part in parts], chunk, start, number, alleles)

    @cached_property
    def results(self) -> Results:
        return assess_records(self.release, self.alleles)

    @property
    def noted(self) -> Array:
        """The alleles that are scored or marked."""
        return np.flatnonzero(self.results.status != CODE[Status.NOT_LOF])

    def line(self, allele: int) -> bytes:
        """The record of an allele, with its line end."""
        text, start = self.chunks[int(self.chunk[allele])].text, self.start.item(allele)
        return text[start : line_end(text, start)]


def in_batches(release: Release, screened: Iterable[Screened]) -> Iterator[Batch]:
    parts, size, weight = list[Screened](), 0, 0
    for part in chain.from_iterable(map(Screened.in_pieces, screened)):
        own_weight = int(part.weight.sum())
        if parts and (size >= _BYTES_IN_A_BATCH or weight + own_weight > 1.5 * _ALLELES_IN_A_BATCH):
            yield Batch.of(release, parts)
            parts, size, weight = [], 0, 0
        parts.append(part)
        size, weight = size + len(part.chunk.text), weight + own_weight
    yield Batch.of(release, parts)
