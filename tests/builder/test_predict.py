"""`predict`, on the built-in data."""

import csv
import io

import pytest

from aloft_builder.training.predict import predict
from aloft_core.errors import InputError
from aloft_core.genes.genome import SLOT, Assembly
from aloft_lookup import open_release

SMAD4_STOP = "18\t51076674\tC\tT"


def predicted(folder, *lines):
    (folder / "in").write_text("\n".join(lines) + "\n")
    predict(Assembly.GRCH38, None, folder / "in", out := io.StringIO())
    return list(csv.DictReader(io.StringIO(out.getvalue()), delimiter="\t"))


def test_every_row_comes_back_with_scores_or_a_reason(tmp_path):
    others = ["21\t3\tC\tT", "18\t51076674\tC\tA", "GL1\t5\tC\tT", "21\t100000000000\tC\tT"]
    mine = ["=1+1", "-0.5", "", "", "", "again"]
    lines = map("\t".join, zip([SMAD4_STOP, *others, SMAD4_STOP], mine, strict=True))
    rows = predicted(tmp_path, "chrom\tpos\tref\talt\tnote", *lines)
    assert [row["input_note"] for row in rows] == ["'=1+1", *mine[1:]]
    assert [row["prediction"] for row in rows] == ["dominant", "", "", "", "", "dominant"]
    assert [bool(row["note"]) for row in rows] == [False, True, True, True, True, False]


def test_a_stop_in_unknown_bases_is_taken_on_trust(tmp_path):
    aloft = open_release("GRCh38")
    models, sequence = aloft.release.annotation.models, aloft.release.annotation.sequence
    forward = models.genes.reference[models.transcripts.strand[models.genes.reference] > 0]
    eleventh_codons = models.locus_at(forward, models.transcripts.cds_start[forward] + 30).tolist()
    locus = next(locus for locus in eleventh_codons if sequence.text(locus, locus + 3) == "NNN")
    pos = locus % SLOT + 1
    assert aloft.one(f"1:{pos}:C:T").status == "not_covered"
    [row] = predicted(tmp_path, "chrom\tpos\tref\talt", f"1\t{pos}\tC\tT")
    assert "on trust" in row["note"]
    assert "ref_unchecked" in row["flags"]
    assert sum(float(row[f"p_{name}"]) for name in ("benign", "recessive", "dominant")) == pytest.approx(1, abs=1e-3)


def test_a_table_in_which_nothing_is_a_stop_is_refused(tmp_path):
    with pytest.raises(InputError, match="assembly"):
        predicted(tmp_path, "chrom\tpos\tref\talt", "21\t3\tC\tT")
