"""The one search box: tell a gene, a transcript, a region and a variant apart, and lead to its page."""

import re
from collections.abc import Callable
from contextlib import suppress

from aloft_core.errors import InputError
from aloft_core.genes.genome import contig_named
from aloft_core.names.spelling import cleaned
from aloft_core.statuses import Status
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.site.visits import Reply, Visit

_TRANSCRIPT = re.compile(r"(ENST|[NX][MR]_)\w+(\.\d+)?", re.IGNORECASE)
_PLACE = re.compile(r"(?P<chrom>\w+)([:\s]+\d[\d,.\s-]*)?")
_ONE_WORD = re.compile(r"[\w.@-]{1,40}")


def search_page(visit: Visit) -> Reply:
    query, lookup, links = cleaned(visit.arguments.get("q", "")), visit.lookup, visit.links
    if not query:
        return visit._replace(form="html").redirect(links.home_page)
    if (place := _PLACE.fullmatch(query)) and contig_named(place["chrom"]):
        return visit.redirect(links.page("region", query.replace(",", "")))
    if _TRANSCRIPT.fullmatch(query):
        return visit.redirect(links.page("transcript", query.upper()))
    if genes := lookup.release.genes_named(query):
        symbol = genes[0]["gene"]
        is_its_own = len(genes) == 1 and query.upper() == symbol.upper()
        return visit.redirect(links.page("gene", symbol if is_its_own else query))
    answer = lookup.one(query, details=False)
    if answer.variant and answer.status.is_answered:
        return visit.redirect(links.variant(answer.variant, query if answer.named_transcript or answer.note else ""))
    is_symbol = _ONE_WORD.fullmatch(query) and not answer.variant and answer.status is not Status.UNSUPPORTED
    return visit.redirect(links.page("gene" if is_symbol else "variant", query))


def no_such_gene(visit: Visit, error: InputError) -> Reply:
    """Offer the genes that share the name, the same name on the other assembly, and symbols that are spelled alike."""
    name, links = visit.name, visit.links
    sharing = visit.lookup.release.genes_named(name)
    offers = {f"{gene['gene']} ({gene['gene_id']})": links.page("gene", gene["gene_id"]) for gene in sharing}
    for assembly, lookup in {} if sharing else visit.lookups.items():
        alike = lookup.suggestions(name) if lookup is visit.lookup else []
        for symbol in [name] if lookup.release.genes_named(name) else alike:
            offers[f"{symbol.upper()} on {assembly}"] = links.on(assembly).page("gene", symbol)
    return visit.refusal(error, 300 if sharing else 404, name, offers)


def on_other_assembly(visit: Visit, answers: Callable[[Lookup], object]) -> dict[str, str]:
    """A link to the same query on the other assembly, but only if that `answers` it."""
    other = visit.lookup.assembly.other
    with suppress(InputError):
        if other in visit.lookups and answers(visit.lookups[other]):
            return {f"Try it on {other}": visit.links.on(other).search(visit.name)}
    return {}
