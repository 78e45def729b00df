"""From features to scores, and from scores to a prediction."""

from dataclasses import dataclass

import numpy as np

from aloft_core.arrays import Array
from aloft_core.flags import OUTSIDE_TRAINING, Flag
from aloft_core.model.features import Features
from aloft_core.model.forest import Ensemble
from aloft_core.terms import SCALE, Inheritance, Prediction, Pvs1

INTERVAL = 1.96
"""Half the width of a 95% interval, in standard deviations across the forests."""


@dataclass(frozen=True)
class Scores:
    points: Array
    """Rows by classes: the model's probabilities, as whole parts of `SCALE`."""
    spread: Array
    """Their standard deviation across the forests."""
    prediction: Array
    confident: Array
    flags: Array
    doubtful: Array
    """Whether the gene's product may survive: an index into `NULL_ALLELES`."""
    pvs1: Array
    """A `Pvs1`."""

    def __getitem__(self, rows: Array) -> "Scores":
        return Scores(*(column[rows] for column in vars(self).values()))


def score(model: Ensemble, features: Features) -> Scores:
    """Score each row, and let what is known decide the prediction where it must. The scores stay the model's alone."""
    mean, spread = model.evaluate(features.matrix(model.features.tolist()))
    points = np.rint(mean * SCALE).astype(np.int64)
    highest = points.argmax(axis=1)

    overruled = (highest == Prediction.BENIGN) & features["clinvar_pathogenic"]
    by_score = np.where(overruled, 1 + points[:, 1:].argmax(axis=1), highest)
    inheritance = features.annotation.facts.inheritance[features.gene]
    haploinsufficient = (inheritance == Inheritance.DOMINANT.value) | (inheritance == Inheritance.BOTH.value)
    prediction = np.select(
        [by_score == Prediction.BENIGN, haploinsufficient, inheritance == Inheritance.RECESSIVE.value],
        [Prediction.BENIGN, Prediction.DOMINANT, Prediction.RECESSIVE],
        by_score,
    )

    flags = features.flags | overruled * Flag.CLINVAR_OVERRULES | (prediction != by_score) * Flag.INHERITANCE_CURATED
    confident = stands_clear(mean, spread, model.confident_above) & (prediction == highest)
    doubtful, pvs1 = flags & Flag.OFF_MANE > 0, np.full(len(flags), Pvs1.NOT_APPLICABLE)
    return Scores(points, spread, prediction, confident & (flags & OUTSIDE_TRAINING == 0), flags, doubtful, pvs1)


def stands_clear(mean: Array, spread: Array, confident_above: Array) -> Array:
    """Whether the top class scores high enough, with a 95% interval that overlaps no other's."""
    top = mean.argmax(axis=1)
    is_top = np.arange(mean.shape[1]) == top[:, None]
    rival = np.where(is_top, -np.inf, mean + INTERVAL * spread).max(axis=1)
    return np.asarray(((mean - INTERVAL * spread)[is_top] > rival) & (mean[is_top] >= confident_above[top]))
