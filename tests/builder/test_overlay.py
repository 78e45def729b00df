"""What a build takes from the built-in data, and what its own sources lay over that."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from releases import chromosome_letters, small_release
from source_files import gene_models, isoform, local_sources, tsv

from aloft_builder.genes.facts import gene_facts
from aloft_builder.genes.gene_names import gene_names
from aloft_builder.genes.interactions import network_facts
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.genes.matching import same_genes
from aloft_builder.release.build import build_release
from aloft_builder.sources import Sources
from aloft_builder.sources.gene_pred import alignments
from aloft_core.genes.genome import SLOT, Assembly
from aloft_core.genes.refseq import Liftover, RefSeq
from aloft_core.genes.regions import RegionKind
from aloft_schema.release.array_files import arrays_of
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.layout import part_files
from aloft_schema.release.packing import Packed, read_parts, write_parts
from aloft_schema.release.reader import Release


def as_gtf(release, symbol, name, gene):
    """A gene's first transcript under other IDs. It ends with its stop codon."""
    models = release.annotation.models
    transcript = models.genes.reference[release.genes_named(symbol)[0]["id"]]
    transcripts, exons = models.transcripts, slice(*models.transcripts.first_exon[transcript : transcript + 2])
    utr, forward = int(transcripts.cds_start[transcript]), transcripts.strand[transcript] > 0
    last = int(models.locus_at(np.array([transcript]), np.array([utr + 3 * transcripts.residues[transcript] + 2]))[0])
    spans = [
        (start, min(end, last + 1)) if forward else (max(start, last), end)
        for start, end in zip(models.exons.start[exons].tolist(), models.exons.end[exons].tolist(), strict=True)
    ]
    spans = sorted((start % SLOT, end % SLOT) for start, end in spans if start < end)
    contig = release.genes_named(symbol)[0]["chrom"]
    return isoform(name, spans, gene=gene, strand="+" if forward else "-", contig=contig, utr=utr)


def test_a_release_of_the_genome_alone_has_the_built_in_genes():
    built, packaged = Release(small_release("GRCh38")), built_in_release(Assembly.GRCH38)
    for name in ("NPC1", "SMAD4", "DPC4", "MC4R"):
        ours, theirs = (release.genes_named(name)[0] for release in (built, packaged))
        assert ours | {"id": 0} == theirs | {"id": 0}
        listed = [
            [
                release.annotation.regions.listed(RegionKind.PFAM, row["id"])
                for row in release.transcripts_of(gene["id"])
            ]
            for release, gene in ((built, ours), (packaged, theirs))
        ]
        assert listed[0] == listed[1] != []
    assert built.manifest.dates == packaged.manifest.dates
    assert built.manifest.sources["hpo_genes"]["built_in"] and "built_in" not in built.manifest.sources["fasta"]


def test_other_gene_models_inherit_by_id_or_place_and_a_new_gene_is_flagged(tmp_path):
    packaged = built_in_release(Assembly.GRCH38)
    npc1 = packaged.genes_named("NPC1")[0]["gene_id"]
    gtf = as_gtf(packaged, "NPC1", "ENST1", npc1) + as_gtf(packaged, "SMAD4", "mine.1", "renamed")
    gtf += isoform("novel.1", [(1_000, 1_012)], gene="novel", contig="18")
    letters = chromosome_letters("GRCh38", "18")
    (tmp_path / "genes.gtf").write_text(gtf)
    (tmp_path / "18.fa").write_bytes(b">18\n" + letters[:1_000] + b"ATGCAATGGTAA" + letters[1_012:])
    sources = Sources.load("GRCh38", paths={"fasta": tmp_path / "18.fa", "gtf": tmp_path / "genes.gtf"})
    build_release(sources, tmp_path / "release", offline=True)

    release = Release(tmp_path / "release")
    assert release.manifest.counts["genes"] == 3, "a selection of genes gains no others"
    for name in ("NPC1", "SMAD4"):
        ours, theirs = (each.genes_named(name)[0] for each in (release, packaged))
        same = ("name", "inheritance", "disease", "loeuf", "expression_median")
        assert [ours[column] for column in same] == [theirs[column] for column in same]
        first, own = release.transcripts_of(ours["id"])
        assert first["mane"] == "select" and first["transcript"].startswith("NM_")
        expected = packaged.annotation.regions.listed(RegionKind.PFAM, packaged.transcripts_of(theirs["id"])[0]["id"])
        assert release.annotation.regions.listed(RegionKind.PFAM, own["id"]) == expected != []
    (known,), (new,) = (
        list(release.query("SELECT flags, confidence FROM scores WHERE gene_id = ? LIMIT 1", [gene]))
        for gene in (npc1, "novel")
    )
    assert "unknown_gene" in new[0] and new[1] == "low"
    assert "unknown_gene" not in (known[0] or "")
    assert release.genes_named("novel")[0]["loeuf"] is None


def test_an_overlapping_gene_does_not_inherit(tmp_path):
    exons = [(100, 400), (500, 800)]
    theirs = gene_models(tmp_path, isoform("A", exons, gene="OLD"), isoform("B", [(2000, 2300)], gene="KEPT"))
    ours = gene_models(
        tmp_path,
        isoform("a", exons, gene="other frame", utr=1),
        isoform("b", exons, gene="other strand", strand="-"),
        isoform("c", [(2000, 2300)], gene="KEPT"),
        isoform("d", [(2000, 2300), (2400, 2430)], gene="read-through"),
        isoform("e", exons, gene="renamed", utr=30),
    )
    found = dict(zip(ours.genes.id.tolist(), same_genes(ours, theirs).tolist(), strict=True))
    assert found == {"other frame": -1, "other strand": -1, "KEPT": 1, "read-through": -1, "renamed": 0}


def test_the_built_in_gtf_gives_the_built_in_models(shared):
    named = Sources.load("GRCh37", paths={"gtf": shared / "reference/ensembl75.GRCh37.gtf.gz"})
    ours, theirs = (load_gene_models(sources, ["20"]) for sources in (named, Sources.load("GRCh37")))
    assert np.strings.startswith(ours.transcripts.id, "NM_").sum() > 30
    for (name, one), (_, other) in zip(arrays_of(ours), arrays_of(theirs), strict=True):
        assert name.endswith("flags") or one.tolist() == other.tolist(), name


def test_facts_join_by_id_then_transcript_then_name_and_a_later_source_wins(tmp_path):
    rows = [isoform(f"ENST{n}", [(1000 * n, 1000 * n + 30)], gene=f"ENSG{n}") for n in range(1, 5)]
    models = gene_models(tmp_path, *rows)
    sources = local_sources(
        tmp_path,
        synonyms=tsv(
            ("symbol", "synonym"), ("ENSG2", "old2"), ("ENSG3", "both"), ("ENSG4", "both"), ("ENSG4", "ENSG1")
        ),
        loeuf=tsv(
            ("gene", "transcript", "oe_lof_upper", "pLI"),
            ("ENSG4", "ENST1", 0.125, 1),
            ("OLD2", "gone", 0.25, 1),
            ("both", "gone", 0.5, 1),
        ),
        constraint=tsv(("gene_id", "gene", "transcript", "oe_lof_upper", "pLI"), ("ENSG2.7", "x", "x", "NA", 0)),
        expression=tsv(("gene_id", "Liver", "Lung"), ("ENSG1", 12.345, 12.345), ("ENSG2", 0, 4)),
    )
    facts = gene_facts(sources, models, gene_names(sources, models))
    table = pd.DataFrame(facts.features, columns=facts.feature_names).fillna(-1)
    assert table.loeuf.tolist() == [0.125, 0.25, -1, -1]
    assert table.pli.tolist() == [1, 0, -1, -1]
    assert table.expression_entropy.tolist() == [1, 0, -1, -1]
    assert facts.expression[0].tolist() == pytest.approx([12.3, 12.3])


@pytest.mark.parametrize("seed", range(20))
def test_network_distances_are_those_of_a_plain_search(seed):
    rng = random.Random(seed)
    links = {tuple(sorted(rng.sample("ABCDEFGHIJKLMNOP", 2))) for _ in range(rng.randint(4, 20))}
    marked = set(rng.sample("ABCDEFGHIJKLMNOP", rng.randint(0, 4)))
    pairs = pd.DataFrame(sorted(links), columns=["symbol_a", "symbol_b"])
    for row in network_facts(pairs, {"dominant": pd.Series(sorted(marked))}).itertuples():
        reached, rings = {row.symbol}, []
        while ring := {end for link in links if reached & set(link) for end in link} - reached:
            rings.append(ring)
            reached |= ring
        distance = next((steps for steps, ring in enumerate(rings, 1) if ring & marked), -1)
        assert (row.interactions, row.dominant_neighbours) == (len(rings[0]), len(rings[0] & marked))
        assert np.nan_to_num(row.dominant_distance, nan=-1) == distance


def test_gene_pred_tells_a_whole_coding_sequence(tmp_path):
    def row(name, strand, frames, status="cmpl", contig="chr2"):
        return (0, name, contig, strand, 10, 90, 15, 85, 2, "10,50,", "26,90,", 0, "G", status, "cmpl", frames)

    rows = [row("NM_1.1", "+", "0,2,"), row("NM_2.1", "-", "2,0,"), row("NM_3.1", "+", "0,1,")]
    rows = [(*each[:10], "25,90,", *each[11:]) for each in rows]
    rows += [row("NM_4.1", "+", "0,2,"), row("NR_5.1", "+", "0,1,"), row("NM_6.1", "+", "0,1,", contig="chr2_alt")]
    found = alignments(local_sources(tmp_path, refseq=tsv(*rows)).table("refseq")).transcripts
    assert found[["accession", "coding_length", "whole"]].to_numpy().tolist() == [
        ["NM_1.1", 45, False],
        ["NM_2.1", 45, True],
        ["NM_3.1", 45, True],
        ["NM_4.1", 46, False],
    ]


def test_packing_loses_nothing_and_rewrites_only_the_part_that_changed(tmp_path):
    annotation = replace(Release(small_release("GRCh37")).annotation, refseq=RefSeq(), liftover=Liftover())
    packed = Packed(annotation, {"name": np.array(["A"]), "gene": np.array([7])}, {"assembly": "GRCh37"})
    files = part_files(Assembly.GRCH37, tmp_path)
    assert write_parts(packed, files) == list(files)
    read = read_parts(files.values())
    assert (read.summary, read.names["gene"].tolist()) == (packed.summary, [7])
    for (name, one), (_, other) in zip(arrays_of(read.annotation), arrays_of(annotation), strict=True):
        assert (one.dtype, one.tobytes()) == (other.dtype, other.tobytes()), name

    newer = replace(annotation, clinvar=replace(annotation.clinvar, stars=annotation.clinvar.stars + 1))
    assert write_parts(packed._replace(annotation=newer), files) == ["clinvar"]
