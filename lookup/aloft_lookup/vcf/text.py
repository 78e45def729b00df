"""VCF text. The first five columns of all lines are found with array operations, and nothing else is parsed.

The package's docstring says why pysam does not do this.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run, expand
from aloft_core.errors import InputError
from aloft_core.genes.genome import contig_named
from aloft_lookup.text import printable
from aloft_lookup.vcf.byte_scans import (
    EACH_BYTE,
    WINDOW,
    at_every_byte,
    bitmaps,
    first_tabs,
    keep_first_bytes,
    set_bits,
    swar_integers,
    words_at,
)
from aloft_lookup.vcf.chunks import Chunk
from aloft_lookup.vcf.stated_assembly import contig_lengths

CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT = range(9)

_META = re.compile(rb"(?:##.*\n|[ \t\r]*\n)*")
_COLUMNS = re.compile(rb"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO(?:\t[^\r\n]*)?\r?(?:\n|\Z)", re.IGNORECASE)
_CLAIMS_TO_BE_VCF = re.compile(rb'\s*"?##fileformat=VCF(?!.*\n(?:##.*\n)*#CHROM\tPOS\tID\tREF\tALT\r?\n)')
"""A file with only the first five columns does not match: it is read as a table."""
_UP_TO_INFO = re.compile(rb"[^\t]*+\t" * INFO + rb"([^\t\r\n]*+)").match
_CHARACTERS = np.array([bytes([byte]).upper().decode("latin-1") for byte in range(256)], object)
_DISK_SECTOR = 512
"""A crash or a broken copy leaves whole sectors of zeros in a file, in place of the records that were there."""
IS_SYMBOL = np.isin(np.arange(256), list(b"<[]."))


class Header(NamedTuple):
    meta: bytes
    """The lines above `#CHROM`."""
    columns: bytes

    @property
    def samples(self) -> list[str]:
        return self.columns.rstrip().decode(errors="replace").split("\t")[FORMAT + 1 :]

    @property
    def lengths(self) -> dict[str, int]:
        """Of the contigs that state one."""
        return contig_lengths(self.meta)


def read_header(chunks: Iterator[Chunk], name: str) -> tuple[Header | None, Iterator[Chunk]]:
    """The header and the chunks below it; or, if this is not a VCF, all the chunks. Chunks hold whole lines."""
    above: list[Chunk] = []
    for chunk in chunks:
        chunk = chunk.with_text()
        chunk = chunk.between(len(BOM_UTF8)) if not above and chunk.plain_text.startswith(BOM_UTF8) else chunk
        above.append(chunk)
        if (meta := _META.match(chunk.plain_text)) and meta.end() < chunk.size:
            if columns := _COLUMNS.match(chunk.plain_text, meta.end()):
                header = Header(b"".join([*(each.plain_text for each in above[:-1]), meta[0]]), columns[0])
                return header, chain([chunk.between(columns.end())], chunks)
            break
    if not above:
        raise InputError(f"{name} is empty")
    if _CLAIMS_TO_BE_VCF.match(above[0].plain_text):
        raise InputError(
            f"{name} begins as a VCF, but its ## lines are not followed by #CHROM, POS, ID, REF, ALT, QUAL, FILTER and "
            "INFO with tabs between them. It is cut off, or was changed by an editor or a spreadsheet"
        )
    return None, chain(above, chunks)


class BadLineError(InputError):
    """A line is not a valid record. It is counted from 0 within its chunk."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(line, fault)
        self.line = line
        self.fault = fault


@dataclass(frozen=True)
class Records:
    """The records of a chunk, as columns."""

    data: bytes
    start: Array
    tabs: Array
    """Five rows: how far into each record CHROM, POS, ID, REF and ALT end."""
    pos: Array
    chrom: Array
    """An index into `chroms`."""
    chroms: list[str]
    lines: int
    """Empty lines count too."""

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Array) -> "Records":
        start = self.start[rows]
        tabs = self.tabs[:, rows]
        return Records(self.data, start, tabs, self.pos[rows], self.chrom[rows], self.chroms, self.lines)

    def width(self, column: int) -> Array:
        return np.asarray(self.tabs[column] - self.tabs[column - 1] - 1)

    def alleles(self, column: int) -> Array:
        """REF or ALT in capitals, as Python's strings."""
        return texts_at(self.data, self.start + self.tabs[column - 1] + 1, self.width(column))

    def are_substitutions(self) -> Array:
        return np.asarray(self.width(REF) + self.width(ALT) == 2)

    def with_long_alt(self, bases: int) -> Array:
        """The records that may have an ALT of more than this many bases."""
        return np.flatnonzero(self.width(ALT) > bases)

    def blocks_and_symbolic(self) -> tuple[Array, Array]:
        """The reference blocks of a gVCF, and the other records that have a symbolic allele or a breakend."""
        text = self.data
        width = self.width(ALT)
        long = np.flatnonzero(width > 1)
        start = self.start[long] + self.tabs[REF][long] + 1
        width = width[long]
        is_block = are_reference_blocks(text, start, width)
        owner, at = expand(start, np.where(is_block, start, start + width))
        return long[is_block], long[owner[IS_SYMBOL[np.frombuffer(text, np.uint8)[at]]]]


def texts_at(data: bytes, start: Array, length: Array) -> Array:
    """Pieces of the data as strings, in capitals. Most are one base, and share one string."""
    texts = _CHARACTERS[np.frombuffer(data, np.uint8).take(start, mode="clip")]
    long = np.flatnonzero(length != 1)
    bounds = zip(start[long].tolist(), (start + length)[long].tolist(), strict=True)
    texts[long] = [data[first:last].upper().decode("latin-1") or "." for first, last in bounds]
    return np.asarray(texts)


def are_reference_blocks(data: bytes, start: Array, length: Array) -> Array:
    """Whether each of some ALTs is the one that marks a gVCF's reference block."""
    is_block = np.zeros(len(start), bool)
    for spelling in (b"<NON_REF>", b"<*>"):
        rows = np.flatnonzero(length == len(spelling))
        is_block[rows] = at_every_byte(data, f"S{len(spelling)}")[start[rows]] == spelling
    return is_block


def distinct_in_runs(values: Array) -> tuple[Array, Array]:
    """A row with each distinct value, and each row's index among those. It is quick where values come in runs."""
    first = np.flatnonzero(begins_run(values))
    _, example, index = np.unique(values[first], return_index=True, return_inverse=True)
    return first[example], np.repeat(index, np.diff(first, append=len(values)))


def info_spans(text: bytes, starts: list[int]) -> list[tuple[int, int]]:
    """Where INFO lies in the records that begin at `starts`."""
    spans = [match.span(1) for match in map(_UP_TO_INFO, repeat(text), starts) if match]
    assert len(spans) == len(starts)
    return spans


def line_end(data: bytes, start: int) -> int:
    """Where the next line begins."""
    return data.find(b"\n", start) + 1 or len(data)


def scan(text: bytes, columns: int) -> Records:
    """Find and check the records of a chunk, of which each has at least this many columns."""
    if b"\0" in text[::_DISK_SECTOR] and (zeros := text.find(bytes(_DISK_SECTOR))) >= 0:
        raise _bad_line(text, zeros, "it has a run of zero bytes, so the file is damaged")
    line_breaks, all_tabs = bitmaps(text, b"\n\t")
    start = np.append(0, set_bits(line_breaks) + 1)
    start = start[:-1] if start[-1] == len(text) else start
    lines = len(start)
    count, tabs = first_tabs(all_tabs, start, ALT + 1)
    if (suspect := (count < columns - 1) | (tabs[CHROM] == 0)).any():
        is_record = ~_are_empty(text, start, suspect)
        start = start[is_record]
        tabs = tabs[:, is_record]
        count = count[is_record]
        if (short := np.flatnonzero(count < columns - 1)).size:
            fault = f"it has {count[short[0]] + 1} of the header's {columns} columns, which tabs must separate"
            raise _bad_line(text, start[short[0]], fault)
    for row in np.flatnonzero(tabs[ALT] == WINDOW).tolist():
        tabs[:, row] = _tabs_one_by_one(text, start.item(row))
    if (empty := (tabs[CHROM] == 0) | (tabs[REF] - tabs[ID] == 1) | (tabs[ALT] - tabs[REF] == 1)).any():
        raise _bad_line(text, start[empty][0], "CHROM, REF or ALT is empty")
    if len(start) and not text.endswith(b"\n") and _ends_in_half_a_genotype(text[start[-1] :]):
        raise _bad_line(text, start[-1], "the file is cut off within its last genotype")
    pos = _positions(text, start + tabs[CHROM] + 1, tabs[POS] - tabs[CHROM] - 1)
    return Records(text, start, tabs, pos, *_chroms(text, start, tabs[CHROM]), lines)


def _ends_in_half_a_genotype(line: bytes) -> bool:
    """Detect a truncated last genotype: `0/`, or a haploid `0` on an autosome."""
    cells = line.decode(errors="replace").split("\t")
    if len(cells) <= FORMAT + 1 or not cells[FORMAT].startswith("GT"):
        return False
    is_autosomal = (contig_named(cells[CHROM]) or "").isdigit()
    return bool(re.fullmatch(r"([\d.]+[/|])*", cells[-1]) or (is_autosomal and cells[-1].isdigit()))


def _tabs_one_by_one(text: bytes, start: int) -> list[int]:
    tabs = [-1]
    for _ in range(ALT + 1):
        tabs.append(text.index(b"\t", start + tabs[-1] + 1) - start)
    return tabs[1:]


def _are_empty(text: bytes, start: Array, suspect: Array) -> Array:
    empty = np.zeros(len(start), bool)
    for row in np.flatnonzero(suspect).tolist():
        empty[row] = not text[start[row] : start[row + 1] if row + 1 < len(start) else None].strip()
    return empty


def _positions(text: bytes, start: Array, width: Array) -> Array:
    pos, is_unusual = swar_integers(text, start, width)
    for row in np.flatnonzero(is_unusual).tolist():
        written = text[start[row] : start[row] + width[row]]
        if not written.strip().isdigit() or len(written) > 18:
            shown = printable(written[:40].decode(errors="replace"))
            raise _bad_line(text, start[row], f"the position {shown!r} is not a whole number")
        pos[row] = int(written)
    return np.asarray(pos)


def _chroms(text: bytes, start: Array, width: Array) -> tuple[Array, list[str]]:
    """Each record's index into the distinct names. They are compared by a hash of their first and last eight bytes."""
    key = keep_first_bytes(words_at(text, start), width)
    long = np.flatnonzero(width > 8)
    key[long] += words_at(text, start[long] + width[long] - 8) * EACH_BYTE
    examples, index = distinct_in_runs(key)
    return index, [text[start[row] : start[row] + width[row]].decode(errors="replace") for row in examples]


def _bad_line(text: bytes, at: int, fault: str) -> BadLineError:
    return BadLineError(text.count(b"\n", 0, at), fault)
