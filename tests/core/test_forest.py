"""The evaluator against scikit-learn, on synthetic features."""

import numpy as np
import pandas as pd
import pytest

from aloft_builder.model.forests import Settings, as_ensemble, draw, grow
from aloft_core.errors import ReleaseError
from aloft_core.model.forest import LEAVES, to_bins
from aloft_core.model.scores import stands_clear
from aloft_schema.release.model_file import SHIPPED_MODEL, read_model

SETTINGS = Settings(forests=5, trees=6)


def synthetic_rows(seed, count):
    """Runs of rows share their first three features, as a gene's stops do. Some values are missing or extreme."""
    random = np.random.default_rng(seed)
    values = np.hstack([np.repeat(random.normal(size=(count // 3, 3)), 3, axis=0), random.normal(size=(count, 4))])
    label = np.digitize(values[:, 0] + values[:, 3] + random.normal(size=count), [-1, 1])
    values[:, 4] = random.random(count) > 0.01
    values[:, 5] = 7
    values[:, 6] *= 10.0**seed
    values[random.random(values.shape) < 0.05] = np.nan
    return values.astype(np.float32), pd.DataFrame({"gene": np.arange(count) // 3, "label": label, "weight": 1.0})


@pytest.fixture(scope="module")
def trained():
    grown = grow(*synthetic_rows(0, 1500), SETTINGS)
    return grown, as_ensemble(grown, list("abcdefg"), 3, SETTINGS)


def test_probabilities_and_spread_are_scikit_learns(trained):
    grown, model = trained
    values = np.vstack([synthetic_rows(1, 600)[0], np.full((1, 7), np.nan, np.float32)])
    by_forest = np.array([forest.predict_proba(to_bins(values, grown.fill, grown.edges)) for forest in grown.forests])
    mean, spread = model.evaluate(values)
    assert model.end_leaf.max() == LEAVES
    assert np.abs(mean - by_forest.mean(axis=0)).max() < 1e-6
    assert np.abs(spread - by_forest.std(axis=0)).max() < 1e-6


def test_a_score_does_not_depend_on_the_rows_beside_it(trained):
    values = synthetic_rows(2, 150)[0]
    alone = [trained[1].evaluate(row[None])[0][0] for row in values]
    assert np.array_equal(trained[1].evaluate(values)[0], alone)


def test_no_rows_get_no_scores(trained):
    assert trained[1].evaluate(np.zeros((0, 7), np.float32))[0].shape == (0, 3)


def test_a_rare_value_has_a_bin_of_its_own(trained):
    rare_and_common = to_bins(np.float32([[0] * 7, [1] * 7]), trained[1].fill, trained[1].edges)[:, 4]
    assert rare_and_common.tolist() == [0, 1]


def test_contributions_are_the_changes_along_scikit_learns_paths(trained):
    grown, model = trained
    for row in synthetic_rows(3, 6)[0]:
        expected, trees = np.zeros((7, 3)), [tree for forest in grown.forests for tree in forest]
        for tree in trees:
            path = tree.decision_path(to_bins(row[None], grown.fill, grown.edges)).indices
            np.add.at(expected, tree.tree_.feature[path[:-1]], np.diff(tree.tree_.value[path, 0], axis=0))
        # The weights of leaves are stored in half precision.
        assert model.contributions(row)[1] == pytest.approx(expected / len(trees), abs=5e-5)


def test_the_shipped_models_contributions_add_up_to_its_scores():
    model, random = read_model(SHIPPED_MODEL), np.random.default_rng(0)
    for _ in range(10):
        row = np.float32([random.choice([*edges[np.isfinite(edges)], np.nan, 1e9]) for edges in model.edges])
        baseline, parts = model.contributions(row)
        assert baseline + parts.sum(axis=0) == pytest.approx(model.evaluate(row[None])[0][0], abs=1e-6)


def test_a_draw_has_one_stop_a_gene_or_three_if_dominant():
    stops = pd.DataFrame({"gene": [1] * 5 + [2] * 9 + [3] * 2, "label": [1] * 5 + [0] * 4 + [2] * 7})
    drawn = stops.iloc[draw(stops, np.random.default_rng(0))]
    assert drawn.value_counts().to_dict() == {(1, 1): 1, (2, 0): 1, (2, 2): 3, (3, 2): 2}


@pytest.mark.parametrize(
    ("mean", "spread", "confident"),
    [((0.1, 0.8, 0.1), 0.05, True), ((0.1, 0.8, 0.1), 0.2, False), ((0.2, 0.6, 0.2), 0.01, False)],
)
def test_confidence_needs_a_high_score_whose_interval_stands_clear(mean, spread, confident):
    assert stands_clear(np.array([mean]), np.full((1, 3), spread), np.full(3, 0.7)).tolist() == [confident]


@pytest.mark.parametrize("at", [0, 100, 2000, 50_000, -30])
def test_a_model_that_is_damaged_anywhere_is_refused_in_words(tmp_path, at):
    content = bytearray(SHIPPED_MODEL.read_bytes())
    content[at : at + 16] = b"\xff" * 16
    (tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(ReleaseError, match="damaged"):
        read_model(tmp_path / "model.npz")
