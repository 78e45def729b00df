"""What `--format json` and `--explain` give for each gene, beyond its row of scores."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.columns import Column
from aloft_core.engine import Assessment
from aloft_core.terms import CLASSES, SCALE
from aloft_core.verdict import pvs1
from aloft_core.verdict.evidence import product
from aloft_core.verdict.scores import INTERVAL
from aloft_lookup.resolve.explanations import explanation
from aloft_schema.columns.details import TRANSCRIPT_COLUMNS, gene_columns, transcript_columns
from aloft_schema.columns.rows import python_values


def gene_details(found: Assessment, explain: bool) -> list[dict[str, Any]]:
    """For each variant and gene: its features, with every annotation of every transcript hit."""
    annotation, model, scored = found.engine.annotation, found.engine.model, found.features.rows
    features, facts = found.transcript_features, annotation.facts
    scores, gene = found.scores, found.features.gene
    transcripts = _records(zip(TRANSCRIPT_COLUMNS.values(), transcript_columns(found).values(), strict=True))
    gene_features = _records(zip(gene_columns(facts.feature_names.tolist()), facts.features[gene].T, strict=True))
    mean, margin = scores.points / SCALE, INTERVAL * scores.spread
    intervals = np.clip(np.stack([mean - margin, mean + margin], axis=2), 0, 1).round(4).tolist()
    tissues = facts.tissues.tolist()

    paths = pvs1.paths(found.features) if explain else []

    details = []
    # An allele's truncations in one gene are a run of rows that begins with the scored one.
    for number, (start, end) in enumerate(pairwise([*scored.tolist(), len(features)])):
        detail: dict[str, Any] = {
            "name": facts.name[gene[number]].decode() or None,
            "intervals": dict(zip(CLASSES, intervals[number], strict=True)),
            "features": gene_features[number],
            "expression": dict(zip(tissues, python_values(facts.expression[gene[number]], float), strict=True)),
            "transcripts": transcripts[start:end],
            "product": product(features, start),
        }
        if explain:
            detail["explanation"] = explanation(model, features, start)
            detail["explanation"]["pvs1"] = [step._asdict() for step in paths[number]]
        details.append(detail)
    return details


def _records(columns: Iterable[tuple[Column, Array | list[Any]]]) -> list[dict[str, Any]]:
    """Columns with their values, as a dictionary for each row."""
    by_name = {column.name: python_values(values, column.type) for column, values in columns}
    return [dict(zip(by_name, row, strict=True)) for row in zip(*by_name.values(), strict=True)]
