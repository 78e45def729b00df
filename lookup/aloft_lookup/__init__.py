"""Release in, answers out: `aloft-lookup` and the Python API."""

from os import PathLike
from pathlib import Path

from aloft_core.consequence.variants import Variant
from aloft_core.errors import AloftError
from aloft_core.genes.genome import Assembly
from aloft_core.statuses import Status
from aloft_lookup.api import Lookup
from aloft_lookup.releases import Basis, find_release, named_folder
from aloft_lookup.resolve.answers import Answer
from aloft_schema.columns.scores import ScoreRow

__all__ = ["AloftError", "Answer", "Lookup", "ScoreRow", "Status", "Variant", "open_release"]


def open_release(assembly: str | None = None, folder: str | PathLike[str] | None = None) -> Lookup:
    """Open the release in a folder; else the one in `ALOFT_RELEASE`, the installed one, or the built-in data."""
    release = find_release(Assembly.named(assembly) if assembly else None, Path(folder) if folder else None)
    return Lookup(release, Basis.NAMED if assembly or folder or named_folder() else Basis.ASSUMED)
