"""A variant that someone looks up may be a patient's. It goes to no other site, and into no log."""

import logging
import re
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

Send = Callable[[dict[str, Any]], Awaitable[None]]

PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'",
    "Cache-Control": "private, no-cache",
}
"""The site's own pages run no script, and the browser may fetch nothing for them from elsewhere."""

_EVERY_HEADER = [
    (b"referrer-policy", b"no-referrer"),
    (b"x-dns-prefetch-control", b"off"),
    (b"x-content-type-options", b"nosniff"),
]


def discreet(send: Send) -> Send:
    async def with_headers(message: dict[str, Any]) -> None:
        if message["type"] == "http.response.start":
            message = message | {"headers": [*message.get("headers", []), *_EVERY_HEADER]}
        await send(message)

    return with_headers


def keep_queries_out_of_logs() -> None:
    """For plain `datasette`, which logs each address, and prints every local variable of a request that fails."""
    logging.getLogger("uvicorn.access").addFilter(_without_query)
    vars(import_module("datasette.handle_exception"))["rich"] = None


def _without_query(record: logging.LogRecord) -> bool:
    """Keep two steps of the path, which tell the kind of page and its assembly or table."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            re.sub(r"^((?:/[^/?]*){1,2}+).+", r"\1...", each) if isinstance(each, str) else each for each in record.args
        )
    return True
