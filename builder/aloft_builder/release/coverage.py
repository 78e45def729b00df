"""How much the sources say about the genes, and the checks that stop a build on sources that say too little."""

import numpy as np

from aloft_builder.sources import Sources
from aloft_builder.sources.manifest import Role
from aloft_core.arrays import Array
from aloft_core.consequence.truncations import Truncations, substitution_key
from aloft_core.errors import SourceError
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.genome import ORIGIN
from aloft_core.model.features import VARIANT_COLUMNS, Features
from aloft_core.terms import Mane

_SHOWN_BY = {
    "constraint": "loeuf_v2",
    "constraint_v4": "loeuf",
    "dnds_mouse": "dnds_mouse",
    "dnds_macaque": "dnds_macaque",
    "expression": "expression_median",
    "interactions": "interactions",
    "paralogs": "paralog_count",
    "mirna": "mirnas",
    "uniprot_ids": "pfam_lost",
}
"""For a source of genes, a feature that a gene has just when the source has the gene."""
_OF_SINGLE_ALLELES = ("allele_frequency", "homozygotes", "clinvar_pathogenic")
_ENOUGH_GENES = 100
_LEAST_MATCHED = 0.25
"""Of any one real autosome, each source matches about two thirds of the genes or more."""


def feature_coverage(annotation: Annotation) -> dict[str, float]:
    """For each feature, the share of genes that have a value on their reference transcript."""
    features = _at_first_codons(annotation)
    names = [*annotation.facts.feature_names.tolist(), *(n for n in VARIANT_COLUMNS if n not in _OF_SINGLE_ALLELES)]
    return {name: round(float(np.isfinite(features[name]).mean()), 4) for name in names}


def check_joins(annotation: Annotation, sources: Sources, is_human: bool) -> None:
    """Stop at a source that matches few genes.

    Only autosomes count, since several sources leave out the rest. Unless the genome `is_human`, by the lengths of
    its chromosomes, its genes need not be known at all.
    """
    autosomal = annotation.models.genes.start < ORIGIN["X"]
    known = annotation.facts.name != b""
    if is_human:
        _check_share("hgnc", known[autosomal], "Are the gene models GENCODE's or Ensembl's, and is the file whole?")
    for name, matched in _matches(annotation).items():
        if name in sources:
            other_way = "" if sources[name].role is Role.REQUIRED else f" Or leave it out with --without {name}"
            _check_share(name, matched[autosomal & known], f"Is it the right file, and whole?{other_way}")


def _matches(annotation: Annotation) -> dict[str, Array]:
    """For each source that is joined by gene or protein, whether it has each gene."""
    features = _at_first_codons(annotation)
    matches = {source: np.isfinite(features[name]) for source, name in _SHOWN_BY.items()}
    matches |= {source: features[f"{source}_lost"] > 0 for source in ("pfam", "disorder")}
    return matches | {"mane": annotation.models.transcripts.mane[features.transcript] != Mane.NONE}


def _check_share(source: str, matched: Array, advice: str) -> None:
    if len(matched) >= _ENOUGH_GENES and matched.mean() < _LEAST_MATCHED:
        raise SourceError(f"{source}: it matches only {matched.sum():,} of {len(matched):,} genes. {advice}")


def _at_first_codons(annotation: Annotation) -> Features:
    """The features of a stop at the start of each gene's reference transcript."""
    models = annotation.models
    transcript = models.genes.reference
    offset = models.transcripts.cds_start[transcript]
    locus = models.locus_at(transcript, offset)
    allele = substitution_key(locus, np.zeros_like(locus), np.full_like(locus, 3))
    return Features(annotation, Truncations.of_stops(models, np.arange(len(locus)), transcript, allele, offset))
