"""Downloads, from a server on the loopback interface."""

import gzip
import hashlib
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aloft_builder.sources import Sources, downloads
from aloft_builder.sources.availability import AvailableSources
from aloft_core.errors import SourceError

DATA = gzip.compress(random.Random(0).randbytes(300_000))
NEWER = gzip.compress(random.Random(1).randbytes(300_000))


def download(sources, refresh=False):
    AvailableSources(sources).fetch(refresh=refresh)


class Publisher(BaseHTTPRequestHandler):
    """Serves one file. Each request first meets the next of `faults`: a status, "cut" or an error "page"."""

    def do_GET(self):
        server, body = self.server, self.server.body
        fault = server.faults.pop(0) if server.faults else None
        body = b"<html>Try again later</html>" if fault == "page" else body
        version = f'"{hashlib.sha256(body).hexdigest()}"'
        resumes = server.ranges and self.headers["If-Range"] == version
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if resumes else 0
        server.requests.append((self.path, start))
        if isinstance(fault, int):
            self.send_error(fault)
            return
        self.send_response(206 if resumes else 200)
        self.send_header(server.validator, version)
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        self.wfile.write(body[start : start + 140_000] if fault else body[start:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ALOFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "PAUSE", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.body, server.faults, server.requests, server.ranges, server.validator = DATA, [], [], True, "ETag"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def served(server, tmp_path):
    """One source alone, with its address on the server."""

    def sources(name="clinvar", file="data.gz", url=None, more=""):
        choices = tmp_path / "sources.toml"
        choices.write_text(f'[{name}]\nurl = "{url or server.url}/{file}"\n{more}')
        sources = Sources.load("GRCh38", choices)
        return Sources(sources.assembly, {name: sources[name]})

    return sources


def test_the_size_comes_first_and_a_file_is_fetched_once(server, served, capsys):
    server.faults = [404]
    with pytest.raises(SourceError):
        download(served("fasta"))
    assert capsys.readouterr().err.startswith("Downloading about 850MB into ")
    download(served("fasta"))
    capsys.readouterr()
    download(served("fasta"))
    assert served("fasta").path("fasta").read_bytes() == DATA
    assert (len(server.requests), capsys.readouterr().err) == (2, "")


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
def test_a_dropped_connection_goes_on_where_it_stopped(server, served, validator):
    server.faults, server.validator = ["cut", 503, "cut"], validator
    assert served().path("clinvar").read_bytes() == DATA
    starts = [start for _, start in server.requests]
    assert 0 == starts[0] < starts[1] == starts[2] < starts[3]


@pytest.mark.parametrize(
    ("body", "ranges", "resumed"),
    [(DATA, True, True), (NEWER, True, False), (DATA, False, False)],
    ids=["same", "replaced", "no ranges"],
)
def test_a_later_run_resumes_only_the_same_file(server, served, body, ranges, resumed):
    server.faults = ["cut", *[503] * 4]
    with pytest.raises(SourceError, match="HTTP 503"):
        download(served())
    assert len(server.requests) == 5
    server.body, server.ranges = body, ranges
    assert served().path("clinvar").read_bytes() == body
    assert (server.requests[-1][1] > 0) == resumed


def test_a_range_that_the_server_refuses_is_begun_again(server, served):
    server.faults = ["cut", 416]
    assert served().path("clinvar").read_bytes() == DATA
    assert server.requests[-1][1] == 0


@pytest.mark.parametrize(
    ("name", "way"), [("fasta", "--fasta FILE"), ("mirna", 'mirna.path = "FILE".* --without mirna')]
)
def test_a_named_source_that_fails_stops_the_build_and_shows_the_way_round(server, served, name, way):
    server.faults = [404]
    with pytest.raises(SourceError, match=rf"^{name}: cannot get {server.url}/data.gz \(HTTP 404.*{way}"):
        download(served(name))
    assert len(server.requests) == 1


@pytest.mark.parametrize(("failures", "arrives"), [(2, True), (3, False)])
def test_a_source_that_may_fail_gets_three_attempts(server, served, failures, arrives):
    server.faults = [503] * failures
    available = AvailableSources(served(more="optional = true"))
    available.fetch()
    assert ("clinvar" in available.sources, len(server.requests)) == (arrives, 3)


def test_an_error_page_is_retried(server, served):
    server.faults = ["page", "page"]
    assert served().path("clinvar").read_bytes() == DATA
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("name", "file", "body"),
    [
        ("fasta", "genome.fa", b"\n<!DOCTYPE html><html>Sign in</html>"),
        ("fasta", "genome.fa", b""),
        ("clinvar", "clinvar.vcf.gz", b"Service unavailable"),
        ("pseudogenes", "psiDR.txt", b"Service unavailable\n"),
        ("paralogs", "martservice", b"Query ERROR: caught BioMart::Exception\n"),
        ("paralogs", "martservice", b"Gene stable ID\tHuman paralogue gene stable ID\nENSG1\tENSG2\n"),
    ],
)
def test_an_error_with_status_200_is_not_data(server, served, tmp_path, name, file, body):
    server.body = body
    with pytest.raises(SourceError, match=f"^{name}: cannot get"):
        download(served(name, file))
    assert not list((tmp_path / "cache").glob("*/[!.]*"))


def test_a_checksum_guards_both_the_download_and_the_cache(server, served):
    sources = served(more=f'sha256 = "{hashlib.sha256(NEWER).hexdigest()}"')
    with pytest.raises(SourceError, match="SHA-256"):
        download(sources)
    server.body = NEWER
    sources.path("clinvar").write_bytes(NEWER[:100])
    assert sources.path("clinvar").read_bytes() == NEWER


def test_refreshing_renews_clinvar_and_a_failed_try_keeps_the_old_copy(server, served, capsys):
    download(served())
    server.body, server.faults = NEWER, [404]
    with pytest.raises(SourceError):
        download(served(), refresh=True)
    download(served())
    assert "clinvar: using the copy of" in capsys.readouterr().err
    assert served().path("clinvar").read_bytes() == DATA
    download(served(), refresh=True)
    assert served().path("clinvar").read_bytes() == NEWER


def test_a_cache_filled_elsewhere_needs_no_request_and_no_writing(server, served, tmp_path, monkeypatch):
    download(served())
    copy = shutil.copytree(tmp_path / "cache", tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    monkeypatch.setenv("ALOFT_CACHE", str(copy))
    before = set(copy.rglob("*"))
    download(served())
    assert served().path("clinvar").is_relative_to(copy)
    assert (len(server.requests), set(copy.rglob("*"))) == (1, before)


def test_the_proxy_of_the_environment_is_used(server, served, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "none")
    download(served())
    # Only a proxy is asked for a whole address.
    assert server.requests == [(f"{server.url}/data.gz", 0)]


def test_two_builds_share_one_download(server, served):
    sources = served()
    with ThreadPoolExecutor() as pool:
        assert {path.read_bytes() for path in pool.map(sources.path, ["clinvar"] * 4)} == {DATA}
    assert len(server.requests) == 1


def test_a_password_or_token_reaches_neither_a_message_nor_a_release(server, served):
    sources = served(url=server.url.replace("//", "//user:secret@"), file="data.gz?token=secret")
    server.faults = [403]
    with pytest.raises(SourceError) as raised:
        download(sources)
    assert "secret" not in str(raised.value)
    assert sources.provenance()["clinvar"]["url"] == f"{server.url}/data.gz"
