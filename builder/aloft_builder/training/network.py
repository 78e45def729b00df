"""Guilt by association: features from a gene's interaction partners and gene sets. None reads the gene's own class."""

import numpy as np
import pandas as pd
from scipy import sparse

from aloft_builder.genes import interactions
from aloft_builder.training.cross_fitting import inner_folds, sum_outside_each_fold
from aloft_core.arrays import Array, ratio

_PSEUDOCOUNT = 0.5
"""Added to the denominator of a share, so that one or two genes of a class do not make it high."""
_INFORMATIVE_SIZES = (3, 3000)
"""The smallest and largest gene set that is informative: smoothed shares and term components use no others."""
_PRIOR_WEIGHT = 2
"""The weight of the class's overall share, towards which a smoothed share is shrunk."""


class Network:
    """Interactions among genes that are numbered from 0. A gene with none has no features."""

    def __init__(self, a: Array, b: Array, genes: int) -> None:
        """From the two genes of each interaction, with -1 for a partner that is unknown."""
        kept = (a >= 0) & (b >= 0) & (a != b)
        one_way = sparse.csr_array((np.ones(kept.sum()), (a[kept], b[kept])), shape=(genes, genes))
        self.links = (one_way + one_way.T > 0).astype(float)
        self._ends: tuple[Array, Array] = self.links.tocoo().coords
        self.degree: Array = self.links.sum(axis=1)

    def where_known(self, values: Array) -> Array:
        return np.where(self.degree > 0, values, np.nan)

    def centrality(self) -> Array:
        return interactions.centrality(*self._ends, len(self.degree))

    def neighbours(self, in_class: Array) -> Array:
        return self.where_known(self.links @ in_class)

    def share(self, in_class: Array) -> Array:
        """The share of each gene's partners that are in the class. A hub weighs less than a protein that binds few."""
        weight = 1 / np.sqrt(np.maximum(self.degree, 1))
        return self.where_known(self.links @ (weight * in_class) / (self.links @ weight + _PSEUDOCOUNT))

    def second_degree_share(self, in_class: Array) -> Array:
        """The same among the partners' partners, other than the gene itself."""
        weight = 1 / np.maximum(self.degree, 1)
        root = np.sqrt(weight)
        return_weight = self.links @ weight

        def two_steps_away(values: Array) -> Array:
            return np.asarray(self.links @ (weight * (self.links @ (root * values))) - return_weight * root * values)

        return ratio(two_steps_away(in_class).round(9), two_steps_away(np.ones(len(in_class))).round(9))

    def distance(self, in_class: Array) -> Array:
        return interactions.distances(*self._ends, in_class)


class GeneSets:
    """Sets of genes, such as families, or those with one GO term. A gene may be in several."""

    def __init__(self, names: pd.Series, genes: int) -> None:
        """`names` has the name of a set for each membership, and is indexed by gene."""
        gene_set, distinct = pd.factorize(names)
        listed = sparse.csr_array((np.ones(len(gene_set)), (names.index, gene_set)), shape=(genes, len(distinct)))
        self.members = (listed > 0).astype(float)
        self.size = self.members.sum(axis=0)
        self.informative = (self.size >= _INFORMATIVE_SIZES[0]) & (self.size <= _INFORMATIVE_SIZES[1])

    def largest(self) -> Array:
        """The size of each gene's largest set, or 0."""
        size = np.zeros(self.members.shape[0])
        gene, gene_set = self.members.tocoo().coords
        np.maximum.at(size, gene, self.size[gene_set])
        return size

    def share(self, in_class: Array) -> Array:
        """The share of the other genes in each gene's sets that are in the class. Every set weighs about the same."""
        gene, gene_set = self.members.tocoo().coords
        weight = 1 / (self.size[gene_set] + 2)
        others_in_class = (self.members.T @ in_class)[gene_set] - in_class[gene]
        members = np.bincount(gene, weight * others_in_class, len(in_class))
        others = np.bincount(gene, weight * (self.size[gene_set] - 1), len(in_class))
        return np.where(others > 0, members / (others + _PSEUDOCOUNT), np.nan)

    def smoothed_share(self, in_class: Array) -> Array:
        """The same, cross-fitted. Small sets weigh more, and a gene in few sets gets about the overall share."""
        fold = inner_folds(len(in_class))
        gene, gene_set = self.members.tocoo().coords
        weight = (self.informative * 10 * (self.size + 3) ** -1.7)[gene_set]

        def weighted_count(counted: Array) -> Array:
            in_other_folds = sum_outside_each_fold(self.members, counted, fold)[fold[gene], gene_set]
            return np.bincount(gene, weight * in_other_folds, len(in_class))

        members = weighted_count(in_class)
        others = weighted_count(np.ones(len(in_class)))
        overall = sum_outside_each_fold(np.ones((len(in_class), 1)), in_class, fold)[fold, 0] / len(in_class)
        return np.asarray((members + _PRIOR_WEIGHT * overall) / (others + _PRIOR_WEIGHT))
