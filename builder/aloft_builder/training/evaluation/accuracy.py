"""The parts of the report that come from cross-validation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from aloft_builder.training.evaluation.experiment import METHODS, Experiment
from aloft_builder.training.evaluation.folds import HeldOut, Learner, in_classes, two_stage
from aloft_builder.training.evaluation.markdown import COLOURS, Page
from aloft_builder.training.evaluation.metrics import Measure, Sample
from aloft_builder.training.evaluation.single_stage import SingleStage
from aloft_builder.training.gene_features import GROUPS
from aloft_builder.training.labels import Label
from aloft_builder.training.training_data import Stops, TrainingData
from aloft_core.arrays import Array
from aloft_core.genes.genome import Assembly
from aloft_core.terms import CLASSES, SCALE


def label_counts(experiment: Experiment, page: Page) -> None:
    counts = experiment.data.stops.table.groupby("label").gene.agg(["size", "nunique"])
    page.add("## Labels", "Autosomal stop-gain substitutions on GRCh37. The first three are the classes under test.")
    page.table(
        ["Label", "Stops", "Genes"],
        (
            [Label(label).name.lower().replace("_", " "), f"{n:,}", f"{genes:,}"]
            for label, n, genes in counts.itertuples()
        ),
    )


def errors_and_calibration(experiment: Experiment, page: Page) -> None:
    tested = in_classes(experiment.tested[0])
    columns = [dict(_error_rates(each)) for each in experiment.tested] + [
        dict(_error_rates(experiment.tested[0], by_gene=False))
    ]
    page.add("## The costly error, and confidence", "On folds that share no gene, by the scores alone.")
    page.table(
        ["", *METHODS, "This model, each stop once"],
        ([name, *(f"{each[name]:.1%}" for each in columns)] for name in columns[0]),
    )
    sample = Sample(tested, resamples=0)
    with page.plot("calibration", "Calibration of each score, and its distribution in each class", 2) as (left, right):
        left.plot([0, 1], [0, 1], ":", color="grey")
        for label, (name, colour) in enumerate(zip(CLASSES, COLOURS, strict=True)):
            scores = sample.scores[:, label]
            own = sample.label == label
            decile = np.minimum(scores * 10, 9).astype(int)
            points = [[sample.mean(x, decile == each).value for each in np.unique(decile)] for x in (scores, own)]
            left.plot(*points, "o-", color=colour, label=name)
            weights = sample.weights[0, own]
            right.hist(
                sample.scores[own, 0], 20, (0, 1), weights=weights / weights.sum(), histtype="step", color=colour
            )
        left.set(xlabel="Score", ylabel="Share that is of the class")
        left.legend(frameon=False)
        right.set(xlabel="Benign score", ylabel="Share of the class")


def _error_rates(stops: pd.DataFrame, by_gene: bool = True) -> Iterator[tuple[str, Measure]]:
    classed = in_classes(stops)
    sample = Sample(classed, by_gene)
    confident = classed.confident.to_numpy()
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


def comparisons(experiment: Experiment, page: Page) -> None:
    samples = {name: Sample(in_classes(tested)) for name, tested in _baselines_and_ablations(experiment)}
    aucs = {name: sample.auc() for name, sample in samples.items()}
    reference = next(iter(aucs.values()))
    page.add(
        "## Baselines, ablation and robustness",
        "On folds that share no gene. A baseline is the paper's forest with one feature. A group of features that is "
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


def _change(auc: Measure, reference: Measure, same_stops: bool) -> str:
    change = Measure(auc.values - reference.values)
    return "" if auc is reference else f"{change if same_stops else change.value:+.3f}"


def _baselines_and_ablations(experiment: Experiment) -> Iterator[tuple[str, pd.DataFrame]]:
    data = experiment.data
    stops = experiment.data.stops

    def validate(data: TrainingData, learner: Learner = two_stage) -> pd.DataFrame:
        return HeldOut(data, learner, experiment.folds, experiment.size.reduced).score(data.stops)

    def on_stops(table: pd.DataFrame) -> pd.DataFrame:
        return validate(replace(data, stops=replace(stops, table=table).with_training_columns()))

    yield "All features", validate(data)
    for name, feature in (("LOEUF", "loeuf_filled"), ("s_het", "s_het_filled")):
        yield f"{name} alone", validate(data, partial(SingleStage, of_gene=[feature], of_variant=[]))
    for group in GROUPS:
        yield (
            f"Without {group.lower()}",
            validate(replace(data, gene_features=data.gene_features.changed(without=group))),
        )
    if "olfactory" in (sources := experiment.sources[Assembly.GRCH37]):
        olfactory = experiment.index.among(sources.table("olfactory").symbol)
        yield "No olfactory receptors", on_stops(stops.table[~olfactory[stops.table.gene]])
    yield "A random isoform", on_stops(stops.table.assign(row=_on_random_isoform(stops, experiment.random())))
    every_dominant = stops.table.label.replace(Label.OTHER_DOMINANT, Label.DOMINANT)
    yield "All dominant genes", on_stops(stops.table.assign(label=every_dominant))


def _on_random_isoform(stops: Stops, random: np.random.Generator) -> Array:
    """For each stop, one of its truncations in its gene. They are a run of rows that begins with the scored one."""
    run = np.cumsum(stops.truncations.scored(stops.annotation.models))
    first = stops.table.row
    return np.asarray(random.integers(first, run.searchsorted(run[first], "right")))


def importance(experiment: Experiment, page: Page) -> None:
    table = experiment.model.genes
    variants = experiment.model.variants
    page.add("## What moves the scores", "The weight of each sign in the variant stage:")
    page.table(["Feature", "Weight"], zip(variants.signs, (f"{w:.2f}" for w in variants.weights), strict=True))
    moves = pd.Series(np.abs(table.moves / SCALE).sum(axis=2).mean(axis=0) / 2, table.groups).sort_values()
    with page.plot("importance", "How far each group of features moves a gene's scores") as axes:
        axes.barh(moves.index, moves, color=COLOURS[1])
        axes.set(xlabel="Mean score moved from one class to another")
