"""Translate an edited mRNA, and compare its protein with the reference."""

import re
from bisect import bisect_right

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.effects import Effect, Hit
from aloft_core.consequence.truncations import NO_STOP
from aloft_core.flags import Flag
from aloft_core.genes.codons import MITOCHONDRIAL_CODE, NUCLEAR_CODE, STOP
from aloft_core.genes.transcript import Transcript
from aloft_core.terms import Consequence

_MUCH_OF_A_CDS = 50
"""Coding bases. To lose so many with the start codon is more than a start loss."""
_TO_NEXT_STOP = {
    code is MITOCHONDRIAL_CODE: re.compile(f"(?:...)*?(?={'|'.join(c for c in code if code[c] == STOP)})").match
    for code in (NUCLEAR_CODE, MITOCHONDRIAL_CODE)
}


def translate(transcript: Transcript, edit: Edit, junctions: list[int]) -> Hit | Effect:
    """Judge an edit of the mRNA. `junctions` are those of the edited mRNA."""
    if edit.end <= transcript.cds_start - transcript.phase:
        return Effect.UTR
    if edit.start + edit.slack >= transcript.cds_end + 3:
        return Effect.UTR
    start = transcript.cds_start
    if edit.start >= start + 3:
        return _Protein(transcript, edit, start).judge(junctions)
    in_place, moved = edit.spares(start, start + 3)
    if not (in_place or moved):
        if edit.growth < 0 and edit.end >= min(start + _MUCH_OF_A_CDS, transcript.cds_end):
            return Effect.CDS_DELETED
        codon = (transcript.mrna[: edit.start] + edit.alt + transcript.mrna[edit.end :])[start : start + 3]
        if transcript.has_start and (edit.growth or transcript.code.get(codon) != STOP):
            return Effect.START_LOST
    return _Protein(transcript, edit, start + moved * edit.growth).judge(junctions)


class _Protein:
    """The protein of an edited mRNA, translated only as far as it is needed."""

    def __init__(self, transcript: Transcript, edit: Edit, cds_start: int) -> None:
        self.transcript, self.edit, self.cds_start = transcript, edit, cds_start
        self.mrna = transcript.mrna[: edit.start] + edit.alt + transcript.mrna[edit.end :]
        self.growth = edit.growth - (cds_start - transcript.cds_start)

    def judge(self, junctions: list[int]) -> Hit | Effect:
        transcript, growth = self.transcript, self.growth
        position = self._first_change()
        if position is None or position >= transcript.residues:
            return self._of_intact_protein(position)
        stop = self._next_stop(position)
        if growth % 3:
            return self._hit(Consequence.FRAMESHIFT, position, stop, self._residue(position), junctions)

        end = transcript.cds_end
        end_survives = growth >= 0 or self.edit.spares(end, end + 3 * transcript.has_stop)[1]
        natural_stop = transcript.residues + (growth // 3 if end_survives else 0)
        if stop != NO_STOP and stop < natural_stop:
            peptide = "".join(map(self._residue, range(position, stop + 1)))
            return self._hit(Consequence.STOP_GAINED, position, stop, peptide, junctions)
        if transcript.has_stop and stop != natural_stop:
            return Effect.STOP_LOST
        return Effect.IN_FRAME if growth else Effect.MISSENSE

    def _of_intact_protein(self, position: int | None) -> Effect:
        """No residue changes, so all depends on what became of the stop codon."""
        transcript, edit = self.transcript, self.edit
        reaches_stop = edit.end + edit.slack > transcript.cds_end or bool(self.growth)
        if not reaches_stop:
            return Effect.SYNONYMOUS
        if not transcript.has_stop:
            return Effect.INCOMPLETE_CODON
        if position is None:
            return Effect.STOP_RETAINED
        inserted_before_stop = self.growth % 3 == 0 and edit.spares(transcript.cds_end, transcript.cds_end + 3)[1]
        return Effect.IN_FRAME if inserted_before_stop else Effect.STOP_LOST

    def _first_change(self) -> int | None:
        """The first residue that differs from the reference, the stop codon included."""
        transcript, edit = self.transcript, self.edit
        first = max(edit.start + edit.slack - transcript.cds_start, 0) // 3
        last = transcript.residues
        if not self.growth:
            last = min(last, (edit.end - 1 - transcript.cds_start) // 3)
        for position in range(first if self.cds_start == transcript.cds_start else 0, last + 1):
            if self._residue(position) != transcript.residue(position):
                return position
        return None

    def _residue(self, position: int) -> str:
        offset = self.cds_start + 3 * position
        residue = self.transcript.code.get(self.mrna[offset : offset + 3], "X")
        if residue == STOP and (was := self._read_through(offset)) is not None:
            return self.transcript.residue(was)
        return residue

    def _read_through(self, offset: int) -> int | None:
        """Which reference residue a stop codon is, if it is a selenocysteine or a stop that the CDS already held."""
        transcript = self.transcript
        if transcript.flags & (Flag.SELENOPROTEIN | Flag.INTERNAL_STOP):
            for side, old in enumerate((offset, offset - self.edit.growth)):
                position, base = divmod(old - transcript.cds_start, 3)
                if not base and 0 <= position < transcript.residues and self.edit.spares(old, old + 3)[side]:
                    return position
        return None

    def _next_stop(self, position: int) -> int:
        offset = self.cds_start + 3 * position
        while match := _TO_NEXT_STOP[self.transcript.code is MITOCHONDRIAL_CODE](self.mrna, offset):
            if self._read_through(match.end()) is None:
                return (match.end() - self.cds_start) // 3
            offset = match.end() + 3
        return NO_STOP

    def _hit(self, consequence: Consequence, position: int, stop: int, peptide: str, junctions: list[int]) -> Hit:
        codon = len(self.mrna) if stop == NO_STOP else self.cds_start + 3 * stop
        exon = min(bisect_right(junctions, codon), len(junctions) - 1)
        offset = min(self.edit.start + self.edit.slack, self.transcript.cds_start + 3 * position + 2)
        distance, exon_length = junctions[-2] - (codon + 3), junctions[exon] - junctions[exon - 1]
        return Hit(
            consequence,
            offset,
            position,
            stop,
            distance,
            exon_length,
            (stop == NO_STOP) * Flag.NO_NEW_STOP,
            peptide,
            self.growth,
        )
