"""The gene stage's scores, as the table that a model file holds."""

from collections.abc import Iterable, Mapping

import numpy as np

from aloft_builder.training.gene_index import GeneIndex
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import Genes
from aloft_core.model.two_stage import GeneTable
from aloft_core.terms import SCALE


def gene_table(
    index: GeneIndex,
    annotated: Iterable[Genes],
    groups: Mapping[str, str],
    prior: Array,
    contributions: Array,
    spread: Array,
) -> GeneTable:
    """A gene gets a row under its ID in the index, and under any other ID that the `annotated` genes have."""
    rows = index.rows_under_all_ids(annotated)
    ids = np.strings.encode(rows.index.to_numpy(str))
    order = np.argsort(ids)
    row = rows.to_numpy()[order]
    # The running totals are rounded, so that the rounded contributions still add up to the rounded scores.
    running = _as_integers(prior + np.pad(contributions, ((0, 0), (1, 0), (0, 0))).cumsum(axis=1))[row]
    return GeneTable(
        id=ids[order],
        scores=running[:, -1],
        spread=np.rint(spread[row] * SCALE).astype(np.int16),
        prior=_as_integers(prior),
        groups=np.array(list(groups)),
        meanings=np.array(list(groups.values())),
        moves=np.diff(running, axis=1),
    )


def _as_integers(scores: Array) -> Array:
    """Scores of the three classes, as whole numbers that add up to `SCALE`."""
    return np.asarray(np.diff(np.rint(scores.cumsum(axis=-1) * SCALE), prepend=0).astype(np.int16))
