"""The thread that runs a blocking client's core.

A signal handler may raise an exception between any two steps of the main thread, as Ctrl-C does.
So callers never change the core. Each thing that they do here is one atomic operation on a built-in
type, which leaves nothing half done.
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
from typing import Any

from ._core import Core
from ._task import Task

_LONGEST_WAIT = 3600.0
_RING = (1).to_bytes(8, sys.byteorder)


class Driver:
    def __init__(self, core: Core, window: int) -> None:
        self.stopped = False
        self._core = core
        self._window = window
        self._orders: collections.deque[tuple[Callable[[Any], object], Any]] = collections.deque()
        self._waiters: dict[queue.SimpleQueue[None], Callable[[], object]] = {}
        # Only `with` takes these, which an exception cannot leave holding them.
        self._admitting, self._reporting = threading.RLock(), threading.RLock()
        self._stopping = False
        self._sleeps = self._woken = 0  # the number of the last sleep, and of the last that ended
        self._bell = os.eventfd(0)  # type: ignore[attr-defined]  # mypy 1.0 has no stub
        weakref.finalize(self, os.close, self._bell).atexit = False
        core.poller.register(self._bell, select.EPOLLIN | select.EPOLLET)  # so it is never read

    # For callers

    def start(self) -> None:
        threading.Thread(target=self._run, name="puzzled", daemon=True).start()

    def stop(self) -> None:
        if not self._core.is_forked():
            self._stopping = True
            self.wake()

    def order(self, method: Callable[[Any], object], argument: Any) -> None:
        """Has the thread call a method of the core."""
        self._orders.append((method, argument))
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
                    self._orders.append((self._core.submit, task))
                    break
            self.wait(self._has_room)
        self.wake()

    def abandon(self, task: Task) -> None:
        self.order(self._core.abandon, task)

    def wait(self, is_over: Callable[[], object], timeout: float | None = None) -> bool:
        """Waits until `is_over`, which the thread calls too, or until the client is closed.
        Meanwhile it runs the progress callbacks. Returns False at the timeout."""
        self._core.check_process()
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            if self._core.progress:
                with self._reporting:
                    self._core.report_progress(self.abandon)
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
        return is_over() or self._core.progress or self.stopped

    # The thread

    def _run(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._serve()
        finally:
            try:
                self._core.close()
            finally:
                self.stopped = True
                self._notify()

    def _serve(self) -> None:
        core, readable = self._core, None
        while not self._stopping:
            self._carry_out_orders()
            core.step(readable)
            self._notify()
            self._sleeps += 1  # first, so that whatever the next line misses rings the bell
            seconds = 0 if self._orders or self._stopping else core.sleep_time()
            readable = dict(core.poller.poll(seconds))
            self._woken = self._sleeps

    def _carry_out_orders(self) -> None:
        for _ in range(len(self._orders)):
            method, argument = self._orders[0]
            method(argument)
            self._orders.popleft()

    def _notify(self) -> None:
        for bell, is_over in self._waiters.copy().items():
            if self._has_news(is_over):
                self._waiters.pop(bell, None)
                bell.put(None)
