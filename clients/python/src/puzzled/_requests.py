"""How arguments become requests, and replies to calls become values."""

import math
import operator
import secrets
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from ._endpoint import Endpoint
from ._task import DetachTask, FetchTask, JobRequest, JobTask, OnProgress, Task
from .v1 import puzzled_pb2 as pb

Data = str | bytes | bytearray | memoryview
Options = Mapping[str, str | int | float | bool]
Priority = Literal["normal", "high", "low"]

_PRIORITIES = {"normal": pb.PRIORITY_NORMAL, "high": pb.PRIORITY_HIGH, "low": pb.PRIORITY_LOW}


def milliseconds(seconds: float | None, name: str = "timeout") -> int:
    if seconds is None:
        return 0
    if not 0 < seconds * 1000 <= 2**32 - 1:
        raise ValueError(f"{name} is {seconds}: expected from 0.001 to 4294967 seconds, or None")
    return math.ceil(seconds * 1000)


def _bytes(data: Data) -> bytes:
    if isinstance(data, str):
        return data.encode()
    # Through a memoryview, a number or a list is a TypeError rather than some other puzzle.
    return data if isinstance(data, bytes) else bytes(memoryview(data))


def _pair(pair: tuple[Data, Data]) -> tuple[bytes, bytes]:
    if isinstance(pair, str):
        raise TypeError("expected a pair of a puzzle and an answer, not a string")
    puzzle, answer = pair
    return _bytes(puzzle), _bytes(answer)


def _seed(seed: int) -> int:
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"seed is {seed}: expected from 0 to 2**64 - 1")
    return operator.index(seed)


# For each call: how an input is checked and converted, and how many bytes it then has.
_INPUTS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], int]]] = {
    "solve": (_bytes, len),
    "check": (_pair, lambda pair: len(pair[0]) + len(pair[1])),
    "generate": (_seed, lambda seed: 8),
}


class Template:
    """A job without its input, which is a puzzle, a puzzle and an answer, or a seed."""

    def __init__(self, call: str, plugin: str, options: Options | None, timeout: float | None,
                 run_timeout: float | None, priority: Priority, tag: str, **formats: str) -> None:
        if priority not in _PRIORITIES:
            raise ValueError(f"priority is {priority!r}: expected 'normal', 'high' or 'low'")
        self.convert, self.size = _INPUTS[call]
        self.plugin = plugin
        self.timeout_ms = milliseconds(timeout)
        self._call = call
        job: dict[str, Any] = dict(formats, plugin=plugin, timeout_ms=self.timeout_ms)
        if options:
            job["options"] = {
                key: str(value).lower() if isinstance(value, bool) else str(value)
                for key, value in options.items()}
        # A field that is not asked for is not sent, so that an older daemon still takes the job.
        self._fields: dict[str, Any] = {call: job}
        self._features: tuple[str, ...] = ()
        if priority != "normal":
            self._ask_for("priority", priority=_PRIORITIES[priority])
        if run_timeout is not None:
            self._ask_for("run_timeout", run_timeout_ms=milliseconds(run_timeout, "run_timeout"))
        if tag:
            self._ask_for("tag", tag=tag)

    def task(self, item: Any, on_progress: OnProgress | None = None) -> JobTask:
        request = self._request(item)
        task = JobTask(request, getattr(request, self._call), self._features)
        if on_progress is not None:
            task.on_progress, task.job.want_progress = on_progress, True
        return task

    def detached(self, item: Any, idempotency_key: str | None) -> Task:
        if idempotency_key == "":
            raise ValueError("idempotency_key is empty: expected some text, or None")
        request = self._request(item)
        request.detach = True
        # Keys in the order of time are cheaper for the store's index.
        request.idempotency_key = (
            idempotency_key or f"{time.time_ns() // 10**6:012x}{secrets.token_hex(16)}")
        return DetachTask(request, features=("detach", *self._features))

    def batch(self, items: list[Any]) -> tuple[pb.Request, JobRequest, tuple[str, ...]]:
        """`items` have been through `convert`. Gives the arguments of a `JobTask`."""
        fields = dict(self._fields)
        fields["batch"] = {self._call: fields.pop(self._call), "want_partial": True}
        request = pb.Request(**fields)
        batch = request.batch
        if self._call == "check":
            batch.puzzles.extend(puzzle for puzzle, _ in items)
            batch.answers.extend(answer for _, answer in items)
        else:
            (batch.puzzles if self._call == "solve" else batch.seeds).extend(items)
        return request, getattr(batch, self._call), (*self._features, "batch")

    def _ask_for(self, feature: str, **field: object) -> None:
        self._features += (feature,)
        self._fields.update(field)

    def _request(self, item: Any) -> pb.Request:
        request = pb.Request(**self._fields)
        item = self.convert(item)
        if self._call == "solve":
            request.solve.puzzle = item
        elif self._call == "check":
            request.check.puzzle, request.check.answer = item
        else:
            request.generate.seed = item
        return request


def call_task(call: str, timeout: float | None) -> Task:
    """For a call without arguments."""
    request = pb.Request()
    getattr(request, call).SetInParent()
    return Task(request, milliseconds(timeout))


def fetch_task(ticket: str, wait: bool | float, timeout: float | None) -> Task:
    if not wait >= 0:
        raise ValueError(f"wait is {wait}: expected True, False or seconds")
    return FetchTask(ticket.strip(), math.inf if wait is True else wait, milliseconds(timeout))


def _reply_with_warning(task: Task) -> pb.Reply:
    """For a call whose value has no place for the daemon's remark."""
    if (reply := task.reply()).message:
        warnings.warn(reply.message, RuntimeWarning)
    return reply


def ticket_of(task: Task) -> str:
    return _reply_with_warning(task).ticket


def _jobs_task(timeout: float | None, endpoint: Endpoint | None, **call: Any) -> Task:
    task = Task(pb.Request(**call), milliseconds(timeout), ("jobs",))
    task.only_at = endpoint
    return task


def list_jobs_tasks(endpoints: list[Endpoint], tag: str, client: str, limit: int,
                    timeout: float | None) -> list[Task]:
    call = pb.ListJobsRequest(tag=tag, client=client, limit=limit)
    return [_jobs_task(timeout, endpoint, list_jobs=call) for endpoint in endpoints]


def joined_listing(tasks: list[Task]) -> pb.ListJobsReply:
    """Daemons that share a store all list its jobs. The one that runs a job knows most about it."""
    listings = [_reply_with_warning(task).list_jobs for task in tasks]
    listed = [job for listing in listings for job in listing.jobs]
    jobs: dict[object, pb.JobInfo] = {}
    for place, job in enumerate(listed):
        if job.number or job.ticket not in jobs:
            jobs[job.ticket or place] = job
    order = {pb.JOB_STATE_RUNNING: 0, pb.JOB_STATE_PAUSED: 1}
    ordered = sorted(jobs.values(), key=lambda job: order.get(job.state, 2))
    in_store: dict[str, int] = {}
    for listing in listings:
        in_store[listing.store_id] = max(listing.stored, in_store.get(listing.store_id, 0))
    stored = sum(in_store.values())
    total = stored + sum(max(0, listing.total - listing.stored) for listing in listings)
    return pb.ListJobsReply(jobs=ordered, total=max(total, len(jobs)), stored=stored)


def kill_tasks(endpoints: list[Endpoint], jobs: Sequence[int | str], tag: str, client: str,
               timeout: float | None) -> list[Task]:
    def new_task(endpoint: Endpoint | None = None, **which: Any) -> Task:
        return _jobs_task(timeout, endpoint, kill=pb.KillRequest(tag=tag, client=client, **which))

    if not jobs:
        if not (tag or client):
            raise ValueError("kill needs a job's number, a ticket, a tag or a client")
        return [new_task(endpoint) for endpoint in endpoints]
    tasks = []
    if numbers := [job for job in jobs if not isinstance(job, str)]:
        # A number means another job at another daemon, and at the same one after a restart.
        if len(endpoints) > 1:
            raise ValueError("each daemon numbers its own jobs: to kill by number, make a client "
                             "with that daemon's endpoint alone")
        tasks.append(new_task(numbers=numbers))
        tasks[-1].repeatable = False
    for ticket in dict.fromkeys(job.strip() for job in jobs if isinstance(job, str)):
        tasks.append(new_task(tickets=[ticket]))
        tasks[-1].store, tasks[-1].features = ticket, ("jobs", "detach")
    return tasks


def killed_count(tasks: list[Task]) -> int:
    return sum(_reply_with_warning(task).kill.count for task in tasks)
