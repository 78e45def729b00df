"""Curation from ClinGen, G2P and HPO, and from the built-in data in place of a source that did not arrive."""

import numpy as np
import pandas as pd
import pytest
from rule_gene import RuleGene, pathogenic
from source_files import local_sources, tsv

from aloft_builder.genes.clinvar import on_contigs_of
from aloft_builder.genes.curation import curated
from aloft_builder.genes.matching import BuiltIn
from aloft_core.flags import flag_names

NAMES = pd.DataFrame({"name": ["G", "FORMER"], "rank": [0, 2], "gene": [0, 0]})
ABSENT, ALTERED = "absent gene product", "altered gene product structure"
DOMINANT, RECESSIVE = "HP:0000006", "HP:0000007"


def dosage(code, symbol="G"):
    return {"clingen_dosage": tsv(("symbol", "haploinsufficiency"), (symbol, code))}


def validity(*modes, grade="Definitive", disease="d"):
    header = ("symbol", "hgnc_id", "disease", "inheritance", "classification")
    return {"clingen_validity": tsv(header, *(("G", "HGNC:1", disease, mode, grade) for mode in modes))}


def g2p(*entries, grade="strong"):
    header = ("symbol", "hgnc_id", "disease", "confidence", "allelic_requirement", "consequence", "disease mim")
    return {"g2p": tsv(header, *(("G", "HGNC:1", "d", grade, *(*entry, "")[:3]) for entry in entries))}


def hpo(*diseases):
    """Each disease is its ID, its name and its terms."""
    links = (("G", term, id_) for id_, _, *terms in diseases for term in terms)
    return {
        "hpo_genes": tsv(("gene_symbol", "hpo_id", "disease_id"), *links),
        "hpo_diseases": tsv(("database_id", "disease_name"), *(disease[:2] for disease in diseases)),
    }


@pytest.fixture(scope="module")
def annotation(tmp_path_factory):
    g = RuleGene(tmp_path_factory.mktemp("gene"))
    return g.knowing(known=[pathogenic(g.stop(22))])


def curate(folder, annotation, files, earlier=None):
    built_in = earlier and BuiltIn(earlier, NAMES, np.array([0]), np.array([0]))
    found = curated(annotation, local_sources(folder, **files), NAMES, built_in)
    return found, (found.facts.inheritance[0], *flag_names(found.facts.flags[0]))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (dosage(3), ("dominant",)),
        (dosage(3, "former"), ("dominant",)),
        (dosage(3, "OTHER"), ("",)),
        (dosage(30), ("recessive",)),
        (dosage(2), ("",)),
        (dosage(40), ("",)),
        (validity("AR"), ("recessive",)),
        (validity("AR", grade="Limited"), ("",)),
        (validity("AD"), ("", "other_dominant_disease")),
        (validity("AD", "AR"), ("", "other_dominant_disease", "mode_unsettled")),
        (validity("AR") | dosage(3), ("dominant_and_recessive",)),
        (g2p(("monoallelic_autosomal", ABSENT)), ("dominant",)),
        (g2p(("monoallelic_autosomal", ABSENT), grade="limited"), ("",)),
        (
            g2p(("monoallelic_autosomal", ALTERED), ("biallelic_autosomal", ABSENT)),
            ("recessive", "other_dominant_disease"),
        ),
        (hpo(("OMIM:1", "A", RECESSIVE)), ("recessive", "curated_by_hpo")),
        (hpo(("OMIM:1", "A", DOMINANT)) | dosage(30), ("recessive",)),
        (hpo(("OMIM:1", "A", "HP:0001427")), ("",)),
    ],
)
def test_each_source_gives_the_inheritance(tmp_path, annotation, files, expected):
    assert curate(tmp_path, annotation, files)[1] == expected


def test_the_diseases_that_loss_causes_are_named_first(tmp_path, annotation):
    diseases = hpo(
        ("OMIM:1", "By gain", DOMINANT, "HP:1", "HP:2", "HP:3"),
        ("OMIM:2", "Of both copies", RECESSIVE, "HP:1", "HP:2"),
        ("OMIM:3", "Sjögren-like, by loss", DOMINANT),
        ("ORPHA:4", "The same again", "HP:1"),
    )
    entries = g2p(("monoallelic_autosomal", ALTERED, 1), ("monoallelic_autosomal", ABSENT, 3))
    found, _ = curate(tmp_path, annotation, diseases | entries)
    assert found.curation.diseases(np.array([0])).tolist() == ["Sjögren-like, by loss; Of both copies; By gain"]


def test_a_missing_source_is_carried_over_and_one_that_arrived_replaces_its_own_part(tmp_path, annotation):
    earlier, _ = curate(tmp_path, annotation, dosage(3) | validity("AR") | hpo(("OMIM:1", "Old", DOMINANT)))
    half_of_hpo = {"hpo_genes": hpo(("OMIM:2", "New", DOMINANT))["hpo_genes"]}
    for files, inheritance, disease in [
        ({}, "dominant_and_recessive", "Old"),
        (dosage(0), "recessive", "Old"),
        (validity("AD") | half_of_hpo, "dominant", "Old"),
        (hpo(("OMIM:2", "New", DOMINANT)), "dominant_and_recessive", "New"),
    ]:
        found, said = curate(tmp_path, annotation, files, earlier)
        assert (said, found.curation.diseases(np.array([0]))[0]) == ((inheritance,), disease)


def test_without_its_file_clinvar_is_the_built_in_one_on_the_contigs_of_the_build(tmp_path, annotation):
    on_x = RuleGene(tmp_path, "X").bare.models
    assert on_contigs_of(annotation.models, annotation.clinvar).key.tolist() == annotation.clinvar.key.tolist() != []
    assert len(on_contigs_of(on_x, annotation.clinvar)) == 0


def test_the_disease_that_clingen_curates_comes_before_a_better_described_one(tmp_path, annotation):
    diseases = hpo(("OMIM:1", "Medulloblastoma", DOMINANT, "HP:1"), ("OMIM:2", "Breast cancer", DOMINANT))
    found, _ = curate(tmp_path, annotation, diseases | validity("AD", disease="G-related cancer predisposition"))
    assert found.curation.diseases(np.array([0])).tolist() == ["Breast cancer; Medulloblastoma"]
