"""The sequence that a release keeps, cut from a FASTA in one pass, and checked against the gene models."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from aloft_builder.sources.streams import text_blocks
from aloft_core.arrays import Array, Spans, expand
from aloft_core.consequence.stops import all_codons, residues_at
from aloft_core.errors import SourceError
from aloft_core.flags import Flag
from aloft_core.genes.codons import STOP
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, ORIGIN, SLOT, Assembly, contig_named
from aloft_core.genes.sequence import COMPLEMENT, FLANK, UNKNOWN, Sequence, encode

_BLOCK = 1 << 21
"""Bytes of FASTA that are packed at once: few enough to stay in the processor's cache."""
_LEAST_FIT = 0.7
"""On the right assembly about 98% of start codons, stop codons and splice sites fit, and on the wrong one under 10%."""
_CODONS_AT_ONCE = 200_000
_HG19_MITOCHONDRION = 16571
_CODE_OF_BYTE = encode(bytes(range(256))).tobytes()


class Genome:
    """The wanted primary contigs of a FASTA, held four bases to a byte."""

    def __init__(self, path: Path, assembly: Assembly, contigs: Collection[str] = CONTIGS) -> None:
        self.path = path
        self.notes: list[str] = []
        self._blocks: dict[str, list[Sequence]] = {}
        lengths = {}
        for name, blocks in fasta_blocks(path):
            contig = contig_named(name)
            if contig is None or contig not in contigs:
                continue
            if contig in lengths:
                raise SourceError(f"{path} has chromosome {contig} twice")
            packed, length = _packed(blocks, ORIGIN[contig])
            if length == assembly.other.lengths[contig] != assembly.lengths[contig]:
                raise SourceError(f"{path} is {assembly.other}, not {assembly}: {name} has {length:,} bases")
            if length > SLOT:
                raise SourceError(f"{path} is not a human genome: {name} has {length:,} bases")
            if contig == "MT" and length == _HG19_MITOCHONDRION:
                self.notes.append(f"{name} is hg19's mitochondrion, not the rCRS that genes are annotated on: left out")
            elif length:
                self._blocks[contig], lengths[contig] = packed, length
        if not lengths:
            like = "named like 1, chr1, X or chrM" if set(contigs) == set(CONTIGS) else " or ".join(contigs)
            raise SourceError("; ".join([f"{path} is not a FASTA with a chromosome {like}", *self.notes]))
        self.lengths = {name: lengths[name] for name in CONTIGS if name in lengths}

    def around_exons(self, models: GeneModels) -> Sequence:
        """The bases of all exons and their flanks."""
        exons, contig = models.exons, models.exons.start // SLOT
        origin, length = contig * SLOT, np.array([self.lengths.get(name, 0) for name in CONTIGS])[contig]
        if (beyond := exons.end > origin + length).any():
            raise SourceError(
                f"the gene models reach past the end of chromosome {CONTIGS[contig[beyond][0]]} in {self.path}: "
                "the FASTA is cut off, or the two are of different assemblies"
            )
        spans = Spans.merging(np.maximum(exons.start - FLANK, origin), np.minimum(exons.end + FLANK, origin + length))
        codes = np.full(spans.before[-1], UNKNOWN, np.uint8)
        for block in chain.from_iterable(self._blocks.values()):
            start, end = block.spans.start[:1], block.spans.end[-1:]
            near = slice(spans.end.searchsorted(start[0], "right"), spans.start.searchsorted(end[0]))
            _, locus = expand(np.maximum(spans.start[near], start), np.minimum(spans.end[near], end))
            codes[spans.rank(start)[0] :][: len(locus)] = block.codes(locus)
        return Sequence.packing(spans, codes)


def _packed(blocks: Iterable[Array], origin: int) -> tuple[list[Sequence], int]:
    """The blocks of a contig that hold any known base, and its length."""
    packed, end = [], origin
    for codes in blocks:
        start, end = end, end + len(codes)
        packed.append(Sequence.packing(Spans.merging(np.array([start]), np.array([end])), codes))
    return [block for block in packed if len(block.packed)], end - origin


def fasta_blocks(path: Path) -> Iterator[tuple[str, Iterator[Array]]]:
    """The name of each sequence, and its bases a block at a time. A stream needs no index, and may be gzip."""
    return fasta_records(text_blocks(path, _BLOCK, "Reading the genome"))


def fasta_records(text: Iterable[bytes]) -> Iterator[tuple[str, Iterator[Array]]]:
    """The same, from blocks of whole lines."""
    for (_, name), pieces in groupby(_pieces(text), itemgetter(0, 1)):
        yield name, (np.frombuffer(lines.translate(_CODE_OF_BYTE, b"\r\n \t"), np.uint8) for *_, lines in pieces)


def _pieces(text: Iterable[bytes]) -> Iterator[tuple[int, str, bytes]]:
    """Runs of whole lines of bases, each with the number and name of its record."""
    number, name = 0, ""
    for block in text:
        rest, *records = re.split(rb">(.*)", block) if b">" in block else [block]
        yield number, name, rest
        for header, rest in zip(records[::2], records[1::2], strict=True):
            number, name = number + 1, "".join(header.decode(errors="replace").split()[:1])
            yield number, name, rest


def checked_against(models: GeneModels, sequence: Sequence) -> GeneModels:
    """The models with the flags that only sequence can give. Refuses a sequence that they do not fit."""
    transcripts, exons = models.transcripts, models.exons
    everyone = np.arange(len(transcripts.id))
    starts, stops = everyone[transcripts.has_start], everyone[transcripts.has_stop]
    before_intron, canonical = _canonical_introns(models, sequence)
    locus = np.concatenate([exons.start[transcripts.first_exon[np.append(starts, stops)]], exons.start[before_intron]])
    fits = [
        residues_at(models, sequence, starts, np.zeros_like(starts)) == "M",
        _is_stop(models, sequence, stops, transcripts.residues[stops]),
        canonical,
    ]
    _refuse_misfit(locus // SLOT, np.concatenate(fits))

    exon_flags, flags = exons.flags.copy(), transcripts.flags.copy()
    for flanked in (before_intron[~canonical], before_intron[~canonical] + 1):
        exon_flags[flanked] |= Flag.NONCANONICAL_SPLICE_FLANK
    for batch in np.array_split(everyone, transcripts.residues.sum() // _CODONS_AT_ONCE + 1):
        transcript, position = all_codons(models, batch)
        flags[transcript[residues_at(models, sequence, transcript, position) == STOP]] |= Flag.INTERNAL_STOP
    return replace(models, transcripts=replace(transcripts, flags=flags), exons=replace(exons, flags=exon_flags))


def _is_stop(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    """A selenoprotein may end in TGA too."""
    return np.isin(residues_at(models, sequence, transcript, position), [STOP, "U"])


def _canonical_introns(models: GeneModels, sequence: Sequence) -> tuple[Array, Array]:
    """The exon before each intron, and whether the intron begins with GT and ends with AG."""
    first_exon, exons = models.transcripts.first_exon, models.exons
    transcript, exon = expand(first_exon[:-1], first_exon[1:] - 1)
    forward = models.transcripts.strand[transcript] > 0
    left, right = exons.end[exon + ~forward], exons.start[exon + forward]
    ends = np.stack([sequence.codes(locus) for locus in (left, left + 1, right - 2, right - 1)], axis=1)
    ends = np.where(forward[:, None], ends, COMPLEMENT[np.minimum(ends, UNKNOWN)][:, ::-1])
    return exon, (ends == encode(b"GTAG")).all(axis=1)


def _refuse_misfit(contig: Array, fits: Array) -> None:
    for index in np.unique(contig):
        here = fits[contig == index]
        if here.mean() < _LEAST_FIT - 1 / np.sqrt(len(here)):
            raise SourceError(
                f"the FASTA and the gene models seem to be of different assemblies: on chromosome {CONTIGS[index]}, "
                f"only {here.sum():,} of {len(here):,} start codons, stop codons and splice sites fit the sequence"
            )
