"""What the gene stage reads, and above all that a gene's own class never reaches it."""

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE_SOURCES
from scipy.sparse.csgraph import shortest_path
from sklearn.metrics import roc_auc_score
from source_files import tsv
from toy_build import toy_sources

from aloft_builder.sources import Sources
from aloft_builder.training.gene_classes import gene_classes
from aloft_builder.training.gene_data import GeneData
from aloft_builder.training.gene_index import GeneIndex
from aloft_builder.training.labels import Label, label_of_genes
from aloft_builder.training.network import GeneSets, Network
from aloft_builder.training.resemblance import Resemblance
from aloft_core.genes.gene_models import Genes


def random_network(random, size=40):
    return Network(*random.integers(-1, size, (2, 45)), size)


@pytest.mark.parametrize("seed", range(20))
def test_distance_is_the_shortest_path_to_another_marked_gene(seed):
    random = np.random.default_rng(seed)
    network, in_class = random_network(random), random.random(40) < seed / 50
    paths = shortest_path(network.links) + np.diag(np.full(40, np.inf))
    expected = paths[:, in_class].min(axis=1, initial=np.inf)
    assert np.array_equal(np.nan_to_num(network.distance(in_class), nan=np.inf), expected)


def test_a_genes_own_mark_moves_the_features_of_others_but_never_its_own():
    random = np.random.default_rng(0)
    network, in_class, points = random_network(random), random.random(40) < 0.4, random.random((40, 4))
    groups = GeneSets(pd.Series(random.integers(8, size=50), [*range(40), *range(10)]), 40)
    features = [network.neighbours, network.share, network.second_degree_share, network.distance, groups.share]
    features += [
        groups.smoothed_share,
        Resemblance.by_kernel(points, 1, 20).leave_one_out,
        Resemblance.linear(points, 1).cross_fitted,
    ]
    for feature in features:
        before, moved = feature(in_class), 0
        for gene in range(40):
            same = np.isclose(feature(in_class ^ (np.arange(40) == gene)), before, rtol=0, atol=1e-9, equal_nan=True)
            assert same[gene]
            moved += not same.all()
        assert moved > 10


def test_among_genes_that_are_all_alike_those_of_a_class_do_not_stand_out():
    in_class = np.random.default_rng(0).random(2000) < 0.3
    one_group, one_point = GeneSets(pd.Series(np.zeros(2000)), 2000), Resemblance.linear(np.zeros((2000, 1)), 1)
    assert roc_auc_score(in_class, one_point.leave_one_out(in_class)) == 0
    for feature in (one_group.smoothed_share, one_point.cross_fitted):
        assert roc_auc_score(in_class, feature(in_class)) == pytest.approx(0.5, abs=0.1)


def test_resemblance_is_the_ridge_regression_on_all_other_genes():
    random = np.random.default_rng(0)
    points, in_class, among = random.normal(size=(30, 3)), random.random(30) < 0.4, random.random(30) < 0.7
    design = np.column_stack([points, np.ones(30)])
    for gene, found in enumerate(Resemblance.linear(points, 2, among).leave_one_out(in_class & among, among)):
        others = among & (np.arange(30) != gene)
        weights = np.linalg.solve(
            design[others].T @ design[others] + 2 * np.eye(4), design[others].T @ in_class[others]
        )
        assert found == pytest.approx(design[gene] @ weights, abs=1e-5)


def curated(
    folder, dosage="0", validity=("AD", "Limited"), g2p=("limited", "monoallelic_autosomal", "uncertain"), lists=()
):
    """What the sources say of the gene G2x1."""
    listed = {f"{mode}_list": tsv(["G2x1" if mode in lists else "G2x0"]) for mode in ("dominant", "recessive")}
    file = toy_sources(
        folder,
        contigs=["2"],
        clingen_dosage=tsv(("symbol", "haploinsufficiency"), ("G2x1", dosage)),
        clingen_validity="symbol\thgnc_id\tdisease\tinheritance\tclassification\n"
        + tsv(("G", "HGNC:1", "d", *validity)),
        g2p="symbol\thgnc_id\tdisease\tconfidence\tallelic_requirement\tconsequence\n"
        + tsv(("G", "HGNC:1", "d", *g2p)),
        **listed,
    )
    return GeneData(Sources.load("GRCh38", file))


@pytest.mark.parametrize(
    ("said", "label"),
    [
        ({}, Label.PATHOGENIC),
        ({"dosage": "3"}, Label.DOMINANT),
        ({"dosage": "30"}, Label.RECESSIVE),
        ({"dosage": "3", "validity": ("AR", "Moderate")}, Label.BOTH_MODES),
        ({"g2p": ("strong", "monoallelic_autosomal", "absent gene product")}, Label.DOMINANT),
        ({"g2p": ("strong", "monoallelic_autosomal", "altered gene product structure")}, Label.OTHER_DOMINANT),
        ({"lists": ["recessive"]}, Label.RECESSIVE),
        ({"lists": ["recessive"], "dosage": "3"}, Label.DOMINANT),
        ({"lists": ["recessive"], "validity": ("XL", "Strong")}, Label.PATHOGENIC),
    ],
)
def test_curation_gives_the_label_of_a_pathogenic_stop(tmp_path, said, label):
    gene_data = curated(tmp_path, **said)
    assert label_of_genes(gene_data.classes)[gene_data.index.ids.get_loc("G_G2x1")] == label


def test_a_retired_id_is_resolved_by_symbol(tmp_path):
    ids, symbols = np.array([["G_G2x1", "RETIRED", "NEW"], ["G2x1", "g2x1", "NEW"]])
    present, retired, new = curated(tmp_path).index.rows_of(Genes(ids, symbols, *[None] * 7))
    assert (retired, new) == (present, -1)
    assert present >= 0


def test_the_classes_of_real_genes_stay_those_that_earlier_figures_were_measured_on(shared):
    sources = Sources.load("GRCh37", SAMPLE_SOURCES)
    classes = gene_classes(sources, GeneIndex(sources.table("hgnc"), sources.table("constraint")))
    assert classes[["haploinsufficient", "dominant", "recessive"]].sum().tolist() == [573, 1475, 2175]
