"""VCF text. The first five columns of all lines are found with array operations, and nothing else is parsed."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run, expand, offsets
from aloft_core.errors import InputError
from aloft_core.genes.genome import contig_named
from aloft_lookup.vcf.bgzf import Chunk
from aloft_schema.io.stated_assembly import contig_lengths
from aloft_schema.io.text import printable

CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT = range(9)

_META = re.compile(rb"(?:##.*\n|[ \t\r]*\n)*")
_COLUMNS = re.compile(rb"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO(?:\t[^\r\n]*)?\r?(?:\n|\Z)", re.IGNORECASE)
_CHARACTERS = np.array([bytes([byte]).upper().decode("latin-1") for byte in range(256)], object)
IS_SYMBOL = np.isin(np.arange(256), list(b"<[]."))
_BYTES_IN_CACHE = 1 << 18
_EACH_BYTE = 0x0101010101010101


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
    """The header and the chunks below it; or, if this is no VCF, all of them. Chunks hold whole lines."""
    above: list[Chunk] = []
    for chunk in chunks:
        chunk = chunk.after(len(BOM_UTF8)) if not above and chunk.text.startswith(BOM_UTF8) else chunk
        above.append(chunk)
        if (meta := _META.match(chunk.text)) and meta.end() < len(chunk.text):
            if columns := _COLUMNS.match(chunk.text, meta.end()):
                header = Header(b"".join([*(each.text for each in above[:-1]), meta[0]]), columns[0])
                return header, chain([chunk.after(columns.end())], chunks)
            break
    if not above:
        raise InputError(f"{name} is empty")
    if re.match(rb'\s*"?##fileformat=VCF(?!.*\n(?:##.*\n)*#CHROM\tPOS\tID\tREF\tALT\r?\n)', above[0].text):
        raise InputError(
            f"{name} begins as a VCF, but its ## lines are not followed by #CHROM, POS, ID, REF, ALT, QUAL, FILTER and "
            "INFO with tabs between them. It is cut off, or was changed by an editor or a spreadsheet"
        )
    return None, chain(above, chunks)


class BadLineError(InputError):
    """A line is no record. It is counted from 0 within its chunk."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(fault)
        self.line = line


@dataclass(frozen=True)
class Records:
    """The records of a chunk, as columns."""

    chunk: Chunk
    start: Array
    tabs: Array
    """Five rows: how far into each record CHROM, POS, ID, REF and ALT end."""
    pos: Array
    chrom: Array
    """An index into `chroms`."""
    chroms: list[str]
    lines: int
    """With the empty ones."""

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Array) -> "Records":
        start, tabs = self.start[rows], self.tabs[:, rows]
        return Records(self.chunk, start, tabs, self.pos[rows], self.chrom[rows], self.chroms, self.lines)

    def width(self, column: int) -> Array:
        return np.asarray(self.tabs[column] - self.tabs[column - 1] - 1)

    def alleles(self, column: int) -> Array:
        """REF or ALT in capitals, as Python's strings."""
        return texts_at(self.chunk.text, self.start + self.tabs[column - 1] + 1, self.width(column))

    def with_long_alt(self, bases: int) -> Array:
        """The records that may have an ALT of more than so many bases."""
        return np.flatnonzero(self.width(ALT) > bases)

    def kinds_of_alt(self) -> tuple[Array, Array]:
        """The reference blocks of a gVCF, and the other records that have a symbolic allele or a breakend."""
        text, width = self.chunk.text, self.width(ALT)
        long = np.flatnonzero(width > 1)
        start, width = self.start[long] + self.tabs[REF][long] + 1, width[long]
        word = _words(text)[np.minimum(start, len(text) - 8)]
        is_block = (width == 9) & (word == _word(b"<NON_REF")) | (word & 0xFFFFFFFF == _word(b"<*>\t"))
        owner, at = expand(start, np.where(is_block, start, start + width))
        return long[is_block], long[owner[IS_SYMBOL[np.frombuffer(text, np.uint8)[at]]]]


def texts_at(data: bytes, start: Array, length: Array) -> Array:
    """Pieces of the data as strings, in capitals. Most are one base, and share one string."""
    texts, long = _CHARACTERS[np.frombuffer(data, np.uint8).take(start, mode="clip")], np.flatnonzero(length != 1)
    bounds = zip(start[long].tolist(), (start + length)[long].tolist(), strict=True)
    texts[long] = [data[first:last].upper().decode("latin-1") or "." for first, last in bounds]
    return np.asarray(texts)


def distinct(values: Array) -> tuple[Array, Array]:
    """The distinct values, and the index of each value among them. It is quick where they come in runs."""
    first = np.flatnonzero(begins_run(values))
    found, index = np.unique(values[first], return_inverse=True)
    return found, np.repeat(index, np.diff(first, append=len(values)))


_TO_INFO = re.compile(rb"(?:[^\t]*\t){7}([^\t\r\n]*)").match


def info_span(text: bytes, start: int) -> tuple[int, int]:
    """Where INFO lies in the record that begins at `start`."""
    match = _TO_INFO(text, start)
    assert match is not None
    return match.span(1)


def line_end(data: bytes, start: int) -> int:
    """Where the next line begins."""
    return data.find(b"\n", start) + 1 or len(data)


def last_base(pos: int, alt: str, number: int, info: bytes) -> int:
    """How far the ALT with this index reaches, by END, or by SVLEN as VCF 4.4 has it."""
    if not alt.startswith("<"):
        return pos
    end = re.search(rb"(?:^|;)END=(\d{1,12})", info)
    lengths = re.search(rb"(?:^|;)SVLEN=([^;]*)", info) if not alt.startswith("<INS") else None
    length = lengths[1].split(b",")[: number + 1][-1].lstrip(b"-")[:12] if lengths else b""
    return max(int(end[1]) if end else pos, pos + int(length) if length.isdigit() else pos)


def scan(chunk: Chunk, columns: int) -> Records:
    """Find and check the records of a chunk, of which each has at least so many columns."""
    text = chunk.text
    data = np.frombuffer(text, np.uint8)
    start = _line_starts(data)
    lines, (count, tabs) = len(start), _tabs(data, start)
    if (suspect := (count < columns - 1) | (tabs[CHROM] == 0)).any():
        is_record = ~_are_empty(text, start, suspect)
        start, tabs, count = start[is_record], tabs[:, is_record], count[is_record]
        if (short := np.flatnonzero(count < columns - 1)).size:
            fault = f"it has {count[short[0]] + 1} of the header's {columns} columns, which tabs must separate"
            raise _bad_line(text, start[short[0]], fault)
    for row in np.flatnonzero(tabs[ALT] == 64).tolist():
        at = first = start.item(row)
        tabs[:, row] = [(at := text.index(b"\t", at) + 1) - 1 - first for _ in tabs]
    if (empty := (tabs[CHROM] == 0) | (tabs[REF] - tabs[ID] == 1) | (tabs[ALT] - tabs[REF] == 1)).any():
        raise _bad_line(text, start[empty][0], "CHROM, REF or ALT is empty")
    if len(start) and not text.endswith(b"\n") and _ends_in_half_a_genotype(text[start[-1] :]):
        raise _bad_line(text, start[-1], "the file is cut off within its last genotype")
    pos = _positions(text, start + tabs[CHROM] + 1, tabs[POS] - tabs[CHROM] - 1)
    return Records(chunk, start, tabs, pos, *_chroms(text, start, tabs[CHROM]), lines)


def _ends_in_half_a_genotype(line: bytes) -> bool:
    """`0/1` cut to `0` would read as haploid, which no call on an autosome is."""
    cells = line.decode(errors="replace").split("\t")
    if len(cells) <= FORMAT + 1 or not cells[FORMAT].startswith("GT"):
        return False
    is_autosomal = (contig_named(cells[CHROM]) or "").isdigit()
    return bool(re.fullmatch(r"([\d.]+[/|])*", cells[-1]) or (is_autosomal and cells[-1].isdigit()))


def _bits(data: Array, character: str) -> Array:
    """Where a character is, with one bit for each byte, in words of 64. At least one empty word follows."""
    pieces = (data[start : start + _BYTES_IN_CACHE] for start in range(0, len(data), _BYTES_IN_CACHE))
    bits = [np.packbits(piece == ord(character), bitorder="little") for piece in pieces]
    return np.concatenate([*bits, np.zeros(16 - (len(data) + 7) // 8 % 8, np.uint8)]).view("<u8")


def _take_lowest(words: Array) -> Array:
    """Clear the lowest bit that is set in each word, and give its number, or 64 if there is none."""
    below = words - 1
    number = np.bitwise_count(below & ~words)
    words &= below
    return np.asarray(number)


def _line_starts(data: Array) -> Array:
    words, starts = _bits(data[:-1], "\n"), [np.zeros(min(len(data), 1), np.int64)]
    at = np.flatnonzero(words != 0)
    words = words[at]
    while len(at):
        starts.append(at * 64 + _take_lowest(words) + 1)
        more = np.flatnonzero(words != 0)
        at, words = at[more], words[more]
    return np.sort(np.concatenate(starts), kind="stable")


def _tabs(data: Array, start: Array) -> tuple[Array, Array]:
    """How many tabs each line has, and how far into it the first five are, with 64 for any that is further.

    A line's first 64 bytes become one word, so the work is the same however many samples follow.
    """
    words = _bits(data, "\t")
    before, following, shift = offsets(np.bitwise_count(words)), (start >> 6) + 1, (start & 63).view(np.uint64)
    window = words[following - 1] >> shift
    count = np.diff(before[following] - np.bitwise_count(window), append=before[-1])
    window |= words[following] << (64 - shift)
    return count, np.array([_take_lowest(window) for _ in range(ALT + 1)], np.int32)


def _are_empty(text: bytes, start: Array, suspect: Array) -> Array:
    empty = np.zeros(len(start), bool)
    for row in np.flatnonzero(suspect).tolist():
        empty[row] = not text[start[row] : start[row + 1] if row + 1 < len(start) else None].strip()
    return empty


def _positions(text: bytes, start: Array, width: Array) -> Array:
    """Eight digits are read as one word, and joined in pairs, fours and eights. A ninth is read on its own."""
    has_ninth = width > 8
    unused = (8 * (8 - np.minimum(width, 8))).astype(np.uint64)
    digits = (_words(text)[start + has_ninth] ^ ord("0") * _EACH_BYTE) << unused
    ninth = (np.frombuffer(text, np.uint8)[start] ^ ord("0")) * has_ninth
    odd = ((digits + 0x76 * _EACH_BYTE | digits) & 0x80 * _EACH_BYTE != 0) | (ninth > 9) | (width > 9) | (width == 0)
    digits = digits * (10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF
    digits = digits * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF
    pos = (digits * (10_000 << 32 | 1) >> 32).view(np.int64) + ninth * np.int64(10**8)
    for row in np.flatnonzero(odd).tolist():
        written = text[start[row] : start[row] + width[row]]
        if not written.strip().isdigit() or len(written) > 18:
            shown = printable(written[:40].decode(errors="replace"))
            raise _bad_line(text, start[row], f"the position {shown!r} is not a whole number")
        pos[row] = int(written)
    return np.asarray(pos)


def _chroms(text: bytes, start: Array, width: Array) -> tuple[Array, list[str]]:
    """A name is told by its first eight bytes and, if it is as long as a RefSeq accession, its last eight."""
    key = _words(text)[start] << (8 * (8 - np.minimum(width, 8))).astype(np.uint64)
    long = np.flatnonzero(width > 8)
    key[long] += _words(text)[start[long] + width[long] - 8] * _EACH_BYTE
    keys, index = distinct(key)
    example, runs = np.empty(len(keys), np.int64), np.flatnonzero(begins_run(index))
    example[index[runs]] = runs
    return index, [text[start[row] : start[row] + width[row]].decode(errors="replace") for row in example]


def _words(text: bytes) -> Array:
    """The eight bytes from each place on."""
    return np.ndarray(max(len(text) - 7, 0), "<u8", text, strides=(1,))


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little")


def _bad_line(text: bytes, at: int, fault: str) -> BadLineError:
    return BadLineError(text.count(b"\n", 0, at), fault)
