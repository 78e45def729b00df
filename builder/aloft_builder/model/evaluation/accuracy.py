"""The parts of the report that come from cross-validation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.model.evaluation.folds import (
    UNTOUCHED_FOLDS,
    GeneFolds,
    fold_of,
    in_classes,
    paper_protocol,
    without_group,
)
from aloft_builder.model.evaluation.markdown import COLOURS, Page
from aloft_builder.model.evaluation.metrics import Estimate, Sample
from aloft_builder.model.evaluation.trial import Trial
from aloft_builder.model.forests import draw
from aloft_builder.model.labels import Label
from aloft_builder.model.training import COLUMNS, FREQUENCY, MODEL_FEATURES
from aloft_core.genes.genome import Assembly
from aloft_core.terms import CLASSES

_SHUFFLES = 3


def _features_without(group: str) -> list[str]:
    return [name for name in MODEL_FEATURES if COLUMNS[name].group != group]


def labels(trial: Trial, page: Page) -> None:
    counts = trial.data.stops.table.groupby("label").gene.agg(["size", "nunique"])
    page.add("## Labels", "Autosomal stop-gain substitutions on GRCh37. The first three are the classes under test.")
    page.table(
        ["Label", "Stops", "Genes"],
        (
            [Label(label).name.lower().replace("_", " "), f"{n:,}", f"{genes:,}"]
            for label, n, genes in counts.itertuples()
        ),
    )


def headline(trial: Trial, page: Page) -> None:
    data, effort, tested = trial.data, trial.effort, in_classes(trial.tested)
    untouched = tested[fold_of(data.annotation.models.genes.id)[tested.gene] < UNTOUCHED_FOLDS]
    protocol = effort.side, effort.folds, effort.draws
    plain, with_frequency = paper_protocol(data, [MODEL_FEATURES, [*MODEL_FEATURES, FREQUENCY]], *protocol)
    blind = replace(data, knowledge=data.knowledge.without("Population"))
    (no_population,) = paper_protocol(blind, [_features_without("Population")], *protocol)
    rows = [
        ("Folds that share no gene", Sample(tested), ""),
        ("The same, on the genes that played no part in choosing the model", Sample(untouched), ""),
        ("The same, on all genes, with every stop counting once", Sample(tested, by_gene=False), ""),
        ("The paper's protocol", Sample(plain, by_gene=False), ""),
        ("The paper's protocol, with variant frequency", Sample(with_frequency, by_gene=False), "0.97"),
        ("The paper's protocol, with no population feature", Sample(no_population, by_gene=False), "0.93"),
    ]
    page.add("## Hand and Till's AUC")
    page.table(
        ["", "AUC", "Benign or recessive", "Benign or dominant", "Recessive or dominant", "The paper"],
        (
            [
                name,
                f"{each.auc():.3f}",
                *(f"{each.pair_auc(*pair).value:.3f}" for pair in ((0, 1), (0, 2), (1, 2))),
                paper,
            ]
            for name, each, paper in rows
        ),
    )
    page.add("## Precision and recall")
    page.table(
        ["", *(f"{name.capitalize()}: {measure}" for name in CLASSES for measure in ("precision", "recall"))],
        [
            *(
                [name, *(f"{measure(label):.2f}" for label in range(3) for measure in (each.precision, each.recall))]
                for name, each, _ in (rows[0], rows[2], rows[4])
            ),
            ["The paper, with variant frequency", 0.96, 0.96, 0.86, 0.95, 0.86, 0.71],
        ],
    )


def errors(trial: Trial, page: Page) -> None:
    tested = in_classes(trial.tested)
    columns = [dict(_error_rates(trial.tested, by_gene)) for by_gene in (True, False)]
    page.add("## The costly error, and confidence", "On folds that share no gene, by the scores alone.")
    page.table(
        ["", "Each gene once", "Each stop once"],
        ([name, *(f"{each[name]:.1%}" for each in columns)] for name in columns[0]),
    )
    sample = Sample(tested, resamples=0)
    with page.plot("calibration", "Calibration of each score, and its distribution in each class", 2) as (left, right):
        left.plot([0, 1], [0, 1], ":", color="grey")
        for label, (name, colour) in enumerate(zip(CLASSES, COLOURS, strict=True)):
            scores, own = sample.scores[:, label], sample.label == label
            tenth = np.minimum(scores * 10, 9).astype(int)
            points = [[sample.mean(x, tenth == each).value for each in np.unique(tenth)] for x in (scores, own)]
            left.plot(*points, "o-", color=colour, label=name)
            weights = sample.weights[0, own]
            right.hist(
                sample.scores[own, 0], 20, (0, 1), weights=weights / weights.sum(), histtype="step", color=colour
            )
        left.set(xlabel="Score", ylabel="Share that is of the class")
        left.legend(frameon=False)
        right.set(xlabel="Benign score", ylabel="Share of the class")


def _error_rates(stops: pd.DataFrame, by_gene: bool) -> Iterator[tuple[str, Estimate]]:
    classed = in_classes(stops)
    sample, confident = Sample(classed, by_gene), classed.confident.to_numpy()
    right = sample.call == sample.label
    yield "Pathogenic stops called benign", sample.called_benign()
    for label in (Label.RECESSIVE, Label.DOMINANT):
        yield f"... in {CLASSES[label]} genes", sample.mean(sample.call == Label.BENIGN, sample.label == label)
    for label, genes in ((Label.BOTH_MODES, "with both modes"), (Label.PATHOGENIC, "with no known mode")):
        yield f"... apart: in genes {genes}", Sample(stops[stops.label == label], by_gene).called_benign()
    yield "Benign stops called benign", sample.recall(Label.BENIGN)
    yield "Calls of high confidence", sample.mean(confident)
    yield "Right at high confidence", sample.mean(right, confident)
    for call, name in enumerate(CLASSES):
        yield f"... when the call is {name}", sample.mean(right, confident & (sample.call == call))
    yield "Right at low confidence", sample.mean(right, ~confident)
    yield "Right at high confidence by the paper's rule alone", sample.mean(right, classed.confident_by_paper)


def comparisons(trial: Trial, page: Page) -> None:
    samples = {name: Sample(in_classes(tested)) for name, tested in _variations(trial)}
    aucs = {name: sample.auc() for name, sample in samples.items()}
    reference = next(iter(aucs.values()))
    page.add(
        "## Baselines, ablation and robustness",
        "On folds that share no gene. A baseline is the same forests with one feature. A group of features that is "
        "left out is also left out of the resemblance features.",
    )
    page.table(
        ["", "AUC", "Change", "Pathogenic called benign", "Benign recall"],
        (
            [
                name,
                f"{aucs[name].value:.3f}",
                _change(aucs[name], reference, sample.label.shape == samples["All features"].label.shape),
                f"{sample.called_benign().value:.1%}",
                f"{sample.recall(Label.BENIGN).value:.1%}",
            ]
            for name, sample in samples.items()
        ),
    )


def _change(auc: Estimate, reference: Estimate, same_stops: bool) -> str:
    change = Estimate(auc.values - reference.values)
    return "" if auc is reference else f"{change if same_stops else change.value:+.3f}"


def _variations(trial: Trial) -> Iterator[tuple[str, pd.DataFrame]]:
    folds, settings, stops = trial.folds, trial.effort.side, trial.data.stops.table
    yield "All features", folds.validate(settings)[0]
    yield "LOEUF alone", folds.validate(settings, ["loeuf_filled"])[0]
    yield "s_het alone", folds.validate(settings, ["s_het_filled"])[0]
    for group in dict.fromkeys(COLUMNS[name].group for name in MODEL_FEATURES):
        yield f"Without {group.lower()}", without_group(folds, group).validate(settings, _features_without(group))[0]
    if "olfactory" in (sources := trial.sources[Assembly.GRCH37]):
        index, genes = trial.data.knowledge.index, trial.data.annotation.models.genes
        olfactory = index.genes_among(genes, sources.table("olfactory").symbol)
        yield "No olfactory receptors", folds.validate(settings, stops=stops[~olfactory[stops.gene]])[0]
    yield "A random isoform", folds.validate(settings, stops=_on_random_isoforms(trial, folds))[0]
    every_dominant = stops.assign(label=stops.label.replace(Label.OTHER_DOMINANT, Label.DOMINANT))
    yield "All dominant genes", folds.validate(settings, stops=every_dominant)[0]


def _on_random_isoforms(trial: Trial, folds: GeneFolds) -> pd.DataFrame:
    stops = folds.data.stops
    hit = np.cumsum(stops.truncations.scored(folds.data.annotation.models))
    return stops.table.assign(
        row=trial.random().integers(stops.table.row, hit.searchsorted(hit[stops.table.row], "right"))
    )


def importance(trial: Trial, page: Page) -> None:
    """The paper's measure: the accuracy that is lost when one feature is shuffled among the stops under test."""
    random, names = trial.random(), trial.model.features.tolist()
    lost = []
    for model, (data, _, test) in zip(trial.fold_models, trial.folds.split(in_classes(trial.tested)), strict=True):
        for _ in range(_SHUFFLES):
            sample = test.iloc[draw(test, random)]
            values = np.tile(data.values(sample, names), (len(names) + 1, 1, 1))
            for feature in range(len(names)):
                random.shuffle(values[feature, :, feature])
            calls = model.evaluate(values.reshape(-1, len(names)))[0].argmax(axis=1).reshape(len(values), -1)
            accuracy = (calls == sample.label.to_numpy()).mean(axis=1)
            lost.append(accuracy[-1] - accuracy[:-1])
    points = 100 * pd.DataFrame(lost, columns=names).mean().sort_values()
    page.add("## Permutation importance", "Features that say much the same hide each other here.")
    with page.plot("importance", "Accuracy lost when each feature is shuffled", height=7) as axes:
        axes.barh(points.index, points, color=COLOURS[1])
        axes.set(xlabel="Percentage points of accuracy lost", ymargin=0.01)
