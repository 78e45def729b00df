"""`train`, `predict` and `evaluate`. All but the last test run on a synthetic chromosome."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pybigtools
import pytest
from conftest import SAMPLE_SOURCES
from sklearn.metrics import roc_auc_score
from source_files import gene_models, isoform, tsv
from toy_training import ALLELE, genes_of, labelled_sources, rows

from aloft_builder.model.evaluation.folds import GeneFolds
from aloft_builder.model.evaluation.metrics import Sample
from aloft_builder.model.forests import Settings
from aloft_builder.model.labels import Label, merged_labels, read_labels
from aloft_builder.model.predict import predict
from aloft_builder.model.trained_model import training_alleles, training_stops
from aloft_builder.model.training import COLUMNS, FREQUENCY, MODEL_FEATURES, TrainingData, chosen_features, train
from aloft_builder.sources import Sources
from aloft_core.consequence.stops import known_stops
from aloft_core.consequence.truncations import allele_key
from aloft_core.errors import InputError, SourceError
from aloft_core.genes.genome import Assembly
from aloft_core.model.features import KNOWN_ALREADY
from aloft_core.terms import CLASSES
from aloft_schema.release.model_file import SHIPPED_MODEL, read_model, write_model

FEW = Settings(forests=3, trees=5)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return labelled_sources(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def sources(toy):
    return Sources.load("GRCh37", toy[0])


@pytest.fixture(scope="module")
def data(sources):
    return TrainingData.load(sources)


def parsed(text):
    return pd.read_csv(io.StringIO(text), sep="\t", dtype=str, keep_default_na=False)


def test_a_model_from_a_users_labels_predicts_their_other_stops(toy, run, tmp_path):
    file, stops = toy
    swapped = {"benign": "Dominant", "recessive": "likely pathogenic", "dominant": "BENIGN"}
    stops = stops[stops.kind.isin(swapped)]
    own, others = stops.groupby("gene").nth(0), stops.groupby("gene").nth(-1)
    own.assign(Label=own.kind.map(swapped)).to_csv(tmp_path / "own.csv", sep=";", index=False)
    model = tmp_path / "new" / "model.npz"
    run("aloft-build", "train", "--sources", file, "--labels", tmp_path / "own.csv", "--no-public", "--out", model)

    table = pd.concat([others, own]).to_csv(sep="\t", index=False)
    scored = parsed(run("aloft-build", "predict", "hg38", "-", "--sources", file, "--model", model, input=table).stdout)
    highest = scored[[f"p_{name}" for name in CLASSES]].astype(float).idxmax(axis=1)
    expected = scored.kind.map({"benign": "p_dominant", "recessive": "p_recessive", "dominant": "p_benign"})
    assert highest.tolist() == expected.tolist()
    assert scored.gene.tolist() == scored.input_gene.tolist()
    assert scored["flags"].str.contains("training_variant").tolist() == (scored.pos.astype(int).isin(own.pos)).tolist()


def test_the_seed_decides_the_models_bytes(data, tmp_path):
    def model_bytes(seed):
        write_model(train(data, MODEL_FEATURES, replace(FEW, seed=seed)), tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    assert model_bytes(1) == model_bytes(1) != model_bytes(2)


def test_an_allele_that_the_population_lacks_counts_as_rare(data):
    model = train(data, chosen_features([FREQUENCY]), FEW)
    assert model.fill[model.features == FREQUENCY].tolist() == [0]


def test_a_users_own_tracks_can_feed_a_model_which_then_needs_them(toy, sources, tmp_path):
    end = int(toy[1].pos.max())
    scores = [("21", start, start + 10, start % 7 / 2) for start in range(0, end, 10)]
    pybigtools.open(str(tmp_path / "gerp.bw"), "w").write({"21": sources.assembly.lengths["21"]}, scores)
    (tmp_path / "elements.bed").write_text(tsv(*(("21", start, start + 90) for start in range(0, end, 200))))
    paths = {"gerp": tmp_path / "gerp.bw", "gerp_elements": tmp_path / "elements.bed"}
    added = ["gerp", "constrained_fraction_lost", "coding_constrained"]
    features = chosen_features(added)
    model = train(TrainingData.load(Sources.load("GRCh37", toy[0], paths=paths), features=features), features, FEW)
    has_many_values = np.isfinite(model.edges).sum(axis=1) > 5
    assert set(added) <= set(model.features[has_many_values])
    with pytest.raises(SourceError, match="gerp"):
        predict(sources, model, tmp_path / "unread", io.StringIO())


def test_features_that_cannot_be_used_are_refused(data):
    for name, message in [("homozygotes", "gives the answer away"), ("gerpp", "did you mean gerp"), ("gerp", "source")]:
        with pytest.raises(InputError, match=message):
            train(data, chosen_features([name]), FEW)


def test_training_needs_every_class(data):
    table = data.stops.table
    with pytest.raises(InputError, match="benign stops in 10 genes, not 0"):
        train(replace(data, stops=replace(data.stops, table=table[table.label > 0])), MODEL_FEATURES, FEW)


def test_outputs_never_replace_other_files(toy, run, tmp_path):
    (tmp_path / "notes").write_text("mine")
    run("aloft-build", "train", "--sources", toy[0], "--out", tmp_path / "notes", status=1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes", "mine")]


def test_a_users_label_outranks_the_public_one(toy, sources, tmp_path):
    stop = rows(toy[1][toy[1].kind == "benign"])[0]
    (tmp_path / "own").write_text(tsv([*ALLELE, "label"], [*stop, "recessive"]))
    own = read_labels(tmp_path / "own", Assembly.GRCH38)
    assert merged_labels(sources, None)[own.index].tolist() == [Label.BENIGN]
    assert merged_labels(sources, own)[own.index].tolist() == [Label.RECESSIVE]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chrom,pos,ref,alt\n1,5,C,T\n", "no column named label"),
        ("chrom,pos,ref,alt,label\n1,5,C,T,maybe\n", "line 2: the label 'maybe'"),
        ("chrom,pos,ref,alt,label\n1,5,C,T,benign\nchr1,5,c,t,dominant\n", "line 3: this variant has another label"),
    ],
)
def test_bad_labels_are_named(tmp_path, text, message):
    (tmp_path / "own").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "own", Assembly.GRCH38)


def test_training_variants_follow_a_transcript_to_another_place_and_strand(tmp_path):
    before = gene_models(tmp_path, isoform("ENST1", [(100, 130)]))
    cuts = known_stops(before, np.array([allele_key(106, "C", "T")]))
    model = replace(read_model(SHIPPED_MODEL), trained_on=training_stops(before, cuts, np.array([Label.DOMINANT])))
    moved = training_alleles(model, gene_models(tmp_path, isoform("ENST1", [(500, 530)], strand="-")))
    assert (moved.key.tolist(), moved.value.tolist()) == ([allele_key(523, "G", "A")], [Label.DOMINANT])
    assert len(training_alleles(model, gene_models(tmp_path, isoform("ENST1", [(100, 133)]))).key) == 0


def test_predict_answers_every_row_and_says_why_one_has_no_score(toy, sources, tmp_path):
    stop, out = rows(toy[1])[0], io.StringIO()
    others = [
        ("21", 3, "C", "T"),
        ("21", 130, "CA", "-"),
        ("GL1", 5, "C", "T"),
        ("21", 10**11, "C", "T"),
        ("5", 9, "C", "T"),
    ]
    notes = ["=1+1", "-0.5", "", "", "", "", "again"]
    lines = ((*row, note) for row, note in zip([stop, *others, stop], notes, strict=True))
    (tmp_path / "in").write_text(tsv([*ALLELE, "mine"], *lines))
    predict(sources, read_model(SHIPPED_MODEL), tmp_path / "in", out)
    scored = parsed(out.getvalue())
    assert scored.mine.tolist() == ["'=1+1", *notes[1:]]
    assert (scored.prediction != "").tolist() == (scored.note == "").tolist() == [True, *[False] * 5, True]


def test_predict_refuses_a_table_in_which_nothing_can_be_a_stop(sources, tmp_path):
    (tmp_path / "in").write_text(tsv(ALLELE, ("21", 3, "C", "T")))
    with pytest.raises(InputError, match="assembly"):
        predict(sources, read_model(SHIPPED_MODEL), tmp_path / "in", io.StringIO())


def test_nothing_about_a_folds_labels_reaches_its_scores(data):
    folds = GeneFolds(data, 2)
    under_test, stops = folds.of_gene == 0, data.stops.table
    other = replace(data, knowledge=data.knowledge.without("Population"))
    other.knowledge.resemblance = data.knowledge.resemblance
    flipped = data.knowledge.index.marking(data.knowledge.index.rows_of(data.annotation.models.genes)[under_test])
    other.knowledge.curation = data.knowledge.curation ^ flipped[:, None]
    relabelled = stops.assign(label=np.where(under_test[stops.gene], (stops.label + 1) % 3, stops.label))

    before = folds.validate(FEW)[0][list(CLASSES)]
    after = GeneFolds(other, 2).validate(FEW, stops=relabelled)[0][list(CLASSES)]
    assert before[under_test[stops.gene]].equals(after[under_test[stops.gene]])
    assert not before.equals(after)


def test_the_auc_is_hand_and_tills_and_counts_a_gene_once():
    random = np.random.default_rng(0)
    label = random.integers(3, size=300)
    scores = (random.multinomial(9, [1 / 3] * 3, 300) + np.eye(3)[label]) / 10
    stops = pd.DataFrame(scores, columns=CLASSES).assign(label=label, gene=range(300))
    expected = roc_auc_score(label, scores, multi_class="ovo")
    with_copies = pd.concat([stops, *[stops[:20]] * 9])
    assert Sample(with_copies).auc().value == pytest.approx(expected)
    assert Sample(with_copies, by_gene=False).auc().value != pytest.approx(expected)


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


def test_evaluate_finds_the_signal_and_writes_its_plots(toy, run, tmp_path):
    write_studies(tmp_path, toy[1])
    out = tmp_path / "out"
    done = run("aloft-build", "evaluate", "--quick", "--sources", toy[0], "--studies", tmp_path, "--out", out)
    report = (out / "report.md").read_text()

    def figure(row):
        return float(re.search(rf"\| {row} \| ([\d.]+)", report)[1])

    assert figure("Folds that share no gene") > 0.9
    assert figure("s_het alone") < 0.7
    assert float(re.search(r"autism against siblings.*?p = (\S+)", report)[1]) < 0.001
    assert sorted(re.findall(r"\]\((\w+\.png)\)", report)) == sorted(path.name for path in out.glob("*.png")) != []
    assert "Warning" not in done.stderr


def test_the_shipped_model_is_small_and_reads_no_answer():
    model = read_model(SHIPPED_MODEL)
    assert (model.features.tolist(), model.forests) == (MODEL_FEATURES, 40)
    assert model.confident_above.tolist() == list(Settings().confident_above)
    assert FREQUENCY not in MODEL_FEATURES
    assert all(COLUMNS[name].group != KNOWN_ALREADY for name in MODEL_FEATURES)
    assert SHIPPED_MODEL.stat().st_size < 5_000_000


def test_well_known_stops_get_their_known_class(shared, run):
    stops = [
        ("17", 43057078, "G", "A", "BRCA1", "dominant"),
        ("17", 7674894, "G", "A", "TP53", "dominant"),
        ("7", 117587778, "G", "T", "CFTR", "recessive"),
    ]
    table = tsv([*ALLELE, "symbol", "known"], *stops)
    scored = parsed(run("aloft-build", "predict", "GRCh38", "-", "--sources", SAMPLE_SOURCES, input=table).stdout)
    assert scored[["gene", "prediction"]].to_numpy().tolist() == [list(stop[4:]) for stop in stops]
    assert not scored["flags"].str.contains("clinvar_overrules").any()
