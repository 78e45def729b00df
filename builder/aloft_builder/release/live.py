"""A release's stop-gains found again from their edited sequence, as a lookup finds any variant."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.transcriptome import Consequences, Transcriptome
from aloft_core.consequence.variants import Variant
from aloft_core.genes.genome import ORIGIN
from aloft_core.model.features import Features
from aloft_core.model.scores import score
from aloft_core.terms import Consequence
from aloft_schema.columns.details import transcript_columns
from aloft_schema.columns.rows import score_rows
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.release.reader import Release


def live_rows(release: Release, variants: Sequence[Variant]) -> list[ScoreRow]:
    """The rows that the release should hold for these substitutions."""
    transcriptome, _, found = _stop_gains(release, variants)
    scored = np.flatnonzero(found.truncations.scored(release.annotation.models))
    return score_rows(transcriptome, release.model, variants, found, scored) if len(scored) else []


def live_transcripts(release: Release, variants: Sequence[Variant]) -> dict[str, Any]:
    """By column, with a row for each variant and transcript: the variant, the gene, and `TRANSCRIPT_COLUMNS`."""
    transcriptome, edits, found = _stop_gains(release, variants)
    features, genes = Features(release.annotation, found.truncations), release.annotation.models.genes
    of_variants = zip(Variant._fields, zip(*variants, strict=True), strict=True)
    return {
        **{name: np.array(cells)[features.cut.variant] for name, cells in of_variants},
        "gene": genes.symbol[features.gene],
        "gene_id": genes.id[features.gene],
        **transcript_columns(transcriptome, edits, found.hits, features, score(release.model, features)),
    }


def _stop_gains(release: Release, variants: Sequence[Variant]) -> tuple[Transcriptome, list[Edit], Consequences]:
    """A base may also lie in a splice site of some other transcript, which a release does not store."""
    transcriptome = Transcriptome(release.annotation)
    edits = [transcriptome.edit(ORIGIN[chrom] + pos - 1, ref, alt) for chrom, pos, ref, alt in variants]
    found = transcriptome.consequences(edits)
    stops = found.truncations.consequence == Consequence.STOP_GAINED
    return (
        transcriptome,
        edits,
        found._replace(truncations=found.truncations[stops], hits=[*compress(found.hits, stops)]),
    )
