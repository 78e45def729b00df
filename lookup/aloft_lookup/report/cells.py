"""The sample columns of a record as text, and which of them are not plainly homozygous for REF.

In a cohort few are, so they are found with array operations. For a family, plain Python is quicker.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, expand, find, offsets

MANY = 200
"""From this many samples on, arrays pay."""

_REFERENCE = (b"0/0\t", b"0|0\t", b"0/0:", b"0|0:")
"""The first four bytes of a homozygous reference cell, where GT comes first."""
_REFERENCE_WORDS = np.frombuffer(b"".join(_REFERENCE), "<u4")
_REFERENCE_STARTS = {start.rstrip() for start in _REFERENCE}
_TAB = ord("\t")

Chosen = tuple[list[int], list[bytes]]
"""Some samples, and the cell of each."""


class FewCells(NamedTuple):
    cells: list[bytes]
    begin_with_gt: bool

    def of_variants(self, wanted: Array) -> Chosen:
        """Of the samples in a mask."""
        reference = _REFERENCE_STARTS if self.begin_with_gt else ()
        return self.of_samples(n for n, cell in enumerate(self.cells) if cell[:4] not in reference and wanted[n])

    def of_samples(self, samples: Iterable[int]) -> Chosen:
        samples = list(samples)
        return samples, [self.cells[sample] for sample in samples]

    def shrunk(self) -> "FewCells":
        return self


class ManyCells(NamedTuple):
    text: bytes
    """Each cell is followed by a tab."""
    samples: Array
    bounds: Array
    """Where each cell begins in the text, and then where the last one ends."""
    variant_rows: Array

    def of_variants(self, wanted: Array) -> Chosen:
        return self._chosen(self.variant_rows[wanted[self.samples[self.variant_rows]]])

    def of_samples(self, samples: Iterable[int]) -> Chosen:
        rows = find(self.samples, np.fromiter(samples, np.int64))
        return self._chosen(rows[rows >= 0])

    def shrunk(self) -> "ManyCells":
        """Without the reference cells."""
        start, end = self.bounds[self.variant_rows], self.bounds[self.variant_rows + 1]
        text = np.frombuffer(self.text, np.uint8)[expand(start, end)[1]].tobytes()
        columns = self.samples[self.variant_rows], offsets(end - start), np.arange(len(start))
        return ManyCells(text, *(column.astype(np.int32) for column in columns))

    def _chosen(self, rows: Array) -> Chosen:
        text, bounds = self.text, zip(self.bounds[rows].tolist(), (self.bounds[rows + 1] - 1).tolist(), strict=True)
        return self.samples[rows].tolist(), [text[start:end] for start, end in bounds]


def cells_of(text: bytes, count: int, begin_with_gt: bool) -> FewCells | ManyCells | None:
    """From `count` cells or more, each followed by a tab. None if there are more, unless those are empty."""
    if count < MANY:
        *cells, surplus = text.split(b"\t", count)
        return None if surplus.strip() else FewCells(cells, begin_with_gt)
    data = np.frombuffer(text, np.uint8)
    if len(text) == 4 * count and (data.view("<u4") >> 24 == _TAB).all():
        # Every cell is like `0/1`, so there is no need to search for the tabs.
        bounds, first_bytes = _multiples(4, count + 1), data.view("<u4")
    else:
        bounds = np.append(0, np.flatnonzero(data == _TAB)[:count] + 1)
        if text[bounds[-1] :].strip():
            return None
        first_bytes = np.ndarray(len(text), "<u4", text + b"\t\t\t", strides=(1,))[bounds[:-1]]
    is_variant = np.ones(count, bool)
    for word in _REFERENCE_WORDS if begin_with_gt else ():
        is_variant &= first_bytes != word
    return ManyCells(text, _multiples(1, count), bounds, np.flatnonzero(is_variant))


@lru_cache(maxsize=2)
def _multiples(step: int, count: int) -> Array:
    return np.arange(count) * step
