"""Cross-validation. Whatever is fitted, gene features included, is fitted without the fold under test."""

import zlib
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from aloft_builder.training.evaluation.single_stage import paper_sample
from aloft_builder.training.gene_stage import Settings
from aloft_builder.training.labels import Label
from aloft_builder.training.training import fit
from aloft_builder.training.training_data import Stops, TrainingData
from aloft_core.arrays import Array
from aloft_core.genes.genome import Assembly
from aloft_core.model.features import Features
from aloft_core.model.model import Estimate
from aloft_core.model.two_stage import unless_spared
from aloft_core.terms import CLASSES
from aloft_core.verdict.scores import stands_clear

FOLDS = 10
UNTOUCHED_FOLDS = 3
"""The first folds are a test set: features and settings were chosen by cross-validation within the other seven."""

Scorer = Callable[[Features, Array], Estimate]
"""Takes some stops' features, and the row of each one's gene in the index."""
Learner = Callable[[TrainingData, pd.DataFrame, Array, Settings], Scorer]
"""Takes the data, the training stops, and the hidden genes. Its scorer can score those genes only."""


def two_stage(data: TrainingData, stops: pd.DataFrame, hidden: Array, settings: Settings) -> Scorer:
    genes, variants = fit(data, stops, hidden, settings)
    mean, spread = np.full((2, len(hidden), len(CLASSES)), np.nan)
    mean[hidden], spread[hidden] = genes.scores(np.flatnonzero(hidden))

    def score(features: Features, gene: Array) -> Estimate:
        lost = Estimate(mean[gene], spread[gene], np.zeros(len(gene), bool))
        return unless_spared(lost, variants.spares(variants.evidence(features)))

    return score


def folds_of_genes(data: TrainingData) -> Array:
    """Each gene's fold, from a checksum of its ID (on GRCh37 if it has one), so that no seed or source can move it."""
    genes = data.models[Assembly.GRCH37].genes
    on_grch37 = data.gene_data.by_gene(pd.DataFrame({"id": genes.id}), genes)["id"]
    ids = on_grch37.fillna(pd.Series(data.gene_data.index.ids))
    return np.array([zlib.crc32(gene.encode()) % FOLDS for gene in ids], int)


def in_classes(stops: pd.DataFrame) -> pd.DataFrame:
    """The stops that are labelled benign, recessive or dominant."""
    return stops[stops.label <= Label.DOMINANT]


def with_scores(table: pd.DataFrame, estimate: Estimate, settings: Settings) -> pd.DataFrame:
    mean, spread, _ = estimate
    return table.assign(
        **dict(zip(CLASSES, mean.T, strict=True)),
        call=mean.argmax(axis=1),
        confident=stands_clear(mean, spread, np.array(settings.confident_above)),
        confident_by_paper=stands_clear(mean, spread, np.zeros(len(CLASSES))),
    )


class HeldOut:
    """For each fold of genes, a model trained without them. A gene of fold -1 is not scored."""

    def __init__(
        self,
        data: TrainingData,
        learner: Learner,
        folds: Array,
        settings: Settings,
        always_hidden: Array | bool = False,
    ) -> None:
        """The genes that are `always_hidden` are left out of every fold's training."""
        self.folds = folds
        self.settings = settings
        self._scorers = {}
        stops = data.stops.table
        for fold in np.unique(folds[folds >= 0]):
            hidden = (folds == fold) | always_hidden
            self._scorers[fold] = learner(data, stops[~hidden[stops.gene]], hidden, settings)

    def score(self, stops: Stops) -> pd.DataFrame:
        """The stops' table, each row with the scores of the model that never saw its gene."""
        tables = (
            with_scores(table, self._scorers[fold](stops.features(table), table.gene.to_numpy()), self.settings)
            for fold, table in stops.table.groupby(self.folds[stops.table.gene])
            if fold in self._scorers
        )
        return pd.concat(tables).sort_index()


def paper_protocol(data: TrainingData, learner: Learner, settings: Settings, folds: int, draws: int) -> pd.DataFrame:
    """The paper's samples of stops, scored in folds that may share genes."""
    stops = data.stops.table
    random = np.random.default_rng(settings.seed)
    tested = []
    for _ in range(draws):
        sample = stops.iloc[paper_sample(stops, random)]
        classed = in_classes(sample)
        splits = StratifiedKFold(folds, shuffle=True, random_state=random.integers(2**31)).split(classed, classed.label)
        for test in (classed.iloc[rows] for _, rows in splits):
            score = learner(data, sample.drop(test.index), data.gene_data.index.mask_of(test.gene), settings)
            tested.append(with_scores(test, score(data.stops.features(test), test.gene.to_numpy()), settings))
    return pd.concat(tested)
