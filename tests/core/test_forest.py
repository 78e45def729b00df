"""The evaluator of format 1, against a plain walk down each tree of the model that ALoFT 0.1.0 shipped."""

import numpy as np
import pytest
from released import format_1_model

from aloft_core.model.forest import GeneValues, to_bins
from aloft_schema.release.old_formats import present_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return present_model(format_1_model(tmp_path_factory.mktemp("released")), lambda names: GeneValues.empty())


def synthetic_rows(model, count):
    """Values on the edges of bins, missing or extreme."""
    random = np.random.default_rng(count)
    return np.float32([random.choice([*edges[np.isfinite(edges)], np.nan, 1e9], count) for edges in model.edges]).T


def walk(model, tree, bins):
    columns = (model.first_leaf, model.end_leaf, model.middle_leaf, model.split_feature, model.split_bin)
    splits = {(first, end): rest for first, end, *rest in zip(*(c[tree].tolist() for c in columns), strict=True)}
    first, end = 0, int(model.end_leaf[tree].max())
    while end - first > 1:
        middle, feature, highest_on_left = splits[first, end]
        first, end = (middle, end) if bins[feature] > highest_on_left else (first, middle)
    return model.leaf_value[tree, first]


def test_scores_and_spread_are_those_of_the_forests(model):
    values = synthetic_rows(model, 4)
    for bins, mean, spread in zip(to_bins(values, model.fill, model.edges), *model.predict(values), strict=True):
        leaves = np.array([walk(model, tree, bins) for tree in range(len(model.leaf_value))])
        by_forest = leaves.reshape(-1, model.forests, 3).mean(axis=0)
        assert mean == pytest.approx(by_forest.mean(axis=0), abs=1e-6)
        assert spread == pytest.approx(by_forest.std(axis=0), abs=1e-6)


def test_a_score_does_not_depend_on_the_rows_beside_it(model):
    values = synthetic_rows(model, 90)
    values[:, : model.gene_features] = values[::3, : model.gene_features].repeat(3, axis=0)
    assert np.array_equal(model.predict(values)[0], [model.predict(row[None])[0][0] for row in values])
    assert model.predict(values[:0])[0].shape == (0, 3)


def test_contributions_add_up_to_the_scores(model):
    for row in synthetic_rows(model, 5):
        baseline, parts = model.contributions(row)
        assert baseline + parts.sum(axis=0) == pytest.approx(model.predict(row[None])[0][0], abs=1e-6)
