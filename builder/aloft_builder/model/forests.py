"""Growing the ensemble with scikit-learn, and laying its trees out as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from aloft_builder.model.labels import Label
from aloft_core.arrays import Array
from aloft_core.model.forest import LEAVES, Ensemble, to_bins
from aloft_core.terms import Prediction

BINS = 32
DOMINANT_STOPS_PER_GENE = 3
"""There are few dominant genes. Any other gene gives one stop to a forest."""

Forest = Any
"""A fitted forest of scikit-learn's."""


@dataclass(frozen=True)
class Settings:
    forests: int = 40
    trees: int = 25
    class_weights: tuple[float, float, float] = (0.5, 1.3, 0.7)
    """The total weight of each class in a forest. Benign has least, as it is the call that is costly to get wrong."""
    confident_above: tuple[float, float, float] = (0.85, 0.85, 0.85)
    """By the paper's rule alone, only five in six calls of high confidence are right in a gene not seen before."""
    seed: int = 0


@dataclass(frozen=True)
class Grown:
    fill: Array
    edges: Array
    forests: list[Forest]
    drawn: Array
    """The rows that some forest saw."""


def draw(stops: pd.DataFrame, random: np.random.Generator) -> Array:
    """The paper's sample of a table of stops: the places of one for each gene and label, or three if dominant."""
    order = random.permutation(len(stops))
    shuffled = stops.iloc[order]
    wanted = np.where(shuffled.label == Label.DOMINANT, DOMINANT_STOPS_PER_GENE, 1)
    return np.sort(order[shuffled.groupby(["gene", "label"]).cumcount() < wanted])


def grow(values: Array, stops: pd.DataFrame, settings: Settings, zero_if_missing: Array | bool = False) -> Grown:
    """One forest for each draw of the stops, which have a `gene`, `label` and `weight`, and a row of `values`."""
    random = np.random.default_rng(settings.seed)
    draws = [draw(stops, random) for _ in range(settings.forests)]
    fill, edges = _fill_and_edges(np.where(np.isnan(values) & zero_if_missing, 0, values)[draws[0]])
    fill = np.where(zero_if_missing, 0, fill)
    bins = to_bins(values, fill, edges)
    forests = []
    for rows in draws:
        label, weight = stops.label.to_numpy()[rows], stops.weight.to_numpy()[rows]
        either = random.choice([Label.RECESSIVE, Label.DOMINANT], len(rows))
        label = np.where(label == Label.BOTH_MODES, either, label)
        weight = weight * (np.array(settings.class_weights) / np.bincount(label, weight))[label]
        forest = ExtraTreesClassifier(
            settings.trees,
            max_leaf_nodes=LEAVES,
            min_samples_leaf=2,
            max_features=0.3,
            random_state=random.integers(2**31),
        )
        forests.append(forest.fit(bins[rows], label, weight))
    return Grown(fill, edges, forests, np.unique(np.concatenate(draws)))


def _fill_and_edges(values: Array) -> tuple[Array, Array]:
    """Each feature's median, and the edges of bins that are about equally full."""
    fill, edges = np.zeros(values.shape[1], np.float32), np.full((values.shape[1], BINS - 1), np.inf, np.float32)
    for feature, column in enumerate(values.T):
        known = column[~np.isnan(column)]
        if len(known):
            fill[feature] = np.median(known)
            cuts = np.unique(known)[:-1]
            if len(cuts) >= BINS:
                cuts = np.unique(np.quantile(known, np.arange(1, BINS) / BINS, method="lower"))
            edges[feature, : len(cuts)] = cuts
    return fill, edges


def as_ensemble(grown: Grown, features: list[str], gene_features: int, settings: Settings) -> Ensemble:
    trees = [tree.tree_ for row in zip(*grown.forests, strict=True) for tree in row]
    splits = np.zeros((5, len(trees), LEAVES - 1), np.uint8)
    value = np.zeros((len(trees), LEAVES, len(Prediction)), np.float32)
    weight = np.zeros((len(trees), LEAVES), np.float32)
    for index, tree in enumerate(trees):
        leaves, inner = _in_order(tree)
        splits[:, index, : len(inner)] = np.reshape(inner, (-1, 5)).T
        value[index, : len(leaves)] = tree.value[leaves, 0]
        weight[index, : len(leaves)] = tree.weighted_n_node_samples[leaves]
    return Ensemble(
        features=np.array(features),
        gene_features=np.array(gene_features),
        fill=grown.fill,
        edges=grown.edges,
        split_feature=splits[0],
        split_bin=splits[1],
        first_leaf=splits[2],
        middle_leaf=splits[3],
        end_leaf=splits[4],
        leaf_value=value,
        leaf_weight=weight.astype(np.float16),  # Only explanations use it.
        forests=np.array(len(grown.forests)),
        confident_above=np.array(settings.confident_above, float),
    )


def _in_order(tree: Any) -> tuple[list[int], list[tuple[int, int, int, int, int]]]:
    """A tree's leaves from left to right, and for each split its feature, bin, and first, middle and end leaf."""
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    feature, threshold = tree.feature.tolist(), tree.threshold.tolist()
    leaves: list[int] = []
    splits = []

    def visit(node: int) -> None:
        if left[node] < 0:
            leaves.append(node)
            return
        first = len(leaves)
        visit(left[node])
        middle = len(leaves)
        visit(right[node])
        splits.append((feature[node], int(threshold[node]), first, middle, len(leaves)))

    visit(0)
    return leaves, splits
