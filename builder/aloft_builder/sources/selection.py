"""The sources of one build: the manifest, changed by the user's file and options."""

import difflib
import hashlib
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import pandas as pd

from aloft_builder.sources import cache
from aloft_builder.sources.delimited import on_primary_contigs, reading, vcf_batches
from aloft_builder.sources.manifest import Role, Source, gencode_url, manifest
from aloft_builder.sources.tidy import tidy_table
from aloft_core.errors import SourceError
from aloft_core.genes.genome import Assembly

_KEYS = {"path": str, "url": str, "sha256": str, "use": bool}


@dataclass(frozen=True)
class Sources:
    """The sources in use on one assembly, by name. Nothing is downloaded until a file is asked for."""

    assembly: Assembly
    chosen: Mapping[str, Source]

    @classmethod
    def load(
        cls,
        assembly: Assembly | str,
        file: Path | None = None,
        *,
        paths: Mapping[str, Path] = MappingProxyType({}),
        without: Collection[str] = (),
        include: Collection[str] = (),
        gencode: str | None = None,
    ) -> "Sources":
        """Apply a user's file to the manifest, and then the options, which therefore win."""
        assembly = Assembly.named(assembly)
        known = manifest(assembly)
        choices = _read_choices(file, assembly) if file else {}
        if gencode and "gtf" in paths:
            raise SourceError("gtf: give a GENCODE release or a GTF file, not both")
        if gencode:
            choices["gtf"] = {"url": gencode_url(gencode, assembly)}
        choices |= {name: {"path": path} for name, path in paths.items()}
        choices |= {name: choices.get(name, {}) | {"use": True} for name in include}
        choices |= {name: {"use": False} for name in without}
        for name in choices:
            _check_known(name, known, "source")
        changed = (_apply(source, choices.get(name, {})) for name, source in known.items())
        return cls(assembly, {source.name: source for source in changed if source})

    def __contains__(self, name: object) -> bool:
        return name in self.chosen

    def __iter__(self) -> Iterator[Source]:
        return iter(self.chosen.values())

    def __getitem__(self, name: str) -> Source:
        if name not in self.chosen:
            raise SourceError(f"{name}: not among the sources in use on {self.assembly}; give it with --sources")
        return self.chosen[name]

    def files(self, name: str) -> list[Path]:
        """The files of a source, one for each of its parts: the user's own, or else those in the cache."""
        return _files(self[name])

    def path(self, name: str) -> Path:
        """The file of a source that has only one."""
        return self.files(name)[0]

    def table(self, name: str) -> pd.DataFrame:
        """A source with our names for its columns, whichever layout its file has."""
        files = self.files(name)
        with reading(name, files):
            return tidy_table(self[name], files)

    def sites(self, name: str, contigs: Collection[str]) -> Iterator[pd.DataFrame]:
        """A VCF too large for one table, in batches. Where each contig has a file, only those asked for are read."""
        source = self[name]
        source = replace(source, parts=[part for part in source.parts if part in contigs])
        for path in _files(source):
            with reading(name, [path]):
                for batch in vcf_batches(source, path):
                    yield on_primary_contigs(batch.to_pandas())

    def provenance(self, names: Collection[str] | None = None) -> dict[str, dict[str, Any]]:
        """What to record of these sources, by default all that a release reads. It holds no local path."""
        names = [source.name for source in self if source.role is not Role.TRAINING] if names is None else names
        return {name: _provenance(self[name]) for name in sorted(names)}


def _files(source: Source) -> list[Path]:
    if source.path is None:
        return cache.fetch(source)
    files = [Path(path) for path in source.each_part(str(source.path))]
    for path in files:
        if not path.is_file():
            raise SourceError(f"{source.name}: there is no file {path}")
    return files


def _provenance(source: Source) -> dict[str, Any]:
    # A build of a few chromosomes needs only their files.
    present = [path for path in map(Path, source.each_part(str(source.path))) if path.is_file()] if source.path else []
    files = present or _files(source)
    with reading(source.name, files):
        checksums = [cache.sha256(path) for path in files]
    return {
        "file": ", ".join(path.name for path in files),
        "sha256": checksums[0] if len(files) == 1 else hashlib.sha256("".join(checksums).encode()).hexdigest(),
        "url": source.url and cache.public(source.url),
        "licence": source.licence,
        "citation": source.citation,
    }


def _apply(source: Source, choice: Mapping[str, Any]) -> Source | None:
    """The source as the user wants it, or None if it is not to be used."""
    if "path" in choice:
        source = replace(source, path=choice["path"], url=None, sha256=None)
    elif "url" in choice:
        source = replace(source, url=choice["url"], sha256=choice.get("sha256", "").lower() or None)
    available = source.path or source.url
    if choice.get("use") and not available:
        raise SourceError(f"{source.name}: it has no address for {source.assembly}; give it a path with --sources")
    if choice.get("use") is False and available and source.role is Role.REQUIRED:
        raise SourceError(f"{source.name}: predictions depend on it, so it cannot be left out")
    return source if available and choice.get("use", bool(choice) or source.role is not Role.OPT_IN) else None


def _read_choices(file: Path, assembly: Assembly) -> dict[str, dict[str, Any]]:
    try:
        entries = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot read the sources file {file}: {error}") from error
    return {name: _choice(name, entry, assembly, file) for name, entry in entries.items()}


def _choice(name: str, entry: Any, assembly: Assembly, file: Path) -> dict[str, Any]:
    """What the file says of one source on one assembly. Mistakes for the other assembly are reported too."""
    if not isinstance(entry, dict) or not all(isinstance(entry.get(each, {}), dict) for each in Assembly):
        raise SourceError(f'{name}: in {file}, write [{name}] or [{name}.{assembly}], and under it path = "FILE"')
    choice = {key: value for key, value in entry.items() if key not in list(Assembly)}
    for keys in (choice, *(entry.get(each, {}) for each in Assembly)):
        _check_keys(name, keys, file)
    own = entry.get(assembly, {})
    if own.keys() & {"path", "url"}:
        choice = {key: value for key, value in choice.items() if key == "use"}
    choice |= own
    if "path" in choice:
        choice["path"] = file.absolute().parent / Path(choice["path"]).expanduser()
    return choice


def _check_keys(name: str, keys: Mapping[str, Any], file: Path) -> None:
    for key, value in keys.items():
        _check_known(key, [*_KEYS, *Assembly], f"key of {name}")
        if not isinstance(value, _KEYS.get(key, ())):
            raise SourceError(f"{name}: in {file}, {key} must be {'true or false' if key == 'use' else 'quoted text'}")
    if "path" in keys and keys.keys() & {"url", "sha256"}:
        raise SourceError(f"{name}: in {file}, give either a path, or a url and its sha256")
    if "sha256" in keys and "url" not in keys:
        raise SourceError(f"{name}: in {file}, sha256 needs the url that it belongs to")
    if not keys.get("url", "http://").startswith(("http://", "https://")):
        raise SourceError(f"{name}: in {file}, url must begin with https:// or http://; give a local file as path")


def _check_known(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, list(known), n=1)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
        raise SourceError(f"{name}: no such {what}; {advice}")
