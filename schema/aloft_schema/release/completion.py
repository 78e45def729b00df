"""An installed release of some chromosomes answers for the others from the built-in data."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from aloft_schema.columns.scores import ScoreRow
from aloft_schema.release import layout
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.derived import derived_release
from aloft_schema.release.home import find_installed, other_chromosomes_folder
from aloft_schema.release.manifest import Manifest
from aloft_schema.release.reader import Release


def release_in(folder: Path) -> Release:
    """What answers queries for a folder. A release that is kept elsewhere than the installed one stands alone."""
    release = Release(folder)
    installed = None if release.manifest.is_whole else find_installed(release.assembly)
    return CompletedRelease(folder) if installed and installed.samefile(folder) else release


class CompletedRelease(Release):
    """The two are joined once, in the cache. The release keeps its ID, its model, and its own table of stops."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._own = Release(folder, verify=False)
        updated = other_chromosomes_folder(self.assembly)
        rest = Release(updated) if updated.exists() else built_in_release(self.assembly)
        inputs = [self._own.folder / layout.MANIFEST, rest.folder / layout.MANIFEST]
        task = f"add the other chromosomes to the release in {folder}"
        self.folder = derived_release(f"completed/{self.manifest.id}", inputs, partial(_write, self._own, rest), task)
        self.manifest = Manifest.read(self.folder)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return CompletedRelease, (self.origin,)

    @property
    def contigs_in_table(self) -> Collection[str]:
        return self._own.contigs_in_table

    def stops_among(self, chrom: str, substitutions: list[int]) -> Iterator[ScoreRow]:
        return self._own.stops_among(chrom, substitutions)

    def stops_between(self, chrom: str, first: int, last: int) -> Iterator[ScoreRow]:
        if chrom in self.contigs_in_table:
            return self._own.stops_between(chrom, first, last)
        return super().stops_between(chrom, first, last)


def _write(own: Release, rest: Release, folder: Path) -> None:
    from aloft_core.knowledge.joining import joined
    from aloft_schema.release import writer

    annotation, new_gene = joined(own.annotation, rest.annotation, own.manifest.contigs)
    new_gene_of = {own: new_gene.tolist(), rest: new_gene[len(own.annotation.models.genes.id) :].tolist()}
    rows = [
        (name, rank, new_gene_of[release][gene])
        for release in (own, rest)
        for name, rank, gene in release.query("SELECT name, rank, gene FROM gene_names")
        if new_gene_of[release][gene] >= 0
    ]
    names = dict(zip(layout.TABLES["gene_names"], map(list, zip(*sorted(rows), strict=True)), strict=True))
    writer.write_base(folder, annotation, names, own.folder / layout.MODEL)
    manifest = writer.write_manifest(folder, counts=writer.gene_counts(annotation.models), **_described(own, rest))
    manifest._replace(id=own.manifest.id).write(folder)


def _described(own: Release, rest: Release) -> dict[str, Any]:
    """Each date is the older one. The share of known bases is the mean over genes."""
    ours, theirs = own.manifest, rest.manifest
    own_share_of_genes = min(ours.counts["genes"] / theirs.counts["genes"], 1)
    known_share = own_share_of_genes * ours.known_share + (1 - own_share_of_genes) * theirs.known_share
    return {
        "assembly": ours.assembly,
        "contigs": theirs.contigs | ours.contigs,
        "sources": theirs.sources | ours.sources,
        "coverage": ours.coverage,
        "known_share": round(known_share, 4),
        "dates": {name: min(day, theirs.dates[name]) for name, day in ours.dates.items() if name in theirs.dates},
        "failed": ours.failed,
        "masked": ours.masked,
    }
