"""The paper's method, to compare with: forests that read the features of the gene and of the variant together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from aloft_builder.training.gene_stage import Settings, may_spare_disease_gene
from aloft_builder.training.labels import Label
from aloft_builder.training.training_data import TrainingData
from aloft_builder.training.variant_fitting import FREQUENCY
from aloft_core.arrays import Array
from aloft_core.model.features import Features
from aloft_core.model.forest import LEAVES, to_bins
from aloft_core.model.model import Estimate

GENE_FEATURES = (
    "loeuf_filled", "s_het_filled", "loeuf_v2", "pli", "lof_oe", "missense_oe", "damaging_missense_oe",
    "dnds_mouse", "dn_macaque", "mouse_orthologue",
    "centrality", "recessive_neighbours", "dominant_neighbours",
    "recessive_partners", "dominant_partners", "haploinsufficient_partners",
    "expression_median", "expression_min", "expression_max", "expression_entropy",
    "recessive_relatives", "dominant_relatives", "haploinsufficient_relatives",
    "coding_length", "coding_exons", "gene_length",
    "recessive_resemblance", "dominant_resemblance", "haploinsufficient_resemblance", "disease_resemblance",
)  # fmt: skip
VARIANT_FEATURES = (
    "fraction_lost", "residues_lost", "near_end", "nmd", "fraction_affected", "off_mane", "segmental_duplication",
    "pfam_hit", "pfam_fraction_lost", "disorder_hit",
)  # fmt: skip
_BINS = 32
_TREES = 25
_CLASS_WEIGHTS = np.array([0.5, 1.3, 0.7])
_SPARING_WEIGHT = 8
_DOMINANT_STOPS_PER_GENE = 3


def paper_sample(stops: pd.DataFrame, random: np.random.Generator) -> Array:
    """Sample stops as the paper does: the row numbers of one for each gene and label, or three if dominant."""
    order = random.permutation(len(stops))
    shuffled = stops.iloc[order]
    wanted = np.where(shuffled.label == Label.DOMINANT, _DOMINANT_STOPS_PER_GENE, 1)
    return np.sort(order[shuffled.groupby(["gene", "label"]).cumcount() < wanted])


class SingleStage:
    """One forest for each of the paper's samples of the stops."""

    def __init__(
        self,
        data: TrainingData,
        stops: pd.DataFrame,
        hidden: Array,
        settings: Settings,
        of_gene: Sequence[str] = GENE_FEATURES,
        of_variant: Sequence[str] = VARIANT_FEATURES,
    ) -> None:
        stops = stops[stops.label <= Label.BOTH_MODES]
        random = np.random.default_rng(settings.seed)
        self._genes = data.gene_data.paper_features(hidden)[list(of_gene)].to_numpy(np.float32)
        self._of_variant = [*of_variant, *data.added]
        values = self._values(data.stops.features(stops), stops.gene.to_numpy())
        draws = [paper_sample(stops, random) for _ in range(settings.forests)]
        self._fill, self._edges = _medians_and_bin_edges(values[draws[0]])
        bins = to_bins(values, self._fill, self._edges)
        disease_genes = np.flatnonzero(data.gene_data.classes.recessive | data.gene_data.classes.haploinsufficient)
        weights = np.where(may_spare_disease_gene(stops, disease_genes), _SPARING_WEIGHT, 1.0)
        self._forests = []
        for rows in draws:
            label = stops.label.to_numpy()[rows]
            either = random.choice([Label.RECESSIVE, Label.DOMINANT], len(rows))
            label = np.where(label == Label.BOTH_MODES, either, label)
            weight = weights[rows] * (_CLASS_WEIGHTS / np.bincount(label, weights[rows]))[label]
            forest = ExtraTreesClassifier(
                _TREES, max_leaf_nodes=LEAVES, min_samples_leaf=2, max_features=0.3, random_state=random.integers(2**31)
            )
            self._forests.append(forest.fit(bins[rows], label, weight))

    def __call__(self, features: Features, genes: Array) -> Estimate:
        bins = to_bins(self._values(features, genes), self._fill, self._edges)
        by_forest = np.array([forest.predict_proba(bins) for forest in self._forests])
        return Estimate(by_forest.mean(axis=0), by_forest.std(axis=0), np.zeros(len(genes), bool))

    def _values(self, features: Features, genes: Array) -> Array:
        columns = (np.nan_to_num(features[n]) if n == FREQUENCY else features[n] for n in self._of_variant)
        return np.column_stack([self._genes[genes], *columns]).astype(np.float32)


def _medians_and_bin_edges(values: Array) -> tuple[Array, Array]:
    """Each feature's median, which fills its missing values, and the edges of its quantile bins."""
    fill = np.zeros(values.shape[1], np.float32)
    edges = np.full((values.shape[1], _BINS - 1), np.inf, np.float32)
    for feature, column in enumerate(values.T):
        known = column[~np.isnan(column)]
        if len(known):
            fill[feature] = np.median(known)
            thresholds = np.unique(known)[:-1]
            if len(thresholds) >= _BINS:
                thresholds = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower"))
            edges[feature, : len(thresholds)] = thresholds
    return fill, edges
