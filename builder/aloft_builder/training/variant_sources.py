"""The sources of the variant features that the shipped model does without, and that a user's model may read."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from aloft_builder.genes import alleles, tracks
from aloft_builder.genes.regions import overlaid, protein_regions
from aloft_builder.sources import Sources
from aloft_core.errors import SourceError
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.regions import Regions
from aloft_core.knowledge.annotation import Annotation, GeneFacts
from aloft_core.model.features import VARIANT_COLUMNS
from aloft_core.model.gene_columns import GENE_COLUMNS, VARIATION_COLUMNS

_NEEDED_FOR = {
    "gerp": "(.*_)?gerp",
    "gerp_elements": ".*constrained.*",
    "ancestral": "lof_anc",
    "gnomad_sites": "allele_frequency|(non)?synonymous_.*",
    "domains": "(smart|scop)_.*",
    "protein_regions": "(signal_peptide|transmembrane|modified_residue)_.*",
    "disorder": "disorder_.*",
    "pfam": "pfam_.*",
    "segdups": "segmental_duplication",
}
"""For each source, a pattern for the names of the features that need it."""
_BUILT_IN = ("pfam", "segdups")
"""A release has these features even without the source."""


def bare_annotation(models: GeneModels) -> Annotation:
    """Gene models, and nothing else."""
    genes = len(models.genes.id)
    text = np.full(genes, "")
    no_names = np.zeros(0, str)
    no_values = np.zeros((genes, 0), np.float32)
    facts = GeneFacts(text.astype(bytes), text, np.zeros(genes, np.int64), no_names, no_values, no_names, no_values)
    return Annotation(models, facts, Regions.empty(len(models.transcripts.id)))


def with_features(annotation: Annotation, names: Collection[str], sources: Sources) -> Annotation:
    """The annotation, with what these features are read from. It reads no source for the shipped model's."""
    models = annotation.models
    needed = {source for source in _NEEDED_FOR if source in sources and _needing(source, names)}
    if needed & {"domains", "protein_regions", "disorder", "pfam"}:
        annotation = replace(annotation, regions=overlaid(protein_regions(sources, models), annotation.regions))
    if "gerp" in needed:
        spans, scores = tracks.gerp(sources, models)
        annotation = replace(annotation, gerp_spans=spans, gerp=scores)
    if "gerp_elements" in needed:
        annotation = replace(annotation, constrained=tracks.constrained(sources, models))
    if "ancestral" in needed:
        annotation = replace(annotation, ancestral=tracks.ancestral(sources, models))
    if "segdups" in needed:
        annotation = replace(annotation, segdups=tracks.segdups(sources, models))
    if "gnomad_sites" in needed:
        annotation = replace(annotation, frequency=alleles.frequency(alleles.read_sites(sources, models), models))
    return annotation


def check_feature_sources(names: Collection[str], sources: Sources) -> None:
    """Refuse a model that needs a feature for which the build has no source."""
    if unknown := [name for name in names if name not in VARIANT_COLUMNS | VARIATION_COLUMNS | GENE_COLUMNS]:
        raise SourceError(f"the model needs {', '.join(unknown)}, which this ALoFT does not compute: train it again")
    for source in _NEEDED_FOR:
        if source not in sources and source not in _BUILT_IN and (needed := _needing(source, names)):
            raise SourceError(
                f"the model needs {', '.join(needed)}, from {source}, which is not in use: add --include {source}"
            )


def _needing(source: str, names: Collection[str]) -> list[str]:
    return [name for name in names if re.fullmatch(_NEEDED_FOR[source], name)]
