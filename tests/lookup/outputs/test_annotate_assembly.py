"""The assembly is never guessed wrong in silence, and what is not covered stops the run."""

import re

import pytest
from releases import small_release
from variant_files import CONTIG_37, INTERGENIC, STOP, STOP_38, annotate, infos, random_variants, starter, vcf

from aloft_core.consequence.variants import Variant
from aloft_core.errors import AloftError
from aloft_lookup.resolve import vcf_stream as stream
from aloft_lookup.vcf import chunks

CONTIG_38 = "##contig=<ID=chr18,assembly=x,length=80373285>"


def shifted(count):
    """Records near exons whose REF agrees only by chance, as those of another assembly do."""
    return [each._replace(pos=each.pos + 7) for each in random_variants(starter(), count, seed=10)]


def refusal(tmp_path, text, **options):
    with pytest.raises(AloftError) as error:
        annotate(tmp_path, text, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    return str(error.value)


@pytest.mark.parametrize(
    ("text", "assembly", "evidence"),
    [
        (vcf(INTERGENIC), "GRCh37", "48,129,895"),
        (vcf(STOP_38, meta=[CONTIG_38]), "GRCh38", "80,373,285"),
        (vcf(STOP, meta=["##contig=<ID=21>"]), "GRCh37", "1 of 1 REF"),
        (vcf(STOP_38._replace(chrom="chr18"), meta=[]), "GRCh38", "1 of 1 REF"),
    ],
)
def test_the_file_picks_its_release(text, assembly, evidence, tmp_path):
    out, summary = annotate(tmp_path, text, release=None)
    assert f"##ALOFT_assembly={assembly}" in out and evidence in summary


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (vcf(STOP), {"assembly": "GRCh38"}, "48,129,895.*use --assembly GRCh37"),
        (vcf(STOP), {"release": small_release("GRCh38")}, "48,129,895.*release of GRCh37 with --release"),
        (vcf(*[STOP] * 3, meta=[]), {"assembly": "GRCh38", "partial": True}, "3 of 3.*use --assembly GRCh37"),
        (vcf(STOP, meta=[]), {"assembly": "GRCh38"}, "use --assembly GRCh37"),
        (vcf(INTERGENIC, meta=[]), {}, "cannot tell.*--assembly GRCh37.*aloft-build release"),
        (vcf(STOP, *[INTERGENIC] * 30, meta=[]), {}, "cannot tell.*1 of 1"),
        (vcf(STOP, STOP_38, meta=[]), {}, "cannot tell"),
        (vcf(STOP, meta=["##contig=<ID=21,length=46944323>"]), {}, "neither.*46,944,323.*--no-assembly-check"),
        (vcf(STOP, meta=[CONTIG_37, CONTIG_38]), {"assembly": "GRCh37"}, "neither"),
    ],
)
def test_refusals_give_the_evidence_and_the_option(text, options, message, tmp_path):
    assert re.search(message, refusal(tmp_path, text, **options))


def test_wrong_refs_refute_the_assembly_that_was_named(tmp_path):
    text = vcf(*shifted(200), meta=[])
    assert re.search(r"not on GRCh37: \d+ of \d+ REF.*--assembly GRCh38", refusal(tmp_path, text, assembly="GRCh37"))
    assert "cannot tell" in refusal(tmp_path, text)
    assert "marked ref_mismatch" in annotate(tmp_path, text, assembly="GRCh37", check=False)[1]


def test_evidence_that_comes_late_still_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 1000)
    monkeypatch.setattr(stream, "_BYTES_TO_FIND_ASSEMBLY", 1000)
    assert "not on GRCh37" in refusal(tmp_path, vcf(*[INTERGENIC] * 200, *shifted(100), meta=[]), assembly="GRCh37")


def test_a_named_assembly_is_trusted_where_nothing_speaks_against_it(tmp_path):
    assert infos(annotate(tmp_path, vcf(INTERGENIC, meta=[]), assembly="GRCh37")[0]) == [{}]


@pytest.mark.parametrize(
    ("variant", "reason"),
    [
        (STOP._replace(chrom="chr1"), "chr1, but this release covers only chromosome 21.*aloft-build release"),
        (STOP._replace(chrom="NC_000021.7"), "neither assembly"),
        (Variant("Y", 541000, "A", "C"), "pseudoautosomal"),
    ],
)
def test_records_that_are_not_covered_stop_the_run(variant, reason, tmp_path):
    assert re.search(f"{reason}.*--allow-partial", refusal(tmp_path, vcf(STOP, variant)))
    out, summary = annotate(tmp_path, vcf(STOP, variant), partial=True)
    assert [bool(info) for info in infos(out)] == [True, False] and "Warning: 1 record on" in summary


@pytest.mark.parametrize(
    ("chrom", "length", "is_covered"),
    [("MT", None, True), ("chrM", 16569, True), ("chrM", 16571, False), ("MT", 16571, False), ("chrM", None, False)],
)
def test_the_mitochondrion_of_hg19_is_not_covered(chrom, length, is_covered, sample_release, tmp_path):
    meta = [CONTIG_37, *[f"##contig=<ID={chrom},length={length}>"] * bool(length)]
    text, release = vcf(Variant(chrom, 5920, "G", "A"), meta=meta), sample_release("GRCh37")
    out, summary = annotate(tmp_path, text, release=release)
    assert ("hg19's chrM" in summary) == (infos(out)[0]["ALOFT_CSQ"] == "not_covered") == (not is_covered)
    assert infos(out)[0].get("ALOFT_GENE") == ("MT-CO1" if is_covered else None)
    assert (",MT\n" in out) == (length != 16571)
