"""Counting the regions of proteins that stretches of residues overlap."""

import numpy as np
import pytest

from aloft_core.genes.regions import RegionKind, Regions


@pytest.mark.parametrize("seed", range(20))
def test_nested_and_overlapping_regions_are_counted_as_a_plain_loop_counts_them(seed):
    chance, kinds = np.random.default_rng(seed), [RegionKind.PFAM, RegionKind.SMART]
    kind, protein, start = chance.choice(kinds, 60), chance.integers(0, 4, 60), chance.integers(0, 50, 60)
    end = start + chance.integers(1, 30, 60)
    regions = Regions.of(kind, protein, start, end, np.full(60, "domain"), np.ones((5, len(RegionKind)), bool))
    asked, first = chance.integers(0, 5, seed), chance.integers(0, 60, seed)
    last = first + chance.integers(0, 30, seed)
    expected = [
        sum(
            (k, p) == (RegionKind.PFAM, transcript) and max(a, s) < min(b, e)
            for k, p, s, e in zip(kind, protein, start, end, strict=True)
        )
        for transcript, a, b in zip(asked, first, last, strict=True)
    ]
    assert regions.count_overlapping(RegionKind.PFAM, asked, first, last).tolist() == expected
