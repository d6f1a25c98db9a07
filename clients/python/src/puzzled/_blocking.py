"""The blocking client."""

import contextlib
import select
import socket
import threading
import weakref
from collections.abc import Callable

from ._calls import Calls, new_task
from ._errors import Cancelled
from ._results import Result
from ._task import Task
from .v1 import puzzled_pb2 as pb


class Job:
    """A job from `Client.submit`."""

    def __init__(self, client: "Client", task: Task) -> None:
        self._client = client
        self._task = task

    def result(self) -> Result:
        """Waits for the job to end, and raises its `Error` if it failed."""
        with self._client._turn:
            self._client._wait(lambda: self._task.outcome is not None)
        return self._task.result()

    def done(self) -> bool:
        """Whether `result` would return or raise at once."""
        with self._client._turn:
            if self._task.outcome is None:
                self._client._step()
            return self._task.outcome is not None

    def cancel(self) -> bool:
        """Asks for the job to end, and returns False if it already has.

        `result` then raises `Cancelled`, or gives the best answer so far.
        """
        with self._client._turn:
            unfinished = self._client._core.cancel(self._task)
            self._client._wake()
            return unfinished


class Client(Calls[Result, Job]):
    """A connection to one or more daemons. Threads may share it."""

    # It has no thread of its own. One of the threads that wait sleeps on the sockets and steps
    # the core, and the others wait on `_turn` for what that brings.

    def _prepare(self, window: int) -> None:
        self._window = window
        self._turn = threading.Condition()
        self._sleeping = False
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._poll = select.poll()
        self._poll.register(self._ear, select.POLLIN)
        self._poll.register(self._core.fileno(), select.POLLIN)
        for end in (self._bell, self._ear):
            weakref.finalize(self, end.close)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels the unfinished jobs and closes the connections."""
        with self._turn:
            self._core.close()
            self._wake()

    def ping(self, *, timeout: float | None = None) -> pb.PingReply:
        """A daemon's version and limits."""
        return self._ask(pb.Request(ping=pb.PingRequest()), timeout).ping

    def list_plugins(self, *, timeout: float | None = None) -> pb.ListPluginsReply:
        """A daemon's plugins, and the files that it does not use."""
        return self._ask(pb.Request(list_plugins=pb.ListPluginsRequest()), timeout).list_plugins

    def stats(self, *, timeout: float | None = None) -> pb.StatsReply:
        """A daemon's counters."""
        return self._ask(pb.Request(stats=pb.StatsRequest()), timeout).stats

    def reload(self, *, timeout: float | None = None) -> pb.ReloadReply:
        """Has a daemon scan its plugin folders, and waits until that has taken effect."""
        return self._ask(pb.Request(reload=pb.ReloadRequest()), timeout).reload

    def _ask(self, request: pb.Request, timeout: float | None) -> pb.Reply:
        task = new_task(request, timeout)
        with self._turn:
            self._call(task)
        return task.reply()

    def _run(self, task: Task) -> Result:
        with self._turn:
            self._wait_for_room()
            self._call(task)
        return task.result()

    def _start(self, task: Task) -> Job:
        with self._turn:
            self._wait_for_room()
            self._core.submit(task)
            self._step()
            # Nothing would finish connecting while the caller is away.
            self._wait(lambda: task.sends > 0 or task.outcome is not None or self._core.is_down())
        return Job(self, task)

    # The rest needs `_turn`.

    def _call(self, task: Task) -> None:
        self._core.submit(task)
        try:
            self._step()
            self._wait(lambda: task.outcome is not None)
        except BaseException:
            self._core.abandon(task, Cancelled("the call was interrupted"))
            self._wake()
            raise

    def _wait_for_room(self) -> None:
        self._wait(lambda: len(self._core.tasks) < self._window)

    def _wait(self, is_over: Callable[[], bool]) -> None:
        while not is_over():
            if self._sleeping:
                self._turn.wait()
            else:
                self._sleep()
                self._step()

    def _sleep(self) -> None:
        self._core.check_usable()
        seconds = self._core.sleep_time()
        self._sleeping = True
        self._turn.release()
        try:
            events = self._poll.poll(None if seconds is None else seconds * 1000)
        finally:
            self._turn.acquire()
            self._sleeping = False
            self._turn.notify_all()
        if self._ear.fileno() in dict(events):
            self._ear.recv(4096)

    def _step(self) -> None:
        self._core.step()
        self._wake()

    def _wake(self) -> None:
        """Tells the other threads that the core has changed."""
        self._turn.notify_all()
        if self._sleeping:
            with contextlib.suppress(BlockingIOError):
                self._bell.send(b"!")
