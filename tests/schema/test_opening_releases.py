"""Which release answers, and what is said of one that is missing or damaged."""

import json
import shutil

import pytest
from releases import small_release

from aloft_core.genes.genome import Assembly
from aloft_schema.release.built_in import built_in_release

SMAD4 = "18:51076674:C:T"


def newer(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))


def cut_off(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:1000])


def zeroed(name):
    return lambda folder: (folder / name).write_bytes(bytes((folder / name).stat().st_size))


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (shutil.rmtree, "no release"),
        (newer, "upgrade ALoFT"),
        (cut_off("aloft.sqlite"), "cut off"),
        (cut_off("manifest.json"), "damaged"),
        (lambda folder: (folder / "model.npz").unlink(), "model.npz is missing"),
        (zeroed("aloft.sqlite"), "damaged"),
        (zeroed("model.npz"), "damaged"),
        (zeroed("arrays/sequence.packed.npy"), "damaged"),
    ],
)
def test_a_bad_release_gets_one_line(lookup, tmp_path, harm, words):
    harm(shutil.copytree(small_release("GRCh38"), tmp_path / "release"))
    (line,) = lookup(SMAD4, "18:51076674:CA:C", "--release", tmp_path / "release", status=1).stderr.splitlines()
    assert words in line


def test_which_release_answers(lookup, tmp_path, monkeypatch):
    monkeypatch.setenv("ALOFT_HOME", str(tmp_path))
    shutil.copytree(small_release("GRCh37"), tmp_path / "GRCh37")
    folders = [json.loads(line)["folder"] for line in lookup("info", "-f", "json").stdout.splitlines()]
    assert folders == [str(built_in_release(Assembly.GRCH38).folder), str(tmp_path / "GRCh37")]
    monkeypatch.setenv("ALOFT_RELEASE", str(tmp_path / "GRCh37"))
    assert "GRCh37" in lookup("21:38877745:C:T").stdout
    assert "is of GRCh37, not GRCh38" in lookup(SMAD4, "--assembly", "GRCh38", status=1).stderr
