"""The package works when it is installed as users install it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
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


def test_the_wheel_looks_up_and_annotates(wheel, tmp_path):
    """Its libraries are borrowed from this environment. `make check-install` installs those afresh too."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run(install, check=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    def output(*arguments, **options):
        command = [python.with_name("aloft-lookup"), *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True, **options).stdout

    assert str(tmp_path) in output("info")
    assert "frameshift" in output("NM_005359.6:c.1245_1248del")
    assert "\tdominant\t" in output("annotate", "-", "--assembly", "GRCh38", input="18\t51076674\t.\tC\tT\n")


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
