"""Keep Datasette's table pages quick on millions of stops, which are stored by position and have no other index."""

from typing import Any
from urllib.parse import parse_qsl

from datasette.filters import FilterArguments
from datasette.utils import path_with_added_args
from datasette.views.base import DatasetteError

from aloft_lookup.site.catalogue import FACETS
from aloft_lookup.site.database import ReleaseDatabase
from aloft_schema.release.layout import STOPS

_ROWS_TO_SCAN = 150_000
_BASES_TO_SCAN = 5_000_000
_OF_TRANSCRIPT = "id IN (SELECT gene FROM transcripts WHERE {} = ? {})"
_GENES_MEANT = {
    "scores": {
        "gene": "gene = ?",
        "gene_id": "id IN (SELECT gene FROM gene_names WHERE name = upper(?))",
        "transcript": _OF_TRANSCRIPT.format("transcript", "COLLATE NOCASE"),
        "refseq": _OF_TRANSCRIPT.format("refseq", ""),
    },
    "stops": {"gene": "id = ?"},
}
"""For each table of stops: the columns whose value names a gene, and how to find that gene."""


def _filters(query_string: bytes) -> dict[str, str]:
    return {key.removesuffix("__exact"): value for key, value in parse_qsl(query_string.decode("latin-1"))}


def _width(filters: dict[str, str]) -> float:
    """How many bases the filters on the position leave."""

    def bound(*keys: str) -> float:
        return next((float(filters[key]) for key in keys if filters.get(key, "").isdecimal()), float("nan"))

    return bound("pos", "pos__lte", "pos__lt") - bound("pos", "pos__gte", "pos__gt")


def is_too_wide(database: ReleaseDatabase, table: str, filters: dict[str, str]) -> bool:
    """Whether counting the rows would take more than Datasette allows."""
    if table not in _GENES_MEANT or database.release.manifest.counts["rows"] <= _ROWS_TO_SCAN:
        return False
    in_region = "chrom" in filters and _width(filters) <= _BASES_TO_SCAN
    return not (in_region or filters.keys() & _GENES_MEANT[table].keys())


def without_scans(database: ReleaseDatabase, table: str, scope: dict[str, Any]) -> dict[str, Any]:
    """The request with Datasette's switches against long scans. `quickened` takes them out of the page's links."""
    asked = scope["query_string"]
    switches = b"&_nosuggest=1" + b"&_nocount=1" * is_too_wide(database, table, _filters(asked))
    return scope | {"query_string": asked + switches, "aloft_asked": asked}


async def quickened(database: ReleaseDatabase, table: str, request: Any) -> Any:
    """Turn a filter on a gene into one on its span too, and suggest the facets that will answer in time."""
    # Datasette has read the switches by now.
    request.scope["query_string"] = request.scope.get("aloft_asked", request.scope["query_string"])
    filters = _filters(request.scope["query_string"])
    if is_too_wide(database, table, filters):
        if "_stream" in filters:
            raise DatasetteError(f"Filter by gene or region first, or read the release's {STOPS}", status=400)
        return None
    suggested = [
        {"name": column, "toggle_url": path_with_added_args(request, [("_facet", column)])}
        for column in FACETS.get(table, ())
        if column not in request.args.getlist("_facet") and database.ds.setting("allow_facet")
    ]
    return FilterArguments(await _spans(database, table, filters), extra_context={"suggested_facets": suggested})


async def _spans(database: ReleaseDatabase, table: str, filters: dict[str, str]) -> list[str]:
    """Clauses that change no result. They hold only the release's own values, never the user's."""
    clauses = []
    for column, condition in _GENES_MEANT.get(table, {}).items():
        if column in filters:
            sql = f"SELECT quote(chrom), min(start), max(end) FROM genes WHERE {condition} GROUP BY chrom"
            genes = await database.execute(sql, [filters[column]])
            spans = [f"(chrom = {chrom} and pos between {start:d} and {end:d})" for chrom, start, end in genes]
            clauses.append(f"({' or '.join(spans) or 0})")
    return clauses
