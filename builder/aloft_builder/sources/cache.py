"""The folder of downloaded sources. A file has its final name only once it is whole and checked."""

import hashlib
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from aloft_builder.sources.manifest import Source
from aloft_schema.release.home import cache_folder


def cached_address(source: Source) -> str | None:
    """The first of a source's addresses whose files are all cached."""
    return next((url for url in source.addresses if not missing(source, url)), None)


def cached_files(source: Source) -> list[Path] | None:
    url = cached_address(source)
    return [path_for(part) for part in source.each_part(url)] if url else None


def missing(source: Source, url: str) -> list[str]:
    """The parts at one of a source's addresses that are not cached, or have the wrong checksum."""
    return [
        part
        for part in source.each_part(url)
        if not path_for(part).is_file() or (source.sha256 and source.sha256 != checksum(path_for(part)))
    ]


def path_for(url: str) -> Path:
    """Where a URL's file is cached. Publishers reuse file names, so each URL has a folder of its own."""
    name = PurePosixPath(urlsplit(url).path).name or "index"
    return cache_folder() / hashlib.sha256(url.encode()).hexdigest()[:12] / name


def without_credentials(url: str) -> str:
    """A URL without any password or token, for use in a message or a release."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
