"""The one way from alleles to scores: place them, find their truncations, score those, and decide.

Lookups, annotation, the report, the site, `predict` and the table of stops differ only in how they read and print.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from aloft_core.arrays import Array, begins_run, distinct, find
from aloft_core.consequence import indels
from aloft_core.consequence.alleles import Alleles, Bases
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.placement import Coverage, Placed, is_deletion, place
from aloft_core.consequence.stops import known_stops, stop_alleles, substitution_outcomes
from aloft_core.consequence.transcriptome import Transcriptome
from aloft_core.consequence.truncations import Outcomes, Truncations, key_bases, key_locus, substitution_key
from aloft_core.flags import Flag
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.genome import SLOT
from aloft_core.genes.sequence import LETTERS, UNKNOWN
from aloft_core.model.features import Features
from aloft_core.model.model import Model
from aloft_core.model.scores import Scores, score
from aloft_core.statuses import CODE, Obstacle, Status
from aloft_core.terms import Mane

_STATUS = np.array([CODE[obstacle.status] for obstacle in Obstacle])
_RESIDUES_IN_A_BATCH = 400_000


@dataclass(frozen=True)
class Assessment:
    """All that the engine says of some alleles."""

    engine: "Engine"
    alleles: Alleles
    """As they were placed."""
    obstacle: Array
    truncations: Truncations
    """`variant` is the index of the allele."""
    edits: dict[int, Edit]
    """By that index. A substitution within codons has none."""

    @cached_property
    def status(self) -> Array:
        """For each allele: an index into `STATUSES`."""
        status: Array = _STATUS[self.obstacle]
        status[self.truncations.variant] = CODE[Status.LOF]
        return status

    @cached_property
    def features(self) -> Features:
        """Of the truncation that gives each allele its score in each gene."""
        annotation = self.engine.annotation
        return Features(annotation, self.truncations, np.flatnonzero(self.truncations.scored(annotation.models)))

    @cached_property
    def scores(self) -> Scores:
        return score(self.engine.model, self.features)

    def edit(self, allele: int) -> Edit:
        """Of an allele that met no obstacle but unknown bases."""
        if allele in self.edits:
            return self.edits[allele]
        locus = self.alleles.contig.item(allele) * SLOT + self.alleles.pos.item(allele) - 1
        return Edit(locus, locus + 1, self.alleles.ref[allele], self.alleles.alt[allele])


class Engine:
    def __init__(self, annotation: Annotation, model: Model, coverage: Coverage) -> None:
        self.annotation, self.model, self.coverage = annotation, model, coverage
        self.transcriptome = Transcriptome(annotation)

    def assess(self, alleles: Alleles) -> Assessment:
        placed = place(self.annotation, self.coverage, alleles)
        locus, ref, alt = placed.alleles.locus, placed.ref, placed.alt
        rows = np.flatnonzero(placed.obstacle == Obstacle.NONE)
        # In the order of the genome, searches are quicker, and each transcript is spliced once.
        rows = rows[np.argsort(locus[rows], kind="stable")]
        is_single = (ref.length[rows] == 1) & (alt.length[rows] == 1)
        is_single[is_single] = ref.first_base(rows[is_single]) != UNKNOWN
        single = rows[is_single]

        keys = substitution_key(locus[single], ref.first_base(single), alt.first_base(single))
        in_codons, special = substitution_outcomes(self.annotation.models, self.annotation.sequence, keys)
        edits = self._edits(placed, np.append(rows[~is_single], single[special]))
        parts = [in_codons.numbered(single), *self._outcomes(edits)]
        truncations, unknown = self._in_light_of_mane(Outcomes.joined(parts))
        placed.obstacle[unknown[find(truncations.variant, unknown) < 0]] = Obstacle.UNKNOWN_BASES
        return Assessment(self, placed.alleles, placed.obstacle, truncations, edits)

    def trusting_stops(self, found: Assessment) -> Assessment:
        """The substitutions that only unknown bases kept from a score, on the user's word that they make a stop."""
        rows = np.flatnonzero(found.obstacle == Obstacle.UNKNOWN_BASES)
        rows = rows[~np.isin(rows, list(found.edits))]
        ref, alt = (Bases(bases[rows]).codes for bases in (found.alleles.ref, found.alleles.alt))
        stops = known_stops(self.annotation.models, substitution_key(found.alleles.locus[rows], ref, alt))
        stops = replace(stops, variant=rows[stops.variant], flags=stops.flags | Flag.REF_UNCHECKED)
        return replace(found, truncations=stops)

    def stops(self, start: int, end: int) -> Iterator[Assessment]:
        """Every substitution between two loci that makes a stop in some transcript, in batches and in order."""
        return (self.assess(self.stop_alleles(*stretch)) for stretch in self.stretches(start, end))

    def stop_alleles(self, start: int, end: int) -> Alleles:
        _, transcripts = self.annotation.models.transcripts_over(np.array([start]), np.array([end]))
        keys = stop_alleles(self.annotation.models, self.annotation.sequence, transcripts)
        keys = keys[(key_locus(keys) >= start) & (key_locus(keys) < end)]
        (contig, position), (_, ref, alt) = np.divmod(key_locus(keys), SLOT), key_bases(keys)
        letters = LETTERS.astype(object)
        return Alleles.spelled_out(contig, position + 1, letters[ref], letters[alt])

    def stretches(self, start: int, end: int) -> list[tuple[int, int]]:
        """A stretch of loci, cut before genes into parts that lie on one contig and whose stops fit in memory."""
        genes = self.annotation.models.genes
        _, gene = self.annotation.models.genes_over(np.array([start]), np.array([end]))
        residues = np.append(0, np.cumsum(self.annotation.models.transcripts.residues))[genes.first_transcript[gene]]
        begins_part = begins_run(residues // _RESIDUES_IN_A_BATCH, genes.start[gene] // SLOT)
        return list(pairwise([*distinct(np.maximum(genes.start[gene[begins_part]], start)).tolist(), end]))

    def _edits(self, placed: Placed, rows: Array) -> dict[int, Edit]:
        """The edit of each of these alleles."""
        alleles, ref, alt = placed.alleles, placed.ref, placed.alt
        locus, shorter = alleles.locus, np.minimum(ref.length, alt.length)
        growth, is_padded = alt.length - ref.length, shorter == 1
        padded = rows[is_padded[rows]]
        is_padded[padded] = ref.letters[ref.first[padded]] == alt.letters[alt.first[padded]]
        is_plain = (is_padded | (shorter == 0)) & (np.abs(growth) <= indels.LONGEST) & (alleles.end == 0)
        plain, others = rows[is_plain[rows]], rows[~is_plain[rows]]

        longer = np.where(growth[plain] < 0, alleles.ref[plain], alleles.alt[plain])
        bases = np.array([text[pad:] for text, pad in zip(longer, shorter[plain].tolist(), strict=True)], object)
        aligned = indels.aligned_indels(
            self.annotation.sequence, locus[plain] + shorter[plain], bases, growth[plain] < 0
        )
        edits = dict(zip(plain.tolist(), aligned, strict=True))
        for row, contig, pos, ref_text, alt_text, end in zip(
            others.tolist(), *(c.tolist() for c in alleles.rows(others)), strict=True
        ):
            origin = contig * SLOT
            if not end:
                edits[row] = self.transcriptome.edit(origin + pos - 1, ref_text, alt_text)
            elif is_deletion(alt_text):
                edits[row] = self.transcriptome.deletion(origin + pos, origin + end)
            else:
                edits[row] = self.transcriptome.duplication(origin + pos, origin + end)
        return edits

    def _outcomes(self, edits: dict[int, Edit]) -> list[Outcomes]:
        if not edits:
            return []
        rows, listed = np.array(list(edits)), list(edits.values())
        variant, transcript = self.transcriptome.transcripts_near(listed)
        plain, is_left = indels.indel_outcomes(
            self.annotation.models, self.annotation.sequence, listed, variant, transcript
        )
        rest = self.transcriptome.outcomes(listed, variant[is_left], transcript[is_left])
        return [plain.numbered(rows), rest.numbered(rows)]

    def _in_light_of_mane(self, outcomes: Outcomes) -> tuple[Truncations, Array]:
        """The truncations that stand, and the variants whose effect on some transcript is unknown.

        That only a minor isoform is truncated would be false comfort where the gene's main transcript is unknown.
        """
        models, found = self.annotation.models, outcomes.truncations
        main = models.genes.reference[models.transcripts.gene[found.transcript]]
        minor = np.flatnonzero((found.transcript != main) & (models.transcripts.mane[found.transcript] == Mane.NONE))

        def where_main_is(pairs: Array) -> Array:
            keys = np.sort(pairs[0] << 32 | pairs[1])
            return np.asarray(minor[find(keys, found.variant[minor] << 32 | main[minor]) >= 0])

        flags, missense = found.flags.copy(), where_main_is(outcomes.missense)
        flags[missense[models.transcripts.mane[main[missense]] != Mane.NONE]] |= Flag.MISSENSE_ON_MANE
        found, unknown = replace(found, flags=flags), where_main_is(outcomes.unknown)
        return found[np.delete(np.arange(len(found)), unknown)] if len(unknown) else found, outcomes.unknown[0]
