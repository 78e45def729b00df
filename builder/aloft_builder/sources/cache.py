"""The folder of downloaded sources."""

import hashlib
import os
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import platformdirs
import pooch

from aloft_builder.sources.manifest import Source


def folder() -> Path:
    return Path(os.environ.get("ALOFT_CACHE") or platformdirs.user_cache_dir("aloft")).expanduser()


def place(url: str) -> Path:
    """Where an address is kept. Publishers reuse file names, so each address has a folder of its own."""
    return folder() / hashlib.sha256(url.encode()).hexdigest()[:12] / PurePosixPath(urlsplit(url).path).name


def public(url: str) -> str:
    """An address without the password or token that it may hold, fit for a message or a release."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def fetch(source: Source) -> list[Path]:
    """The files of a source, downloaded unless they are here already."""
    urls = source.each_part(source.url or "")
    return [Path(pooch.retrieve(url, source.sha256, place(url).name, place(url).parent)) for url in urls]
