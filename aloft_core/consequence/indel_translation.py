"""Translate many mRNAs at once, each with a short indel inside a coding exon.

A *place* here is on the line of `Exons.before`, where all spliced transcripts lie end to end. A *position* is a residue
of the edited protein. Codons are numbers, as in `stops`.
"""

from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, Spans, expand
from aloft_core.consequence.alleles import Bases
from aloft_core.consequence.stops import NUCLEAR_RESIDUE, PLACE_VALUES
from aloft_core.consequence.truncations import NO_STOP
from aloft_core.genes.codons import STOP
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.sequence import COMPLEMENT, Sequence

_IS_UNKNOWN = NUCLEAR_RESIDUE == "X"
_ENDS_READING = _IS_UNKNOWN | (NUCLEAR_RESIDUE == STOP)
_NO_CODON = -1
_SYNONYMOUS_CODONS = 8
"""The most that are read past in search of the first residue that changes."""


class CodingIndels(NamedTuple):
    """Indels, each with a transcript in whose coding sequence it lies."""

    row: Array
    """The index among all pairs of an edit and a transcript."""
    variant: Array
    transcript: Array
    exon: Array
    start: Array
    """The place where the edit begins if it stands as far 5' as it can."""
    slack: Array
    growth: Array

    def where(self, rows: Array) -> "CodingIndels":
        return CodingIndels(*(column[rows] for column in self))

    @property
    def shifts_frame(self) -> Array:
        return np.asarray(self.growth % 3 != 0)


class Translation(NamedTuple):
    """For each indel, what its edited mRNA codes for."""

    position: Array
    """The first residue that changes."""
    stop: Array
    """The first stop or unknown codon from there on, or `NO_STOP`."""
    is_unknown: Array
    """Whether that codon is unknown."""
    is_plain: Array
    """Whether the indel is a frameshift, or keeps the frame and makes no stop, well inside the coding sequence."""
    needs_more: Array
    """Whether no stop was found in the bases that were read, and the mRNA goes on."""

    def where(self, rows: Array) -> "Translation":
        return Translation(*(column[rows] for column in self))


class EditedMrnas:
    """Each mRNA with its indel, from the indel's codon to at least `window` bases after it."""

    def __init__(
        self, models: GeneModels, sequence: Sequence, indels: CodingIndels, inserted: Bases, window: int
    ) -> None:
        self.indels, self.inserted = indels, inserted
        self.forward = models.transcripts.strand[indels.transcript] > 0
        self.residues = models.transcripts.residues[indels.transcript]
        self.cds_start = models.coding_origin(indels.transcript)
        self.mrna_end = models.exons.before[models.transcripts.first_exon[indels.transcript + 1]]
        # The inserted bases are spelled for the genome's leftmost place, which on the reverse strand is the 3' one.
        self.edited_at = np.where(self.forward, indels.start, indels.start + indels.slack)

        past_indel = indels.start + indels.slack + np.maximum(-indels.growth, 0)
        windows = Spans.merging(indels.start - 2, np.minimum(past_indel + window, self.mrna_end))
        own = np.searchsorted(windows.start, indels.start, side="right") - 1
        self.window_end = np.minimum(windows.end[own], self.mrna_end)
        self.bases = np.append(_mrna_bases(models, sequence, windows), np.zeros(3, np.uint8))
        """The reference's bases in all windows, end to end, and one codon of padding."""
        self.codons = np.correlate(self.bases, PLACE_VALUES.astype(np.uint8))
        """The codon that begins at each of them."""
        self.to_index = windows.before[own] - windows.start[own]
        """For each indel: what to add to a place to get its index into `bases` and `codons`."""

    def translated(self) -> Translation:
        shifts_frame = self.indels.shifts_frame
        position, is_plain = self._first_change()
        stop, codon = self._read_new_codons(position)
        is_plain &= self._is_in_mrna(stop) & (shifts_frame | (codon == _NO_CODON))
        rows = np.flatnonzero(is_plain & shifts_frame & (codon == _NO_CODON))
        stop[rows], codon[rows] = self._read_shifted_frame(rows, stop[rows])
        needs_more = (stop == NO_STOP) & (self.window_end < self.mrna_end)
        return Translation(position, stop, (codon != _NO_CODON) & _IS_UNKNOWN[codon], is_plain, needs_more)

    def residue(self, rows: Array, position: Array) -> Array:
        """The amino acid of the edited protein at a position of each of some rows, in one letter."""
        return np.asarray(NUCLEAR_RESIDUE[self._edited_codon(rows, position)])

    def _first_change(self) -> tuple[Array, Array]:
        """The first residue that each frameshift changes, and whether it was found. In frame, it is the first hit."""
        indels = self.indels
        first_hit = np.where(indels.shifts_frame, indels.start + indels.slack, indels.start)
        position, rows = (first_hit - self.cds_start) // 3, np.flatnonzero(indels.shifts_frame)
        for _ in range(_SYNONYMOUS_CODONS):
            index = self.cds_start[rows] + 3 * position[rows] + self.to_index[rows]
            old = NUCLEAR_RESIDUE[self.codons.take(index, mode="clip")]
            rows = rows[(self.residue(rows, position[rows]) == old) & (old != "X")]
            position[rows] += 1
        is_found = (position < self.residues) & self._is_in_mrna(position)
        is_found[rows] = False
        return position, is_found

    def _read_new_codons(self, position: Array) -> tuple[Array, Array]:
        """Read on through the codons that hold a new base or the join, up to a stop or an unknown codon.

        Gives the position that is reached, and the codon that ended the reading there, if one did.
        """
        position, codon = position.copy(), np.full(len(position), _NO_CODON)
        past_new_bases = self.edited_at + np.maximum(self.indels.growth, 0)
        rows = np.flatnonzero(self.cds_start + 3 * position < past_new_bases)
        while len(rows):
            read = self._edited_codon(rows, position[rows])
            ends = _ENDS_READING[read]
            codon[rows[ends]], rows = read[ends], rows[~ends]
            position[rows] += 1
            rows = rows[self.cds_start[rows] + 3 * position[rows] < past_new_bases[rows]]
        return position, codon

    def _read_shifted_frame(self, rows: Array, position: Array) -> tuple[Array, Array]:
        """Past the indel, the position of the first stop or unknown codon within the window, and that codon."""
        first = self.cds_start[rows] + 3 * position - self.indels.growth[rows] + self.to_index[rows]
        found = _next_in_frame(_ENDS_READING[self.codons])[first]
        is_found = found + 3 <= self.window_end[rows] + self.to_index[rows]
        codon = np.full(len(rows), _NO_CODON)
        codon[is_found] = self.codons[found[is_found]]
        return np.where(is_found, position + (found - first) // 3, NO_STOP), codon

    def _is_in_mrna(self, position: Array) -> Array:
        """Whether each edited mRNA is long enough to have a whole codon at a position."""
        return np.asarray(self.cds_start + 3 * position + 3 <= self.mrna_end + self.indels.growth)

    def _edited_codon(self, rows: Array, position: Array) -> Array:
        growth, forward = self.indels.growth[rows], self.forward[rows]
        first, codon = self.cds_start[rows] + 3 * position, np.zeros(len(rows), np.int64)
        for base, place_value in enumerate(PLACE_VALUES):
            place = first + base
            into_edit = place - self.edited_at[rows]
            in_reference = np.where(into_edit >= 0, place - growth, place)
            code = self.bases.take(in_reference + self.to_index[rows], mode="clip")
            new = np.flatnonzero((into_edit >= 0) & (into_edit < growth))
            into_alt = np.where(forward[new], into_edit[new], growth[new] - 1 - into_edit[new])
            spelled = self.inserted.codes[self.inserted.first[self.indels.variant[rows[new]]] + into_alt]
            code[new] = np.where(forward[new], spelled, COMPLEMENT[spelled])
            codon += code * place_value
        return codon


def _mrna_bases(models: GeneModels, sequence: Sequence, spans: Spans) -> Array:
    """The codes of the bases in some spans of places, each on its transcript's strand."""
    exons, before = models.exons, models.exons.before
    span, exon = expand(np.searchsorted(before, spans.start, "right") - 1, np.searchsorted(before, spans.end))
    start_in_exon = np.maximum(spans.start[span], before[exon]) - before[exon]
    end_in_exon = np.minimum(spans.end[span], before[exon + 1]) - before[exon]
    strand = models.transcripts.strand[np.searchsorted(models.transcripts.first_exon, exon, "right") - 1]
    # On the reverse strand, the negatives of loci run from 5' to 3'.
    five_prime = np.where(strand > 0, exons.start[exon], 1 - exons.end[exon])
    _, signed_locus = expand(five_prime + start_in_exon, five_prime + end_in_exon)
    codes = sequence.codes(np.abs(signed_locus))
    return np.where(signed_locus < 0, COMPLEMENT[codes], codes)


def _next_in_frame(marked: Array) -> Array:
    """For each index: the first marked one at or after it in steps of three, or one beyond the end.

    >>> _next_in_frame(np.array([False, False, False, True, False]))[:4].tolist()
    [3, 8, 8, 3]
    """
    beyond = len(marked) + 3
    index = np.full(beyond + -beyond % 3, beyond)
    index[: len(marked)][marked] = np.flatnonzero(marked)
    # Each frame is a column, and a running minimum from the bottom carries each mark up it.
    return np.minimum.accumulate(index.reshape(-1, 3)[::-1])[::-1].ravel()
