"""Our readers of UCSC's binary formats, on files too large for one block or one node of the index."""

import struct

import numpy as np
import pytest
from source_files import big_file, gene_models, isoform, local_sources

from aloft_builder.genes import tracks
from aloft_builder.sources.big_wig import BIG_BED, BIG_WIG, BigFile, wiggle_rows
from aloft_core.errors import SourceError

LENGTH = 600_000
LENGTHS = {"chr1": LENGTH, "chr10": LENGTH, "chr2": LENGTH}


def test_a_big_wig_gives_back_each_bases_value(tmp_path):
    random = np.random.default_rng(0)
    expected, rows = {}, []
    for name in LENGTHS:
        start, value = np.arange(0, LENGTH, 4), random.normal(size=LENGTH // 4).astype(np.float32)
        rows += [(name, at, at + 3, score) for at, score in zip(start.tolist(), value.tolist(), strict=True)]
        expected[name] = np.where(np.arange(LENGTH) % 4 < 3, value.repeat(4), np.nan)
    track = BigFile(big_file(tmp_path / "scores.bw", LENGTHS, rows), BIG_WIG)
    assert {chromosome.name: chromosome.length for chromosome in track.chromosomes} == LENGTHS
    for chromosome in track.chromosomes:
        for start, end in [(0, LENGTH), (LENGTH - 2, LENGTH), *((at, at + 300) for at in range(1, 590_000, 4001))]:
            np.testing.assert_array_equal(track.values(chromosome, start, end), expected[chromosome.name][start:end])


def test_a_big_bed_gives_back_its_rows(tmp_path):
    rows = [(name, start, start + 70) for name in LENGTHS for start in range(0, LENGTH - 70, 50)]
    track = BigFile(big_file(tmp_path / "elements.bb", LENGTHS, [(*row, "a\t1") for row in rows]), BIG_BED)
    assert [(each.name, *interval) for each in track.chromosomes for interval in track.intervals(each)] == rows


@pytest.mark.parametrize(
    ("layout", "rows"), [(2, struct.pack("<IfIf", 100, 0.5, 110, 2)), (3, struct.pack("<ff", 0.5, 2))]
)
def test_blocks_of_variable_and_of_fixed_steps(layout, rows):
    block = struct.pack("<5IBxH", 0, 100, 113, 10, 3, layout, 2) + rows
    assert [column.tolist() for column in wiggle_rows(block)] == [[100, 110], [103, 113], [0.5, 2]]
    empty = struct.pack("<5IBxH", 0, 0, 0, 0, 0, layout, 0)
    assert [column.tolist() for column in wiggle_rows(empty)] == [[], [], []]


@pytest.mark.parametrize("share", [0, 0.01, 0.3])
def test_a_big_wig_that_is_cut_off_is_refused(tmp_path, share):
    path = big_file(tmp_path / "gerp.bw", {"chr1": LENGTH}, [("chr1", at, at + 1, at % 7) for at in range(3000)])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(SourceError, match="gerp: cannot read"):
        tracks.gerp(local_sources(tmp_path, gerp=path), gene_models(tmp_path, isoform("ENST1", [(1000, 1033)])))
