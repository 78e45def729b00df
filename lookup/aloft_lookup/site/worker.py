"""A process for long work. In a thread, that work would hold the GIL and stall the pages."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from aloft_core.errors import AloftError
from aloft_schema.release.drafts import clean_up_on_signals

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
_NICENESS = 5


class WorkerKilledError(AloftError):
    pass


class Worker:
    """The process starts with its first task, and runs one task at a time."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._pid: Future[int]
        self._last_task: Future[Any]

    async def run(
        self, function: Callable[Arguments, Outcome], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Outcome:
        if self._pool is None:
            # Not forked, since the server has threads.
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_server)
            self._pid = self._pool.submit(os.getpid)
        try:
            self._last_task = task = self._pool.submit(function, *arguments, **keywords)
            return await asyncio.wrap_future(task)
        except BrokenProcessPool:
            self._pool = None
            raise WorkerKilledError("the process that did this work was killed, perhaps for lack of memory") from None

    def stop(self) -> None:
        """Interrupt the running task, which then removes its unfinished output."""
        if pool := self._pool:
            self._pool = None
            with suppress(BrokenProcessPool, ProcessLookupError):
                if not self._last_task.done():
                    os.kill(self._pid.result(), signal.SIGTERM)
            pool.shutdown(cancel_futures=True)


def _end_with_server() -> None:
    """Exit however the server ends. Ctrl-C reaches both processes, and only the server acts on it."""

    def wait() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(0)

    os.nice(_NICENESS)
    clean_up_on_signals()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
