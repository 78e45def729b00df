"""From the scores of the index's genes to the table that a model file holds."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from aloft_builder.model.gene_index import GeneIndex
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import Genes
from aloft_core.model.two_stage import GeneTable
from aloft_core.terms import SCALE


def gene_table(
    index: GeneIndex, named: Iterable[Genes], groups: Mapping[str, str], prior: Array, moves: Array, spread: Array
) -> GeneTable:
    """Each gene goes by its ID in the index, and by any other that these gene models give it."""
    rows = pd.concat([pd.Series(range(len(index)), index.ids), *(pd.Series(index.rows_of(g), g.id) for g in named)])
    rows = rows[(rows >= 0) & ~rows.index.duplicated()]
    ids = np.strings.encode(rows.index.to_numpy(str))
    order = np.argsort(ids)
    row = rows.to_numpy()[order]
    # The running totals are rounded, so that the rounded moves still add up to the rounded scores.
    running = _points(prior + np.pad(moves, ((0, 0), (1, 0), (0, 0))).cumsum(axis=1))[row]
    return GeneTable(
        id=ids[order],
        scores=running[:, -1],
        spread=np.rint(spread[row] * SCALE).astype(np.int16),
        prior=_points(prior),
        groups=np.array(list(groups)),
        meanings=np.array(list(groups.values())),
        moves=np.diff(running, axis=1),
    )


def _points(scores: Array) -> Array:
    """Scores of the three classes, as whole numbers that add up to `SCALE`."""
    return np.asarray(np.diff(np.rint(scores.cumsum(axis=-1) * SCALE), prepend=0).astype(np.int16))
