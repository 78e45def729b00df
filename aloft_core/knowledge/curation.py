"""What curators say of each gene, source by source. `inheritance` draws the conclusions."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from aloft_core.arrays import Array, take


class Mode(IntEnum):
    """One bit for each thing that a source can say of a gene. A set of modes is a plain integer."""

    DOMINANT = 1
    """A disease of one autosomal copy, by any mechanism."""
    HAPLOINSUFFICIENT = 2
    RECESSIVE = 4
    """A disease of both copies, by any mechanism."""
    HEMIZYGOUS = 8
    """A disease of a gene on X or Y, or in the mitochondria."""
    X_DOMINANT = 16
    """Losing one of two copies on X causes disease."""
    HEMIZYGOUS_NOT_BY_LOSS = 32
    """A disease of a gene on X or Y, or in the mitochondria, whose product is altered but not absent."""
    RECESSIVE_LOSS = 64
    """Losing both copies causes disease."""
    SEMIDOMINANT = 128
    """A disease of one copy that is more severe with both."""


@dataclass(frozen=True)
class Curation:
    """One row for each gene of the gene models."""

    clingen_dosage: Array = field(default_factory=lambda: np.zeros(0, np.int16))
    clingen_validity: Array = field(default_factory=lambda: np.zeros(0, np.int16))
    g2p: Array = field(default_factory=lambda: np.zeros(0, np.int16))
    hpo: Array = field(default_factory=lambda: np.zeros(0, np.int16))
    """The `Mode`s that each source gives. Of ClinGen and G2P, only moderate evidence or better counts."""
    disease_text: Array = field(default_factory=lambda: np.zeros(0, np.uint8))
    """HPO's names of all genes' diseases, end to end, in UTF-8."""
    disease_start: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Where each gene's names begin, and then where the last gene's end."""
    curated: Array = field(default_factory=lambda: np.zeros(0, bool))
    """Whether any source that counts gives the gene a disease."""
    cluster_start: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    cluster_end: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """The loci between which truncations cause a dominant disease, though not by loss. Both are 0 in other genes."""

    def has_biallelic_disease(self, gene: Array) -> Array:
        """Whether any source gives each gene a recessive or semidominant disease, however little it counts."""
        modes = self.clingen_dosage[gene] | self.clingen_validity[gene] | self.g2p[gene] | self.hpo[gene]
        return np.asarray(modes.astype(np.int16) & (Mode.RECESSIVE | Mode.RECESSIVE_LOSS | Mode.SEMIDOMINANT) > 0)

    def listed_diseases(self, gene: Array) -> list[str]:
        """All that HPO lists for each gene, as one text."""
        spans = zip(self.disease_start[gene].tolist(), self.disease_start[gene + 1].tolist(), strict=True)
        return [self.disease_text[start:end].tobytes().decode() for start, end in spans]

    def diseases(self, gene: Array) -> Array:
        """The same where the gene is curated, and empty text elsewhere, since HPO also lists harmless traits."""
        names = np.full(len(gene), "", object)
        curated = take(self.curated, gene, False)
        names[curated] = self.listed_diseases(gene[curated])
        return names
