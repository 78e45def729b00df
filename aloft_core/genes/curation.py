"""What curators say of each gene."""

from dataclasses import dataclass, field

import numpy as np

from aloft_core.arrays import Array


@dataclass(frozen=True)
class Curation:
    """One row for each gene of the gene models, or none in a release of format 1."""

    disease_text: Array = field(default_factory=lambda: np.zeros(0, np.uint8))
    """HPO's names of all genes' diseases, end to end, in UTF-8."""
    disease_start: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Where each gene's names begin, and then where the last gene's end."""

    def diseases(self, gene: Array) -> Array:
        """The names of each gene's diseases as one text, which is empty if it has none."""
        if not len(self.disease_start):
            return np.full(len(gene), "", object)
        spans = zip(self.disease_start[gene].tolist(), self.disease_start[gene + 1].tolist(), strict=True)
        return np.array([self.disease_text[start:end].tobytes().decode() for start, end in spans], object)
