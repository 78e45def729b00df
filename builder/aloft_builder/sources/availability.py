"""Track which sources a build can use, and which optional ones have failed."""

import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

from aloft_builder.sources import cache
from aloft_builder.sources.manifest import Role, Source, UnusableSourceError
from aloft_builder.sources.selection import Sources

Outcome = TypeVar("Outcome")
NOT_DOWNLOADED = "not downloaded, with --offline"


class AvailableSources:
    """The sources that are still in use. One that fails is dropped and recorded, unless it is required or named."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.failed: dict[str, dict[str, str]] = {}
        """The `cause` of each failure, and what is `missing` from the release as a result."""
        self._unusable_downloads: list[Path] = []

    def fetch(self, *, offline: bool = False, refresh: bool = False, renewed: Collection[str | None] = ()) -> None:
        """Download what the cache lacks.

        `refresh` also renews the files that publishers update, such as ClinVar, unless their URL was just `renewed`.
        """
        # A file of the user's that does not exist fails here, before any download.
        self.read(lambda sources: [sources.files(each.name) for each in sources if each.path and not each.parts])
        remote = [source for source in self.sources if source.url and source.url not in renewed]
        wanted = [source for source in remote if (refresh and source.replaced) or not cache.cached_address(source)]
        for source in remote:
            if source.replaced and source not in wanted:
                day = date.fromtimestamp(self.sources.path(source.name).stat().st_mtime)
                advice = "`aloft-build download --refresh` renews it"
                print(f"{source.name}: using the copy of {day}; {advice}", file=sys.stderr)
        if offline or not wanted:
            failures = list(map(_not_downloaded, wanted))
        else:
            from aloft_builder.sources.downloads import download

            failures = download(wanted, renew=refresh)
        for failure in sorted(failures, key=lambda failure: failure.source):
            self._drop(failure)
        self._drop_dependents()

    def read(self, make: Callable[[Sources], Outcome]) -> Outcome:
        """Call `make` on the sources. If one turns out to be unusable, drop it and try again."""
        while True:
            try:
                return make(self.sources)
            except UnusableSourceError as failure:
                source = self.sources.chosen.get(failure.source)
                self._drop(failure)
                self._drop_dependents()
                self._unusable_downloads += (source and cache.cached_files(source)) or ()

    def delete_unusable_downloads(self) -> None:
        """So that the next build fetches them again. Not while workers run: one might fetch them at once."""
        for path in self._unusable_downloads:
            # A cache may be read-only.
            with suppress(OSError):
                path.unlink()

    def _drop(self, failure: UnusableSourceError) -> None:
        source = self.sources.chosen.get(failure.source)
        if source is None or not source.may_fail:
            raise failure
        self.sources = self.sources.without([source.name])
        self.failed[source.name] = {"cause": failure.cause, "missing": source.without or source.title}

    def _drop_dependents(self) -> None:
        for source in self.sources:
            if source.may_fail and (lacking := [name for name in source.needs if name not in self.sources]):
                self._drop(UnusableSourceError(source.name, f"of no use without {lacking[0]}"))


def _not_downloaded(source: Source) -> UnusableSourceError:
    how = f"--{source.name} FILE" if source.role is Role.REQUIRED else "a path in --sources"
    return UnusableSourceError(source.name, NOT_DOWNLOADED, f"it is not in the cache: give it with {how}, or go online")
