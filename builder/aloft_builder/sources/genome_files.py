"""Stream a genome from FASTA or 2bit. No index is needed or written."""

import hashlib
import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from aloft_builder.sources import two_bit
from aloft_builder.sources.cache import checksum
from aloft_builder.sources.streams import text_blocks
from aloft_core.errors import SourceError
from aloft_core.genes.genome import Assembly, contig_named

Records = Iterator[tuple[str, Iterator[bytes]]]
"""The name of each sequence, and its letters a block at a time."""

_BLOCK = 1 << 21
"""Bases that are handled at once: few enough to stay in the processor's cache."""
_AMBIGUOUS_TO_N = bytes.maketrans(b"BDHKMRSVWY", b"N" * 10)


def genome_records(path: Path, label: str | None = None) -> Records:
    with path.open("rb") as file:
        is_two_bit = file.read(len(two_bit.MAGIC)) == two_bit.MAGIC
    return two_bit.two_bit_records(path, _BLOCK) if is_two_bit else fasta_records(text_blocks(path, _BLOCK, label))


def fasta_records(text: Iterable[bytes]) -> Records:
    """Parse FASTA from blocks of whole lines."""
    for (_, name), pieces in groupby(_pieces(text), itemgetter(0, 1)):
        yield name, (_without_whitespace(lines) for *_, lines in pieces)


def _without_whitespace(lines: bytes) -> bytes:
    """Twice as fast as `bytes.translate`, since most of these characters are absent."""
    for space in (b"\n", b"\r", b" ", b"\t"):
        lines = lines.replace(space, b"")
    return lines


def _pieces(text: Iterable[bytes]) -> Iterator[tuple[int, str, bytes]]:
    """Runs of whole lines of bases, each with the number and name of its record. ENA writes `ENA|CM000680|NAME`."""
    number = 0
    name = ""
    for block in text:
        rest, *records = re.split(rb">(.*)", block) if b">" in block else [block]
        yield number, name, rest
        for header, rest in zip(records[::2], records[1::2], strict=True):
            first_word = "".join(header.decode(errors="replace").split()[:1])
            number = number + 1
            name = first_word.rstrip("|").rpartition("|")[2]
            yield number, name, rest


def check_genome(path: Path, assembly: Assembly) -> None:
    """Refuse a download unless it is a known file, or each of its chromosomes is a known sequence."""
    known = tomllib.loads((files(__package__) / "genome_checksums.toml").read_text(encoding="utf-8"))[assembly]
    if any(f"{algorithm}:{checksum(path, algorithm)}" in known["files"] for algorithm in ("sha256", "md5")):
        return
    found = False
    try:
        for name, blocks in genome_records(path):
            if contig := contig_named(name):
                if _md5s(blocks).isdisjoint(known["chromosomes"][contig]):
                    raise ValueError(f"its chromosome {contig} is not that of {assembly}: the MD5 differs")
                found = True
    except SourceError as error:
        raise ValueError(f"it is damaged: {error.__cause__ or error}") from None
    if not found:
        raise ValueError("it has no chromosome")


def _md5s(blocks: Iterable[bytes]) -> set[str]:
    """Two MD5s of a sequence in capitals: as it is, and with N for each ambiguous base, as UCSC writes it."""
    as_it_is = hashlib.md5(usedforsecurity=False)
    with_n = hashlib.md5(usedforsecurity=False)
    for block in map(bytes.upper, blocks):
        as_it_is.update(block)
        with_n.update(block.translate(_AMBIGUOUS_TO_N))
    return {as_it_is.hexdigest(), with_n.hexdigest()}
