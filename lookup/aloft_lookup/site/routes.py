"""Where the pages meet Datasette: their addresses, who may see them, and what holds for Datasette's own pages too."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_plus

from datasette import Forbidden, Response
from datasette.utils import StartupError
from datasette.utils.asgi import asgi_static
from markupsafe import Markup

from aloft_core.consequence.variants import Variant
from aloft_core.errors import AloftError, InputError, ReleaseError
from aloft_lookup.render.html import STYLE_SHEET
from aloft_lookup.site import privacy, table_filters, whole_csv
from aloft_lookup.site.database import ReleaseDatabase
from aloft_lookup.site.home import examples, home_page
from aloft_lookup.site.links import Links
from aloft_lookup.site.pasted import LARGEST_BODY, TOO_LARGE, paste_page, scored_list
from aloft_lookup.site.search import search_page
from aloft_lookup.site.served import Served
from aloft_lookup.site.stop_making import READS_STOPS, progress_page
from aloft_lookup.site.stop_pages import gene_page, region_page, transcript_page
from aloft_lookup.site.variant_page import variant_page
from aloft_lookup.site.visits import Reply, Visit
from aloft_lookup.site.worker import Worker

Page = Callable[[Visit], Reply]
Scope = dict[str, Any]

_ASSEMBLY = r"/(?P<assembly>(?i:GRCh3[78]|hg19|hg38))"
_NAMED = rf"{_ASSEMBLY}/(?P<name>.+?)"
_ANY_FORM = r"(\.(?P<form>json|tsv))?$"
_PASTE = rf"/list{_ANY_FORM}"
_PROGRESS = "-/aloft/progress"
_STATIC = ("/-/aloft/", "/-/static/")
_PAGES: dict[str, Page] = {
    r"/(releases\.(?P<form>json))?$": home_page,
    rf"/search{_ANY_FORM}": search_page,
    rf"/variant{_NAMED}{_ANY_FORM}": variant_page,
    rf"/gene{_NAMED}{_ANY_FORM}": gene_page,
    rf"/transcript{_NAMED}{_ANY_FORM}": transcript_page,
    rf"/region{_NAMED}{_ANY_FORM}": region_page,
    rf"/{_PROGRESS}{_ASSEMBLY}$": progress_page,
    _PASTE: paste_page,
}
_OF_DATASETTE = re.compile(r"/(?P<database>[^/.]+)(/(?P<table>\w+)(?P<row>/[^/]+?)?)?(\.(?P<form>\w+))?")
_LINKED_COLUMNS = {"gene": "gene", "gene_id": "gene", "transcript": "transcript"}
_SECONDS_BEFORE_PROGRESS = 0.5
_OTHER_HOST = "this site answers only to localhost. To reach it by another name, put that name in ALOFT_HOSTS"


class Site(Served):
    def __init__(self, datasette: Any, folders: dict[str, Path]) -> None:
        try:
            super().__init__(datasette, folders)
        except ReleaseError as error:
            raise StartupError(str(error)) from None
        self.links, self.hosts = Links(datasette.urls.instance()), privacy.Hosts()
        # One thread, since pages are made in Python: several would only contend for the GIL.
        self._pages = ThreadPoolExecutor(1)
        self._lists = Worker()

    def start(self) -> None:
        privacy.keep_queries_out_of_logs()
        for database in self.with_pages.values():
            # This also loads the model, so that the first visitor need not wait for it.
            self._pages.submit(examples, database.lookup)

    def stop(self) -> None:
        super().stop()
        self._lists.stop()

    def routes(self) -> list[tuple[str, Any]]:
        return [
            *((path, self._view(page)) for path, page in _PAGES.items()),
            (rf"/-/aloft/(?P<path>{STYLE_SHEET.name})$", asgi_static(STYLE_SHEET.parent)),
            (r"/-/aloft/(?P<path>[\w.]+)$", asgi_static(Path(__file__).with_name("static"))),
        ]

    def is_paste(self, path: str) -> bool:
        return bool(re.match(_PASTE, self._within(path)))

    def links_for(self, request: Any) -> Links:
        """On the assembly whose tables one of Datasette's own pages shows, if any."""
        asked = _OF_DATASETTE.fullmatch(self._within(request.path)) if request else None
        database = self.database(asked["database"]) if asked else None
        return self.links.on(database.release.assembly) if database else self.links

    def wrapped(self, app: Any) -> Callable[..., Awaitable[None]]:
        """All of Datasette, with the checks that come before any page."""

        async def checked(scope: Scope, receive: Any, send: Any) -> None:
            send = privacy.with_privacy_headers(send)
            if scope["type"] != "http":
                await app(scope, self._stopping_at_shutdown(receive), send)
            elif not self.hosts.allow(scope):
                await _refuse(_OTHER_HOST, 403, send)
            else:
                try:
                    scope = await self._prepared(scope)
                except ReleaseError as error:
                    await _refuse(error, 503, send)
                else:
                    await app(scope, receive, send)

        return checked

    def linked_cell(self, name: str, column: str, row: Any, value: object) -> str | None:
        """A gene, a transcript or a position in one of Datasette's tables leads to its page."""
        if not (column in _LINKED_COLUMNS or column == "pos") or not (database := self.database(name)):
            return None
        if self.with_pages[database.release.assembly] is not database:
            return None
        links = self.links.on(database.release.assembly)
        if column == "pos" and isinstance(value, int) and set(Variant._fields) <= set(row.keys()):
            address = links.variant(Variant._make(row[field] for field in Variant._fields))
        elif column != "pos" and isinstance(value, str):
            address = links.page(_LINKED_COLUMNS[column], value)
        else:
            return None
        return Markup('<a href="{}">{}</a>').format(address, value)

    def _within(self, path: str) -> str:
        return "/" + path.removeprefix(self.links.home).lstrip("/")

    def _stopping_at_shutdown(self, receive: Any) -> Callable[[], Awaitable[Any]]:
        async def received() -> Any:
            if (message := await receive())["type"] == "lifespan.shutdown":
                self.stop()
            return message

        return received

    async def _prepared(self, scope: Scope) -> Scope:
        """The request as Datasette should see it, once the releases are ready for it."""
        if (path := self._within(scope["path"])).startswith(_STATIC):
            return scope
        await self.reopen_replaced()
        asked = _OF_DATASETTE.fullmatch(path)
        if not (asked and (database := self.database(asked["database"]))):
            return scope
        table, form = asked["table"], asked["form"]
        if not database.has_stops and (form == "db" or _reads_stops(database, table, scope)):
            # A browser is shown the progress. A program that asks for data waits for it.
            if not (whole := await self.with_stops(database, None if form else _SECONDS_BEFORE_PROGRESS)):
                path = f"{self.links.home}{_PROGRESS}/{database.release.assembly}"
                return scope | {"path": path, "raw_path": path.encode(), "query_string": b""}
            database = whole
        if asked["row"]:
            return scope
        if table and table not in database.saved_queries:
            scope = table_filters.prepared(database, table, scope)
        return whole_csv.redirected(self.datasette, scope) if form == "csv" else scope

    def _view(self, page: Page) -> Callable[[Any], Awaitable[Any]]:
        async def view(request: Any) -> Any:
            visit = await self._visit(request)
            try:
                if named := request.url_vars.get("assembly") or visit.arguments.get("assembly"):
                    visit = visit.on(named)
                reply = await self._reply(page, visit, request)
            except InputError as error:
                reply = visit.refusal(error, 400, visit.name)
            except AloftError as error:
                reply = visit.refusal(error, 503)
            return Response(reply.body, reply.status, {**privacy.PAGE_HEADERS, **reply.headers}, reply.content_type)

        return view

    async def _reply(self, page: Page, visit: Visit, request: Any) -> Reply:
        if page is not paste_page or request.method != "POST":
            return await asyncio.get_running_loop().run_in_executor(self._pages, page, visit)
        if (body := await _body(request)) is None:
            return visit.refusal(TOO_LARGE, 413)
        return await self._lists.run(scored_list, visit, body, request.headers.get("content-type", ""))

    async def _visit(self, request: Any) -> Visit:
        visible = [name for name in self.datasette.databases if await self._may_see(request.actor, name)]
        shown = {assembly: database for assembly, database in self.with_pages.items() if database.name in visible}
        if not shown:
            raise Forbidden("You do not have permission to view this database")
        titles = {database.name: assembly for assembly, database in shown.items()}
        arguments = request.args
        return Visit(
            lookups={assembly: database.lookup for assembly, database in shown.items()},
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


def _reads_stops(database: ReleaseDatabase, table: str | None, scope: Scope) -> bool:
    """Judged by the names in the request. If that misses one, SQLite says that there is no such table."""
    sql = database.saved_queries[table]["sql"] if table in database.saved_queries else table
    return bool(READS_STOPS.search(f"{sql} {unquote_plus(scope['query_string'].decode('latin-1'))}"))


async def _refuse(reason: object, status: int, send: Any) -> None:
    await Response.text(f"ALoFT: {reason}\n", status).asgi_send(send)


async def _body(request: Any) -> bytes | None:
    """None as soon as it proves too large."""
    body, more = bytearray(), True
    while more and len(body) <= LARGEST_BODY:
        message = await request.receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    return bytes(body) if len(body) <= LARGEST_BODY else None
