"""How much a gene resembles the other genes of some kind, by kernel ridge regression that leaves the gene out."""

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular

from aloft_core.arrays import Array

_LANDMARKS = 600
"""Genes that all others are compared with (Nystrom's approximation)."""
_PENALTY = 2.0
_PROFILE_WEIGHT = 0.85
"""Of all tissues together, against all other traits together, of which there are about twenty."""


class Resemblance:
    def __init__(self, traits: pd.DataFrame, expression: pd.DataFrame) -> None:
        """From a row for each gene in both tables. A trait counts by its rank, and a missing one as the median."""
        points = np.hstack([traits.rank(pct=True).fillna(0.5), _PROFILE_WEIGHT * _profile(expression)])
        step = max(len(points) // _LANDMARKS, 1)
        squares = (points**2).sum(axis=1)
        distance = squares[:, None] + squares[::step] - 2 * points @ points[::step].T
        kernel = np.exp(-distance / (distance[::step].mean() or 1))
        gram = kernel.T @ kernel + _PENALTY * kernel[::step] + 1e-6 * np.eye(kernel.shape[1])
        self._basis = solve_triangular(cholesky(gram, lower=True), kernel.T, lower=True)
        self._leverage = np.einsum("ij,ij->j", self._basis, self._basis)

    def to(self, marked: Array) -> Array:
        """For each gene, about the share of the genes like it that are marked. Its own mark plays no part."""
        fitted = (self._basis @ marked) @ self._basis
        return np.asarray(np.clip((fitted - self._leverage * marked) / (1 - self._leverage), 0, 1).round(5))


def _profile(tpm: pd.DataFrame) -> Array:
    """Where a gene is expressed, whatever its level: a point at most 1 from the origin, however many tissues."""
    level = pd.DataFrame(np.log1p(tpm))
    centred = level.sub(level.mean(axis=1), axis=0)
    return np.asarray(centred.div((centred.std(axis=1) + 0.2) * np.sqrt(tpm.shape[1]), axis=0).fillna(0))
