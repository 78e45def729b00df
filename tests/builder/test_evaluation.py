"""`evaluate`, on a synthetic chromosome."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from toy_training import genes_of, labelled_sources

from aloft_builder.training.evaluation.metrics import Sample, within_genes
from aloft_builder.training.evaluation.single_stage import paper_sample
from aloft_core.terms import CLASSES


def test_the_auc_is_hand_and_tills_and_counts_a_gene_once():
    random = np.random.default_rng(0)
    label = random.integers(3, size=300)
    scores = (random.multinomial(9, [1 / 3] * 3, 300) + np.eye(3)[label]) / 10
    stops = pd.DataFrame(scores, columns=CLASSES).assign(label=label, gene=range(300))
    expected = roc_auc_score(label, scores, multi_class="ovo")
    with_copies = pd.concat([stops, *[stops[:20]] * 9])
    assert Sample(with_copies).auc().value == pytest.approx(expected)
    assert Sample(with_copies, by_gene=False).auc().value != pytest.approx(expected)


def test_the_auc_within_genes_is_the_mean_of_each_genes_own():
    random = np.random.default_rng(0)
    stops = pd.DataFrame(
        {name: random.integers(top, size=200) for name, top in (("gene", 5), ("label", 3), ("benign", 9))}
    )
    expected = np.mean([roc_auc_score(each.label == 0, each.benign) for _, each in stops.groupby("gene")])
    one_sided = stops[stops.label > 0].assign(gene=9)
    assert within_genes(pd.concat([stops, one_sided], ignore_index=True)).value == pytest.approx(expected)


def test_a_draw_has_one_stop_a_gene_or_three_if_dominant():
    stops = pd.DataFrame({"gene": [1] * 5 + [2] * 9 + [3] * 2, "label": [1] * 5 + [0] * 4 + [2] * 7})
    drawn = stops.iloc[paper_sample(stops, np.random.default_rng(0))]
    assert drawn.value_counts().to_dict() == {(1, 1): 1, (2, 0): 1, (2, 2): 3, (3, 2): 2}


def write_studies(folder, stops):
    def maf(table):
        columns = {"chrom": "Chromosome", "pos": "Start_Position", "gene": "Hugo_Symbol"}
        return table.rename(columns=columns).assign(Variant_Classification="Nonsense_Mutation", FILTER="PASS")

    group = np.where(stops.kind == "dominant", "autism", "unaffected")
    sex = np.resize(["female", "male"], len(stops))
    tables = {
        "clinvar_new_by_2024.GRCh38.tsv.gz": stops[stops.kind.isin(["recessive", "dominant"])],
        "autism_de_novo.GRCh37.tsv.gz": stops.assign(consequence="stop_gained", group=group, sex=sex),
        "tcga_mc3_plof.GRCh37.tsv.gz": maf(stops),
        "tcga_laml.maf.gz": maf(stops[:60]),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, sep="\t", index=False)
    (folder / "tumour_suppressors.txt").write_text("\n".join(genes_of("dominant")[:5]))


def test_evaluate_finds_the_signal_and_writes_its_plots(run, tmp_path):
    toy = labelled_sources(tmp_path / "toy")
    write_studies(tmp_path, toy[1])
    out = tmp_path / "out"
    done = run("aloft-build", "evaluate", "--quick", "--sources", toy[0], "--studies", tmp_path, "--out", out)
    report = (out / "report.md").read_text()

    def figure(row):
        return float(re.search(rf"\| {row} \| ([\d.]+)", report)[1])

    for row in ("AUC in folds that share no gene", "AUC by the paper's protocol", r"AUC in \d+ genes .* 2018"):
        assert figure(row) > 0.85
    assert figure(r"AUC of population against pathogenic stops within each of \d+ haploinsufficient genes") > 0.7
    assert figure("s_het alone") < 0.7
    assert float(re.search(r"autism against siblings.*?p = (\S+)", report)[1]) < 0.001
    assert sorted(re.findall(r"\]\((\w+\.png)\)", report)) == sorted(path.name for path in out.glob("*.png")) != []
    assert "Warning" not in done.stderr
