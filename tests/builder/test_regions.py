import random

import numpy as np
import pytest
from conftest import SAMPLE_SOURCES
from genomes import read_gene_models
from source_files import HGNC_HEADER, gene_models, isoform, local_sources, tsv

from aloft_builder.genes.regions import protein_regions
from aloft_builder.sources import Sources
from aloft_core.genes.regions import RegionKind

EXONS = [(100, 130), (200, 230), (300, 333)]
REGION_HEADER = ("id", "kind", "name", "start", "end")


def pfam(*domains):
    return tsv(*((accession, start, end, start, end, "PF1", name) for accession, name, start, end in domains))


def regions_of(folder, isoforms, kind=RegionKind.PFAM, **files):
    """For each transcript its regions of one kind, or None where they are unknown."""
    models = gene_models(folder, *isoforms)
    defaults = {
        "pfam": pfam(("P1", "Kinase", 6, 25)),
        "uniprot_ids": tsv(("transcript", "uniprot"), ("ENST1", "P1")),
        "hgnc": HGNC_HEADER + tsv(("HGNC:1", "ENSG1", "G", "gene", "", "", "", "P1", "")),
    }
    regions = protein_regions(local_sources(folder, **defaults | files), models)
    return {
        name: regions.listed(kind, index) if regions.known[index, kind] else None
        for index, name in enumerate(models.transcripts.id)
    }


def test_a_domain_follows_its_exons_into_other_isoforms(tmp_path):
    isoforms = [
        isoform("ENST1", EXONS),
        isoform("ENST2", [EXONS[0], EXONS[2]]),
        isoform("ENST3", [(10, 40), *EXONS]),
        isoform("ENST4", [(10, 40), (315, 333)]),
    ]
    assert regions_of(tmp_path, isoforms) == {
        "ENST1": [("Kinase", 5, 25)],
        "ENST2": [("Kinase", 5, 15)],
        "ENST3": [("Kinase", 15, 35)],
        "ENST4": [],
    }


def test_another_frame_of_the_same_exons_is_another_protein(tmp_path):
    isoforms = [isoform("ENST1", EXONS), isoform("ENST2", [(10, 41), (200, 230), (300, 332)])]
    assert regions_of(tmp_path, isoforms)["ENST2"] is None


def test_an_isoform_takes_its_domains_from_the_entry_that_it_resembles(tmp_path):
    other = [(10, 41), (200, 230), (300, 332)]
    isoforms = [isoform("ENST1", EXONS), isoform("ENST2", other), isoform("ENST3", [(13, 41), *other[1:]])]
    found = regions_of(
        tmp_path,
        isoforms,
        pfam=pfam(("P1", "Ankyrin", 6, 25), ("P2", "ARF", 3, 20)),
        uniprot_ids=tsv(("transcript", "uniprot"), ("ENST1", "P1"), ("ENST2", "P2"), ("ENST3", "P2-2")),
    )
    assert found == {"ENST1": [("Ankyrin", 5, 25)], "ENST2": [("ARF", 2, 20)], "ENST3": [("ARF", 1, 19)]}


def test_a_protein_too_short_for_its_domains_is_unknown_not_clipped(tmp_path):
    assert regions_of(tmp_path, [isoform("ENST1", EXONS)], pfam=pfam(("P1", "Kinase", 6, 31))) == {"ENST1": None}


def test_a_source_that_may_be_left_out_does_not_change_pfam(tmp_path):
    beyond = tsv(REGION_HEADER, ("P1", "ptm", "phosphorylation", 99, 99))
    assert regions_of(tmp_path, [isoform("ENST1", EXONS)], protein_regions=beyond) == {"ENST1": [("Kinase", 5, 25)]}


@pytest.mark.parametrize(("tail_end", "expected"), [(30, [("Kinase", 5, 25)]), (29, None)])
def test_an_unlisted_transcript_is_recognised_only_by_its_exact_length(tmp_path, tail_end, expected):
    assert regions_of(tmp_path, [isoform("ENST9", EXONS)], disorder=tsv(("P1", 26, tail_end)))["ENST9"] == expected


def test_none_found_differs_from_unknown(tmp_path):
    isoforms = [isoform("ENST1", EXONS), isoform("ENST2", EXONS, gene="ENSG2", contig="2")]
    domains = tsv(REGION_HEADER, ("ENSP7", "smart", "SH2", 1, 5))
    assert regions_of(tmp_path, isoforms, RegionKind.SMART, domains=domains) == {"ENST1": [], "ENST2": None}
    assert regions_of(tmp_path, isoforms, RegionKind.SCOP, domains=domains) == {"ENST1": None, "ENST2": None}


def test_regions_given_for_an_ensembl_protein_count_its_partial_first_codon(tmp_path):
    isoforms = [isoform("ENST1", EXONS), isoform("ENST2", [(104, 130), *EXONS[1:]], phase=2)]
    domains = tsv(REGION_HEADER, ("ENSP2", "smart", "SH2", 2, 11))
    found = regions_of(tmp_path, isoforms, RegionKind.SMART, domains=domains)
    assert found == {"ENST2": [("SH2", 0, 10)], "ENST1": [("SH2", 2, 12)]}


def middle_bases(exons, strand, utr):
    bases = [base for start, end in exons for base in range(start, end)][:: 1 if strand == "+" else -1][utr:-3]
    return bases[1::3][: len(bases) // 3]


@pytest.mark.parametrize("strand", "+-")
def test_carrying_agrees_with_a_residue_by_residue_version(tmp_path, strand):
    chance, isoforms, domains, ids, expected = random.Random(strand), [], [], [], {}
    for gene in range(1, 60):
        starts = range(1000 * gene, 1000 * gene + 600, 100)
        layouts = []
        for number in range(4):
            exons = [(at + chance.randrange(7), at + 40 + chance.randrange(7)) for at in chance.sample(starts, 4)]
            exons, utr = sorted(exons), chance.randrange(50)
            isoforms.append(isoform(f"ENST{gene}{number}", exons, gene=f"ENSG{gene}", strand=strand, utr=utr))
            layouts.append(middle_bases(exons, strand, utr))
        start, end = sorted(chance.sample(range(len(layouts[0]) + 1), 2))
        domains.append((f"P{gene}", "Domain", start + 1, end))
        ids.append((f"ENST{gene}0", f"P{gene}"))
        for number, residues in enumerate(layouts):
            inside = [index for index, base in enumerate(residues) if base in layouts[0][start:end]]
            found = [("Domain", inside[0], inside[-1] + 1)] if inside else []
            expected[f"ENST{gene}{number}"] = found if set(residues) & set(layouts[0]) else None
    assert (
        regions_of(tmp_path, isoforms, pfam=pfam(*domains), uniprot_ids=tsv(("transcript", "uniprot"), *ids))
        == expected
    )


def test_real_proteins_get_their_domains(shared):
    sources = Sources.load("GRCh38", SAMPLE_SOURCES)
    models = read_gene_models(
        shared / "reference/gencode.v40.chr18.gff3.gz", sources.assembly, ["18"], sources.table("mane")
    )
    regions, reference = protein_regions(sources, models), models.genes.first_transcript[:-1]
    smad4 = reference[np.flatnonzero(models.genes.symbol == "SMAD4")[0]]
    assert [name for name, _, _ in regions.listed(RegionKind.PFAM, smad4)] == ["MH1", "MH2"]
    assert regions.known[reference, RegionKind.PFAM].mean() > 0.9
