"""The sequence that a release keeps, cut from a FASTA in one pass, and checked against the gene models."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from xopen import xopen

from aloft_core.arrays import Array, Spans, expand
from aloft_core.codons import STOP
from aloft_core.errors import SourceError
from aloft_core.flags import Flag
from aloft_core.gene_models import GeneModels
from aloft_core.genome import CONTIGS, ORIGIN, SLOT, Assembly, contig_named
from aloft_core.sequence import COMPLEMENT, FLANK, UNKNOWN, Sequence, encode
from aloft_core.stops import all_codons, residues_at

_BLOCK = 1 << 24
_LEAST_FIT = 0.7
"""On the right assembly about 98% of start codons, stop codons and splice sites fit, and on the wrong one under 10%."""
_CODONS_AT_ONCE = 2_000_000


class Genome:
    """The primary contigs of a FASTA, held four bases to a byte."""

    def __init__(self, path: Path, assembly: Assembly) -> None:
        self.path = path
        self._contigs: dict[str, Sequence] = {}
        self.notes: list[str] = []
        lengths = {}
        for name, bases in _records(path):
            contig = contig_named(name)
            if contig is None or not bases:
                continue
            if contig in self._contigs:
                raise SourceError(f"{path} has chromosome {contig} twice")
            if contig == "MT" and len(bases) == 16571:
                self.notes.append(f"{name} is hg19's mitochondrion, not the rCRS that genes are annotated on: left out")
                continue
            if len(bases) == assembly.other.lengths[contig] != assembly.lengths[contig]:
                raise SourceError(f"{path} is {assembly.other}, not {assembly}: {name} has {len(bases):,} bases")
            lengths[contig] = len(bases)
            whole = Spans.merging(np.array([0]), np.array([len(bases)]))
            self._contigs[contig] = Sequence.packing(whole, encode(bases))
        if not self._contigs:
            raise SourceError(f"{path} is not a FASTA with a chromosome named like 1, chr1, X or chrM")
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
        codes = []
        for name in self.lengths:
            on_it = spans.start // SLOT == ORIGIN[name] // SLOT
            codes.append(self._contigs[name].codes(expand(spans.start[on_it], spans.end[on_it])[1] - ORIGIN[name]))
        return Sequence.packing(spans, np.concatenate(codes))


def _records(path: Path) -> Iterator[tuple[str, bytearray]]:
    """The name and bases of each sequence. The file is read as a stream, so it needs no index and may be gzip."""
    name, bases = None, bytearray()
    try:
        with xopen(path, "rb", threads=0) as file:
            while block := file.read(_BLOCK) + file.readline():
                rest, *records = block.split(b">")
                bases += rest.translate(None, b"\r\n \t")
                for record in records:
                    if name is not None:
                        yield name, bases
                    header, _, rest = record.partition(b"\n")
                    name = "".join(header.decode(errors="replace").split()[:1])
                    bases = bytearray(rest.translate(None, b"\r\n \t"))
    except Exception as error:
        # Each decompressor has errors of its own.
        raise SourceError(f"cannot read {path}: {error}") from None
    if name is not None:
        yield name, bases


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
