"""Sends requests, matches replies, and retries. It never waits: the two clients do that."""

import collections
import itertools
import math
import os
import random
import select
import time
from collections.abc import Callable, Container

import zmq
from google.protobuf.message import DecodeError

from ._batch import BatchTask, read_items
from ._connection import Network
from ._endpoint import Endpoint
from ._errors import Cancelled, Error, Lost, error_of
from ._keys import Keys
from ._results import Progress, progress_of
from ._routing import route
from ._stream import RECALLED, Stream
from ._task import Task
from .v1 import puzzled_pb2 as pb

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
_AVOIDANCE = 1.0
_TICK = 0.02  # timers are no finer than this, so that a wide window is not scanned for each
_STREAM_TICK = 0.001
_MOST_REPORTS = 4096  # of progress that nobody has come for; the oldest are dropped
_SHUTDOWN_WARNING = "the daemon shut down during the job: this is the best answer up to then"


class Core:
    """Its owner calls `step` after `submit` or `cancel`, when `poller` has input, and when
    `sleep_time` has passed. One thread does all that; any may look at the public attributes."""

    def __init__(self, addresses: list[str], keys: Keys | None, attempts: int, grace: float,
                 connect_timeout: float) -> None:
        self.poller = select.epoll()
        self.endpoints: list[Endpoint] = []
        self.in_window = 0  # how many unfinished tasks have that mark
        self.progress: collections.deque[tuple[Task, Progress]] = collections.deque(
            maxlen=_MOST_REPORTS)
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
            task.cancelled = True
            request = pb.Request(id=next(self._ids), cancel=pb.CancelRequest(id=task.id))
            task.endpoint.send(request.SerializeToString())
            self._set_due(task, min(task.due, time.monotonic() + self._grace))

    def abandon(self, task: Task, error: Exception | None = None) -> None:
        """Cancels the task, and ends it without waiting for the daemon."""
        if task.endpoint and task.is_job:
            self.cancel(task)
        if task.id in self._tasks:
            self._end(task, error or Cancelled("the job was cancelled"))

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
            for task in stream.new_tasks(self.endpoints, now):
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

    def report_progress(self, abandon: Callable[[Task], object]) -> None:
        """Runs the callbacks. Call it between steps, when it is safe for them to use the client."""
        while self.progress:
            task, progress = self.progress.popleft()
            if task.on_progress and task.outcome is None and not task.callback_error:
                try:
                    task.on_progress(progress)
                except Exception as error:
                    task.callback_error = error
                    abandon(task)

    # Sending

    def _register(self, task: Task) -> None:
        task.id = next(self._ids)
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
        frame = task.frame_for(endpoint)
        endpoint.send(frame)  # first, so that it travels during the rest
        task.endpoint = task.last_endpoint = endpoint
        task.sends += 1
        task.sent_at, task.timeout_checked = now, False
        task.was_crowded = endpoint.is_crowded(len(frame))
        if task.store == "":
            task.store = endpoint.store_id  # only there does its idempotency key mean anything
        endpoint.add(task.id, len(frame) if task.is_job else 0)
        self._expect_reply(task, endpoint)

    def _expect_reply(self, task: Task, endpoint: Endpoint) -> None:
        self._set_due(task, task.sent_at + task.reply_time_ms(endpoint) / 1000 + self._grace)

    # Receiving

    def _receive(self, endpoint: Endpoint, now: float) -> None:
        for frame in endpoint.receive(now):
            try:
                self._take_frame(frame, endpoint, now)
            except DecodeError:
                continue  # whatever it answered counts as lost
        if endpoint.limits is None:
            for task_id in sorted(endpoint.in_flight):
                self._lose(self._tasks[task_id], str(endpoint.failure), now)

    def _take_frame(self, frame: bytes, endpoint: Endpoint, now: float) -> None:
        if self._streams and (items := read_items(frame)):
            if isinstance(batch := self._tasks.get(items.id), BatchTask):
                for item, refusal in batch.take(items):
                    self._take_over(item, batch, refusal, endpoint, now)
                if items.final:
                    self._end(batch, pb.Reply())
                for stream in self._streams:
                    for recalled in stream.batches_to_recall():
                        self.abandon(recalled, RECALLED)
                return
        reply = pb.Reply.FromString(frame)
        if task := self._tasks.get(reply.id):
            self._take_reply(task, reply, endpoint, now)
        elif endpoint.hear(reply):
            for task_id in endpoint.in_flight:
                if (task := self._tasks[task_id]).timeout_checked and not task.cancelled:
                    self._expect_reply(task, endpoint)

    def _take_over(self, task: Task, batch: Task, refusal: pb.Reply, endpoint: Endpoint,
                   now: float) -> None:
        """An item that was refused goes on as a job of its own."""
        task.sends, task.excused = batch.sends, batch.excused
        task.endpoint = task.last_endpoint = endpoint
        self._register(task)
        self._take_reply(task, refusal, endpoint, now)

    def _take_reply(self, task: Task, reply: pb.Reply, endpoint: Endpoint, now: float) -> None:
        """All attempts have the same id, so a late answer to an earlier one counts."""
        status = reply.status
        if status == pb.STATUS_OK:
            if task.is_job and reply.result.stop_reason == pb.STOP_REASON_SHUTDOWN:
                reply.result.warnings.append(_SHUTDOWN_WARNING)
                task.cut_short = _better(task.cut_short, reply)
                self._take_refusal(task, reply, endpoint, now)
            else:
                self._end(task, _better(task.cut_short, reply))
        elif status == pb.STATUS_IN_PROGRESS:
            self.progress.append((task, progress_of(reply)))
        elif status in (pb.STATUS_BUSY, pb.STATUS_SHUTTING_DOWN) and not reply.ticket:
            self._take_refusal(task, reply, endpoint, now)
        elif status == pb.STATUS_UNFINISHED and task.is_patient(now):
            task.sends = task.excused = 0
            self._withdraw(task)
            self._set_due(task, max(now, task.sent_at + _FIRST_PAUSE))
        else:
            self._end(task, error_of(reply, task.sends))

    # Setbacks

    def _take_refusal(self, task: Task, reply: pb.Reply, endpoint: Endpoint, now: float) -> None:
        if task.endpoint is not endpoint:
            return  # it is about an earlier attempt
        busy = reply.status == pb.STATUS_BUSY
        # Our own other jobs fill the queue or hold up the stop, and they will end.
        own_doing = endpoint.has_job_before(task.id) or busy and task.is_job and task.was_crowded
        if self._attempts > 1 and (own_doing or task.is_patient(now)):
            task.excused += 1
        task.was_busy |= busy
        endpoint.renew |= not busy  # a balancer gives a new connection to another daemon
        endpoint.avoid_until = now + _AVOIDANCE
        if not busy and task.sends == 1 and task.request.detach:
            task.store = ""  # it is certain not to be in this daemon's
        self._retry(task, error_of(reply, task.sends), now)

    def _run_timers(self, now: float) -> None:
        for task in [task for task in self._tasks.values() if task.due <= now]:
            endpoint = task.endpoint
            if endpoint is None:
                self._enqueue(task, now)
            elif (task.is_job and endpoint.features
                  and not (task.timeout_ms or task.timeout_checked or task.cancelled)):
                # The daemon's default has passed, but the plugin may have a longer one.
                task.timeout_checked = True
                self._expect_reply(task, endpoint)  # by what is known, should no answer come
                task.due = max(task.due, now + self._grace)
                endpoint.ask_for_settings(now)
            else:
                endpoint.renew = True
                endpoint.avoid_until = now + _AVOIDANCE
                self._lose(task, f"no reply from {endpoint.address} in time", now)
        earliest = min((task.due for task in self._tasks.values()), default=math.inf)
        self._next_due = max(earliest, now + _TICK)

    def _lose(self, task: Task, how: str, now: float) -> None:
        if task.repeatable:
            self._retry(task, Lost(how), now)
        else:
            self._end(task, Lost(how))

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
            task.endpoint.remove(task.id)
            task.endpoint = None

    def _end(self, task: Task, outcome: pb.Reply | Exception) -> None:
        """Every task ends here, once."""
        self._withdraw(task)
        del self._tasks[task.id]
        self.in_window -= task.in_window
        if isinstance(outcome, Error):
            outcome.attempts = task.sends
            outcome = task.cut_short or outcome
        task.end(outcome)


def _better(kept: pb.Reply | None, new: pb.Reply) -> pb.Reply:
    if kept and new.result.stopped_early and kept.result.steps < new.result.steps:
        return kept
    return new
