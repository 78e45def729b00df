"""Dataclasses of arrays as plain NumPy files. Nothing is pickled."""

import mmap
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from aloft_core.arrays import Array
from aloft_core.errors import ReleaseError
from aloft_core.knowledge.annotation import Annotation

Record = TypeVar("Record")
_NPY_HEADER = re.compile(
    rb"(?s)\x93NUMPY\x01\x00..\{'descr': '([<>|][biufSU]\d+)', 'fortran_order': (\w+), 'shape': \(([\d, ]*)\).*?\n"
)


def write_annotation(annotation: Annotation, folder: Path) -> None:
    """One file for each array, so that a reader maps it into memory and touches only what it needs."""
    folder.mkdir()
    for name, array in arrays_of(annotation):
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def read_annotation(folder: Path) -> Annotation:
    try:
        return record_from(Annotation, lambda name: _mapped(f"{folder}/{name}.npy"))
    except (OSError, ValueError, TypeError) as error:
        raise ReleaseError(f"the release in {folder.parent} is damaged: {error}") from None


def _mapped(path: str) -> Array:
    with open(path, "rb", buffering=0) as file:
        return array_in(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path)


def array_in(data: bytes | mmap.mmap, name: str) -> Array:
    """The array in the content of an `.npy` file. `np.load` takes five times as long, and a command opens a hundred."""
    if not (header := _NPY_HEADER.match(data)):
        raise ValueError(f"{name} is not an array")
    shape = [int(size) for size in header[3].replace(b",", b" ").split()]
    return np.ndarray(shape, header[1].decode(), data, header.end(), order="F" if header[2] == b"True" else "C")


def arrays_of(record: Any, prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays of nested dataclasses, under dotted names such as `models.exons.start`."""
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            yield from arrays_of(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, np.asarray(value)


def record_from(kind: type[Record], load: Callable[[str], Array], prefix: str = "") -> Record:
    """The inverse of `arrays_of`."""
    parts = {}
    for field in fields(kind):  # type: ignore[arg-type]
        name = prefix + field.name
        part_kind: Any = field.type
        parts[field.name] = record_from(part_kind, load, f"{name}.") if is_dataclass(part_kind) else load(name)  # type: ignore[arg-type]
    return kind(**parts)


def record_with_defaults(kind: type[Record], arrays: Mapping[str, Array], prefix: str = "") -> Record:
    """The same from arrays that may leave out a field, which then has its default."""
    parts = {}
    for field in fields(kind):  # type: ignore[arg-type]
        name = prefix + field.name
        part_kind: Any = field.type
        if name in arrays:
            parts[field.name] = np.asarray(arrays[name])
        elif any(stored.startswith(f"{name}.") for stored in arrays):
            parts[field.name] = record_with_defaults(part_kind, arrays, f"{name}.")
    return kind(**parts)
