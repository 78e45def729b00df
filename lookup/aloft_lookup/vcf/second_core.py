"""Judge batches in a second process. Scoring holds the GIL, so on a thread it would stall the reading of the file."""

import os
import pickle
import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO, NoReturn

from aloft_core.consequence.alleles import Alleles
from aloft_lookup.engine.bulk import Results, judge
from aloft_schema.release.reader import Release

BACKLOG = 2
"""Batches that may wait for their results."""


class SecondCore:
    """A fork of this process. Make it before any thread starts. It ends when this process does."""

    def __init__(self) -> None:
        (tasks_out, tasks_in), (results_out, results_in) = os.pipe(), os.pipe()
        if not os.fork():
            # A pipe ends only once all who hold it have closed it.
            for descriptor in (0, 1, 2, tasks_in, results_out):
                os.close(descriptor)
            _serve(os.fdopen(tasks_out, "rb"), os.fdopen(results_in, "wb"))
        os.close(tasks_out)
        os.close(results_in)
        self._tasks, self._results = os.fdopen(tasks_in, "wb", buffering=0), os.fdopen(results_out, "rb")
        self._courier = ThreadPoolExecutor(1)
        self._backlog: list[Future[Results]] = []

    @classmethod
    def if_there_is_one(cls) -> "SecondCore | None":
        """Only Linux's libraries are all safe to use after a fork."""
        return cls() if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1 else None

    def open(self, release: Release) -> None:
        """Have it load the release and its model while the first records are read. Call this once, first."""
        with suppress(OSError):
            pickle.dump((release.folder, release.manifest.id), self._tasks)

    def start(self, release: Release, alleles: Alleles) -> Future[Results] | None:
        """Begin to judge, unless it has enough to do."""
        self._backlog = [judging for judging in self._backlog if not judging.done()]
        if len(self._backlog) == BACKLOG:
            return None
        self._backlog.append(self._courier.submit(self._judged, release, alleles))
        return self._backlog[-1]

    def _judged(self, release: Release, alleles: Alleles) -> Results:
        try:
            pickle.dump(alleles, self._tasks)
            results: Results = pickle.load(self._results)
        except (OSError, EOFError, pickle.UnpicklingError):
            # It has failed or been killed. Either the work succeeds here, or its error is raised here.
            return judge(release, alleles)
        return results


def _serve(tasks: BinaryIO, results: BinaryIO) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        folder, release_id = pickle.load(tasks)
        release = Release(folder)
        _ = release.engine  # Loads all that the first batch would wait for.
        while release.manifest.id == release_id:
            pickle.dump(judge(release, pickle.load(tasks)), results)
            results.flush()
    finally:
        os._exit(0)
