"""What a gene's interaction partners and gene sets say about it. Nothing here lets a gene's own label reach it."""

import numpy as np
import pandas as pd
from scipy import sparse

from aloft_builder.genes import interactions
from aloft_builder.model.cross_fitting import outside_each_part, parts_of
from aloft_core.arrays import Array, ratio

_PSEUDOCOUNT = 0.5
"""Added to the denominator of a share, so that one or two marked genes do not make it high."""
_INFORMATIVE_SIZES = (3, 3000)
_PRIOR_WEIGHT = 2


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

    def neighbours(self, marked: Array) -> Array:
        return self.where_known(self.links @ marked)

    def share(self, marked: Array) -> Array:
        """The share of each gene's partners that are marked. A hub says less than a protein that binds few."""
        weight = 1 / np.sqrt(np.maximum(self.degree, 1))
        return self.where_known(self.links @ (weight * marked) / (self.links @ weight + _PSEUDOCOUNT))

    def wider_share(self, marked: Array) -> Array:
        """The same among the partners' partners, other than the gene itself."""
        weight = 1 / np.maximum(self.degree, 1)
        root, itself = np.sqrt(weight), self.links @ weight

        def reached(values: Array) -> Array:
            return np.asarray(self.links @ (weight * (self.links @ (root * values))) - itself * root * values)

        return ratio(reached(marked).round(9), reached(np.ones(len(marked))).round(9))

    def distance(self, marked: Array) -> Array:
        return interactions.distances(*self._ends, marked)


class Groups:
    """Sets of genes, such as families, or those with one GO term. A gene may be in several."""

    def __init__(self, names: pd.Series, genes: int) -> None:
        """From the name of a group for each membership, indexed by gene."""
        group, distinct = pd.factorize(names)
        listed = sparse.csr_array((np.ones(len(group)), (names.index, group)), shape=(genes, len(distinct)))
        self.members = (listed > 0).astype(float)
        self.size = self.members.sum(axis=0)
        self.informative = (self.size >= _INFORMATIVE_SIZES[0]) & (self.size <= _INFORMATIVE_SIZES[1])

    def largest(self) -> Array:
        """The size of each gene's largest group, or 0."""
        size, (gene, group) = np.zeros(self.members.shape[0]), self.members.tocoo().coords
        np.maximum.at(size, gene, self.size[group])
        return size

    def share(self, marked: Array) -> Array:
        """The share of the other genes in each gene's groups that are marked. Every group weighs about the same."""
        gene, group = self.members.tocoo().coords
        weight = 1 / (self.size[group] + 2)
        others_marked = (self.members.T @ marked)[group] - marked[gene]
        part, whole = (np.bincount(gene, weight * x, len(marked)) for x in (others_marked, self.size[group] - 1))
        return np.where(whole > 0, part / (whole + _PSEUDOCOUNT), np.nan)

    def smoothed_share(self, marked: Array) -> Array:
        """The same from the other parts alone. Small groups weigh more, and few groups give about the overall share."""
        part, (gene, group) = parts_of(len(marked)), self.members.tocoo().coords
        weight = (self.informative * 10 * (self.size + 3) ** -1.7)[group]
        marks, others = (
            np.bincount(gene, weight * outside_each_part(self.members, each, part)[part[gene], group], len(marked))
            for each in (marked, np.ones(len(marked)))
        )
        overall = outside_each_part(np.ones((len(marked), 1)), marked, part)[part, 0] / len(marked)
        return np.asarray((marks + _PRIOR_WEIGHT * overall) / (others + _PRIOR_WEIGHT))
