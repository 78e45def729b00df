"""From sources and labels to a model."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from aloft_builder.genes.annotation import build_annotation
from aloft_builder.genes.gene_facts import Knowledge
from aloft_builder.genes.gene_models import load_gene_models
from aloft_builder.model.forests import Settings, as_ensemble, grow
from aloft_builder.model.labels import Label, LabelledStops, label_stops, public_labels
from aloft_builder.model.trained_model import gene_distributions, sequence_for, training_stops
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.consequence.truncations import key_locus
from aloft_core.errors import InputError
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.genome import CONTIGS
from aloft_core.genes.known_alleles import AlleleValues
from aloft_core.model.features import KNOWN_ALREADY, VARIANT_COLUMNS, Features
from aloft_core.model.forest import Ensemble
from aloft_core.model.gene_columns import GENE_COLUMNS
from aloft_core.model.variation_columns import VARIATION_COLUMNS
from aloft_core.terms import Prediction

MODEL_FEATURES = [
    "loeuf_filled", "s_het_filled", "loeuf_v2", "pli", "lof_oe", "missense_oe", "damaging_missense_oe",
    "dnds_mouse", "dn_macaque", "mouse_orthologue",
    "centrality", "recessive_neighbours", "dominant_neighbours",
    "recessive_partners", "dominant_partners", "haploinsufficient_partners",
    "expression_median", "expression_min", "expression_max", "expression_entropy",
    "recessive_relatives", "dominant_relatives", "haploinsufficient_relatives",
    "coding_length", "coding_exons", "gene_length",
    "recessive_resemblance", "dominant_resemblance", "haploinsufficient_resemblance", "disease_resemblance",
    "fraction_lost", "residues_lost", "near_end", "nmd", "fraction_affected", "off_mane", "segmental_duplication",
    "pfam_hit", "pfam_fraction_lost", "disorder_hit",
]  # fmt: skip
FREQUENCY = "allele_frequency"
COLUMNS = GENE_COLUMNS | VARIATION_COLUMNS | VARIANT_COLUMNS

_SPARING_WEIGHT = 8
_MOST_ISOFORMS = 0.7
_FEWEST_GENES = 10


def chosen_features(extra: Collection[str] = ()) -> list[str]:
    """The shipped model's features and any that a user adds."""
    allowed = [name for name, column in COLUMNS.items() if column.group != KNOWN_ALREADY]
    for name in extra:
        if name in COLUMNS and name not in allowed:
            raise InputError(f"{name} gives the answer away, so no model may use it")
        if name not in allowed:
            close = difflib.get_close_matches(name, allowed, n=1)
            raise InputError(f"there is no feature {name!r}" + (f"; did you mean {close[0]}?" if close else ""))
    return list(dict.fromkeys([*MODEL_FEATURES, *extra]))


@dataclass(frozen=True)
class TrainingData:
    knowledge: Knowledge
    annotation: Annotation
    stops: LabelledStops
    """Its table also has the `weight` of each stop in training."""

    @classmethod
    def load(
        cls,
        sources: Sources,
        labels: pd.Series | None = None,
        features: Collection[str] = (),
        contigs: Collection[str] = CONTIGS,
    ) -> Self:
        """With the public labels unless others are given. Sequence is read only if one of the `features` needs it."""
        models, knowledge = load_gene_models(sources, contigs), Knowledge(sources)
        sequence = sequence_for(features, sources, models)
        annotation = build_annotation(sources, models, sequence, knowledge.facts(models.genes))
        curation = knowledge.curation_of(models.genes)
        stops = label_stops(public_labels(sources) if labels is None else labels, models, curation)
        if not len(annotation.frequency.key) and "plof_frequency" in sources:
            annotation = replace(annotation, frequency=_frequency_by_place(sources, stops.table.allele.to_numpy()))
        table = stops.table.assign(weight=_weights(annotation, stops, curation))
        return cls(knowledge, annotation, replace(stops, table=table))

    def values(self, stops: pd.DataFrame, features: Sequence[str]) -> Array:
        return Features(self.annotation, self.stops.truncations, stops.row.to_numpy()).matrix(features)

    def hiding(self, genes: Array) -> Self:
        """The same, with gene features that know nothing of these genes' diseases."""
        return replace(self, annotation=hiding(self.annotation, self.knowledge, genes))


def hiding(annotation: Annotation, knowledge: Knowledge, genes: Array) -> Annotation:
    features = annotation.facts.features.copy()
    features[:, : len(GENE_COLUMNS)] = knowledge.facts(annotation.models.genes, genes).features
    return replace(annotation, facts=replace(annotation.facts, features=features))


def _frequency_by_place(sources: Sources, alleles: Array) -> AlleleValues:
    """From a table without alleles. It may be another allele's frequency: fit for training, not for display."""
    sites = sources.table("plof_frequency")
    by_locus = sites[sites.consequence == "stop_gained"].groupby("locus").af.max()
    return AlleleValues(alleles, by_locus.reindex(key_locus(alleles)).to_numpy(np.float32))


def _weights(annotation: Annotation, stops: LabelledStops, curation: pd.DataFrame) -> Array:
    """More for a benign stop in a disease gene that escapes decay or spares isoforms.

    There are a few dozen, and they alone show that the variant matters as well as its gene.
    """
    features = Features(annotation, stops.truncations, stops.table.row.to_numpy())
    spares = ~features["nmd"] | features["off_mane"] | (features["fraction_affected"] < _MOST_ISOFORMS)
    in_disease_gene = (curation.recessive | curation.haploinsufficient).to_numpy()[features.gene]
    return np.where((stops.table.label == Label.BENIGN) & in_disease_gene & spares, _SPARING_WEIGHT, 1.0)


def fit(data: TrainingData, stops: pd.DataFrame, features: Sequence[str], settings: Settings) -> Ensemble:
    """Train on those of some rows of the data's table whose label is of use."""
    stops = stops[stops.label <= Label.BOTH_MODES]
    of_gene = [name for name in features if name not in VARIANT_COLUMNS]
    features = [*of_gene, *(name for name in features if name in VARIANT_COLUMNS)]
    # An allele that a population sample lacks is rarer than any that it has.
    grown = grow(data.values(stops, features), stops, settings, zero_if_missing=np.array(features) == FREQUENCY)
    label = stops.iloc[grown.drawn].set_index("allele").label
    seen = data.stops.truncations[np.isin(data.stops.truncations.allele, label.index)]
    quantiles, coverage = gene_distributions(data.annotation.facts, of_gene)
    return replace(
        as_ensemble(grown, features, len(of_gene), settings),
        trained_on=training_stops(data.annotation.models, seen, label.loc[seen.allele].to_numpy()),
        gene_quantiles=quantiles,
        gene_coverage=coverage,
    )


def train(data: TrainingData, features: Sequence[str], settings: Settings) -> Ensemble:
    """Train on all of the data, once it is clear that there is enough."""
    stops = data.stops.table
    for label in Prediction:
        if (genes := stops.gene[stops.label == label].nunique()) < _FEWEST_GENES:
            advice = " (public benign labels exist on GRCh37 only)" if label is Prediction.BENIGN else ""
            raise InputError(f"training needs {label.name.lower()} stops in {_FEWEST_GENES} genes, not {genes}{advice}")
    for name, values in zip(features, data.values(stops, features).T, strict=True):
        if np.isnan(values).all():
            raise InputError(f"no training variant has a value of {name}: add its source with --sources")
    return fit(data, stops, features, settings)
