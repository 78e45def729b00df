"""Cross-fitting: a gene's feature is computed from the classes of the genes in the other inner folds alone.

Leave-one-out is not enough where many genes are alike, as those with no GO term are: the members of a class would all
get a slightly lower value than the rest, and a tree would find that.
"""

import numpy as np
from scipy import sparse

from aloft_core.arrays import Array

INNER_FOLDS = 20


def inner_folds(genes: int) -> Array:
    """The fold of each gene. These folds are unrelated to those of cross-validation."""
    return np.random.default_rng(0).permutation(genes) % INNER_FOLDS


def sum_outside_each_fold(weights: Array, in_class: Array, fold: Array) -> Array:
    """Folds by columns: the sum of a matrix's rows over the genes of the class in all other folds."""
    genes = np.flatnonzero(in_class)
    by_fold = sparse.csr_array((in_class[genes].astype(float), (fold[genes], genes)), (INNER_FOLDS, len(in_class)))
    inside = by_fold @ weights
    inside = inside.toarray() if sparse.issparse(inside) else inside
    return np.asarray(inside.sum(axis=0) - inside)
