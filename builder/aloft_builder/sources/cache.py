"""The folder of downloaded sources. A file has its final name only once it is whole and checked."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable
from datetime import date
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import platformdirs
import requests
import tenacity
import urllib3
from filelock import FileLock
from tqdm import tqdm

from aloft_builder.sources.delimited import DAMAGE
from aloft_builder.sources.manifest import Role, Source
from aloft_builder.sources.tidy import tidy_table
from aloft_core.errors import SourceError

ATTEMPTS = 5
PAUSE = 1.0
"""Seconds before the second attempt. Each later pause is twice the last."""

_TIMEOUT = (30, 300)
"""Seconds to connect, and of silence. BioMart thinks for minutes before it answers."""

_PASSING_STATUSES = {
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


def download(sources: Iterable[Source], *, refresh: bool = False) -> None:
    """Say how much is missing from the cache, and fetch it. `refresh` renews what publishers replace, as ClinVar."""
    remote = [source for source in sources if source.url]
    wanted = [source for source in remote if _missing(source) or (refresh and source.replaced)]
    for source in remote:
        if source.replaced and source not in wanted:
            day = date.fromtimestamp(place(_urls(source)[0]).stat().st_mtime)
            print(
                f"{source.name}: using the copy of {day}; `aloft-build download --refresh` renews it", file=sys.stderr
            )
    if wanted:
        size = tqdm.format_sizeof(sum(source.expected_size for source in wanted), "B")
        print(f"Downloading about {size} into {folder()}: {', '.join(s.name for s in wanted)}", file=sys.stderr)
    # The smallest first, so that a dead address shows in the first minute.
    for source in sorted(wanted, key=lambda source: source.expected_size):
        fetch(source, renew=refresh and source.replaced)


def fetch(source: Source, *, renew: bool = False) -> list[Path]:
    """The files of a source, downloaded unless they are here already."""
    for url in _urls(source) if renew else _missing(source):
        try:
            place(url).parent.mkdir(parents=True, exist_ok=True)
            with FileLock(place(url).with_name(".lock")):
                if renew or not _cached(source, url):
                    _retrieve(source, url)
        except (*DAMAGE, urllib3.exceptions.HTTPError) as error:
            raise SourceError(
                f"{source.name}: cannot get {public(url)} ({_cause(error)}). {_advice(source)}"
            ) from error
    return [place(url) for url in _urls(source)]


def folder() -> Path:
    return Path(os.environ.get("ALOFT_CACHE") or platformdirs.user_cache_dir("aloft")).expanduser()


def place(url: str) -> Path:
    """Where an address is kept. Publishers reuse file names, so each address has a folder of its own."""
    name = PurePosixPath(urlsplit(url).path).name or "index"
    return folder() / hashlib.sha256(url.encode()).hexdigest()[:12] / name


def public(url: str) -> str:
    """An address without the password or token that it may hold, fit for a message or a release."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _urls(source: Source) -> list[str]:
    return source.each_part(source.url) if source.url else []


def _missing(source: Source) -> list[str]:
    return [url for url in _urls(source) if not _cached(source, url)]


def _cached(source: Source, url: str) -> bool:
    return place(url).is_file() and (not source.sha256 or source.sha256 == sha256(place(url)))


def _retrieve(source: Source, url: str) -> None:
    partial = place(url).with_name(f"partial.{place(url).name}")
    version = partial.with_name(".version")
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(PAUSE),
        reraise=True,
    )
    retrying(_transfer, url, partial, version, source.name)
    version.unlink()
    try:
        _check(source, partial)
        partial.replace(place(url))
    finally:
        partial.unlink(missing_ok=True)


def _transfer(url: str, partial: Path, version: Path, label: str) -> None:
    """Ask for the rest of a file. With If-Range, a server whose file has since changed sends all of it instead."""
    headers = {"Accept-Encoding": "identity"}
    if partial.exists() and version.exists() and (begun := version.read_text()):
        headers |= {"Range": f"bytes={partial.stat().st_size}-", "If-Range": begun}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.unlink(missing_ok=True)
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            if not resumed:
                version.write_text(_version(response))
            total = file.tell() + int(response.headers.get("Content-Length", 0))
            with tqdm.wrapattr(file, "write", total, initial=file.tell(), desc=label, disable=None) as counted:
                shutil.copyfileobj(response.raw, counted)


def _version(response: requests.Response) -> str:
    """What identifies the file being sent. If-Range does not accept a weak ETag."""
    etag = response.headers.get("ETag", "")
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in _PASSING_STATUSES
    return isinstance(error, requests.ConnectionError | requests.Timeout | urllib3.exceptions.HTTPError)


def _check(source: Source, path: Path) -> None:
    """Refuse what is not the data, whatever status came with it."""
    with path.open("rb") as file:
        head = file.read(100)
        file.seek(max(0, path.stat().st_size - 100))
        tail = file.read()
    if not head or head.lstrip().startswith(b"<") or not head.startswith(_SIGNATURES.get(path.suffix, b"")):
        raise ValueError(f"the answer is not the data: it begins {head[:60].decode(errors='replace')!r}")
    if source.last_line and not tail.rstrip().endswith(source.last_line.encode()):
        raise ValueError(f"the answer is an error or was cut short: it ends {tail[-60:].decode(errors='replace')!r}")
    if source.sha256 and sha256(path) != source.sha256:
        raise ValueError("its SHA-256 is not the expected one")
    # Plain text has no signature, so only reading it tells it from an apology.
    if path.suffix not in _SIGNATURES and (source.columns or source.positions) and not source.parts:
        tidy_table(source, [path])


def _cause(error: BaseException) -> str:
    """The reason alone: the texts of requests repeat the address, with any token in it."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    while isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError) and error.__context__:
        error = error.__context__
    return " ".join(str(error).split())[:200]


def _advice(source: Source) -> str:
    advice = f'Run again, or fetch it yourself and write {source.name}.path = "FILE" in a file for --sources'
    return advice if source.role is Role.REQUIRED else f"{advice}, or leave it out with --without {source.name}"
