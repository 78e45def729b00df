"""A pasted list of variants, and its table. It comes by POST, so that it is in no address, history or log."""

import asyncio
import io
import multiprocessing
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from urllib.parse import parse_qsl

from aloft_core.errors import InputError
from aloft_lookup.engine.answers import Answer
from aloft_lookup.engine.lists import VariantList
from aloft_lookup.render.formats import Format, answer_lines
from aloft_lookup.render.wording import headline
from aloft_lookup.site.visits import Reply, Visit

MOST_VARIANTS = 10_000
LARGEST_BODY = 4_000_000
_INSTEAD = "give it to `aloft-lookup` on standard input, or to `aloft-lookup annotate`"
TOO_LARGE = f"the list is over {LARGEST_BODY // 10**6} MB as it is sent: {_INSTEAD}"
_SECONDS = 30


def paste_page(visit: Visit, text: str = "", problem: object = None, status: int = 200) -> Reply:
    """The form alone. A list that was refused stays in it."""
    if visit.form != "html":
        return visit.refusal(
            problem or "send the list by POST, in the form field `variants`", status if problem else 405
        )
    return visit.html("paste", status, text=text, problem=problem, most=MOST_VARIANTS, answers=[])


def scored_list(visit: Visit, body: bytes) -> Reply:
    fields = dict(parse_qsl(body.decode(errors="replace")))
    text = fields.get("variants", "").removeprefix("\ufeff")
    try:
        visit = visit.on(fields.get("assembly") or visit.links.assembly)
        listed = VariantList(io.StringIO(text, newline=None))
        if (evidence := listed.evidence(visit.lookup.release)) and evidence.assembly != visit.lookup.assembly:
            raise InputError(f"the list is on {evidence.assembly} ({evidence.words}): choose that assembly")
        answers = _answers(visit, listed)
        if len(answers) > MOST_VARIANTS:
            return paste_page(visit, text, f"the list has more than {MOST_VARIANTS:,} variants: {_INSTEAD}", 413)
        if not answers:
            raise InputError(
                "the list is empty: put one variant on each line" + ", in the field `variants`" * (not text)
            )
    except InputError as error:
        return paste_page(visit, text, error, 400)
    if visit.form == "json":
        return Reply.json([answer.as_dict() for answer in answers])
    if visit.form == "tsv":
        return Reply.download(f"aloft.{visit.links.assembly}", answer_lines(iter(answers), visit.lookup, Format.TSV))
    tally = Counter(headline(answer.genes[0]) if answer.genes else answer.status.value for answer in answers)
    return visit.html("paste", text=text, problem=None, most=MOST_VARIANTS, answers=answers, tally=tally.most_common())


def _answers(visit: Visit, listed: VariantList) -> list[Answer]:
    answers: list[Answer] = []
    deadline = time.monotonic() + _SECONDS
    for answer in islice(listed.answers(visit.lookup), MOST_VARIANTS + 1):
        if time.monotonic() > deadline:
            raise InputError(f"the list takes more than {_SECONDS} seconds: {_INSTEAD}")
        answers.append(answer)
    return answers


class Scorer:
    """A process that scores the lists in turn. In a thread, a long one would keep Python's lock from the pages."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def reply(self, visit: Visit, body: bytes) -> Reply:
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_server)
        try:
            return await asyncio.wrap_future(self._pool.submit(scored_list, visit, body))
        except BrokenProcessPool:
            self._pool = None
            return visit.refusal("the process that scores lists was ended: send the list again", 503)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _end_with_server() -> None:
    """However the server ends. Ctrl-C reaches both, and is the server's to answer."""

    def wait() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
