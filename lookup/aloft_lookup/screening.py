"""Which alleles could truncate a protein at all, told from coordinates with array operations.

These tests only ever rule an allele out. What it does is decided by `aloft_core`.
"""

from typing import NamedTuple

import numpy as np

from aloft_core.annotation import Annotation
from aloft_core.arrays import Array, Spans
from aloft_core.gene_models import GeneModels, reading_key
from aloft_core.sequence import FLANK, UNKNOWN, Sequence

SITE = 2
"""Bases of a splice site."""
_STEP = 8


class Touched(NamedTuple):
    """For each stretch of loci: what it touches in any transcript."""

    edge: Array
    """An exon begins or ends inside it."""
    coding: Array
    exon: Array


def overlaps(spans: Spans, start: Array, end: Array) -> Array:
    """Whether each stretch overlaps a span."""
    if not len(start):
        return np.zeros(0, bool)
    # The records of a sorted file lie close together, and a search among the few spans there is quick.
    near = slice(np.searchsorted(spans.end, start.min()), np.searchsorted(spans.start, end.max()))
    begins = np.append(spans.start[near], np.iinfo(np.int64).max)
    return np.asarray(begins[np.searchsorted(spans.end[near], start, side="right")] < end)


def touched(models: GeneModels, start: Array, end: Array) -> Touched:
    which, transcript = models.transcripts_over(start, end)
    columns, strand = models.transcripts, models.transcripts.strand[transcript]
    keys = reading_key(transcript, strand, start[which]), reading_key(transcript, strand, end[which] - 1)
    (exon, first), (last_exon, last) = _exon_before(models, np.minimum(*keys)), _exon_before(models, np.maximum(*keys))
    length = models.exon_length(exon)
    inside = (first >= 0) & (first < length)
    edge = (exon != last_exon) | inside & (last >= length)
    into_cds = models.exons.before[exon] - models.origin(transcript) - columns.cds_start[transcript]
    coding = (into_cds + last >= -columns.phase[transcript]) & (into_cds + first < 3 * columns.residues[transcript] + 3)
    return Touched(*(_any(which, holds, len(start)) for holds in (edge, inside & coding, inside | edge)))


def may_harm(annotation: Annotation, start: Array, end: Array, is_breakend: Array) -> Array:
    """Whether each structural variant touches an exon or its splice sites, or is a break inside a gene."""
    # More than two flanks of stored sequence hold an exon, so the long ones need no walk through their genes.
    harms = annotation.sequence.spans.covered(start, end) > 2 * FLANK
    short = np.flatnonzero(~harms)
    harms[short] = touched(annotation.models, start[short] - SITE, end[short] + SITE).exon
    breakends = np.flatnonzero(is_breakend)
    harms[breakends[annotation.models.genes_over(start[breakends], end[breakends])[0]]] = True
    return harms


def sliding_range(sequence: Sequence, start: Array, end: Array, growth: Array) -> tuple[Array, Array]:
    """Bounds that hold every other spelling of each allele: an indel slides only where bases repeat at its length."""
    period = np.abs(growth)
    left, right = _repeats(sequence, start - 1, period, -1), _repeats(sequence, end, period, 1)
    return start - period - left, end + period + right


def _repeats(sequence: Sequence, locus: Array, period: Array, direction: int) -> Array:
    """For how many steps from each locus a base is the same as the one a period further on."""
    steps, going = np.zeros(len(locus), np.int64), np.flatnonzero(period)
    while len(going):
        at = locus[going, None] + direction * (steps[going, None] + np.arange(_STEP))
        bases = sequence.codes(at)
        same = (bases == sequence.codes(at + direction * period[going, None])) & (bases != UNKNOWN)
        matching = np.where(same.all(axis=1), _STEP, same.argmin(axis=1))
        steps[going] += matching
        going = going[matching == _STEP]
    return steps


def _exon_before(models: GeneModels, key: Array) -> tuple[Array, Array]:
    """The last exon that begins at or before each `reading_key`, and how far before."""
    exon = np.searchsorted(models.exons.key, key, side="right") - 1
    return exon, key - models.exons.key[exon]


def _any(owner: Array, holds: Array, owners: int) -> Array:
    return np.asarray(np.bincount(owner[holds], minlength=owners) > 0)
