import os
import shutil
from pathlib import Path

import pytest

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
