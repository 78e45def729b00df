"""The package works when it is installed as users install it, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT

from aloft_core import __version__

PERSON = """##fileformat=VCFv4.2
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1
18\t51076674\t.\tC\tT\t.\tPASS\t.\tGT\t0/1
"""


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


def test_the_wheel_needs_no_library_that_lacks_wheels_of_its_own(wheel):
    """These two need a compiler on macOS or Python 3.14. `make check-install` asks the index about all the others."""
    metadata = zipfile.ZipFile(wheel).read(f"aloft_lof-{__version__}.dist-info/METADATA").decode()
    needed = [line for line in re.findall("(?m)^Requires-Dist: (.*)", metadata) if 'extra == "dev"' not in line]
    assert len(needed) > 10
    assert not [line for line in needed if re.match("py2bit|pybigtools", line)]


@pytest.fixture(scope="module")
def as_stranger(tool, tmp_path_factory):
    """Run a command as a user that the system does not list, and that has no privileges."""
    unshare = [tool("unshare"), "--user", "--map-user=54321"]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs user namespaces")
    temporary = tmp_path_factory.mktemp("stranger")

    def as_stranger(program, *arguments, **env):
        command = [*unshare, Path(sys.executable).with_name(program), *arguments]
        return subprocess.run(command, env=env | {"TMPDIR": temporary}, capture_output=True, text=True, check=False)

    return as_stranger


@pytest.mark.parametrize("home_mode", [None, 0o000, 0o555], ids=["none", "closed", "read-only"])
def test_with_no_home_or_another_users_the_built_in_data_answers(as_stranger, tmp_path, home_mode):
    env = {}
    if home_mode is not None:
        env["HOME"] = tmp_path / "home"
        env["HOME"].mkdir(home_mode)
    done = as_stranger("aloft-lookup", "18:51076674:C:T", **env)
    assert (done.returncode, done.stderr, "SMAD4" in done.stdout) == (0, "", True)
    (tmp_path / "person.vcf").write_text(PERSON)
    done = as_stranger(
        "aloft-lookup", "report", tmp_path / "person.vcf", "-a", "GRCh38", "-o", tmp_path / "r.html", **env
    )
    assert done.returncode == 0, done.stderr


def test_with_no_home_a_build_asks_where_to_install(as_stranger):
    done = as_stranger("aloft-build", "release", "GRCh38", "--offline")
    assert (done.returncode, done.stderr.count("\n"), "set ALOFT_HOME" in done.stderr) == (1, 1, True)


def test_a_named_home_that_cannot_be_read_is_not_passed_over(as_stranger, tmp_path):
    (tmp_path / "shared").mkdir(0o000)
    done = as_stranger("aloft-lookup", "18:51076674:C:T", ALOFT_HOME=tmp_path / "shared")
    assert (done.returncode, "Permission denied" in done.stderr) == (1, True)


@pytest.mark.parametrize("redirection", ["2>&-", "2>&0"], ids=["closed", "nobody reads it"])
@pytest.mark.parametrize("arguments", ["aloft-lookup annotate -a GRCh38", "aloft-build predict GRCh38"])
def test_a_closed_standard_error_is_no_failure(tmp_path, arguments, redirection):
    (tmp_path / "stops.tsv").write_text("chrom\tpos\tref\talt\n18\t51076674\tC\tT\n18\t1000\tC\tT\n")
    command = f"{Path(sys.executable).parent}/{arguments} stops.tsv"
    expected = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, check=True)
    assert expected.stderr
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as unread:
        done = subprocess.run(
            f"{command} {redirection}", shell=True, cwd=tmp_path, stdin=unread, stdout=subprocess.PIPE
        )
    assert (done.returncode, done.stdout) == (0, expected.stdout)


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
