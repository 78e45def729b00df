"""A gene's diseases, and every question about them. It needs no NumPy, so that a stored stop is worded quickly."""

from typing import Any, NamedTuple

from aloft_core.flags import Flag
from aloft_core.terms import Inheritance


def loss_causes_disease(inheritance: Any, flags: Any) -> Any:
    """Whether a gene's loss is curated to cause disease, in any mode. It takes one gene's values, or arrays of them.

    >>> loss_causes_disease("recessive", 0), loss_causes_disease("", Flag.MODE_UNSETTLED), loss_causes_disease("", 0)
    (True, True, False)
    """
    return (inheritance != Inheritance.UNKNOWN.value) | (flags & Flag.MODE_UNSETTLED > 0)


def has_recessive_disease(inheritance: Any, flags: Any) -> Any:
    """For one gene or for arrays."""
    is_autosomal = (inheritance == Inheritance.RECESSIVE.value) | (inheritance == Inheritance.BOTH.value)
    return is_autosomal | (inheritance == Inheritance.X_LINKED.value) | (flags & Flag.MODE_UNSETTLED > 0)


def has_disease(inheritance: Any, flags: Any, is_curated: Any) -> Any:
    """By any mechanism. For one gene or for arrays."""
    return is_curated | loss_causes_disease(inheritance, flags) | (flags & Flag.OTHER_DOMINANT_DISEASE > 0)


class Gene(NamedTuple):
    number: int = -1
    """Its index in the gene models, or -1 for an allele outside all genes."""
    symbol: str = ""
    id: str = ""
    inheritance: str | None = None
    """How its loss causes disease."""
    flags: int = 0
    diseases: str | None = None
    is_curated: bool = False
    has_biallelic_disease: bool = False
    """Some source gives it a recessive or semidominant disease, even if `inheritance` does not follow that source."""

    @property
    def is_haploinsufficient(self) -> bool:
        is_dominant = self.inheritance in (Inheritance.DOMINANT, Inheritance.BOTH)
        return is_dominant or bool(self.flags & Flag.X_LINKED_DOMINANT)

    @property
    def is_only_haploinsufficient(self) -> bool:
        return self.inheritance == Inheritance.DOMINANT and not self.has_biallelic_disease

    @property
    def has_other_dominant_disease(self) -> bool:
        """One that is not shown to come from loss."""
        return bool(self.flags & Flag.OTHER_DOMINANT_DISEASE)

    @property
    def has_recessive_disease(self) -> bool:
        return bool(has_recessive_disease(self.inheritance, self.flags))

    @property
    def loss_causes_disease(self) -> bool:
        return bool(loss_causes_disease(self.inheritance or "", self.flags))

    @property
    def has_disease(self) -> bool:
        return bool(has_disease(self.inheritance or "", self.flags, self.is_curated))
