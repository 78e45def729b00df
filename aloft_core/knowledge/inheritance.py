"""From what curators say of a gene, and from its alleles in ClinVar, to how its loss causes disease.

This runs once, when a release is built. Here an allele of ClinVar counts whatever its review status.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, flags_where
from aloft_core.consequence.truncations import NMD_DISTANCE, key_locus
from aloft_core.flags import Flag
from aloft_core.genes.gene_models import contig_at
from aloft_core.knowledge.annotation import Annotation
from aloft_core.knowledge.curation import Curation, Mode
from aloft_core.knowledge.known_alleles import AlleleKind
from aloft_core.knowledge.known_pathogenic import NOT_CODING, clinvar_on
from aloft_core.terms import Inheritance

FEWEST_TRUNCATIONS = 3
"""Fewer stops and frameshifts than this say nothing of a gene's mechanism."""
REAL_SHARE = 0.25
"""The share of a gene's pathogenic alleles that must be stops and frameshifts, for its disease to come from loss."""
CLUSTERED_SHARE = 0.75
"""Truncations cluster if this share of them escape decay and lie in the second half of the protein."""
_CODON = 3

GENE_FLAGS = Flag.OTHER_DOMINANT_DISEASE | Flag.CURATED_BY_HPO | Flag.MODE_UNSETTLED | Flag.X_LINKED_DOMINANT


class Spectrum(NamedTuple):
    """For each gene: what its pathogenic alleles are like, on its first transcript."""

    any_truncation: Array
    """It has a stop, a frameshift or a splice-site allele."""
    often_truncated: Array
    clustered: Array
    cluster_start: Array
    cluster_end: Array


def with_inheritance(annotation: Annotation) -> Annotation:
    """The annotation with each gene's inheritance and its flags, and with the stretches where truncations cluster."""
    curation = annotation.curation
    genes = annotation.models.genes
    alleles = _spectrum(annotation)
    modes, by_hpo = _modes(curation, alleles)

    def has(wanted: int) -> Array:
        return np.asarray(modes & wanted > 0)

    contig = contig_at(genes.start)
    pseudoautosomal = annotation.models.transcripts.flags[genes.reference] & Flag.PSEUDOAUTOSOMAL > 0
    two_copies = pseudoautosomal | ~np.isin(contig, ("X", "Y", "MT"))

    # G2P files pseudoautosomal genes under X, though everyone has two copies of them.
    haploinsufficient = has(Mode.HAPLOINSUFFICIENT) | (pseudoautosomal & has(Mode.X_DOMINANT))
    recessive_loss = has(Mode.RECESSIVE_LOSS) | (pseudoautosomal & has(Mode.HEMIZYGOUS))
    dominant = haploinsufficient | has(Mode.DOMINANT)
    recessive = recessive_loss | has(Mode.RECESSIVE)

    # Where ClinGen has judged a gene's dosage to be recessive, G2P's dominant disease comes from particular alleles.
    haploinsufficient &= curation.clingen_dosage != Mode.RECESSIVE_LOSS

    only_dominant = two_copies & dominant & ~recessive & ~haploinsufficient
    clustered = only_dominant & alleles.clustered
    dominant_loss = haploinsufficient | (only_dominant & alleles.often_truncated & ~clustered)
    unsettled = two_copies & dominant & recessive & ~haploinsufficient & ~recessive_loss
    hemizygous_loss = ~two_copies & (haploinsufficient | recessive | has(Mode.HEMIZYGOUS))

    # The first that holds is the gene's.
    inheritance = {
        Inheritance.X_LINKED: hemizygous_loss & (contig == "X"),
        Inheritance.Y_LINKED: hemizygous_loss & (contig == "Y"),
        Inheritance.MITOCHONDRIAL: hemizygous_loss & (contig == "MT"),
        Inheritance.BOTH: dominant_loss & recessive,
        Inheritance.DOMINANT: dominant_loss,
        Inheritance.RECESSIVE: recessive & ~unsettled,
    }
    curated = dominant | recessive | (~two_copies & (modes != 0))
    # HPO's mode says nothing of mechanism, so it needs the same evidence of loss as a dominant mode on an autosome.
    x_dominant_by_hpo = (curation.hpo == Mode.X_DOMINANT) & (haploinsufficient | alleles.often_truncated)
    x_dominant = has(Mode.X_DOMINANT) | x_dominant_by_hpo
    raised = {
        Flag.OTHER_DOMINANT_DISEASE: dominant & ~dominant_loss,
        Flag.CURATED_BY_HPO: by_hpo & curated,
        Flag.MODE_UNSETTLED: unsettled,
        Flag.X_LINKED_DOMINANT: inheritance[Inheritance.X_LINKED] & x_dominant,
    }
    facts = replace(
        annotation.facts,
        inheritance=np.select(list(inheritance.values()), [each.value for each in inheritance], ""),
        flags=(annotation.facts.flags & ~GENE_FLAGS) | flags_where(raised),
    )
    start, end = np.where(clustered, [alleles.cluster_start, alleles.cluster_end], 0)
    curation = replace(curation, curated=curated, cluster_start=start, cluster_end=end)
    return replace(annotation, facts=facts, curation=curation)


def _modes(curation: Curation, alleles: Spectrum) -> tuple[Array, Array]:
    """Each gene's `Mode`s, and whether they are HPO's.

    HPO also lists traits, and gives a dominant mode to genes such as CFTR, so it counts only where ClinGen and G2P
    lack the gene and ClinVar has a truncation in it.
    """
    graded = curation.clingen_dosage | curation.clingen_validity | curation.g2p
    by_hpo = (graded == 0) & (curation.hpo != 0) & alleles.any_truncation
    # HPO's X-linked dominant mode shows that a gene is X-linked. It shows dominance only where it is the only mode.
    x_linked = np.where(curation.hpo & Mode.X_DOMINANT > 0, Mode.HEMIZYGOUS, 0)
    return np.where(by_hpo, (curation.hpo & ~Mode.X_DOMINANT) | x_linked, graded), by_hpo


def _spectrum(annotation: Annotation) -> Spectrum:
    models = annotation.models
    clinvar = annotation.clinvar
    placed = clinvar_on(annotation, models.genes.reference)
    placed = placed.where(clinvar.calls_pathogenic(placed.row))
    transcript = placed.transcript
    residue = placed.residue
    kind = clinvar.kind[placed.row]
    gene = models.transcripts.gene[transcript]
    genes = len(models.genes.id)

    def count(where: Array) -> Array:
        return np.bincount(gene[where], minlength=genes)

    truncation = (kind == AlleleKind.TRUNCATION) & (residue != NOT_CODING)
    codon_end = models.transcripts.cds_start[transcript] + _CODON * (residue + 1)
    escapes = models.last_junction(transcript) - codon_end <= NMD_DISTANCE
    late = truncation & escapes & (2 * residue >= models.transcripts.residues[transcript])

    truncations = count(truncation)
    locus = key_locus(clinvar.key[placed.row[late]])
    start, end = np.full(genes, np.iinfo(np.int64).max), np.zeros(genes, np.int64)
    np.minimum.at(start, gene[late], locus - _CODON + 1)
    np.maximum.at(end, gene[late], locus + _CODON)
    return Spectrum(
        any_truncation=count(truncation | (kind == AlleleKind.SPLICE_SITE)) > 0,
        often_truncated=truncations >= np.maximum(FEWEST_TRUNCATIONS, REAL_SHARE * np.bincount(gene, minlength=genes)),
        clustered=count(late) >= np.maximum(FEWEST_TRUNCATIONS, CLUSTERED_SHARE * truncations),
        cluster_start=start,
        cluster_end=end,
    )
