"""Why a variant has its score."""

from typing import Any

from aloft_core.arrays import Array
from aloft_core.model.features import Features
from aloft_core.model.model import Model
from aloft_core.terms import CLASSES


def explanation(model: Model, features: Features, row: int) -> dict[str, Any]:
    """For each class, `baseline` and the `parts` add up to the score. The parts that move it most come first."""
    baseline, parts = model.explain(features, row)
    parts.sort(key=lambda part: -abs(part.moves).sum())
    return {
        "baseline": _by_class(baseline),
        "parts": [
            {"feature": feature, "meaning": meaning, "value": value, **_by_class(moves)}
            for feature, meaning, value, moves in parts
        ],
    }


def _by_class(values: Array) -> dict[str, float]:
    # Adding 0 turns -0.0 into 0.0.
    return dict(zip(CLASSES, (values.round(7) + 0).tolist(), strict=True))
