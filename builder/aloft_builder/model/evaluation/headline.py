"""The main figures, for this model and for the paper's forest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.model.evaluation.folds import UNTOUCHED_FOLDS, HeldOut, in_classes, paper_protocol, two_stage
from aloft_builder.model.evaluation.markdown import Page
from aloft_builder.model.evaluation.metrics import Measure, Sample, within_genes
from aloft_builder.model.evaluation.trial import METHODS, Trial
from aloft_builder.model.gene_biology import mouse_systems
from aloft_builder.model.labels import Label, label_of_genes, population_stops, public_labels
from aloft_builder.model.network import Groups
from aloft_builder.model.training_data import Stops, in_genes_with_both, placed, with_frequency
from aloft_builder.model.variant_fitting import FREQUENCY
from aloft_core.consequence.truncations import key_locus
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_core.terms import CLASSES

_PAIRS = {"benign or recessive": (0, 1), "benign or dominant": (0, 2), "recessive or dominant": (1, 2)}


def headline(trial: Trial, page: Page) -> None:
    by_gene = [Sample(in_classes(tested)) for tested in trial.tested]
    untouched = [each[trial.folds[each.gene] < UNTOUCHED_FOLDS] for each in map(in_classes, trial.tested)]
    protocols = dict(_protocols(trial))
    rows: list[tuple[str, list[Measure]]] = [
        ("AUC in folds that share no gene", [each.auc() for each in by_gene]),
        *((f"... {name}", [each.pair_auc(*pair) for each in by_gene]) for name, pair in _PAIRS.items()),
        ("... in the folds that played no part in choosing the model", [Sample(each).auc() for each in untouched]),
        ("... with every stop counting once", [Sample(in_classes(t), by_gene=False).auc() for t in trial.tested]),
        *((name, [each.auc() for each in samples]) for name, samples in protocols.items()),
        *_time_split(trial),
        *_within_genes(trial),
    ]
    page.add("## Hand and Till's AUC")
    page.table(["", *METHODS], ([name, *(f"{each:.3f}" for each in measures)] for name, measures in rows))

    page.add("## Precision and recall")
    samples = {
        "Folds that share no gene": by_gene[0],
        "The paper's protocol, with variant frequency": protocols["... with variant frequency (the paper: 0.97)"][0],
    }
    page.table(
        ["", *(f"{name.capitalize()}: {measure}" for name in CLASSES for measure in ("precision", "recall"))],
        [
            *(
                [name, *(f"{measure(label).value:.2f}" for label in range(3) for measure in (s.precision, s.recall))]
                for name, s in samples.items()
            ),
            ["The paper, with variant frequency", 0.96, 0.96, 0.86, 0.95, 0.86, 0.71],
        ],
    )


def _protocols(trial: Trial) -> Iterator[tuple[str, list[Sample]]]:
    data, effort = trial.data, trial.effort
    stops = with_frequency(data.stops, trial.sources[Assembly.GRCH37]).described([FREQUENCY])
    variations = {
        "AUC by the paper's protocol": data,
        "... with variant frequency (the paper: 0.97)": replace(data, stops=stops, added=[FREQUENCY]),
    }
    protocol = effort.side, effort.folds, effort.draws
    for name, each in variations.items():
        yield name, [Sample(paper_protocol(each, learner, *protocol), by_gene=False) for learner in METHODS.values()]
    blind = replace(data, genes=data.genes.changed(without="Population"))
    no_population = Sample(paper_protocol(blind, two_stage, *protocol), by_gene=False)
    yield "... with no population feature (the paper: 0.93)", [no_population]


def _time_split(trial: Trial) -> Iterator[tuple[str, list[Measure]]]:
    """Disease genes that HPO lacked in 2018, against the benign stops. No model knows their diseases, or later mice."""
    sources, data = trial.sources[Assembly.GRCH37], trial.data
    if "diseases_2018" not in sources or "mouse_systems_2018" not in sources:
        return
    stops, known = data.stops.table, trial.index.among(sources.table("diseases_2018").symbol)
    new = data.knowledge.classes.disease.to_numpy() & ~known
    then = replace(
        data.genes.biology,
        mouse_systems=mouse_systems(sources.table("mouse_systems_2018"), trial.index),
        mouse_phenotypes=Groups(pd.Series([], pd.Index([], int), str), len(trial.index)),
    )
    learned = replace(data.stops, table=stops[(stops.label == Label.BENIGN) | known[stops.gene]])
    data = replace(data, genes=data.genes.changed(then), stops=learned)
    methods = [HeldOut(data, learner, trial.folds, trial.effort.side, never=new) for learner in METHODS.values()]

    benign = [each.score(replace(learned, table=stops[stops.label == Label.BENIGN])) for each in methods]
    tests = {
        "AUC in {} genes whose disease was unknown in 2018": _mid_protein_stops(trial),
        "... in the {} that have stops in ClinVar, on those": trial.data.stops,
    }
    for name, tested in tests.items():
        table = tested.table[new[tested.table.gene] & tested.table.label.isin([Label.RECESSIVE, Label.DOMINANT])]
        scored = (each.score(replace(tested, table=table)) for each in methods)
        samples = [Sample(pd.concat(pair, ignore_index=True)) for pair in zip(benign, scored, strict=True)]
        yield name.format(table.gene.nunique()), [each.auc() for each in samples]


def _mid_protein_stops(trial: Trial) -> Stops:
    """A stop halfway along each autosomal gene, with the gene's label. Most new genes have no known stop to test."""
    models = trial.data.models[Assembly.GRCH37]
    transcript = models.genes.reference[models.genes.start < ORIGIN["X"]]
    middle = models.transcripts.cds_start[transcript] + 3 * (models.transcripts.residues[transcript] // 2)
    stops = trial.at_places(np.unique(models.locus_at(transcript, middle)))
    return replace(
        stops, table=stops.table.assign(label=label_of_genes(trial.data.knowledge.classes)[stops.table.gene])
    )


def _within_genes(trial: Trial) -> Iterator[tuple[str, list[Measure]]]:
    """Population against pathogenic stops of one haploinsufficient gene, by the benign score."""
    scored = [_haploinsufficient(trial, each) for each in trial.by_method]
    yield (
        f"AUC of population against pathogenic stops within each of {scored[0].gene.nunique()} haploinsufficient genes",
        [within_genes(each) for each in scored],
    )
    sources = trial.sources[Assembly.GRCH38]
    if "population_stops" in sources:
        singletons = _in_haploinsufficient(trial, _with_population(trial, Assembly.GRCH38))
        yield "... for gnomAD 4's stops, most seen once", [within_genes(trial.by_method[0].score(singletons))]


def _haploinsufficient(trial: Trial, models: HeldOut) -> pd.DataFrame:
    """GRCh37's stops: the labelled ones, gnomAD 2's alleles, and its places at which ClinVar has no allele."""
    sources, stops = trial.sources[Assembly.GRCH37], _with_population(trial, Assembly.GRCH37)
    groups = [stops]
    if "plof_frequency" in sources:
        sites = sources.table("plof_frequency")
        taken = np.append(key_locus(stops.table.allele.to_numpy()), sources.table("clinvar_labels").locus)
        places = trial.at_places(np.setdiff1d(sites.locus[sites.consequence == "stop_gained"], taken))
        groups.append(replace(places, table=places.table.assign(label=Label.BENIGN)))
    groups = [_in_haploinsufficient(trial, each) for each in groups]
    return in_genes_with_both(pd.concat([models.score(each) for each in groups if len(each.table)], ignore_index=True))


def _with_population(trial: Trial, assembly: Assembly) -> Stops:
    sources = trial.sources[assembly]
    labels = pd.concat([public_labels(sources), pd.Series(Label.BENIGN, population_stops(sources).index, int)])
    return placed(labels[~labels.index.duplicated()], trial.annotations[assembly], trial.data.knowledge)


def _in_haploinsufficient(trial: Trial, stops: Stops) -> Stops:
    return replace(
        stops, table=stops.table[trial.data.knowledge.classes.haploinsufficient.to_numpy()[stops.table.gene]]
    )
