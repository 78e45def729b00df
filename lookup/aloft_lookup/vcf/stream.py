"""Stream a VCF or BCF, and judge the few records that lie near an exon.

with open_vcf(path, Options()) as vcf:
    for record in vcf.records():
        ...
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence import variants
from aloft_core.consequence.alleles import OTHER_MITOCHONDRION, Alleles, contig_numbers, loci, placed_on, split_alts
from aloft_core.consequence.variants import NO_ALLELE
from aloft_core.errors import InputError
from aloft_core.genes.sequence import FLANK
from aloft_core.statuses import CODE, STATUSES, Obstacle, Status
from aloft_lookup.engine.bulk import Results
from aloft_lookup.engine.screening import may_harm, overlaps
from aloft_lookup.vcf.annotator import Annotator, records_by_chrom
from aloft_lookup.vcf.assemblies import Options, by_lengths
from aloft_lookup.vcf.bcf_records import BcfRecords, reference_length
from aloft_lookup.vcf.bgzf import Chunk, in_threads
from aloft_lookup.vcf.inputs import Input, open_input
from aloft_lookup.vcf.second_core import BACKLOG
from aloft_lookup.vcf.text import ALT, FORMAT, REF, BadLineError, Records, info_span, last_base, scan
from aloft_schema.columns.scores import ScoreRow

_NOT_PLACED = (Status.UNSUPPORTED, Status.INVALID, Status.NOT_COVERED)
_BYTES_IN_A_BATCH = 24 << 20
_ALLELES_IN_A_BATCH = 10_000
_BYTES_AHEAD = 64 << 20
"""How much is read, at most, to tell the assembly."""


class Allele(NamedTuple):
    number: int
    """As in a genotype: the first ALT is 1."""
    variant: variants.Allele
    status: Status
    """`lof`, or why it was not judged: `not_covered`, `ref_mismatch`, `unsupported` or `invalid`."""
    genes: list[ScoreRow]
    """The gravest first."""


class Record(NamedTuple):
    line: bytes
    """All columns, without the line end."""
    alleles: list[Allele]
    """The ALTs that are scored or marked. The others make no stop, frameshift or change of a splice site."""


class Batch(NamedTuple):
    """Some chunks of the file, and the results of every ALT of the records in them that were worth a look."""

    chunks: list[Chunk]
    chunk: Array
    """For each allele, as are the next four: an index into `chunks`."""
    start: Array
    """Where its record begins there."""
    number: Array
    """Which ALT it is, from 0."""
    alleles: Alleles
    results: Results

    @property
    def noted(self) -> Array:
        """The alleles that are scored or marked."""
        return np.flatnonzero(self.results.status != CODE[Status.NOT_LOF])

    def line(self, allele: int) -> bytes:
        """The record of an allele, with its line end."""
        text, start = self.chunks[int(self.chunk[allele])].text, self.start.item(allele)
        return text[start : text.find(b"\n", start) + 1 or None]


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
    """It can be read once, by `records` or by `batches`. `annotator` has the release, and in the end the counts."""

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
        self._exonic = release.annotation.models.exonic

    def records(self) -> Iterator[Record]:
        """The records that have a scored or marked allele, in the file's order."""
        for batch in self.batches():
            noted, records = batch.noted, dict[int, Record]()
            for row, variant in zip(noted.tolist(), batch.alleles.rows(noted).variants(), strict=True):
                number, status = batch.number.item(row), STATUSES[batch.results.status[row]]
                if row - number not in records:
                    records[row - number] = Record(batch.line(row).rstrip(b"\r\n"), [])
                records[row - number].alleles.append(Allele(number + 1, variant, status, batch.results.genes(row)))
            yield from records.values()

    def batches(self) -> Iterator[Batch]:
        """All of the file below its header, in order. There is at least one batch."""
        begun: deque[tuple[list[_Picked], Alleles, Future[Results]]] = deque()
        for parts, is_last in self._grouped():
            alleles = Alleles(*map(np.concatenate, zip(*(part.alleles for part in parts), strict=True)))
            begun.append((parts, alleles, self.annotator.start_judging(alleles, may_wait=bool(begun) or not is_last)))
            while begun and (is_last or len(begun) > BACKLOG):
                yield self._finished(*begun.popleft())

    def _grouped(self) -> Iterator[tuple[list[_Picked], bool]]:
        """The chunks of each batch, and whether it is the last."""
        parts, size, alleles, lines = list[_Picked](), 0, 0, self._lines_above
        try:
            picked = in_threads(self._pick, chain(_drained(self._read_ahead), self._chunks))
            for part in chain.from_iterable(map(_Picked.in_pieces, picked)):
                if size >= _BYTES_IN_A_BATCH or alleles >= _ALLELES_IN_A_BATCH:
                    yield parts, False
                    parts, size, alleles = [], 0, 0
                self.annotator.admit(part.counts)
                parts.append(part)
                size, alleles, lines = size + len(part.chunk.text), alleles + len(part.start), lines + part.lines
        except BadLineError as error:
            raise self._at_line(lines, error) from None
        yield parts, True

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
        locus, (blocks, symbolic) = loci(contig, pos), records.kinds_of_alt()
        # REF is checked as far from an exon as a release has sequence, and a long insertion may be a copy of one.
        wanted = overlaps(self._exonic, locus - FLANK - 1, locus + records.width(REF) + FLANK + 1)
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

    def _finished(self, parts: list[_Picked], alleles: Alleles, judging: Future[Results]) -> Batch:
        chunk = np.repeat(np.arange(len(parts)), [len(part.start) for part in parts])
        start, number = np.concatenate([p.start for p in parts]), np.concatenate([p.number for p in parts])
        batch = Batch([part.chunk for part in parts], chunk, start, number, alleles, judging.result())
        self._unmark_harmless(batch)
        self.annotator.count(batch.results)
        return batch

    def _unmark_harmless(self, batch: Batch) -> None:
        """An allele that cannot be judged keeps its mark only if it is a change, and touches an exon."""
        status, release = batch.results.status, self.annotator.release
        rows = np.flatnonzero(np.isin(status, [CODE[each] for each in _NOT_PLACED]))
        rows = rows[batch.results.obstacle[rows] != Obstacle.UNKNOWN_BASES]
        if not len(rows):
            return
        alleles = batch.alleles.rows(rows).on(release.assembly)
        spellings = list(zip(alleles.ref.tolist(), alleles.alt.tolist(), strict=True))
        is_change = np.array([alt not in NO_ALLELE and alt != ref for ref, alt in spellings])
        is_breakend = np.array([_is_breakend(alt) for _, alt in spellings])
        past = np.maximum(alleles.end + 1, alleles.pos + [len(ref) for ref, _ in spellings])
        harms = may_harm(release.annotation, alleles.locus, loci(alleles.contig, past), is_breakend)
        harms |= alleles.contig == OTHER_MITOCHONDRION
        is_beyond = alleles.pos > self._lengths[alleles.contig] + 1
        status[rows[~(is_beyond | harms & is_change)]] = CODE[Status.NOT_LOF]


def _is_breakend(alt: str) -> bool:
    return alt in ("<BND>", "<TRA>") or (not alt.startswith("<") and any(symbol in alt for symbol in "[]."))


def _drained(chunks: list[Chunk]) -> Iterable[Chunk]:
    while chunks:
        yield chunks.pop(0)


@contextmanager
def open_vcf(path: Path, options: Options) -> Iterator[JudgedVcf]:
    """A VCF or BCF, compressed or not, or standard input for `-`, with the release of its assembly."""
    with open_input(path) as source:
        yield JudgedVcf(source, options)
