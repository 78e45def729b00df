"""The package works when it is installed as users install it, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile

import pytest
from conftest import ROOT

from aloft_core import __version__


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "benchmarks", "build", "dist", "docs", "tests")
    shutil.copytree(ROOT, folder / "source", ignore=litter)
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*command, folder / "source"], cwd=folder, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_our_four_packages_and_all_their_files(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    packages = [ROOT / "aloft_core", *(next((ROOT / part).glob("aloft_*")) for part in ("schema", "builder", "lookup"))]
    files = [(path, package) for package in packages for path in package.rglob("*.*") if path.suffix != ".pyc"]
    assert names == {path.relative_to(package.parent).as_posix() for path, package in files}


def test_the_wheel_is_at_most_50_mb_and_names_the_licences_of_its_data(wheel):
    assert wheel.stat().st_size <= 50_000_000
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(f"aloft_lof-{__version__}.dist-info/METADATA").decode()
        licences = archive.read(f"aloft_lof-{__version__}.dist-info/licenses/LICENSE-DATA.md").decode()
    named = re.search("(?m)^License-Expression: MIT AND (.*)", metadata)[1].split(" AND ")
    assert sorted(named) == sorted(re.findall(r"(?m)^\| `(.*?)`", licences))
    assert all(f"`{name}`" in licences for name in tomllib.loads((ROOT / "built-in-sources.toml").read_text()))
    assert all("extra ==" in line for line in re.findall("(?m)^Requires-Dist: (?:scipy|scikit|matplotlib).*", metadata))


def test_the_wheel_looks_up_and_annotates(wheel, tmp_path):
    """Its libraries are borrowed from this environment. `make check-install` installs those afresh too."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run(install, check=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    def output(*arguments):
        command, empty_home = [python.with_name("aloft-lookup"), *arguments], {"HOME": str(tmp_path / "home")}
        return subprocess.run(command, cwd=tmp_path, env=empty_home, capture_output=True, text=True, check=True).stdout

    assert "p.Ser1982ArgfsTer22" in output("NM_000059.4:c.5946del")
    assert str(tmp_path / "home") in output("info", "--assembly", "GRCh38")
    assert output("annotate", ROOT / "examples/famous.GRCh38.vcf").count("ALOFT_PRED=recessive") >= 4


@pytest.mark.parametrize("program", ["aloft-lookup", "aloft-build"])
def test_version_and_no_colour(run, program):
    assert run(program, "--version").stdout == f"ALoFT {__version__}\n"
    assert "\x1b" not in run(program, "--help", env=os.environ | {"FORCE_COLOR": "1"}).stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [("aloft-lookup ann", "annotate"), ("aloft-lookup gene X --ass", "--assembly"), ("aloft-build ver", "verify")],
)
def test_shell_completion(run, line, expected):
    program = line.split()[0]
    asked = {f"_{program.upper().replace('-', '_')}_COMPLETE": "complete_bash", "COMP_WORDS": line}
    assert run(program, env=os.environ | asked | {"COMP_CWORD": str(line.count(" "))}).stdout.split() == [expected]
