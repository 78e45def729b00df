"""The two tables of the paper: every annotation of every transcript, for stops and frameshifts and for splice sites."""

from functools import cache

import numpy as np

from aloft_core.consequence.variants import Variant
from aloft_lookup.outputs.delimited import tsv_line
from aloft_lookup.resolve.results import Results
from aloft_schema.columns.details import TRANSCRIPT_COLUMNS, gene_columns, transcript_columns
from aloft_schema.columns.rows import python_values
from aloft_schema.release.reader import Release

NAMES = ("stops_and_frameshifts.tsv", "splice_sites.tsv")
_GENE_COLUMNS = ("gene", "gene_id", "inheritance")


def header(release: Release) -> bytes:
    facts = release.annotation.facts
    gene_features = [*facts.feature_names.tolist(), *(f"tpm_{tissue}" for tissue in facts.tissues.tolist())]
    return f"{tsv_line([*Variant._fields, *_GENE_COLUMNS, 'scored', *TRANSCRIPT_COLUMNS, *gene_features])}\n".encode()


def lines(results: Results) -> list[bytes]:
    """Those of each of `NAMES`: by allele, then by gene with the most severe first, and then by transcript."""
    assessment = results.assessment
    if not len(assessment.truncations):
        return [b""] * len(NAMES)
    facts = results.release.annotation.facts
    feature_types = [column.type for column in gene_columns(facts.feature_names.tolist())]

    @cache
    def of_gene(gene: int) -> list[str]:
        features = (python_values(facts.features[gene, [at]], kind)[0] for at, kind in enumerate(feature_types))
        values = [*features, *python_values(facts.expression[gene], float)]
        return [tsv_line(values)] if values else []

    columns = (
        python_values(each, TRANSCRIPT_COLUMNS[name].type) for name, each in transcript_columns(assessment).items()
    )
    of_transcript = list(map(tsv_line, zip(*columns, strict=True)))
    variants = results.queries.alleles.rows(results.allele).on(results.release.assembly)
    names = [results.scores[name].tolist() for name in _GENE_COLUMNS]
    heads = [tsv_line([*variant[:4], *own]) for variant, *own in zip(variants.variants(), *names, strict=True)]
    # An allele's truncations in one gene are a run of rows that begins with the scored one.
    first = np.append(assessment.features.rows, len(of_transcript)).tolist()
    is_splice = assessment.truncations.is_splice.tolist()
    tables: list[list[str]] = [[], []]
    for score in results.by_severity.tolist():
        for row in range(first[score], first[score + 1]):
            is_scored = "1" if row == first[score] else "0"
            cells = heads[score], is_scored, of_transcript[row], *of_gene(assessment.features.gene.item(score))
            tables[is_splice[row]].append("\t".join(cells) + "\n")
    return ["".join(table).encode() for table in tables]
