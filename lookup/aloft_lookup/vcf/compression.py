"""The one way to open a user's file: by name or on standard input, compressed or not, and refused if it is cut off."""

import io
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isal import igzip

from aloft_lookup.text import printable
from aloft_lookup.vcf.bgzf_blocks import HEADER, damage_reported, is_block, read_interruptibly

if TYPE_CHECKING:
    from aloft_lookup.vcf.bgzf import Blocks

_GZIP_MAGIC = b"\x1f"
_RARE_MAGIC = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
"""Of bzip2, xz and Zstandard."""


def name_of(path: Path) -> str:
    """For messages."""
    return "standard input" if str(path) == "-" else printable(str(path))


def open_binary(path: Path) -> io.BufferedReader:
    """`-` is standard input."""
    return open(sys.stdin.fileno(), "rb", closefd=False) if str(path) == "-" else open(path, "rb")


def read_pieces(file: io.BufferedReader, name: str, size: int) -> Generator["bytes | Blocks", None, None]:
    """The file's text, about `size` bytes at a time. That of a BGZF file comes as blocks that are still compressed."""
    with damage_reported(name):
        start = file.peek(len(HEADER))
        if is_block(start):
            from aloft_lookup.vcf.bgzf import read_blocks  # It loads NumPy.

            yield from read_blocks(file, name, size)
        else:
            text = _decompressed(file, start)
            yield from iter(lambda: read_interruptibly(text, size), b"")


def _decompressed(file: io.BufferedReader, start: bytes) -> Any:
    if start.startswith(_RARE_MAGIC):
        from xopen import xopen  # Importing it takes as long as reading an exome.

        return xopen(file, "rb", threads=0)
    return igzip.open(file) if start.startswith(_GZIP_MAGIC) else file  # type: ignore[no-untyped-call]
