"""The thread that runs a blocking client's core.

A signal handler may raise an exception between any two steps of the main thread, as Ctrl-C does.
So callers never change the core. Each thing that they do here is one atomic operation on a built-in
type, which leaves nothing half done.

Going through the thread would double the time of a quick job. So while the thread has nothing to
do, a caller borrows a socket for one request and its reply: see `run_alone`.
"""

import collections
import math
import os
import queue
import select
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable

from google.protobuf.message import DecodeError

from ._core import Core
from ._results import LARGE_ITEM, Result, lazy_result, result_of
from ._task import Task
from .v1 import puzzled_pb2 as pb

_LONGEST_WAIT = 3600.0
_LONGEST_LOAN = 0.005  # after so long, handing a job to the thread adds little to its time
_OK = pb.STATUS_OK
_RING = (1).to_bytes(8, sys.byteorder)

Order = tuple[Callable[..., object], tuple[object, ...]]


class Driver:
    def __init__(self, core: Core, window: int) -> None:
        self.stopped = False
        self._core = core
        self._window = window
        self._orders: collections.deque[Order] = collections.deque()
        self._waiters: dict[queue.SimpleQueue[None], Callable[[], object]] = {}
        # Only `with` takes these, which an exception cannot leave holding them.
        self._admitting, self._reporting = threading.RLock(), threading.RLock()
        self._sockets = threading.RLock()  # the thread holds it except while it sleeps
        self._is_resting = False  # the thread has nothing to do, and sleeps on the bell alone
        self._stopping = False
        self._sleeps = self._woken = 0  # the number of the last sleep, and of the last that ended
        self._bell = os.eventfd(0)  # type: ignore[attr-defined]  # mypy 1.0 has no stub
        weakref.finalize(self, os.close, self._bell).atexit = False
        self._rest = select.epoll()
        for poller in (core.poller, self._rest):
            poller.register(self._bell, select.EPOLLIN | select.EPOLLET)  # so it is never read

    # For callers

    def start(self) -> None:
        threading.Thread(target=self._run, name="puzzled", daemon=True).start()

    def stop(self) -> None:
        if not self._core.is_forked():
            self._stopping = True
            self.wake()

    def close(self) -> None:
        """Waits for the thread to stop, unless it would close a socket that is in use."""
        self.stop()
        if not self._has_interrupted_a_loan():
            self.wait(lambda: False)

    def order(self, method: Callable[..., object], *arguments: object) -> None:
        """Has the thread call a method of the core."""
        self._orders.append((method, arguments))
        self.wake()

    def wake(self) -> None:
        """Rings once for each sleep, since a system call hands the interpreter to and fro."""
        if (sleep := self._sleeps) != self._woken:
            os.write(self._bell, _RING)
            self._woken = sleep

    def submit(self, task: Task) -> None:
        """Waits while the window is full."""
        while True:
            self._core.check_usable()
            with self._admitting:
                if not task.in_window or self._has_room():
                    self._orders.append((self._core.submit, (task,)))
                    break
            self.wait(self._has_room)
        self.wake()

    def abandon(self, task: Task) -> None:
        self.order(self._core.abandon, task)

    def run_alone(self, task: Task) -> Result | None:
        """Starts a job, from the caller's thread if the client has no other work. Gives its result
        if that has come at once, and otherwise leaves the job to the thread.

        The order to adopt the job is given first, and taken back only once it has ended well. So
        whatever else happens, an exception too, the thread finds a job that is in flight.
        """
        connection = result = None
        if self._may_lend() and not task.watch:
            with self._sockets:
                if self._may_lend() and (endpoint := self._core.prepare_alone(task)):
                    connection = endpoint.connection
                if connection:
                    self._orders.append(order := (self._core.adopt, (task, endpoint, connection)))
                    if frame := connection.exchange(task.frame(), _LONGEST_LOAN):
                        result = _plain_result(frame, task)
                        if not (result and self._take_back(order)):
                            self._orders.append((self._core.hear, (frame, endpoint)))
                            result = None
        if not connection:
            self.submit(task)
        elif not self._may_lend():
            self.wake()
        return result

    def _may_lend(self) -> bool:
        return self._is_resting and not (self._orders or self._stopping)

    def _take_back(self, order: Order) -> bool:
        try:
            self._orders.remove(order)
            return True
        except ValueError:
            return False

    def _has_interrupted_a_loan(self) -> bool:
        """Whether this is a signal handler that runs in the middle of `run_alone`."""
        return bool(self._sockets._is_owned())  # type: ignore[attr-defined]

    def report(self) -> None:
        """Runs the callbacks that are due, or waits for the thread that is running them."""
        with self._reporting:
            self._core.report(self.abandon)

    def wait(self, is_over: Callable[[], object], timeout: float | None = None) -> bool:
        """Waits until `is_over`, which the thread calls too, or until the client is closed.
        Meanwhile it runs the callbacks. Returns False at the timeout."""
        self._core.check_process()
        if self._has_interrupted_a_loan():
            self._sockets.release()
            try:
                return self.wait(is_over, timeout)
            finally:
                self._sockets.acquire()
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            if self._core.with_news:
                self.report()
            if is_over() or self.stopped:
                return True
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._doze(is_over, min(left, _LONGEST_WAIT))

    def _doze(self, is_over: Callable[[], object], seconds: float) -> None:
        bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        try:
            self._waiters[bell] = is_over
            if self._orders:
                self.wake()  # whoever gave the order may have been interrupted
            if not self._has_news(is_over):
                bell.get(timeout=seconds)
        except queue.Empty:
            pass
        finally:
            self._waiters.pop(bell, None)

    def _has_room(self) -> bool:
        # An order leaves the queue only after it is carried out, so this never counts too few.
        return len(self._orders) + self._core.in_window < self._window

    def _has_news(self, is_over: Callable[[], object]) -> object:
        return is_over() or self._core.with_news or self.stopped

    # The thread

    def _run(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._serve()
        finally:
            try:
                with self._sockets:
                    self._core.close()
                self._rest.close()
            finally:
                self.stopped = True
                self._notify()

    def _serve(self) -> None:
        core, readable = self._core, None
        while not self._stopping:
            with self._sockets:
                self._carry_out_orders()
                core.step(readable)
                seconds = core.sleep_time()
                self._is_resting = core.is_idle() and seconds is None
                self._sleeps += 1  # first, so that whatever the next line misses rings the bell
                if self._orders or self._stopping:
                    seconds = 0
            self._notify()
            if self._is_resting:
                self._rest.poll(seconds)
                readable = None
            else:
                readable = dict(core.poller.poll(seconds))
            self._woken = self._sleeps

    def _carry_out_orders(self) -> None:
        for _ in range(len(self._orders)):
            method, arguments = self._orders[0]
            method(*arguments)
            self._orders.popleft()

    def _notify(self) -> None:
        for bell, is_over in self._waiters.copy().items():
            if self._has_news(is_over):
                self._waiters.pop(bell, None)
                bell.put(None)


def _plain_result(frame: bytes, task: Task) -> Result | None:
    """The result, if the reply ends the task well and leaves nothing for the core to decide."""
    try:
        reply = pb.Reply.FromString(frame)
    except DecodeError:
        return None
    result = reply.result
    if reply.id != task.id or reply.status != _OK or result.stop_reason:
        return None
    is_small = len(frame) <= LARGE_ITEM and not reply.log_end
    return lazy_result(frame, result) if is_small else result_of(reply, 1)
