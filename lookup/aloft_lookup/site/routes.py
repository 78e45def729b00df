"""Where the pages meet Datasette: their addresses, who may see them, and the workers that make them."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from datasette import Forbidden, Response
from datasette.utils import StartupError
from datasette.utils.asgi import asgi_static
from markupsafe import Markup

from aloft_core.consequence.variants import Variant
from aloft_core.errors import InputError, ReleaseError
from aloft_core.genes.genome import Assembly
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.render.html import STYLE_SHEET
from aloft_lookup.site import privacy
from aloft_lookup.site.database import ReleaseDatabase
from aloft_lookup.site.home import examples, home_page
from aloft_lookup.site.links import Links
from aloft_lookup.site.pasted import LARGEST_BODY, TOO_LARGE, Scorer, paste_page
from aloft_lookup.site.search import search_page
from aloft_lookup.site.stop_pages import gene_page, region_page, transcript_page
from aloft_lookup.site.table_views import without_scans
from aloft_lookup.site.variant_page import variant_page
from aloft_lookup.site.visits import Reply, Visit
from aloft_schema.release.reader import Release

Page = Callable[[Visit], Reply]

_NAMED = r"/(?P<assembly>(?i:GRCh3[78]|hg19|hg38))/(?P<name>.+?)"
_ANY_FORM = r"(\.(?P<form>json|tsv))?$"
_PASTE = rf"/list{_ANY_FORM}"
_PAGES: dict[str, Page] = {
    r"/(releases\.(?P<form>json))?$": home_page,
    rf"/search{_ANY_FORM}": search_page,
    rf"/variant{_NAMED}{_ANY_FORM}": variant_page,
    rf"/gene{_NAMED}{_ANY_FORM}": gene_page,
    rf"/transcript{_NAMED}{_ANY_FORM}": transcript_page,
    rf"/region{_NAMED}{_ANY_FORM}": region_page,
    _PASTE: paste_page,
}
_TABLE = re.compile(r"/(?P<database>[^/.]+)/(?P<table>\w+)(\.jsono?)?")
_KINDS = {"gene": "gene", "gene_id": "gene", "transcript": "transcript"}


class Site:
    def __init__(self, datasette: Any, folders: dict[str, Path]) -> None:
        """`folders` has the release that each of these databases belongs to."""
        self.datasette, self.links = datasette, Links(datasette.urls.instance())
        try:
            self.databases = [ReleaseDatabase(datasette, Release(folder)) for folder in folders.values()]
        except ReleaseError as error:
            raise StartupError(str(error)) from None
        self._shown: dict[Assembly, tuple[ReleaseDatabase, Lookup]] = {}
        for name, database in zip(folders, self.databases, strict=True):
            datasette.remove_database(name)
            datasette.add_database(database, name=name)
            self._shown.setdefault(database.release.assembly, (database, Lookup(database.release)))
        # One thread, since pages are Python's work: several would only wait for its lock, at each row they read.
        self._pages = ThreadPoolExecutor(1)
        self._scorer = Scorer()

    def start(self) -> None:
        privacy.keep_queries_out_of_logs()
        for _, lookup in self._shown.values():
            # This also loads the model, so that the first visitor need not wait for it.
            self._pages.submit(examples, lookup)

    def database(self, name: str | None) -> ReleaseDatabase | None:
        found = self.datasette.databases.get(name)
        return found if isinstance(found, ReleaseDatabase) else None

    def routes(self) -> list[tuple[str, Any]]:
        return [
            *((path, self._view(page)) for path, page in _PAGES.items()),
            (rf"/-/aloft/(?P<path>{STYLE_SHEET.name})$", asgi_static(STYLE_SHEET.parent)),
            (r"/-/aloft/(?P<path>[\w.]+)$", asgi_static(Path(__file__).with_name("static"))),
        ]

    def is_paste(self, path: str) -> bool:
        return bool(re.match(_PASTE, self._within(path)))

    def around(self, app: Any) -> Callable[..., Awaitable[None]]:
        """What holds for Datasette's own pages too."""

        async def wrapped(scope: dict[str, Any], receive: Any, send: Any) -> None:
            asked = _TABLE.fullmatch(self._within(scope.get("path", "")))
            if (
                asked
                and (database := self.database(asked["database"]))
                and asked["table"] not in database.saved_queries
            ):
                scope = without_scans(database, asked["table"], scope)
            await app(scope, receive, privacy.discreet(send))
            if scope["type"] == "lifespan":
                self._scorer.close()

        return wrapped

    def linked_cell(self, name: str, column: str, row: Any, value: object) -> str | None:
        """A gene, a transcript or a position in one of Datasette's tables leads to its page."""
        if not (column in _KINDS or column == "pos") or not (database := self.database(name)):
            return None
        links, assembly = self.links.on(database.release.assembly), database.release.assembly
        if self._shown[assembly][0] is not database:
            return None
        if column == "pos" and isinstance(value, int) and set(Variant._fields) <= set(row.keys()):
            address = links.variant(Variant._make(row[field] for field in Variant._fields))
        elif column != "pos" and isinstance(value, str):
            address = links.page(_KINDS[column], value)
        else:
            return None
        return Markup('<a href="{}">{}</a>').format(address, value)

    def _within(self, path: str) -> str:
        return "/" + path.removeprefix(self.links.home).lstrip("/")

    def _view(self, page: Page) -> Callable[[Any], Awaitable[Any]]:
        async def view(request: Any) -> Any:
            visit = await self._visit(request)
            try:
                reply = await self._reply(page, visit, request)
            except InputError as error:
                reply = visit.refusal(error, 400, visit.name)
            except ReleaseError as error:
                reply = visit.refusal(error, 503)
            return Response(reply.body, reply.status, {**privacy.PAGE_HEADERS, **reply.headers}, reply.content_type)

        return view

    async def _reply(self, page: Page, visit: Visit, request: Any) -> Reply:
        if named := request.url_vars.get("assembly") or visit.arguments.get("assembly"):
            visit = visit.on(named)
        if page is not paste_page or request.method != "POST":
            return await asyncio.get_running_loop().run_in_executor(self._pages, page, visit)
        body = await _body(request)
        return visit.refusal(TOO_LARGE, 413) if body is None else await self._scorer.reply(visit, body)

    async def _visit(self, request: Any) -> Visit:
        visible = [name for name in self.datasette.databases if await self._may_see(request.actor, name)]
        shown = {each.value: self._shown[each] for each in reversed(Assembly) if each in self._shown}
        shown = {assembly: pair for assembly, pair in shown.items() if pair[0].name in visible}
        if not shown:
            raise Forbidden("You do not have permission to view this database")
        titles = {database.name: assembly for assembly, (database, _) in shown.items()}
        arguments = request.args
        return Visit(
            lookups={assembly: lookup for assembly, (_, lookup) in shown.items()},
            links=self.links.on(next(iter(shown))),
            origin=self.datasette.absolute_url(request, "/").removesuffix("/"),
            databases={titles.get(name, name): self.datasette.urls.database(name) for name in visible},
            name=unquote(request.url_vars.get("name") or ""),
            arguments={key: arguments[key] for key in arguments},
            form=request.url_vars.get("form") or "html",
        )

    async def _may_see(self, actor: Any, database: str) -> bool:
        try:
            await self.datasette.ensure_permissions(actor, [("view-database", database), "view-instance"])
        except Forbidden:
            return False
        return True


async def _body(request: Any) -> bytes | None:
    """None as soon as it proves too large."""
    body, more = bytearray(), True
    while more and len(body) <= LARGEST_BODY:
        message = await request.receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    return bytes(body) if len(body) <= LARGEST_BODY else None
