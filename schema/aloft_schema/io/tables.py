"""A table or list of variants: a lab's sheet, a MAF, a VCF's first columns, PLINK's .bim, or one variant a line."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, pairwise

from aloft_core.consequence.variants import Allele, Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly, contig_named
from aloft_schema.io.decoding import open_text
from aloft_schema.io.sheets import (
    ERROR_VALUE,
    WHOLE_LINE,
    Row,
    Sheet,
    Start,
    by_header,
    columns_named,
    is_comment,
    whole_line,
)
from aloft_schema.io.stated_assembly import BUILD_HEADINGS, assembly_of_build, assembly_of_header, contig_lengths
from aloft_schema.io.text import printable
from aloft_schema.io.variant_columns import (
    CODING_HEADINGS,
    GENE_HEADINGS,
    POSITION_HEADINGS,
    PROTEIN_HEADINGS,
    VARIANT_HEADINGS,
    Content,
    NameColumns,
    PositionColumns,
    content_of,
    is_variant,
    position_in,
)

__all__ = [
    "NEEDED_COLUMNS",
    "Row",
    "RowQueries",
    "Table",
    "assembly_of_build",
    "contig_lengths",
    "open_text",
    "printable",
]

_BIM = ("chrom", "id", "cm", "pos", "a1", "a2")
_ALLELE = re.compile(r"[ACGTN,]+|[-*]|<.*>", re.IGNORECASE)
_NAME_HEADINGS = (*VARIANT_HEADINGS, *CODING_HEADINGS, *PROTEIN_HEADINGS, *GENE_HEADINGS)
_SAMPLED_ROWS = 100
NEEDED_COLUMNS = f"the columns {', '.join(POSITION_HEADINGS)}, a column of variants' names, or gene and cDNA columns"


RowQueries = list[Allele | str] | InputError
"""The variants of a row or their names, or else why it has none."""


class Table(Sheet):
    """Its variants are given by position (`positions`), or else by name (`names`)."""

    def __init__(self, lines: Iterable[str], name: str = "the input", *, any_list: bool = False) -> None:
        """With `any_list`, text in which nothing looks like a variant is still a list of queries."""
        finders = by_header(*POSITION_HEADINGS.values()), _by_position, _by_name_heading, _by_names_held
        super().__init__(lines, name, *finders, _any_list if any_list else _list, needs=NEEDED_COLUMNS)
        self.is_bim = tuple(self.columns[: len(_BIM)]) == _BIM
        """PLINK does not say which allele is REF. It is read as A2, until the sequence settles it."""
        self.positions = PositionColumns(0, 3, 5, 4) if self.is_bim else PositionColumns.find(self.columns, name)
        self.builds = self.columns_named(*BUILD_HEADINGS)[:1]
        self._rows = super().__iter__()
        self._first = list(islice(self._rows, _SAMPLED_ROWS))
        self.names = NameColumns([0], None, None, None)
        if not self.positions and self.delimiter != WHOLE_LINE:
            sample = [[cell.strip() for cell in row.cells] for row in self._first]
            self.names = NameColumns.find(self.columns, sample) or self.names
        self._pasted = [row for number, line in enumerate(self.preamble, 1) if (row := self._as_row(number, line))]
        for row in reversed(self._pasted):
            del self.preamble[row.line - 1]

    def __iter__(self) -> Iterator[Row]:
        """Variants that were pasted above the header are rows too."""
        return chain(self._pasted, self._first, self._rows)

    def queries(self, row: Row) -> RowQueries:
        try:
            if self.positions:
                return [self.positions.variant(row.cells)]
            if names := self.names.queries(row.cells):
                return [*names]
            raise InputError("the row has no variant")
        except InputError as error:
            # The lines of a list need not all be written in the same way.
            text = (" " if self.delimiter == "\t" else self.delimiter).join(filter(None, map(str.strip, row.cells)))
            return [text] if content_of(text) in (Content.NAME, Content.PROTEIN_NAME) else error.with_traceback(None)

    def variant(self, row: Row) -> Variant:
        """The variant of a row that must give one by position."""
        fault = queries = self.queries(row)
        if isinstance(queries, list):
            if variant := Variant.parse(queries[0]) if isinstance(queries[0], str) else Variant._make(queries[0][:4]):
                return variant
            fault = InputError("give the variant by its chromosome, position and alleles")
        raise InputError(f"{self.name}, line {row.line}: {fault}")

    def own_cells(self, row: Row) -> dict[str, str]:
        """By the names of their columns. There are none if the rows hold nothing but their variants, or are a VCF's."""
        return dict(zip(self._own_columns, row.cells, strict=False))

    @cached_property
    def _own_columns(self) -> list[str]:
        used = self.positions.used if self.positions else set(self.names.names)
        if len(used) == len(self.columns) or self.columns[:2] == ["#CHROM", "POS"]:
            return []
        names = [column.strip() for column in self.columns]
        return [name if name and name not in names[:n] else f"column_{n + 1}" for n, name in enumerate(names)]

    def stated_assembly(self, row: Row | None = None) -> Assembly | None:
        """What a row's build column says, or without a row, what the comments above the table do."""
        if row is None:
            return assembly_of_header("".join(self.preamble))
        try:
            return assembly_of_build(row.cells[self.builds[0]]) if self.builds else None
        except InputError as error:
            raise InputError(f"{self.name}, line {row.line}: {error}") from None

    def check_assembly(self, assembly: Assembly, row: Row | None = None) -> None:
        """Refuse a table, or a row of it, that says that it is on the other assembly."""
        if (other := self.stated_assembly(row)) is assembly.other:
            raise InputError(f"{self.name} says that it is on {other}, not {assembly}: name the assembly {other}")

    def _is_comment(self, cells: list[str]) -> bool:
        """A sample or an ID may begin with #, so a row is a comment only if it holds no variant after that."""
        if not is_comment(cells[0]):
            return False
        if not self.positions:
            return not any(map(is_variant, cells[1:]))
        return not self.positions.chrom or len(cells) < len(self.columns) or not position_in(cells[self.positions.pos])

    def _as_row(self, number: int, line: str) -> Row | None:
        """A line above the table, unless it is a comment or a title."""
        cells = self.cells_of(line)
        if is_comment(line) or not cells:
            return None
        is_mistyped = len(cells) > 3 and contig_named(cells[0].strip()) is not None
        if not (is_mistyped or any(is_variant(cell) or ERROR_VALUE.match(cell) for cell in [whole_line(line), *cells])):
            return None
        if not self.positions and not any(cells[1:]):
            cells = [""] * self.names.names[0] + cells[:1]
        return Row(number, cells + [""] * (len(self.columns) - len(cells)))


def _by_position(lines: list[list[str]], delimiter: str) -> Start | None:
    """A table without a header, whose first columns are chrom, pos, perhaps an ID, ref and alt; or a .bim."""
    layouts = {index: _position_layout(cells) for index, cells in _rows(lines)}
    fitting = [index for index, layout in layouts.items() if layout]
    # Commas and spaces are also just ways to write a variant on a line of a list.
    if fitting and (delimiter == "\t" or 2 * len(fitting) > len(layouts) - fitting[0]):
        return Start(fitting[0], layouts[fitting[0]])
    return None


def _position_layout(cells: list[str]) -> tuple[str, ...] | None:
    def are_alleles(pair: list[str]) -> bool:
        return len(pair) == 2 and all(map(_ALLELE.fullmatch, pair))

    if (
        len(cells) == len(_BIM)
        and re.fullmatch(r"-?[\d.]+", cells[2])
        and cells[3].isdigit()
        and are_alleles(cells[4:])
    ):
        return _BIM
    if len(cells) < len(POSITION_HEADINGS) or position_in(cells[1]) is None:
        return None
    # No ID is made of bases, so what follows two alleles is some other column.
    has_id = bool(cells[2].upper().strip("ACGT")) or not cells[2]
    if are_alleles(cells[3:5]) and (has_id or not are_alleles(cells[2:4])):
        return "chrom", "pos", "id", "ref", "alt"
    return tuple(POSITION_HEADINGS) if are_alleles(cells[2:4]) else None


def _by_name_heading(lines: list[list[str]], delimiter: str) -> Start | None:
    """A table of several columns, under a header with a word such as Variant or Gene."""

    def is_header(cells: list[str]) -> bool:
        return bool(columns_named(cells, *_NAME_HEADINGS)) and not any(map(is_variant, [*cells, " ".join(cells)]))

    rows = [(index, cells) for index, cells in enumerate(lines) if len(cells) > 1]
    for (index, cells), (_, below) in pairwise([*rows, (0, [])]):
        # A title can hold the same words. Then the header follows it, or its words are no columns.
        are_columns = len(cells) == len(below) if delimiter == " " else below or not any(lines[index + 1 :])
        if is_header(cells) and are_columns and not is_header(below) and NameColumns.find(cells, lines[index + 1 :]):
            return Start(index)
    return None


def _by_names_held(lines: list[list[str]], delimiter: str) -> Start | None:
    """A table of several columns with names in one of them, under any header or none."""
    rows = [(index, cells) for index, cells in enumerate(lines) if len(cells) > 1]
    named = [(index, cells) for index, cells in rows if any(map(is_variant, cells))]
    if delimiter == " " or not named or 2 * len(rows) <= sum(at >= rows[0][0] for at, _ in _rows(lines)):
        return None
    # Under headings that we do not know, the header is the fullest line above the first name.
    first, cells = named[0]
    column = next(index for index, cell in enumerate(cells) if is_variant(cell))
    above = [
        (sum(map(bool, row)), -index)
        for index, row in rows
        if index < first and any(row[column : column + 1]) and not any(map(ERROR_VALUE.match, row))
    ]
    if above and max(above)[0] > 1:
        return Start(-max(above)[1])
    # Without a header, a change stands to the right of its gene.
    if content_of(cells[column]) in (Content.CODING, Content.PROTEIN):
        gene = [index for index in range(column) if content_of(cells[index]) is None][-1:]
        return Start(first, ["gene" if index in gene else f"column_{index + 1}" for index in range(column)])
    return Start(first, ()) if any(any(row[:column] + row[column + 1 :]) for _, row in named) else None


def _list(lines: list[list[str]], delimiter: str) -> Start | None:
    is_list = any(is_variant(cells[0]) for _, cells in _rows(lines))
    return _any_list(lines, delimiter) if is_list else None


def _any_list(lines: list[list[str]], delimiter: str) -> Start | None:
    if delimiter != WHOLE_LINE:
        return None
    headings = (*VARIANT_HEADINGS, *CODING_HEADINGS, "id", "name")
    headers = (Start(index) for index, cells in _rows(lines) if columns_named(cells, *headings))
    return next(headers, Start(next((index for index, _ in _rows(lines)), 0), ["variant"]))


def _rows(lines: list[list[str]]) -> list[tuple[int, list[str]]]:
    return [(index, cells) for index, cells in enumerate(lines) if cells and not is_comment(cells[0])]
