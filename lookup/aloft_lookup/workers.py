"""Worker processes that never outlive the command that started them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, ParamSpec, TypeVar

from tqdm import tqdm

from aloft_core.errors import AloftError
from aloft_lookup.threads import CORES

Arguments = ParamSpec("Arguments")
Key = TypeVar("Key")
Outcome = TypeVar("Outcome")
_in_a_task = threading.Event()


class Workers:
    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool

    def start(
        self, function: Callable[Arguments, Outcome], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Outcome]:
        return self._pool.submit(_task, function, arguments, keywords)

    def start_after(self, waiting: Iterator[object], function: Callable[[], Outcome]) -> Future[Outcome]:
        """Start a task once an iterator such as `in_order` ends. A thread does the waiting, so this returns at once."""

        def wait_and_run() -> Outcome:
            for _ in waiting:
                pass
            return self.start(function).result()

        waiter = ThreadPoolExecutor(1)
        outcome = waiter.submit(wait_and_run)
        waiter.shutdown(wait=False)
        return outcome


@contextmanager
def worker_processes(count: int | None = None) -> Iterator[Workers]:
    """By default, one for each core that this process may use."""
    # Forking saves each worker a second of imports, but macOS's own libraries do not survive it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count or CORES, context, _follow_parent, (lifeline, our_end))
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


def in_order(label: str, tasks: Mapping[Key, Future[Any]]) -> Iterator[Key]:
    """Each task's key once the task has succeeded, with a progress bar."""
    for key, task in tqdm(tasks.items(), label, unit="part", disable=None):
        task.result()
        yield key


def wait_for(label: str, tasks: Collection[Future[Any]]) -> None:
    """With a progress bar. The first failure is raised at once."""
    for task in tqdm(as_completed(tasks), label, len(tasks), unit="part", disable=None):
        task.result()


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
