"""How much a gene resembles the other genes of some class, by ridge regression that leaves the gene out."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular

from aloft_builder.training.cross_fitting import inner_folds, sum_outside_each_fold
from aloft_core.arrays import Array


class Resemblance:
    def __init__(self, design: Array, penalty: Array, among: Array | None = None) -> None:
        """`design` has a row for each gene. The fit uses only the genes `among`, which by default are all."""
        learned = design if among is None else design[among]
        self._basis = solve_triangular(cholesky(learned.T @ learned + penalty, lower=True), design.T, lower=True)
        self._leverage = np.einsum("ij,ij->j", self._basis, self._basis)

    @classmethod
    def linear(cls, points: Array, penalty: float, among: Array | None = None) -> Self:
        design = np.column_stack([points, np.ones(len(points))])
        return cls(design, penalty * np.eye(design.shape[1]), among)

    @classmethod
    def by_kernel(cls, points: Array, penalty: float, landmarks: int) -> Self:
        """Kernel ridge regression with a Gaussian kernel, by Nystrom's approximation on about `landmarks` genes."""
        step = max(len(points) // landmarks, 1)
        squares = (points**2).sum(axis=1)
        distance = squares[:, None] + squares[::step] - 2 * points @ points[::step].T
        kernel = np.exp(-distance / (distance[::step].mean() or 1))
        return cls(kernel, penalty * kernel[::step] + 1e-6 * np.eye(kernel.shape[1]))

    def leave_one_out(self, in_class: Array, among: Array | bool = True) -> Array:
        """Each gene's leave-one-out prediction: about the share of the genes like it that are in the class."""
        fitted = (self._basis @ in_class) @ self._basis
        leverage = self._leverage * among
        return np.asarray(((fitted - leverage * in_class) / (1 - leverage)).round(5))

    def cross_fitted(self, in_class: Array) -> Array:
        """The same by cross-fitting, for where many genes have equal points."""
        fold = inner_folds(len(in_class))
        fitted = np.empty(len(in_class))
        for each, coefficients in enumerate(sum_outside_each_fold(self._basis.T, in_class, fold)):
            fitted[fold == each] = self._basis.T[fold == each] @ coefficients
        return fitted.round(5)


def expression_profile(tpm: pd.DataFrame) -> Array:
    """Each gene's log TPM, standardised across tissues, and scaled to a length of at most 1."""
    level = pd.DataFrame(np.log1p(tpm))
    centred = level.sub(level.mean(axis=1), axis=0)
    return np.asarray(centred.div((centred.std(axis=1) + 0.2) * np.sqrt(tpm.shape[1]), axis=0).fillna(0))
