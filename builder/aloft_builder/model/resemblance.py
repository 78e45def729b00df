"""How much a gene resembles the other genes of some class, by ridge regression that leaves the gene out."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular

from aloft_builder.model.cross_fitting import outside_each_part, parts_of
from aloft_core.arrays import Array


class Resemblance:
    def __init__(self, design: Array, penalty: Array, among: Array | None = None) -> None:
        """From a row for each gene. Only the genes `among` are learned from, which by default are all."""
        learned = design if among is None else design[among]
        self._basis = solve_triangular(cholesky(learned.T @ learned + penalty, lower=True), design.T, lower=True)
        self._leverage = np.einsum("ij,ij->j", self._basis, self._basis)

    @classmethod
    def linear(cls, points: Array, penalty: float, among: Array | None = None) -> Self:
        design = np.column_stack([points, np.ones(len(points))])
        return cls(design, penalty * np.eye(design.shape[1]), among)

    @classmethod
    def by_kernel(cls, points: Array, penalty: float, landmarks: int) -> Self:
        """With a Gaussian kernel. Every gene is compared with about so many others (Nystrom's approximation)."""
        step = max(len(points) // landmarks, 1)
        squares = (points**2).sum(axis=1)
        distance = squares[:, None] + squares[::step] - 2 * points @ points[::step].T
        kernel = np.exp(-distance / (distance[::step].mean() or 1))
        return cls(kernel, penalty * kernel[::step] + 1e-6 * np.eye(kernel.shape[1]))

    def to(self, marked: Array, among: Array | bool = True) -> Array:
        """For each gene, about the share of the genes like it that are marked. Its own mark plays no part."""
        fitted, own = (self._basis @ marked) @ self._basis, self._leverage * among
        return np.asarray(((fitted - own * marked) / (1 - own)).round(5))

    def to_other_parts(self, marked: Array) -> Array:
        """The same where many genes have equal points, from the marks of the other parts alone."""
        part, fitted = parts_of(len(marked)), np.empty(len(marked))
        for each, coefficients in enumerate(outside_each_part(self._basis.T, marked, part)):
            fitted[part == each] = self._basis.T[part == each] @ coefficients
        return fitted.round(5)


def expression_profile(tpm: pd.DataFrame) -> Array:
    """Where a gene is expressed, whatever its level: a point at most 1 from the origin, however many tissues."""
    level = pd.DataFrame(np.log1p(tpm))
    centred = level.sub(level.mean(axis=1), axis=0)
    return np.asarray(centred.div((centred.std(axis=1) + 0.2) * np.sqrt(tpm.shape[1]), axis=0).fillna(0))
