"""A model as one NumPy archive."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.errors import ReleaseError
from aloft_core.model.model import Model
from aloft_core.model.two_stage import TwoStageModel
from aloft_schema.release.array_files import array_in, arrays_of, record_from

MODEL_FORMAT = 2


def write_model(model: TwoStageModel, path: Path) -> None:
    """The same model gives the same bytes. They are not compressed, which would slow every lookup."""
    arrays: dict[str, Any] = dict(arrays_of(model), format=np.array(MODEL_FORMAT))
    with path.open("wb") as file:
        np.savez(file, **arrays)


def read_model(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:

            def load(name: str) -> Array:
                return array_in(archive.read(f"{name}.npy"), name)

            return record_from(_kind_of(int(load("format")), path), load)
    except OSError as error:
        raise ReleaseError(f"cannot read the model {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error):
        raise ReleaseError(f"{path} is damaged, or is not an ALoFT model") from None


def _kind_of(file_format: int, path: Path) -> type[Model]:
    if file_format > MODEL_FORMAT:
        raise ReleaseError(f"the model {path} has a newer format than this ALoFT reads: upgrade ALoFT")
    if file_format == 1:
        from aloft_core.model.forest import Ensemble

        return Ensemble
    return TwoStageModel
