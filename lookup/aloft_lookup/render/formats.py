"""Answers and scores as lines, in each of the three formats."""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice

from aloft_lookup.engine.answers import Answer, row_as_dict
from aloft_schema.columns.scores import MISSING, ScoreRow, tsv_line
from aloft_schema.io.tables import as_cell

ANSWER_COLUMNS = (*ScoreRow._fields, "query", "assembly", "status", "source", "reason")
_MOST_CARDS = 4


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    TSV = "tsv"


def answer_lines(answers: Iterator[Answer], assembly: str, form: Format, explain: bool = False) -> Iterator[str]:
    if form is Format.JSON:
        return (json.dumps(answer.as_dict()) for answer in answers)
    every = (each for answer in answers for each in (answer, *answer.alternatives))
    if form is Format.TSV:
        return chain(["\t".join(ANSWER_COLUMNS)], chain.from_iterable(map(_tsv_lines, every)))
    from aloft_lookup.render import terminal

    first = list(islice(every, _MOST_CARDS + 1))
    if explain or len(first) <= _MOST_CARDS:
        return chain.from_iterable(map(terminal.card, chain(first, every)))
    return terminal.table(chain(first, every), assembly)


def score_lines(rows: Iterable[ScoreRow], assembly: str, form: Format) -> Iterator[str]:
    if form is Format.JSON:
        return (json.dumps({"assembly": assembly} | row_as_dict(row)) for row in rows)
    if form is Format.TSV:
        return chain(["\t".join(ScoreRow._fields)], map(tsv_line, rows))
    from aloft_lookup.render import terminal

    return terminal.table(rows, assembly)


def _tsv_lines(answer: Answer) -> list[str]:
    """A line for each gene, or one with empty scores."""
    reason = as_cell(". ".join(filter(None, (answer.reason, answer.note)))) if answer.reason or answer.note else MISSING
    ending = "\t".join(("", as_cell(answer.query), answer.assembly, answer.status, answer.source, reason))
    if answer.genes and answer.genes[0].ref and answer.genes[0].alt:
        return [tsv_line(row) + ending for row in answer.genes]
    # An empty allele is written as it is typed, with a dash.
    variant = str(answer.variant).split(":", 3) if answer.variant else [MISSING] * 4
    start = "\t".join(field if field == "-" else as_cell(field) for field in variant)
    scores = [tsv_line(row).split("\t", 4)[4] for row in answer.genes]
    return [f"{start}\t{each}{ending}" for each in scores or ["\t".join([MISSING] * (len(ScoreRow._fields) - 4))]]
