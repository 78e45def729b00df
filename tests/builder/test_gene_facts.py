from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE_SOURCES
from scipy.sparse.csgraph import shortest_path
from source_files import tsv
from toy_build import toy_sources

from aloft_builder.genes.gene_facts import Knowledge
from aloft_builder.genes.network import Groups, Network
from aloft_builder.genes.resemblance import Resemblance
from aloft_builder.model.labels import Label, label_of_genes
from aloft_builder.model.trained_model import drifted_features
from aloft_builder.sources import Sources
from aloft_core.flags import Flag
from aloft_core.genes.gene_models import Genes
from aloft_core.genes.genome import CONTIGS, ORIGIN
from aloft_schema.release.model_file import SHIPPED_MODEL, read_model


def genes(ids, symbols=None, start=0):
    start = np.broadcast_to(start, len(ids))
    return Genes(np.array(ids, str), np.array(ids if symbols is None else symbols, str), start, start + 1, *[None] * 3)


def random_network(random, size=40):
    return Network(*random.integers(-1, size, (2, 45)), size)


@pytest.mark.parametrize("seed", range(20))
def test_distance_is_the_shortest_path_to_another_marked_gene(seed):
    random = np.random.default_rng(seed)
    network, marked = random_network(random), random.random(40) < seed / 50
    paths = shortest_path(network.links) + np.diag(np.full(40, np.inf))
    expected = paths[:, marked].min(axis=1, initial=np.inf)
    assert np.array_equal(np.nan_to_num(network.distance(marked), nan=np.inf), expected)


def test_a_genes_own_mark_moves_the_features_of_others_but_never_its_own():
    random = np.random.default_rng(0)
    network, marked = random_network(random), random.random(40) < 0.4
    groups = Groups(pd.Series(random.integers(8, size=50), [*range(40), *range(10)]), 40)
    resemblance = Resemblance(*(pd.DataFrame(random.random((40, 4))) for _ in range(2)))
    for feature in (network.neighbours, network.share, network.distance, groups.share, resemblance.to):
        before, moved = feature(marked), 0
        for gene in range(40):
            same = np.isclose(feature(marked ^ (np.arange(40) == gene)), before, rtol=0, atol=1e-9, equal_nan=True)
            assert same[gene]
            moved += not same.all()
        assert moved > 10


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
    return Knowledge(Sources.load("GRCh38", file))


@pytest.mark.parametrize(
    ("said", "inheritance", "label"),
    [
        ({}, "", Label.PATHOGENIC),
        ({"dosage": "3"}, "dominant", Label.DOMINANT),
        ({"dosage": "30"}, "recessive", Label.RECESSIVE),
        ({"dosage": "3", "validity": ("AR", "Moderate")}, "dominant_and_recessive", Label.BOTH_MODES),
        ({"g2p": ("strong", "monoallelic_autosomal", "absent gene product")}, "dominant", Label.DOMINANT),
        ({"g2p": ("strong", "monoallelic_autosomal", "altered gene product structure")}, "", Label.OTHER_DOMINANT),
        ({"lists": ["recessive"]}, "", Label.RECESSIVE),
        ({"lists": ["recessive"], "dosage": "3"}, "dominant", Label.DOMINANT),
    ],
)
def test_curation_gives_the_inheritance_and_the_class(tmp_path, said, inheritance, label):
    knowledge, gene = curated(tmp_path, **said), genes(["G_G2x1"])
    assert knowledge.facts(gene).inheritance.tolist() == [inheritance]
    assert label_of_genes(knowledge.curation_of(gene)).tolist() == [label]


@pytest.mark.parametrize(
    ("said", "flagged"),
    [
        ({"dosage": "30", "validity": ("AD", "Definitive")}, True),
        ({"dosage": "3", "validity": ("AD", "Definitive")}, False),
        ({"dosage": "30", "lists": ["dominant"]}, False),
    ],
)
def test_a_dominant_disease_without_haploinsufficiency_is_flagged(tmp_path, said, flagged):
    (flags,) = curated(tmp_path, **said).facts(genes(["G_G2x1"])).flags
    assert bool(flags & Flag.OTHER_DOMINANT_DISEASE) is flagged


def test_haploinsufficiency_on_x_is_x_linked_except_where_x_pairs_with_y(tmp_path):
    places = genes(["G_G2x1"] * 3, start=[ORIGIN["X"] + 50_000_000, ORIGIN["X"] + 600_000, ORIGIN["Y"] + 3_000_000])
    assert curated(tmp_path, "3").facts(places).inheritance.tolist() == ["x_linked", "dominant", "y_linked"]


def test_a_retired_id_is_resolved_by_symbol_and_an_unknown_gene_has_no_values(tmp_path):
    facts = curated(tmp_path).facts(genes(["G_G2x1", "RETIRED", "NEW"], ["G2x1", "g2x1", "NEW"]))
    assert np.isfinite(facts.features[0]).sum() > 30
    assert np.array_equal(facts.features[0], facts.features[1], equal_nan=True)
    assert np.isnan(facts.features[2]).all()


@pytest.fixture(scope="module")
def genome(shared):
    """The real knowledge, gnomAD's table of genes, and the facts of all of those."""
    sources = Sources.load("GRCh38", SAMPLE_SOURCES)
    knowledge, table = Knowledge(sources), sources.table("constraint")
    return knowledge, table, knowledge.facts(genes(table.gene_id, table.symbol))


def test_a_real_gene_has_the_same_features_alone_and_with_its_own_disease_hidden(genome):
    knowledge, table, facts = genome
    for symbol in ("CFTR", "TP53", "BRCA2"):
        row = table.symbol.tolist().index(symbol)
        alone = knowledge.facts(genes([table.gene_id[row]]), hidden=[0])
        assert alone.inheritance[0] != ""
        assert np.array_equal(alone.features[0], facts.features[row], equal_nan=True)


def test_no_real_chromosome_has_drifted(genome):
    (_, table, facts), model = genome, read_model(SHIPPED_MODEL)
    for contig in CONTIGS:
        rows = (table.chromosome == contig).to_numpy()
        assert drifted_features(model, replace(facts, name=facts.name[rows], features=facts.features[rows])) == []


def test_a_feature_in_other_units_or_mostly_missing_has_drifted(genome):
    facts = genome[2]
    table = pd.DataFrame(facts.features, columns=facts.feature_names)
    changed = table.assign(dnds_mouse=table.dnds_mouse * 100, pli=table.pli[:2000]).to_numpy()
    assert drifted_features(read_model(SHIPPED_MODEL), replace(facts, features=changed)) == ["pli", "dnds_mouse"]
