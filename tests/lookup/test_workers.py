"""The workers of a server. Those of a command are tested through `aloft-build release`."""

import asyncio
import os
import signal
import time

import psutil
import pytest

from aloft_core.errors import AloftError
from aloft_lookup.workers import Workers
from aloft_schema.release.drafts import published


def write_slowly(path):
    with published(path) as draft:
        draft.touch()
        time.sleep(60)


def test_a_killed_worker_is_replaced():
    workers = Workers(1, of_server=True)
    first = asyncio.run(workers.run(os.getpid))
    with pytest.raises(AloftError, match="a worker was killed"):
        asyncio.run(workers.run(os.kill, first, signal.SIGKILL))
    second = asyncio.run(workers.run(os.getpid))
    workers.stop()
    assert second not in (first, os.getpid())
    assert not psutil.pid_exists(second)


def test_a_stopped_task_removes_its_unfinished_output(tmp_path):
    workers = Workers(1, of_server=True)
    task = workers.start(write_slowly, tmp_path / "table")
    while not list(tmp_path.glob(".aloft-*/table")):
        assert not task.done()
        time.sleep(0.02)
    workers.stop()
    assert not list(tmp_path.iterdir())
