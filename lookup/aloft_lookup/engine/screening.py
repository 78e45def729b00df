"""Which records lie near enough to an exon to be worth the engine's time."""

import numpy as np

from aloft_core.arrays import Array, Spans
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import SPLICE_SITE


def overlaps(spans: Spans, start: Array, end: Array) -> Array:
    """Whether each stretch overlaps a span."""
    if not len(start):
        return np.zeros(0, bool)
    # The records of a sorted file lie close together, and a search among the few spans there is quick.
    near = slice(np.searchsorted(spans.end, start.min()), np.searchsorted(spans.start, end.max()))
    begins = np.append(spans.start[near], np.iinfo(np.int64).max)
    if (start[1:] < start[:-1]).any():
        return np.asarray(begins[np.searchsorted(spans.end[near], start, side="right")] < end)
    ahead_of_each = np.diff(np.searchsorted(start, spans.end[near]), prepend=0, append=len(start))
    return np.asarray(np.repeat(begins, ahead_of_each) < end)


def may_harm(annotation: Annotation, start: Array, end: Array, is_breakend: Array) -> Array:
    """Whether each structural variant touches an exon or its splice sites, or is a break inside a gene."""
    harms = overlaps(annotation.models.exonic, start - SPLICE_SITE, end + SPLICE_SITE)
    breakends = np.flatnonzero(is_breakend)
    harms[breakends[annotation.models.genes_over(start[breakends], end[breakends])[0]]] = True
    return harms
