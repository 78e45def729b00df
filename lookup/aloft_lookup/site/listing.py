"""A table of stops, filtered, sorted and cut into pages as the address asks."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import urlencode

from aloft_core.errors import InputError
from aloft_core.terms import CLASSES, CONFIDENCES
from aloft_lookup.render.wording import headline
from aloft_schema.columns.scores import ScoreRow

PAGE_SIZE = 25


class Filter(NamedTuple):
    label: str
    choices: tuple[str, ...]
    of: Callable[[ScoreRow], str]


_FILTERS = {
    "prediction": Filter("Prediction", (*CLASSES, "damaging"), headline),
    "confidence": Filter("Confidence", CONFIDENCES[::-1], attrgetter("confidence")),
    "nmd": Filter("NMD", ("expected", "escapes"), lambda row: "expected" if row.nmd else "escapes"),
    "clinvar": Filter("ClinVar", ("listed", "unlisted"), lambda row: "listed" if row.clinvar else "unlisted"),
}
_ORDERS = ("position", *CLASSES)


class Listing:
    filters, orders = _FILTERS, _ORDERS

    def __init__(self, rows: list[ScoreRow], arguments: Mapping[str, str]) -> None:
        self.total = len(rows)
        self.asked = {key: arguments[key] for key in (*_FILTERS, "from", "to", "sort") if arguments.get(key)}
        for key, (_, choices, of) in _FILTERS.items():
            if wanted := self._choice(key, choices):
                rows = [row for row in rows if of(row) == wanted]
        if first := _number(arguments, "from"):
            rows = [row for row in rows if row.protein_position >= first]
        if last := _number(arguments, "to"):
            rows = [row for row in rows if row.protein_position <= last]
        if (order := self._choice("sort", _ORDERS)) in CLASSES:
            rows = sorted(rows, key=attrgetter(f"p_{order}"), reverse=True)
        self.rows = rows
        self.pages = max(-(-len(rows) // PAGE_SIZE), 1)
        self.page = min(_number(arguments, "page") or 1, self.pages)
        self.shown = rows[(self.page - 1) * PAGE_SIZE : self.page * PAGE_SIZE]

    def query(self, **more: object) -> str:
        """The end of an address that keeps the filters."""
        return f"?{urlencode(self.asked | more)}" if self.asked or more else ""

    def _choice(self, key: str, choices: tuple[str, ...]) -> str | None:
        if (wanted := self.asked.get(key)) not in (None, *choices):
            raise InputError(f"the filter {key} must be one of {', '.join(choices)}")
        return wanted


def _number(arguments: Mapping[str, str], key: str) -> int | None:
    if not (text := arguments.get(key, "").strip()):
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise InputError(f"the filter {key} must be a whole number, from 1")
    return int(text)
