"""Pedigrees, the origin of alleles, and what relatives share. The genes are real, and the genotypes are made up."""

import csv
from itertools import product

import pytest
from conftest import CASES
from report_files import columns, real, report_of, rows_of, write_vcf

from aloft_core.errors import InputError
from aloft_lookup.report.cautions import cautions_of
from aloft_lookup.report.pedigree import people_of
from aloft_lookup.report.people import Sex

SMAD4, DMD, SRY = "SMAD4:c.1345C>T", "DMD:c.8713C>T", "SRY:c.295C>T"
CFTR_STOP, CFTR_F508DEL = "CFTR:c.1624G>T", "CFTR:c.1521_1523del"
TRIO = ("child", "mother", "father")
COMPOUND, POSSIBLE = "compound_heterozygous", "possible_compound_heterozygous"


@pytest.fixture
def family(tmp_path):
    def family(*records, samples=TRIO, sex=1, ped="", **options):
        parents = "F mother 0 0 2 1\nF father 0 0 1 1\n"
        (tmp_path / "family.ped").write_text(f"F child father mother {sex} 2\n{parents}{ped}")
        return report_of(write_vcf(tmp_path / "in.vcf", records, samples), ped=tmp_path / "family.ped", **options)

    return family


def test_the_trio():
    report = report_of(CASES / "trio.GRCh37.vcf", ped=CASES / "trio.ped")
    rows = rows_of(report, "child")
    assert set(columns(rows[:7], "gene", "category", "zygosity", "origin")) == {
        ("DYRK1A", "dominant", "heterozygous", "de_novo"),
        ("JAG1", "dominant", "heterozygous", "de_novo"),
        ("DMD", "recessive", "hemizygous", "maternal"),
        *((gene, COMPOUND, "heterozygous", side) for gene in ("CBS", "AIRE") for side in ("maternal", "paternal")),
    }
    assert columns(rows[:2], "origin") == ["de_novo"] * 2
    assert columns(rows[:8], "section") == ["known_disease"] * 8
    assert (rows[7]["gene"], rows[7]["notes"]) == ("PRNP", ["father is unaffected, and has the same genotype"])
    assert sorted(columns(rows[-2:], "gene", "section")) == [("GNAS", "set_apart"), ("KCNQ2", "set_apart")]
    [missense] = (row for row in rows if row["consequence"] == "missense")
    assert columns([missense], "hgvs_c", "hgvs_p", "in_trans") == [("c.919G>A", "p.Gly307Ser", ["21:44479080:T:G"])]
    assert ("DMD", "x_heterozygous") in columns(rows_of(report, "mother"), "gene", "category")
    assert cautions_of(report).of_people == []


@pytest.mark.parametrize(
    ("name", "sex", "calls", "origin", "note"),
    [
        (SMAD4, 1, "0/1:40 0/0:40 0/0:40", "de_novo", None),
        (SMAD4, 1, "0/1:40 0/0:. 0/0:40", "de_novo", "the depth is not given for the mother"),
        (SMAD4, 1, "0/1:40 0/0:40 0/0:4", "unknown", "Possibly de novo. The father has a poor reference call"),
        (SMAD4, 1, "0/1:40 0/0:40:5 0/0:40", "unknown", "The mother has a poor reference call"),
        (SMAD4, 1, "0/1:40 0/0:40:99:35,5 0/0:40", "unknown", "with the allele in 12% of reads"),
        (SMAD4, 1, "0/1:40 ./. 0/0:40", "unknown", "The mother is not called"),
        (SMAD4, 1, "0/1:40 0/. 0/0:40", "unknown", "The mother is not called"),
        (SMAD4, 1, "0/1:4 0/0:40 0/0:40", "unknown", "if the call is real, it is de novo"),
        (SMAD4, 1, "0/1 ./. ./.", "unknown", "Origin unknown"),
        (DMD, 1, "1 ./. 0", "unknown", "Origin unknown"),
        (SMAD4, 1, "0/1 0/1:4 0/0", "maternal", "The mother's call is poor"),
        (SMAD4, 1, "0/1 ./. 0/1", "paternal", "The mother is not called, and may have it too"),
        (CFTR_STOP, 1, "0/1 0/1 0/1", "unknown", "may be from either"),
        (CFTR_STOP, 1, "0/1 0/1 1/1", "paternal", None),
        (CFTR_STOP, 1, "1/1 0/1 0/1", "both", None),
        (CFTR_STOP, 1, "1/1 0/1 0/0", "unknown", "Mendelian error: the mother is 0/1 and the father is 0/0"),
        (CFTR_STOP, 1, "1/1 0/1 ./.", "unknown", "Origin unknown. The father is not called"),
        (DMD, 1, "1 0/1 0", "maternal", None),
        (DMD, 1, "1/1:40 0/0:40 ./.", "de_novo", None),
        (DMD, 1, "1/1 0/0 1/1", "unknown", "Mendelian error"),
        (DMD, 1, "1/1 0/1 1/1", "maternal", None),
        (DMD, 0, "1/1 0/1 0/0", "maternal", "Sex is not given"),
        (DMD, 2, "0/1 0/0 1", "paternal", "heterozygous females"),
        (DMD, 2, "0/1:40 0/0:40 0:6", "de_novo", "heterozygous females"),
        (DMD, 2, "1/1 0/1 0", "unknown", "Mendelian error"),
        (SRY, 1, "1 . 1", "paternal", None),
        (SRY, 1, "1:20 . 0:20", "de_novo", "its effect is not assessed"),
    ],
)
def test_origin(family, name, sex, calls, origin, note):
    [row] = rows_of(family(real(name, *calls.split(), keys="GT:DP:GQ:AD"), sex=sex), "child")
    notes = [each for each in row["notes"] if "is unaffected" not in each]
    assert row["origin"] == origin
    assert any(note in each for each in notes) if note else notes == []


def test_mendelian_errors_and_phase_agree_with_trying_every_haplotype(tmp_path):
    """Every trio of genotypes at two sites, each as a family of one cohort."""
    trios = list(product(product(range(3), repeat=2), repeat=3))
    names = [f"{role}{n}" for n in range(len(trios)) for role in TRIO]
    calls = [[("0/0", "0/1", "1/1")[person[site]] for trio in trios for person in trio] for site in (0, 1)]
    path = write_vcf(tmp_path / "in.vcf", [real(CFTR_STOP, *calls[0]), real(CFTR_F508DEL, *calls[1])], names)
    (ped := tmp_path / "all.ped").write_text(
        "".join(f"0 child{n} father{n} mother{n} 1 2\n" for n in range(len(trios)))
    )
    children = {each.person.name: each for each in report_of(path, ped=ped).people}

    def gametes(genotype):
        return product(*({0: [0], 1: [0, 1], 2: [1]}[copies] for copies in genotype))

    phased = 0
    for n, (child, mother, father) in enumerate(trios):
        found, pairs = children[f"child{n}"], list(product(gametes(mother), gametes(father)))
        impossible = [site for site in (0, 1) if all(egg[site] + sperm[site] != child[site] for egg, sperm in pairs)]
        de_novo = [site for site in impossible if (child[site], mother[site], father[site]) == (1, 0, 0)]
        assert len(found.mendelian_errors) == len(impossible) - len(de_novo), trios[n]
        assert sum(each.transmission.origin == "de_novo" for each in found.findings) == len(de_novo)
        if child == (1, 1):
            phases = {egg[0] == egg[1] for egg, sperm in pairs if (egg[0] + sperm[0], egg[1] + sperm[1]) == child}
            expected = {(True,): "carrier", (False,): COMPOUND}.get(tuple(phases), POSSIBLE)
            assert [each.category for each in found.findings] == [expected] * 2, trios[n]
            phased += expected != POSSIBLE
    assert phased > 20


@pytest.mark.parametrize(
    ("mother", "category", "origins"),
    [
        (("0/1", "0/0"), COMPOUND, {"maternal", "unknown"}),
        (("0/1", "0/1"), "carrier", {"maternal"}),
        (("0/0", "0/0"), POSSIBLE, {"unknown"}),
        (("0/1", "./."), POSSIBLE, {"maternal", "unknown"}),
    ],
)
def test_a_duo(family, mother, category, origins):
    report = family(real(CFTR_STOP, "0/1", mother[0]), real(CFTR_F508DEL, "0/1", mother[1]), samples=TRIO[:2])
    rows = rows_of(report, "child")
    assert (columns(rows, "category"), set(columns(rows, "origin"))) == ([category] * 2, origins)
    assert any("Not from the mother: paternal, or de novo" in row["notes"] for row in rows) == ("0/0" in mother)
    assert "father, the father of child, is not in the VCF" in " ".join(cautions_of(report).of_this_run)


def test_phase_that_the_parents_contradict_is_unknown(family):
    report = family(real(CFTR_STOP, "0|1", "0/1", "0/0"), real(CFTR_F508DEL, "0|1", "0/0", "0/1"))
    assert columns(rows_of(report, "child"), "category") == [POSSIBLE] * 2


def test_a_parents_deletion_with_other_breakpoints_is_not_missed(family):
    childs = real("18-51028000-51090000-DEL", "0/1", "0/0", "0/0")
    for mothers, origin in ("18-51028500-51091000-DEL", "maternal"), ("18-51059000-51060000-DEL", "de_novo"):
        rows = rows_of(family(childs, real(mothers, "0/0", "0/1", "0/0")), "child")
        assert (rows[0]["gene"], rows[0]["origin"]) == ("SMAD4", origin)


def test_an_allele_opposite_a_deletion_is_hemizygous_and_no_mendelian_error(family):
    deletion = "18-23535000-23537000-DEL"
    report = family(real(deletion, "0/1", "0/0", "0/1"), real("NPC1:c.3175C>T", "1/1", "0/1", "0/0"))
    assert set(columns(rows_of(report, "child"), "zygosity", "origin", "category")) == {
        ("hemizygous", "maternal", "recessive"),
        ("heterozygous", "paternal", COMPOUND),
    }
    assert cautions_of(report).of_people == []
    passed_on = family(real(deletion, "0/1", "0/0", "0/1"), real("NPC1:c.3175C>T", "0/0", "0/0", "1/1"))
    assert cautions_of(passed_on).of_people == []


def test_a_de_novo_null_in_a_gene_without_a_disease_is_a_candidate(family):
    def section(mother):
        return rows_of(family(real("ATP9B:c.1000del", "0/1", mother, "0/0")), "child")[0]["section"]

    assert (section("0/0"), section("0/1")) == ("candidate", "other")


def test_one_of_two_alleles_is_not_the_same_genotype(family):
    """BRCA2 and AIRE have a dominant disease too, so a heterozygote is more than a carrier."""
    records = real("BRCA2:c.5946del", "0/1", "0/1", "0/0"), real("BRCA2:c.8167G>C", "0/1", "0/0", "0/1")
    assert not any("same genotype" in " ".join(row["notes"]) for row in rows_of(family(*records), "child"))
    records = real("AIRE:c.769C>T", "0/1", "0/1", "0/0", "0/1"), real("AIRE:c.967_979del", "0/1", "0/0", "0/1", "0/0")
    report = family(*records, samples=(*TRIO, "sister"), ped="F sister father mother 2 2\n")
    assert columns(rows_of(report, "child"), "shared") == [False, False]


def test_affected_siblings_come_first_with_what_they_share(family):
    samples, ped = (
        ("father", "healthy", "mother", "child", "sister"),
        "F sister father mother 2 2\nF healthy father mother 2 1\n",
    )
    records = (
        real(SMAD4, "0/0", "0/0", "0/0", "0/1", "0/0"),
        real(CFTR_STOP, "0/0", "0/1", "0/1", "0/1", "0/1"),
        real(CFTR_F508DEL, "0/1", "0/0", "0/0", "0/1", "0/1"),
    )
    report = family(*records, samples=samples, ped=ped)
    assert [each.person.name for each in report.people] == ["child", "sister", "father", "healthy", "mother"]
    rows = rows_of(report, "child")
    assert columns(rows, "gene", "shared") == [("CFTR", True), ("CFTR", True), ("SMAD4", False)]
    assert "sister is affected, and lacks this genotype" in rows[2]["notes"]
    assert sorted(columns(rows[:2], "relatives")) == [["father", "sister"], ["healthy", "mother", "sister"]]
    assert rows_of(family(*records, samples=samples, ped=ped, chosen=["child"])) == rows


def test_the_parents_phase_the_variants_beside_a_single_allele(family):
    missense, synonymous = "CFTR:c.1408G>A", "CFTR:c.2562T>G"
    records = real(missense, "0/1", "0/0", "0/1"), real(CFTR_STOP, "0/1", "0/1", "0/0")
    [row] = rows_of(family(*records, real(synonymous, "0/1", "0/0", "0/1")), "child")
    assert (row["category"], len(row["other_variants"])) == ("carrier", 1)
    assert row["notes"][-1].startswith("Not assessed: CFTR NM_000492.4:c.1408G>A p.Val470Met")
    assert row["notes"][-1].endswith("missense, heterozygous, from the father, in trans")


def test_faults_are_named(family):
    errors = real(CFTR_STOP, "0/0", "1/1", "0/0"), real(DMD, "0", "0/0", "1")
    [error] = cautions_of(family(*errors)).of_people
    assert error.startswith("Mendelian error in child: CFTR NM_000492.4:c.1624G>T")
    assert "DMD" not in error
    new = [real(name, "0/1", "0/0", "0/0") for name in (SMAD4, CFTR_STOP, "NPC1:c.3175C>T", "MC4R:c.105C>A")]
    assert "child has 4 de novo alleles" in cautions_of(family(*new)).of_people[0]


def read(tmp_path, text, samples=TRIO, table=None):
    (tmp_path / "f.ped").write_text(text, encoding="utf-8", newline="")
    return people_of(list(samples), [], Sex.UNKNOWN, table, tmp_path / "f.ped")


@pytest.mark.parametrize(
    "text",
    [
        "F1\tchild\tfather\tmother\t1\t2\nF1\tmother\t0\t0\t2\t1\nF1\tfather\t0\t0\t1\t1\n",
        "# a trio\r\nF1  child \tfather mother 1 2\r\n\r\nF1 mother 0 0 0 1\r\nF1\tfather 0 0 0 1",
        "#FID\tIID\tPAT\tMAT\tSEX\tPHENO1\nF\tChild\tFather\tMother\t1\t2\nF\tMother\t0\t0\t2\t1\nF\tFather\t0\t0\t1\t1\n",
        "\ufeffTrio;;\nID;Mother;Father;Sex;Affected\nchild;mother;father;M;yes\nmother;;;F;no\nfather;;;M;no\n",
        "F1,child,father,mother,1.0,2.0,x\nF1,mother,NA,NA,2.0,1.0,y\nF1,father,.,.,1.0,1.0,z\n,,,,,,end\n",
    ],
)
def test_a_pedigree_as_people_save_it(tmp_path, text):
    people = read(tmp_path, text)
    assert [each[2:] for each in people.chosen] == [
        ("male", True, 1, 2, (0, 1, 2)),
        ("female", False, None, None, (0, 1, 2)),
        ("male", False, None, None, (0, 1, 2)),
    ]
    assert people.cautions == []


def test_a_sex_that_contradicts_the_role_is_named_and_the_parent_is_not_used(tmp_path):
    people = read(
        tmp_path, "F child father mother 1 2\nF mother 0 0 2 1\nF father 0 0 2 1\nF aunt 0 0 2 1\n", (*TRIO, "x")
    )
    assert (people.chosen[0].mother, people.chosen[0].father) == (1, None)
    assert [line.split(",")[0] for line in people.cautions] == [
        "father",
        "No sample matches aunt in f.ped.",
        "Not in f.ped",
    ]
    assert "the father of child, is given as female" in people.cautions[0]


def test_a_pedigree_without_parents_or_phenotypes_says_so(tmp_path):
    [caution] = read(tmp_path, "sample,relation,affected\nchild,proband,yes\n", ["child"]).cautions
    assert "no column named father or mother" in caution
    [caution] = read(tmp_path, "sample,father,mother,disease\nchild,father,mother,yes\n").cautions
    assert "no column named affected" in caution


def test_families_are_told_apart(tmp_path):
    text = "A 1 dad 0 1 2\nB 1 dad 0 1 2\nA 2 dad 0 2 2\n0 x 0 0 1 2\n0 y 0 0 1 2\n"
    people = read(tmp_path, text, ["A_1", "B_1", "A_2", "x", "y"]).chosen
    assert [each.family for each in people] == [(0, 2), (), (0, 2), (), ()]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("F child child mother 1 2\n", "line 1: child is given as their own parent"),
        ("F child 0 0 boy 2\nF mother 0 0 2 1\n", "line 1: the sex 'boy'"),
        ("F child mother mother 1 2\n", "both father and mother"),
        ("F child 0 0 1 2\nF child 0 0 2 2\n", "two different rows for child"),
        ("F child 0 0 1 2\nF mother 0 0 2 ill\n", "line 2: the phenotype 'ill'"),
        *(
            (f"iid,mother,{heading}\nchild,mother,1\nmother,,0\n", "as 0 and 1")
            for heading in ("affected", "Affected?", "affection_status", "status", "phenotype", "PHENO1")
        ),
        ((CASES / "siblings.csv").read_text(), "as 0 and 1"),
        ("sample,is_affected\nchild,1\nmother,1\n", "affected as 1,"),
        ("Familie,Probe,Vater,Mutter,Geschlecht,Krank\nF,child,0,mother,1,1\nF,mother,0,0,2,0\n", "as 0 and 1"),
        ("F other 0 0 1 2\n", "none of the file's samples, which are child, mother, father"),
        ("child father mother\n", "six columns"),
        ("", "six columns"),
    ],
)
def test_an_unclear_pedigree_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize("text", ["F child 0 0 1 1\nF mother 0 0 2 0\n", "#IID\tPHENO1\nchild\t1\nmother\tNA\n"])
def test_in_plinks_formats_1_is_unaffected(tmp_path, text):
    assert [each.is_affected for each in read(tmp_path, text).chosen] == [False, None, None]


def test_a_sample_that_begins_with_a_hash_is_no_comment(lookup):
    lines = lookup("report", CASES / "hash_in_sample.GRCh37.vcf", "--format", "tsv").stdout.splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    assert [(row["sample"], row["gene"]) for row in rows] == [("#12", "DYRK1A")]


def test_two_tables_must_agree_on_a_sex(tmp_path):
    (table := tmp_path / "sexes.csv").write_text("sample,sex\nchild,female\n")
    with pytest.raises(InputError, match="child is male in f"):
        read(tmp_path, "F child 0 0 1 2\n", table=table)
