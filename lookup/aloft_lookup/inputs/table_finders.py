"""Where a table of variants begins. Without a header, only a layout that can mean one thing is read."""

import re
from functools import partial
from itertools import pairwise

from aloft_core.genes.genome import contig_named
from aloft_core.names.spelling import cleaned
from aloft_lookup.inputs.headings import POSITION_ROLES, ChosenColumns, Headings
from aloft_lookup.inputs.layout import no_layout
from aloft_lookup.inputs.sheets import ERROR_VALUE, WHOLE_LINE, Finder, Start, columns_named, is_comment
from aloft_lookup.inputs.variant_columns import has_cells, is_variant, position_in

BIM_COLUMNS = ("chrom", "id", "cm", "pos", "a1", "a2")
_ALLELE = re.compile(r"[ACGTN,]+|[-*]|<.*>", re.IGNORECASE)
_LAST_YEAR = 2100
"""A heading may be a year, but no larger number."""
_VEP_INPUT = re.compile(r"\w+\t\d+\t\d+\t[ACGT-]+/[ACGT-]+(?:\t.*)?", re.IGNORECASE)


def variant_finders(name: str, chosen: ChosenColumns, any_list: bool) -> list[Finder]:
    """The surest first. With `any_list`, text in which nothing looks like a variant is still a list."""
    refuse_table = partial(_refuse_table, name, chosen)
    refuse = partial(_refuse, name, chosen)
    if any(map(is_column_number, chosen.values())):
        return [_without_header, refuse]
    by_positions = partial(_by_position_headings, chosen)
    by_names = partial(_by_other_headings, chosen)
    if chosen:
        return [by_positions, by_names, refuse_table, partial(_by_list_heading, chosen), refuse]
    return [by_positions, _by_position, by_names, refuse_table, partial(_list, any_list), refuse]


def is_column_number(heading: str) -> bool:
    return heading.isdecimal()


def is_mistyped_position(cells: list[str]) -> bool:
    return len(cells) >= len(POSITION_ROLES) and contig_named(cells[0].strip()) is not None


def _without_header(lines: list[list[str]], _: str) -> Start | None:
    """Every line is a row."""
    return Start(0, ()) if _mostly_split(lines) else None


def _by_position_headings(chosen: ChosenColumns, lines: list[list[str]], _: str) -> Start | None:
    headers = ((index, Headings(cells, chosen)) for index, cells in enumerate(lines) if len(cells) > 1)
    return next((Start(index) for index, each in headers if each.give_positions and not each.lacking), None)


def _by_position(lines: list[list[str]], delimiter: str) -> Start | None:
    """A table without a header, whose first columns are chrom, pos, perhaps an ID, ref and alt; or a .bim."""
    layouts = {index: _position_layout(cells) for index, cells in _rows(lines)}
    fitting = [index for index, layout in layouts.items() if layout]
    # Commas and spaces are also just ways to write a variant on a line of a list.
    if not fitting or (delimiter != "\t" and 2 * len(fitting) <= len(layouts) - fitting[0]):
        return None
    first = fitting[0]
    # Under unknown headings, such as A1 and A2, the alleles could be in either order.
    has_header = delimiter != " " and any(map(_is_unknown_header, lines[:first]))
    return None if has_header else Start(first, layouts[first])


def _is_unknown_header(cells: list[str]) -> bool:
    is_wide = sum(map(bool, cells)) >= len(POSITION_ROLES)
    return is_wide and not is_mistyped_position(cells) and not any(map(ERROR_VALUE.match, cells))


def _position_layout(cells: list[str]) -> tuple[str, ...] | None:
    def are_alleles(pair: list[str]) -> bool:
        return len(pair) == 2 and all(map(_ALLELE.fullmatch, pair))

    if len(cells) == len(BIM_COLUMNS):
        _, _, centimorgans, pos, *alleles = cells
        if re.fullmatch(r"-?[\d.]+", centimorgans) and pos.isdigit() and are_alleles(alleles):
            return BIM_COLUMNS
    if len(cells) < len(POSITION_ROLES) or position_in(cells[1]) is None:
        return None
    # No ID is made of bases, so what follows two alleles is some other column.
    has_id = bool(cells[2].upper().strip("ACGT")) or not cells[2]
    if are_alleles(cells[3:5]) and (has_id or not are_alleles(cells[2:4])):
        return "chrom", "pos", "id", "ref", "alt"
    return POSITION_ROLES if are_alleles(cells[2:4]) else None


def _by_other_headings(chosen: ChosenColumns, lines: list[list[str]], delimiter: str) -> Start | None:
    """A table of names, or of copy-number calls."""

    def is_header(cells: list[str]) -> bool:
        headings = Headings(cells, chosen)
        gives_variants = (headings.give_names or headings.give_extents) and not headings.lacking
        return gives_variants and (bool(chosen) or not _is_row(cells))

    rows = [(index, cells) for index, cells in enumerate(lines) if any(cells[1:])]
    for (index, cells), (_, below) in pairwise([*rows, (0, [])]):
        # A title can hold the same words. Then the header follows it, or its words are no columns.
        are_columns = len(cells) == len(below) if delimiter == " " else _mostly_split(lines[index:])
        if are_columns and is_header(cells) and not is_header(below):
            return Start(index)
    return None


def _is_row(cells: list[str]) -> bool:
    """A row can hold a heading's word, such as the base C or the remark "variant". It is no header for that."""
    line = " ".join(cells)
    parts = [*cells, line, *re.split(r"[\s,;|]", line)]
    return any(is_variant(part) or (position_in(part) or 0) > _LAST_YEAR for part in parts)


def _by_list_heading(chosen: ChosenColumns, lines: list[list[str]], delimiter: str) -> Start | None:
    """The heading of a list of one variant a line."""
    if delimiter != WHOLE_LINE:
        return None
    for index, cells in _rows(lines):
        headings = Headings(cells, chosen)
        if (headings.give_names or columns_named(cells, "id", "name")) and not headings.lacking:
            return Start(index)
    return None


def _list(any_list: bool, lines: list[list[str]], delimiter: str) -> Start | None:
    rows = _rows(lines)
    if delimiter != WHOLE_LINE or not (any_list or any(is_variant(cells[0]) for _, cells in rows)):
        return None
    return _by_list_heading({}, lines, delimiter) or Start(rows[0][0] if rows else 0, ["variant"])


def _refuse_table(name: str, chosen: ChosenColumns, lines: list[list[str]], delimiter: str) -> None:
    """Any other table is not read as a list, where a sample or a remark could be taken for a gene."""
    rows = [cells for _, cells in _rows(lines) if sum(map(bool, cells)) > 1]
    if delimiter == " " or 2 * len(rows) <= len(_rows(lines)):
        return
    texts = [delimiter.join(cells).strip(delimiter) for cells in rows]
    if any(has_cells(text if delimiter == "\t" else cleaned(text)) for text in texts if not _VEP_INPUT.fullmatch(text)):
        raise no_layout(Headings(rows[0], chosen, name))


def _refuse(name: str, chosen: ChosenColumns, lines: list[list[str]], _: str) -> None:
    raise no_layout(Headings(next((cells for _, cells in _rows(lines)), []), chosen, name))


def _mostly_split(lines: list[list[str]]) -> bool:
    rows = [cells for cells in lines if cells and not (len(cells) == 1 and is_comment(cells[0]))]
    return 2 * sum(len(cells) > 1 for cells in rows) > len(rows)


def _rows(lines: list[list[str]]) -> list[tuple[int, list[str]]]:
    return [(index, cells) for index, cells in enumerate(lines) if cells and not is_comment(cells[0])]
