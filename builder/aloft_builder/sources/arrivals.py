"""Which sources a build has, and which it goes on without."""

import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import TypeVar

from aloft_builder.sources import cache
from aloft_builder.sources.manifest import Role, Source, UnusableSourceError
from aloft_builder.sources.selection import Sources

Layer = TypeVar("Layer")
NOT_DOWNLOADED = "not downloaded, with --offline"


class Arrivals:
    """The sources that are still in use. One that fails is dropped and noted, unless the user named it."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.failed: dict[str, dict[str, str]] = {}
        """The `cause` of each failure, and what is `missing` for it."""

    def gather(self, *, offline: bool = False, refresh: bool = False) -> None:
        """Fetch what the cache lacks. `refresh` renews what publishers replace, as ClinVar."""
        for source in self.sources:
            if source.path and not source.parts:
                self.sources.files(source.name)
        remote = [source for source in self.sources if source.url]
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
        self._drop_useless()

    def read(self, make: Callable[[Sources], Layer]) -> Layer:
        """Make something from the sources, and make it again without each that turns out to be unusable."""
        while True:
            try:
                return make(self.sources)
            except UnusableSourceError as failure:
                source = self.sources.chosen.get(failure.source)
                self._drop(failure)
                self._drop_useless()
                # So that the next build fetches it anew. A cache may be read-only.
                for path in (source and cache.cached_files(source)) or ():
                    with suppress(OSError):
                        path.unlink()

    def _drop(self, failure: UnusableSourceError) -> None:
        source = self.sources.chosen.get(failure.source)
        if source is None or not source.may_fail:
            raise failure
        self.sources = self.sources.without([source.name])
        self.failed[source.name] = {"cause": failure.cause, "missing": source.without or source.title}

    def _drop_useless(self) -> None:
        for source in self.sources:
            if source.may_fail and (lacking := [name for name in source.needs if name not in self.sources]):
                self._drop(UnusableSourceError(source.name, f"of no use without {lacking[0]}"))


def _not_downloaded(source: Source) -> UnusableSourceError:
    way = f"--{source.name} FILE" if source.role is Role.REQUIRED else "a path in --sources"
    return UnusableSourceError(source.name, NOT_DOWNLOADED, f"it is not in the cache: give it with {way}, or go online")
