"""REF and ALT the wrong way round, as PLINK and arrays write them, against bases that come from mRNAs."""

import pytest
from conftest import CASES
from report_files import columns, report_of, rows_of, write_vcf

import aloft_lookup

G542X = "7", 117587778, ".", "T", "G", ".", "."
MISSENSE = "7", 117559479, ".", "A", "G", ".", "."


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("CFTR:c.1624G>T", "ref_mismatch"),
        ("CFTR:c.1408G>A", "not_lof"),
        ("CFTR:c.676G>T", "ref_mismatch"),
        ("CFTR:c.1652G>A", "ref_mismatch"),
        ("CFTR:c.489+1G>T", "ref_mismatch"),
    ],
    ids=["known stop", "missense", "novel stop", "pathogenic missense", "unstored splice site"],
)
def test_ref_is_trusted_only_where_the_other_reading_does_no_known_harm(name, status):
    aloft = aloft_lookup.open_release("GRCh38")
    variant = aloft.one(name).variant
    answer = aloft.one(variant._replace(ref=variant.alt, alt=variant.ref))
    assert answer.status == status
    assert ("on trust" if status == "not_lof" else f"swapped ({variant} would fit)") in answer.reason


def test_whoever_carries_the_stop_that_is_written_as_ref_has_a_finding():
    rows = rows_of(report_of(CASES / "swapped_ref.GRCh37.vcf"))
    assert sorted(columns(rows, "gene", "section", "zygosity")) == [
        ("CFTR", "unscored", "homozygous"),
        ("SMAD4", "unscored", "heterozygous"),
    ]


@pytest.mark.parametrize("copies", [1, 70], ids=["family", "cohort"])
def test_the_calls_and_the_frequency_of_alt_are_not_taken_for_the_variants(tmp_path, copies):
    record = *G542X, "gnomAD_AF=0.9997", "GT:AD", *["0/0:30,0", "0/1:15,15", "1/1:0,30"] * copies
    meta = ['##INFO=<ID=gnomAD_AF,Number=A,Type=Float,Description="">']
    report = report_of(write_vcf(tmp_path / "calls.vcf", [record], [f"S{n}" for n in range(3 * copies)], meta))
    assert [columns(rows_of(report, f"S{n}"), "section", "zygosity") for n in range(3)] == [
        [("unscored", "homozygous")],
        [("unscored", "heterozygous")],
        [],
    ]


def test_the_summary_counts_the_refs_that_are_trusted(lookup, tmp_path):
    vcf = write_vcf(tmp_path / "calls.vcf", [(*MISSENSE, ".", "GT", "0/1")])
    summary = lookup("annotate", vcf, "--assembly", "GRCh38").stderr
    assert "Took REF on trust for 1 allele " in summary
    assert "No REF mismatches" not in summary
