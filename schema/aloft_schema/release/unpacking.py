"""From the files of the built-in data to a release. Many processes may try at once, and any may be killed."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from aloft_core.errors import ReleaseError
from aloft_schema.release import layout, writer
from aloft_schema.release.manifest import describe_file
from aloft_schema.release.model_file import describe_model, read_model
from aloft_schema.release.packing import read_parts
from aloft_schema.release.reader import Release


def unpack_once(files: Sequence[Path], model: Path, folder: Path) -> None:
    """The folder gets its name only once it is whole. One that a cleaner of caches has damaged is made again."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        with suppress(ReleaseError):
            Release(folder)
            return
        if sys.stderr.isatty():
            print(f"Unpacking the built-in data into {folder}, once", file=sys.stderr)
        unfinished = folder.with_suffix(".unfinished")
        for leftover in (unfinished, folder):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            unfinished.mkdir()
            _write(files, model, unfinished)
            unfinished.rename(folder)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


def _write(files: Sequence[Path], model_file: Path, folder: Path) -> None:
    annotation, names, summary = read_parts(files)
    model = read_model(Path(shutil.copyfile(model_file, folder / layout.MODEL)))
    writer.write_base(folder, replace(annotation, training=model.trained_on.alleles_in(annotation.models)), names)
    writer.write_manifest(folder, model=describe_file(model_file) | describe_model(model), built_in=True, **summary)
