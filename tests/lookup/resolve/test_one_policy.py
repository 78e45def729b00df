"""The same input meets the same rule, and gets the same reason, whichever way it comes in."""

import csv
import io
import json

import pandas as pd
import pytest
from conftest import CASES

from aloft_lookup import Variant, open_release
from aloft_lookup.vcf.bgzf_blocks import END_OF_FILE, compress

DELETION_37 = "21-38850000-38866000-DEL"


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def of_frame(aloft, frame):
    annotated = aloft.annotate(frame)
    return list(zip(annotated["aloft_status"], annotated["aloft_reason"], strict=True))


def of_every_call(aloft, variants):
    """The statuses and reasons from `many`, from a frame of positions and from a frame of names."""
    by_many = [(answer.status, answer.reason) for answer in aloft.many(variants)]
    assert of_frame(aloft, pd.DataFrame(variants)) == by_many
    assert of_frame(aloft, pd.DataFrame({"variant": map(str, variants)})) == by_many
    return by_many


@pytest.fixture(scope="module")
def cftr_37():
    return [Variant(*row[:4]) for row in open_release("GRCh37").stops_in_gene("CFTR")][:100]


@pytest.mark.parametrize("assembly", [None, "GRCh38"])
def test_many_stops_of_the_other_assembly_are_all_refused(cftr_37, assembly):
    answers = of_every_call(open_release(assembly), cftr_37)
    assert len(answers) == 100
    assert {(status, reason[:26]) for status, reason in answers} == {("invalid", "the variants are on GRCh37")}


@pytest.mark.parametrize(("assembly", "expected"), [(None, "invalid"), ("GRCh38", "not_lof")])
def test_one_stop_of_the_other_assembly_says_what_it_is_there(cftr_37, assembly, expected):
    [(status, reason)] = of_every_call(open_release(assembly), cftr_37[50:51])
    assert status == expected
    assert reason.startswith("on GRCh37 this is CFTR NM_000492.4:c.")


def test_a_table_says_that_clinvar_calls_an_in_frame_deletion_pathogenic(lookup):
    aloft = open_release("GRCh38")
    answer = aloft.one("CFTR:c.1521_1523del")
    assert "has this allele as Pathogenic" in answer.reason
    assert of_every_call(aloft, [answer.variant]) == [("not_lof", answer.reason)]
    [row] = rows(lookup("annotate", "-", input="Gene,Variant\nCFTR,c.1521_1523del\n").stdout)
    assert row["aloft_reason"] == answer.reason


def test_a_deletion_of_the_other_assembly_says_what_it_hits_there(lookup):
    answer = json.loads(lookup(DELETION_37, "--format", "json", status=1).stdout)
    assert answer["status"] == "invalid"
    assert answer["reason"].startswith("on GRCh37 this is DYRK1A exons ")
    named = json.loads(lookup(DELETION_37, "--format", "json", "--assembly", "GRCh38").stdout)
    assert named["status"] == "not_lof"
    assert named["reason"].startswith("on GRCh37 this is DYRK1A exons ") and "On GRCh38: intergenic" in named["reason"]


def test_a_table_of_such_deletions_does_too(lookup):
    path = CASES / "deletions.GRCh37.tsv"
    looked_up = [
        (row["status"], row["reason"]) for row in rows(lookup("-f", "tsv", input=path.read_text(), status=1).stdout)
    ]
    assert [(status, reason.split()[:5]) for status, reason in looked_up] == [
        ("invalid", ["on", "GRCh37", "this", "is", gene]) for gene in ("DYRK1A", "SMAD4")
    ]
    annotated = lookup("annotate", path)
    assert [(row["aloft_status"], row["aloft_reason"]) for row in rows(annotated.stdout)] == looked_up
    assert "Warning: 2 alleles" in annotated.stderr
    assert of_frame(open_release(), pd.read_table(path)) == looked_up
    assert [row["aloft_gene"] for row in rows(lookup("annotate", path, "-a", "GRCh37").stdout)] == ["DYRK1A", "SMAD4"]


def test_a_deletion_that_hits_a_gene_on_both_is_answered_on_grch38_with_a_note():
    answer = open_release().one("X-31700000-31800000-DEL")
    assert (answer.status, answer.genes[0].gene) == ("lof", "DMD")
    assert "on GRCh37 this is DMD exons 51 to 52" in answer.note


def test_a_deletion_that_states_its_assembly_needs_no_other_word():
    bare, stated = open_release().many(["18-51059800-51060000-DEL", "arr[hg38] 21q22(37477000_37494000)x1"])
    assert [(each.status, each.genes[0].gene) for each in (bare, stated)] == [("lof", "SMAD4"), ("lof", "DYRK1A")]


@pytest.mark.parametrize("options", [(), ("--assembly", "GRCh38")])
def test_one_name_of_the_other_assembly_is_refused_alone(lookup, options):
    names = [f"SMAD4:c.{position}del" for position in range(100, 600)]
    names.insert(250, "NC_000018.9:g.48603032C>T")
    text = "\n".join(["Variant", *names])
    looked_up = rows(lookup("--format", "tsv", *options, input=text, status=1).stdout)
    annotated = rows(lookup("annotate", "-", *options, input=text).stdout)
    expected = [("NC_000018.9:g.48603032C>T", "this name is on GRCh37, not GRCh38: use --assembly GRCh37")]
    assert [(row["query"], row["reason"]) for row in looked_up if row["status"] != "lof"] == expected
    assert [(row["Variant"], row["aloft_reason"]) for row in annotated if row["aloft_status"] != "lof"] == expected
    assert {row["assembly"] for row in looked_up} == {"GRCh38"}


def test_a_row_of_another_build_is_refused_alone(lookup):
    text = "Build,Variant\n38,18:51076674:C:T\n37,18:48603032:C:T\n36,18:46857030:C:T\n"
    expected = [
        ("invalid", "this row is on GRCh37, not GRCh38: use --assembly GRCh37"),
        ("invalid", "the build '36' is neither GRCh37 nor GRCh38"),
    ]
    looked_up = [(row["status"], row["reason"]) for row in rows(lookup("-f", "tsv", input=text, status=1).stdout)]
    assert looked_up == [("lof", "."), *expected]
    assert [
        (row["aloft_status"], row["aloft_reason"]) for row in rows(lookup("annotate", "-", input=text).stdout)
    ] == looked_up
    assert of_frame(open_release(), pd.read_csv(io.StringIO(text)))[1:] == expected


def test_a_long_sheet_keeps_each_row_with_its_answer(lookup):
    stops = ["18:51076674:C:T", "18:23536743:G:A", "18:51076674:C:G"]
    text = "Sample,Variant\n" + "".join(f"P{number},{stops[number % 3]}\n" for number in range(5000))
    answered = [(row["Sample"], row["query"]) for row in rows(lookup("--format", "tsv", input=text).stdout)]
    assert answered == [(f"P{number}", stops[number % 3]) for number in range(5000)]


def test_a_name_that_cannot_be_read_is_not_hidden_by_another_of_its_row():
    frame = pd.DataFrame({"Gene": ["CFTR"], "Allele 1": ["c.1624G>T"], "Allele 2": ["c.1657A>T"]})
    [(status, reason)] = of_frame(open_release(), frame)
    assert status == "lof"
    assert "is C, not A" in reason


@pytest.mark.parametrize("command", [("variants",), ("annotate", "-")])
def test_a_bgzf_file_that_is_cut_at_a_block_is_refused(lookup, command):
    blocks = compress(b"chrom\tpos\tref\talt\n" + b"18\t51076674\tC\tT\n" * 100)
    assert b"SMAD4" in lookup(*command, input=blocks + END_OF_FILE, text=False).stdout
    cut = lookup(*command, input=blocks, text=False, status=1)
    assert (cut.stdout, b"is cut off or damaged" in cut.stderr) == (b"", True)
