import random
import tarfile

import numpy as np
import pytest
from source_files import big_file, gene_models, isoform, local_sources, tsv, vcf

from aloft_builder.genes import alleles, tracks
from aloft_core.arrays import Spans
from aloft_core.errors import SourceError
from aloft_core.genes.codons import NUCLEAR_CODE, reverse_complement
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_core.genes.sequence import Sequence, encode

EXONS = [(1000, 1031), (2000, 2032)]
CHR1 = Assembly.GRCH38.lengths["1"]


@pytest.fixture
def models(tmp_path):
    return gene_models(tmp_path, isoform("ENST1", EXONS))


def big_wig(path, scores, length=CHR1):
    big_file(path, {"chr1": length}, [("chr1", at, at + 1, score) for at, score in scores.items()])
    return path


def test_segdups_are_merged_and_kept_only_at_exons(tmp_path, models):
    bed = tsv(
        ("chr1", 900, 1005), ("chr1", 1002, 1010), ("chr1", 1400, 1500), ("chr2", 900, 1005), ("chrUn_1", 0, 5000)
    )
    spans = tracks.segdups(local_sources(tmp_path, segdups=bed), models)
    assert (spans.start.tolist(), spans.end.tolist()) == ([900], [1010])


@pytest.mark.parametrize("strand", "+-")
def test_constrained_elements_land_on_the_same_bases_of_the_transcripts(tmp_path, strand):
    models = gene_models(
        tmp_path, isoform("ENST1", EXONS, strand=strand), isoform("ENST2", [(995, 1028)], strand=strand)
    )
    elements = [(990, 1003), (1010, 1012), (1029, 2004)]
    spans = tracks.constrained(local_sources(tmp_path, gerp_elements=tsv(*(("1", *each) for each in elements))), models)
    for transcript, length in enumerate([63, 33]):
        which, offset = np.full(length, transcript), np.arange(length)
        expected = [any(start <= locus < end for start, end in elements) for locus in models.locus_at(which, offset)]
        assert (spans.index(models.origin(which) + offset) >= 0).tolist() == expected


def test_elements_may_be_a_big_bed(tmp_path, models):
    big_file(tmp_path / "elements.bb", {"1": CHR1}, [("1", 1003, 1009, "")])
    spans = tracks.constrained(local_sources(tmp_path, gerp_elements=tmp_path / "elements.bb"), models)
    assert (spans.start.tolist(), spans.end.tolist()) == ([3], [9])


def test_a_chromosome_without_elements_is_not_taken_for_unconstrained(tmp_path, models):
    with pytest.raises(SourceError, match="gerp_elements: it has no elements on chromosome 1"):
        tracks.constrained(local_sources(tmp_path, gerp_elements=tsv(("chr2", 1, 5))), models)


def test_gerp_covers_splice_sites_and_is_missing_where_unscored(tmp_path, models):
    path = big_wig(tmp_path / "gerp.bw", {997: 9.0, 998: 1.5, 1001: -2.0, 2033: 4.0})
    spans, scores = tracks.gerp(local_sources(tmp_path, gerp=path), models)
    np.testing.assert_equal(scores[spans.index(np.array([998, 1000, 1001, 2033]))], [1.5, np.nan, -2, 4])
    assert spans.index(np.array([997])) == -1


def test_ucscs_gerp_is_read_on_its_own_assembly_only(tmp_path, shared):
    models = gene_models(tmp_path, isoform("ENST1", [(55249000, 55249033)], contig="7"))
    path = shared / "publisher-layouts/All_hg19_RS.bw"
    spans, scores = tracks.gerp(local_sources(tmp_path, "GRCh37", gerp=path), models)
    found = scores[spans.index(ORIGIN["7"] + np.arange(55248999, 55249003))]
    np.testing.assert_allclose(found, [np.nan, 5.85, 5.85, 4.96], atol=0.005)
    with pytest.raises(SourceError, match=r"gerp: .* on GRCh37, not GRCh38"):
        tracks.gerp(local_sources(tmp_path, "GRCh38", gerp=path), models)


@pytest.mark.parametrize("name", ["gerp", "ancestral"])
def test_a_file_of_another_kind_is_refused(tmp_path, models, name):
    with pytest.raises(SourceError, match=f"{name}: cannot read"):
        getattr(tracks, name)(local_sources(tmp_path, **{name: "something else\n" * 50}), models)


@pytest.mark.parametrize("compression", ["gz", "bz2"])
def test_ancestral_bases_come_out_of_ensembls_archive(tmp_path, models, compression):
    (tmp_path / "1.fa").write_text(f">ANCESTOR_for_chromosome:GRCh38:1:1002:{CHR1}:1\nAcG\n-.T\n")
    (tmp_path / "README").write_text("About these files\n")
    path = tmp_path / f"ancestor.tar.{compression}"
    with tarfile.open(path, f"w:{compression}") as archive:
        for name in "1.fa", "README":
            archive.add(tmp_path / name, f"ancestor/{name}")
    assert tracks.ancestral(local_sources(tmp_path, ancestral=path), models).text(1000, 1009) == "NACGNNTNN"
    with pytest.raises(SourceError, match="on GRCh38, not GRCh37"):
        tracks.ancestral(local_sources(tmp_path, "GRCh37", ancestral=path), models)


def test_ancestral_bases_come_out_of_one_fasta(tmp_path, shared):
    models = gene_models(tmp_path, isoform("ENST1", [(1, 34)], contig="4"))
    sources = local_sources(tmp_path, ancestral=shared / "publisher-layouts/homo_sapiens_ancestor_GRCh38.fa.gz")
    assert tracks.ancestral(sources, models).text(ORIGIN["4"], ORIGIN["4"] + 10) == "AAATAAATAG"


def variation_of(sources, models, genome):
    sequence = Sequence.packing(Spans.merging(np.array([0]), np.array([len(genome)])), encode(genome.encode()))
    sites = alleles.read_sites(sources, models)
    return tracks.variation(models, sequence, sites, tracks.gerp(sources, models), tracks.constrained(sources, models))


@pytest.mark.parametrize("strand", "+-")
def test_variation_agrees_with_translating_each_snp(tmp_path, strand):
    chance = random.Random(strand)
    genome = "".join(chance.choices("ACGT", k=2100))
    loci = [locus for start, end in EXONS for locus in range(start, end)]
    coding = loci[:-3] if strand == "+" else loci[3:]
    scores = {locus: chance.randrange(-8, 8) / 2 for locus in loci}
    snps = [
        (at, alt, chance.random()) for at in range(995, 2040) for alt in chance.sample("ACGT", 2) if alt != genome[at]
    ]

    def protein(bases):
        cds = "".join(bases[locus] for locus in coding)
        cds = cds if strand == "+" else reverse_complement(cds)
        return [NUCLEAR_CODE[cds[at : at + 3]] for at in range(0, len(cds), 3)]

    kinds = {"synonymous": [], "nonsynonymous": []}
    for at, alt, frequency in snps:
        if at in coding:
            residue = (coding if strand == "+" else coding[::-1]).index(at) // 3
            before, after = protein(genome)[residue], protein(genome[:at] + alt + genome[at + 1 :])[residue]
            if after != "*":
                kinds["synonymous" if before == after else "nonsynonymous"].append((at, frequency))
    expected = {"coding_constrained": sum(at < 1020 for at in coding) / 60}
    for kind, found in kinds.items():
        expected[f"{kind}_density"] = len(found) / 60
        expected[f"{kind}_heterozygosity"] = sum(2 * p * (1 - p) for _, p in found) / 60
        expected[f"{kind}_gerp"] = np.mean([scores[at] for at, _ in found])
        expected[f"{kind}_constrained"] = np.mean([at < 1020 for at, _ in found])

    sources = local_sources(
        tmp_path,
        gnomad_sites=vcf(*((1, at + 1, genome[at], alt, f"AF={frequency}") for at, alt, frequency in snps)),
        gerp=big_wig(tmp_path / "gerp.bw", scores),
        gerp_elements=tsv((1, 0, 1020)),
    )
    models = gene_models(tmp_path, isoform("ENST1", EXONS, strand=strand))
    assert variation_of(sources, models, genome).iloc[0].to_dict() == pytest.approx(expected, rel=1e-5)


def test_variation_is_zero_only_where_gnomad_has_the_chromosome(tmp_path):
    genes = [
        isoform("ENST1", EXONS),
        isoform("ENST2", [(3000, 3033)], gene="ENSG2"),
        isoform("ENST3", EXONS, gene="ENSG3", contig="2"),
    ]
    sources = local_sources(tmp_path, gnomad_sites=vcf((1, 1003, "C", "T", "AF=0.5")))
    table = variation_of(sources, gene_models(tmp_path, *genes), "C" * 4000)
    np.testing.assert_equal(table["synonymous_density"].to_numpy(), [1 / 60, 0, np.nan])
    assert table[["synonymous_gerp", "synonymous_constrained", "coding_constrained"]].isna().all(axis=None)


def test_sites_that_disagree_with_the_genome_stop_the_build(tmp_path, models):
    with pytest.raises(SourceError, match="gnomad_sites: its REF bases disagree"):
        variation_of(local_sources(tmp_path, gnomad_sites=vcf((1, 1003, "A", "T", "AF=0.5"))), models, "C" * 2100)
