"""Which alleles could truncate a protein at all, told from coordinates with array operations.

These tests only ever rule an allele out. What it does is decided by `aloft_core`.
"""

from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, Spans
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.codons import NUCLEAR_CODE, STOP, reverse_complement
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels, reading_key
from aloft_core.genes.genome import ORIGIN
from aloft_core.genes.sequence import FLANK, UNKNOWN, Sequence, encode

_STEP = 8
_STOPS = [codon for codon, residue in NUCLEAR_CODE.items() if residue == STOP]
_IS_STOP = np.zeros((UNKNOWN + 1,) * 3, bool)
_IS_STOP[tuple(encode("".join([*_STOPS, *map(reverse_complement, _STOPS)]).encode()).reshape(-1, 3).T)] = True


class _Touched(NamedTuple):
    """For each stretch of loci: what it touches in any transcript."""

    edge: Array
    """An intron begins or ends inside it."""
    coding: Array
    exon: Array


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


def screen_substitutions(annotation: Annotation, locus: Array, alt: Array) -> tuple[Array, Array]:
    """For sorted loci and their new bases: which are on a splice site, and which others may make a stop."""
    at_edge, in_exon = _near_edges(annotation.models, locus)
    on_site, may_stop, inner = at_edge.copy(), at_edge.copy(), in_exon & ~at_edge
    on_site[at_edge] = annotation.models.on_splice_site(locus[at_edge])
    may_stop[inner] = _spells_a_stop(annotation.sequence, locus[inner], alt[inner])
    return on_site, may_stop & ~on_site


def screen_edits(annotation: Annotation, start: Array, end: Array, growth: Array) -> Array:
    """Whether each indel or MNV can be spelled so that it touches a coding sequence or a splice site."""
    start, end = _sliding_range(annotation.sequence, start, end, growth)
    reached = _touched(annotation.models, start - SPLICE_SITE, end + SPLICE_SITE)
    return np.asarray(reached.edge | reached.coding)


def may_harm(annotation: Annotation, start: Array, end: Array, is_breakend: Array) -> Array:
    """Whether each structural variant touches an exon or its splice sites, or is a break inside a gene."""
    # More than two flanks of stored sequence hold an exon, so the long ones need no walk through their genes.
    harms = annotation.sequence.spans.covered(start, end) > 2 * FLANK
    short = np.flatnonzero(~harms)
    harms[short] = _touched(annotation.models, start[short] - SPLICE_SITE, end[short] + SPLICE_SITE).exon
    breakends = np.flatnonzero(is_breakend)
    harms[breakends[annotation.models.genes_over(start[breakends], end[breakends])[0]]] = True
    return harms


def _near_edges(models: GeneModels, locus: Array) -> tuple[Array, Array]:
    """For sorted loci: whether each is within two bases of an edge of any exon, and whether it is in one."""
    first, last = (locus[0] - SPLICE_SITE, locus[-1] + SPLICE_SITE + 1) if len(locus) else (0, 0)
    genes = [np.searchsorted(models.genes.reach, first), np.searchsorted(models.genes.start, last)]
    exons = slice(*models.transcripts.first_exon[models.genes.first_transcript[genes]])
    starts, ends = np.sort(models.exons.start[exons]), np.sort(models.exons.end[exons])
    (begun, ended), (will_begin, will_end) = (
        (np.searchsorted(starts, at), np.searchsorted(ends, at))
        for at in (locus - SPLICE_SITE + 1, locus + SPLICE_SITE + 1)
    )
    return (begun < will_begin) | (ended < will_end), begun > ended


def _spells_a_stop(sequence: Sequence, locus: Array, alt: Array) -> Array:
    """Whether each new base makes a stop codon with its neighbours, in any frame and on either strand.

    Mitochondria have other stops, so nothing is ruled out there.
    """
    a, b, d, e = sequence.codes(locus[:, None] + [-2, -1, 1, 2]).T
    return np.asarray(_IS_STOP[a, b, alt] | _IS_STOP[b, alt, d] | _IS_STOP[alt, d, e] | (locus >= ORIGIN["MT"]))


def _touched(models: GeneModels, start: Array, end: Array) -> _Touched:
    which, transcript = models.transcripts_over(start, end)
    columns, strand = models.transcripts, models.transcripts.strand[transcript]
    keys = reading_key(transcript, strand, start[which]), reading_key(transcript, strand, end[which] - 1)
    first_part, first = _place(models, transcript, np.minimum(*keys))
    last_part, last = _place(models, transcript, np.maximum(*keys), past=1)
    cds = models.origin(transcript) + columns.cds_start[transcript]
    coding = (last > cds - columns.phase[transcript]) & (first < cds + 3 * columns.residues[transcript] + 3)
    edge, exon = first_part != last_part, first < last
    return _Touched(*(_any(which, holds, len(start)) for holds in (edge, exon & coding, exon)))


def _place(models: GeneModels, transcript: Array, key: Array, past: int = 0) -> tuple[Array, Array]:
    """For each `reading_key`: a number for its exon or intron, and how many bases of `Exons.before` lie before it."""
    first_exon = models.transcripts.first_exon
    exon = np.maximum(np.searchsorted(models.exons.key, key, side="right") - 1, first_exon[transcript])
    into, length = key - models.exons.key[exon], models.exon_length(exon)
    in_intron = (into >= length) & (exon + 1 < first_exon[transcript + 1])
    return 2 * exon + in_intron, models.exons.before[exon] + np.clip(into + past, 0, length)


def _sliding_range(sequence: Sequence, start: Array, end: Array, growth: Array) -> tuple[Array, Array]:
    """Bounds that hold every other spelling of each allele: an indel slides only where bases repeat at its length."""
    # The first copy of an insertion is not in the reference, so it is taken on trust.
    period, trusted = np.abs(growth), np.maximum(growth, 0)
    start, end = start - trusted, end + trusted
    return start - _repeats(sequence, start - 1, period, -1), end + _repeats(sequence, end, period, 1)


def _repeats(sequence: Sequence, locus: Array, period: Array, direction: int) -> Array:
    """For how many steps from each locus a base is the same as the one a period back."""
    steps, going = np.zeros(len(locus), np.int64), np.flatnonzero(period)
    while len(going):
        at = locus[going, None] + direction * (steps[going, None] + np.arange(_STEP))
        bases = sequence.codes(at)
        same = (bases == sequence.codes(at - direction * period[going, None])) & (bases != UNKNOWN)
        matching = np.where(same.all(axis=1), _STEP, same.argmin(axis=1))
        steps[going] += matching
        going = going[matching == _STEP]
    return steps


def _any(owner: Array, holds: Array, owners: int) -> Array:
    return np.asarray(np.bincount(owner[holds], minlength=owners) > 0)
