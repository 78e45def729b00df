"""Records of arrays as plain NumPy files. Nothing is pickled."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.lib.format import open_memmap

from aloft_core.arrays import Array
from aloft_core.errors import ReleaseError
from aloft_core.genes.annotation import Annotation
from aloft_core.model.forest import Ensemble

MODEL_FORMAT = 1
Record = TypeVar("Record")


def write_annotation(annotation: Annotation, folder: Path) -> None:
    """One file for each array, so that a reader maps it into memory and touches only what it needs."""
    folder.mkdir()
    for name, array in _arrays(annotation):
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def read_annotation(folder: Path) -> Annotation:
    try:
        return _record(Annotation, lambda name: open_memmap(f"{folder}/{name}.npy", "r"))
    except (OSError, ValueError, EOFError) as error:
        raise ReleaseError(f"the release in {folder.parent} is damaged: {error}") from None


def write_model(model: Ensemble, path: Path) -> None:
    """The same model gives the same bytes."""
    arrays: dict[str, Any] = dict(_arrays(model), format=np.array(MODEL_FORMAT))
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_model(path: Path) -> Ensemble:
    try:
        with np.load(path) as arrays:
            if arrays["format"] > MODEL_FORMAT:
                raise ReleaseError(f"the model {path} has a newer format than this ALoFT reads: upgrade ALoFT")
            return _record(Ensemble, arrays.__getitem__)
    except OSError as error:
        raise ReleaseError(f"cannot read the model {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise ReleaseError(f"{path} is damaged, or is not an ALoFT model") from None


def _arrays(record: Any, prefix: str = "") -> Iterator[tuple[str, Array]]:
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            yield from _arrays(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, np.asarray(value)


def _record(kind: type[Record], load: Callable[[str], Array], prefix: str = "") -> Record:
    def part(name: str, part_kind: Any) -> Any:
        return _record(part_kind, load, f"{name}.") if is_dataclass(part_kind) else np.asarray(load(name))  # type: ignore[arg-type]

    return kind(**{field.name: part(prefix + field.name, field.type) for field in fields(kind)})  # type: ignore[arg-type]
