"""Check gene models against a sequence. Unknown bases are ignored."""

from dataclasses import replace

import numpy as np

from aloft_core.arrays import Array, expand
from aloft_core.consequence.stops import residues_at, with_internal_stop
from aloft_core.errors import SourceError
from aloft_core.flags import Flag
from aloft_core.genes.codons import STOP
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, SLOT
from aloft_core.genes.sequence import COMPLEMENT, UNKNOWN, Sequence, encode

_LEAST_FIT = 0.7
"""On the right assembly about 98% of start codons, stop codons and splice sites fit, and on the wrong one under 10%."""
_UNKNOWN_RESIDUE = "X"


def with_sequence_flags(models: GeneModels, sequence: Sequence) -> GeneModels:
    """Flag internal stops and non-canonical splice sites. Raises if the sequence is of another assembly."""
    transcripts = models.transcripts
    exons = models.exons
    every = np.arange(len(transcripts.id))
    starts = every[transcripts.has_start]
    stops = every[transcripts.has_stop]
    first = residues_at(models, sequence, starts, np.zeros_like(starts))
    last = residues_at(models, sequence, stops, transcripts.residues[stops])
    before_intron, ends = _intron_ends(models, sequence)
    noncanonical = ((ends != encode(b"GTAG")) & (ends != UNKNOWN)).any(axis=1)
    locus = np.concatenate([exons.start[transcripts.first_exon[np.append(starts, stops)]], exons.start[before_intron]])
    known = np.concatenate([first != _UNKNOWN_RESIDUE, last != _UNKNOWN_RESIDUE, (ends != UNKNOWN).all(axis=1)])
    # A selenoprotein may end in TGA too.
    fits = np.concatenate([first == "M", np.isin(last, [STOP, "U"]), ~noncanonical])
    _refuse_wrong_assembly(locus[known] // SLOT, fits[known])

    exon_flags = exons.flags & ~Flag.NONCANONICAL_SPLICE_FLANK
    flags = transcripts.flags & ~Flag.INTERNAL_STOP
    for flanked in (before_intron[noncanonical], before_intron[noncanonical] + 1):
        exon_flags[flanked] |= Flag.NONCANONICAL_SPLICE_FLANK
    flags[with_internal_stop(models, sequence)] |= Flag.INTERNAL_STOP
    return replace(models, transcripts=replace(transcripts, flags=flags), exons=replace(exons, flags=exon_flags))


def _intron_ends(models: GeneModels, sequence: Sequence) -> tuple[Array, Array]:
    """The exon before each intron, and the intron's first two and last two bases."""
    first_exon = models.transcripts.first_exon
    exons = models.exons
    transcript, exon = expand(first_exon[:-1], first_exon[1:] - 1)
    forward = models.transcripts.strand[transcript] > 0
    left, right = exons.end[exon + ~forward], exons.start[exon + forward]
    ends = np.stack([sequence.codes(locus) for locus in (left, left + 1, right - 2, right - 1)], axis=1)
    return exon, np.where(forward[:, None], ends, COMPLEMENT[ends][:, ::-1])


def _refuse_wrong_assembly(contig: Array, fits: Array) -> None:
    for index in np.unique(contig):
        here = fits[contig == index]
        sampling_error = 1 / np.sqrt(len(here))
        if here.mean() < _LEAST_FIT - sampling_error:
            raise SourceError(
                f"the FASTA and the gene models seem to be of different assemblies: on chromosome {CONTIGS[index]}, "
                f"only {here.sum():,} of {len(here):,} start codons, stop codons and splice sites fit the sequence"
            )
