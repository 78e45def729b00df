"""Measures of accuracy, each with a 95% interval from a Poisson bootstrap of whole genes."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_core.arrays import Array, ratio
from aloft_core.terms import CLASSES

RESAMPLES = 300


class Measure(NamedTuple):
    """Its value on the sample itself, and then on each resample."""

    values: Array

    @property
    def value(self) -> float:
        return float(self.values[0])

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "none"
        low, high = np.nanpercentile(self.values, [2.5, 97.5])
        return f"{self.value:{spec}} ({low:{spec}} to {high:{spec}})"


class Sample:
    """Scored stops: a table with `gene`, `label` and a score named after each class.

    Stops of one gene score much alike, and some genes have hundreds. So by default a gene's stops of one label count
    once together, as in the paper's samples.
    """

    def __init__(self, stops: pd.DataFrame, by_gene: bool = True, resamples: int = RESAMPLES) -> None:
        self.label = stops.label.to_numpy()
        self.scores = stops[list(CLASSES)].to_numpy()
        self.call = self.scores.argmax(axis=1)
        genes, gene = np.unique(stops.gene, return_inverse=True)
        # The seed is fixed so that two samples of the same genes are resampled alike, and can be subtracted.
        copies = np.random.default_rng(0).poisson(size=(resamples, len(genes)))
        stop_weight = 1 / stops.groupby(["gene", "label"]).label.transform("size").to_numpy() if by_gene else 1.0
        self.weights = np.vstack([np.ones(len(genes)), copies])[:, gene] * stop_weight
        """Resamples by stops. The first row is the sample itself."""

    def mean(self, values: Array | pd.Series, among: Array | pd.Series | bool = True) -> Measure:
        among = np.broadcast_to(among, len(self.label))
        return Measure(ratio(self.weights @ (np.asarray(values) * among), self.weights @ among))

    def precision(self, label: int) -> Measure:
        return self.mean(self.label == label, self.call == label)

    def recall(self, label: int) -> Measure:
        return self.mean(self.call == label, self.label == label)

    def called_benign(self) -> Measure:
        """The share of pathogenic stops that are called benign, which is the costly error."""
        return self.mean(self.call == 0, self.label > 0)

    def separation(self, label: int, other: int) -> Measure:
        """The one-sided AUC: the chance that a stop of one class scores higher for it than a stop of the other."""
        ours, theirs = self.label == label, np.flatnonzero(self.label == other)
        theirs = theirs[np.argsort(self.scores[theirs, label])]
        below = np.pad(self.weights[:, theirs].cumsum(axis=1), ((0, 0), (1, 0)))
        ranked = self.scores[theirs, label]
        scores = self.scores[ours, label]
        weights = self.weights[:, ours]
        # Twice the weight of the other class's stops that each of ours outscores, so that a tie counts half.
        beaten = below[:, ranked.searchsorted(scores, "left")] + below[:, ranked.searchsorted(scores, "right")]
        return Measure(ratio((weights * beaten).sum(axis=1) / 2, weights.sum(axis=1) * below[:, -1]))

    def pair_auc(self, a: int, b: int) -> Measure:
        return Measure((self.separation(a, b).values + self.separation(b, a).values) / 2)

    def auc(self) -> Measure:
        """Hand and Till's AUC for several classes."""
        return Measure(np.mean([self.separation(a, b).values for a, b in permutations(range(len(CLASSES)), 2)], 0))


def within_genes(stops: pd.DataFrame) -> Measure:
    """The chance that a gene's benign stop has a higher benign score than its pathogenic one, averaged over genes."""
    benign = stops.label == 0
    rank = stops.benign.round(9).groupby(stops.gene).rank()
    count, others, ranks = (each.groupby(stops.gene).sum() for each in (benign, ~benign, rank * benign))
    # The Mann-Whitney U of each gene, over its number of pairs.
    aucs = ((ranks - count * (count + 1) / 2) / (count * others)).dropna().to_numpy()
    copies = np.vstack([np.ones(len(aucs)), np.random.default_rng(0).poisson(size=(RESAMPLES, len(aucs)))])
    return Measure(ratio(copies @ aucs, copies.sum(axis=1)))
