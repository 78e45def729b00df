"""What a gene's interaction partners and gene sets say about it. Nothing here lets a gene's own label reach it."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from aloft_core.arrays import Array

_DAMPING = 0.85
_PAGERANK_STEPS = 20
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
        self.degree: Array = self.links.sum(axis=1)

    def where_known(self, values: Array) -> Array:
        return np.where(self.degree > 0, values, np.nan)

    def centrality(self) -> Array:
        """PageRank as a percentile, which means the same as the network grows."""
        rank = np.ones(len(self.degree))
        for _ in range(_PAGERANK_STEPS):
            rank = 1 - _DAMPING + _DAMPING * (self.links @ (rank / np.maximum(self.degree, 1)))
        return 100 * pd.Series(self.where_known(rank)).rank(pct=True).to_numpy()

    def neighbours(self, marked: Array) -> Array:
        return self.where_known(self.links @ marked)

    def share(self, marked: Array) -> Array:
        """The share of each gene's partners that are marked. A hub says less than a protein that binds few."""
        weight = 1 / np.sqrt(np.maximum(self.degree, 1))
        return self.where_known(self.links @ (weight * marked) / (self.links @ weight + _PSEUDOCOUNT))

    def distance(self, marked: Array) -> Array:
        """The length of the shortest path from each gene to a marked gene other than itself."""
        if not marked.any():
            return np.full(len(marked), np.nan)
        steps, _, nearest = dijkstra(
            self.links, indices=np.flatnonzero(marked), min_only=True, return_predecessors=True
        )
        # The way from one marked gene to the next crosses a link whose two ends have different nearest genes.
        a, b = self.links.tocoo().coords
        border = nearest[a] != nearest[b]
        a, b = a[border], b[border]
        distance = np.where(marked, np.inf, steps)
        np.minimum.at(distance, nearest[a], steps[a] + 1 + steps[b])
        return np.where(np.isfinite(distance), distance, np.nan)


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
        """The same, but small groups weigh more, and a gene in few groups gets about the share among all genes."""
        weight = self.informative * 10 * (self.size + 3) ** -1.7
        others_marked = self.members @ (weight * (self.members.T @ marked)) - (self.members @ weight) * marked
        # Rounded, so that no one gene's mark shows in it.
        prior = marked.mean().round(2)
        share = (others_marked + _PRIOR_WEIGHT * prior) / (self.members @ (weight * (self.size - 1)) + _PRIOR_WEIGHT)
        return np.asarray(share.round(9))
