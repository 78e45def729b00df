"""Fitting the variant stage, which `aloft_core.model.variant_stage` applies.

It is one logistic regression on two kinds of example, in which the gene is held fixed:

- population against pathogenic stops of the same disease gene, the two weighing the same in each gene;
- the labelled stops, with the gene stage's odds of benign as an offset.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from aloft_builder.training.labels import Label
from aloft_core.arrays import Array
from aloft_core.model.features import Features
from aloft_core.model.variant_stage import SIGNS, VariantStage

FREQUENCY = "allele_frequency"
_ODDS = 0.03
"""The regression gives ratios of odds alone. This sets their scale, and was chosen by cross-validation."""
_RIDGE_PENALTY = 0.5
_KNOTS = 17
_SIGN_COLUMNS = [f"sign_{name}" for name in SIGNS]


def variant_columns(features: Features, added: Collection[str]) -> dict[str, Array]:
    """What a table of stops must hold for `fit_variant_stage`."""
    signs = {column: sign(features) for column, sign in zip(_SIGN_COLUMNS, SIGNS.values(), strict=True)}
    # An allele that a population sample lacks is rarer than any that it has.
    return signs | {name: np.nan_to_num(features[name]) if name == FREQUENCY else features[name] for name in added}


def fit_variant_stage(
    stops: pd.DataFrame, benign: Array, within_gene_stops: pd.DataFrame, added: Collection[str]
) -> VariantStage:
    """From labelled stops with their genes' `benign` scores, and the stops of the within-gene comparison."""
    table = pd.concat([stops, within_gene_stops], keys=["labelled", "compared"], names=["kind"]).reset_index("kind")
    table["spares"] = table.label == Label.BENIGN
    knots = np.reshape([_knots(table[name]) for name in added], (-1, _KNOTS))
    hinges = [_hinges(stops[name], each) for name, each in zip(added, knots, strict=True)]
    terms = [
        np.nan_to_num(np.interp(table[name].astype(float), each, hinge))
        for name, each, pair in zip(added, knots, hinges, strict=True)
        for hinge in pair
    ]
    weights = _nonnegative_regression(
        intercepts=pd.get_dummies(table.kind).to_numpy(float),
        terms=np.column_stack([table[_SIGN_COLUMNS].to_numpy(float), *terms]),
        offset=np.append(logit(benign.clip(0.003, 0.997)), np.zeros(len(within_gene_stops))),
        outcome=table.spares.to_numpy(float),
        weight=1 / table.groupby(["kind", "gene", "spares"]).gene.transform("size").to_numpy(),
    ).round(4)
    curves = weights[len(SIGNS) :].reshape(-1, 2, 1) * np.reshape(hinges, (-1, 2, _KNOTS))
    return VariantStage(
        signs=np.array(list(SIGNS)),
        weights=weights[: len(SIGNS)],
        odds=np.array(_ODDS),
        added=np.array(added, str),
        knots=knots,
        curves=curves.sum(axis=1),
    )


def _knots(values: pd.Series) -> Array:
    return np.asarray(np.quantile(values.dropna().astype(float).unique(), np.linspace(0, 1, _KNOTS)))


def _hinges(values: pd.Series, knots: Array) -> tuple[Array, Array]:
    """Two hinge functions at the knots: rank above the median, and rank below. Either may point to a spared gene."""
    rank = np.linspace(0, 1, _KNOTS)
    from_median = rank - np.interp(values.astype(float).median(), knots, rank)
    return np.maximum(from_median, 0), np.maximum(-from_median, 0)


def _nonnegative_regression(intercepts: Array, terms: Array, offset: Array, outcome: Array, weight: Array) -> Array:
    """The coefficients of the terms in a weighted logistic ridge regression. The intercepts are free."""
    design = np.hstack([intercepts, terms])
    is_term = np.arange(design.shape[1]) >= intercepts.shape[1]

    def loss(coefficients: Array) -> tuple[float, Array]:
        log_odds = design @ coefficients + offset
        penalty_gradient = _RIDGE_PENALTY * is_term * coefficients
        value = weight @ (np.logaddexp(0, log_odds) - outcome * log_odds) + penalty_gradient @ coefficients / 2
        return float(value), design.T @ (weight * (expit(log_odds) - outcome)) + penalty_gradient

    bounds = [(0 if each else None, None) for each in is_term]
    return np.asarray(minimize(loss, np.zeros(len(is_term)), jac=True, bounds=bounds).x[is_term])
