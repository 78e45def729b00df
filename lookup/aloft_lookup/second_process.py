"""Share work with a second process. Scoring holds the GIL, so threads cannot spread it over two cores."""

import os
import pickle
import signal
import socket
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NoReturn, Protocol, TypeVar

from aloft_core.errors import AloftError

_BACKLOG = 2
"""Tasks that the second process may hold: one to work on, and the next."""
_MOST_PENDING = 3
"""Tasks that may wait for their turn to be given out, with the memory of their labels."""
_LENGTH_BYTES = 8

Label = TypeVar("Label")
Outcome = TypeVar("Outcome")


class Share(Protocol):
    def __call__(
        self, work: Callable[..., Outcome], tasks: Iterable[tuple[Label, tuple[Any, ...]]]
    ) -> Iterator[tuple[Label, Outcome]]:
        """Each task's label with `work(*arguments)`, in order. It can be called once."""


def sharing(*, fork: bool) -> Share:
    """Fork now, if there is a second core. No other thread may be running. Only Linux's libraries all allow it."""
    if fork and sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1:
        return SecondProcess().share
    return lambda work, tasks: ((label, work(*arguments)) for label, arguments in tasks)


class SecondProcess:
    """A fork of this process, which ends when this one does.

    `ProcessPoolExecutor` is slow to import, and takes the GIL for each 64 KB of a result, so that its worker mostly
    waits. Here a message is one system call.
    """

    def __init__(self) -> None:
        self._socket, other_end = socket.socketpair()
        if not os.fork():
            # A pipe or socket reports its end only once every process has closed it.
            self._socket.close()
            for standard_stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), standard_stream)
            _serve(other_end)
        other_end.close()
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def share(
        self, work: Callable[..., Outcome], tasks: Iterable[tuple[Label, tuple[Any, ...]]]
    ) -> Iterator[tuple[Label, Outcome]]:
        """A task is done here if the other process has enough to do."""
        self._sender.submit(_send, self._socket, pickle.dumps(work))
        pending: deque[tuple[Label, Future[Outcome]]] = deque()
        try:
            for (label, arguments), is_last in _with_last_marked(tasks):
                # This process has nothing else to do once it has the last task, which in a small file is the only one.
                if not is_last and sum(not outcome.done() for _, outcome in pending) < _BACKLOG:
                    self._sender.submit(_send, self._socket, pickle.dumps(arguments))
                    outcome = self._receiver.submit(self._outcome)
                else:
                    outcome = Future()
                    outcome.set_result(work(*arguments))
                pending.append((label, outcome))
                while pending and (pending[0][1].done() or len(pending) > _MOST_PENDING):
                    label, outcome = pending.popleft()
                    yield label, outcome.result()
            yield from ((label, outcome.result()) for label, outcome in pending)
        finally:
            self._socket.shutdown(socket.SHUT_RDWR)

    def _outcome(self) -> Any:
        try:
            outcome = _receive(self._socket)
        except (EOFError, OSError):
            raise AloftError("the second process was killed, perhaps for lack of memory") from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _with_last_marked(tasks: Iterable[Label]) -> Iterator[tuple[Label, bool]]:
    held: list[Label] = []
    for task in tasks:
        yield from ((each, False) for each in held)
        held = [task]
    yield from ((each, True) for each in held)


def _serve(connection: socket.socket) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        work = _receive(connection)
        while True:
            arguments = _receive(connection)
            try:
                outcome = work(*arguments)
            except Exception as error:
                outcome = error
            _send(connection, pickle.dumps(outcome))
    finally:
        os._exit(0)


def _send(connection: socket.socket, message: bytes) -> None:
    connection.sendall(len(message).to_bytes(_LENGTH_BYTES))
    connection.sendall(message)


def _receive(connection: socket.socket) -> Any:
    return pickle.loads(_read(connection, int.from_bytes(_read(connection, _LENGTH_BYTES))))


def _read(connection: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        if not (more := connection.recv(length - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data
