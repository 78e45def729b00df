"""Alleles on one haplotype that undo each other. Their edits are made together, and the core translates the result."""

from bisect import bisect_right
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from aloft_core.consequence.edits import Edit, reader
from aloft_core.consequence.effects import Effect
from aloft_core.consequence.transcriptome import Transcriptome
from aloft_core.consequence.translation import translate
from aloft_lookup.report.genotypes import Call, Phase
from aloft_lookup.report.sites import GeneAllele, Site

_CODON = 3
_WHOLE_PROTEIN = (Effect.IN_FRAME, Effect.MISSENSE, Effect.SYNONYMOUS, Effect.STOP_RETAINED)


class Certainty(StrEnum):
    CERTAIN = "yes"
    ONE_COPY = "one_copy"
    """The allele is on every copy, and what undoes it is not."""
    POSSIBLE = "possible"


class Undone(NamedTuple):
    certainty: Certainty
    by: tuple[Site, ...]
    codons: int
    """From the first codon that differs from the reference to the last."""


def is_surely(undone: Undone | None) -> bool:
    return undone is not None and undone.certainty is Certainty.CERTAIN


class Neighbour(NamedTuple):
    site: Site
    call: Call
    is_sound: bool


class Haplotypes:
    def __init__(self, transcriptome: Transcriptome) -> None:
        self._transcriptome = transcriptome
        # The people of a cohort share most of their haplotypes.
        self._on_mrna, self._codons_changed = cache(self._edit_of_mrna), cache(self._translated)

    def undone(self, allele: GeneAllele, call: Call, neighbours: Iterable[Neighbour]) -> Undone | None:
        """Everything that is surely on its haplotype is applied, so that a third indel cannot pass for harmless."""
        own = self._on_mrna(allele.transcript, allele.site) if allele.score else None
        if own is None or allele.consequence.startswith("splice"):
            return None
        sure, unsure = list[Site](), list[tuple[Certainty, Site]]()
        for site, other, is_sound in neighbours:
            edit = self._on_mrna(allele.transcript, site)
            if edit is None or not (own.growth or edit.growth or _are_close(own, edit)):
                continue
            certainty = _together(call, other)
            if certainty is Certainty.CERTAIN and is_sound:
                sure.append(site)
            elif certainty:
                unsure.append((certainty if is_sound else Certainty.POSSIBLE, site))
        tries = [(Certainty.CERTAIN, tuple(sure))] if sure else []
        tries += [(certainty, (*sure, site)) for certainty, site in sorted(unsure, key=lambda each: each[0])]
        for certainty, sites in tries:
            if (codons := self._codons_changed(allele.transcript, (allele.site, *sites))) is not None:
                return Undone(certainty, sites, codons)
        return None

    def _edit_of_mrna(self, index: int, site: Site) -> Edit | None:
        """None unless it lies within one exon."""
        transcript = self._transcriptome.transcript(index)
        start, end, ref, alt, _ = site.edit.oriented(transcript.forward)
        edge = bisect_right(transcript.edges, start)
        if edge % 2 == 0 or end > transcript.edges[edge]:
            return None
        shift = transcript.junctions[edge // 2] - transcript.edges[edge - 1]
        # What lies in an untranslated region cannot mend the protein.
        if end + shift <= transcript.cds_start or start + shift >= transcript.cds_end + _CODON:
            return None
        return Edit(start + shift, end + shift, ref, alt)

    def _translated(self, index: int, sites: tuple[Site, ...]) -> int | None:
        """How many codons the edits span if together they leave a whole protein, else None."""
        transcript = self._transcriptome.transcript(index)
        edits = sorted(filter(None, (self._on_mrna(index, site) for site in sites)))
        if any(first.end > second.start or first.end == second.end for first, second in pairwise(edits)):
            return None
        mrna, start, end = transcript.mrna, edits[0].start, edits[-1].end
        alt = edits[0].alt + "".join(mrna[first.end : second.start] + second.alt for first, second in pairwise(edits))
        if alt == mrna[start:end]:
            return 0
        edit = Edit.of(reader(mrna), start, mrna[start:end], alt)
        outcome = translate(transcript, edit, transcript.junctions)
        if not isinstance(outcome, Effect) or outcome not in _WHOLE_PROTEIN:
            return None
        first, last = ((offset - transcript.cds_start) // _CODON for offset in (edit.start, edit.end - 1))
        return max(last - first + 1, 1)


def _are_close(first: Edit, second: Edit) -> bool:
    return max(first.start, second.start) - min(first.end, second.end) < _CODON - 1


def _together(call: Call, other: Call) -> Certainty | None:
    """Whether the other allele is on the haplotypes that have this one."""
    if other.is_on_every_copy:
        return Certainty.CERTAIN
    if call.is_on_every_copy:
        return Certainty.ONE_COPY
    if call.record == other.record:
        return None
    phase = call.phase_with(other)
    if phase is Phase.CIS and not call.is_partial:
        return Certainty.CERTAIN
    return None if phase is Phase.TRANS else Certainty.POSSIBLE
