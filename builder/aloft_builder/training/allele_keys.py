"""The integer key of a single-base substitution, by which labels, frequencies and studies are joined."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from aloft_core.arrays import Array
from aloft_core.consequence.truncations import substitution_key
from aloft_core.consequence.variants import Variant
from aloft_core.genes.codons import BASES
from aloft_core.genes.genome import ORIGIN, SLOT
from aloft_core.genes.sequence import UNKNOWN, encode


def substitution_keys(variants: pd.DataFrame) -> Array:
    """The key of each row's `locus`, `ref` and `alt`, or -1 if it is not a single-base substitution."""
    bases = (variants[side].where(variants[side].isin(list(BASES)), "N") for side in ("ref", "alt"))
    ref, alt = (encode(side.to_numpy("S1")) for side in bases)
    keys = substitution_key(variants.locus.to_numpy(), ref, alt)
    return np.where((ref != UNKNOWN) & (alt != UNKNOWN) & (ref != alt), keys, -1)


def variant_keys(variants: Sequence[Variant]) -> Array:
    """The same for `Variant`s. One that is not on a primary contig is -1 too."""
    placed = [
        (ORIGIN[chrom] + pos - 1, ref, alt) if chrom in ORIGIN and 0 < pos <= SLOT else (0, "", "")
        for chrom, pos, ref, alt in variants
    ]
    return substitution_keys(pd.DataFrame(placed, columns=["locus", "ref", "alt"]))
