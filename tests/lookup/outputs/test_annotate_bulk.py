"""Many alleles at once get the answers of single lookups."""

import random

import numpy as np
import pytest
from variant_files import STOP, random_variants, slid_indels, starter

import aloft_lookup
from aloft_core.arrays import Spans
from aloft_core.consequence.alleles import Alleles, contig_numbers, placed_on
from aloft_core.consequence.variants import Variant
from aloft_core.genes.genome import CONTIGS, Assembly
from aloft_core.statuses import STATUSES
from aloft_lookup.inputs.queries import Queries
from aloft_lookup.releases import Basis
from aloft_lookup.resolve.results import resolve
from aloft_lookup.resolve.screening import overlaps


def assess(release, alleles):
    return resolve(release, Queries.of_alleles(alleles), Basis.NAMED)


def assert_as_single_lookups(lookup, variants):
    results = assess(lookup.release, Alleles.of(variants))
    answers = list(lookup.many(variants))
    for index, answer in enumerate(answers):
        assert (STATUSES[results.status[index]], results.genes(index)) == (answer.status, list(answer.genes)), answer
    gene_ids = results.scores["gene_id"].array()[results.leading].tolist()
    assert gene_ids == [each.genes[0].gene_id for each in answers if each.genes]
    return answers


@pytest.mark.parametrize("assembly", ["GRCh37", "GRCh38"])
def test_random_changes_at_the_edges_of_exons(assembly):
    answers = assert_as_single_lookups(starter(assembly), random_variants(starter(assembly), 3000, seed=1))
    assert {answer.status for answer in answers} >= {"lof", "not_lof", "ref_mismatch"}
    assert len({gene.consequence for answer in answers for gene in answer.genes}) >= 7


def test_indels_that_reach_an_exon_only_by_sliding():
    answers = assert_as_single_lookups(starter(), slid_indels(starter(), 1000))
    assert sum(answer.status == "lof" for answer in answers) > 20


def test_stops_in_any_order_on_several_chromosomes(sample_release):
    lookup, rng = aloft_lookup.open_release(folder=sample_release("GRCh37")), random.Random(2)
    rows = lookup.release.query("SELECT chrom, pos, ref, alt FROM stops WHERE pos % 50 = 0")
    variants = [*map(Variant._make, rows), *random_variants(lookup, 1000, seed=3)]
    answers = assert_as_single_lookups(lookup, rng.choices(variants, k=4000))
    assert {answer.variant.chrom for answer in answers if answer.genes} == {"20", "21", "Y", "MT"}
    assert any(len(answer.genes) > 1 for answer in answers)


def test_no_stop_of_the_release_is_screened_out():
    release = starter().release
    stops = Alleles.of(list(map(Variant._make, release.query("SELECT DISTINCT chrom, pos, ref, alt FROM stops"))))
    assert {STATUSES[status] for status in assess(starter().release, stops).status} == {"lof"}


def test_alleles_that_are_refused():
    alts = ["<DEL>", "*", ".", "N", "C", "C]21:5]", "hello", "É", "C" + "A" * 10_000, ""]
    variants = [STOP._replace(alt=alt) for alt in alts] + [
        STOP._replace(ref=ref) for ref in ("N", "", "R", "C" * 10_001)
    ]
    variants += [STOP._replace(pos=pos) for pos in (0, 48129895, 48129896, 10**12)]
    variants += [STOP._replace(chrom=chrom) for chrom in ("20", "MT", "GL000191.1")] + [Variant("Y", 541000, "A", "C")]
    assert {answer.status for answer in assert_as_single_lookups(starter(), variants)} == set(STATUSES)


@pytest.mark.parametrize("assembly", Assembly)
def test_pseudoautosomal_positions_move_to_x(assembly):
    edges = [edge + step for region in assembly.pseudoautosomal["Y"] for edge in region for step in (-1, 0, 1, 2)]
    places = [(chrom, pos) for chrom in ("X", "Y", "1") for pos in edges]
    chrom, pos = zip(*places, strict=True)
    contig, moved = placed_on(assembly, contig_numbers(chrom), np.array(pos))
    assert [(CONTIGS[c], p) for c, p in zip(contig, moved, strict=True)] == [assembly.on_x(*each) for each in places]


def test_overlaps_agrees_with_counting():
    rng = np.random.default_rng(4)
    for count in range(30):
        begins, start = rng.integers(200, size=count), rng.integers(50, 150, size=count % 7)
        start = np.sort(start) if count % 2 else start
        spans, end = Spans.merging(begins, begins + rng.integers(1, 6, count)), start + rng.integers(1, 9, len(start))
        assert overlaps(spans, start, end).tolist() == (spans.covered(start, end) > 0).tolist()
