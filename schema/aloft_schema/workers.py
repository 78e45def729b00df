"""Worker processes that never outlive the command that started them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, ParamSpec, TypeVar

from tqdm import tqdm

from aloft_core.errors import AloftError

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
_in_a_task = threading.Event()


class Workers:
    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool

    def start(
        self, function: Callable[Arguments, Outcome], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Outcome]:
        return self._pool.submit(_task, function, arguments, keywords)


@contextmanager
def worker_processes(count: int | None = None) -> Iterator[Workers]:
    """By default, one for each core that this process may use."""
    count = count or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())
    # Forking saves each worker a second of imports, but macOS's own libraries do not survive it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _follow_parent, (lifeline, our_end))
    try:
        yield Workers(pool)
    except BaseException as error:
        our_end.close()
        if isinstance(error, BrokenProcessPool):
            raise AloftError("a worker was killed, perhaps for lack of memory: try fewer --workers") from None
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        our_end.close()
        lifeline.close()


def finishing(label: str, tasks: Collection[Future[Outcome]], done: int = 0) -> Iterator[Outcome]:
    """The results of some tasks as they come, with a progress bar. The first failure among them is raised at once."""
    for task in tqdm(as_completed(tasks), label, len(tasks) + done, initial=done, unit="part", disable=None):
        yield task.result()


def wait_for(label: str, tasks: Collection[Future[Any]], done: int = 0) -> None:
    for _ in finishing(label, tasks, done):
        pass


def _task(function: Callable[..., Outcome], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Outcome:
    _in_a_task.set()
    try:
        return function(*arguments, **keywords)
    finally:
        _in_a_task.clear()


def _follow_parent(lifeline: Connection, parents_end: Connection) -> None:
    """Exit when the parent's end of a pipe closes, as it does however the parent ends."""

    def watch() -> None:
        wait([lifeline])
        # Between tasks a result may be half sent, and the pool would wait for its other half for ever.
        _in_a_task.wait(timeout=1)
        os._exit(1)

    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
