"""The one reader of users' tables: variant lists, five-column files, MAFs and labels, however they were saved."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aloft_core.consequence.variants import Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly, contig_named

if TYPE_CHECKING:
    from _csv import Reader

VARIANT_COLUMNS = ("chrom", "pos", "ref", "alt")
OTHER_ALLELE, BUILD = "Tumor_Seq_Allele1", "NCBI_Build"
"""Columns of a MAF. The first is the ALT where Tumor_Seq_Allele2 repeats REF."""
_SPELLINGS = {
    "chrom": ("chrom", "chromosome", "chr", "contig"),
    "pos": ("pos", "position", "startposition", "start"),
    "ref": ("ref", "referenceallele", "refallele", "reference"),
    "alt": ("alt", "tumorseqallele2", "alternateallele", "altallele", "alternate", "alternativeallele"),
}
_WITHOUT_HEADER = (("chrom", "pos", "id", "ref", "alt"), VARIANT_COLUMNS)
_DELIMITERS = "\t,;| "
_LINES_ABOVE_HEADER = 100
_POSITION = re.compile(r"(\d{1,12})(?:[.,]0{1,2})?|(\d{1,3}(?:[,.'\s]\d{3}){1,3})")
_ALLELE = re.compile(r"[ACGTN,]+|[-*.]|<.*>", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
"""A spreadsheet's error in the first column, such as #NAME?, does not make its row a comment."""
_CONTIG = re.compile(rb"^##contig=<(?=(?:.*,)?\s*ID=([^,>\s]+))(?:.*,)?\s*length=(\d{1,18})\b", re.MULTILINE)
_PARTLY_QUOTED = re.compile(r'(?<![^\t])"[^"\t\n]*+" *+[^"\s][^\t\r\n]*')
"""A cell between tabs, such as `"big" deal`, whose quotes are its own."""
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

csv.field_size_limit(1 << 24)  # Room for the allele of a large deletion.


class NotATableError(InputError):
    """No line names the columns of a variant, or holds one."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@contextmanager
def open_text(path: Path) -> Iterator[Iterable[str]]:
    """The lines of a file, compressed or not, or of standard input for `-`. Bytes that are not UTF-8 pass through."""
    from xopen import xopen

    from aloft_schema.io.damage import GZIP_DAMAGE

    try:
        with xopen(sys.stdin.buffer if str(path) == "-" else path, "rb", threads=0) as file:
            yield io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape")
    except GZIP_DAMAGE as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from None


class Table:
    """A table with a variant in each row. It is read once, as a stream.

    The header is the first line that names the four columns of a variant, whatever separates them. A table without
    one has `chrom pos id ref alt` or `chrom pos ref alt` as its first columns.
    """

    def __init__(self, lines: Iterable[str], name: str = "the input") -> None:
        self.name = name
        self.preamble: list[str] = []
        """The lines above the header: comments, a title, empty rows."""
        lines, uncommented = iter(lines), 0
        for line in lines:
            if self._take_as_header(line):
                break
            self.preamble.append(line)
            if (uncommented := uncommented + (not line.startswith("#"))) == _LINES_ABOVE_HEADER:
                break
        self.has_header = hasattr(self, "columns")
        self._lines = lines if self.has_header else chain(self._from_first_variant(), lines)
        found = variant_columns(self.columns, name)
        assert found is not None
        self.chrom_column, self._variant = found[0], itemgetter(*found)
        self._other_allele, self._build = self.columns_named(OTHER_ALLELE), self.columns_named(BUILD)

    def columns_named(self, *names: str) -> list[int]:
        return columns_named(self.columns, *names)

    def __iter__(self) -> Iterator[Row]:
        """The rows that are neither empty nor comments, padded to the width of the header."""
        above, width = len(self.preamble) + self.has_header, len(self.columns)
        rows, read = _split(self._lines, self.delimiter), 0
        try:
            for cells in rows:
                if rows.line_num > read + 1 and any("\n" in cell and "\t" in cell for cell in cells):
                    raise InputError(f"{self.name}, line {above + read + 1}: a cell opens a quote, and never closes it")
                read = rows.line_num
                if any(map(str.strip, cells)) and not self._is_comment(cells):
                    yield Row(above + rows.line_num, cells + [""] * (width - len(cells)))
        except csv.Error as error:
            raise InputError(f"{self.name}, line {above + rows.line_num}: {error}") from None

    def variant(self, row: Row) -> Variant:
        chrom, pos, ref, alt = map(str.strip, self._variant(row.cells))
        if alt == ref and self._other_allele:
            alt = row.cells[self._other_allele[0]].strip()
        if (position := position_in(pos)) is None:
            raise InputError(
                f"{self.name}, line {row.line}: the position {printable(pos[:40])!r} is not a whole number"
            )
        if not (chrom and ref and alt):
            raise InputError(
                f"{self.name}, line {row.line}: the chromosome or an allele is empty (write - for no bases)"
            )
        return Variant.spelled(chrom_in(chrom), position, ref, alt)

    def check_assembly(self, assembly: Assembly, row: Row | None = None) -> None:
        """Refuse a VCF whose contig lines, or a row whose NCBI_Build, says that it is on the other assembly."""
        other = assembly.other
        if row:
            is_other = any(assembly_of_build(row.cells[column]) is other for column in self._build)
        else:
            lengths = contig_lengths("".join(self.preamble).encode(errors="replace"))
            stated = {(contig_named(name), length) for name, length in lengths.items()}
            is_other = bool(stated & (other.lengths.items() - assembly.lengths.items()))
        if is_other:
            raise InputError(f"{self.name} says that it is on {other}, not {assembly}: name the assembly {other}")

    def _is_comment(self, cells: list[str]) -> bool:
        """A sample or an ID may begin with #, so a row is a comment only if it has no position, or # is on CHROM."""
        if not _COMMENT.match(cells[0]):
            return False
        return not self.chrom_column or len(cells) < len(self.columns) or not position_in(self._variant(cells)[1])

    def _take_as_header(self, line: str) -> bool:
        for delimiter in _DELIMITERS if not line.startswith("##") else "":
            cells = _cells(line, delimiter)
            if variant_columns(cells, self.name):
                self.columns, self.delimiter = cells, delimiter
                return True
        return False

    def _from_first_variant(self) -> list[str]:
        for number, line in enumerate(self.preamble):
            for delimiter in _DELIMITERS if not line.startswith("#") else "":
                cells = [cell.strip() for cell in _cells(line, delimiter)]
                if columns := _columns_holding(cells):
                    self.columns = [*columns, *(f"column_{n + 1}" for n in range(len(columns), len(cells)))]
                    # A row above it that is mistyped is still a row, and no title.
                    begins = (contig_named(above.partition(delimiter)[0].strip('" ')) for above in self.preamble)
                    number = next((index for index, contig in enumerate(islice(begins, number)) if contig), number)
                    self.delimiter, rest = delimiter, self.preamble[number:]
                    del self.preamble[number:]
                    return rest
        raise NotATableError(f"{self.name} has no header that names the columns {', '.join(VARIANT_COLUMNS)}")


def columns_named(columns: list[str], *names: str) -> list[int]:
    """The columns with these names, in any letter case and with any punctuation."""
    plain = list(map(_plain, columns))
    return [index for name in map(_plain, names) for index, column in enumerate(plain) if column == name]


def variant_columns(columns: list[str], table: str) -> list[int] | None:
    """Which columns hold chrom, pos, ref and alt, if all are there."""
    found = [columns_named(columns, *_SPELLINGS[name]) for name in VARIANT_COLUMNS]
    if not all(found):
        return None
    if twice := [name for name in VARIANT_COLUMNS if len(columns_named(columns, name)) > 1]:
        raise InputError(f"{table} has two columns named {twice[0]}")
    return [indices[0] for indices in found]


@lru_cache(maxsize=4096)
def chrom_in(cell: str) -> str:
    """A chromosome's name, even from a column that was saved as decimal numbers."""
    return re.sub(r"^(\d\d?)[.,]0+$", r"\1", cell.strip())


def position_in(cell: str) -> int | None:
    """A whole number, as it is typed or as a spreadsheet shows it."""
    match = _POSITION.fullmatch(cell)
    return int(match[1] or re.sub(r"\D", "", match[2])) if match else None


def contig_lengths(meta: bytes) -> dict[str, int]:
    """Of the contigs whose line in a VCF's header states one."""
    return {name.decode(errors="replace"): int(length) for name, length in _CONTIG.findall(meta)}


def assembly_of_build(cell: str) -> Assembly | None:
    """What a MAF's NCBI_Build names, or None if it is left empty."""
    build = re.split("[.,]", cell.strip())[0]
    return None if build in ("", "NA") else Assembly.named({"37": "GRCh37", "38": "GRCh38"}.get(build, build))


def _columns_holding(cells: list[str]) -> tuple[str, ...] | None:
    if len(cells) >= len(VARIANT_COLUMNS) and _POSITION.fullmatch(cells[1]):
        # No ID is made of bases, so what follows two alleles is some other column.
        for columns in _WITHOUT_HEADER[:: 1 if cells[2].upper().strip("ACGT") or not cells[2] else -1]:
            alleles = list(islice(cells, len(columns) - 2, len(columns)))
            if len(alleles) == 2 and all(map(_ALLELE.fullmatch, alleles)) and "." not in alleles:
                return columns
    return None


def _split(lines: Iterable[str], delimiter: str) -> "Reader":
    if delimiter == "\t":
        lines = (_PARTLY_QUOTED.sub(_quoted, line) if '"' in line else line for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=delimiter != "\t")


def _quoted(cell: re.Match[str]) -> str:
    return '"' + cell[0].replace('"', '""') + '"'


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(_split([line], delimiter), [])
    except csv.Error:
        return []


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break a line."""
    return _CONTROL.sub(" ", text)


def as_cell(text: str) -> str:
    """A user's text for a cell of a TSV, so that a spreadsheet will not run it as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@", '"')) else text
