"""A long list of queries is answered on two cores, a batch on each. The output is the same as from one."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from aloft_core.statuses import Status
from aloft_lookup.outputs.formats import Format, answer_lines
from aloft_lookup.resolve.lookups import QUERIES_AT_ONCE, Lookup
from aloft_lookup.second_process import SecondProcess


def answer_texts(
    queries: Iterator[str], lookup: Lookup, form: Format, explain: bool
) -> Iterator[tuple[str, Counter[Status]]]:
    """For each batch: its lines of TSV or JSON, and its statuses."""
    batches = iter(lambda: list(islice(queries, QUERIES_AT_ONCE)), [])
    tasks = ((None, (batch, number == 0)) for number, batch in enumerate(batches))
    with SecondProcess() as second:
        yield from (outcome for _, outcome in second.map(partial(_text, lookup, form, explain), tasks))


def _text(
    lookup: Lookup, form: Format, explain: bool, queries: list[str], is_first: bool
) -> tuple[str, Counter[Status]]:
    answers = list(lookup.many(queries, details=form is Format.JSON, explain=explain))
    lines = answer_lines(iter(answers), lookup, form, explain)
    if form is Format.TSV and not is_first:
        next(lines)  # The header.
    return "\n".join([*lines, ""]), Counter(answer.status for answer in answers)
