"""An output's format, which its name gives, and its index."""

from pathlib import Path

from aloft_core.errors import InputError


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".bgz", ".bgzf")


def is_bcf(path: Path) -> bool:
    suffix = Path(path.stem).suffix if is_compressed(path) else path.suffix
    return suffix.lower() == ".bcf"


def write_index(path: Path, index: Path) -> None:
    """A `.csi` or a `.tbi`, by its name."""
    import pysam.bcftools
    from pysam.utils import SamtoolsError

    try:
        pysam.bcftools.index(f"--{index.suffix[1:]}", "--force", "-o", str(index), str(path))
    except SamtoolsError:
        raise InputError("cannot index the output: is the input sorted? Use bcftools sort, or omit --index") from None


def remove_indexes(path: Path) -> None:
    """An index of an earlier file of this name would make region queries miss records without any error."""
    for name in {path, path.resolve()}:
        for suffix in ("tbi", "csi"):
            Path(f"{name}.{suffix}").unlink(missing_ok=True)
