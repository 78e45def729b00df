"""A laboratory's sheet through each interface, and variants of the other assembly."""

import csv
import io
import json
import pickle

import pandas as pd
import pytest
from conftest import CASES

import aloft_lookup

STOPS_37 = ["18:48603032:C:T", "13:32914437:GT:G", "7:117227832:G:T", "X:31496447:G:A"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.fixture
def piped(lookup):
    """The rows of the TSV for a file on standard input."""

    def piped(data, *arguments, status=0):
        data = data.encode() if isinstance(data, str) else data
        return rows(lookup("-f", "tsv", *arguments, input=data, text=False, status=status).stdout.decode())

    return piped


@pytest.fixture
def annotated(lookup, tmp_path):
    def annotated(data):
        (tmp_path / "in").write_bytes(data.encode() if isinstance(data, str) else data)
        lookup("annotate", tmp_path / "in", "-o", tmp_path / "out.tsv")
        return rows((tmp_path / "out.tsv").read_text())

    return annotated


@pytest.mark.parametrize("name", ["sheet.GRCh38.tsv", "sheet.GRCh38.utf16.txt", "sheet.GRCh38.xlsx"])
def test_answers_stand_beside_the_samples(piped, annotated, name):
    expected = [("P001", "lof", "SMAD4"), ("P002", "lof", "NPC1"), ("P003", "invalid", "."), ("P004", "lof", "SMAD4")]
    data = (CASES / name).read_bytes()
    assert [(row["Sample"], row["status"], row["gene"]) for row in piped(data, status=1)] == expected
    out = annotated(data)
    assert [(row["Sample"], row["aloft_status"], row["aloft_gene"]) for row in out] == expected
    assert (out[0]["aloft_variant"], out[2]["Variant"]) == ("18:51076674:C:T", "#N/A")
    assert "cannot read" in out[2]["aloft_reason"]


def test_the_samples_are_in_the_table_and_in_json_too(lookup):
    text = (CASES / "sheet.GRCh38.tsv").read_text()
    assert "P002" in lookup(input=text, status=1).stdout
    assert "P002" in lookup(input=text + "P005\tNPC1:c.1del\thet\n", status=1).stdout
    first = json.loads(lookup("-f", "json", input=text, status=1).stdout.splitlines()[0])
    assert first["cells"] == {"Sample": "P001", "Variant": "SMAD4:p.Gln449Ter", "Zygosity": "het"}


def test_gene_transcript_and_cdna_columns(piped, annotated):
    path, expected = CASES / "sheet_by_gene.GRCh38.csv", ["p.Gln449Ter", "p.Arg1059Ter"]
    out = piped(path.read_text())
    assert ([row["hgvs_p"] for row in out], out[1]["input_Gene"]) == (expected, "NPC1")
    assert [row["aloft_hgvs_p"] for row in annotated(path.read_text())] == expected
    assert aloft_lookup.open_release().annotate(pd.read_csv(path))["aloft_hgvs_p"].tolist() == expected


def test_a_data_frame_of_names():
    aloft, frame = aloft_lookup.open_release(), pd.read_csv(CASES / "sheet.GRCh38.tsv", sep="\t")
    out = aloft.annotate(frame)
    assert out["aloft_status"].tolist() == ["lof", "lof", "invalid", "lof"]
    assert out["aloft_reason"][2] == "the row has no variant"
    pd.testing.assert_frame_equal(aloft.annotate(frame[:0]), out[:0])


def test_no_row_vanishes(piped, annotated):
    text = (CASES / "error_cell.GRCh38.tsv").read_text()
    assert [row["status"] for row in piped(text, status=1)] == ["invalid", "lof", "lof"]
    assert [row["aloft_status"] for row in annotated(text)] == ["invalid", "lof", "lof"]
    text = "SMAD4:c.1345C>T\nchrom,pos,ref,alt\n18,23536743,G,A\n18,2.35E+07,G,A\n"
    assert [row["gene"] for row in piped(text, status=1)] == ["SMAD4", "NPC1", "."]
    out = annotated(text)
    assert [row["aloft_gene"] for row in out] == ["SMAD4", "NPC1", "."]
    assert "'2.35E+07' is not a whole number" in out[2]["aloft_reason"]


def test_the_most_severe_of_a_tumours_two_alleles(lookup, annotated):
    path = CASES / "two_tumour_alleles.GRCh38.maf"
    answers = map(json.loads, lookup("-f", "json", input=path.read_text()).stdout.splitlines())
    assert [answer["status"] for answer in answers] == ["lof"] * 3
    assert [row["aloft_status"] for row in annotated(path.read_text())] == ["lof"] * 3
    frame = pd.read_csv(path, sep="\t").replace("G", "-")
    assert aloft_lookup.open_release().annotate(frame)["aloft_status"].tolist() == ["lof"] * 3


def test_a_symbolic_allele_takes_its_end_from_the_row(piped, annotated):
    text = "chrom\tpos\tend\tref\talt\n18\t51059799\t51060000\tN\t<DEL>\n18\t51076674\t51076674\tC\tT\n"
    expected = ["exon_deletion", "stop_gained"]
    assert [row["consequence"] for row in piped(text)] == expected
    assert [row["aloft_consequence"] for row in annotated(text)] == expected
    frame = aloft_lookup.open_release().annotate(pd.read_csv(io.StringIO(text), sep="\t"))
    assert frame["aloft_consequence"].tolist() == expected


def test_the_sequence_settles_ref_in_a_bim(piped, annotated):
    lines = ["18 rs1 0 48603032 C T", "7 rs2 0 117227832 G T", "23 rs3 0 31496447 A G", "13 rs4 0 32914437 G GT"]
    text = "".join(line.replace(" ", "\t") + "\n" for line in lines)
    out = piped(text)
    assert [(row["id"], row["ref"], row["status"], row["assembly"]) for row in out] == [
        (f"rs{number}", ref, "lof", "GRCh37") for number, ref in enumerate(["C", "G", "G", "GT"], 1)
    ]
    assert [row["aloft_gene"] for row in annotated(text)] == ["SMAD4", "CFTR", "DMD", "BRCA2"]


def test_plinks_chromosome_26_is_the_mitochondrion(lookup):
    summary = lookup("annotate", CASES / "plink2_export.GRCh38.vcf", "-o", "-").stderr
    assert "unknown contigs" not in summary
    assert aloft_lookup.open_release().one("26:3308:T:G").variant.chrom == "MT"


def test_the_other_assembly_is_on_the_card(lookup):
    assert "On GRCh37    18:48603044:C:T" in lookup("18:51076674:C:T").stdout
    assert "On GRCh38    18:51067188:G:A" in lookup("SMAD4:c.1308+1G>A", "-a", "hg19").stdout


@pytest.mark.parametrize("query", ["19:54649671:T:CC", "2:73678588:C:CA"], ids=["in a base", "in an exon's length"])
def test_where_the_references_differ_there_is_none(query):
    answer = aloft_lookup.open_release("GRCh37").one(query)
    assert (answer.status, answer.other_assembly) == ("lof", None)
    assert "differ here" in answer.note


def test_an_indel_in_an_inverted_gene_is_aligned_anew():
    """RBP3 lies on opposite strands of the two assemblies."""
    here, there = (aloft_lookup.open_release(each).one("RBP3:c.1631_1632del") for each in ("GRCh37", "GRCh38"))
    assert (here.other_assembly, there.other_assembly) == (there.variant, here.variant)
    assert here.variant.ref != there.variant.ref


def test_a_position_of_the_other_assembly_is_noticed(lookup):
    (answer,) = map(json.loads, lookup(STOPS_37[0], "-f", "json", status=1).stdout.splitlines())
    assert answer["status"] == "invalid"
    assert answer["reason"].startswith("on GRCh37 this is SMAD4 NM_005359.6:c.1333C>T p.Arg445Ter")
    assert "--assembly GRCh37 or --assembly GRCh38" in answer["reason"]
    assert pickle.loads(pickle.dumps(aloft_lookup.open_release())).one(STOPS_37[0]).status == "invalid"
    named = aloft_lookup.open_release("GRCh38").one(STOPS_37[0])
    assert named.status == "not_lof"
    assert named.reason.startswith("on GRCh37 this is SMAD4") and "intronic in CTIF" in named.reason


@pytest.mark.parametrize(
    ("variant", "words"),
    [
        ("17:29562683:C:T", "NF1"),
        ("22:51064636:C:A", "beyond the end of chromosome 22"),
        ("1:216051191:G:A", "in the coding sequence of USH2A"),
    ],
    ids=["its ALT is the base here", "it is beyond the end here", "its bases are unknown there"],
)
def test_however_it_fails_to_fit(variant, words):
    answer = aloft_lookup.open_release().one(variant)
    assert (answer.status, answer.reason[:9], words in answer.reason) == ("invalid", "on GRCh37", True)


def test_a_list_that_confirms_the_assembly_keeps_its_statuses():
    *_, last = aloft_lookup.open_release().many(["18:51076674:C:T", "18:23536743:G:A", "7:117587778:G:T", STOPS_37[0]])
    assert (last.status, last.reason[:9]) == ("not_lof", "on GRCh37")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(STOPS_37),
        "##reference=hs37d5.fa\n#CHROM\tPOS\tID\tREF\tALT\n18\t48603032\t.\tC\tT\n",
        "##contig=<ID=18,length=78077248>\n#CHROM\tPOS\tID\tREF\tALT\n18\t48603032\t.\tC\tT\n",
        "Build,Variant\nhg19,18:48603032:C:T\n",
        "NC_000018.9:g.48603032C>T\n",
    ],
)
def test_a_list_is_judged_as_a_whole(lookup, piped, text):
    assert {(row["assembly"], row["status"]) for row in piped(text)} == {("GRCh37", "lof")}
    assert "is on GRCh37" in lookup("--assembly", "GRCh38", input=text, status=1).stderr


def test_a_row_of_another_build_gets_no_score(piped):
    out = piped("Build,Variant\n38,18:51076674:C:T\n37,18:48603032:C:T\n", status=1)
    assert [(row["status"], row["reason"][:21]) for row in out] == [("lof", "."), ("invalid", "this row is on GRCh37")]


def test_a_data_frame_of_the_other_assembly_is_not_called_harmless():
    frame = pd.DataFrame(map(aloft_lookup.Variant.parse, STOPS_37))
    out = aloft_lookup.open_release().annotate(frame)
    assert (set(out["aloft_status"]), out["aloft_reason"][0][:26]) == ({"invalid"}, "the variants are on GRCh37")


def test_a_frameshift_of_the_other_assembly_is_not_scored_in_another_gene(piped, lookup):
    """On GRCh38, BRCA1's c.68_69del of GRCh37 falls on unknown bases of a keratin gene, whose loss is benign."""
    (assumed,) = piped("17:41276044:ACT:A\n", status=1)
    assert (assumed["status"], assumed["prediction"]) == ("invalid", ".")
    (named,) = piped("17:41276044:ACT:A\n", "-a", "GRCh38")
    assert (named["status"], named["gene"]) == ("lof", "KRTAP9-7")
    assert all(row["reason"].startswith("on GRCh37 this is BRCA1 NM_007294.4:c.68_69del") for row in (assumed, named))


@pytest.mark.parametrize("heading", ["POS (hg19)", "Position_hg19", "GRCh37 start"])
def test_a_heading_states_the_assembly(piped, annotated, heading):
    sheet = f"ID,Chr,{heading},Ref,Alt\nA,17,41276044,ACT,A\n"
    assert [(row["assembly"], row["gene"]) for row in piped(sheet)] == [("GRCh37", "BRCA1")]
    assert annotated(sheet)[0]["aloft_gene"] == "BRCA1"
    frame = aloft_lookup.open_release("GRCh38").annotate(pd.read_csv(io.StringIO(sheet)))
    assert frame["aloft_status"].tolist() == ["invalid"]


def test_a_plain_position_comes_before_one_of_a_named_build(piped):
    (row,) = piped("chr,hg19_pos,start,ref,alt\n17,7578212,7674894,G,A\n")
    assert (row["assembly"], row["gene"]) == ("GRCh38", "TP53")


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("Gene,Variant 1,Gene 2,Variant 2\nBRCA1,c.1016del,CHEK2,c.1100del", ["BRCA1 c.1016del", "CHEK2 c.1100del"]),
        ("Gene1,Gene2,cDNA1,cDNA2\nBRCA1,CHEK2,c.1016del,c.1100del", ["BRCA1 c.1016del", "CHEK2 c.1100del"]),
        (
            "Gene,Allele 1,Allele 2\nCFTR,c.1624G>T,R553X\nTP53,c.637C>T,wt",
            ["CFTR c.1624G>T", "CFTR c.1657C>T", "TP53 c.637C>T"],
        ),
        ("Gene,Allele 1,Allele 2\nCFTR,c.1624G>T,p.Arg553Ter", ["CFTR c.1624G>T", "CFTR c.1657C>T"]),
        ('Gene,Variant\nCFTR,"c.1624G>T, c.1657C>T"', ["CFTR c.1624G>T", "CFTR c.1657C>T"]),
        ("Gene,Variant (cDNA),Variant (protein)\nCFTR,c.1624G>T,p.Gly542Ter", ["CFTR c.1624G>T"]),
    ],
)
def test_each_variant_of_a_row_is_read_on_its_own_gene(piped, sheet, expected):
    assert [f"{row['gene']} {row['hgvs_c']}" for row in piped(sheet + "\n")] == expected


def test_a_second_allele_far_down_is_read(piped):
    sheet = "Gene,Allele 1,Allele 2\n" + "TP53,c.637C>T,\n" * 150 + "CFTR,c.1624G>T,c.1657C>T\n"
    assert piped(sheet)[-1]["hgvs_c"] == "c.1657C>T"


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("Gene;cDNA;Protein\nTP53;c.637C>T;R196*\n", "contradict"),
        ("Gene;Variant\nTP53;c.637C>T\nCFTR;c.1624G>T; c.1657C>T\n", "beyond its last column"),
    ],
)
def test_no_cell_of_a_variant_is_ignored(piped, sheet, words):
    assert words in piped(sheet, status=1)[-1]["reason"]


@pytest.mark.parametrize("arguments", [("region", "MT:5904-6000"), ("gene", "MT-CO1")])
def test_a_list_of_stops_says_where_bases_are_unknown(lookup, arguments):
    assert "Stops may be missing in MT-CO1." in lookup(*arguments, "-f", "tsv").stderr
