"""Truncations that were found live, scored and laid out as a release's rows are."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.hgvs import protein_name
from aloft_core.consequence.transcriptome import Consequences, Transcriptome
from aloft_core.consequence.variants import Variant
from aloft_core.flags import flag_names
from aloft_core.model.features import Features
from aloft_core.model.forest import Ensemble
from aloft_core.model.scores import Scores, score
from aloft_core.terms import CLASSES, CONFIDENCES, CONSEQUENCES, SCALE
from aloft_schema.columns.scores import ScoreRow


def score_rows(
    transcriptome: Transcriptome,
    model: Ensemble,
    variants: Sequence[Variant],
    found: Consequences,
    scored: Array,
    scores: Scores | None = None,
) -> list[ScoreRow]:
    """A row for each of the `scored` truncations, which are the first of each variant and gene.

    `scores` are those of the same rows, if the caller has them already.
    """
    annotation, models = transcriptome.annotation, transcriptome.annotation.models
    features = Features(annotation, found.truncations, scored)
    scores, cut, gene = scores or score(model, features), features.cut, features.gene
    all_hit = models.transcripts.id[found.truncations.transcript].tolist()
    rows = zip(
        *zip(*(variants[variant] for variant in cut.variant.tolist()), strict=True),
        models.genes.symbol[gene].tolist(),
        models.genes.id[gene].tolist(),
        models.transcripts.id[cut.transcript].tolist(),
        (",".join(all_hit[start:end]) for start, end in pairwise([*scored.tolist(), len(all_hit)])),
        *(scores.points.T / SCALE).tolist(),
        np.array(CLASSES)[scores.prediction].tolist(),
        np.array(CONFIDENCES)[scores.confident.astype(int)].tolist(),
        plain(annotation.facts.inheritance[gene], str),
        (",".join(flag_names(flags)) or None for flags in scores.flags.tolist()),
        np.array(CONSEQUENCES)[cut.consequence].tolist(),
        map(protein_name, map(transcriptome.transcript, cut.transcript.tolist()), (found.hits[row] for row in scored)),
        models.residue_number(cut.transcript, cut.position).tolist(),
        *(features[name].astype(int).tolist() for name in ("protein_length", "exon", "exons", "nmd")),
        plain(models.transcripts.refseq[cut.transcript], str),
        plain(annotation.clinvar.significance_of(features.clinvar), str),
        plain(features["allele_frequency"], float),
        strict=True,
    )
    return list(map(ScoreRow._make, rows))


def plain(values: Array | list[Any], kind: type) -> list[Any]:
    """Python's own values of a kind, with None for NaN and for empty text. A list is plain already."""
    if isinstance(values, list):
        return values
    if kind is str:
        return [value or None for value in values.tolist()]
    if kind is float:
        # Seven digits, so that a 32-bit 0.1 comes out as 0.1.
        return [float(f"{value:.7g}") if value == value else None for value in values.tolist()]
    return [kind(value) if value == value else None for value in values.tolist()]
