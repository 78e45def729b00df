"""One request for a page, and its reply. A page is a plain function from one to the other, with no server in it."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly
from aloft_core.statuses import Status
from aloft_lookup.api import Lookup
from aloft_lookup.outputs import html
from aloft_lookup.outputs.card import read_on
from aloft_lookup.resolve import change_names
from aloft_lookup.resolve.answers import Answer
from aloft_lookup.resolve.reasons import in_words, notes_in_words
from aloft_lookup.site import classes
from aloft_lookup.site.links import Links
from aloft_lookup.site.listing import nmd_word

_CHOOSE = "choose"
"""A page has a menu of assemblies, and no options."""
STATUS_WORDS = {
    Status.NOT_LOF: "not truncating",
    Status.NOT_COVERED: "not covered",
    Status.REF_MISMATCH: "wrong REF",
    Status.UNSUPPORTED: "not assessed",
    Status.INVALID: "invalid",
}


def reason_on_a_page(answer: Answer) -> str:
    return in_words(answer.why, _CHOOSE)


def note_on_a_page(answer: Answer) -> str:
    return notes_in_words(answer.notes, _CHOOSE)


# In a folder of their own, since Datasette lets a plugin's `templates` replace its own.
_TEMPLATES = html.templates(Path(__file__).with_name("templates") / "aloft")
_TEMPLATES.globals |= {
    "STATUS_WORDS": STATUS_WORDS,
    "classes": classes,
    "nmd_word": nmd_word,
    "change_names": change_names,
}
_TEMPLATES.filters |= {"reason": reason_on_a_page, "note": note_on_a_page, "read_on": read_on}


class Reply(NamedTuple):
    body: str
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: Mapping[str, str] = {}

    @classmethod
    def json(cls, content: object, status: int = 200) -> "Reply":
        return cls(json.dumps(content), status, "application/json; charset=utf-8")

    @classmethod
    def download(cls, name: str, lines: Iterable[str]) -> "Reply":
        filename = re.sub(r"[^A-Za-z0-9.-]+", "_", name)[:80]
        headers = {"Content-Disposition": f'attachment; filename="{filename}.tsv"'}
        return cls("".join(f"{line}\n" for line in lines), 200, "text/tab-separated-values; charset=utf-8", headers)


class PageRequest(NamedTuple):
    lookups: Mapping[str, Lookup]
    """For each assembly that the visitor may see."""
    links: Links
    origin: str
    """The scheme and host by which the visitor knows the site."""
    databases: Mapping[str, str]
    """The URL of Datasette's page for each database: by assembly for a release, and else by name."""
    name: str
    """The variant, gene, transcript or region in the address."""
    arguments: Mapping[str, str]
    format: str
    """html, json or tsv."""

    @property
    def lookup(self) -> Lookup:
        return self.lookups[self.links.assembly]

    def is_mane_select(self, transcript: str) -> bool:
        return transcript in _mane_select(self.lookup)

    def on(self, name: str) -> "PageRequest":
        """The same request, for the assembly of this name."""
        if (assembly := Assembly.named(name[:40])) not in self.lookups:
            raise InputError(f"this site has no release of {assembly}, only of {self.links.assembly}")
        return self._replace(links=self.links.on(assembly.value))

    def html(self, template: str, status: int = 200, **context: Any) -> Reply:
        page = _TEMPLATES.get_template(f"{template}.html")
        return Reply(
            page.render(
                {"request": self, "links": self.links, "manifest": self.lookup.release.manifest, "query": ""} | context
            ),
            status,
        )

    def redirect(self, address: str) -> Reply:
        """To another page, in the same format."""
        path, mark, query = address.partition("?")
        extension = "" if self.format == "html" else f".{self.format}"
        return Reply("", 302, headers={"Location": path + extension + mark + query})

    def error_reply(
        self, reason: object, status: int, query: str = "", suggestions: Mapping[str, str] | None = None
    ) -> Reply:
        """`suggestions` are links to what the user may have meant, by their text."""
        if self.format == "html":
            return self.html("error", status, reason=str(reason), query=query, suggestions=suggestions or {})
        return Reply.json(
            {"ok": False, "error": str(reason), "status": status, "suggestions": suggestions or {}}, status
        )


@lru_cache(maxsize=len(Assembly))
def _mane_select(lookup: Lookup) -> frozenset[str]:
    return frozenset(
        name for (name,) in lookup.release.query("SELECT transcript FROM transcripts WHERE mane = 'select'")
    )
