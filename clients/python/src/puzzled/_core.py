"""Sends requests, matches replies, and retries. It never waits: the two clients do that.

The rules for sending a request again are those of "Retries" in docs/c-client.md, which the C
library shares. test_client_scenarios.py holds both to them.
"""

import copy
import itertools
import math
import os
import random
import select
import time
from collections.abc import Callable, Container

import zmq
from google.protobuf.message import DecodeError

from ._batch import BatchTask, Items, read_items
from ._connection import Connection, Network
from ._endpoint import Endpoint
from ._errors import Busy, Cancelled, Error, Lost, ShuttingDown, error_of
from ._keys import Keys
from ._results import is_worse
from ._routing import route
from ._stream import Stream
from ._task import Task
from .v1 import puzzled_pb2 as pb

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
_AVOIDANCE = 1.0
_FETCH_INTERVAL = 0.1  # the least, for a daemon that does not wait
_TICK = 0.02  # timers are no finer than this, so that a wide window is not scanned for each
_STREAM_TICK = 0.001
_SHUTDOWN_WARNING = "the daemon shut down, and no later attempt gave a better answer"


class Core:
    """Its owner calls `step` after `submit` or `cancel`, when `poller` has input, and when
    `sleep_time` has passed. One thread does all that; any may look at the public attributes."""

    def __init__(self, addresses: list[str], keys: Keys | None, attempts: int, grace: float,
                 connect_timeout: float) -> None:
        self.poller = select.epoll()
        self.endpoints: list[Endpoint] = []
        self.in_window = 0  # how many unfinished tasks have that mark
        self.with_news: dict[Task, None] = {}  # the tasks whose callbacks are due
        self.closed = False
        self._tasks: dict[int, Task] = {}  # all that have not ended
        self._streams: list[Stream] = []
        self._attempts = attempts
        self._grace = grace
        self._pid = os.getpid()
        self._ids = itertools.count(1)
        self._random = random.Random()  # the caller may have seeded the shared one
        self._waiting: list[Task] = []
        self._next_due = math.inf
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        network = Network(self._context, self.poller, keys)
        try:
            for address in addresses:
                self.endpoints.append(Endpoint(address, network, connect_timeout, time.monotonic()))
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        if self.closed or self.is_forked():
            return
        self.closed = True
        for task in list(self._tasks.values()):
            self.abandon(task, Cancelled("the client was closed"))
        for endpoint in self.endpoints:
            endpoint.close()
        self._context.term()
        self.poller.close()

    def is_forked(self) -> bool:
        return self._pid != os.getpid()

    def check_process(self) -> None:
        if self.is_forked():
            raise RuntimeError("a client does not survive fork: make one in each process")

    def check_usable(self) -> None:
        self.check_process()
        if self.closed:
            raise RuntimeError("the client is closed")

    def submit(self, task: Task) -> None:
        self._register(task)
        self._enqueue(task, time.monotonic())

    def cancel(self, task: Task) -> None:
        """Asks for the task to end."""
        if task.id not in self._tasks:
            return
        if task.endpoint is None or not task.is_job:
            self._end(task, Cancelled("the job was cancelled"))
        elif not task.cancelled:
            task.cancelled_at, task.has_asked = time.monotonic(), False
            request = pb.Request(id=next(self._ids), cancel=pb.CancelRequest(id=task.id))
            task.endpoint.send(request.SerializeToString())
            self._set_due(task, min(task.due, task.cancelled_at + self._grace / 2))

    def abandon(self, task: Task, error: Exception | None = None) -> None:
        """Cancels the task, and ends it without waiting for the daemon."""
        if task.endpoint and task.is_job:
            self.cancel(task)
        if task.id in self._tasks:
            self._end(task, error or Cancelled("the job was cancelled"))

    def is_idle(self) -> bool:
        return not (self._tasks or self._streams)

    def prepare_alone(self, task: Task) -> Endpoint | None:
        """While the core is idle: gives a job its id, and an endpoint that is sure to take it.
        Wherever an exception cuts this short, the core stays whole."""
        for endpoint in self.endpoints:
            if not endpoint.limits or endpoint.renew:
                return None
        if self.poller.poll(0, 1):
            return None  # a connection may have dropped
        task.id, task.sent_at = next(self._ids), time.monotonic()
        if len(self.endpoints) == 1:
            return None if task.objection(endpoint) else endpoint
        way = route(task, self.endpoints, set(), task.sent_at)
        if not isinstance(way, Endpoint):
            return None
        way.last_used = task.id
        return way

    def adopt(self, task: Task, endpoint: Endpoint, connection: Connection) -> None:
        """Takes over a job from `prepare_alone`, which its caller has sent."""
        self._register(task)
        if endpoint.connection is connection:
            self._mark_sent(task, endpoint, len(task.frame()), task.sent_at)
        else:
            self._enqueue(task, time.monotonic())

    def hear(self, frame: bytes, endpoint: Endpoint) -> None:
        """Takes a frame that a caller has received."""
        self._take_frame(frame, endpoint, time.monotonic())

    def open_stream(self, stream: Stream) -> None:
        self._streams.append(stream)

    def close_stream(self, stream: Stream) -> None:
        if stream in self._streams:
            self._streams.remove(stream)
            for task in list(stream.tasks):
                self.abandon(task)

    def step(self, readable: Container[int] | None = None) -> None:
        """An owner that has just slept in `poller` passes the descriptors that it gave."""
        if self.closed:
            return
        now = time.monotonic()
        # Replies come before timers: one that has lain unread for long was not lost.
        if readable is None or now >= self._next_due:
            readable = dict(self.poller.poll(0))
        for endpoint in self.endpoints:
            if endpoint.notice(readable):
                self._receive(endpoint, now)
        if now >= self._next_due:
            self._run_timers(now)
        for stream in self._streams:
            for task in stream.new_tasks(self.endpoints):
                self.submit(task)
        if self._tasks:
            for endpoint in self.endpoints:
                endpoint.maintain(now)
            self._dispatch(now)

    def sleep_time(self) -> float | None:
        for endpoint in self.endpoints:
            if endpoint.has_input():
                return 0
        if self._streams and any(stream.needs_step() for stream in self._streams):
            return _STREAM_TICK
        if not self._tasks:
            return None
        longest = 60 if all(endpoint.limits for endpoint in self.endpoints) else _TICK
        return max(0, min(longest, self._next_due - time.monotonic()))

    def report(self, abandon: Callable[[Task], object]) -> None:
        """Runs the callbacks. Call it between steps, when it is safe for them to use the client."""
        for task in list(self.with_news):
            self.with_news.pop(task, None)
            if task.watch and not task.callback_error:
                try:
                    task.watch.report(task.outcome is not None)
                except Exception as error:
                    task.callback_error = error
                    abandon(task)

    # Sending

    def _register(self, task: Task) -> None:
        task.id = task.id or next(self._ids)
        self._tasks[task.id] = task
        self.in_window += task.in_window

    def _enqueue(self, task: Task, now: float) -> None:
        task.waiting_since, task.due = now, math.inf
        self._waiting.append(task)

    def _dispatch(self, now: float) -> None:
        waiting, self._waiting = self._waiting, []
        reserved: set[Endpoint] = set()
        for task in waiting:
            if task.outcome is not None:
                continue
            way = route(task, self.endpoints, reserved, now)
            if isinstance(way, Endpoint):
                self._send(task, way, now)
            elif way:
                self._end(task, way)
            else:
                self._waiting.append(task)

    def _send(self, task: Task, endpoint: Endpoint, now: float) -> None:
        frame = task.frame()
        endpoint.send(frame)  # first, so that it travels during the rest
        self._mark_sent(task, endpoint, len(frame), now)

    def _mark_sent(self, task: Task, endpoint: Endpoint, size: int, now: float) -> None:
        task.endpoint = task.last_endpoint = endpoint
        task.sends += 1
        task.sent_at, task.has_asked = now, False
        task.was_crowded = task.is_job and endpoint.is_crowded(size)
        if task.store == "":
            task.store = endpoint.store_id  # only there does its idempotency key mean anything
        if task.is_job and task.watch:
            task.watch.log_end = 0
        endpoint.add(task.id, size if task.is_job else 0)
        self._set_due(task, task.expected_by(endpoint) + self._grace / 2)

    # Receiving

    def _receive(self, endpoint: Endpoint, now: float) -> None:
        for frame in endpoint.receive():
            self._take_frame(frame, endpoint, now)
        if endpoint.limits is None:
            for task_id in sorted(endpoint.in_flight):
                self._lose(self._tasks[task_id], str(endpoint.failure), now)

    def _take_frame(self, frame: bytes, endpoint: Endpoint, now: float) -> None:
        try:
            if self._streams and (items := read_items(frame)):
                self._take_items(items, endpoint, now)
            elif task := self._tasks.get((reply := pb.Reply.FromString(frame)).id):
                self._take_reply(task, reply, endpoint, now)
            else:
                endpoint.hear(reply)
        except DecodeError:
            pass  # whatever it answered counts as lost

    def _take_items(self, items: Items, endpoint: Endpoint, now: float) -> None:
        endpoint.answered_at = now
        if isinstance(batch := self._tasks.get(items.id), BatchTask):
            for item, refusal in batch.take(items):
                self._take_over(item, batch, endpoint)
                self._take_reply(item, refusal, endpoint, now)
            if items.final:
                self._end(batch, pb.Reply())

    def _take_over(self, item: Task, batch: Task, endpoint: Endpoint) -> None:
        """An item that is to be sent again goes on as a job of its own."""
        item.sends, item.setbacks, item.deadline = batch.sends, batch.setbacks, batch.deadline
        item.endpoint = item.last_endpoint = endpoint
        self._register(item)

    def _take_reply(self, task: Task, reply: pb.Reply, endpoint: Endpoint, now: float) -> None:
        """All attempts have the same id, so a late answer to an earlier one counts."""
        endpoint.answered_at = now
        if task.watch and task.endpoint is endpoint:
            task.watch.note(reply, task.sends, task.kept)
            if task.watch.has_news():
                self.with_news[task] = None
        status = reply.status
        if status == pb.STATUS_IN_PROGRESS:
            if reply.HasField("best"):
                task.latest = reply
        elif status in (pb.STATUS_BUSY, pb.STATUS_SHUTTING_DOWN) and not reply.ticket:
            self._take_refusal(task, reply, endpoint, now)
        elif task.is_job and reply.result.stop_reason == pb.STOP_REASON_SHUTDOWN:
            _keep(task, reply)
            self._take_refusal(task, reply, endpoint, now)
        elif status == pb.STATUS_UNFINISHED and task.is_patient(now):
            task.sends = task.setbacks = 0
            self._withdraw(task)
            self._set_due(task, max(now, task.sent_at + _FETCH_INTERVAL))
        elif status == pb.STATUS_OK:
            self._end(task, _better(task.kept, reply))
        else:
            self._end(task, error_of(reply, task.sends))

    # Setbacks

    def _take_refusal(self, task: Task, reply: pb.Reply, endpoint: Endpoint, now: float) -> None:
        if task.endpoint is not endpoint:
            return  # it is about an earlier attempt
        if reply.status == pb.STATUS_BUSY:
            task.was_busy = True
            # This client's earlier requests are what fills the queue, and they will end.
            is_free = (endpoint.has_request_before(task.id) or task.was_crowded
                       or task.is_patient(now))
        else:
            is_free = now < task.deadline
            endpoint.renew = True  # a balancer gives a new connection to another daemon
            if task.sends == 1 and task.request.detach:
                task.store = ""  # it is certain not to be in this daemon's
        kind = Busy if reply.status == pb.STATUS_BUSY else ShuttingDown
        self._retry(task, kind(reply.message), is_free, now)

    def _run_timers(self, now: float) -> None:
        for task in [task for task in self._tasks.values() if task.due <= now]:
            if task.endpoint:
                self._judge_late(task, task.endpoint, now)
            else:
                self._enqueue(task, now)
        earliest = min((task.due for task in self._tasks.values()), default=math.inf)
        self._next_due = max(earliest, now + _TICK)

    def _judge_late(self, task: Task, endpoint: Endpoint, now: float) -> None:
        """A plugin may allow longer than its daemon's flags, and a program takes time to stop. So
        halfway through the grace the daemon is asked, and at its end the answer counts."""
        if not task.has_asked:
            task.has_asked, task.due = True, now + self._grace / 2
            if task.is_job:
                endpoint.ask_for_settings(now)
        elif now < (expected := task.expected_by(endpoint)) + self._grace / 2:
            task.has_asked, task.due = False, expected + self._grace / 2
        else:
            endpoint.renew = True
            self._lose(task, f"no reply from {endpoint.address} in time", now)

    def _lose(self, task: Task, how: str, now: float) -> None:
        if task.latest:
            _keep(task, pb.Reply(status=pb.STATUS_OK, result=task.latest.best))
        self._retry(task, Lost(how), False, now)

    def _retry(self, task: Task, error: Error, is_free: bool, now: float) -> None:
        assert task.endpoint
        if isinstance(task, BatchTask) and task.is_partly_answered():
            for item in task.split():
                self._take_over(item, task, task.endpoint)
                self._retry(item, copy.copy(error), is_free, now)
            self._end(task, pb.Reply())
            return
        task.endpoint.avoid_until = now + _AVOIDANCE
        task.setbacks += self._attempts == 1 or not is_free
        if task.cancelled:
            self._end(task, Cancelled("the job was cancelled"))
        elif task.setbacks >= self._attempts or not task.repeatable:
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
            task.endpoint.remove(task.id)
            task.endpoint = None

    def _end(self, task: Task, outcome: pb.Reply | Exception) -> None:
        """Every task ends here, once."""
        self._withdraw(task)
        del self._tasks[task.id]
        self.in_window -= task.in_window
        if isinstance(outcome, Error):
            outcome.attempts = task.sends
            outcome = task.kept if task.kept and not outcome.result else outcome
        task.end(outcome)


def _better(kept: pb.Reply | None, new: pb.Reply) -> pb.Reply:
    return kept if kept and new.result.stopped_early and is_worse(new.result, kept.result) else new


def _keep(task: Task, reply: pb.Reply) -> None:
    """Keeps the answer of an attempt that its daemon did not finish."""
    reply.result.stopped_early, reply.result.stop_reason = True, pb.STOP_REASON_SHUTDOWN
    reply.result.warnings.append(_SHUTDOWN_WARNING)
    task.kept, task.latest = _better(task.kept, reply), None
