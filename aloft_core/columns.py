"""The description of a column, from which SQL, headers, pages and the manual are all made."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: type
    meaning: str
    group: str = ""
