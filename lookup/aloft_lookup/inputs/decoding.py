"""A user's file as lines of text: UTF-8, UTF-16, Windows-1252, or an Excel workbook."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from aloft_core.errors import InputError
from aloft_lookup.text import printable
from aloft_lookup.vcf.compression import name_of, open_binary, read_pieces

_XLSX = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_PDF = b"%PDF-"
_BYTES_TO_TELL_TEXT = 1024
_BYTES_AT_ONCE = 1 << 18


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


@contextmanager
def open_text(path: Path) -> Iterator[Iterable[str]]:
    """The lines of a file, compressed or not, or of standard input for `-`."""
    name = name_of(path)
    with open_binary(path) as file:
        pieces = read_pieces(file, name, _BYTES_AT_ONCE)
        yield lines_of((piece if isinstance(piece, bytes) else piece.text() for piece in pieces), name)


def lines_of(chunks: Iterator[bytes], name: str) -> Iterable[str]:
    """The lines of a file that comes in pieces. A workbook's rows come as lines with tabs between the cells."""
    first = next(chunks, b"")
    file = io.BufferedReader(_Chunks(chain([first], chunks)))
    if first.startswith(_XLS):
        raise InputError(f"{name} is an Excel 97 workbook, or has a password: save it as .xlsx or .csv")
    if first.startswith(_XLSX):
        return _workbook_lines(file.read(), name)
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return io.TextIOWrapper(file, "utf-16", errors="replace")
    if first.startswith(_PDF) or b"\0" in first[:_BYTES_TO_TELL_TEXT]:
        kind = "a PDF" if first.startswith(_PDF) else "neither text nor a workbook"
        raise InputError(f"{name} is {kind}: save the table as .xlsx or .csv")
    return io.TextIOWrapper(file, "utf-8-sig", errors="windows-1252")


def _workbook_lines(data: bytes, name: str) -> Iterable[str]:
    """Of the first sheet that is visible and not empty. Error values such as #N/A are kept."""
    import logging
    import warnings

    from openpyxl import load_workbook

    text = io.StringIO(newline=None)
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, never about values.
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book:
                sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
            filled = [sheet for sheet in book if sheet.sheet_state == "visible" and any(map(any, sheet.values))]
            csv.writer(text, delimiter="\t").writerows(filled[0].values if filled else ())
    except Exception as error:  # openpyxl passes on whatever the zip and XML readers raise.
        raise InputError(f"{name} is a zip file, but no workbook that can be read: {printable(str(error))}") from None
    if len(filled) > 1:
        logging.getLogger("aloft").warning(
            "Warning: %s has %d sheets, and only the first, %r, is read.", name, len(filled), filled[0].title
        )
    text.seek(0)
    return text


class _Chunks(io.RawIOBase):
    """Pieces of bytes as one file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._chunk.readinto(buffer):
            return count
        self._chunk = io.BytesIO(next(self._chunks, b""))
        return self._chunk.readinto(buffer)
