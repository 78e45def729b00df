"""What Datasette's own pages say of a release: descriptions, readable views and saved queries."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

from markupsafe import Markup

from aloft_core.columns import Column
from aloft_core.flags import MEANINGS
from aloft_core.terms import CLASSES
from aloft_lookup.render.wording import DISCLAIMER
from aloft_schema.columns.details import gene_columns
from aloft_schema.columns.scores import SCORE_COLUMNS
from aloft_schema.release.layout import TABLES
from aloft_schema.release.reader import Release


class View(NamedTuple):
    description: str
    sql: str
    columns: Iterable[Column]


FACETS = {
    "genes": ("chrom", "inheritance"),
    "disease_genes": ("inheritance", "chrom"),
    "transcripts": ("mane",),
    "mane_transcripts": ("mane", "chrom"),
    "scores": ("prediction", "confidence", "nmd", "clinvar", "exon", "transcript"),
    "stops": ("prediction", "confident", "nmd", "clinvar"),
}
"""The facets to suggest. Datasette would try three kinds on every column, each until its time is up."""

_DESCRIPTIONS = {
    "genes": "Every gene with a coding transcript, and the features that hold for all of it.",
    "transcripts": "Every transcript with a coding sequence. A gene's first is the one that it is scored on.",
    "gene_names": "The symbols, past and present, and the IDs that a gene can be found by.",
    "stops": "The stop-gain substitutions, packed small. The view scores has the same rows in words.",
    "transcript_sets": "Each set of transcripts that some stop hits.",
    "flag_sets": "Each set of flags that some stop has.",
}
_INNER_WORKINGS = ("gene_names", "transcript_sets", "flag_sets")
_LABELS = {"genes": "gene", "transcripts": "transcript", "transcript_sets": "transcripts", "flag_sets": "flags"}
_PAGE_SIZE = 50
_CONSTRAINT = ("loeuf", "s_het", "pli")


def _features(release: Release) -> list[Column]:
    names = release.query("SELECT name FROM pragma_table_info('genes')")
    return gene_columns(name for (name,) in names if name not in TABLES["genes"])


def _constraint(release: Release) -> list[Column]:
    return [column for column in _features(release) if column.name in _CONSTRAINT]


def _names(columns: Iterable[Column]) -> str:
    return ", ".join(column.name for column in columns)


def views(release: Release) -> dict[str, View]:
    genes, transcripts = TABLES["genes"], TABLES["transcripts"]
    of_gene = [*(genes[name] for name in ("gene", "gene_id", "name", "chrom", "inheritance")), *_constraint(release)]
    of_transcript = [transcripts[name] for name in ("transcript", "refseq", "mane", "protein_length", "exons")]
    flags = ", ".join("('{}', '{}')".format(name, meaning.replace("'", "''")) for name, meaning in MEANINGS.items())
    return {
        "disease_genes": View(
            "The genes in which ClinGen or G2P has curated loss of function as a cause of disease.",
            f"SELECT {_names(of_gene)} FROM genes WHERE inheritance IS NOT NULL ORDER BY gene",
            of_gene,
        ),
        "mane_transcripts": View(
            "The MANE transcripts, with their genes and RefSeq accessions.",
            f"SELECT genes.gene, gene_id, chrom, {_names(of_transcript)} FROM transcripts "
            "JOIN genes ON genes.id = transcripts.gene WHERE mane IS NOT NULL",
            [genes["gene"], genes["gene_id"], genes["chrom"], *of_transcript],
        ),
        "flag_meanings": View(
            "What each flag of a score means.",
            f"SELECT column1 AS flag, column2 AS meaning FROM (VALUES {flags})",
            [Column("flag", str, "Its name, as in flags"), Column("meaning", str, "The caution in words")],
        ),
    }


def metadata(release: Release, address: str) -> dict[str, Any]:
    """`address` is that of the database's own page."""

    def described(description: str, columns: Iterable[Column]) -> dict[str, Any]:
        return {"description": description, "columns": {column.name: column.meaning for column in columns}}

    manifest = release.manifest
    tables = {
        name: described(_DESCRIPTIONS.get(name, ""), [*columns.values(), *(_features(release) * (name == "genes"))])
        | {"hidden": name in _INNER_WORKINGS, "label_column": _LABELS.get(name), "size": _PAGE_SIZE}
        for name, columns in TABLES.items()
    }
    tally = ", ".join(f"{manifest.counts[name]:,} {name}" for name in CLASSES)
    tables["scores"] = described(
        f"Every stop-gain substitution, once for each gene that it truncates: {tally}. To count, facet or sort a large "
        "release, first filter by gene, gene_id or transcript, or by chrom and a range of pos.",
        SCORE_COLUMNS.values(),
    )
    return {
        "title": f"ALoFT on {release.assembly}",
        "description_html": Markup(
            'Release {}, of {}. The view <a href="{}/scores">scores</a> has every stop. {}'
        ).format(manifest.id, manifest.covered, address, DISCLAIMER),
        "tables": tables | {name: described(view.description, view.columns) for name, view in views(release).items()},
    }


# The stops are stored by position, so a gene's are found through its span.
_STOPS_OF_GENES = """FROM genes AS wanted
CROSS JOIN scores ON scores.chrom = wanted.chrom AND scores.pos BETWEEN wanted.start AND wanted.end
  AND scores.gene_id = wanted.gene_id
WHERE wanted.id IN (SELECT gene FROM gene_names AS named WHERE name {names}
  AND rank = (SELECT min(rank) FROM gene_names WHERE name = named.name))"""
_OF_GENE = _STOPS_OF_GENES.format(names="= upper(trim(:gene))")
_SPACED = reduce("replace({}, char({}), ' ')".format, b",;\t\r\n", "upper(:genes)")
_LISTED = f"""IN (SELECT value FROM json_each('[' || replace(json_quote(\n  {_SPACED}\n), ' ', '","') || ']'))"""
_SHOWN = """scores.chrom, pos, ref, alt, scores.gene, hgvs_p, transcript, prediction, confidence,
  p_benign, p_recessive, p_dominant, nmd, clinvar, flags"""
_TALLY = ",\n  ".join(["count(*) AS stops", *(f"sum(prediction = '{name}') AS {name}" for name in CLASSES)])
_MEANS = ",\n  ".join(f"round(avg(p_{name}), 3) AS mean_{name}" for name in CLASSES)


def saved_queries(release: Release) -> dict[str, dict[str, str]]:
    queries = {
        "gene_panel": (
            "How are the stops of a panel of genes predicted?",
            "Type the symbols, with commas or spaces between them. A gene that the release lacks has no row.",
            f"SELECT wanted.gene, wanted.inheritance, {_TALLY}\n{_STOPS_OF_GENES.format(names=_LISTED)}\n"
            "GROUP BY wanted.id ORDER BY wanted.gene",
        ),
        "scores_by_exon": (
            "How do a gene's scores differ between exons?",
            "Type a gene's symbol.",
            f"SELECT wanted.gene, transcript, exon, {_TALLY},\n  {_MEANS}\n{_OF_GENE}\n"
            "GROUP BY transcript, exon ORDER BY sum(count(*)) OVER (PARTITION BY transcript) DESC, transcript, exon",
        ),
        "stops_in_clinvar": (
            "Which of a gene's stops are in ClinVar?",
            "Type a gene's symbol.",
            f"SELECT {_SHOWN}\n{_OF_GENE}\n  AND clinvar IS NOT NULL\nORDER BY pos",
        ),
        "stops_escaping_nmd": (
            "Which of a gene's stops escape nonsense-mediated decay?",
            "Type a gene's symbol.",
            f"SELECT {_SHOWN}\n{_OF_GENE}\n  AND NOT nmd\nORDER BY pos",
        ),
    }
    if any(column.name == "loeuf" for column in _features(release)):
        queries["constrained_uncurated_genes"] = (
            "Which constrained genes have no curated disease yet?",
            "The 500 genes with the lowest LOEUF, if it is under 0.6, of those that ClinGen and G2P have not curated.",
            f"SELECT gene, name, chrom, {_names(_constraint(release))} FROM genes\n"
            "WHERE inheritance IS NULL AND loeuf < 0.6 ORDER BY loeuf LIMIT 500",
        )
    return {name: dict(zip(("title", "description", "sql"), query, strict=True)) for name, query in queries.items()}
