"""Check that a source matches enough of the genes to be the right file."""

from aloft_builder.sources.manifest import UnusableSourceError
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import ORIGIN

_ENOUGH_GENES = 100
_LEAST_MATCHED = 0.25
"""On any real autosome, each source matches at least about two thirds of the genes."""


def require_match(source: str, matched: Array, models: GeneModels, has_name: Array) -> None:
    """Only named genes on autosomes count: several sources leave out the rest, and a custom genome may have none."""
    matched = matched[has_name & (models.genes.start < ORIGIN["X"])]
    if len(matched) >= _ENOUGH_GENES and matched.mean() < _LEAST_MATCHED:
        cause = f"it matches only {matched.sum():,} of {len(matched):,} genes"
        advice = f"Is it the right file, and whole? Or leave it out with --without {source}"
        raise UnusableSourceError(source, cause, f"{cause}. {advice}")
