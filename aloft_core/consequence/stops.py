"""Single-base substitutions that turn a sense codon into a stop, found with array operations."""

from itertools import product

import numpy as np

from aloft_core.arrays import Array, begins_run, distinct, expand
from aloft_core.consequence.truncations import Outcomes, Truncations, key_bases, key_locus, substitution_key
from aloft_core.flags import Flag
from aloft_core.genes.codons import BASES, MITOCHONDRIAL_CODE, NUCLEAR_CODE, SELENOCYSTEINE, STOP, may_be_stop
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels, reading_key
from aloft_core.genes.sequence import COMPLEMENT, Sequence

_NUCLEAR, _SELENOPROTEIN, _MITOCHONDRIAL = range(3)
_CODES = (NUCLEAR_CODE, NUCLEAR_CODE, MITOCHONDRIAL_CODE)
_CODONS = ["".join(codon) for codon in product(BASES + "N", repeat=3)]
PLACE_VALUES = np.array([25, 5, 1])
"""A codon's number is the codes of its bases, read as digits in base 5."""

RESIDUE = np.array([[code.get(codon, "X") for codon in _CODONS] for code in _CODES])
"""By genetic code and codon, as are the next two: the amino acid of the reference."""
IS_STOP = RESIDUE == STOP
_MAY_BE_STOP = np.array([[may_be_stop(codon, code) for codon in _CODONS] for code in _CODES])
RESIDUE[_SELENOPROTEIN, _CODONS.index("TGA")] = SELENOCYSTEINE


def _substituted(codon: Array, base: Array, alt: Array) -> Array:
    return np.asarray(codon + (alt - codon // PLACE_VALUES[base] % 5) * PLACE_VALUES[base])


def _stop_making_substitutions() -> Array:
    code, codon, base, alt = np.indices((len(_CODES), len(_CODONS), 3, len(BASES)))
    new = _substituted(codon, base, alt)
    return np.asarray(IS_STOP[code, new] & (new != codon) & ~np.isin(RESIDUE[code, codon], [STOP, "X"]))


_MAKES_STOP = _stop_making_substitutions()
"""By genetic code, codon, base of the codon and new base."""


def _genetic_code(models: GeneModels, transcript: Array) -> Array:
    flags = models.transcripts.flags[transcript]
    special = [flags & Flag.MITOCHONDRIAL > 0, flags & Flag.SELENOPROTEIN > 0]
    return np.select(special, [_MITOCHONDRIAL, _SELENOPROTEIN], _NUCLEAR)


def on_strand(models: GeneModels, transcript: Array, base: Array) -> Array:
    """Turn bases of the genome's forward strand into the transcript's, or back."""
    return np.where(models.transcripts.strand[transcript] > 0, base, COMPLEMENT[base])


def _codon(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    first = models.transcripts.cds_start[transcript] + 3 * position
    a, b, c = (on_strand(models, transcript, sequence.codes(models.locus_at(transcript, first + i))) for i in range(3))
    return np.asarray(a * PLACE_VALUES[0] + b * PLACE_VALUES[1] + c)


def residues_at(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    """The reference amino acid at each position, in one letter."""
    return np.asarray(RESIDUE[_genetic_code(models, transcript), _codon(models, sequence, transcript, position)])


def all_codons(models: GeneModels, transcripts: Array) -> tuple[Array, Array]:
    """The transcript and position of every residue of these transcripts."""
    which, position = expand(np.zeros(len(transcripts), np.int64), models.transcripts.residues[transcripts])
    return transcripts[which], position


def stop_alleles(models: GeneModels, sequence: Sequence, transcripts: Array) -> Array:
    """The sorted keys of all substitutions that make a stop in any of these transcripts."""
    transcript, position = _distinct_codons(models, transcripts)
    codon = _codon(models, sequence, transcript, position)
    row, base, alt = np.nonzero(_MAKES_STOP[_genetic_code(models, transcript), codon])
    transcript = transcript[row]
    locus = models.locus_at(transcript, models.transcripts.cds_start[transcript] + 3 * position[row] + base)
    return distinct(substitution_key(locus, sequence.codes(locus), on_strand(models, transcript, alt)))


def _distinct_codons(models: GeneModels, transcripts: Array) -> tuple[Array, Array]:
    """As `all_codons`, but of an exon that another transcript reads the same way, only the codon at its end."""
    columns, exons = models.transcripts, models.exons
    which, exon = expand(columns.first_exon[transcripts], columns.first_exon[transcripts + 1])
    transcript = transcripts[which]
    origin, residues = models.coding_origin(transcript), columns.residues[transcript]
    # The codons that begin in each exon.
    first, end = (np.clip(-((origin - exons.before[edge]) // 3), 0, residues) for edge in (exon, exon + 1))
    locus = models.locus_at(transcript, columns.cds_start[transcript] + 3 * first)
    reading = locus * columns.strand[transcript], end - first, _genetic_code(models, transcript)
    order = np.lexsort(reading)
    repeats = order[~begins_run(*(column[order] for column in reading))]
    first[repeats] = np.maximum(first, end - 1)[repeats]
    which, position = expand(first, end)
    return transcript[which], position


def substitution_outcomes(models: GeneModels, sequence: Sequence, allele: Array) -> tuple[Outcomes, Array]:
    """What substitutions do within codons; and which of them change a splice site or a start codon instead.

    `variant` is the index into `allele`. Those that change a site or a start have no outcomes here.
    """
    locus, columns = key_locus(allele), models.transcripts
    variant, transcript = models.transcripts_over(locus, locus + 1)
    exon, into = models.exon_before(reading_key(transcript, columns.strand[transcript], locus[variant]))
    begun = exon >= columns.first_exon[transcript]
    variant, transcript, exon, into = variant[begun], transcript[begun], exon[begun], into[begun]
    past = into - models.exon_length(exon)
    to_next_exon = models.exons.key.take(exon + 1, mode="clip") - models.exons.key[exon] - into
    in_intron = (past >= 0) & (exon + 1 < columns.first_exon[transcript + 1])
    coding_offset = models.exons.before[exon] + into - models.coding_origin(transcript)
    is_coding = (past < 0) & (coding_offset >= 0) & (coding_offset < 3 * columns.residues[transcript])
    is_special = np.zeros(len(allele), bool)
    is_special[variant[in_intron & ((past < SPLICE_SITE) | (to_next_exon <= SPLICE_SITE))]] = True
    is_special[variant[is_coding & (coding_offset < 3) & columns.has_start[transcript]]] = True

    rows = np.flatnonzero(is_coding & ~is_special[variant])
    variant, transcript, (position, base) = variant[rows], transcript[rows], np.divmod(coding_offset[rows], 3)
    old = _codons_over(sequence, locus)[variant, (columns.strand[transcript] < 0).astype(int), base]
    split = np.flatnonzero((into[rows] < base) | (past[rows] > base - 3))
    old[split] = _codon(models, sequence, transcript[split], position[split])
    new = _substituted(old, base, on_strand(models, transcript, key_bases(allele)[2][variant]))
    code = _genetic_code(models, transcript)
    was, becomes = RESIDUE[code, old], np.where(IS_STOP[code, new], STOP, RESIDUE[code, new])

    stop = np.flatnonzero((becomes == STOP) & (was != STOP))
    offset = columns.cds_start[transcript[stop]] + coding_offset[rows[stop]]
    stops = Truncations.of_stops(models, variant[stop], transcript[stop], allele[variant[stop]], offset)
    unknown, missense = _MAY_BE_STOP[code, new], (becomes != was) & (becomes != STOP) & (becomes != "X")
    pairs = np.array([variant, transcript])
    return Outcomes(stops, pairs[:, unknown], pairs[:, missense]), np.flatnonzero(is_special)


def _codons_over(sequence: Sequence, locus: Array) -> Array:
    """By locus, strand and base of the codon: the codon of the genome that has the locus as that base."""
    window = sequence.codes(locus[:, None] + np.arange(-2, 3))
    strands = np.stack([window, COMPLEMENT[window[:, ::-1]]], axis=1).astype(np.int64)
    return np.asarray(sum(strands[..., 2 + n - np.arange(3)] * PLACE_VALUES[n] for n in range(3)))


def _possible_stops() -> Array:
    """By genetic code, base of the codon, old base and new base: whether any codon becomes a stop that way."""
    possible = np.zeros((3, 3, len(BASES), len(BASES)), bool)
    kind, codon, base, alt = np.nonzero(_MAKES_STOP)
    possible[kind, base, codon // PLACE_VALUES[base] % 5, alt] = True
    return possible


def known_stops(models: GeneModels, allele: Array) -> Truncations:
    """The truncations of substitutions that are known to make a stop, where there is no sequence to tell in what.

    A transcript is hit if the change could make a stop at that base of its codon, and it reads the same frame there
    as the gene's most preferred such transcript. `variant` is the index into `allele`.
    """
    variant, transcript, offset = models.coding_pairs(key_locus(allele))
    base = (offset - models.transcripts.cds_start[transcript]) % 3
    ref, alt = (on_strand(models, transcript, codes[variant]) for codes in key_bases(allele)[1:])
    rows = np.flatnonzero(_possible_stops()[_genetic_code(models, transcript), base, ref, alt])
    leads = begins_run(variant[rows], models.transcripts.gene[transcript[rows]])
    rows = rows[base[rows] == base[rows[leads]][np.cumsum(leads) - 1]]
    return Truncations.of_stops(models, variant[rows], transcript[rows], allele[variant[rows]], offset[rows])
