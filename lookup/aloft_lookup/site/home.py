"""The home page: the search box, examples from the releases at hand, and what those cover."""

from functools import cache

from aloft_core.consequence.variants import Variant
from aloft_core.statuses import Status
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.site.visits import Reply, Visit
from aloft_schema.columns.scores import ScoreRow

_GENES_TRIED = 12


def home_page(visit: Visit) -> Reply:
    releases = {
        assembly: {"covers": lookup.release.manifest.covered, "examples": examples(lookup)}
        | {name: getattr(lookup.release.manifest, name) for name in ("id", "contigs", "counts", "sources")}
        for assembly, lookup in visit.lookups.items()
    }
    return Reply.json(releases) if visit.form == "json" else visit.html("home", releases=releases)


@cache
def examples(lookup: Lookup) -> dict[str, str]:
    """A query of each kind that this very release answers, by what it is."""
    dominant, recessive = _known_stop(lookup, "dominant"), _known_stop(lookup, "recessive")
    if dominant is None or recessive is None:
        return {}
    transcript = dominant.refseq or dominant.transcript
    variants = {
        "Variant": str(Variant._make(dominant[:4])),
        "Protein change": f"{recessive.gene}:{recessive.hgvs_p}",
        "Frameshift": f"{transcript}:c.{3 * dominant.protein_position - 1}del",
    }
    return {kind: query for kind, query in variants.items() if lookup.one(query).status is Status.LOF} | {
        "Gene": dominant.gene,
        "Transcript": transcript,
        "Region": f"{dominant.chrom}:{max(dominant.pos - 100, 1)}-{dominant.pos + 100}",
    }


def _known_stop(lookup: Lookup, inheritance: str) -> ScoreRow | None:
    """A stop from the middle of a gene that ClinVar knows well; in a release without ClinVar, of any gene."""
    sql = "SELECT gene_id FROM genes ORDER BY inheritance IS ? DESC, id LIMIT ?"
    genes = [list(lookup.stops_in_gene(gene)) for (gene,) in lookup.release.query(sql, (inheritance, _GENES_TRIED))]
    known = ([row for row in rows if row.clinvar and row.inheritance == inheritance] for rows in genes)
    rows = max(known, key=len, default=[]) or max(genes, key=len, default=[])
    return rows[len(rows) // 2] if rows else None
