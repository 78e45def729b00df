"""What is known of single alleles: ClinVar's assertions, and numbers such as frequency."""

from dataclasses import dataclass, field

import numpy as np

from aloft_core.arrays import Array, find, take


@dataclass(frozen=True)
class AlleleValues:
    """One number for each of some alleles."""

    key: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Sorted `allele_key`s."""
    value: Array = field(default_factory=lambda: np.zeros(0, np.float32))

    def of(self, allele: Array) -> Array:
        return take(self.value, find(self.key, allele), np.nan)


@dataclass(frozen=True)
class ClinVar:
    """ClinVar's assertions on alleles that may truncate a protein."""

    key: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Sorted `allele_key`s."""
    variation_id: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    significance: Array = field(default_factory=lambda: np.zeros(0, np.int16))
    """An index into `significances`."""
    significances: Array = field(default_factory=lambda: np.zeros(0, str))
    stars: Array = field(default_factory=lambda: np.zeros(0, np.int8))
    pathogenic: Array = field(default_factory=lambda: np.zeros(0, bool))
    """Pathogenic or likely pathogenic, with criteria and no conflict."""

    def significance_of(self, row: Array) -> Array:
        """The assertion in each row, and empty text for row -1."""
        return take(self.significances, take(self.significance, row, -1), "")
