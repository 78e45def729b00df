"""Insertions and deletions inside an exon, with array operations. Nine in ten coding indels are of this kind.

This is a short cut for `transcriptome.consequence_of`, which takes all that is left over here.
"""

from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, Spans, distinct, expand
from aloft_core.consequence.alleles import Bases
from aloft_core.consequence.edits import Edits
from aloft_core.consequence.stops import IS_STOP, PLACE_VALUES, RESIDUE
from aloft_core.consequence.truncations import NO_STOP, Outcomes, Truncations, indel_keys
from aloft_core.flags import Flag
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels, reading_key
from aloft_core.genes.sequence import COMPLEMENT, UNKNOWN, Sequence
from aloft_core.terms import Consequence

LONGEST = 19
"""A longer insertion may be a copy of an exon."""
_OWN_CODE = Flag.MITOCHONDRIAL | Flag.SELENOPROTEIN | Flag.INTERNAL_STOP
_RESIDUE, _IS_STOP = RESIDUE[0], IS_STOP[0]
_FIRST_LOOK = 150
"""Bases after an indel in which its stop is sought first. Nine in ten are that near."""
_SYNONYMOUS_CODONS = 8
"""The most that are read past in search of the first residue that changes."""


def aligned_indels(sequence: Sequence, start: Array, bases: Array, is_deletion: Array) -> Edits:
    """`Edit.of` for the deletion or insertion of some bases at each locus."""
    unit = Bases(bases)
    end = start + unit.length * is_deletion
    left, right = _room_to_slide(sequence, unit, start - 1, -1), _room_to_slide(sequence, unit, end, 1)
    bases, slid = bases.copy(), np.flatnonzero(left % unit.length)
    bases[slid] = [text[by:] + text[:by] for text, by in zip(bases[slid], (-left % unit.length)[slid], strict=True)]
    ref, alt = np.where(is_deletion, bases, ""), np.where(is_deletion, "", bases)
    return Edits(start - left, end - left, ref, alt, left + right)


def _room_to_slide(sequence: Sequence, unit: Bases, locus: Array, direction: int) -> Array:
    """For how many bases from each locus on the genome goes on repeating the unit."""
    room, going, step = np.zeros(len(locus), np.int64), np.arange(len(locus)), 0
    while len(going):
        expected = unit.codes[unit.first[going] + (step if direction > 0 else -1 - step) % unit.length[going]]
        going = going[(sequence.codes(locus[going] + direction * step) == expected) & (expected != UNKNOWN)]
        room[going] = step = step + 1
    return room


class _Pairs(NamedTuple):
    """Indels, each with a transcript in whose coding sequence it lies. Places are on the line of `Exons.before`."""

    row: Array
    variant: Array
    transcript: Array
    exon: Array
    start: Array
    """Where the edit begins if it is placed as far 5' as it can be."""
    slack: Array
    growth: Array

    def where(self, rows: Array) -> "_Pairs":
        return _Pairs(*(column[rows] for column in self))


def indel_outcomes(
    models: GeneModels, sequence: Sequence, edits: Edits, variant: Array, transcript: Array
) -> tuple[Outcomes, Array]:
    """The outcomes of the plain pairs of an edit and a transcript, and whether each pair is left over."""
    start, end, ref, alt, slack = edits
    inserted = Bases(alt)
    growth = inserted.length - (end - start)
    is_short = ((ref == "") != (alt == "")) & (growth <= LONGEST) & ~inserted.having(inserted.codes == UNKNOWN)
    is_harmless, pairs = _located(models, variant, transcript, start, end + slack, slack, growth)
    # An indel that may slide further, over unknown bases, is not plain.
    in_known_bases = sequence.spans.covered(start - 1, end + slack + 1) == end + slack + 2 - start
    pairs = pairs.where((is_short & in_known_bases)[pairs.variant])

    is_left = ~is_harmless | (inserted.length > LONGEST)[variant]
    parts, look = list[Outcomes](), _FIRST_LOOK
    while not parts or len(pairs.row):
        mrna = _EditedMrnas(models, sequence, pairs, inserted, look)
        position, stop, is_unknown, is_settled = mrna.translated()
        found = is_settled & ~mrna.needs_more & (pairs.growth % 3 != 0)
        in_frame = pairs.where(is_settled & (pairs.growth % 3 == 0))
        is_left[pairs.row[found]] = is_left[in_frame.row] = False
        hit = distinct(pairs.variant[found])
        keys = np.zeros(len(start), np.int64)
        keys[hit] = indel_keys(start[hit], ref[hit], alt[hit])
        peptide = _RESIDUE[mrna.edited_codon(np.flatnonzero(found), position[found])].astype(object)
        frameshifts = _frameshifts(
            models, pairs.where(found), keys, position[found], stop[found], is_unknown[found], peptide
        )
        missense = np.array([in_frame.variant, in_frame.transcript])
        parts.append(Outcomes(frameshifts, missense[:, :0], missense))
        pairs, look = pairs.where(is_settled & mrna.needs_more), 8 * look
    return Outcomes.joined(parts), is_left


def _located(
    models: GeneModels, variant: Array, transcript: Array, start: Array, reach: Array, slack: Array, growth: Array
) -> tuple[Array, _Pairs]:
    """Whether each pair is clear of all codons and splice sites; and the pairs inside an exon's coding part."""
    columns, exons = models.transcripts, models.exons
    strand, width = columns.strand[transcript], (reach - start)[variant]
    key = reading_key(transcript, strand, np.where(strand > 0, start[variant], reach[variant] - 1))
    first_exon, end_exon = columns.first_exon[transcript], columns.first_exon[transcript + 1]
    exon = np.maximum(models.exon_before(key)[0], first_exon)
    into, length = key - exons.key[exon], models.exon_length(exon)
    room_to_next = np.where(exon + 1 < end_exon, exons.key.take(exon + 1, mode="clip") - key - width, SPLICE_SITE + 1)
    is_apart = (into + width < -SPLICE_SITE) | (into > length + SPLICE_SITE) & (room_to_next > SPLICE_SITE)

    at, origin = exons.before[exon] + into, models.coding_origin(transcript)
    cds_end = origin + 3 * columns.residues[transcript]
    in_exon = (into >= 0) & (into + width <= length) & (width < length)
    in_utr = in_exon & ((at + width <= origin - columns.phase[transcript]) | (at >= cds_end + 3))
    in_cds = in_exon & (at >= origin + 3) & (at + width <= cds_end) & (columns.flags[transcript] & _OWN_CODE == 0)
    pairs = _Pairs(np.arange(len(variant)), variant, transcript, exon, at, slack[variant], growth[variant])
    return is_apart | in_utr, pairs.where(in_cds)


class _EditedMrnas:
    """Each pair's mRNA with its indel, from the indel's codon to some bases further on."""

    def __init__(self, models: GeneModels, sequence: Sequence, pairs: _Pairs, inserted: Bases, look: int) -> None:
        self.pairs, self.inserted = pairs, inserted
        self.forward = models.transcripts.strand[pairs.transcript] > 0
        self.origin = models.coding_origin(pairs.transcript)
        self.residues = models.transcripts.residues[pairs.transcript]
        self.end = models.exons.before[models.transcripts.first_exon[pairs.transcript + 1]]
        # The inserted bases are spelled for the genome's leftmost place, which on the reverse strand is the 3' one.
        self.edited_at = pairs.start + pairs.slack * ~self.forward
        reach = np.minimum(pairs.start + pairs.slack - np.minimum(pairs.growth, 0) + look, self.end)
        spans = Spans.merging(pairs.start - 2, reach)
        span = np.searchsorted(spans.start, pairs.start, side="right") - 1
        self.shift, self.reach = spans.before[span] - spans.start[span], np.minimum(spans.end[span], self.end)
        self.bases = np.append(_mrna_bases(models, sequence, spans), np.zeros(3, np.uint8))
        self.codons = np.correlate(self.bases, PLACE_VALUES.astype(np.uint8))
        self.needs_more = np.zeros(len(pairs.row), bool)

    def translated(self) -> tuple[Array, Array, Array, Array]:
        """The first residue that changes; the next stop or unknown codon; whether it is unknown; whether that holds.

        For an indel that keeps the frame, the last says that it makes no stop.
        """
        pairs, count = self.pairs, len(self.pairs.row)
        is_shifted = pairs.growth % 3 != 0
        position = (pairs.start + pairs.slack * is_shifted - self.origin) // 3
        rows = np.flatnonzero(is_shifted)
        for _ in range(_SYNONYMOUS_CODONS):
            old = _RESIDUE[self.codons.take(self.origin[rows] + 3 * position[rows] + self.shift[rows], mode="clip")]
            rows = rows[(_RESIDUE[self.edited_codon(rows, position[rows])] == old) & (old != "X")]
            position[rows] += 1
        is_settled = (position < self.residues) & (self.origin + 3 * position + 3 - pairs.growth <= self.end)
        is_settled[rows] = False

        # First the codons that hold a new base or the join, and then those of the reference in the new frame.
        stop, codon, rows = position.copy(), np.full(count, -1), np.arange(count)
        resumes = self.edited_at + np.maximum(pairs.growth, 0)
        while len(rows := rows[self.origin[rows] + 3 * stop[rows] < resumes[rows]]):
            read = self.edited_codon(rows, stop[rows])
            ends = _IS_STOP[read] | (_RESIDUE[read] == "X")
            codon[rows[ends]], rows = read[ends], rows[~ends]
            stop[rows] += 1
        is_settled &= (self.origin + 3 * stop + 3 - pairs.growth <= self.end) & (is_shifted | (codon < 0))
        rows = np.flatnonzero(is_settled & is_shifted & (codon < 0))
        at = self.origin[rows] + 3 * stop[rows] - pairs.growth[rows] + self.shift[rows]
        found = _next_in_frame(_IS_STOP[self.codons] | (_RESIDUE == "X")[self.codons])[at]
        is_found = found - self.shift[rows] + 3 <= self.reach[rows]
        stop[rows] = np.where(is_found, stop[rows] + (found - at) // 3, NO_STOP)
        codon[rows[is_found]] = self.codons[found[is_found]]
        self.needs_more[rows] = ~is_found & (self.reach < self.end)[rows]
        return position, stop, (codon >= 0) & (_RESIDUE[codon] == "X"), is_settled

    def edited_codon(self, rows: Array, position: Array) -> Array:
        growth, forward = self.pairs.growth[rows], self.forward[rows]
        first, codon = self.origin[rows] + 3 * position, np.zeros(len(rows), np.int64)
        for base, value in enumerate(PLACE_VALUES):
            into = first + base - self.edited_at[rows]
            code = self.bases.take(first + base - growth * (into >= 0) + self.shift[rows], mode="clip")
            new = np.flatnonzero((into >= 0) & (into < growth))
            index = np.where(forward[new], into[new], growth[new] - 1 - into[new])
            spelled = self.inserted.codes[self.inserted.first[self.pairs.variant[rows[new]]] + index]
            code[new] = np.where(forward[new], spelled, COMPLEMENT[spelled])
            codon += code * value
        return codon


def _mrna_bases(models: GeneModels, sequence: Sequence, spans: Spans) -> Array:
    """The codes of the bases in some spans of the line of `Exons.before`, each on its transcript's strand."""
    exons, before = models.exons, models.exons.before
    span, exon = expand(np.searchsorted(before, spans.start, "right") - 1, np.searchsorted(before, spans.end))
    first, end = (
        np.clip(edge[span], before[exon], before[exon + 1]) - before[exon] for edge in (spans.start, spans.end)
    )
    strand = models.transcripts.strand[np.searchsorted(models.transcripts.first_exon, exon, "right") - 1]
    # On the reverse strand, the negatives of loci run from 5' to 3'.
    five_prime = np.where(strand > 0, exons.start[exon], 1 - exons.end[exon])
    _, signed = expand(five_prime + first, five_prime + end)
    codes = sequence.codes(np.abs(signed))
    return np.where(signed < 0, COMPLEMENT[codes], codes)


def _next_in_frame(marked: Array) -> Array:
    """For each place: the first marked one that is a multiple of three further on, or a place beyond all."""
    places = np.full(len(marked) + 3 + -len(marked) % 3, len(marked) + 3)
    places[: len(marked)][marked] = np.flatnonzero(marked)
    return np.minimum.accumulate(places.reshape(-1, 3)[::-1])[::-1].ravel()


def _frameshifts(
    models: GeneModels, pairs: _Pairs, keys: Array, position: Array, stop: Array, is_unknown: Array, peptide: Array
) -> Truncations:
    transcript, growth, origin = pairs.transcript, pairs.growth, models.origin(pairs.transcript)
    last_exon = models.transcripts.first_exon[transcript + 1] - 1
    # Offsets in the edited mRNA.
    codon = models.transcripts.cds_start[transcript] + 3 * np.where(is_unknown, position, stop)
    codon = np.where(stop == NO_STOP, models.exons.before[last_exon + 1] - origin + growth, codon)
    last_junction = models.last_junction(transcript) + growth * (pairs.exon < last_exon)
    is_later = codon >= models.exons.before[pairs.exon + 1] - origin + growth
    exon = np.minimum(models.exon_at(transcript, codon - growth * is_later), np.where(is_later, last_exon, pairs.exon))
    offset = pairs.start + pairs.slack - origin
    return Truncations(
        variant=pairs.variant,
        transcript=transcript,
        allele=keys[pairs.variant],
        width=np.maximum(-growth, 0),
        consequence=np.full(len(growth), Consequence.FRAMESHIFT, np.int8),
        offset=offset,
        last_offset=offset,
        position=position,
        resumes=models.transcripts.residues[transcript],
        stop=np.where(is_unknown, NO_STOP, stop),
        junction_distance=last_junction - (codon + 3),
        stop_exon_length=models.exon_length(exon) + growth * (exon == pairs.exon),
        flags=np.where(is_unknown, Flag.STOP_UNKNOWN, (stop == NO_STOP) * Flag.NO_NEW_STOP),
        product=np.zeros(len(growth), np.int8),
        growth=growth,
        peptide=peptide,
    )
