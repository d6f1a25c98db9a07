"""Sends requests, matches replies, and retries. It never waits: the two clients do that."""

import collections
import itertools
import math
import os
import random
import selectors
import time

import zmq

from ._connection import Network
from ._endpoint import Endpoint
from ._errors import Cancelled, Error, Lost, TooLarge, Unauthorized, Unreachable, error_of
from ._keys import Keys
from ._results import Progress, progress_of
from ._task import Task
from .v1 import puzzled_pb2 as pb

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
_AVOIDANCE = 1.0
_CALL_TIMEOUT_MS = 30_000  # for a request that is no job, whatever the daemon gives its jobs
_TICK = 0.02  # timers are no finer than this, so that a wide window is not scanned for each


class Core:
    """Its owner calls `step` after `submit` or `cancel`, when `fileno` is readable, and when
    `sleep_time` has passed."""

    def __init__(self, addresses: list[str], keys: Keys | None, attempts: int, grace: float,
                 connect_timeout: float) -> None:
        self._selector = selectors.EpollSelector()
        self.tasks: dict[int, Task] = {}  # all that have not ended
        self.closed = False
        self._attempts = attempts
        self._grace = grace
        self._pid = os.getpid()
        self._ids = itertools.count(1)
        self._random = random.Random()  # the caller may have seeded the shared one
        self._waiting: collections.deque[Task] = collections.deque()
        self._progress: collections.deque[tuple[Task, Progress]] = collections.deque()
        self._next_due = math.inf
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._endpoints: list[Endpoint] = []
        network = Network(self._context, self._selector, keys)
        try:
            for address in addresses:
                self._endpoints.append(
                    Endpoint(address, network, connect_timeout, time.monotonic()))
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        if self.closed or self._pid != os.getpid():
            return
        self.closed = True
        for task in list(self.tasks.values()):
            self.abandon(task, Cancelled("the client was closed"))
        for endpoint in self._endpoints:
            endpoint.close()
        self._context.term()
        self._selector.close()

    def check_usable(self) -> None:
        if self.closed:
            raise RuntimeError("the client is closed")
        if self._pid != os.getpid():
            raise RuntimeError("a client does not survive fork: make one in each process")

    def fileno(self) -> int:
        return self._selector.fileno()

    def submit(self, task: Task) -> None:
        self.check_usable()
        task.id = next(self._ids)
        self.tasks[task.id] = task
        self._enqueue(task, time.monotonic())

    def cancel(self, task: Task) -> bool:
        """Asks for the task to end, and says whether it had not yet."""
        if task.id not in self.tasks:
            return False
        if task.endpoint is None:
            self._end(task, Cancelled("the job was cancelled"))
        elif not task.cancelled:
            task.cancelled = True
            request = pb.Request(id=next(self._ids), cancel=pb.CancelRequest(id=task.id))
            task.endpoint.send(request.SerializeToString())
            self._set_due(task, min(task.due, time.monotonic() + self._grace))
        return True

    def abandon(self, task: Task, error: Exception) -> None:
        """Cancels the task, and ends it with `error` without waiting for the daemon."""
        self.cancel(task)
        if task.id in self.tasks:
            self._end(task, error)

    def step(self) -> None:
        if self.closed:
            return
        now = time.monotonic()
        # Replies come before timers: one that has lain unread for long was not lost.
        for endpoint in self._endpoints:
            self._receive(endpoint, now)
        if now >= self._next_due:
            self._run_timers(now)
        if self.tasks:
            for endpoint in self._endpoints:
                endpoint.maintain(now)
            self._dispatch(now)
        self._report_progress()

    def sleep_time(self) -> float | None:
        if any(endpoint.has_input() for endpoint in self._endpoints):
            return 0
        if not self.tasks:
            return None
        longest = 60 if all(endpoint.limits for endpoint in self._endpoints) else _TICK
        return max(0, min(longest, self._next_due - time.monotonic()))

    def is_down(self) -> bool:
        now = time.monotonic()
        return all(endpoint.failed_lately(now) for endpoint in self._endpoints)

    def _enqueue(self, task: Task, now: float) -> None:
        task.waiting_since, task.due = now, math.inf
        self._waiting.append(task)

    def _dispatch(self, now: float) -> None:
        ready = [endpoint for endpoint in self._endpoints if endpoint.limits]
        while self._waiting:
            task = self._waiting[0]
            if task.outcome is not None:
                pass
            elif ready:
                self._send(task, ready, now)
            elif self._is_hopeless(task, now):
                self._end(task, self._why_unreachable())
            else:
                return
            self._waiting.popleft()

    def _is_hopeless(self, task: Task, now: float) -> bool:
        own_timeout = task.timeout_ms / 1000 or math.inf
        return all(endpoint.is_hopeless(task.waiting_since, own_timeout, now)
                   for endpoint in self._endpoints)

    def _why_unreachable(self) -> Error:
        failures = [endpoint.failure for endpoint in self._endpoints]
        refused = any(isinstance(failure, Unauthorized) for failure in failures)
        return (Unauthorized if refused else Unreachable)("; ".join(map(str, failures)))

    def _send(self, task: Task, ready: list[Endpoint], now: float) -> None:
        endpoint = min(ready, key=lambda each: (each.avoid_until > now, len(each.in_flight)))
        assert endpoint.limits
        timeout_ms = task.timeout_ms or (
            endpoint.limits.default_timeout_ms if task.is_job else _CALL_TIMEOUT_MS)
        frame = task.encode(timeout_ms)
        # Far past this limit the daemon's libzmq would drop the connection without a word.
        if len(frame) > endpoint.limits.max_request_bytes:
            if others := [each for each in ready if each is not endpoint]:
                self._send(task, others, now)
            else:
                self._end(task, TooLarge(
                    f"the request has {len(frame)} bytes, and {endpoint.address} takes at most "
                    f"{endpoint.limits.max_request_bytes} (its --max-request)"))
            return
        task.endpoint = endpoint
        task.sends += 1
        endpoint.in_flight.add(task.id)
        self._set_due(task, now + timeout_ms / 1000 + self._grace)
        endpoint.send(frame)

    def _receive(self, endpoint: Endpoint, now: float) -> None:
        for reply in endpoint.receive(now):
            if task := self.tasks.get(reply.id):
                self._take_reply(task, reply, endpoint, now)
        if endpoint.limits is None:
            for task_id in sorted(endpoint.in_flight):
                self._retry(self.tasks[task_id], Lost(str(endpoint.failure)), now)

    def _take_reply(self, task: Task, reply: pb.Reply, endpoint: Endpoint, now: float) -> None:
        """All attempts have the same id, so a late answer to an earlier one counts."""
        if reply.status == pb.STATUS_OK:
            self._end(task, reply)
        elif reply.status == pb.STATUS_IN_PROGRESS:
            self._progress.append((task, progress_of(reply)))
        elif reply.status not in (pb.STATUS_BUSY, pb.STATUS_SHUTTING_DOWN):
            self._end(task, error_of(reply, task.sends))
        elif task.endpoint is endpoint:
            # Our own earlier jobs fill the queue or hold up the stop, and they will end.
            if self._attempts > 1 and any(other < task.id for other in endpoint.in_flight):
                task.excused += 1
            # A balancer gives a new connection to another daemon.
            endpoint.renew |= reply.status == pb.STATUS_SHUTTING_DOWN
            endpoint.avoid_until = now + _AVOIDANCE
            self._retry(task, error_of(reply, task.sends), now)

    def _run_timers(self, now: float) -> None:
        for task in [task for task in self.tasks.values() if task.due <= now]:
            if endpoint := task.endpoint:
                endpoint.renew = True
                endpoint.avoid_until = now + _AVOIDANCE
                self._retry(task, Lost(f"no reply from {endpoint.address} in time"), now)
            else:
                self._enqueue(task, now)
        earliest = min((task.due for task in self.tasks.values()), default=math.inf)
        self._next_due = max(earliest, now + _TICK)

    def _retry(self, task: Task, error: Error, now: float) -> None:
        if task.cancelled:
            self._end(task, Cancelled("the job was cancelled"))
        elif task.sends - task.excused >= self._attempts:
            self._end(task, error)
        else:
            self._withdraw(task)
            pause = min(_FIRST_PAUSE * 2 ** min(task.sends - 1, 16), _LONGEST_PAUSE)
            self._set_due(task, now + pause * self._random.uniform(0.5, 1))

    def _set_due(self, task: Task, due: float) -> None:
        task.due = due
        self._next_due = min(self._next_due, due)

    def _withdraw(self, task: Task) -> None:
        if task.endpoint:
            task.endpoint.in_flight.discard(task.id)
            task.endpoint = None

    def _end(self, task: Task, outcome: pb.Reply | Exception) -> None:
        """Every task ends here, once."""
        self._withdraw(task)
        del self.tasks[task.id]
        if isinstance(outcome, Error):
            outcome.attempts = task.sends
        task.outcome = outcome
        task.request = pb.Request()  # the caller may keep the job, but has no use for the puzzle
        for notify in task.on_end:
            notify()

    def _report_progress(self) -> None:
        """Runs last in a step, when it is safe for a callback to use the client."""
        while self._progress:
            task, progress = self._progress.popleft()
            if task.on_progress and task.outcome is None:
                try:
                    task.on_progress(progress)
                except Exception as error:
                    self.abandon(task, error)
