"""A model as one NumPy archive."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from aloft_core.errors import ReleaseError
from aloft_core.model.forest import Ensemble
from aloft_schema.release.array_files import arrays_of, record_from

MODEL_FORMAT = 1
SHIPPED_MODEL = Path(__file__).parent.with_name("model.npz")


def write_model(model: Ensemble, path: Path) -> None:
    """The same model gives the same bytes."""
    arrays: dict[str, Any] = dict(arrays_of(model), format=np.array(MODEL_FORMAT))
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_model(path: Path) -> Ensemble:
    try:
        with np.load(path) as arrays:
            if arrays["format"] > MODEL_FORMAT:
                raise ReleaseError(f"the model {path} has a newer format than this ALoFT reads: upgrade ALoFT")
            return record_from(Ensemble, arrays.__getitem__)
    except OSError as error:
        raise ReleaseError(f"cannot read the model {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise ReleaseError(f"{path} is damaged, or is not an ALoFT model") from None
