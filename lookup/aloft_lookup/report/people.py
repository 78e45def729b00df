"""The people in a file, and the sex of each."""

import csv
import re
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from aloft_core.errors import InputError
from aloft_schema.io.tables import open_text, printable


class Sex(StrEnum):
    MALE = "male"
    FEMALE = "female"
    UNKNOWN = "unknown"


class Person(NamedTuple):
    number: int
    """Which of the file's samples, from 0."""
    name: str
    sex: Sex


_SEXES = {
    **dict.fromkeys(("male", "m", "man", "xy", "1"), Sex.MALE),
    **dict.fromkeys(("female", "f", "woman", "xx", "2"), Sex.FEMALE),
    **dict.fromkeys(("unknown", "u", "other", "na", "n/a", "#n/a", "nan", "0", "-9", ".", "-", "?", ""), Sex.UNKNOWN),
}
_SEX_COLUMN = re.compile(r"(?:genetic|reported|biological|chromosomal)?(?:sex|gender)")
_NAME_COLUMN = re.compile(r"(?:sample|individual|person|participant|subject|patient)(?:id|name)?|i?id|eid|name|s")
_PEDIGREE_NAME, _PEDIGREE_SEX = 1, 4


class _Layout(NamedTuple):
    rows: list[tuple[int, list[str]]]
    """Each with the number of its line."""
    name: int
    sex: int
    is_plink: bool


def people_of(samples: list[str], chosen: list[str], sex: Sex, table: Path | None) -> list[Person]:
    """The chosen samples, or all. `sex` is for those that the table does not list."""
    if twice := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(f"two samples are named {printable(twice[0])!r}: rename one with bcftools reheader")
    if absent := sorted(set(chosen) - set(samples)):
        raise InputError(f"the file has no sample {printable(absent[0])!r}: bcftools query -l lists its samples")
    sexes, wanted = read_sexes(table, samples) if table else {}, set(chosen or samples)
    return [Person(number, name, sexes.get(name, sex)) for number, name in enumerate(samples) if name in wanted]


def read_sexes(path: Path, samples: list[str]) -> dict[str, Sex]:
    """From a table with a column of samples and one of sexes, or from PLINK's .fam, .ped or .psam."""
    with open_text(path) as file:
        lines = list(file)
    folded = Counter(name.casefold() for name in samples)
    known = {name.casefold(): name for name in samples if folded[name.casefold()] == 1} | {n: n for n in samples}
    layout, sexes, codes = _layout(printable(str(path)), lines, known), dict[str, Sex](), set[str]()
    for line, cells in layout.rows:
        written, code = (cells[column] if column < len(cells) else "" for column in (layout.name, layout.sex))
        codes.add(code := re.sub(r"(?<=\d)[.,]0+$", "", code.lower()))
        if (name := _sample(written, known)) is None:
            continue
        where = f"{printable(str(path))}, line {line}"
        if code not in _SEXES:
            raise InputError(f"{where}: the sex {printable(code[:40])!r} is none of male, female, unknown, M, F, 1, 2")
        if sexes.setdefault(name, _SEXES[code]) is not _SEXES[code]:
            raise InputError(f"{where}: {printable(name)} is {_SEXES[code]} here, and {sexes[name]} further up")
    if {"0", "1"} <= codes and "2" not in codes and not layout.is_plink:
        raise InputError(f"{printable(str(path))} gives sex as 0 and 1, which can mean either: write male and female")
    if not sexes:
        raise InputError(f"{printable(str(path))} names none of the file's samples")
    return sexes


def _sample(cell: str, known: dict[str, str]) -> str | None:
    return known.get(cell, known.get(cell.casefold()))


def _layout(name: str, lines: list[str], known: dict[str, str]) -> _Layout:
    readings = [_rows(lines, delimiter) for delimiter in "\t,;| "]
    for rows in readings:
        for index, (_, cells) in enumerate(rows):
            heads = [re.sub(r"\(.*\)|[\W_]", "", cell).lower() for cell in cells]
            sex = [column for column, head in enumerate(heads) if _SEX_COLUMN.fullmatch(head)]
            names = [column for column, head in enumerate(heads) if _NAME_COLUMN.fullmatch(head)]
            if sex and names and (below := rows[index + 1 :]):
                held = Counter(n for _, row in below for n in names if n < len(row) and _sample(row[n], known))
                # A title can hold both words too, but then no sample stands below the one for samples.
                if held and not _is_header(below[0][1]):
                    sex.sort(key=lambda column: "gender" in heads[column])
                    return _Layout(below, held.most_common(1)[0][0], sex[0], "iid" in heads)
    for rows in readings:
        rows = [(line, cells) for line, cells in rows if not cells[0].startswith("#")]
        if len(widths := {len(cells) for _, cells in rows}) == 1 and (min(widths) == 2 or min(widths) >= 6):
            layout = _Layout(rows, 0, 1, False) if widths == {2} else _Layout(rows, _PEDIGREE_NAME, _PEDIGREE_SEX, True)
            # Under a heading of another name, 1 and 2 could be case and control.
            if rows[0][1][layout.sex].lower() in _SEXES:
                return layout
    raise InputError(f"{name} needs a column named sample, with the file's samples in it, and one named sex")


def _is_header(cells: list[str]) -> bool:
    return any(_SEX_COLUMN.fullmatch(cell.lower()) for cell in cells)


def _rows(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(
        map(str.rstrip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader if any(map(str.strip, cells))]
    except csv.Error:
        return []
