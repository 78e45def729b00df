import random
import subprocess
from collections import Counter
from dataclasses import fields, replace

import numpy as np
import pytest
import slow
from conftest import ROOT
from genomes import MITOCHONDRIAL_STOPS, STOPS, Chromosome, gene, random_gene

from aloft_core.consequence.edits import Edits
from aloft_core.consequence.stops import known_stops, stop_alleles, substitution_outcomes
from aloft_core.consequence.transcriptome import Transcriptome
from aloft_core.consequence.truncations import Truncations, key_bases, key_locus, substitution_key
from aloft_core.flags import Flag
from aloft_core.genes.gene_models import contig_at
from aloft_core.genes.sequence import LETTERS
from aloft_core.model.features import Features
from aloft_schema.release.reader import Release


def enumerated(annotation):
    """Every stop in every transcript, also where the base is a splice site or a start codon of another."""
    keys = stop_alleles(annotation.models, annotation.sequence, np.arange(len(annotation.models.transcripts.id)))
    found, special = substitution_outcomes(annotation.models, annotation.sequence, keys)
    transcriptome = Transcriptome(annotation.models, annotation.sequence)
    edits = [transcriptome.edit(*allele) for allele in alleles(keys[special])]
    others = (
        transcriptome.outcomes(edits, *transcriptome.transcripts_near(Edits.of(edits))).numbered(special).truncations
    )
    return Truncations.joined([found.truncations, others[others.consequence == 0]])


def alleles(keys):
    _, ref, alt = key_bases(keys)
    return list(zip(key_locus(keys).tolist(), LETTERS[ref].tolist(), LETTERS[alt].tolist(), strict=True))


def found_in(chromosome):
    annotation = chromosome.annotation()
    found = enumerated(annotation)
    rows = zip(annotation.models.transcripts.id[found.transcript], alleles(found.allele), strict=True)
    return sorted(
        (name, locus - chromosome.origin, ref, alt, residue, distance)
        for (name, (locus, ref, alt)), residue, distance in zip(rows, found.stop, found.junction_distance, strict=True)
    )


def assert_same(ours, theirs, but=()):
    for column in fields(ours):
        if column.name not in but:
            np.testing.assert_array_equal(getattr(ours, column.name), getattr(theirs, column.name), column.name)


@pytest.mark.parametrize("name", ["1", "MT"])
def test_arrays_find_what_brute_force_finds(tmp_path, name):
    rng = random.Random(name)
    stops = MITOCHONDRIAL_STOPS if name == "MT" else STOPS
    chromosome = Chromosome(tmp_path, [random_gene(rng, stops, incomplete=0.3) for _ in range(150)], name)
    assert {(each.strand, each.phase) for each in chromosome.genes} == {(s, p) for s in "+-" for p in range(3)}
    expected = [(each.name, *stop) for each in chromosome.genes for stop in slow.stop_gains(each, name == "MT")]
    assert found_in(chromosome) == sorted(expected)


@pytest.mark.parametrize("strand", "+-")
def test_selenocysteine_is_a_sense_codon_and_a_broken_stop_is_not(tmp_path, strand):
    exon = "cc ATG CCC TGA CCC TAA cc"
    genes = [gene(exon, strand=strand, selenocysteines=(2,), name="SEL"), gene(exon, strand=strand, name="BROKEN")]
    chromosome = Chromosome(tmp_path, genes)
    assert [row[:5] for row in found_in(chromosome)] == [("SEL", *chromosome.genes[0].allele(9, "G", "A"), 2)]


def test_stops_among_all_substitutions_are_the_enumerated_ones(tmp_path):
    rng = random.Random(3)
    chromosome = Chromosome(tmp_path, [random_gene(rng, incomplete=0.2) for _ in range(40)])
    annotation = chromosome.annotation()
    locus, alt = np.divmod(np.arange(4 * len(chromosome.bases)), 4)
    ref = annotation.sequence.codes(locus)
    keys = substitution_key(locus, ref & 3, alt)[(ref < 4) & (ref != alt)]
    expected = enumerated(annotation)
    found = substitution_outcomes(annotation.models, annotation.sequence, keys)[0].truncations
    assert_same(
        found,
        expected[~annotation.models.transcripts.has_start[expected.transcript] | (expected.stop > 0)],
        ["variant"],
    )
    assert_same(known_stops(annotation.models, np.unique(expected.allele)), expected, but=["peptide"])


@pytest.mark.parametrize(
    ("assembly", "variants", "pairs"),
    [("GRCh37", {"20": 99_595, "21": 44_599}, 420_458), ("GRCh38", {"18": 74_329}, 276_763)],
)
def test_counts_on_real_chromosomes(sample_release, assembly, variants, pairs):
    release = Release(sample_release(assembly))
    stops = enumerated(release.annotation)
    stops = stops[np.isin(contig_at(key_locus(stops.allele)), list(variants))]
    rows = [row for chrom in variants for row in release.stops_between(chrom, 1, 1 << 30)]
    assert len({(row.chrom, row.pos, row.alt) for row in rows}) == len(np.unique(stops.allele))

    in_gencode = stops[
        np.char.startswith(release.annotation.models.transcripts.id[stops.transcript].astype(str), "ENST")
    ]
    assert Counter(contig_at(key_locus(np.unique(in_gencode.allele))).tolist()) == variants
    assert len(in_gencode) == pairs


def test_snpeff_finds_our_stops_but_for_those_in_nmd_transcripts(sample_release, shared, tool, tmp_path):
    """SnpEff gets every substitution of a sample of coding bases, so it could find stops that we do not."""
    tool("snpEff"), tool("bgzip")
    annotation = Release(sample_release("GRCh37")).annotation
    models, found = annotation.models, enumerated(annotation)
    on_21 = key_locus(found.allele) >> 28 == 20
    locus = np.unique(key_locus(found.allele[on_21]))[::12, None] + np.arange(3)
    locus, alt = np.repeat(np.unique(locus), 4), np.tile(np.arange(4), len(np.unique(locus)))
    ref = annotation.sequence.codes(locus)
    keys = substitution_key(locus, ref, alt)[ref != alt]
    lines = (
        f"21\t{at % (1 << 28) + 1}\t{key}\t{r}\t{a}\t.\t.\t.\n"
        for key, (at, r, a) in zip(keys, alleles(keys), strict=True)
    )
    (tmp_path / "in.vcf").write_text("".join(lines))

    subprocess.run([ROOT / "tests/snpeff-database.sh", shared, tmp_path, "21"], check=True)
    command = ["snpEff", "ann", "-c", tmp_path / "snpEff.config", "-noStats", "-noLog", "-nodownload", "-noHgvs"]
    output = subprocess.run([*command, "-ud", "0", "sample", tmp_path / "in.vcf"], check=True, capture_output=True)
    records = [line.split("\t") for line in output.stdout.decode().splitlines() if line.startswith("21\t")]
    effects = [(int(r[2]), *entry.split("|")) for r in records for entry in r[7].split(";")[0].split(",")]
    theirs = {(effect[0], effect[7]) for effect in effects if "stop_gained" in effect[2]}

    asked = found[np.isin(found.allele, keys)]
    ours = set(zip(asked.allele.tolist(), models.transcripts.id[asked.transcript].tolist(), strict=True))
    flags = dict(Release(sample_release("GRCh37")).query("SELECT transcript, coalesce(flags, '') FROM transcripts"))
    assert len(theirs) > 10_000
    assert theirs <= ours
    # It also calls one stop in the first codon of a transcript a start loss.
    unexplained = ours - theirs - {(effect[0], effect[7]) for effect in effects if effect[2] == "start_lost"}
    assert all("_biotype" in flags[transcript] for _, transcript in unexplained if transcript.startswith("ENST"))


@pytest.mark.parametrize("assembly", ["GRCh37", "GRCh38"])
def test_stops_found_with_arrays_are_those_of_the_edited_mrna(sample_release, assembly):
    """Features and scores are functions of the truncations alone, so they are the same too."""
    annotation = Release(sample_release(assembly)).annotation
    expected, transcriptome = enumerated(annotation), Transcriptome(annotation.models, annotation.sequence)
    expected = expected[expected.variant % 20 == 0]
    edits = [transcriptome.edit(*allele) for allele in alleles(np.unique(expected.allele))]
    live = transcriptome.outcomes(edits, *transcriptome.transcripts_near(Edits.of(edits))).truncations
    assert_same(live[live.consequence == 0], expected, but=["variant", "peptide"])
    assert Features(annotation, expected)["nmd"].any()


def test_internal_stops_are_found_in_every_transcript_that_shares_them(tmp_path):
    rng = random.Random(0)
    genes = [random_gene(rng, {"TAA", "TAG"}, incomplete=0.3) for _ in range(60)]
    placed = Chromosome(tmp_path, genes).genes
    chromosome = Chromosome(tmp_path, genes + [replace(each, name=f"{each.name}copy") for each in placed])

    def has_stop(each):
        cds = "".join(filter(str.isupper, each.unspliced))[each.phase : -3 if each.has_stop else None]
        return any(cds[first : first + 3] in STOPS for first in range(0, len(cds), 3))

    transcripts = chromosome.annotation().models.transcripts
    flagged = set(transcripts.id[transcripts.flags & Flag.INTERNAL_STOP > 0])
    assert flagged == {each.name for each in chromosome.genes if has_stop(each)}
    assert 20 < len(flagged) < 100
