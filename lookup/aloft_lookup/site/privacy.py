"""A variant that someone looks up may be a patient's. It goes to no other site, and into no log."""

import logging
import os
import re
from collections.abc import Awaitable, Callable
from importlib import import_module
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

Send = Callable[[dict[str, Any]], Awaitable[None]]

PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'",
    "Cache-Control": "private, no-cache",
}
"""The site's own pages run no script, and the browser may fetch nothing for them from elsewhere."""

_HEADERS_OF_EVERY_RESPONSE = [
    (b"referrer-policy", b"no-referrer"),
    (b"x-dns-prefetch-control", b"off"),
    (b"x-content-type-options", b"nosniff"),
]


def with_privacy_headers(send: Send) -> Send:
    async def with_headers(message: dict[str, Any]) -> None:
        if message["type"] == "http.response.start":
            message = message | {"headers": [*message.get("headers", []), *_HEADERS_OF_EVERY_RESPONSE]}
        await send(message)

    return with_headers


class AllowedHosts:
    """The host names that a site on loopback answers to.

    This prevents DNS rebinding, in which a web page reads the site by pointing its own host name at 127.0.0.1.
    """

    def __init__(self) -> None:
        self.names = {"localhost", *os.environ.get("ALOFT_HOSTS", "").lower().replace(",", " ").split()}

    def allow(self, scope: dict[str, Any]) -> bool:
        server = _ip_address_or_none((scope.get("server") or ("",))[0])
        if "*" in self.names or not (server and server.is_loopback):
            return True
        host = dict(scope["headers"]).get(b"host", b"localhost").decode("latin-1").lower()
        name = re.sub(r":\d*$", "", host).strip("[]").removesuffix(".")
        return name in self.names or name.endswith(".localhost") or _ip_address_or_none(name) is not None


def _ip_address_or_none(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def keep_queries_out_of_logs() -> None:
    """For plain `datasette`, which logs each address, and prints every local variable of a request that fails."""
    logging.getLogger("uvicorn.access").addFilter(_redact_query)
    vars(import_module("datasette.handle_exception"))["rich"] = None


def _redact_query(record: logging.LogRecord) -> bool:
    """Log only the first two path segments: the kind of page, and its assembly or table."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            re.sub(r"^((?:/[^/?]*){1,2}+).+", r"\1...", each) if isinstance(each, str) else each for each in record.args
        )
    return True
