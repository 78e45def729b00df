"""Records of arrays as plain NumPy files. Nothing is pickled."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.lib.format import open_memmap

from aloft_core.arrays import Array
from aloft_core.errors import ReleaseError
from aloft_core.genes.annotation import Annotation

Record = TypeVar("Record")


def write_annotation(annotation: Annotation, folder: Path) -> None:
    """One file for each array, so that a reader maps it into memory and touches only what it needs."""
    folder.mkdir()
    for name, array in arrays_of(annotation):
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def read_annotation(folder: Path) -> Annotation:
    try:
        return record_from(Annotation, lambda name: open_memmap(f"{folder}/{name}.npy", "r"))
    except (OSError, ValueError, EOFError) as error:
        raise ReleaseError(f"the release in {folder.parent} is damaged: {error}") from None


def arrays_of(record: Any, prefix: str = "") -> Iterator[tuple[str, Array]]:
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            yield from arrays_of(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, np.asarray(value)


def record_from(kind: type[Record], load: Callable[[str], Array], prefix: str = "") -> Record:
    def part(name: str, part_kind: Any) -> Any:
        return record_from(part_kind, load, f"{name}.") if is_dataclass(part_kind) else np.asarray(load(name))  # type: ignore[arg-type]

    parts = {}
    for field in fields(kind):  # type: ignore[arg-type]
        # A release of an earlier format lacks some parts. The manifest vouches that none has gone missing.
        with suppress(FileNotFoundError) if field.default_factory is not MISSING else nullcontext():
            parts[field.name] = part(prefix + field.name, field.type)
    return kind(**parts)
