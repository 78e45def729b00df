import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock
from site_browser import as_new, chromium, tab

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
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


def pytest_configure(config):
    """Keep the developer's releases and downloads out of the tests, and the tests off the network.

    All test processes share one home, so the built-in data is unpacked once. `ALOFT_TEST_RELEASES` keeps it.
    """
    if hasattr(config, "workerinput"):
        return
    stack = ExitStack()
    config.add_cleanup(stack.close)
    home = Path(os.environ.get("ALOFT_TEST_RELEASES") or stack.enter_context(tempfile.TemporaryDirectory()))
    # A port that is ours and refuses every connection.
    closed = stack.enter_context(socket.socket())
    closed.bind(("127.0.0.1", 0))
    proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
    os.environ.pop("ALOFT_RELEASE", None)
    os.environ.update(ALOFT_TEST_HOME=str(home), ALOFT_HOME=str(home / "installed"), ALOFT_CACHE=str(home / "cache"))
    os.environ.update(http_proxy=proxy, https_proxy=proxy, no_proxy="127.0.0.1,localhost,::1")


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
def sample_release(shared, run):
    """The folder of an assembly's release from all the sample data, built once for all test processes."""
    from releases import kept_folder

    folder = kept_folder("sample")

    def sample_release(assembly):
        with FileLock(f"{folder}.{assembly}.lock"):
            if not (folder / assembly).exists():
                run(
                    "aloft-build",
                    "release",
                    assembly,
                    "--sources",
                    SAMPLE_SOURCES,
                    "--offline",
                    "--out",
                    folder / assembly,
                )
        return folder / assembly

    return sample_release


@pytest.fixture(scope="module")
def browser(tool):
    with chromium(tool("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def one_tab(browser, site):
    """On the `site` that the test's own module serves."""
    with tab(browser, site) as page:
        yield page


@pytest.fixture
def page(one_tab):
    return as_new(one_tab)
