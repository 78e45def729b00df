"""Where ClinVar's alleles lie in proteins. They are stored by locus, and placed on transcripts when asked for."""

from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, expand
from aloft_core.consequence.truncations import key_locus, substitution_key
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels
from aloft_core.genes.regions import PROTEIN_ROOM

NOT_CODING = -1


class Placed(NamedTuple):
    """Pairs of a transcript and an allele of ClinVar."""

    transcript: Array
    row: Array
    """The allele's row in ClinVar."""
    exon: Array
    """The exon that holds it, or whose splice site does."""
    residue: Array
    """The residue that holds the allele's leftmost base, or `NOT_CODING`."""

    def where(self, kept: Array) -> "Placed":
        return Placed(*(column[kept] for column in self))

    def within(self, transcript: Array, start: Array, end: Array) -> Array:
        """How many alleles lie in each stretch of residues."""
        line = np.sort((self.transcript.astype(np.int64) * PROTEIN_ROOM + self.residue)[self.residue != NOT_CODING])
        origin = transcript.astype(np.int64) * PROTEIN_ROOM
        return np.asarray(np.maximum(np.searchsorted(line, origin + end) - np.searchsorted(line, origin + start), 0))


def clinvar_on(annotation: Annotation, transcripts: Array) -> Placed:
    """ClinVar's alleles in the exons and splice sites of some transcripts."""
    models, key = annotation.models, annotation.clinvar.key
    first_exon = models.transcripts.first_exon
    owner, exon = expand(first_exon[transcripts], first_exon[transcripts + 1])
    edges = (models.exons.start[exon] - SPLICE_SITE, models.exons.end[exon] + SPLICE_SITE)
    holder, row = expand(*(np.searchsorted(key, substitution_key(edge, 0 * edge, 0 * edge)) for edge in edges))
    transcript = transcripts[owner[holder]]
    return Placed(transcript, row, exon[holder], residue_at(models, transcript, key_locus(key[row])))


def residue_at(models: GeneModels, transcript: Array, locus: Array) -> Array:
    """The residue whose codon holds each locus, or `NOT_CODING`."""
    offset = models.offset_at(transcript, locus)
    residue = (offset - models.transcripts.cds_start[transcript]) // 3
    coding = (offset >= 0) & (residue >= 0) & (residue < models.transcripts.residues[transcript])
    return np.where(coding, residue, NOT_CODING)
