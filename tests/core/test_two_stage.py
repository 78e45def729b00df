"""The shipped model, on a synthetic gene that is given the ID of a real one."""

from dataclasses import replace

import numpy as np
import pytest
from rule_gene import RuleGene
from source_files import gene_models, isoform

from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.placement import Coverage
from aloft_core.consequence.stops import known_stops
from aloft_core.consequence.truncations import allele_key
from aloft_core.engine import Engine
from aloft_core.flags import Flag
from aloft_core.genes.genome import Assembly
from aloft_core.model.training_stops import TrainingStops
from aloft_core.terms import SCALE, Consequence, Prediction
from aloft_core.verdict.scores import stands_clear
from aloft_schema.release.built_in import SHIPPED_MODEL
from aloft_schema.release.model_file import read_model

MODEL = read_model(SHIPPED_MODEL)
SMAD4, CFTR, OR2T1 = "ENSG00000141646", "ENSG00000001626", "ENSG00000175143"


@pytest.fixture(scope="module")
def gene(tmp_path_factory):
    return RuleGene(tmp_path_factory.mktemp("gene"))


def assess(gene, variants, gene_id=SMAD4):
    models = gene.bare.models
    annotation = replace(gene.bare, models=replace(models, genes=replace(models.genes, id=np.array([gene_id]))))
    coverage = Coverage(Assembly.GRCH38, {gene.contig: len(gene.chromosome.bases)})
    return Engine(annotation, MODEL, coverage).assess(Alleles.of(variants))


def benign(gene, variant):
    ((score, _, _),) = MODEL.evaluate(assess(gene, [variant]).features).mean
    return score


def every_kind(gene):
    return [
        *(gene.stop(residue) for residue in (2, 62, 152, 245, 295)),
        *(gene.frameshift(residue) for residue in (9, 150, 289)),
        *(gene.donor(exon) for exon in (1, 3, 5)),
        gene.start_loss(),
        *(gene.exons(*span, kind) for span in ((2, 2), (3, 3), (5, 5), (7, 7)) for kind in ("<DEL>", "<DUP>")),
    ]


@pytest.mark.parametrize(
    ("gene_id", "call"), [(SMAD4, Prediction.DOMINANT), (CFTR, Prediction.RECESSIVE), (OR2T1, Prediction.BENIGN)]
)
def test_the_genes_id_decides_the_scores(gene, gene_id, call):
    scores = assess(gene, [gene.stop(152)], gene_id).scores
    assert scores.points.argmax() == call
    assert not scores.flags[0] & Flag.UNKNOWN_GENE


@pytest.mark.parametrize("gene_id", ["ENSG99999999999", SMAD4 + "0", SMAD4[:-1], "", "gène"])
def test_an_unknown_gene_gets_the_prior_which_is_neither_benign_nor_confident(gene, gene_id):
    scores = assess(gene, [gene.exons(1, 7)], gene_id).scores
    assert scores.points[0].tolist() == MODEL.genes.prior.tolist()
    assert scores.flags[0] & Flag.UNKNOWN_GENE
    assert (scores.prediction[0], scores.confident[0]) == (Prediction.RECESSIVE, False)


def test_nothing_is_more_harmful_than_deleting_the_gene(gene):
    whole = assess(gene, [gene.exons(1, 7)])
    assert whole.features.truncations.consequence.tolist() == [Consequence.GENE_DELETION]
    assert whole.scores.points[0].tolist() == MODEL.genes.scores[MODEL.genes.rows_of(np.array([SMAD4]))[0]].tolist()
    others = assess(gene, every_kind(gene)).scores.points
    assert len(others) > 15
    assert (others[:, Prediction.BENIGN] >= whole.scores.points[0, Prediction.BENIGN]).all()


def test_a_variant_that_removes_less_is_more_likely_to_spare_the_gene(gene):
    assert benign(gene, gene.stop(152)) < benign(gene, gene.stop(245)) < benign(gene, gene.stop(295))
    out_of_frame, sixth, thirtieth, utr = (benign(gene, gene.donor(exon)) for exon in (5, 4, 3, 1))
    assert out_of_frame < sixth < thirtieth < utr
    assert benign(gene, gene.exons(5, 5)) < benign(gene, gene.exons(3, 3)) == thirtieth


def test_only_a_small_change_near_the_start_allows_a_later_one(gene):
    assert benign(gene, gene.exons(1, 2)) < benign(gene, gene.stop(2)) > benign(gene, gene.stop(152))


def test_a_score_does_not_depend_on_the_rows_beside_it(gene):
    variants = every_kind(gene)
    alone = [MODEL.evaluate(assess(gene, [variant]).features).mean for variant in variants]
    assert np.array_equal(MODEL.evaluate(assess(gene, variants).features).mean, np.vstack(alone))


@pytest.mark.parametrize("gene_id", [SMAD4, OR2T1, "unknown"])
def test_the_parts_add_up_to_the_scores(gene, gene_id):
    features = assess(gene, [gene.exons(1, 7), *every_kind(gene)], gene_id).features
    for row, scores in enumerate(MODEL.evaluate(features).mean):
        baseline, parts = MODEL.explain(features, row)
        assert baseline + sum(part.moves for part in parts) == pytest.approx(scores, abs=1e-9)
        assert ("Mouse" in [part.feature for part in parts]) is (gene_id != "unknown")


def test_every_genes_moves_add_up_to_its_scores():
    genes = MODEL.genes
    assert np.array_equal(genes.prior + genes.moves.sum(axis=1), genes.scores)
    assert genes.scores.min() >= 0
    assert set(genes.scores.sum(axis=1).tolist()) == {SCALE}


@pytest.mark.parametrize(
    ("mean", "spread", "confident"),
    [((0.1, 0.8, 0.1), 0.05, True), ((0.1, 0.8, 0.1), 0.2, False), ((0.2, 0.6, 0.2), 0.01, False)],
)
def test_confidence_needs_a_high_score_whose_interval_stands_clear(mean, spread, confident):
    assert stands_clear(np.array([mean]), np.full((1, 3), spread), np.full(3, 0.7)).tolist() == [confident]


def test_training_variants_follow_a_transcript_to_another_place_and_strand(tmp_path):
    before = gene_models(tmp_path, isoform("ENST1", [(100, 130)]))
    stops = TrainingStops.of(before, known_stops(before, np.array([allele_key(106, "C", "T")])), np.array([2]))
    moved = stops.alleles_in(gene_models(tmp_path, isoform("ENST1", [(500, 530)], strand="-")))
    assert (moved.key.tolist(), moved.value.tolist()) == ([allele_key(523, "G", "A")], [2])
    assert len(stops.alleles_in(gene_models(tmp_path, isoform("ENST1", [(100, 133)]))).key) == 0
    assert len(stops.alleles_in(gene_models(tmp_path, isoform("ENST2", [(100, 130)]))).key) == 0
