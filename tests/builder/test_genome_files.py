"""The genomes that labs have, FASTAs of regions, and masked genes."""

import gzip
import random
import re
import struct

import numpy as np
import pytest
from genomes import Chromosome, random_gene, read_gene_models
from releases import chromosome_letters, small_release, stop_at

from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.sequence_checks import with_sequence_flags
from aloft_builder.release.build import build_release
from aloft_builder.release.summary import closing_lines
from aloft_builder.sources import Sources, streams
from aloft_builder.sources.two_bit import two_bit_records
from aloft_core.arrays import Spans
from aloft_core.errors import SourceError
from aloft_core.flags import Flag
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_schema.release.reader import Release

GRCH38 = Assembly.GRCH38


@pytest.fixture(scope="module")
def chromosome(tmp_path_factory):
    rng = random.Random(3)
    made = Chromosome(tmp_path_factory.mktemp("genome"), [random_gene(rng) for _ in range(40)], "18")
    made.models = read_gene_models(made.gtf, GRCH38)
    made.bases = made.bases[:130] + "NNNN" + made.bases[134:]
    return made


def two_bit(name, bases):
    """UCSC's layout, for one sequence."""
    gaps = [match.span() for match in re.finditer("N+", bases)]
    codes = np.array(["TCAG".find(base) % 4 for base in bases.ljust(len(bases) + -len(bases) % 4, "T")]).reshape(-1, 4)
    header = struct.pack("<4IB", 0x1A412743, 0, 1, 0, len(name)) + name.encode()
    numbers = [len(bases), len(gaps), *(start for start, _ in gaps), *(end - start for start, end in gaps), 0, 0]
    record = struct.pack(f"<{len(numbers)}I", *numbers) + (codes @ [64, 16, 4, 1]).astype(np.uint8).tobytes()
    return header + struct.pack("<I", len(header) + 4) + record


def fasta(**records):
    return "".join(f">{name}\n{bases}\n" for name, bases in records.items()).encode()


def genome_of(folder, content):
    (folder / "genome").write_bytes(content)
    return Genome(folder / "genome", GRCH38)


FILES = {
    "bytes after the gzip data": lambda bases: gzip.compress(fasta(chr18=bases)) + b"\0\0\1\x77an index" * 99,
    "GenBank": lambda bases: f">CM000680.2 Homo sapiens chromosome 18\n{bases}\n".encode(),
    "ENA": lambda bases: f">ENA|CM000680|CM000680.2 Homo sapiens\n{bases}\n".encode(),
    "2bit": lambda bases: two_bit("chr18", bases),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_of_file_gives_the_same_sequence(chromosome, kind, tmp_path):
    genome = genome_of(tmp_path, FILES[kind](chromosome.bases))
    start, end = ORIGIN["18"] + 100, ORIGIN["18"] + len(chromosome.bases) - 100
    assert genome.lengths == {"18": len(chromosome.bases)}
    assert genome.around_exons(chromosome.models).text(start, end) == chromosome.bases[100:-100]


@pytest.mark.parametrize("kind", ["bytes after the gzip data", "2bit"])
def test_a_cut_off_file_is_refused(chromosome, kind, tmp_path):
    with pytest.raises(SourceError, match="cut off"):
        genome_of(tmp_path, FILES[kind](chromosome.bases)[:900])


@pytest.mark.parametrize("seed", range(5))
def test_gzip_members_and_blocks_may_end_anywhere(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(streams, "_COMPRESSED_BLOCK", rng.choice([2, 7, 64]))
    pieces = ["".join(rng.choices(["N" * 50, "A", "C", "\n"], k=rng.randrange(300))).encode() for _ in range(6)]
    (tmp_path / "text.gz").write_bytes(b"".join(map(gzip.compress, pieces)))
    blocks = list(streams.text_blocks(tmp_path / "text.gz", 100))
    assert b"".join(blocks) == b"".join(pieces)
    assert all(block.endswith(b"\n") for block in blocks[:-1])


@pytest.mark.parametrize("order", [1, -1])
def test_of_hg19s_two_mitochondria_the_rcrs_is_kept(tmp_path, order):
    genome = genome_of(tmp_path, fasta(**dict([("chrM", "A" * 16571), ("chrMT", "C" * 16569)][::order])))
    assert (genome.lengths, genome.notes) == ({"MT": 16569}, [])


@pytest.mark.parametrize("first", [1, 0], ids=["samtools", "bedtools"])
def test_a_fasta_of_regions_keeps_all_its_bases_and_flags_no_unknown_intron(chromosome, tmp_path, first):
    exons, origin = chromosome.models.exons, ORIGIN["18"]
    far = len(chromosome.bases) + 5000
    bases = chromosome.bases.ljust(far + 50, "G")
    spans = [*zip((exons.start - origin).tolist(), (exons.end - origin).tolist(), strict=True), (far, far + 50)]
    regions = {f"chr18:{start + first}-{end}": bases[start:end] for start, end in [*spans[::-1], (far - 5, far + 5)]}
    genome = genome_of(tmp_path, fasta(**regions))
    sequence = genome.around_exons(chromosome.models)
    expected = ["N"] * len(bases)
    for start, end in [*spans, (far - 5, far)]:
        expected[start:end] = bases[start:end]
    assert genome.lengths == {"18": GRCH38.lengths["18"]}
    assert sequence.text(origin, origin + len(bases)) == "".join(expected)
    checked = with_sequence_flags(chromosome.models, sequence)
    assert not (checked.exons.flags & Flag.NONCANONICAL_SPLICE_FLANK).any()
    assert not (checked.transcripts.flags & Flag.INTERNAL_STOP).any()

    shifted = {f"18:{start + 2}-{end + 1}": bases[start:end] for start, end in spans} | {
        f"18:1-{far}": bases[1 : far + 1]
    }
    with pytest.raises(SourceError, match="different assemblies"):
        with_sequence_flags(chromosome.models, genome_of(tmp_path, fasta(**shifted)).around_exons(chromosome.models))


@pytest.mark.parametrize(("name", "complaint"), [("18:11-30", "has 4 bases"), ("18:90000001-90000004", "past the")])
def test_a_wrong_region_is_refused(tmp_path, name, complaint):
    with pytest.raises(SourceError, match=complaint):
        genome_of(tmp_path, fasta(**{name: "ACGT"}))


def test_spans_combine_as_sets_do():
    rng = np.random.default_rng(0)
    for _ in range(200):
        starts = [rng.integers(60, size=rng.integers(6)) for _ in range(2)]
        one, other = (Spans.merging(start, start + rng.integers(1, 12, len(start))) for start in starts)
        a, b, both, either, only = (
            set(np.flatnonzero(spans.index(np.arange(80)) >= 0).tolist())
            for spans in (one, other, one & other, one | other, one - other)
        )
        assert (both, either, only) == (a & b, a | b, a - b)


def built_from(folder, content):
    (folder / "genome.fa").write_bytes(content)
    build_release(Sources.load("GRCh38", paths={"fasta": folder / "genome.fa"}), folder / "release", offline=True)
    return Release(folder / "release")


def test_a_masked_gene_is_named_and_filled_from_the_built_in_sequence(tmp_path):
    """On chromosome 22 the built-in bases are those of mRNAs, and some genes have none."""
    letters = bytearray(chromosome_letters("GRCh38", "22"))
    letters[28_687_000:28_742_000] = b"N" * 55_000
    release = built_from(tmp_path, b">22\n" + letters)
    masked, annotation = release.manifest.masked, release.annotation
    assert masked["CHEK2"] > 0.8 and min(masked.values()) == 0
    assert re.search(r"Masked as N in the genome, and unknown: \w+", "\n".join(closing_lines(release.manifest)))
    assert stop_at(release, "22", 28_725_278, "A").hgvs_p == "p.Arg137Ter"
    from_mrna = annotation.from_mrna
    assert (
        len(from_mrna)
        and 28_687_000 <= from_mrna.start[0] - ORIGIN["22"] < from_mrna.end[-1] - ORIGIN["22"] <= 28_742_000
    )


def test_a_release_from_regions_has_their_stops_and_no_others(tmp_path):
    start, end = 51_076_638, 51_076_776
    letters = chromosome_letters("GRCh38", "18")[start - 1 : end]
    release, whole = built_from(tmp_path, b">18:%d-%d\n%b\n" % (start, end, letters)), Release(small_release("GRCh38"))
    stops = "SELECT pos, alt, hgvs_p, p_dominant FROM scores WHERE pos BETWEEN ? AND ?"
    assert list(release.query(stops, [start + 2, end - 2])) == list(whole.query(stops, [start + 2, end - 2])) != []
    assert list(release.query(stops, [0, 10**9])) == list(release.query(stops, [start, end]))
    assert (release.annotation.from_mrna.before[-1], release.manifest.masked) == (len(letters), {})
    assert 0 < release.genes_named("SMAD4")[0]["sequence_known"] < 0.1


@pytest.mark.parametrize("block_length", [4, 8, 64])
def test_a_2bit_files_gaps_may_cross_blocks(tmp_path, block_length):
    bases = "NNACGTANNNNNNNNNNNCCATGNGTN"
    (tmp_path / "genome").write_bytes(two_bit("1", bases))
    records = [(name, b"".join(blocks)) for name, blocks in two_bit_records(tmp_path / "genome", block_length)]
    assert records == [("1", bases.encode())]
