"""The queries in a list as people save it: one variant a line, or a table of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import tee

from aloft_core.consequence.variants import Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly
from aloft_schema.io.tables import NotATableError, Table

_HEADINGS = {"variant", "variants", "query", "hgvs", "id"}
_SEVERAL_ALTS = re.compile(r"[ACGT*]+(?:,(?:[ACGT*]+|<.*?>))+")


def read_queries(lines: Iterable[str], assembly: Assembly) -> Iterator[str | Variant]:
    """A row that is no variant comes as its text, so that it gets an answer that says so."""
    for_table, for_list = tee(lines)
    try:
        table = Table(for_table)
    except NotATableError:
        table = None
    # Without a header, commas and spaces are just more ways to write a variant, and lines may differ in it.
    if table is None or not (table.has_header or table.delimiter == "\t" or "id" in table.columns):
        del for_table, table
        yield from _listed(for_list)
        return
    del for_list
    table.check_assembly(assembly)
    if not table.has_header:
        yield from _listed(table.preamble)
    for row in table:
        table.check_assembly(assembly, row)
        try:
            variant = table.variant(row)
        except InputError:
            yield " ".join(filter(None, row.cells))
            continue
        alts = variant.alt.split(",") if _SEVERAL_ALTS.fullmatch(variant.alt) else [variant.alt]
        yield from (variant._replace(alt=alt) for alt in alts)


def _listed(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        query = line.replace('"', "").strip(" \t\r\n,;")
        if query and not query.startswith("#") and query.lower() not in _HEADINGS:
            yield query
