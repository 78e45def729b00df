"""What earlier versions wrote: releases of synthetic genes, each with its model.

Format 1 is of ALoFT 0.1.0, with the model that it shipped. Format 2 is of 0.2.0, with a model that it trained on the
same genes.
"""

import tarfile
from pathlib import Path

RELEASED = Path(__file__).parent.parent / "schema" / "released"


def old_release(file_format, folder):
    with tarfile.open(RELEASED / f"format-{file_format}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "GRCh38"


def format_1_release(folder):
    return old_release(1, folder)


def format_1_model(folder):
    return format_1_release(folder) / "model.npz"
