"""The data that comes with the package: a release without the table of stops, unpacked once into the user's cache."""

from pathlib import Path

from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import Assembly
from aloft_schema.release.derived import derived_release
from aloft_schema.release.layout import MODEL, PACKAGED, part_files
from aloft_schema.release.reader import Release

SHIPPED_MODEL = PACKAGED.with_name(MODEL)


def built_in_release(assembly: Assembly, packaged: Path = PACKAGED) -> Release:
    """Once it is unpacked, opening it costs no more than opening any release."""
    parts = list(part_files(assembly, packaged).values())
    inputs = [*parts, SHIPPED_MODEL]
    if missing := [path for path in inputs if not path.exists()]:
        raise ReleaseError(f"the built-in data is incomplete: {missing[0]} is missing. Install ALoFT again")

    def unpack(folder: Path) -> None:
        from aloft_schema.release import packing

        packing.unpack(parts, SHIPPED_MODEL, folder)

    return Release(derived_release(f"built-in/{assembly}", inputs, unpack, "unpack the built-in data"), verify=False)
