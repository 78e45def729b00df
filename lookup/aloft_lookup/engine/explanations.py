"""Why a variant has its score."""

from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.model.features import VARIANT_COLUMNS
from aloft_core.model.forest import Ensemble
from aloft_core.terms import CLASSES
from aloft_schema.columns.details import gene_columns


def explanation(
    model: Ensemble, transcript: dict[str, Any], gene_features: dict[str, Any], values: Array
) -> dict[str, Any]:
    """For each class, `baseline` and the `parts` add up to the score. The parts that move it most come first."""
    baseline, moves = model.contributions(values)
    order, known = np.argsort(-np.abs(moves).sum(axis=1), kind="stable"), gene_features | transcript
    parts = [
        {
            "feature": name,
            "meaning": (VARIANT_COLUMNS.get(name) or gene_columns([name])[0]).meaning,
            "value": known[name],
            **dict(zip(CLASSES, move, strict=True)),
        }
        for name, move in zip(model.features[order].tolist(), moves[order].round(7).tolist(), strict=True)
    ]
    baselines = dict(zip(CLASSES, baseline.round(7).tolist(), strict=True))
    return {"baseline": baselines, "parts": parts}
