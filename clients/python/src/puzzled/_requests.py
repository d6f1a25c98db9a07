"""Calls to the daemons themselves: how arguments become requests, and replies become values."""

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from ._batch import Outcome
from ._endpoint import Endpoint
from ._errors import Error, UnknownTicket
from ._jobs import milliseconds
from ._task import FetchTask, Task
from ._watch import Watch
from .v1 import puzzled_pb2 as pb

_MOST_LISTED = 10_000  # as in puzzled.proto
_FETCHES_AT_ONCE = 64


def call_task(call: str, timeout: float | None) -> Task:
    """For a call without arguments."""
    request = pb.Request()
    getattr(request, call).SetInParent()
    return Task(request, milliseconds(timeout))


def rollback_task(plugin: str, timeout: float | None) -> Task:
    task = Task(pb.Request(rollback=pb.RollbackRequest(plugin=plugin)), milliseconds(timeout))
    task.repeatable = False  # a second one would undo the first
    return task


def _seconds(wait: bool | float) -> float:
    if not wait >= 0:
        raise ValueError(f"wait is {wait}: expected True, False or seconds")
    return math.inf if wait is True else wait


def fetch_task(ticket: str, wait: bool | float, timeout: float | None, want_best: bool = False,
               want_log: bool = False, watch: Watch | None = None) -> Task:
    request = pb.Request(fetch=pb.FetchRequest(ticket=ticket.strip()), want_answers=want_best,
                         want_log=want_log)
    return FetchTask(request, _seconds(wait), milliseconds(timeout), watch)


def _reply_with_warning(task: Task) -> pb.Reply:
    """For a call whose value has no place for the daemon's remark."""
    if (reply := task.reply()).message:
        warnings.warn(reply.message, RuntimeWarning)
    return reply


def ticket_of(task: Task) -> str:
    return _reply_with_warning(task).ticket


def _jobs_task(timeout: float | None, endpoint: Endpoint | None, **call: Any) -> Task:
    task = Task(pb.Request(**call), milliseconds(timeout))
    task.only_at = endpoint
    return task


def list_jobs_tasks(endpoints: list[Endpoint], timeout: float | None, after_ticket: str = "",
                    **which: Any) -> list[Task]:
    call = pb.ListJobsRequest(after_ticket=after_ticket.strip(), **which)
    if not after_ticket:
        return [_jobs_task(timeout, endpoint, list_jobs=call) for endpoint in endpoints]
    task = _jobs_task(timeout, None, list_jobs=call)
    task.store = call.after_ticket
    return [task]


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
        tasks[-1].store = ticket
    return tasks


def killed_count(tasks: list[Task]) -> int:
    return sum(_reply_with_warning(task).kill.count for task in tasks)


def fetch_tag_rounds(endpoints: list[Endpoint], tag: str, wait: bool | float, timeout: float | None,
                     found: dict[str, Outcome], **wanted: bool) -> Iterator[list[Task]]:
    """Fills `found`. Its client runs each round of tasks to their ends before it takes the next."""
    if not tag:
        raise ValueError("the tag is empty")
    wait_until = time.monotonic() + _seconds(wait)
    which: dict[str, Any] = dict(tag=tag, limit=_MOST_LISTED)
    while True:
        yield (tasks := list_jobs_tasks(endpoints, timeout, **which))
        listing = joined_listing(tasks)
        unfinished = [job.ticket for job in listing.jobs if job.ticket]
        if not unfinished or (left := wait_until - time.monotonic()) <= 0:
            break
        yield [task := fetch_task(unfinished[-1], left, timeout)]
        _fetched(task)
    if listing.stored > len(unfinished):
        warnings.warn(f"{listing.stored - len(unfinished)} unfinished jobs are left out, since a "
                      f"daemon lists only {_MOST_LISTED}", RuntimeWarning)

    # In this order, a job that ends meanwhile is listed twice, and is never missed.
    finished: list[str] = []
    tasks = list_jobs_tasks(endpoints, timeout, finished=True, **which)
    while tasks:
        yield tasks
        pages = [_reply_with_warning(task).list_jobs for task in tasks]
        finished += [job.ticket for page in pages for job in page.jobs]
        ends = {page.jobs[-1].ticket for page in pages if len(page.jobs) == _MOST_LISTED}
        tasks = [list_jobs_tasks(endpoints, timeout, end, finished=True, **which)[0]
                 for end in ends]

    tickets = list(dict.fromkeys(finished + unfinished))
    for start in range(0, len(tickets), _FETCHES_AT_ONCE):
        fetches = {ticket: fetch_task(ticket, False, timeout, **wanted)  # type: ignore[arg-type]
                   for ticket in tickets[start:start + _FETCHES_AT_ONCE]}
        yield list(fetches.values())
        found.update((ticket, outcome) for ticket, task in fetches.items()
                     if (outcome := _fetched(task)))


def _fetched(task: Task) -> Outcome | None:
    """The job's outcome, or None if it is no longer kept. Raises the fetch's own failure."""
    try:
        return task.result()
    except UnknownTicket:
        return None
    except Error as error:
        if not error.ticket:
            raise
        return error
