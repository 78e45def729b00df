"""A pasted or uploaded list of variants, and its table. It comes by POST, to stay out of addresses and logs."""

import io
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from aloft_core.errors import InputError
from aloft_core.statuses import Status
from aloft_lookup.engine.answers import Answer
from aloft_lookup.engine.lists import VariantList
from aloft_lookup.render.formats import Format, answer_lines
from aloft_lookup.render.wording import cautions, headline, mane_change
from aloft_lookup.site.classes import classes_among
from aloft_lookup.site.forms import read_form
from aloft_lookup.site.visits import STATUS_WORDS, Reply, Visit

MOST_VARIANTS = 10_000
LARGEST_BODY = 4_000_000
_INSTEAD = "give it to `aloft-lookup` on standard input, or to `aloft-lookup annotate`"
TOO_LARGE = f"the list is over {LARGEST_BODY // 10**6} MB as it is sent: {_INSTEAD}"
_NOT_SCORED = "not scored, for the reason given. That does not mean harmless"
_SECONDS = 30


def paste_page(visit: Visit, text: str = "", problem: object = None, status: int = 200) -> Reply:
    """The form alone. A list that was refused stays in it."""
    if visit.form != "html":
        return visit.refusal(
            problem or "send the list by POST, in the form field `variants`", status if problem else 405
        )
    return visit.html("paste", status, text=text, notices=[problem] if problem else [], most=MOST_VARIANTS, answers=[])


def scored_list(visit: Visit, body: bytes, content_type: str) -> Reply:
    """A file that was chosen takes the place of the text."""
    text = ""
    try:
        fields, warnings = read_form(body, content_type)
        text = (fields.get("file") or fields.get("variants", "")).removeprefix("\ufeff")
        if len(text) > LARGEST_BODY:
            return visit.refusal(TOO_LARGE, 413)
        listed = VariantList(io.StringIO(text, newline=None))
        named = fields.get("assembly") or visit.arguments.get("assembly")
        visit = visit.on(named or visit.links.assembly)
        # A page's form always names an assembly, and the page can say that it took the other. A file cannot.
        visit, notice = _on_its_assembly(visit, listed, may_switch=visit.form == "html" or not named)
        if fields.get("release") not in (None, visit.lookup.release.manifest.id):
            problem = "the release has been rebuilt since this list was scored: score it again"
            return paste_page(visit._replace(form="html"), text, problem, 409)
        answers = list(islice(_in_time(listed.answers(visit.lookup)), MOST_VARIANTS + 1))
        if len(answers) > MOST_VARIANTS:
            return paste_page(visit, text, f"the list has more than {MOST_VARIANTS:,} variants: {_INSTEAD}", 413)
        if not answers:
            raise InputError(
                "the list is empty: put one variant on each line" + ", in the field `variants`" * (not text)
            )
    except InputError as error:
        return paste_page(visit, text, error, 400)
    if visit.form == "json":
        return Reply.json([visit.lookup.with_other_assembly(answer).as_dict() for answer in answers])
    if visit.form == "tsv":
        return Reply.download(f"aloft.{visit.links.assembly}", answer_lines(iter(answers), visit.lookup, Format.TSV))
    return _table_page(visit, text, answers, [*warnings, *filter(None, [notice])])


def _table_page(visit: Visit, text: str, answers: list[Answer], notices: list[str]) -> Reply:
    tally = Counter(map(_outcome, answers))
    rows = [row for answer in answers for each in (answer, *answer.alternatives) for row in each.genes]
    return visit.html(
        "paste",
        text=text,
        notices=notices,
        most=MOST_VARIANTS,
        answers=answers,
        tally=tally.most_common(),
        shown_classes=classes_among(rows),
        legend_terms={STATUS_WORDS[status]: _NOT_SCORED for status in STATUS_WORDS if status in tally}
        | {flag: meaning for row in rows for flag, meaning in cautions(row).items()},
    )


def _outcome(answer: Answer) -> str:
    """A change of the MANE protein is not counted under the score of a minor isoform."""
    if not answer.genes:
        return answer.status.value
    return Status.UNSUPPORTED.value if mane_change(answer.genes[0]) else headline(answer.genes[0])


def _on_its_assembly(visit: Visit, listed: VariantList, may_switch: bool) -> tuple[Visit, str | None]:
    """A list that states or fits the other assembly is read on that, with a notice that says so."""
    evidence = listed.evidence(visit.lookup.release)
    if evidence is None or evidence.assembly is visit.lookup.assembly:
        return visit, None
    found = f"the list is on {evidence.assembly} ({evidence.words})"
    if evidence.assembly not in visit.lookups:
        raise InputError(f"{found}, but this site has no release of that")
    if not may_switch:
        raise InputError(f"{found}, not on {visit.lookup.assembly}")
    return visit.on(evidence.assembly), f"{found}, and so are the answers"


def _in_time(answers: Iterator[Answer]) -> Iterator[Answer]:
    deadline = time.monotonic() + _SECONDS
    for answer in answers:
        if time.monotonic() > deadline:
            raise InputError(f"the list takes more than {_SECONDS} seconds: {_INSTEAD}")
        yield answer
