"""The paper's network annotations: each protein's place in the interaction network."""

import numpy as np
import pandas as pd

from aloft_core.arrays import Array

_DAMPING = 0.85
_PAGERANK_STEPS = 20


def network_facts(pairs: pd.DataFrame, disease_genes: dict[str, pd.Series]) -> pd.DataFrame:
    """A row for each `symbol` of the source `interactions`, given the symbols of the disease genes of each mode."""
    ends, symbols = pd.factorize(pd.concat([pairs.symbol_a, pairs.symbol_b]))
    # Each edge is listed in both directions.
    one = ends
    other = np.roll(ends, len(pairs))
    table = pd.DataFrame(
        {"symbol": symbols, "interactions": np.bincount(one), "centrality": centrality(one, other, len(symbols))}
    )
    for mode, genes in disease_genes.items():
        is_target = symbols.isin(genes)
        table[f"{mode}_neighbours"] = np.bincount(one, is_target[other])
        table[f"{mode}_distance"] = distances(one, other, is_target)
    return table


def centrality(one: Array, other: Array, nodes: int) -> Array:
    """PageRank as a percentile, which means the same as the network grows. NaN for a node with no edge."""
    degree = np.bincount(one, minlength=nodes)
    rank = np.ones(nodes)
    for _ in range(_PAGERANK_STEPS):
        rank = 1 - _DAMPING + _DAMPING * np.bincount(one, (rank / np.maximum(degree, 1))[other], nodes)
    return 100 * pd.Series(rank).where(degree > 0).rank(pct=True).to_numpy()


def distances(one: Array, other: Array, is_target: Array) -> Array:
    """The length of the shortest path from each node to a target node other than itself, or NaN."""
    steps = np.where(is_target, 0, np.inf)
    nearest = np.arange(len(is_target))
    while (reached := np.isfinite(steps[one]) & np.isinf(steps[other])).any():
        steps[other[reached]] = steps[one[reached]] + 1
        nearest[other[reached]] = nearest[one[reached]]
    # The path from one target to the next crosses an edge whose two ends have different nearest targets.
    crosses = nearest[one] != nearest[other]
    distance = np.where(is_target, np.inf, steps)
    np.minimum.at(distance, nearest[one[crosses]], steps[one[crosses]] + 1 + steps[other[crosses]])
    return np.where(np.isfinite(distance), distance, np.nan)
