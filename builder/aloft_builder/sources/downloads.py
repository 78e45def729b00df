"""Downloads into the cache. Only a build that has something to fetch imports this: urllib3 opens a socket on import."""

import sys
import time
from collections.abc import Callable, Collection
from http import HTTPStatus
from multiprocessing.pool import ThreadPool
from pathlib import Path

import requests
import tenacity
import urllib3
from filelock import FileLock
from tqdm import tqdm

from aloft_builder.sources import cache
from aloft_builder.sources.delimited import READ_ERRORS
from aloft_builder.sources.genome_files import check_genome
from aloft_builder.sources.manifest import Role, Source, UnusableSourceError
from aloft_builder.sources.tidy import tidy_table
from aloft_schema.release.home import cache_folder

ATTEMPTS = 5
ATTEMPTS_IF_OPTIONAL = 3
PAUSE = 0.5
"""Seconds before the second attempt. Each later pause is twice the last."""
TIMEOUT = 15.0
"""Seconds to connect, where there is a mirror or the build can do without the source."""
SILENCE = 90.0
"""Seconds of silence there. ClinGen and G2P make their files on request, and can take a minute to begin."""
_LONG_TIMEOUT = (30, 300)
"""Seconds to connect, and of silence, where there is no fallback. BioMart takes minutes to respond."""
_LEAST_BYTES_PER_SECOND = 2000
"""A server that sends less counts as stalled."""
_CHUNK = 1 << 16
_RETRY_IF_SMALLER = 50_000_000
"""Bytes. A larger file that fails its checks is not an error page, so a retry would only fetch it again."""

_RETRIED_STATUSES = {
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE,
    HTTPStatus.TOO_MANY_REQUESTS,
}
_SIGNATURES = {
    ".bb": b"\xeb\xf2\x89\x87",
    ".bgz": b"\x1f\x8b",
    ".bw": b"\x26\xfc\x8f\x88",
    ".bz2": b"BZh",
    ".gz": b"\x1f\x8b",
    ".xlsx": b"PK",
    ".zip": b"PK",
}


class _BadResponseError(ValueError):
    """An error page, or a small damaged file: another attempt may bring the data."""


def download(sources: Collection[Source], *, renew: bool = False) -> list[UnusableSourceError]:
    """Fetch sources in parallel, so that timeouts overlap. Returns the failures of optional sources."""

    def failure(source: Source) -> UnusableSourceError | None:
        try:
            fetch(source, renew=renew and source.replaced)
        except UnusableSourceError as error:
            if not source.may_fail:
                raise
            return error
        return None

    size = tqdm.format_sizeof(sum(source.expected_size for source in sources), "B")
    print(f"Downloading about {size} into {cache_folder()}: {', '.join(s.name for s in sources)}", file=sys.stderr)
    # Unlike an executor's threads, these do not hold up the exit after Ctrl-C or a fatal failure.
    with ThreadPool(len(sources)) as pool:
        return [error for error in pool.imap_unordered(failure, sources) if error]


def fetch(source: Source, *, renew: bool = False) -> list[Path]:
    """The files of a source, from the first of its addresses that has them."""
    causes = {}
    for url in source.addresses:
        try:
            for part in source.each_part(url):
                cache.path_for(part).parent.mkdir(parents=True, exist_ok=True)
                with FileLock(cache.path_for(part).with_name(".lock")):
                    if renew or cache.missing(source, part):
                        _retrieve(source, part)
            return [cache.path_for(part) for part in source.each_part(url)]
        except (*READ_ERRORS, urllib3.exceptions.HTTPError) as error:
            causes[cache.without_credentials(url)] = _cause(error)
            if url != source.addresses[-1]:
                print(
                    f"{source.name}: {cache.without_credentials(url)} failed ({_cause(error)}); trying a mirror",
                    file=sys.stderr,
                )
    tried = ", nor ".join(f"{url} ({cause})" for url, cause in causes.items())
    raise UnusableSourceError(source.name, "; ".join(causes.values()), f"cannot get {tried}. {_advice(source)}")


def _retrieve(source: Source, url: str) -> None:
    partial = cache.path_for(url).with_name(f"partial.{cache.path_for(url).name}")
    version = partial.with_name(".version")
    has_fallback = source.may_fail or bool(source.mirrors)
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: _worth_retrying(error, has_fallback)),
        stop=tenacity.stop_after_attempt(ATTEMPTS_IF_OPTIONAL if source.may_fail else ATTEMPTS),
        wait=tenacity.wait_exponential(PAUSE),
        reraise=True,
    )
    for attempt in attempts:
        with attempt:
            _transfer(url, partial, version, source.name, has_fallback)
            version.unlink()
            try:
                _check(source, partial)
                partial.replace(cache.path_for(url))
            except READ_ERRORS as error:
                raise _BadResponseError(error) if partial.stat().st_size < _RETRY_IF_SMALLER else error from None
            finally:
                partial.unlink(missing_ok=True)


def _transfer(url: str, partial: Path, version: Path, label: str, has_fallback: bool) -> None:
    """Download a file, or resume it. With If-Range, a server whose file has since changed sends all of it instead."""
    headers = {"Accept-Encoding": "identity"}
    if partial.exists() and version.exists() and (validator := version.read_text()):
        headers |= {"Range": f"bytes={partial.stat().st_size}-", "If-Range": validator}
    with requests.get(
        url, headers=headers, stream=True, timeout=(TIMEOUT, SILENCE) if has_fallback else _LONG_TIMEOUT
    ) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.unlink(missing_ok=True)
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            if not resumed:
                version.write_text(_validator_of(response))
            total = file.tell() + int(response.headers.get("Content-Length", 0))
            with tqdm.wrapattr(file, "write", total, initial=file.tell(), desc=label, disable=None) as counted:
                _copy(response.raw, counted.write, _LEAST_BYTES_PER_SECOND if has_fallback else 0)


def _copy(body: urllib3.HTTPResponse, write: Callable[[bytes], object], least_rate: int) -> None:
    """A very slow transfer never times out, so from its first bytes on, the rate is checked every `TIMEOUT` seconds."""
    write(body.read1(_CHUNK))
    since = time.monotonic()
    received = 0
    while chunk := body.read1(_CHUNK):
        write(chunk)
        received += len(chunk)
        if (seconds := time.monotonic() - since) > TIMEOUT:
            if received < least_rate * seconds:
                raise requests.Timeout(f"only {received:,} bytes came in {seconds:.0f} seconds")
            since = time.monotonic()
            received = 0


def _validator_of(response: requests.Response) -> str:
    """What identifies the file being sent. If-Range does not accept a weak ETag."""
    etag = response.headers.get("ETag", "")
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")


def _worth_retrying(error: BaseException, has_fallback: bool) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in _RETRIED_STATUSES
    if isinstance(error, requests.Timeout):
        return not has_fallback
    return isinstance(error, _BadResponseError | requests.ConnectionError | urllib3.exceptions.HTTPError)


def _check(source: Source, path: Path) -> None:
    """Raise if the file is an error page or is damaged, whatever the HTTP status was."""
    with path.open("rb") as file:
        head = file.read(100)
        file.seek(max(0, path.stat().st_size - 100))
        tail = file.read()
    if not head or head.lstrip().startswith(b"<") or not head.startswith(_SIGNATURES.get(path.suffix, b"")):
        raise ValueError(f"the answer is not the data: it begins {head[:60].decode(errors='replace')!r}")
    if source.last_line and not tail.rstrip().endswith(source.last_line.encode()):
        raise ValueError(f"the answer is an error or was cut short: it ends {tail[-60:].decode(errors='replace')!r}")
    if source.sha256 and cache.checksum(path) != source.sha256:
        raise ValueError("its SHA-256 is not the expected one")
    if source.name == "fasta" and source.mirrors and not source.sha256:
        check_genome(path, source.assembly)
    # Plain text has no signature. Parse it, to detect error pages.
    if path.suffix not in _SIGNATURES and (source.columns or source.positions) and not source.parts:
        tidy_table(source, [path])


def _cause(error: BaseException) -> str:
    """The reason alone: the messages of `requests` repeat the URL, with any token in it."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    while isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError) and error.__context__:
        error = error.__context__
    return " ".join(str(getattr(error, "strerror", None) or error).split())[:200]


def _advice(source: Source) -> str:
    if source.role is Role.REQUIRED:
        return f"Run again, or fetch it yourself and give it with --{source.name} FILE"
    return (
        f'Run again, or fetch it yourself and write {source.name}.path = "FILE" in a file for --sources, '
        f"or leave it out with --without {source.name}"
    )
