"""Parts of the genes, for features that read the marks of the other parts alone.

Leaving out only a gene's own mark is not enough where many genes are alike, as those with no GO term are: the marked
ones would all get a slightly lower value than the rest, and a tree would find that.
"""

import numpy as np
from scipy import sparse

from aloft_core.arrays import Array

PARTS = 20


def parts_of(genes: int) -> Array:
    return np.random.default_rng(0).permutation(genes) % PARTS


def outside_each_part(weights: Array, marked: Array, part: Array) -> Array:
    """Parts by columns: the sum of a matrix's rows over the marked genes of all other parts."""
    genes = np.flatnonzero(marked)
    inside = sparse.csr_array((marked[genes].astype(float), (part[genes], genes)), (PARTS, len(marked))) @ weights
    inside = inside.toarray() if sparse.issparse(inside) else inside
    return np.asarray(inside.sum(axis=0) - inside)
