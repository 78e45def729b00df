"""The main figures, for this model and for the paper's forest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.training.evaluation.experiment import METHODS, Experiment
from aloft_builder.training.evaluation.folds import UNTOUCHED_FOLDS, HeldOut, in_classes, paper_protocol, two_stage
from aloft_builder.training.evaluation.markdown import Page
from aloft_builder.training.evaluation.metrics import Measure, Sample, within_genes
from aloft_builder.training.gene_biology import mouse_systems
from aloft_builder.training.labels import Label, label_of_genes, population_stops, public_labels
from aloft_builder.training.network import GeneSets
from aloft_builder.training.training_data import Stops, in_genes_with_both_labels, labelled_stops, with_frequency
from aloft_builder.training.variant_fitting import FREQUENCY
from aloft_core.consequence.truncations import key_locus
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_core.terms import CLASSES

_PAIRS = {"benign or recessive": (0, 1), "benign or dominant": (0, 2), "recessive or dominant": (1, 2)}


def headline(experiment: Experiment, page: Page) -> None:
    by_gene = [Sample(in_classes(tested)) for tested in experiment.tested]
    untouched = [each[experiment.folds[each.gene] < UNTOUCHED_FOLDS] for each in map(in_classes, experiment.tested)]
    protocols = dict(_protocols(experiment))
    rows: list[tuple[str, list[Measure]]] = [
        ("AUC in folds that share no gene", [each.auc() for each in by_gene]),
        *((f"... {name}", [each.pair_auc(*pair) for each in by_gene]) for name, pair in _PAIRS.items()),
        ("... in the folds that played no part in choosing the model", [Sample(each).auc() for each in untouched]),
        ("... with every stop counting once", [Sample(in_classes(t), by_gene=False).auc() for t in experiment.tested]),
        *((name, [each.auc() for each in samples]) for name, samples in protocols.items()),
        *_time_split(experiment),
        *_within_genes(experiment),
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


def _protocols(experiment: Experiment) -> Iterator[tuple[str, list[Sample]]]:
    data = experiment.data
    size = experiment.size
    stops = with_frequency(data.stops, experiment.sources[Assembly.GRCH37]).with_training_columns([FREQUENCY])
    variations = {
        "AUC by the paper's protocol": data,
        "... with variant frequency (the paper: 0.97)": replace(data, stops=stops, added=[FREQUENCY]),
    }
    protocol = size.reduced, size.folds, size.draws
    for name, each in variations.items():
        yield name, [Sample(paper_protocol(each, learner, *protocol), by_gene=False) for learner in METHODS.values()]
    without_population = replace(data, gene_features=data.gene_features.changed(without="Population"))
    no_population = Sample(paper_protocol(without_population, two_stage, *protocol), by_gene=False)
    yield "... with no population feature (the paper: 0.93)", [no_population]


def _time_split(experiment: Experiment) -> Iterator[tuple[str, list[Measure]]]:
    """Test on the disease genes that HPO lacked in 2018, against the benign stops.

    No model sees those genes' diseases, or any mouse phenotype from after 2018.
    """
    sources = experiment.sources[Assembly.GRCH37]
    data = experiment.data
    if "diseases_2018" not in sources or "mouse_systems_2018" not in sources:
        return
    stops = data.stops.table
    known = experiment.index.among(sources.table("diseases_2018").symbol)
    new = data.gene_data.classes.disease.to_numpy() & ~known
    biology_2018 = replace(
        data.gene_features.biology,
        mouse_systems=mouse_systems(sources.table("mouse_systems_2018"), experiment.index),
        mouse_phenotypes=GeneSets(pd.Series([], pd.Index([], int), str), len(experiment.index)),
    )
    training_stops = replace(data.stops, table=stops[(stops.label == Label.BENIGN) | known[stops.gene]])
    data = replace(data, gene_features=data.gene_features.changed(biology_2018), stops=training_stops)
    methods = [
        HeldOut(data, learner, experiment.folds, experiment.size.reduced, always_hidden=new)
        for learner in METHODS.values()
    ]

    benign = [each.score(replace(training_stops, table=stops[stops.label == Label.BENIGN])) for each in methods]
    tests = {
        "AUC in {} genes whose disease was unknown in 2018": _mid_protein_stops(experiment),
        "... in the {} that have stops in ClinVar, on those": experiment.data.stops,
    }
    for name, tested in tests.items():
        table = tested.table[new[tested.table.gene] & tested.table.label.isin([Label.RECESSIVE, Label.DOMINANT])]
        scored = (each.score(replace(tested, table=table)) for each in methods)
        samples = [Sample(pd.concat(pair, ignore_index=True)) for pair in zip(benign, scored, strict=True)]
        yield name.format(table.gene.nunique()), [each.auc() for each in samples]


def _mid_protein_stops(experiment: Experiment) -> Stops:
    """A stop halfway along each autosomal gene, with the gene's label. Most new genes have no known stop to test."""
    models = experiment.data.models[Assembly.GRCH37]
    transcript = models.genes.reference[models.genes.start < ORIGIN["X"]]
    middle = models.transcripts.cds_start[transcript] + 3 * (models.transcripts.residues[transcript] // 2)
    stops = experiment.at_loci(np.unique(models.locus_at(transcript, middle)))
    return replace(
        stops, table=stops.table.assign(label=label_of_genes(experiment.data.gene_data.classes)[stops.table.gene])
    )


def _within_genes(experiment: Experiment) -> Iterator[tuple[str, list[Measure]]]:
    """Population against pathogenic stops of one haploinsufficient gene, by the benign score."""
    scored = [_scored_in_haploinsufficient(experiment, each) for each in experiment.held_out_models]
    yield (
        f"AUC of population against pathogenic stops within each of {scored[0].gene.nunique()} haploinsufficient genes",
        [within_genes(each) for each in scored],
    )
    sources = experiment.sources[Assembly.GRCH38]
    if "population_stops" in sources:
        singletons = _in_haploinsufficient(experiment, _with_population(experiment, Assembly.GRCH38))
        yield (
            "... for gnomAD 4's stops, most seen once",
            [within_genes(experiment.held_out_models[0].score(singletons))],
        )


def _scored_in_haploinsufficient(experiment: Experiment, models: HeldOut) -> pd.DataFrame:
    """GRCh37's stops: the labelled ones, gnomAD 2's alleles, and its sites at which ClinVar has no allele."""
    sources = experiment.sources[Assembly.GRCH37]
    stops = _with_population(experiment, Assembly.GRCH37)
    groups = [stops]
    if "plof_frequency" in sources:
        sites = sources.table("plof_frequency")
        used_loci = np.append(key_locus(stops.table.allele.to_numpy()), sources.table("clinvar_labels").locus)
        by_locus = experiment.at_loci(np.setdiff1d(sites.locus[sites.consequence == "stop_gained"], used_loci))
        groups.append(replace(by_locus, table=by_locus.table.assign(label=Label.BENIGN)))
    groups = [_in_haploinsufficient(experiment, each) for each in groups]
    return in_genes_with_both_labels(
        pd.concat([models.score(each) for each in groups if len(each.table)], ignore_index=True)
    )


def _with_population(experiment: Experiment, assembly: Assembly) -> Stops:
    sources = experiment.sources[assembly]
    labels = pd.concat([public_labels(sources), pd.Series(Label.BENIGN, population_stops(sources).index, int)])
    return labelled_stops(
        labels[~labels.index.duplicated()], experiment.annotations[assembly], experiment.data.gene_data
    )


def _in_haploinsufficient(experiment: Experiment, stops: Stops) -> Stops:
    return replace(
        stops, table=stops.table[experiment.data.gene_data.classes.haploinsufficient.to_numpy()[stops.table.gene]]
    )
