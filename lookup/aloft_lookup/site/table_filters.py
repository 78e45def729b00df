"""The filters of Datasette's table pages: read as people type them, and quick on millions of stops.

Stops are stored by position and have no other index, so a filter on genes is also given the genes' spans.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

from datasette.filters import FilterArguments
from datasette.utils import path_with_added_args

from aloft_core.genes.genome import contig_named
from aloft_lookup.site import whole_csv
from aloft_lookup.site.database import ReleaseDatabase
from aloft_schema.release.reader import Release

_FACETS = {
    "genes": ("chrom", "inheritance"),
    "disease_genes": ("inheritance", "chrom"),
    "transcripts": ("mane",),
    "mane_transcripts": ("mane", "chrom"),
    "scores": ("prediction", "confidence", "null_allele", "pvs1", "nmd", "clinvar", "exon", "transcript"),
    "stops": ("prediction", "confident", "nmd", "clinvar"),
}
"""The facets to suggest. Datasette would try three kinds on every column, each until its time is up."""

_ROWS_TO_SCAN = 150_000
_BASES_TO_SCAN = 5_000_000
_WITH_SYMBOLS = ("scores", "genes", "disease_genes", "mane_transcripts")
_GENES_MEANT = {
    "scores": {
        "gene": "gene IN {}",
        "gene_id": "id IN (SELECT gene FROM gene_names WHERE name IN {})",
        "transcript": "id IN (SELECT gene FROM transcripts WHERE transcript COLLATE NOCASE IN {})",
        "refseq": "id IN (SELECT gene FROM transcripts WHERE refseq IN {})",
    },
    "stops": {"gene": "id IN {}"},
}
"""For each table of stops: the columns whose values name genes, and how to find those genes."""
_MOST_SPANS = 400
"""SQLite refuses an expression that is much deeper."""

Filters = dict[str, list[str]]
"""The values of each argument. `COLUMN__exact` and `COLUMN__in` both come under `COLUMN`."""


def prepared(database: ReleaseDatabase, table: str, scope: dict[str, Any]) -> dict[str, Any]:
    """The request with names as the release spells them, and with Datasette's switches against long scans."""
    pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    if table in _WITH_SYMBOLS:
        pairs = [(key, _respelled(database.release, key, value)) for key, value in pairs]
    asked = urlencode(pairs).encode()
    switches = b"&_nosuggest=1" + b"&_nocount=1" * _is_too_wide(database, table, _filters(asked))
    return scope | {"query_string": asked + switches, "aloft_asked": asked}


async def filter_arguments(database: ReleaseDatabase, table: str, request: Any) -> Any:
    """Datasette has read the switches by now, so they are taken out again, and stay out of the page's links."""
    request.scope["query_string"] = request.scope.get("aloft_asked", request.scope["query_string"])
    filters = _filters(request.scope["query_string"])
    clauses = await _spans(database, table, filters) + whole_csv.deferring_clauses(request)
    if _is_too_wide(database, table, filters):
        return FilterArguments(clauses)
    columns = await database.table_columns(table) if database.ds.setting("allow_facet") else []
    suggested = [
        {"name": column, "toggle_url": path_with_added_args(request, [("_facet", column)])}
        for column in _FACETS.get(table, ())
        if column in columns and column not in request.args.getlist("_facet")
    ]
    unknown = [name for name in filters.get("gene", ()) if not database.release.genes_named(name)]
    remarks = [f"this release has no gene {name}" for name in unknown if table in _WITH_SYMBOLS]
    return FilterArguments(clauses, human_descriptions=remarks, extra_context={"suggested_facets": suggested})


def _values(key: str, text: str) -> list[str]:
    """As Datasette reads them."""
    if not key.endswith(("__in", "__notin")):
        return [text]
    with suppress(ValueError):
        if text.startswith("["):
            return list(map(str, json.loads(text)))
    return [value.strip() for value in text.split(",")]


def _filters(query_string: bytes) -> Filters:
    pairs = parse_qsl(query_string.decode("latin-1"))
    return {key.removesuffix("__exact").removesuffix("__in"): _values(key, text) for key, text in pairs}


def _respelled(release: Release, key: str, text: str) -> str:
    """A name in any letter case, with any version or none, or a former symbol. One that is unknown stays as it is."""

    def stored(rows_named: Callable[[str], list[dict[str, Any]]], name: str) -> str:
        values = {row[column] for row in rows_named(name)}
        return values.pop() or name if len(values) == 1 else name

    column, _, operator = key.partition("__")
    if operator not in ("", "exact", "not", "in", "notin"):
        return text
    names = _values(key, text)
    match column:
        case "gene" | "gene_id":
            spelled = [stored(release.genes_named, name) for name in names]
        case "transcript" | "refseq":
            spelled = [stored(release.transcripts_named, name) for name in names]
        case "chrom":
            spelled = [contig_named(name) or name for name in names]
        case _:
            spelled = names
    return text if spelled == names else ",".join(spelled)


def _width(filters: Filters) -> float:
    """How many bases the filters on the position leave."""

    def bound(*keys: str) -> float:
        return next((float(text) for key in keys for text in filters.get(key, ()) if text.isdecimal()), float("nan"))

    return bound("pos", "pos__lte", "pos__lt") - bound("pos", "pos__gte", "pos__gt")


def _is_too_wide(database: ReleaseDatabase, table: str, filters: Filters) -> bool:
    """Whether counting the rows would take more time than Datasette allows."""
    if table not in _GENES_MEANT or database.counts["rows"] <= _ROWS_TO_SCAN:
        return False
    in_region = "chrom" in filters and _width(filters) <= _BASES_TO_SCAN
    return not (in_region or any(0 < len(filters.get(column, ())) <= _MOST_SPANS for column in _GENES_MEANT[table]))


async def _spans(database: ReleaseDatabase, table: str, filters: Filters) -> list[str]:
    """Clauses that change no result. They hold only the release's own values, never the user's."""
    clauses = []
    for column, condition in _GENES_MEANT.get(table, {}).items():
        if column in filters:
            meant = condition.format("(SELECT value FROM json_each(?))")
            sql = f"SELECT quote(chrom), start, end FROM genes WHERE {meant} ORDER BY id"
            genes = await database.execute(sql, [json.dumps(filters[column])])
            spans = [f"(chrom = {chrom} and pos between {start:d} and {end:d})" for chrom, start, end in genes]
            clauses += [f"({' or '.join(spans) or 0})"] * (len(spans) <= _MOST_SPANS)
    return clauses
