"""The files of the built-in data: NumPy archives under xz, split by source, so that an update rewrites few."""

import json
import lzma
import zipfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aloft_core.arrays import Array
from aloft_core.errors import ReleaseError
from aloft_core.genes.gene_models import exon_keys
from aloft_core.knowledge.annotation import Annotation
from aloft_schema.release import writer
from aloft_schema.release.array_files import arrays_of, record_with_defaults
from aloft_schema.release.drafts import published

_PART_OF = {
    "sequence": "sequence",
    "from_mrna": "sequence",
    "models": "genes",
    "regions": "genes",
    "segdups": "genes",
    "refseq": "refseq",
    "liftover": "refseq",
    "clinvar": "clinvar",
    "population": "clinvar",
}
"""The part that holds each field of the annotation. All else is in `facts`."""
_PRESET = 2
"""xz's compression level. Higher ones take five times as long, and save a twentieth of the size."""
_NAMES = "gene_names."
_SUMMARY = "summary"


class Packed(NamedTuple):
    annotation: Annotation
    names: Mapping[str, Array]
    """The columns of the table `gene_names`."""
    summary: dict[str, Any]
    """The fields of the manifest that do not depend on the model."""


def write_parts(packed: Packed, files: Mapping[str, Path]) -> list[str]:
    """Write the parts whose content has changed, and name them. The same content gives the same bytes."""
    arrays = _without_derived(dict(arrays_of(packed.annotation))) | {
        _NAMES + name: column for name, column in packed.names.items()
    }
    arrays[_SUMMARY] = np.frombuffer(json.dumps(packed.summary).encode(), np.uint8)

    def write(part: str) -> bool:
        of_part: dict[str, Any] = {
            name: _delta_encoded(array)
            for name, array in arrays.items()
            if _PART_OF.get(name.partition(".")[0], "facts") == part
        }
        np.savez(archive := BytesIO(), **of_part)
        if files[part].exists() and lzma.decompress(files[part].read_bytes()) == archive.getvalue():
            return False
        with published(files[part], replace_read_only=True) as draft:
            draft.write_bytes(lzma.compress(archive.getvalue(), preset=_PRESET))
        return True

    with ThreadPoolExecutor() as pool:
        return [part for part, changed in zip(files, pool.map(write, files), strict=True) if changed]


def unpack(files: Iterable[Path], model_file: Path, folder: Path) -> None:
    """Write a release of the parts and a model."""
    annotation, names, summary = read_parts(files)
    writer.write_base(folder, annotation, names, model_file)
    writer.write_manifest(folder, built_in=True, **summary)


def read_parts(files: Iterable[Path]) -> Packed:
    with ThreadPoolExecutor() as pool:
        arrays = {name: array for part in pool.map(_read, files) for name, array in part.items()}
    _restore_derived(arrays)
    names = {name.removeprefix(_NAMES): column for name, column in arrays.items() if name.startswith(_NAMES)}
    return Packed(record_with_defaults(Annotation, arrays), names, json.loads(arrays[_SUMMARY].tobytes()))


def _read(path: Path) -> dict[str, Array]:
    try:
        with np.load(BytesIO(lzma.decompress(path.read_bytes()))) as archive:
            return {name: _delta_decoded(array) for name, array in archive.items()}
    except (lzma.LZMAError, zipfile.BadZipFile):
        raise ReleaseError(f"the built-in data is damaged: {path} cannot be read. Install ALoFT again") from None


def _without_derived(arrays: dict[str, Array]) -> dict[str, Array]:
    """Drop what can be computed: ends, from starts and the cumulative lengths `before`; and the exons' keys."""
    ends = [name.removesuffix("before") + "end" for name in arrays if name.endswith(".before")]
    return {name: array for name, array in arrays.items() if name not in (*ends, "models.exons.key")}


def _restore_derived(arrays: dict[str, Array]) -> None:
    for record in [name.removesuffix(".before") for name in arrays if name.endswith(".before")]:
        arrays[f"{record}.end"] = arrays[f"{record}.start"] + np.diff(arrays[f"{record}.before"])
    first_exon, strand = (arrays[f"models.transcripts.{name}"] for name in ("first_exon", "strand"))
    arrays["models.exons.key"] = exon_keys(first_exon, strand, arrays["models.exons.start"], arrays["models.exons.end"])


def _holds_coordinates(array: Array) -> bool:
    """Loci, keys and offsets. Their differences are small, and compress far better."""
    return array.ndim == 1 and array.dtype == np.int64


def _delta_encoded(array: Array) -> Array:
    return np.diff(array, prepend=0) if _holds_coordinates(array) else array


def _delta_decoded(array: Array) -> Array:
    return np.cumsum(array) if _holds_coordinates(array) else array
