"""What alleles that truncate nothing do instead, on the transcript where that is most severe.

Nearly all lie well inside an intron, a UTR or a coding exon, and are judged on arrays. The rest go to `Engine.effects`,
and a seeded test holds the two ways to each other.
"""

from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run, find, pair_keys
from aloft_core.consequence.edits import Edit, Edits
from aloft_core.consequence.effects import Effect
from aloft_core.consequence.splicing import BESIDE_IN_EXON, BESIDE_IN_INTRON, is_beside_a_site
from aloft_core.consequence.stops import residues_at
from aloft_core.engine import Assessment, Engine
from aloft_core.flags import Flag
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels, reading_key
from aloft_core.genes.genome import CONTIGS, SLOT
from aloft_core.terms import Mane

_UNSURE = 0
"""In place of an `Effect`, where the arrays cannot tell. It sorts before all of them."""
_UNUSUAL_CODE = Flag.SELENOPROTEIN | Flag.INTERNAL_STOP


class Effects(NamedTuple):
    """Columns with an entry for each allele."""

    effect: Array
    transcript: Array
    """It is -1 for `Effect.OUTSIDE`."""
    is_beside_a_site: Array
    """On any transcript."""


def edits_of(assessment: Assessment, alleles: Array) -> Edits:
    """`Assessment.edit` for many alleles, which are given in order."""
    placed = assessment.alleles.rows(alleles)
    locus = placed.locus
    edits = Edits(locus, locus + 1, placed.ref, placed.alt, np.zeros(len(locus), np.int64))
    place = find(alleles, assessment.edited)
    for column, own in zip(edits, assessment.edits, strict=True):
        column[place[place >= 0]] = own[place >= 0]
    return edits


def effects_of(assessment: Assessment, alleles: Array, edits: Edits) -> Effects:
    models = assessment.engine.annotation.models
    which, transcript = assessment.engine.transcriptome.transcripts_near(edits)
    is_substitution = ~np.isin(alleles, assessment.edited)
    place = _Places(models, edits.start[which], (edits.end + edits.slack)[which], transcript, is_substitution[which])
    effect = place.effect()
    coding = np.flatnonzero(place.in_codons)
    effect[coding] = _in_codons(assessment, alleles[which[coding]], transcript[coding], place, coding)

    # One number orders the pairs by their effect, then by their standing in MANE, and then as the gene prefers them.
    order = pair_keys(effect * len(Mane) + models.transcripts.mane[transcript], transcript)
    first = np.flatnonzero(begins_run(which))
    best = np.minimum.reduceat(order, first)
    found = Effects(np.full(len(alleles), Effect.OUTSIDE), np.full(len(alleles), -1), np.zeros(len(alleles), bool))
    found.effect[which[first]] = (best >> 32) // len(Mane)
    found.transcript[which[first]] = best & 0xFFFFFFFF
    found.is_beside_a_site[which[place.is_beside_a_site]] = True

    # A deletion or duplication of Y may reach genes that are kept on X.
    may_reach_x = ~is_substitution & (edits.start // SLOT == CONTIGS.index("Y"))
    unsure = np.flatnonzero((found.effect == _UNSURE) | may_reach_x)
    for index, edit in zip(unsure.tolist(), edits.listed(unsure), strict=True):
        for column, value in zip(found, effect_of(assessment.engine, edit), strict=True):
            column[index] = value
    found.transcript[found.effect == Effect.OUTSIDE] = -1
    return found


def effect_of(engine: Engine, edit: Edit) -> tuple[Effect, int, bool]:
    """One row of `Effects`, for any edit."""
    effects = engine.effects(edit)
    effect, index = effects[0] if effects else (Effect.OUTSIDE, -1)
    transcripts = (engine.transcriptome.transcript(index) for _, index in effects)
    return effect, index, any(is_beside_a_site(each, edit.oriented(each.forward)) for each in transcripts)


class _Places:
    """Where stretches lie, each on one transcript. A stretch is all that an edit can slide over."""

    def __init__(self, models: GeneModels, start: Array, end: Array, transcript: Array, is_substitution: Array) -> None:
        transcripts, exons = models.transcripts, models.exons
        strand = transcripts.strand[transcript]
        first_exon = transcripts.first_exon[transcript]
        width = end - start
        key = reading_key(transcript, strand, np.where(strand > 0, start, end - 1))
        exon = np.maximum(models.exon_before(key)[0], first_exon)
        is_last = exon + 1 == transcripts.first_exon[transcript + 1]
        into_exon = key - exons.key[exon]
        past_exon = into_exon - models.exon_length(exon)
        to_next_exon = exons.key.take(exon + 1, mode="clip") - key - width

        # The engine has set apart the substitutions that change a splice site. Any other edit must stay clear of one.
        margin = np.where(is_substitution, 0, SPLICE_SITE + 1)
        self.is_substitution = is_substitution
        self.is_outside = (into_exon + width + margin <= 0) | (is_last & (past_exon >= margin))
        self.in_intron = ~is_last & (past_exon >= margin) & (to_next_exon >= margin)
        in_exon = (into_exon >= margin) & (past_exon + width + margin <= 0)

        after_acceptor = in_exon & (exon > first_exon) & (into_exon < BESIDE_IN_EXON)
        before_donor = in_exon & ~is_last & (past_exon + width > -BESIDE_IN_EXON)
        near_an_exon = self.in_intron & (np.minimum(past_exon, to_next_exon) < BESIDE_IN_INTRON)
        self.is_beside_a_site = after_acceptor | before_donor | near_an_exon

        # Few are in an exon, and only those need their offset from the first whole codon.
        self.coding_offset, self.in_utr, self.in_codons = np.zeros_like(key), in_exon.copy(), in_exon.copy()
        exonic = transcript[in_exon]
        offset = exons.before[exon[in_exon]] + into_exon[in_exon] - models.coding_origin(exonic)
        offset_of_end = offset + width[in_exon]
        coding_length = 3 * transcripts.residues[exonic]
        self.coding_offset[in_exon] = offset
        self.in_utr[in_exon] = (offset_of_end <= -transcripts.phase[exonic]) | (offset >= coding_length + 3)
        is_usual = transcripts.flags[exonic] & _UNUSUAL_CODE == 0
        self.in_codons[in_exon] = (offset >= 3) & (offset_of_end <= coding_length) & is_usual

    def effect(self) -> Array:
        """Of those that the place alone decides."""
        effect = np.full(len(self.in_utr), _UNSURE)
        effect[self.is_outside] = Effect.OUTSIDE
        effect[self.in_intron] = Effect.INTRONIC
        effect[self.in_utr] = Effect.UTR
        return effect


def _in_codons(assessment: Assessment, allele: Array, transcript: Array, place: _Places, rows: Array) -> Array:
    """The engine has found which of these pairs change a residue, or may make a stop."""
    annotation, outcomes = assessment.engine.annotation, assessment.outcomes
    pairs = pair_keys(allele, transcript)
    is_changed = find(np.sort(pair_keys(*outcomes.missense)), pairs) >= 0
    is_unknown = find(np.sort(pair_keys(*outcomes.unknown)), pairs) >= 0
    is_substitution = place.is_substitution[rows]
    effect = np.full(len(rows), _UNSURE)
    effect[is_changed & is_substitution] = Effect.MISSENSE
    effect[is_changed & np.isin(allele, assessment.edited[_changes_length(assessment.edits)])] = Effect.IN_FRAME
    effect[is_unknown] = Effect.UNKNOWN
    others = np.flatnonzero(is_substitution & ~is_changed & ~is_unknown)
    position = place.coding_offset[rows[others]] // 3
    is_known = residues_at(annotation.models, annotation.sequence, transcript[others], position) != "X"
    effect[others] = np.where(is_known, Effect.SYNONYMOUS, Effect.MISSENSE_OR_SYNONYMOUS)
    return effect


def _changes_length(edits: Edits) -> Array:
    return np.asarray((edits.ref == "") != (edits.alt == ""))
