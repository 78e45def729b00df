"""Answers and scores as lines, in each of the three formats."""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain

from aloft_core.consequence.variants import Variant
from aloft_lookup.engine.answers import Answer, row_as_dict
from aloft_lookup.engine.lookups import Lookup
from aloft_schema.columns.scores import ScoreRow, score_cells, score_line
from aloft_schema.io.delimited import MISSING, cell, joined

_SCORE_BEFORE_QUERY = ScoreRow._fields.index("hgvs_c")
_OF_THE_QUERY = ("query", "assembly", "status", "source", "reason")
ANSWER_COLUMNS = (
    *ScoreRow._fields[:_SCORE_BEFORE_QUERY],
    *_OF_THE_QUERY,
    *ScoreRow._fields[_SCORE_BEFORE_QUERY:],
    "end",
)
"""Columns keep their places from version to version, so the newer ones of a score come after those of the query."""


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    TSV = "tsv"


def answer_lines(answers: Iterator[Answer], lookup: Lookup, form: Format, explain: bool = False) -> Iterator[str]:
    if form is Format.JSON:
        return (json.dumps(answer.as_dict()) for answer in answers)
    every = (each for answer in answers for each in (answer, *_alternatives(answer)))
    if form is Format.TSV:
        return _tsv(every)
    from aloft_lookup.render import terminal

    return terminal.cards_or_table(every, lookup, explain)


def score_lines(rows: Iterable[ScoreRow], assembly: str, form: Format) -> Iterator[str]:
    if form is Format.JSON:
        return (json.dumps({"assembly": assembly} | row_as_dict(row)) for row in rows)
    if form is Format.TSV:
        return chain([joined(ScoreRow._fields)], map(score_line, rows))
    from aloft_lookup.render import terminal

    return terminal.table(rows, assembly)


def _alternatives(answer: Answer) -> Iterable[Answer]:
    return [each._replace(cells=answer.cells) for each in answer.alternatives] if answer.cells else answer.alternatives


def _tsv(answers: Iterator[Answer]) -> Iterator[str]:
    """A sheet's own columns come last."""
    first = next(answers, None)
    own = [f"input_{name}" if name.lower() in ANSWER_COLUMNS else name for name in (first and first.cells) or ()]
    yield joined([*ANSWER_COLUMNS, *map(cell, own)])
    yield from chain.from_iterable(map(_tsv_lines, chain([first], answers) if first else ()))


def _tsv_lines(answer: Answer) -> list[str]:
    """A line for each gene, or one with empty scores."""
    reason = ". ".join(filter(None, (answer.reason, answer.note)))
    asked = [cell(answer.query), answer.assembly, answer.status, answer.source, cell(reason)]
    rows = [score_cells(row) for row in answer.genes] or [[MISSING] * len(ScoreRow._fields)]
    variant, end = answer.variant, str(answer.variant.end) if answer.variant else MISSING
    if variant and not (answer.genes and variant.ref and variant.alt):
        # An empty allele is written as it is typed, with a dash.
        cells = [cell(text) for text in str(Variant._make(variant[:4])).split(":", 3)]
        rows = [cells + row[4:] for row in rows]
    last = [end, *map(cell, answer.cells.values())] if answer.cells else [end]
    return [joined([*row[:_SCORE_BEFORE_QUERY], *asked, *row[_SCORE_BEFORE_QUERY:], *last]) for row in rows]
