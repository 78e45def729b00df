"""Single-base substitutions that turn a sense codon into a stop, found with array operations."""

from itertools import product
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run, distinct, expand
from aloft_core.consequence.truncations import Outcomes, Truncations, key_bases, key_locus, substitution_key
from aloft_core.flags import Flag
from aloft_core.genes.codons import (
    BASES,
    MITOCHONDRIAL_CODE,
    NUCLEAR_CODE,
    SELENOCYSTEINE,
    STOP,
    may_be_stop,
    reverse_complement,
)
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels, reading_key
from aloft_core.genes.sequence import COMPLEMENT, Sequence

_CODONS_AT_ONCE = 200_000
_NUCLEAR, _SELENOPROTEIN, _MITOCHONDRIAL = range(3)
_CODES = (NUCLEAR_CODE, NUCLEAR_CODE, MITOCHONDRIAL_CODE)
_CODONS = ["".join(codon) for codon in product(BASES + "N", repeat=3)]
_PLACE_VALUES = np.array([25, 5, 1])
_REVERSE_COMPLEMENT = np.array([_CODONS.index(reverse_complement(codon)) for codon in _CODONS], np.uint8)
"""Of each codon, by its number in `codon_numbers`."""

_RESIDUE = np.array([[code.get(codon, "X") for codon in _CODONS] for code in _CODES])
"""By genetic code and codon, as are the next two: the amino acid of the reference."""
_IS_STOP = _RESIDUE == STOP
_MAY_BE_STOP = np.array([[may_be_stop(codon, code) for codon in _CODONS] for code in _CODES])
_RESIDUE[_SELENOPROTEIN, _CODONS.index("TGA")] = SELENOCYSTEINE
NUCLEAR_RESIDUE = _RESIDUE[_NUCLEAR]


def _base_of(codon: Array, base: Array) -> Array:
    """The code of the first (0), second (1) or third (2) base of each codon."""
    return np.asarray(codon // _PLACE_VALUES[base] % 5)


def _substituted(codon: Array, base: Array, alt: Array) -> Array:
    return np.asarray(codon + (alt - _base_of(codon, base)) * _PLACE_VALUES[base])


def _stop_making_substitutions() -> Array:
    code, codon, base, alt = np.indices((len(_CODES), len(_CODONS), 3, len(BASES)))
    new = _substituted(codon, base, alt)
    return np.asarray(_IS_STOP[code, new] & (new != codon) & ~np.isin(_RESIDUE[code, codon], [STOP, "X"]))


_MAKES_STOP = _stop_making_substitutions()
"""By genetic code, codon, base of the codon and new base."""
_ONE_BASE_FROM_STOP = np.asarray(_MAKES_STOP.any(axis=(2, 3)))


def _genetic_code(models: GeneModels, transcript: Array) -> Array:
    flags = models.transcripts.flags[transcript]
    nuclear = np.where(flags & Flag.SELENOPROTEIN > 0, _SELENOPROTEIN, _NUCLEAR)
    return np.where(flags & Flag.MITOCHONDRIAL > 0, _MITOCHONDRIAL, nuclear)


def on_strand(models: GeneModels, transcript: Array, base: Array) -> Array:
    """Turn bases of the genome's forward strand into the transcript's, or back."""
    return np.where(models.transcripts.strand[transcript] > 0, base, COMPLEMENT[base])


def _codon(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    """The number of the codon at each position. Its bases are read together, unless an intron splits it."""
    exons = models.exons
    offset = models.transcripts.cds_start[transcript] + 3 * position
    exon = models.exon_at(transcript, offset)
    forward = models.transcripts.strand[transcript] > 0
    start = exons.start[exon]
    end = exons.end[exon]
    into_exon = models.origin(transcript) + offset - exons.before[exon]
    codon = codon_numbers(*sequence.windows(np.where(forward, start + into_exon, end - into_exon - 3), 3))
    codon = np.where(forward, codon, _REVERSE_COMPLEMENT[codon])
    if len(split := np.flatnonzero(into_exon + 3 > end - start)):
        loci = models.locus_at(transcript[split], offset[split] + np.arange(3)[:, None])
        codon[split] = codon_numbers(*on_strand(models, transcript[split], sequence.codes(loci)))
    return codon


def codon_numbers(first: Array, second: Array, third: Array) -> Array:
    """A codon's number is the codes of its bases, read as digits in base 5."""
    return np.asarray(25 * first + 5 * second + third)


def residues_at(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    """The reference amino acid at each position, in one letter."""
    return np.asarray(_RESIDUE[_genetic_code(models, transcript), _codon(models, sequence, transcript, position)])


def all_codons(models: GeneModels, transcripts: Array) -> tuple[Array, Array]:
    """The transcript and position of every residue of these transcripts."""
    which, position = expand(np.zeros(len(transcripts), np.int64), models.transcripts.residues[transcripts])
    return transcripts[which], position


def stop_alleles(models: GeneModels, sequence: Sequence, transcripts: Array) -> Array:
    """The sorted keys of all substitutions that make a stop in any of these transcripts."""
    transcript, position, codon = _distinct_codons(models, sequence, transcripts)
    code = _genetic_code(models, transcript)
    near = np.flatnonzero(_ONE_BASE_FROM_STOP[code, codon])
    row, base, alt = np.nonzero(_MAKES_STOP[code[near], codon[near]])
    transcript = transcript[near[row]]
    position = position[near[row]]
    locus = models.locus_at(transcript, models.transcripts.cds_start[transcript] + 3 * position + base)
    return distinct(substitution_key(locus, sequence.codes(locus), on_strand(models, transcript, alt)))


def with_internal_stop(models: GeneModels, sequence: Sequence) -> Array:
    """The transcripts that have a stop codon among their residues."""
    transcripts = models.transcripts
    found = []
    for batch in np.array_split(np.arange(len(transcripts.id)), transcripts.residues.sum() // _CODONS_AT_ONCE + 1):
        transcript, position, codon = _distinct_codons(models, sequence, batch)
        is_stop = _RESIDUE[_genetic_code(models, transcript), codon] == STOP
        transcript = transcript[is_stop]
        position = position[is_stop]
        found.append(models.locus_at(transcript, transcripts.cds_start[transcript] + 3 * position))
    # Other transcripts may share these codons.
    _, transcript, offset = models.coding_pairs(distinct(np.concatenate(found)))
    position = (offset - transcripts.cds_start[transcript]) // 3
    return distinct(transcript[residues_at(models, sequence, transcript, position) == STOP])


def _distinct_codons(models: GeneModels, sequence: Sequence, transcripts: Array) -> tuple[Array, Array, Array]:
    """As `all_codons`, with each codon's number and fewer repeats, in no order.

    Where transcripts read an exon the same way, all but one give only its last codon, which may span the junction.
    """
    columns = models.transcripts
    exons = models.exons
    which, exon = expand(columns.first_exon[transcripts], columns.first_exon[transcripts + 1])
    transcript = transcripts[which]
    origin = models.coding_origin(transcript)
    residues = columns.residues[transcript]
    # The codons that begin in each exon.
    first, end = (np.clip(-((origin - exons.before[edge]) // 3), 0, residues) for edge in (exon, exon + 1))
    locus = models.locus_at(transcript, columns.cds_start[transcript] + 3 * first)
    reading = locus * columns.strand[transcript], end - first, _genetic_code(models, transcript)
    order = np.lexsort(reading)
    repeats = order[~begins_run(*(column[order] for column in reading))]
    first[repeats] = np.maximum(first, end - 1)[repeats]
    # All but the last of an exon's codons lie wholly in it, and are read as one stretch.
    length = 3 * np.maximum(end - 1 - first, 0)
    is_reverse = columns.strand[transcript] < 0
    start = np.where(is_reverse, locus + 1 - length, locus)
    inner = codon_numbers(*sequence.stretches(start, start + length, is_reverse).reshape(-1, 3).T)
    which, position = expand(first, end - 1)
    of_last = transcript[first < end]
    last = end[first < end] - 1
    codon = np.append(inner, _codon(models, sequence, of_last, last))
    return np.append(transcript[which], of_last), np.append(position, last), codon


def substitution_outcomes(models: GeneModels, sequence: Sequence, allele: Array) -> tuple[Outcomes, Array]:
    """What substitutions do within codons; and which of them change a splice site or a start codon instead.

    `variant` is the index into `allele`. Those that change a site or a start have no outcomes here.
    """
    locus = key_locus(allele)
    (_, _, alt) = key_bases(allele)
    (variant, transcript, coding_offset, spans_junction), at_site_or_start = _located(models, locus)
    position, base = np.divmod(coding_offset, 3)
    is_reverse = models.transcripts.strand[transcript] < 0
    is_new = begins_run(variant)
    old = _codons_over(sequence, locus[variant[is_new]])[is_reverse.astype(int), base, np.cumsum(is_new) - 1]
    old[spans_junction] = _codon(models, sequence, transcript[spans_junction], position[spans_junction])
    new = _substituted(old, base, on_strand(models, transcript, alt[variant]))
    code = _genetic_code(models, transcript)
    was = _RESIDUE[code, old]
    becomes = np.where(_IS_STOP[code, new], STOP, _RESIDUE[code, new])

    stop = np.flatnonzero((becomes == STOP) & (was != STOP))
    offset = models.transcripts.cds_start[transcript[stop]] + coding_offset[stop]
    stops = Truncations.of_stops(models, variant[stop], transcript[stop], allele[variant[stop]], offset)
    unknown = _MAY_BE_STOP[code, new]
    missense = (becomes != was) & (becomes != STOP) & (becomes != "X")
    pairs = np.array([variant, transcript])
    return Outcomes(stops, pairs[:, unknown], pairs[:, missense]), at_site_or_start


class _InCodons(NamedTuple):
    """Loci, each with a transcript that has it in a sense codon."""

    variant: Array
    transcript: Array
    coding_offset: Array
    spans_junction: Array
    """Whether an intron splits the codon."""


def _located(models: GeneModels, locus: Array) -> tuple[_InCodons, Array]:
    """Where loci lie in codons; and, in place of that, which are in a splice site or start codon of any transcript."""
    transcripts = models.transcripts
    exons = models.exons
    variant, transcript = models.transcripts_over(locus, locus + 1)
    exon, into_exon = models.exon_before(reading_key(transcript, transcripts.strand[transcript], locus[variant]))
    begun = exon >= transcripts.first_exon[transcript]
    variant = variant[begun]
    transcript = transcript[begun]
    exon = exon[begun]
    into_exon = into_exon[begun]

    past_exon = into_exon - models.exon_length(exon)
    to_next_exon = exons.key.take(exon + 1, mode="clip") - exons.key[exon] - into_exon
    in_intron = (past_exon >= 0) & (exon + 1 < transcripts.first_exon[transcript + 1])
    in_splice_site = in_intron & ((past_exon < SPLICE_SITE) | (to_next_exon <= SPLICE_SITE))
    coding_offset = exons.before[exon] + into_exon - models.coding_origin(transcript)
    in_codon = (past_exon < 0) & (coding_offset >= 0) & (coding_offset < 3 * transcripts.residues[transcript])
    in_start_codon = in_codon & (coding_offset < 3) & transcripts.has_start[transcript]
    at_site_or_start = np.zeros(len(locus), bool)
    at_site_or_start[variant[in_splice_site | in_start_codon]] = True

    rows = np.flatnonzero(in_codon & ~at_site_or_start[variant])
    base = coding_offset[rows] % 3
    spans_junction = (into_exon[rows] < base) | (past_exon[rows] > base - 3)
    in_codons = _InCodons(variant[rows], transcript[rows], coding_offset[rows], spans_junction)
    return in_codons, np.flatnonzero(at_site_or_start)


def _codons_over(sequence: Sequence, locus: Array) -> Array:
    """By strand, base of the codon and locus: the codon of the genome that has the locus as that base."""
    window = sequence.windows(locus - 2, 5)
    forward = np.array([codon_numbers(*window[2 - base : 5 - base]) for base in range(3)])
    return np.array([forward, _REVERSE_COMPLEMENT[forward[::-1]]])


def _possible_stops() -> Array:
    """By genetic code, base of the codon, old base and new base: whether any codon becomes a stop that way."""
    possible = np.zeros((len(_CODES), 3, len(BASES), len(BASES)), bool)
    code, codon, base, alt = np.nonzero(_MAKES_STOP)
    possible[code, base, _base_of(codon, base), alt] = True
    return possible


def known_stops(models: GeneModels, allele: Array) -> Truncations:
    """The truncations of substitutions that are known to make a stop, where the codon itself is unknown.

    A transcript is hit if the change could make a stop at that base of its codon, and it reads the same frame there
    as the gene's most preferred such transcript. `variant` is the index into `allele`.
    """
    variant, transcript, offset = models.coding_pairs(key_locus(allele))
    base = (offset - models.transcripts.cds_start[transcript]) % 3
    ref, alt = (on_strand(models, transcript, codes[variant]) for codes in key_bases(allele)[1:])
    rows = np.flatnonzero(_possible_stops()[_genetic_code(models, transcript), base, ref, alt])
    is_preferred = begins_run(variant[rows], models.transcripts.gene[transcript[rows]])
    preferred = rows[is_preferred][np.cumsum(is_preferred) - 1]
    rows = rows[base[rows] == base[preferred]]
    return Truncations.of_stops(models, variant[rows], transcript[rows], allele[variant[rows]], offset[rows])
