"""Inheritance, the prediction and its confidence, and their words, on a synthetic gene with fixed scores."""

from itertools import product

import pytest
from rule_gene import BENIGN, DOMINANT, NO_CRITERIA, RECESSIVE, UNCLEAR, RuleGene, pathogenic

from aloft_core.knowledge.curation import Mode
from aloft_lookup.outputs import wording

HAPLOINSUFFICIENT = {"clingen_dosage": Mode.HAPLOINSUFFICIENT}
RECESSIVE_LOSS = {"clingen_dosage": Mode.RECESSIVE_LOSS}
ONLY_DOMINANT = {"clingen_validity": Mode.DOMINANT}
BOTH_MODES = {"clingen_validity": Mode.DOMINANT | Mode.RECESSIVE}


@pytest.fixture(scope="module")
def g(tmp_path_factory):
    return RuleGene(tmp_path_factory.mktemp("gene"))


def alleles(g, stops=(), missense=(), **said):
    changes = [pathogenic(g.missense(n), "missense_variant", **said) for n in missense]
    return [*(pathogenic(g.stop(n), **said) for n in stops), *changes]


def test_without_curation_the_highest_score_decides_and_a_variant_only_resembles(g):
    rows = [g.row(g.stop(102), scores) for scores in (BENIGN, RECESSIVE, DOMINANT, UNCLEAR)]
    assert [row.prediction for row in rows] == ["benign", "recessive", "dominant", "recessive"]
    assert [row.confidence for row in rows] == ["high", "high", "high", "low"]
    assert "resembles" in wording.verdict(rows[2])
    assert "cause" not in wording.verdict(rows[2])
    assert not wording.gene_of(rows[2]).has_disease


@pytest.mark.parametrize(("curation", "mode"), [(HAPLOINSUFFICIENT, "dominant"), (RECESSIVE_LOSS, "recessive")])
@pytest.mark.parametrize("scores", [BENIGN, RECESSIVE, DOMINANT, UNCLEAR])
def test_curation_decides_for_a_likely_null_and_leaves_the_scores_alone(g, curation, mode, scores):
    row = g.row(g.stop(102), scores, **curation)
    assert (row.prediction, row.confidence, row.disease) == (mode, "high", "Toy disease")
    assert (row.p_benign, row.p_recessive, row.p_dominant) == scores
    assert ("curation_overrules" in row.flag_names) == (scores == BENIGN)
    assert "predicted to cause disease" in wording.verdict(row)


def test_a_doubtful_allele_may_be_benign_unless_it_is_pathogenic_and_is_never_confident(g):
    stop = g.donor(1)
    assert g.row(stop, BENIGN, **HAPLOINSUFFICIENT).prediction == "benign"
    row = g.row(stop, BENIGN, known=[pathogenic(stop, "splice_donor_variant")], **HAPLOINSUFFICIENT)
    assert (row.prediction, row.confidence, wording.is_pathogenic(row)) == ("dominant", "low", True)
    assert "clinvar_overrules" in row.flag_names
    assert wording.verdict(row).startswith("Doubtful null allele (dominant), low confidence:")


def test_a_conflict_with_clinvar_is_shown_with_its_stars_and_lowers_confidence(g):
    stop, dates = g.stop(102), {"ClinVar": "2021-12-14"}
    row = g.row(stop, BENIGN, known=[pathogenic(stop, status=NO_CRITERIA)])
    assert (row.prediction, row.confidence, wording.is_pathogenic(row)) == ("benign", "low", False)
    assert wording.clinvar_words(row, dates) == (
        "Pathogenic, 0 of 4 stars, no criteria given (ClinVar 2021-12-14). This conflicts with the prediction"
    )
    row = g.row(stop, known=[pathogenic(stop, significance="Likely_benign")], **RECESSIVE_LOSS)
    assert (row.prediction, row.confidence, wording.conflicts_with_clinvar(row)) == ("recessive", "low", True)


@pytest.mark.parametrize(
    ("stops", "missense", "inheritance"),
    [
        ((22, 102, 202), (), "dominant"),
        ((22, 102, 202), range(20, 110, 10), "dominant"),
        ((22, 102, 202), range(20, 120, 10), None),
        ((22, 102), (), None),
    ],
)
def test_a_dominant_disease_comes_from_loss_if_truncations_are_a_real_share(g, stops, missense, inheritance):
    row = g.row(g.stop(52), known=alleles(g, stops, missense, status=NO_CRITERIA), **ONLY_DOMINANT)
    assert row.inheritance == inheritance
    assert (row.prediction, row.pvs1) == (
        ("dominant", "very_strong") if inheritance else ("recessive", "not_applicable")
    )
    assert wording.one_copy_can_harm(row) == (not inheritance)


@pytest.mark.parametrize("scores", [BENIGN, RECESSIVE, DOMINANT])
def test_where_truncations_cluster_only_those_in_the_stretch_are_dominant(g, scores):
    annotation = g.knowing(known=alleles(g, (242, 252, 262)), **ONLY_DOMINANT)
    variants = (g.stop(242), g.frameshift(255), g.stop(262), g.stop(102), g.stop(282), g.exons(1, 7))
    rows = [g.row(variant, scores, annotation) for variant in variants]
    assert [row.prediction == "dominant" for row in rows] == [True] * 3 + [False] * 3
    assert {row.pvs1 for row in rows} == {"not_applicable"}
    assert all(wording.ONE_COPY in wording.verdict(row).partition(":")[0] for row in rows[3:])


def test_late_truncations_in_a_haploinsufficient_gene_are_no_cluster(g):
    row = g.row(g.stop(102), known=alleles(g, (242, 252, 262)), **HAPLOINSUFFICIENT, **ONLY_DOMINANT)
    assert (row.prediction, row.pvs1) == ("dominant", "very_strong")


def test_with_both_modes_one_copy_can_harm_and_confidence_is_low_unless_the_gene_is_haploinsufficient(g):
    stop = g.stop(102)
    rows = [g.row(stop, scores, **BOTH_MODES) for scores in (BENIGN, RECESSIVE, DOMINANT)]
    rows.append(g.row(stop, DOMINANT, **BOTH_MODES, **RECESSIVE_LOSS))
    assert [row.prediction for row in rows] == ["recessive", "recessive", "dominant", "recessive"]
    assert [wording.one_copy_can_harm(row) for row in rows] == [True, True, False, True]
    assert {(row.confidence, row.pvs1) for row in rows} == {("low", "very_strong")}
    assert all("both dominant and recessive" in wording.why_low(row)[0] for row in rows)
    row = g.row(stop, **BOTH_MODES, **HAPLOINSUFFICIENT)
    assert (row.inheritance, row.prediction, row.confidence) == ("dominant_and_recessive", "dominant", "high")


def test_hpo_counts_only_with_a_truncation_in_clinvar_and_where_no_graded_source_has_the_gene(g):
    stop, known = g.stop(102), alleles(g, [22], status=NO_CRITERIA)
    trait = g.row(stop, BENIGN, known=alleles(g, missense=[20]), hpo=Mode.RECESSIVE)
    assert (trait.prediction, trait.inheritance, trait.disease) == ("benign", None, None)
    disease = g.row(stop, BENIGN, known=known, hpo=Mode.RECESSIVE)
    assert (disease.prediction, disease.confidence, disease.disease) == ("recessive", "low", "Toy disease")
    assert wording.inheritance_words(disease.inheritance, disease.flag_names, {"HPO": "2025"}) == "recessive (HPO 2025)"
    carrier = g.row(stop, known=known, hpo=Mode.RECESSIVE | Mode.DOMINANT, **RECESSIVE_LOSS)
    assert (carrier.confidence, wording.one_copy_can_harm(carrier)) == ("high", False)


@pytest.mark.parametrize(
    ("modes", "prediction", "heading"),
    [
        ({}, "recessive", "Damaging, low"),
        (HAPLOINSUFFICIENT, "recessive", "Damaging, X-linked recessive, high"),
        ({"g2p": Mode.HEMIZYGOUS | Mode.X_DOMINANT}, "dominant", "Damaging, X-linked dominant, high"),
        (HAPLOINSUFFICIENT | {"hpo": Mode.X_DOMINANT}, "dominant", "Damaging, X-linked dominant, high"),
        ({"hpo": Mode.X_DOMINANT}, "recessive", "Damaging, X-linked recessive, low"),
        ({"hpo": Mode.X_DOMINANT | Mode.HEMIZYGOUS}, "recessive", "Damaging, X-linked recessive, low"),
    ],
)
def test_on_x_only_curation_makes_a_gene_dominant(tmp_path, modes, prediction, heading):
    g = RuleGene(tmp_path, "X")
    row = g.row(g.stop(102), DOMINANT, known=alleles(g, [22]), **modes)
    assert row.prediction == prediction
    assert wording.verdict(row).startswith(heading)


def test_hpos_dominant_mode_on_x_counts_where_truncations_are_a_real_share(tmp_path):
    g = RuleGene(tmp_path, "X")
    for missense, prediction in ([], "dominant"), (range(30, 50), "recessive"):
        row = g.row(g.stop(102), known=alleles(g, [22, 32, 42], missense), hpo=Mode.X_DOMINANT)
        assert row.prediction == prediction


def test_clingens_recessive_dosage_outranks_g2p_and_a_heterozygote_is_no_mere_carrier(g):
    row = g.row(g.stop(102), DOMINANT, g2p=Mode.DOMINANT | Mode.HAPLOINSUFFICIENT, **RECESSIVE_LOSS)
    assert (row.prediction, row.inheritance, wording.one_copy_can_harm(row)) == ("recessive", "recessive", True)


def test_an_overlapping_genes_truncation_in_the_utr_does_not_make_hpo_count(g):
    assert g.row(g.stop(102), known=[pathogenic(g.stop(22))], hpo=Mode.RECESSIVE).inheritance == "recessive"
    for kind in ("splice_donor_variant", "frameshift_variant"):
        in_utr = g.change(g.gene.coding[-1] + 25, "G")
        assert not g.row(g.stop(102), known=[pathogenic(in_utr, kind)], hpo=Mode.RECESSIVE).inheritance


def test_a_pathogenic_allele_near_the_end_has_high_confidence_where_the_mode_is_fixed(g):
    stop, further_on = g.stop(282), alleles(g, [292])
    assert g.row(stop, UNCLEAR, known=further_on, **HAPLOINSUFFICIENT).confidence == "low"
    assert g.row(stop, UNCLEAR, known=[*further_on, pathogenic(stop)], **HAPLOINSUFFICIENT).confidence == "high"


def test_a_likely_null_on_y_is_not_benign_and_has_no_second_copy(tmp_path):
    g = RuleGene(tmp_path, "Y")
    assert wording.headline(g.row(g.stop(102), BENIGN, **HAPLOINSUFFICIENT)) == "damaging"
    assert "both copies" not in wording.verdict(g.row(g.stop(102), BENIGN))


def test_a_gene_that_the_model_does_not_know_has_low_confidence_even_if_curated(g):
    row = g.row(g.stop(102), unknown_gene=True, **RECESSIVE_LOSS)
    assert row.confidence == "low"
    assert "does not know this gene" in wording.why_low(row)[0]


def test_a_low_confidence_always_says_why_and_a_high_one_never(g):
    variants = (g.stop(102), g.stop(292), g.donor(3), g.donor(5), g.start_loss(), g.exons(1, 7))
    annotations = [g.knowing(domains=[(1, 70)], **each) for each in ({}, HAPLOINSUFFICIENT, BOTH_MODES, ONLY_DOMINANT)]
    rows = [g.row(*case) for case in product(variants, (BENIGN, DOMINANT, UNCLEAR), annotations)]
    assert all(bool(wording.why_low(row)) == (row.confidence == "low") for row in rows)
    assert len({wording.why_low(row)[0] for row in rows if row.confidence == "low"}) >= 5
    assert "high" in {row.confidence for row in rows}
