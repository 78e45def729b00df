"""What a model remembers of its training, and what a build asks it about that."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.genes.fasta import Genome
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.consequence.stops import on_strand
from aloft_core.consequence.truncations import Truncations, key_bases, substitution_key
from aloft_core.errors import SourceError
from aloft_core.genes.annotation import GeneFacts
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, SLOT
from aloft_core.genes.known_alleles import AlleleValues
from aloft_core.genes.sequence import Sequence
from aloft_core.model.features import VARIANT_COLUMNS
from aloft_core.model.forest import Ensemble, TrainingStops
from aloft_core.model.variation_columns import VARIATION_COLUMNS
from aloft_core.terms import Mane
from aloft_schema.columns.details import GENE_FEATURE_COLUMNS

_QUANTILES = (np.arange(100) + 0.5) / 100
_DRIFT = 0.4
"""A gap between two cumulative distributions that no real chromosome shows, over what chance adds."""
_ENOUGH_GENES = 100


def sequence_for(features: Collection[str], sources: Sources, models: GeneModels) -> Sequence | None:
    """The exons' sequence, only if a user's model has a feature that tells synonymous SNPs from the rest."""
    if VARIATION_COLUMNS.keys().isdisjoint(features):
        return None
    return sequence_at_hand(Genome(sources.path("fasta"), sources.assembly), models)


def sequence_at_hand(genome: Genome, models: GeneModels) -> Sequence:
    """The exons' sequence on the chromosomes that a FASTA has, where the gene models may cover more."""
    exons = models.exons
    kept = np.isin(CONTIGS, list(genome.lengths))[exons.start // SLOT]
    return genome.around_exons(replace(models, exons=replace(exons, start=exons.start[kept], end=exons.end[kept])))


def training_stops(models: GeneModels, cuts: Truncations, label: Array) -> TrainingStops:
    """Remember truncations, with the label of each. A MANE transcript is sure to last, and stands for the rest."""
    on_mane = models.transcripts.mane[cuts.transcript] != Mane.NONE
    kept = on_mane | ~np.isin(cuts.variant, cuts.variant[on_mane])
    cuts = cuts[kept]
    used, transcript = np.unique(cuts.transcript, return_inverse=True)
    ref, alt = (on_strand(models, cuts.transcript, base) for base in key_bases(cuts.allele)[1:])
    return TrainingStops(
        transcripts=models.transcripts.id[used].astype(bytes),
        residues=models.transcripts.residues[used],
        transcript=transcript.astype(np.int32),
        coding_offset=(cuts.offset - models.transcripts.cds_start[cuts.transcript]).astype(np.int32),
        change=(ref << 2 | alt).astype(np.uint8),
        label=label[kept].astype(np.uint8),
    )


def training_alleles(model: Ensemble, models: GeneModels) -> AlleleValues:
    """The class of each stop that the model was trained on, wherever these gene models have its protein."""
    stops = model.trained_on
    here = pd.Index(models.transcripts.id).get_indexer(pd.Index(stops.transcripts.astype(str)))
    same_protein = (here >= 0) & (models.transcripts.residues[here] == stops.residues)
    kept = same_protein[stops.transcript]
    transcript = here[stops.transcript[kept]]
    locus = models.locus_at(transcript, models.transcripts.cds_start[transcript] + stops.coding_offset[kept])
    ref, alt = (on_strand(models, transcript, base) for base in np.divmod(stops.change[kept], 4))
    key, first = np.unique(substitution_key(locus, ref, alt), return_index=True)
    return AlleleValues(key, stops.label[kept][first].astype(np.float32))


def gene_distributions(facts: GeneFacts, names: list[str]) -> tuple[Array, Array]:
    """The quantiles and the coverage of gene features, for `drifted_features` to compare with."""
    values = _of_known_genes(facts, names)
    return values.quantile(_QUANTILES, interpolation="lower").to_numpy(np.float32).T, values.notna().mean().to_numpy()


def drifted_features(model: Ensemble, facts: GeneFacts) -> list[str]:
    """The gene features that are far from what the model was trained on, or that far fewer genes have.

    A few dozen genes can be as odd as they like, as those of Y and the mitochondria are.
    """
    names = model.features[: len(model.gene_quantiles)].tolist()
    values = _of_known_genes(facts, names)
    if len(values) < _ENOUGH_GENES:
        return []
    return [
        name
        for name, quantiles, coverage in zip(names, model.gene_quantiles, model.gene_coverage, strict=True)
        if values[name].notna().mean() < coverage / 2 or _far_apart(values[name].dropna().to_numpy(), quantiles)
    ]


def _of_known_genes(facts: GeneFacts, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(facts.features[facts.name != b""], columns=facts.feature_names).reindex(columns=names)


def _far_apart(values: Array, quantiles: Array) -> bool:
    """By the Kolmogorov-Smirnov distance."""
    points = np.concatenate([values, quantiles])
    ours, theirs = (np.searchsorted(np.sort(side), points, "right") / len(side) for side in (values, quantiles))
    return bool(np.abs(ours - theirs).max() > _DRIFT + 1 / np.sqrt(len(values)))


_NEEDED_FOR = {
    "gerp": "(.*_)?gerp",
    "gerp_elements": ".*constrained.*",
    "ancestral": "lof_anc",
    "gnomad_sites": "allele_frequency|(non)?synonymous_.*",
    "domains": "(smart|scop)_.*",
    "protein_regions": "(signal_peptide|transmembrane|modified_residue)_.*",
    "paralogs": "paralog_count",
    "mirna": "mirnas",
}
"""The sources that a build can do without, and the features that each is needed for."""


def check_model_is_served(model: Ensemble, sources: Sources) -> None:
    """Refuse a model that would be handed a feature that is missing everywhere."""
    features = model.features.tolist()
    if unknown := [name for name in features if name not in GENE_FEATURE_COLUMNS and name not in VARIANT_COLUMNS]:
        raise SourceError(f"the model needs {', '.join(unknown)}, which this ALoFT does not compute: train it again")
    for source, pattern in _NEEDED_FOR.items():
        if source not in sources and (needed := [name for name in features if re.fullmatch(pattern, name)]):
            raise SourceError(
                f"the model needs {', '.join(needed)}, from {source}, which is not in use: add --include {source}"
            )
