"""The one search box: tell a gene, a transcript, a region and a variant apart, and redirect to its page."""

import re
from collections.abc import Callable
from contextlib import suppress

from aloft_core.errors import InputError
from aloft_core.genes.genome import contig_named
from aloft_core.names.spelling import without_typography
from aloft_core.statuses import Status
from aloft_lookup.api import Lookup
from aloft_lookup.inputs.catalogue import similar_symbols
from aloft_lookup.resolve.reasons import Code
from aloft_lookup.site.page_request import PageRequest, Reply

_TRANSCRIPT = re.compile(r"(ENST|[NX][MR]_)\w+(\.\d+)?", re.IGNORECASE)
_REGION = re.compile(r"(?P<chrom>\w+)([:\s]+\d[\d,.\s-]*)?")
_ONE_WORD = re.compile(r"[\w.@-]{1,40}")


def search_page(request: PageRequest) -> Reply:
    query = without_typography(request.arguments.get("q", "")).rstrip(" .,;")
    lookup = request.lookup
    links = request.links
    if not query:
        return request._replace(format="html").redirect(links.home_page)
    if (region := _REGION.fullmatch(query)) and contig_named(region["chrom"]):
        return request.redirect(links.page("region", query.replace(",", "")))
    if _TRANSCRIPT.fullmatch(query):
        return request.redirect(links.page("transcript", query.upper()))
    if genes := lookup.release.genes_named(query):
        symbol = genes[0]["gene"]
        is_current_symbol = len(genes) == 1 and query.upper() == symbol.upper()
        return request.redirect(links.page("gene", symbol if is_current_symbol else query))
    answer = lookup.one(query, details=False)
    if answer.variant and answer.status.is_answered:
        return request.redirect(links.variant(answer.variant, query if answer.named_transcript or answer.notes else ""))
    is_symbol = _ONE_WORD.fullmatch(query) and answer.has(Code.UNREADABLE) and answer.status is not Status.UNSUPPORTED
    return request.redirect(links.page("gene" if is_symbol else "variant", query))


def no_such_gene(request: PageRequest, error: InputError) -> Reply:
    """Offer the genes that share the name, the same name on the other assembly, and symbols that are spelled alike."""
    name = request.name
    links = request.links
    namesakes = request.lookup.release.genes_named(name)
    suggestions = {f"{gene['gene']} ({gene['gene_id']})": links.page("gene", gene["gene_id"]) for gene in namesakes}
    if namesakes:
        return request.error_reply(error, 300, name, suggestions)
    for assembly, lookup in request.lookups.items():
        alike = similar_symbols(lookup.release, name) if lookup is request.lookup else []
        for symbol in [name] if lookup.release.genes_named(name) else alike:
            suggestions[f"{symbol.upper()} on {assembly}"] = links.on(assembly).page("gene", symbol)
    return request.error_reply(error, 404, name, suggestions)


def on_other_assembly(request: PageRequest, has_answer: Callable[[Lookup], object]) -> dict[str, str]:
    """A link to the same query on the other assembly, if `has_answer` is true of that assembly's lookup."""
    other = request.lookup.assembly.other
    with suppress(InputError):
        if other in request.lookups and has_answer(request.lookups[other]):
            return {f"Try it on {other}": request.links.on(other).search(request.name)}
    return {}
