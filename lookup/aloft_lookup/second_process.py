"""Share work with a second process. Scoring holds the GIL, so threads cannot spread it over two cores."""

import gc
import os
import pickle
import signal
import socket
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NoReturn, Self, TypeVar

from aloft_core.errors import AloftError
from aloft_lookup.threads import CORES

_BACKLOG = 2
"""Tasks of one function that the second process may hold: one to work on, and the next."""
_LENGTH_BYTES = 8

Label = TypeVar("Label")
Outcome = TypeVar("Outcome")


class SecondProcess:
    """A fork of this process, made at its first task. It exits after the `with` block, or when this process does.

    `ProcessPoolExecutor` is slow to import, and takes the GIL for each 64 KB of a result, so that its worker mostly
    waits. Here a message is one system call.
    """

    def __init__(self, *, wanted: bool = True) -> None:
        """All tasks run in this process unless there is a second core, on Linux. Elsewhere a fork is not safe."""
        self._may_fork = wanted and sys.platform == "linux" and CORES > 1
        self._functions: list[Callable[..., Any]] = []
        self._socket: socket.socket | None = None
        self._sender = ThreadPoolExecutor(1)
        self._receiver = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)

    def map(
        self,
        function: Callable[..., Outcome],
        tasks: Iterable[tuple[Label, tuple[Any, ...]]],
        *,
        most_pending: int = 3,
    ) -> Iterator[tuple[Label, Outcome]]:
        """Each task's label with `function(*arguments)`, in order.

        A task is a label, which stays in this process, and arguments, which may be pickled. It runs here if the second
        process is busy. At most `most_pending` outcomes are queued. The fork inherits the functions, so every call
        of `map` must come before the first task.
        """
        if not self._may_fork:
            return ((label, function(*arguments)) for label, arguments in tasks)
        assert self._socket is None
        self._functions.append(function)
        return self._shared(len(self._functions) - 1, tasks, most_pending)

    def _shared(
        self, function: int, tasks: Iterable[tuple[Label, tuple[Any, ...]]], most_pending: int
    ) -> Iterator[tuple[Label, Any]]:
        pending: deque[tuple[Label, Future[Any]]] = deque()
        for (label, arguments), following in _with_number_following(tasks, _BACKLOG):
            # The backlog shrinks towards the end, so that both finish together. A lone task needs no second process.
            if sum(not outcome.done() for _, outcome in pending) < following:
                pending.append((label, self._run_in_fork(function, arguments)))
            else:
                pending.append((label, self._run_here(function, arguments)))
            while pending and (pending[0][1].done() or len(pending) > most_pending):
                label, outcome = pending.popleft()
                yield label, _outcome_or_raise(outcome)
        while pending:
            label, outcome = pending.popleft()
            yield label, _outcome_or_raise(outcome)

    def _run_here(self, function: int, arguments: tuple[Any, ...]) -> Future[Any]:
        outcome: Future[Any] = Future()
        outcome.set_result(self._outcome_or_error(function, arguments))
        return outcome

    def _run_in_fork(self, function: int, arguments: tuple[Any, ...]) -> Future[Any]:
        self._socket = self._socket or self._fork()
        self._sender.submit(_send, self._socket, pickle.dumps((function, arguments)))
        return self._receiver.submit(_receive_outcome, self._socket)

    def _outcome_or_error(self, function: int, arguments: tuple[Any, ...]) -> Any:
        """An error is returned, so that errors are raised in the order of the tasks."""
        try:
            return self._functions[function](*arguments)
        except Exception as error:
            return error

    def _fork(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        gc.freeze()  # Garbage collection would touch, and so copy, all the pages that the two share.
        if not os.fork():
            self._serve(theirs)
        theirs.close()
        return ours

    def _serve(self, connection: socket.socket) -> NoReturn:
        try:
            # Ctrl-C reaches both processes. The first decides whether to stop, and this one follows it.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            _detach_inherited_files(but=connection.fileno())
            while True:
                _send(connection, pickle.dumps(self._outcome_or_error(*_receive(connection))))
        finally:
            os._exit(0)


def _outcome_or_raise(outcome: Future[Any]) -> Any:
    if isinstance(value := outcome.result(), Exception):
        raise value
    return value


def _with_number_following(tasks: Iterable[Label], most: int) -> Iterator[tuple[Label, int]]:
    """Each task, and how many come after it, counting no further than `most`."""
    ahead: deque[Label] = deque()
    for task in tasks:
        ahead.append(task)
        if len(ahead) > most:
            yield ahead.popleft(), most
    while ahead:
        yield ahead.popleft(), len(ahead)


def _detach_inherited_files(but: int) -> None:
    """Redirect them to /dev/null, or this process would keep the first one's pipes open and its locks held."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {but}:
        os.dup2(null, descriptor)


def _receive_outcome(connection: socket.socket) -> Any:
    try:
        return _receive(connection)
    except (EOFError, OSError):
        return AloftError("the second process was killed, perhaps for lack of memory")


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
