"""From edits of the genome to truncations, for any kind of variant."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.effects import Effect, Hit
from aloft_core.consequence.splicing import consequence_of
from aloft_core.consequence.truncations import Truncations, allele_key
from aloft_core.flags import Flag
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.transcript import Transcript


class Consequences(NamedTuple):
    truncations: Truncations
    """`variant` is the index of the edit."""
    hits: list[Hit]
    """One for each truncation."""
    others: list[list[tuple[Effect, int]]]
    """For each edit: its effect on each transcript nearby that it does not truncate."""


class Transcriptome:
    def __init__(self, annotation: Annotation) -> None:
        self.annotation = annotation
        self.transcript = lru_cache(maxsize=4096)(partial(Transcript, annotation.models, annotation.sequence))

    def edit(self, locus: int, ref: str, alt: str) -> Edit:
        """The edit that an allele stands for, however it is padded or aligned."""
        return Edit.of(self.annotation.sequence.text, locus, ref, alt)

    def consequences(self, edits: Sequence[Edit]) -> Consequences:
        start = np.array([edit.start - 1 for edit in edits], np.int64)
        end = np.array([edit.end + edit.slack + 1 for edit in edits], np.int64)
        # In the order of the genome, so that each transcript is spliced once however the edits are ordered.
        order = np.argsort(start, kind="stable")
        which, transcripts = self.annotation.models.transcripts_over(start[order], end[order])

        found: list[tuple[int, int, Hit]] = []
        others: list[list[tuple[Effect, int]]] = [[] for _ in edits]
        mirrored = lru_cache(maxsize=1)(Edit.mirrored)
        for variant, index in zip(order[which].tolist(), transcripts.tolist(), strict=True):
            transcript = self.transcript(index)
            outcome = consequence_of(transcript, edits[variant] if transcript.forward else mirrored(edits[variant]))
            if isinstance(outcome, Hit):
                found.append((variant, index, outcome))
            else:
                others[variant].append((outcome, index))
        found.sort()
        for row, (variant, index, hit) in enumerate(found):
            if edits[variant].ref[1:] and any(effect is Effect.CDS_DELETED for effect, _ in others[variant]):
                found[row] = variant, index, hit._replace(flags=hit.flags | Flag.ALSO_DELETES_CDS)
        return Consequences(
            _as_truncations(edits, found, self.annotation.models.transcripts.residues),
            [hit for _, _, hit in found],
            others,
        )


def _as_truncations(edits: Sequence[Edit], found: list[tuple[int, int, Hit]], residues: Array) -> Truncations:
    rows = np.array([(variant, index, *hit[:7]) for variant, index, hit in found], np.int64).reshape(-1, 9)
    variant, transcript, *of_hit = rows.T
    allele = np.array([allele_key(edit.start, edit.ref, edit.alt) for edit in edits], np.int64)
    width = np.array([len(edit.ref) for edit in edits], np.int64)
    return Truncations(
        variant, transcript, allele[variant], width[variant], *of_hit, residues[transcript], of_hit[1], 0 * variant
    )
