import numpy as np
import pysam
import pytest
from source_files import assertion, gene_models, isoform, local_sources, tsv, vcf

from aloft_builder.genes import alleles
from aloft_builder.genes.clinvar import read_clinvar
from aloft_core.consequence.truncations import allele_key
from aloft_core.errors import SourceError
from aloft_core.knowledge.known_alleles import AlleleKind


@pytest.fixture
def models(tmp_path):
    return gene_models(tmp_path, isoform("ENST1", [(1000, 1030), (2000, 2033)]))


@pytest.mark.parametrize(
    ("significance", "status", "stars", "pathogenic"),
    [
        ("Pathogenic", "practice_guideline", 4, True),
        ("Likely_pathogenic", "reviewed_by_expert_panel", 3, True),
        ("Pathogenic/Likely_pathogenic", "criteria_provided,_multiple_submitters,_no_conflicts", 2, True),
        ("Pathogenic|risk_factor", "criteria_provided,_single_submitter", 1, True),
        ("Pathogenic", "no_assertion_criteria_provided", 0, False),
        ("Conflicting_interpretations_of_pathogenicity", "criteria_provided,_conflicting_interpretations", 1, False),
        ("Conflicting_classifications_of_pathogenicity", "criteria_provided,_conflicting_classifications", 1, False),
        ("Likely_benign", "reviewed_by_expert_panel", 3, False),
    ],
)
def test_clinvar_counts_as_pathogenic_with_criteria_and_no_conflict(
    tmp_path, models, significance, status, stars, pathogenic
):
    sources = local_sources(tmp_path, clinvar=vcf((1, 1004, "C", "T", assertion(significance, status))))
    found = read_clinvar(sources, models).assertions
    assert (found.stars.tolist(), found.pathogenic.tolist()) == ([stars], [pathogenic])
    assert found.significances[found.significance[0]] == significance.replace("_", " ")


def test_clinvar_keeps_what_might_truncate_under_keys_without_the_anchor_base(tmp_path, models):
    kept = {
        (1, 1004, "C", "T"): (1003, "C", "T"),
        (1, 1010, "CAA", "CA"): (1010, "A", ""),
        (1, 1020, "C", "CAG"): (1020, "", "AG"),
        (1, 1032, "T", "C"): (1031, "T", "C"),
        (1, 1999, "A", "C"): (1998, "A", "C"),
    }
    dropped = [(1, 1004, "C", "G"), (1, 1033, "A", "C"), (1, 1500, "CA", "C"), (1, 1007, "C", "."), (2, 1004, "C", "T")]
    sources = local_sources(tmp_path, clinvar=vcf(*((*row, assertion("Benign")) for row in [*kept, *dropped])))
    found = read_clinvar(sources, models).assertions
    assert found.key.tolist() == [allele_key(*allele) for allele in kept.values()]
    assert found.variation_id.tolist() == [1, 2, 3, 4, 5]


def test_clinvar_keeps_pathogenic_alleles_of_every_kind_wherever_they_lie_on_a_covered_contig(tmp_path, models):
    rows = [
        (1, 1004, "C", "G", assertion(consequence="missense_variant")),
        (1, 1007, "C", "T", assertion(consequence="missense_variant,SO:0001587|nonsense")),
        (1, 1032, "T", "C", assertion(consequence="splice_donor_variant")),
        (1, 1500, "C", "T", assertion(status="no_assertion_criteria_provided", consequence="intron_variant")),
        (2, 1004, "C", "T", assertion()),
    ]
    found = read_clinvar(local_sources(tmp_path, clinvar=vcf(*rows)), models).assertions
    assert [AlleleKind(kind).name for kind in found.kind] == ["MISSENSE", "TRUNCATION", "SPLICE_SITE", "OTHER"]
    assert found.pathogenic.tolist() == [True, True, True, False]


def test_clinvar_rows_may_lack_any_info_key(tmp_path, models):
    rows = (1, 1004, "C", "T", "CLNSIG=Pathogenic"), (1, 1007, "C", "T", "ONC=Oncogenic"), (1, 1010, "C", "T", ".")
    sources = local_sources(tmp_path, clinvar=vcf(*rows))
    found = read_clinvar(sources, models).assertions
    assert (found.stars.tolist(), found.pathogenic.tolist()) == ([0], [False])
    assert found.kind.tolist() == [AlleleKind.OTHER]


def test_frequency_belongs_to_the_very_allele_and_to_sites_that_passed(tmp_path, models):
    gnomad = vcf(
        ("chr1", 1006, "C", "A", "AF_nfe=0.9;non_cancer_AF=0.8;AF=0.25;nhomalt=0"),
        ("chr1", 1007, "C", "T", "AF=0.5;nhomalt=9", "RF"),
        ("chr1", 1010, "CA", "C", "AF=1.0e-05;nhomalt=."),
        ("chr1", 1013, "C", "T", "AN=0"),
    )
    sites = alleles.read_sites(local_sources(tmp_path, gnomad_sites=gnomad), models)
    asked = [(1005, "C", "A"), (1005, "C", "G"), (1006, "C", "T"), (1010, "A", ""), (1012, "C", "T")]
    found = alleles.frequency(sites, models).of(np.array([allele_key(*allele) for allele in asked]))
    np.testing.assert_allclose(found, [0.25, np.nan, np.nan, 1e-5, np.nan])


def test_only_the_files_of_the_models_chromosomes_are_read(tmp_path, models):
    (tmp_path / "sites.1.vcf").write_text(vcf((1, 1004, "C", "T", "AF=0.25")))
    sources = local_sources(tmp_path, gnomad_sites=tmp_path / "sites.{part}.vcf")
    assert alleles.read_sites(sources, models).frequency.tolist() == [0.25]
    assert sources.provenance()["gnomad_sites"]["file"] == "sites.1.vcf"
    with pytest.raises(SourceError, match=r"gnomad_sites: there is no file .*sites\.2\.vcf"):
        alleles.read_sites(sources, gene_models(tmp_path, isoform("ENST1", [(1000, 1033)], contig="2")))


def test_homozygotes_are_the_most_that_one_cohort_saw(tmp_path, models):
    listed = tsv(
        ("Variant ID", "Verdict"), ("1-1004-C-T", "lof"), ("1-1007-C-T", "likely_lof"), ("1-1010-C-T", "not_lof")
    )
    sources = local_sources(tmp_path, homozygous=listed, gnomad_sites=vcf((1, 1004, "C", "T", "AF=0.1;nhomalt=7")))
    found = alleles.homozygotes(sources, models, alleles.read_sites(sources, models))
    assert found.key.tolist() == [allele_key(1003, "C", "T"), allele_key(1006, "C", "T")]
    assert found.value.tolist() == [7, 1]


def test_absent_sources_leave_values_missing(tmp_path, models):
    sources = local_sources(tmp_path)
    sites, allele = alleles.read_sites(sources, models), np.array([allele_key(1003, "C", "T")])
    assert np.isnan(
        [alleles.frequency(sites, models).of(allele), alleles.homozygotes(sources, models, sites).of(allele)]
    ).all()


@pytest.mark.parametrize(
    ("assembly", "file"),
    [("GRCh37", "gnomad.exomes.r2.1.1.sites.1.vcf.bgz"), ("GRCh38", "gnomad.exomes.v4.0.sites.chr1.vcf.bgz")],
)
def test_gnomads_own_files_agree_with_pysam(tmp_path, shared, assembly, file):
    path = shared / "publisher-layouts" / file
    with pysam.VariantFile(path) as records:
        expected = {(r.pos, r.ref, r.alts[0]): r.info["AF"][0] for r in records if "PASS" in r.filter}
    batches = local_sources(tmp_path, assembly, gnomad_sites=path).sites("gnomad_sites", ["1"])
    found = {(row.pos, row.ref, row.alt): row.af for batch in batches for row in batch.itertuples()}
    assert expected
    assert found == pytest.approx(expected)
