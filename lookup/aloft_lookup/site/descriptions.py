"""What Datasette's own pages say of a release: the descriptions of its tables, and readable views."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from markupsafe import Markup

from aloft_core.columns import Column
from aloft_core.flags import MEANINGS
from aloft_core.terms import CLASSES
from aloft_lookup.render.wording import DISCLAIMER, dated, known_sequence
from aloft_schema.columns.details import gene_columns
from aloft_schema.columns.scores import SCORE_COLUMNS
from aloft_schema.release.layout import TABLES
from aloft_schema.release.reader import Release


class View(NamedTuple):
    description: str
    sql: str
    columns: Iterable[Column]


LABELS = {"genes": "gene", "transcripts": "transcript", "transcript_sets": "transcripts", "flag_sets": "flags"}
"""The column that stands for a row of each table where another table points to it."""

_DESCRIPTIONS = {
    "genes": "Every gene with a coding transcript, and the features that hold for all of it.",
    "transcripts": "Every transcript with a coding sequence. A gene's first is the one that it is scored on.",
    "gene_names": "The symbols, past and present, and the IDs that a gene can be found by.",
    "stops": "The stop-gain substitutions, packed small. The view scores has the same rows in words.",
    "transcript_sets": "Each set of transcripts that some stop hits.",
    "flag_sets": "Each set of flags that some stop has.",
}
_HIDDEN_TABLES = ("gene_names", "transcript_sets", "flag_sets")
_PAGE_SIZE = 50
_CONSTRAINT = ("loeuf", "s_het", "pli")
_FORMAT_1_GENES = {"disease": "NULL", "flags": "gene_flags({genes}.id)", "sequence_known": "1.0"}
_FORMAT_1_NOTE = (
    " An earlier ALoFT stored these rows, with the predictions and flags of its own rules. The pages of variants and "
    "genes give the same stops by today's."
)


def of_genes(release: Release, column: str, genes: str = "genes") -> str:
    """SQL for a column of `genes` that a release of format 1 lacks."""
    is_stored = column in release.columns("genes")
    return f"{genes}.{column}" if is_stored else _FORMAT_1_GENES[column].format(genes=genes)


def constraint_columns(release: Release) -> list[Column]:
    return [column for column in _features(release) if column.name in _CONSTRAINT]


def listed(columns: Iterable[Column]) -> str:
    return ", ".join(column.name for column in columns)


def views(release: Release) -> dict[str, View]:
    """Those that the site adds to each connection. The file itself is never changed."""
    genes, transcripts = TABLES["genes"], TABLES["transcripts"]
    of_gene = [genes[name] for name in ("gene", "gene_id", "name", "chrom", "inheritance")]
    of_gene += constraint_columns(release)
    of_transcript = [transcripts[name] for name in ("transcript", "refseq", "mane", "protein_length", "exons")]
    meanings = ", ".join("('{}', '{}')".format(name, meaning.replace("'", "''")) for name, meaning in MEANINGS.items())
    disease, flags = of_genes(release, "disease"), of_genes(release, "flags")
    added = {
        "disease_genes": View(
            "The genes with a curated disease. Where inheritance is empty, it is not shown to come from loss.",
            f"SELECT {listed(of_gene)}, {disease} AS disease, {flags} AS flags FROM genes\n"
            f"WHERE inheritance IS NOT NULL OR {disease} IS NOT NULL OR {flags} LIKE '%other_dominant_disease%'\n"
            "ORDER BY gene",
            [*of_gene, genes["disease"], genes["flags"]],
        ),
        "mane_transcripts": View(
            "The MANE transcripts, with their genes and RefSeq accessions.",
            f"SELECT genes.gene, gene_id, chrom, {listed(of_transcript)} FROM transcripts "
            "JOIN genes ON genes.id = transcripts.gene WHERE mane IS NOT NULL",
            [genes["gene"], genes["gene_id"], genes["chrom"], *of_transcript],
        ),
        "flag_meanings": View(
            "What each flag of a score means.",
            f"SELECT column1 AS flag, column2 AS meaning FROM (VALUES {meanings})",
            [Column("flag", str, "Its name, as in flags"), Column("meaning", str, "The caution in words")],
        ),
    }
    return added | {"scores": _numeric_scores(release)} if release.manifest.format_version == 1 else added


def metadata(release: Release, counts: Mapping[str, Any], address: str) -> dict[str, Any]:
    """`address` is that of the database's own page."""

    def described(description: str, columns: Iterable[Column]) -> dict[str, Any]:
        return {"description": description, "columns": {column.name: column.meaning for column in columns}}

    tables: dict[str, Any] = {
        name: described(_DESCRIPTIONS.get(name, ""), [*columns.values(), *(_features(release) * (name == "genes"))])
        | {"hidden": name in _HIDDEN_TABLES, "label_column": LABELS.get(name), "size": _PAGE_SIZE}
        for name, columns in TABLES.items()
    }
    tables |= {name: described(view.description, view.columns) for name, view in views(release).items()}
    tables["stops"]["columns"]["residue"] = "In format 1: the amino acid that becomes a stop, in one letter"
    tables["scores"] = described(_scores_description(release, counts), SCORE_COLUMNS.values())
    manifest = release.manifest
    dates = "".join(f"; {dated(source, manifest.dates)}" for source in manifest.dates)
    made_later = "" if "rows" in counts else " It is made when it is first opened or queried, in a minute or two."
    return {
        "title": f"ALoFT on {release.assembly}",
        "description_html": Markup(
            'Release {}, of {}{}. The view <a href="{}/scores">scores</a> has the stops.{} {}'
        ).format(manifest.id, manifest.covered, dates, address, made_later, DISCLAIMER),
        "tables": tables,
    }


def _scores_description(release: Release, counts: Mapping[str, Any]) -> str:
    manifest, tally = release.manifest, ", ".join(f"{counts[name]:,} {name}" for name in CLASSES if name in counts)
    return (
        f"Every stop-gain substitution, once for each gene that it truncates: {tally or 'not made yet'}. "
        + f"In release {manifest.id}, {known_sequence(manifest.known_share)}. "
        + "On X, Y and MT, the site's pages call both recessive and dominant damaging. To count, facet or sort a large "
        + "release, first filter by gene, gene_id or transcript, or by chrom and a range of pos."
        + _FORMAT_1_NOTE * (manifest.format_version == 1)
    )


def _numeric_scores(release: Release) -> View:
    """Format 1's view does not cast its scores, so SQLite would compare them with a parameter as text."""
    columns = [SCORE_COLUMNS[name] for name in release.columns("scores")]
    cells = (f"CAST({each.name} AS REAL) AS {each.name}" if each.type is float else each.name for each in columns)
    return View("", f"SELECT {', '.join(cells)} FROM main.scores", columns)


def _features(release: Release) -> list[Column]:
    return gene_columns(name for name in release.columns("genes") if name not in TABLES["genes"])
