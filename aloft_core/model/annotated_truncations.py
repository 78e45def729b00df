"""Truncations beside what is known of their genes, transcripts and alleles: what every feature is computed from."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, find, flags_where
from aloft_core.consequence.truncations import NO_STOP, Truncations, key_bases, key_locus
from aloft_core.flags import KEEPS_C_TERMINUS, Flag
from aloft_core.genes.regions import RegionKind, residue_key
from aloft_core.knowledge.annotation import Annotation
from aloft_core.knowledge.known_pathogenic import OtherPathogenic
from aloft_core.terms import Consequence

NMD_ESCAPE_START = 150
"""A stop within this many coding bases of the start often escapes decay."""
NMD_ESCAPE_EXON = 400
"""So does one in an exon of more bases than this."""
NEAR_AN_END = 0.05
"""The share of a protein, at either end, that raises `near_start` or `near_end`."""


class RegionResidues(NamedTuple):
    """How many of a protein's residues lie in regions of one kind."""

    at_first_change: Array
    lost: Array
    total: Array


class AnnotatedTruncations:
    """Some rows of a set of truncations. The other rows still count towards the transcripts that a variant hits."""

    def __init__(self, annotation: Annotation, truncations: Truncations, rows: Array | None = None) -> None:
        self.annotation = annotation
        self.models = annotation.models
        self.all_truncations = truncations
        self.rows = np.arange(len(truncations)) if rows is None else rows
        self.truncations = truncations[self.rows]
        self.transcript = self.truncations.transcript
        self.gene = self.models.transcripts.gene[self.transcript]
        self._region_residues: dict[RegionKind, RegionResidues] = {}

    def __len__(self) -> int:
        return len(self.truncations)

    @cached_property
    def protein_length(self) -> Array:
        return np.asarray(self.models.transcripts.residues[self.transcript])

    @cached_property
    def exon(self) -> Array:
        """The exon that is hit, as a row of `Exons`."""
        return self.models.exon_at(self.transcript, self.truncations.offset)

    @cached_property
    def last_exon(self) -> Array:
        """The last exon that is deleted or duplicated, as a row of `Exons`."""
        return self.models.exon_at(self.transcript, self.truncations.last_offset)

    @cached_property
    def distinct_genes(self) -> tuple[Array, Array]:
        """The genes of the rows, once each, and each row's index among them."""
        return np.unique(self.gene, return_inverse=True)

    @cached_property
    def variant_and_gene(self) -> Array:
        """For `all_truncations`: a number that the rows of one variant and gene share."""
        return np.asarray(np.cumsum(self.all_truncations.scored(self.models)) - 1)

    @cached_property
    def clinvar(self) -> Array:
        """Each allele's row in ClinVar, or -1."""
        return find(self.annotation.clinvar.key, self.truncations.allele)

    @cached_property
    def other_pathogenic(self) -> OtherPathogenic:
        return OtherPathogenic(self.annotation, self.transcript, self.clinvar)

    def region_residues(self, kind: RegionKind) -> RegionResidues:
        if kind not in self._region_residues:
            position = self.truncations.position
            resumes = self.truncations.resumes
            places = np.array([np.zeros_like(position), position, position + 1, resumes, self.protein_length])
            running_count = self.annotation.regions.spans.rank(residue_key(kind, self.transcript, places))
            start, before_change, after_change, after_loss, end = running_count
            self._region_residues[kind] = RegionResidues(
                at_first_change=after_change - before_change, lost=after_loss - before_change, total=end - start
            )
        return self._region_residues[kind]

    def has(self, flags: int) -> Array:
        """Whether each row has any of these flags."""
        return self.flags & flags > 0

    @cached_property
    def flags(self) -> Array:
        """All flags that do not depend on the scores: those of the consequence, gene, transcript, exon and allele."""
        flags = self.truncations.flags | self.annotation.facts.flags[self.gene]
        flags |= self.models.transcripts.flags[self.transcript] | self.models.exons.flags[self.exon]
        return np.asarray(flags | self._position_flags() | self._allele_flags())

    def _position_flags(self) -> Array:
        found = self.truncations
        length = self.protein_length
        loses_any = found.residues_lost > 0
        is_whole_gene = found.consequence == Consequence.GENE_DELETION
        ends_early = loses_any & (found.flags & KEEPS_C_TERMINUS == 0) & ~is_whole_gene
        raised = {
            Flag.NEAR_START: ends_early & (found.position < NEAR_AN_END * length),
            Flag.NEAR_END: loses_any & (length - found.position <= NEAR_AN_END * length),
            Flag.NMD_ESCAPE_START: found.nmd & (found.stop != NO_STOP) & (3 * found.stop < NMD_ESCAPE_START),
            Flag.NMD_ESCAPE_LONG_EXON: found.nmd & (found.stop_exon_length > NMD_ESCAPE_EXON),
        }
        return flags_where(raised)

    def _allele_flags(self) -> Array:
        annotation = self.annotation
        allele = self.truncations.allele
        locus = key_locus(allele)
        width = np.maximum(self.truncations.width, 1)
        is_substitution, _, alt = key_bases(allele)
        raised = {
            Flag.SEGMENTAL_DUPLICATION: annotation.segdups.covered(locus, locus + width) >= width / 2,
            Flag.LOF_ANC: is_substitution & (annotation.ancestral.codes(locus) == alt),
            Flag.TRAINING_VARIANT: find(annotation.training.key, allele) >= 0,
        }
        return flags_where(raised)
