"""Stream a VCF or BCF, and judge the few records that lie near an exon.

with open_vcf(path, Options()) as vcf:
    for batch in vcf.batches():
        ...
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import OTHER_MITOCHONDRION, Alleles, contig_numbers, loci, placed_on, split_alts
from aloft_core.errors import InputError
from aloft_core.genes.sequence import FLANK
from aloft_core.statuses import CODE, Status
from aloft_lookup.engine.bulk import Results
from aloft_lookup.engine.screening import judge_records, overlaps
from aloft_lookup.vcf.annotator import Annotator, records_by_chrom
from aloft_lookup.vcf.assemblies import Options, by_lengths
from aloft_lookup.vcf.bcf_records import BcfRecords, reference_length
from aloft_lookup.vcf.bgzf import Chunk, in_threads
from aloft_lookup.vcf.inputs import Input, open_input
from aloft_lookup.vcf.text import ALT, FORMAT, REF, BadLineError, Records, info_span, last_base, line_end, scan
from aloft_schema.release.reader import Release

_BYTES_IN_A_BATCH = 24 << 20
_ALLELES_IN_A_BATCH = 10_000
_BYTES_AHEAD = 64 << 20
"""How much is read, at most, to tell the assembly."""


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
    def of(cls, release: Release, parts: list["_Picked"]) -> Self:
        chunk = np.repeat(np.arange(len(parts)), [len(part.start) for part in parts])
        start, number = np.concatenate([p.start for p in parts]), np.concatenate([p.number for p in parts])
        alleles = Alleles(*map(np.concatenate, zip(*(part.alleles for part in parts), strict=True)))
        return cls(release, [part.chunk for part in parts], chunk, start, number, alleles)

    @cached_property
    def results(self) -> Results:
        return judge_records(self.release, self.alleles)

    @property
    def noted(self) -> Array:
        """The alleles that are scored or marked."""
        return np.flatnonzero(self.results.status != CODE[Status.NOT_LOF])

    def line(self, allele: int) -> bytes:
        """The record of an allele, with its line end."""
        text, start = self.chunks[int(self.chunk[allele])].text, self.start.item(allele)
        return text[start : line_end(text, start)]


class _Picked(NamedTuple):
    """What is left of a chunk's records once those far from any exon are counted."""

    chunk: Chunk
    lines: int
    counts: dict[str, int]
    start: Array
    number: Array
    alleles: Alleles

    def in_pieces(self) -> Iterator["_Picked"]:
        """Cut between records, so that a file of nothing but coding variants needs no more memory than any other."""
        cuts = np.arange(_ALLELES_IN_A_BATCH, len(self.start), _ALLELES_IN_A_BATCH)
        cuts, rest, done = cuts - self.number[cuts], self, 0
        for cut in cuts.tolist():
            rows, at, done = np.arange(len(rest.start)) < cut - done, rest.start.item(cut - done), cut
            head = rest.chunk._replace(text=rest.chunk.text[:at])
            yield _Picked(head, rest.lines, rest.counts, rest.start[rows], rest.number[rows], rest.alleles.rows(rows))
            rest = _Picked(
                rest.chunk.after(at), 0, {}, rest.start[~rows] - at, rest.number[~rows], rest.alleles.rows(~rows)
            )
        yield rest


class JudgedVcf:
    """It can be read once. `annotator` has the release, and in the end the counts."""

    def __init__(self, source: Input, options: Options) -> None:
        if source.header is None:
            raise InputError(f"{source.name} is not a VCF or BCF: it has no line that begins #CHROM, POS, ID")
        self.name, self.header, self._chunks = source.name, source.header, source.chunks
        self.dictionary = source.dictionary
        self._columns = FORMAT + (len(self.header.samples) + 1 if self.header.samples else 0)
        self._lines_above = self.header.meta.count(b"\n") + 1
        self._read_ahead: list[Chunk] = []
        stated = by_lengths(self.name, self.header.lengths, options)
        self.annotator = Annotator(self.name, options, stated, self._samples(), self.header.lengths)
        release = self.annotator.release
        self._covered, self._lengths = release.engine.coverage.is_covered, release.engine.coverage.length
        self.regions = release.annotation.models.exonic
        """Records near these reach the batches. A caller may widen them before it asks for the first."""

    def batches(self) -> Iterator[Batch]:
        """All of the file below its header, in order. There is at least one batch."""
        for batch in self.unjudged_batches():
            self.annotator.count(batch.results)
            yield batch

    def unjudged_batches(self) -> Iterator[Batch]:
        """The same, for a caller that judges them elsewhere, and counts the results itself."""
        for parts in self._grouped():
            batch = Batch.of(self.annotator.release, parts)
            self.annotator.check_ref(batch.alleles)
            yield batch

    def _grouped(self) -> Iterator[list[_Picked]]:
        parts, size, alleles, lines = list[_Picked](), 0, 0, self._lines_above
        try:
            picked = in_threads(self._pick, chain(_drained(self._read_ahead), self._chunks))
            for part in chain.from_iterable(map(_Picked.in_pieces, picked)):
                if size >= _BYTES_IN_A_BATCH or alleles >= _ALLELES_IN_A_BATCH:
                    yield parts
                    parts, size, alleles = [], 0, 0
                self.annotator.admit(part.counts)
                parts.append(part)
                size, alleles, lines = size + len(part.chunk.text), alleles + len(part.start), lines + part.lines
        except BadLineError as error:
            raise self._at_line(lines, error) from None
        yield parts

    def _samples(self) -> Iterator[Alleles]:
        lines, size = self._lines_above, 0
        for chunk in self._chunks:
            self._read_ahead.append(chunk)
            try:
                records = self._scan(chunk)
            except BadLineError as error:
                raise self._at_line(lines, error) from None
            ref = records.alleles(REF)
            yield Alleles.spelled_out(contig_numbers(records.chroms)[records.chrom], records.pos, ref, ref)
            lines += records.lines
            if (size := size + len(chunk.text)) >= _BYTES_AHEAD:
                return

    def _scan(self, chunk: Chunk) -> Records | BcfRecords:
        return BcfRecords.of(chunk, self.dictionary, self.name) if self.dictionary else scan(chunk, self._columns)

    def _at_line(self, lines_above: int, error: BadLineError) -> InputError:
        return InputError(f"{self.name}, line {lines_above + error.line + 1}: {error}")

    def _pick(self, chunk: Chunk) -> _Picked:
        """This runs beside the main thread."""
        records = self._scan(chunk)
        written = self.annotator.contigs(records.chroms)[records.chrom]
        contig, pos = placed_on(self.annotator.release.assembly, written, records.pos)
        rows, symbolic = self._worth_a_look(records, contig, pos)
        near = records[rows]
        row, number, alleles = split_alts(
            Alleles.spelled_out(written[rows], near.pos, near.alleles(REF), near.alleles(ALT))
        )
        for index in np.flatnonzero(np.isin(rows, symbolic)[row]).tolist():
            start, pos_of_allele, alt = near.start.item(row[index]), alleles.pos.item(index), alleles.alt[index]
            alleles.end[index] = self._last_base(chunk.text, start, pos_of_allele, alt, number.item(index))
        counts = records_by_chrom(records.chroms, records.chrom, written, contig)
        return _Picked(chunk, records.lines, counts, near.start[row], number, alleles)

    def _worth_a_look(self, records: Records | BcfRecords, contig: Array, pos: Array) -> tuple[Array, Array]:
        """The records for the engine, and those with a symbolic allele."""
        locus, (blocks, symbolic) = loci(contig, pos), records.blocks_and_symbolic()
        # REF is checked as far from an exon as a release has sequence, and a long insertion may be a copy of one.
        wanted = overlaps(self.regions, locus - FLANK - 1, locus + records.width(REF) + FLANK + 1)
        wanted[records.with_long_alt(FLANK)] = True
        # A VCF may put a telomere one base past the end.
        wanted |= pos > self._lengths[contig] + 1
        wanted[symbolic] = True
        wanted = wanted & self._covered[contig] | (contig == OTHER_MITOCHONDRION)
        wanted[blocks] = False
        return np.flatnonzero(wanted), symbolic

    def _last_base(self, text: bytes, start: int, pos: int, alt: str, number: int) -> int:
        """Of a symbolic allele of the record that begins at `start`; 0 if the record does not say."""
        if self.dictionary:
            info = b"END=%d" % (pos + reference_length(text, start) - 1)
        else:
            info = text[slice(*info_span(text, start))]
        return end if (end := last_base(pos, alt, number, info)) > pos else 0


def _drained(chunks: list[Chunk]) -> Iterable[Chunk]:
    while chunks:
        yield chunks.pop(0)


@contextmanager
def open_vcf(path: Path, options: Options) -> Iterator[JudgedVcf]:
    """A VCF or BCF, compressed or not, or standard input for `-`, with the release of its assembly."""
    with open_input(path) as source:
        yield JudgedVcf(source, options)
