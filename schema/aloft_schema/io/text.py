"""Users' text, made safe to show."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break a line."""
    return _CONTROL.sub(" ", text)


def as_cell(text: str) -> str:
    """A user's text for a cell of a TSV, so that a spreadsheet will not run it as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@", '"')) else text
