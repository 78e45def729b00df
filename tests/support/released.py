"""What ALoFT 0.1.0 wrote."""

import tarfile
from pathlib import Path

FORMAT_1 = Path(__file__).parent.parent / "schema" / "released" / "format-1.tar.xz"


def format_1_model(folder):
    """The file of the model that it shipped."""
    with tarfile.open(FORMAT_1) as archive:
        archive.extract("GRCh38/model.npz", folder, filter="data")
    return folder / "GRCh38" / "model.npz"


def format_1_release(folder):
    """The folder of a release of synthetic genes that it built."""
    with tarfile.open(FORMAT_1) as archive:
        archive.extractall(folder, filter="data")
    return folder / "GRCh38"
