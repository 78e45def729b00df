"""Each check of `aloft-build verify` fails on a release that is damaged in its own way."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pysam
import pytest
from releases import stop_at
from source_files import vcf
from toy_build import build, change_database, contents, reseal, toy_sources

from aloft_builder.release.verify import verify_release
from aloft_core.errors import ReleaseError
from aloft_schema.release.reader import Release


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    sites = vcf(("2", 126, "C", "T", "AF=0.000123456789;nhomalt=2"))
    build(toy_sources(folder / "sources", gnomad_sites=sites), folder / "release")
    return folder / "release"


@pytest.fixture
def release(built, tmp_path):
    return Path(shutil.copytree(built, tmp_path / "release"))


def failures(release):
    return {name: finding.detail for name, finding in verify_release(release, 5000, 1).items() if not finding.passed}


def change_tsv(release, change, index=True):
    path = release / "stops.tsv.gz"
    lines = change(gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True))
    with pysam.BGZFile(str(path), "wb") as file:
        file.write("".join(lines).encode())
    if index:
        pysam.tabix_index(str(path), seq_col=0, start_col=1, end_col=1, force=True)


def overwrite(path, at, data):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(data)


def test_an_assembly_names_its_installed_release(release, run, tmp_path, monkeypatch):
    release.rename(tmp_path / "GRCh38")
    monkeypatch.setenv("ALOFT_HOME", str(tmp_path))
    assert f"The release in {tmp_path / 'GRCh38'} passed" in run("aloft-build", "verify", "hg38").stderr


def test_a_copy_passes_and_is_not_written_to(release, built, run):
    done = run("aloft-build", "verify", release)
    checks = ["checksums", "database", "index", "live", "tsv"]
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [[check, "ok"] for check in checks]
    assert contents(release) == contents(built)


def test_a_frequency_is_stored_as_live_scoring_gives_it(built):
    assert stop_at(Release(built), "2", 126, "T").allele_frequency == 0.0001234568
    assert failures(built) == {}


def test_a_changed_byte_fails_the_checksums_and_the_command(release, run):
    overwrite(release / "arrays/facts.expression.npy", 130, b"\xff")
    done = run("aloft-build", "verify", release, status=1)
    assert "checksums  FAILED  arrays/facts.expression.npy changed" in done.stdout
    assert "failed these checks: checksums." in done.stderr


def test_a_file_struck_from_the_manifest_fails_the_checksums(release):
    manifest = json.loads((release / "manifest.json").read_text())
    del manifest["files"]["model.npz"]
    (release / "manifest.json").write_text(json.dumps(manifest))
    assert list(failures(release)) == ["checksums"]


def test_a_broken_page_fails_the_database(release):
    with closing(sqlite3.connect(release / "aloft.sqlite")) as database:
        sql = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'gene_names'"
        [(start,)] = database.execute(sql)
    overwrite(release / "aloft.sqlite", start + 8, bytes(20))
    reseal(release)
    assert list(failures(release)) == ["database"]


def test_rows_lost_from_both_files_fail_the_database(release):
    change_database(release, "DELETE FROM stops WHERE chrom = 'X'")
    change_tsv(release, lambda lines: [line for line in lines if not line.startswith("X")])
    reseal(release)
    assert list(failures(release)) == ["database"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda lines: [*lines[:3], lines[3].replace("stop_gained", "frameshift"), *lines[4:]], "line 4 of"),
        (lambda lines: lines[:-1], "is not SQLite's row for X:"),
        (lambda lines: [*lines, lines[-1]], "more rows than SQLite"),
        (lambda lines: [lines[0].replace("p_benign", "benign"), *lines[1:]], "wrong header"),
    ],
)
def test_another_tsv_fails_the_comparison(release, change, words):
    change_tsv(release, change)
    reseal(release)
    found = failures(release)
    assert list(found) == ["tsv"]
    assert words in found["tsv"]


@pytest.mark.parametrize("kept", [slice(-20), slice(1, None, 2)])
def test_the_index_of_another_file_fails_the_index(release, built, kept):
    change_tsv(release, lambda lines: lines[kept])
    shutil.copy(built / "stops.tsv.gz", release)
    reseal(release)
    assert list(failures(release)) == ["index"]


def test_a_wrong_value_in_both_files_fails_live(release):
    change_database(release, "UPDATE stops SET clinvar = 'Benign' WHERE clinvar NOT NULL")
    change_tsv(release, lambda lines: [line.replace("Pathogenic", "Benign") for line in lines])
    reseal(release)
    assert failures(release) == {"live": "2:126:C:T has clinvar Benign stored, but Pathogenic live"}


@pytest.mark.parametrize("array", ["sequence.packed", "models.exons.start"])
def test_arrays_that_the_scores_did_not_come_from_fail_live(release, array):
    path = release / "arrays" / f"{array}.npy"
    np.save(path, np.load(path)[::-1])
    reseal(release)
    assert list(failures(release)) == ["live"]


def test_a_missing_file_is_named(release):
    (release / "stops.tsv.gz.tbi").unlink()
    with pytest.raises(ReleaseError, match=r"stops\.tsv\.gz\.tbi is missing"):
        failures(release)


def test_a_real_release_passes(sample_release):
    assert failures(sample_release("GRCh38")) == {}


def test_the_index_finds_rows_with_accents_as_in_the_names_of_diseases(release):
    change_tsv(release, lambda lines: [line.replace("stop_gained", "Sjögren") for line in lines])
    reseal(release)
    assert failures(release).keys() == {"tsv"}
