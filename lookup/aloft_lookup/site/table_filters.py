"""The filters of Datasette's table pages: tolerant of how names are typed, and fast on millions of stops.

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

_MAX_ROWS_COUNTED = 150_000
_MAX_BASES_COUNTED = 5_000_000
_TABLES_WITH_SYMBOLS = ("scores", "genes", "disease_genes", "mane_transcripts")
_GENE_CONDITIONS = {
    "scores": {
        "gene": "gene IN {}",
        "gene_id": "id IN (SELECT gene FROM gene_names WHERE name IN {})",
        "transcript": "id IN (SELECT gene FROM transcripts WHERE transcript COLLATE NOCASE IN {})",
        "refseq": "id IN (SELECT gene FROM transcripts WHERE refseq IN {})",
    },
    "stops": {"gene": "id IN {}"},
}
"""For each table of stops: the columns whose values name genes, and how to find those genes."""
_MAX_SPANS = 400
"""SQLite refuses an expression that is much deeper."""

Filters = dict[str, list[str]]
"""The values of each argument. `COLUMN__exact` and `COLUMN__in` both come under `COLUMN`."""


def rewrite_query(database: ReleaseDatabase, table: str, scope: dict[str, Any]) -> dict[str, Any]:
    """The request with its names normalised, and with the Datasette parameters that turn off slow scans."""
    pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    if table in _TABLES_WITH_SYMBOLS:
        pairs = [(key, _normalised(database.release, key, value)) for key, value in pairs]
    query_string = urlencode(pairs).encode()
    switches = (
        b"&_nosuggest=1&_nocount=1"
        if _is_too_slow_to_count(database, table, _filters(query_string))
        else b"&_nosuggest=1"
    )
    return scope | {"query_string": query_string + switches, "aloft_query_string": query_string}


async def filter_arguments(database: ReleaseDatabase, table: str, request: Any) -> Any:
    """The extra WHERE clauses of a table's page, with its suggested facets and remarks on unknown genes."""
    # Datasette has read the parameters that `rewrite_query` added. Remove them, to keep them out of the page's links.
    request.scope["query_string"] = request.scope.get("aloft_query_string", request.scope["query_string"])
    filters = _filters(request.scope["query_string"])
    clauses = await _gene_span_clauses(database, table, filters) + whole_csv.deferring_clauses(request)
    if _is_too_slow_to_count(database, table, filters):
        return FilterArguments(clauses)
    columns = await database.table_columns(table) if database.ds.setting("allow_facet") else []
    suggested = [
        {"name": column, "toggle_url": path_with_added_args(request, [("_facet", column)])}
        for column in _FACETS.get(table, ())
        if column in columns and column not in request.args.getlist("_facet")
    ]
    unknown = [name for name in filters.get("gene", ()) if not database.release.genes_named(name)]
    remarks = [f"this release has no gene {name}" for name in unknown if table in _TABLES_WITH_SYMBOLS]
    return FilterArguments(clauses, human_descriptions=remarks, extra_context={"suggested_facets": suggested})


def _values(key: str, text: str) -> list[str]:
    """The values of one filter, split as Datasette splits them."""
    if not key.endswith(("__in", "__notin")):
        return [text]
    with suppress(ValueError):
        if text.startswith("["):
            return list(map(str, json.loads(text)))
    return [value.strip() for value in text.split(",")]


def _filters(query_string: bytes) -> Filters:
    pairs = parse_qsl(query_string.decode("latin-1"))
    return {key.removesuffix("__exact").removesuffix("__in"): _values(key, text) for key, text in pairs}


def _normalised(release: Release, key: str, text: str) -> str:
    """A filter's value as the release stores it, whatever its case, version or former symbol. Else unchanged."""

    def stored(rows_named: Callable[[str], list[dict[str, Any]]], name: str) -> str:
        values = {row[column] for row in rows_named(name)}
        return (values.pop() or name) if len(values) == 1 else name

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
    """How many bases the filters on `pos` span. NaN unless both ends are given."""

    def bound(*keys: str) -> float:
        return next((float(text) for key in keys for text in filters.get(key, ()) if text.isdecimal()), float("nan"))

    return bound("pos", "pos__lte", "pos__lt") - bound("pos", "pos__gte", "pos__gt")


def _is_too_slow_to_count(database: ReleaseDatabase, table: str, filters: Filters) -> bool:
    """Whether counting the rows that pass the filters would exceed Datasette's time limit."""
    if table not in _GENE_CONDITIONS or database.counts["rows"] <= _MAX_ROWS_COUNTED:
        return False
    in_region = "chrom" in filters and _width(filters) <= _MAX_BASES_COUNTED
    return not (in_region or any(0 < len(filters.get(column, ())) <= _MAX_SPANS for column in _GENE_CONDITIONS[table]))


async def _gene_span_clauses(database: ReleaseDatabase, table: str, filters: Filters) -> list[str]:
    """Redundant clauses on the filtered genes' coordinates, which let SQLite search the stops by their key.

    They hold only the release's own values, never the user's.
    """
    clauses = []
    for column, condition in _GENE_CONDITIONS.get(table, {}).items():
        if column in filters:
            where = condition.format("(SELECT value FROM json_each(?))")
            sql = f"SELECT quote(chrom), start, end FROM genes WHERE {where} ORDER BY id"
            genes = await database.execute(sql, [json.dumps(filters[column])])
            spans = [f"(chrom = {chrom} and pos between {start:d} and {end:d})" for chrom, start, end in genes]
            if len(spans) <= _MAX_SPANS:
                clauses.append(f"({' or '.join(spans) or 0})")
    return clauses
