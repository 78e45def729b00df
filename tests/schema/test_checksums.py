"""Each copy of a release is verified once, and again whenever one of its files is written to."""

import os
import shutil

import pytest

import aloft_lookup
from aloft_core.errors import ReleaseError
from aloft_schema.release import checksums
from aloft_schema.release.reader import Release


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(aloft_lookup.open_release("GRCh38").release.folder, tmp_path / "release")


@pytest.mark.parametrize("was_verified", [False, True])
@pytest.mark.parametrize("name", ["arrays/sequence.packed.npy", "arrays/models.exons.end.npy", "aloft.sqlite"])
def test_a_file_that_is_half_zeroed_at_its_old_size_and_date_is_refused(copy, name, was_verified):
    if was_verified:
        Release(copy)
    before = (copy / name).stat()
    with (copy / name).open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(bytes(before.st_size // 2))
    os.utime(copy / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    for _ in range(2):
        with pytest.raises(ReleaseError, match=f"damaged: the checksum of {name}"):
            Release(copy)


def test_a_verified_copy_is_neither_read_again_nor_written_to(copy, monkeypatch):
    files = sorted(copy.rglob("*"))
    Release(copy)
    monkeypatch.setattr(checksums, "describe_files", lambda folder, _: pytest.fail(f"{folder} was read again"))
    Release(copy)
    assert sorted(copy.rglob("*")) == files


def test_a_cache_that_cannot_be_written_to_is_no_obstacle(copy, monkeypatch):
    monkeypatch.setenv("ALOFT_CACHE", str(copy / "manifest.json"))
    assert Release(copy).assembly == "GRCh38"
