import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).parent.parent
SAMPLE_SOURCES = ROOT / "tests" / "sample-sources.toml"


def lacking(what):
    """Skip where a developer lacks something, but never in CI, where a skip would hide a missing step."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data that stands beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        lacking("the sample data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tool():
    """Find another program, as in `tool("bcftools")`."""
    return lambda name: shutil.which(name) or lacking(f"{name} on the PATH")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep the developer's installed releases and downloads out of the tests, and the tests out of those."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALOFT_HOME", str(home / "releases"))
        patch.setenv("ALOFT_CACHE", str(home / "cache"))
        patch.delenv("ALOFT_RELEASE", raising=False)
        yield home


@pytest.fixture(scope="session")
def run():
    """Run one of our commands as a user does, as in `run("aloft-lookup", "info", status=0)`."""

    def run(program, *arguments, status=0, **options):
        command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
        options = {"text": True} | ({} if "input" in options else {"stdin": subprocess.DEVNULL}) | options
        done = subprocess.run(command, capture_output=True, check=False, **options)
        assert "Traceback" not in str(done.stderr), done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def lookup(run):
    return lambda *arguments, **options: run("aloft-lookup", *arguments, **options)


@pytest.fixture(scope="session")
def sample_release(shared, run, tmp_path_factory):
    """The folder of an assembly's release from all the sample data, built once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "sample-releases"
    folder = Path(os.environ.get("ALOFT_TEST_RELEASES", folder))

    def sample_release(assembly):
        with FileLock(f"{folder}.{assembly}.lock"):
            if not (folder / assembly).exists():
                run("aloft-build", "release", assembly, "--sources", SAMPLE_SOURCES, "--out", folder / assembly)
        return folder / assembly

    return sample_release
