"""A release that ALoFT 0.1.0 wrote, of a synthetic genome, opens whole."""

import gzip
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from pyarrow import parquet

from aloft_lookup import Variant, open_release

UNCHANGED = "chrom pos ref alt gene transcript p_benign p_recessive p_dominant hgvs_p nmd"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).with_name("released") / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "GRCh38"


@pytest.fixture(scope="module")
def stored(folder):
    with closing(sqlite3.connect(folder / "aloft.sqlite")) as database:
        return database.execute(f"SELECT {', '.join(UNCHANGED.split())} FROM scores").fetchall()


def unchanged(row):
    return tuple(getattr(row, name) for name in UNCHANGED.split())


def test_it_gives_the_scores_that_it_stored(folder, stored):
    aloft = open_release(folder=folder)
    assert aloft.release.manifest.format_version == 1
    assert len(stored) > 100
    for details in (False, True):
        answers = aloft.many([Variant(*row[:4]) for row in stored], details=details)
        assert [unchanged(answer.genes[0]) for answer in answers] == stored
    assert {unchanged(row) for chrom in ("2", "10", "X") for row in aloft.stops_in_region(chrom)} == set(stored)


def test_it_still_scores_indels_and_explains_them(folder, lookup):
    [row] = open_release(folder=folder).one("2:126:CA:C").genes
    assert (row.consequence, row.hgvs_c, row.p_benign + row.p_recessive + row.p_dominant) == (
        "frameshift",
        "c.6del",
        pytest.approx(1, abs=2e-4),
    )
    assert "frameshift" in lookup("2:126:CA:C", "--explain", "--release", folder).stdout


def test_every_command_reads_it(folder, stored, run, lookup, tmp_path):
    assert "G2x0" in lookup("gene", "G2x0", "--release", folder).stdout
    assert "format 1" in " ".join(lookup("info", "--release", folder).stdout.split())
    table = "chrom\tpos\tref\talt\n2\t126\tC\tT\n"
    assert "stop_gained" in lookup("annotate", "-", "--release", folder, "--no-assembly-check", input=table).stdout
    assert "FAILED" not in run("aloft-build", "verify", folder).stdout
    assert "0 reclassified" in run("aloft-build", "diff", folder, folder).stderr
    run("aloft-build", "export", folder, "--transcripts", "--out", tmp_path / "parquet")
    lines = gzip.decompress((folder / "stops.tsv.gz").read_bytes()).count(b"\n")
    assert len(parquet.read_table(tmp_path / "parquet" / "scores")) == len(stored) == lines - 1
