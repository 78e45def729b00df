"""Where ClinVar's alleles lie in proteins. They are stored by locus, and placed on transcripts when asked for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, distinct, expand
from aloft_core.consequence.truncations import key_locus, lowest_key
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels
from aloft_core.genes.regions import PROTEIN_ROOM
from aloft_core.knowledge.annotation import Annotation
from aloft_core.knowledge.known_alleles import AlleleKind

NOT_CODING = -1
_NEAR_A_SPLICE_SITE = 10
"""How far within an exon a deletion that reaches its splice site is taken to begin, at most."""


class PlacedAlleles(NamedTuple):
    """Pairs of a transcript and an allele of ClinVar."""

    transcript: Array
    row: Array
    """The allele's row in ClinVar."""
    exon: Array
    """The exon that holds it, or whose splice site does."""
    residue: Array
    """The residue that holds the allele's leftmost base, or `NOT_CODING`."""

    def where(self, kept: Array) -> "PlacedAlleles":
        return PlacedAlleles(*(column[kept] for column in self))


class OtherPathogenic:
    """Counts the pathogenic alleles in parts of some variants' transcripts. A variant's own record never counts."""

    def __init__(self, annotation: Annotation, transcript: Array, own_row: Array) -> None:
        self.models = annotation.models
        self.clinvar = annotation.clinvar
        self.transcript = transcript
        self.own_row = own_row
        placed = clinvar_on(annotation, distinct(transcript))
        self.placed = placed.where(self.clinvar.pathogenic[placed.row])

    def within(self, start: Array, end: Array, kinds: Sequence[AlleleKind]) -> Array:
        """Those of some kinds in a stretch of residues. NaN where the release has no ClinVar."""
        clinvar = self.clinvar
        placed = self._of(kinds)
        keys = np.sort(_residue_key(placed.transcript, placed.residue)[placed.residue != NOT_CODING])
        first, past = (np.searchsorted(keys, _residue_key(self.transcript, edge)) for edge in (start, end))
        count = past - first

        own = np.flatnonzero(np.isin(self.own_row, placed.row))
        residue = residue_at(self.models, self.transcript[own], key_locus(clinvar.key[self.own_row[own]]))
        count[own] -= (start[own] <= residue) & (residue < end[own])
        return np.maximum(count, 0) if len(clinvar) else np.full(len(count), np.nan)

    def at_splice_sites(self, first: Array, last: Array) -> Array:
        """Those at the splice sites of a run of exons, with both ends included."""
        placed = self._of([AlleleKind.SPLICE_SITE])
        variant, found = expand(np.searchsorted(placed.exon, first), np.searchsorted(placed.exon, last, side="right"))
        return np.bincount(variant[placed.row[found] != self.own_row[variant]], minlength=len(first))

    def _of(self, kinds: Sequence[AlleleKind]) -> PlacedAlleles:
        return self.placed.where(np.isin(self.clinvar.kind[self.placed.row], kinds))


def _residue_key(transcript: Array, residue: Array) -> Array:
    return np.asarray(transcript.astype(np.int64) * PROTEIN_ROOM + residue)


def clinvar_on(annotation: Annotation, transcripts: Array) -> PlacedAlleles:
    """ClinVar's alleles in the exons and splice sites of some transcripts."""
    models = annotation.models
    key = annotation.clinvar.key
    first_exon = models.transcripts.first_exon
    owner, exon = expand(first_exon[transcripts], first_exon[transcripts + 1])
    start, end = models.exons.start[exon] - SPLICE_SITE, models.exons.end[exon] + SPLICE_SITE
    holder, row = expand(np.searchsorted(key, lowest_key(start)), np.searchsorted(key, lowest_key(end)))
    transcript = transcripts[owner[holder]]
    placed = PlacedAlleles(transcript, row, exon[holder], residue_at(models, transcript, key_locus(key[row])))
    return placed.where(~_is_of_another_transcript(annotation, placed))


def _is_of_another_transcript(annotation: Annotation, placed: PlacedAlleles) -> Array:
    """A coding or splice allele deep in a UTR is another transcript's, as IDUA's are in the 3' UTR of SLC26A1."""
    exons = annotation.models.exons
    clinvar = annotation.clinvar
    locus = key_locus(clinvar.key[placed.row])
    is_deep = np.minimum(locus - exons.start[placed.exon], exons.end[placed.exon] - locus) > _NEAR_A_SPLICE_SITE
    return np.asarray(is_deep & (placed.residue == NOT_CODING) & (clinvar.kind[placed.row] != AlleleKind.OTHER))


def residue_at(models: GeneModels, transcript: Array, locus: Array) -> Array:
    """The residue whose codon holds each locus, or `NOT_CODING`."""
    offset = models.offset_at(transcript, locus)
    residue = (offset - models.transcripts.cds_start[transcript]) // 3
    coding = (offset >= 0) & (residue >= 0) & (residue < models.transcripts.residues[transcript])
    return np.where(coding, residue, NOT_CODING)
