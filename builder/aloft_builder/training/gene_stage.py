"""The gene stage: what losing a gene does. Each of its forests is averaged with a logistic regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import exprel, softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from aloft_builder.training.labels import Label
from aloft_core.arrays import Array

_WEAK_BENIGN_WEIGHT = 0.4
"""The weight of a benign stop that is near the end or off MANE, which says less about its gene."""
_UNKNOWN_MODE_WEIGHT = 0.5
"""The weight of a gene with pathogenic stops and no curated mode. It is taken as recessive, as most such genes are."""
_MOST_ISOFORMS = 0.7
"""A stop that hits a smaller share of its gene's isoforms may spare the gene."""


@dataclass(frozen=True)
class Settings:
    forests: int = 40
    trees: int = 15
    class_weights: tuple[float, float, float] = (0.18, 1.3, 0.7)
    """The total weight of each class. Benign has least, as it is the call that is costly to get wrong."""
    confident_above: tuple[float, float, float] = (0.8, 0.85, 0.7)
    """For each class, the score above which about 95% of calls in unseen genes are right. Benign is stricter."""
    seed: int = 0


def may_spare_disease_gene(stops: pd.DataFrame, disease_genes: Array | pd.Series) -> Array:
    """Whether each stop is a benign one in a disease gene that escapes NMD or misses isoforms."""
    may_spare = ~stops.nmd | stops.off_mane | (stops.fraction_affected < _MOST_ISOFORMS)
    return np.asarray((stops.label == Label.BENIGN) & stops.gene.isin(disease_genes) & may_spare)


def training_examples(stops: pd.DataFrame) -> pd.DataFrame:
    """The gene stage's training set, from labelled stops: a `weight` for each pair of `gene` and `label`."""
    benign = stops.label == Label.BENIGN
    weight = np.where(benign & (stops.off_mane | stops.near_end), _WEAK_BENIGN_WEIGHT, 1.0)
    # A benign stop that spares a disease gene says nothing about the gene. The variant stage explains it.
    stops = stops.assign(weight=weight)[~may_spare_disease_gene(stops, stops.gene[~benign])]
    genes = stops.groupby(["gene", "label"]).weight.max().reset_index()
    both, unknown = (genes[genes.label == label] for label in (Label.BOTH_MODES, Label.PATHOGENIC))
    return pd.concat(
        [
            genes[genes.label <= Label.DOMINANT],
            *(both.assign(label=label, weight=0.5) for label in (Label.RECESSIVE, Label.DOMINANT)),
            unknown.assign(label=Label.RECESSIVE, weight=_UNKNOWN_MODE_WEIGHT),
        ]
    )


class GeneStage:
    def __init__(self, features: pd.DataFrame, genes: pd.DataFrame, settings: Settings) -> None:
        """Fit to some `training_examples`. Each forest reweighs them (a Bayesian bootstrap), to give an interval."""
        self._features = features.columns
        self._values = features.to_numpy(np.float32)
        values = self._values[genes.gene]
        label = genes.label.to_numpy()
        random = np.random.default_rng(settings.seed)
        self._forests = []
        self._regressions = []
        for _ in range(settings.forests):
            weight = genes.weight.to_numpy() * random.exponential(size=len(genes))
            weight *= (np.array(settings.class_weights) / np.bincount(label, weight))[label]
            weight /= weight.mean()
            forest = ExtraTreesClassifier(
                settings.trees,
                criterion="entropy",
                min_samples_leaf=3,
                max_features=0.15,
                random_state=random.integers(2**31),
            )
            self._forests.append(forest.fit(values, label, weight))
            self._regressions.append(LogisticRegression(C=0.02, max_iter=500).fit(values.astype(float), label, weight))

    def scores(self, genes: Array) -> tuple[Array, Array]:
        """Genes by classes: the mean over the forests, and the standard deviation."""
        by_forest = np.array([forest.predict_proba(self._values[genes]) for forest in self._forests])
        both = (by_forest + self.by_regression(genes)) / 2
        return both.mean(axis=0), both.std(axis=0)

    def by_regression(self, genes: Array) -> Array:
        """Regressions by genes by classes. Unlike the forests, these hardly overfit their training genes."""
        return np.array([each.predict_proba(self._values[genes].astype(float)) for each in self._regressions])

    def contributions(self, groups: list[str]) -> tuple[Array, Array]:
        """The prior scores; and as genes by groups by classes, what each group of features adds to them."""
        group = pd.Index(groups).get_indexer(self._features.get_level_values(0))
        in_group = np.eye(len(groups))[group]
        prior = np.zeros(3)
        contributions = np.zeros((len(self._values), len(groups), 3))
        for forest, regression in zip(self._forests, self._regressions, strict=True):
            for start, contribution in (
                _forest_contributions(forest, self._values, in_group),
                _regression_contributions(regression, self._values, in_group),
            ):
                prior += start
                contributions += contribution
        return prior / (2 * len(self._forests)), contributions / (2 * len(self._forests))


def _forest_contributions(forest: ExtraTreesClassifier, values: Array, in_group: Array) -> tuple[Array, Array]:
    """Saabas's method: each split on a gene's path is credited with the change that it makes to the scores."""
    steps = []
    for tree in (estimator.tree_ for estimator in forest):
        inner = np.flatnonzero(tree.children_left >= 0)
        value = tree.value[:, 0]
        step = np.zeros((tree.node_count, in_group.shape[1], 3))
        for child in (tree.children_left[inner], tree.children_right[inner]):
            step[child] = in_group[tree.feature[inner], :, None] * (value[child] - value[inner])[:, None]
        steps.append(sparse.csr_array(step.reshape(tree.node_count, -1)))
    contributions = (forest.decision_path(values)[0] @ sparse.vstack(steps)).toarray() / len(forest)
    return np.mean([estimator.tree_.value[0, 0] for estimator in forest], axis=0), contributions.reshape(
        len(values), -1, 3
    )


def _regression_contributions(regression: LogisticRegression, values: Array, in_group: Array) -> tuple[Array, Array]:
    """Each group's contribution to the log odds, relative to the median gene, converted to probabilities.

    A change of probability is the change of its logarithm times the logarithmic mean of its two ends, so with that
    mean as the factor the parts add up exactly (the log-mean Divisia index).
    """
    log_odds = np.stack([(values * weights) @ in_group for weights in regression.coef_], axis=2)
    start, end = softmax(regression.intercept_), softmax(regression.intercept_ + log_odds.sum(axis=1), axis=1)
    factor = (start * exprel(np.log(end / start)))[:, None]
    shared = (factor * log_odds).sum(axis=2, keepdims=True) / factor.sum(axis=2, keepdims=True)
    return start, factor * (log_odds - shared)
