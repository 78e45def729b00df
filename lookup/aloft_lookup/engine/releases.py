"""Which release answers: the one that is named, else the installed one, else the starter inside the package."""

import os
from pathlib import Path

from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import Assembly
from aloft_schema.release.home import installed_folder
from aloft_schema.release.layout import MANIFEST
from aloft_schema.release.reader import Release

STARTER = Path(__file__).parent.with_name("starter")


def find_release(assembly: Assembly | None = None, folder: Path | None = None) -> Release:
    """`folder` is a release, or holds one named after each assembly. Where nothing says which, it is GRCh38."""
    folder = folder or named_folder()
    if folder is None:
        installed = installed_folder(assembly or Assembly.GRCH38)
        folder = installed if installed.exists() else STARTER
    if not (folder / MANIFEST).exists() and (folder / (assembly or Assembly.GRCH38)).is_dir():
        folder /= assembly or Assembly.GRCH38
    release = Release(folder)
    if assembly not in (None, release.assembly):
        raise ReleaseError(f"the release in {folder} is of {release.assembly}, not {assembly}")
    return release


def available_releases(assembly: Assembly | None = None, folder: Path | None = None) -> list[Release]:
    """The release of each assembly that could answer, GRCh38 first."""
    folder = folder or named_folder()
    found = [each for each in reversed(Assembly) if folder is None or (folder / each).is_dir()]
    if assembly or not found:
        return [find_release(assembly, folder)]
    return [find_release(each, folder) for each in found]


def named_folder() -> Path | None:
    return Path(named) if (named := os.environ.get("ALOFT_RELEASE")) else None


def counterpart(release: Release) -> Release | None:
    """A release of the other assembly, to tell whether a query was meant for that."""
    other = release.assembly.other
    for folder in (release.folder.parent / other, installed_folder(other), STARTER / other):
        try:
            return find_release(other, folder)
        except ReleaseError:
            continue
    return None


def how_to_cover(release: Release) -> str:
    """What a release covers, and how to get one that covers more."""
    name = "the built-in starter" if release.folder.parent == STARTER else "this release"
    return (
        f"{name} covers only {release.manifest.covered} of {release.assembly}. "
        f"Build the whole release with `aloft-build release {release.assembly}`"
    )
