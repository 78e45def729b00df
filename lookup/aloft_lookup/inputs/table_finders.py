"""Where a table of variants begins, and what its columns are if it has no header."""

import re
from itertools import pairwise

from aloft_lookup.inputs.copy_number_columns import EXTENT_HEADINGS, CopyNumberColumns
from aloft_lookup.inputs.sheets import (
    ERROR_VALUE,
    WHOLE_LINE,
    Finder,
    Start,
    by_header,
    columns_named,
    is_comment,
)
from aloft_lookup.inputs.variant_columns import (
    CODING_HEADINGS,
    GENE_HEADINGS,
    POSITION_HEADINGS,
    PROTEIN_HEADINGS,
    VARIANT_HEADINGS,
    Content,
    NameColumns,
    content_of,
    is_variant,
    position_in,
)

BIM_COLUMNS = ("chrom", "id", "cm", "pos", "a1", "a2")
_ALLELE = re.compile(r"[ACGTN,]+|[-*]|<.*>", re.IGNORECASE)
_NAME_HEADINGS = (*VARIANT_HEADINGS, *CODING_HEADINGS, *PROTEIN_HEADINGS, *GENE_HEADINGS)


def variant_finders(any_list: bool) -> list[Finder]:
    """The surest first. With `any_list`, text in which nothing looks like a variant is still a list."""
    tables = [by_header(*POSITION_HEADINGS.values()), _by_position, _by_extent, _by_name_heading, _by_names_held]
    return [*tables, _any_list if any_list else _list]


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

    if len(cells) == len(BIM_COLUMNS):
        _, _, centimorgans, pos, *alleles = cells
        if re.fullmatch(r"-?[\d.]+", centimorgans) and pos.isdigit() and are_alleles(alleles):
            return BIM_COLUMNS
    if len(cells) < len(POSITION_HEADINGS) or position_in(cells[1]) is None:
        return None
    # No ID is made of bases, so what follows two alleles is some other column.
    has_id = bool(cells[2].upper().strip("ACGT")) or not cells[2]
    if are_alleles(cells[3:5]) and (has_id or not are_alleles(cells[2:4])):
        return "chrom", "pos", "id", "ref", "alt"
    return tuple(POSITION_HEADINGS) if are_alleles(cells[2:4]) else None


def _by_extent(lines: list[list[str]], delimiter: str) -> Start | None:
    """A table of copy-number calls."""
    start = by_header(*EXTENT_HEADINGS)(lines, delimiter)
    return start if start and CopyNumberColumns.find(lines[start.line], lines[start.line + 1 :]) else None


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
    if delimiter == " " or not named:
        return None
    lines_of_table = sum(index >= rows[0][0] for index, _ in _rows(lines))
    if 2 * len(rows) <= lines_of_table:
        return None
    first, cells = named[0]
    column = next(index for index, cell in enumerate(cells) if is_variant(cell))
    if (header := _unknown_header(lines[:first], column)) is not None:
        return Start(header)
    # Without a header, a change stands to the right of its gene.
    if content_of(cells[column]) in (Content.CODING, Content.PROTEIN):
        gene = max((index for index in range(column) if content_of(cells[index]) is None), default=None)
        return Start(first, ["gene" if index == gene else f"column_{index + 1}" for index in range(column)])
    has_other_cells = any(any(row[:column] + row[column + 1 :]) for _, row in named)
    return Start(first, ()) if has_other_cells else None


def _unknown_header(above: list[list[str]], column: int) -> int | None:
    """The fullest of the lines above the first name, if it has a heading for that column and another."""
    filled = {
        index: sum(map(bool, cells))
        for index, cells in enumerate(above)
        if column < len(cells) and cells[column] and not any(map(ERROR_VALUE.match, cells))
    }
    return max((index for index in filled if filled[index] > 1), key=filled.__getitem__, default=None)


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
