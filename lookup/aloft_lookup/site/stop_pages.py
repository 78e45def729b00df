"""The pages that list stops: those of a gene, of a transcript, and of a region."""

from collections import Counter
from itertools import islice
from typing import Any

from aloft_core.errors import InputError
from aloft_lookup.engine.answers import row_as_dict
from aloft_lookup.render.formats import Format, score_lines
from aloft_lookup.site.gene_stops import GeneStops, tally
from aloft_lookup.site.links import gene_elsewhere
from aloft_lookup.site.listing import Listing
from aloft_lookup.site.protein_drawing import scores_along_protein
from aloft_lookup.site.search import no_such_gene, on_other_assembly
from aloft_lookup.site.transcript_drawing import MOST_DRAWN, gene_transcripts
from aloft_lookup.site.visits import Reply, Visit
from aloft_schema.columns.details import gene_columns
from aloft_schema.columns.rows import plain

MOST_IN_A_REGION = 30_000


def gene_page(visit: Visit) -> Reply:
    try:
        gene = visit.lookup.gene(visit.name)
    except InputError as error:
        return no_such_gene(visit, error)
    return _gene_page(visit, gene, None)


def transcript_page(visit: Visit) -> Reply:
    try:
        transcript = visit.lookup.transcript(visit.name)
    except InputError as error:
        return visit.refusal(error, 404, visit.name, on_other_assembly(visit, visit.name))
    gene_id = visit.lookup.release.annotation.models.genes.id[transcript["gene"]]
    return _gene_page(visit, visit.lookup.gene(str(gene_id)), transcript)


def region_page(visit: Visit) -> Reply:
    try:
        rows = list(islice(visit.lookup.stops_in_region(visit.name), MOST_IN_A_REGION + 1))
    except InputError as error:
        return visit.refusal(error, 400, visit.name, on_other_assembly(visit, visit.name))
    if len(rows) > MOST_IN_A_REGION:
        raise InputError(
            f"this region holds more than {MOST_IN_A_REGION:,} stops: narrow it, or use `aloft-lookup region`"
        )
    listing = Listing(rows, visit.arguments)
    if visit.form != "html":
        return _data(visit, listing, {"region": visit.name})
    genes = Counter((row.gene, row.gene_id) for row in rows)
    return visit.html("region", listing=listing, genes=genes, address=visit.links.page("region", visit.name))


def _gene_page(visit: Visit, gene: dict[str, Any], chosen: dict[str, Any] | None) -> Reply:
    """Drawn on the chosen transcript, or else on the one that the gene is scored on."""
    lookup, facts = visit.lookup, visit.lookup.release.annotation.facts
    transcripts = lookup.release.transcripts_of(gene["id"])
    drawn = chosen or transcripts[0]
    stops = GeneStops(lookup, gene, drawn["transcript"])
    read = stops.briefly if visit.form == "html" else stops.fully
    on_drawn = read(truncating=True)
    listing = Listing(on_drawn if chosen else on_drawn + read(truncating=False), visit.arguments)
    expression = dict(zip(facts.tissues.tolist(), plain(facts.expression[gene["id"]], float), strict=True))
    if visit.form != "html":
        about = {"transcript": drawn["transcript"], "transcripts": transcripts, "expression": expression}
        return _data(visit, listing, gene | about)
    listing.shown = list(map(stops.in_full, listing.shown))
    headlines, overruled = tally(on_drawn)
    measured = [(tissue, tpm) for tissue, tpm in expression.items() if tpm is not None]
    return visit.html(
        "gene",
        gene=gene,
        drawn=drawn,
        chosen=chosen,
        transcripts=transcripts,
        undrawn=transcripts[MOST_DRAWN:],
        listing=listing,
        tally=headlines.most_common(),
        overruled=overruled,
        features=_features(gene, lookup.release.manifest.coverage),
        expression=sorted(measured, key=lambda pair: -pair[1]),
        score_drawing=scores_along_protein(lookup, visit.links, drawn["id"], on_drawn, stops.in_full),
        transcript_drawing=gene_transcripts(lookup, visit.links, transcripts),
        elsewhere=gene_elsewhere(lookup.assembly, gene["gene"], gene["gene_id"]),
        address=visit.links.page("transcript" if chosen else "gene", visit.name),
    )


def _features(gene: dict[str, Any], coverage: dict[str, float]) -> dict[str, list[tuple[str, Any]]]:
    """The meaning and value of each gene feature, by group. Those whose source the release lacks are left out."""
    groups: dict[str, list[tuple[str, Any]]] = {}
    # An estimate that fills a gap mostly repeats a measured value, so it goes last.
    for column in gene_columns(sorted(filter(coverage.get, gene), key=lambda name: name.endswith("_filled"))):
        value = gene[column.name]
        groups.setdefault(column.group, []).append((column.meaning, None if value is None else column.type(value)))
    return groups


def _data(visit: Visit, listing: Listing, about: dict[str, Any]) -> Reply:
    """All the rows that pass the filters, not just a page of them."""
    assembly = visit.lookup.assembly
    if visit.form == "tsv":
        return Reply.download(f"{visit.name}.{assembly}", score_lines(listing.rows, assembly, Format.TSV))
    return Reply.json({"assembly": assembly, **about, "stops": list(map(row_as_dict, listing.rows))})
