"""The fields of a form that was sent by POST. An uploaded file becomes text, as it does on the command line."""

import logging
from email import message_from_bytes
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from aloft_lookup.inputs.decoding import lines_of
from aloft_lookup.text import printable

_MAX_WARNINGS = 100


class Form(NamedTuple):
    fields: dict[str, str]
    warnings: list[str]
    """Such as that only the first sheet of a workbook was read."""


def read_form(body: bytes, content_type: str) -> Form:
    if not content_type.startswith("multipart/"):
        return Form(dict(parse_qsl(body.decode(errors="replace"))), [])
    message: Any = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    logger, warnings = logging.getLogger("aloft"), BufferingHandler(_MAX_WARNINGS)
    logger.addHandler(warnings)
    try:
        fields = {
            part.get_param("name", header="content-disposition"): _text(part)
            for part in message.walk()
            if not part.is_multipart()
        }
    finally:
        logger.removeHandler(warnings)
    return Form(fields, [record.getMessage() for record in warnings.buffer])


def _text(part: Any) -> str:
    name = printable(part.get_filename() or "the list")
    return "".join(lines_of(iter([part.get_payload(decode=True)]), name))
