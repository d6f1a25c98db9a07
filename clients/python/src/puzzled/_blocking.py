"""The blocking client."""

import collections
import functools
import time
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from ._batch import Outcome
from ._calls import Calls
from ._driver import Driver
from ._errors import Cancelled
from ._requests import (
    call_task, fetch_tag_rounds, joined_listing, kill_tasks, killed_count, list_jobs_tasks,
    rollback_task, ticket_of,
)
from ._results import Result
from ._stream import Stream
from ._task import Task
from .v1 import puzzled_pb2 as pb


class Job:
    """A job from `Client.submit`, `submit_check` or `submit_generate`."""

    def __init__(self, client: "Client", task: Task) -> None:
        self._client = client
        self._task = task

    def result(self, timeout: float | None = None) -> Result:
        """Waits for the job to end, and raises its `Error` if it failed.

        After `timeout` seconds it raises the built-in `TimeoutError`, and the job goes on.
        """
        if not self._client._wait_for(self._task, timeout):
            raise TimeoutError(f"the job is unfinished after {timeout} seconds")
        return self._task.result()

    def done(self) -> bool:
        """Whether `result` would return or raise at once."""
        return self._client._wait_for(self._task, 0)

    def cancel(self) -> bool:
        """Asks for the job to end, and returns False if it already has.

        `result` then raises `Cancelled`, or gives the best answer so far.
        """
        if self._task.outcome is not None:
            return False
        self._client._core.check_process()
        self._client._driver.order(self._client._core.cancel, self._task)
        return True


class Client(Calls[Result, Job, str, Iterator[Outcome]]):
    """A connection to one or more daemons. Threads may share it."""

    def _prepare(self) -> None:
        self._driver = Driver(self._core, self._window)
        weakref.finalize(self, self._driver.stop).atexit = False
        self._driver.start()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels the unfinished jobs and closes the connections."""
        if not self._core.is_forked():
            self._driver.close()

    def as_completed(self, jobs: Iterable[Job], timeout: float | None = None) -> Iterator[Job]:
        """Gives each of this client's `jobs` once, as it ends.

        It raises the built-in `TimeoutError` if any is unfinished `timeout` seconds after the call.
        """
        pending = dict.fromkeys(jobs)
        if any(job._client is not self for job in pending):
            raise ValueError("as_completed takes only jobs of the same client")
        ended: collections.deque[Job] = collections.deque()
        for job in pending:
            # In this order, a job that ends meanwhile may be noted twice, but is never missed.
            job._task.on_end.append(functools.partial(ended.append, job))
            if job._task.outcome is not None:
                ended.append(job)
        deadline = None if timeout is None else time.monotonic() + timeout

        def each() -> Iterator[Job]:
            while pending:
                left = None if deadline is None else deadline - time.monotonic()
                if not self._driver.wait(lambda: ended, left):
                    raise TimeoutError(
                        f"{len(pending)} of the jobs had not ended after {timeout} seconds")
                # With nothing in `ended`, the client is closed.
                if (job := ended.popleft() if ended else next(iter(pending))) in pending:
                    del pending[job]
                    yield job

        return each()

    def ping(self, *, timeout: float | None = None) -> pb.PingReply:
        """A daemon's version and limits."""
        return self._ask("ping", timeout).ping

    def list_plugins(self, *, timeout: float | None = None) -> pb.ListPluginsReply:
        """A daemon's plugins with their settings, and the files that it does not use."""
        return self._ask("list_plugins", timeout).list_plugins

    def stats(self, *, timeout: float | None = None) -> pb.StatsReply:
        """A daemon's counters."""
        return self._ask("stats", timeout).stats

    def reload(self, *, timeout: float | None = None) -> pb.ReloadReply:
        """Has a daemon scan its plugin folders, and waits until that has taken effect."""
        return self._ask("reload", timeout).reload

    def rollback(self, plugin: str, *, timeout: float | None = None) -> pb.ReloadReply:
        """Has a daemon serve the plugin's version before this one, until its files change."""
        return self._call([rollback_task(plugin, timeout)])[0].reply().reload

    def list_jobs(self, *, tag: str = "", client: str = "", limit: int = 100,
                  finished: bool = False, after_ticket: str = "",
                  timeout: float | None = None) -> pb.ListJobsReply:
        """The unfinished jobs at every endpoint, running ones first, and up to `limit` of each.

        With `finished`, the stored jobs whose results are kept instead, oldest first.
        `after_ticket` then goes on from an earlier list, in that job's store.
        """
        tasks = list_jobs_tasks(self._core.endpoints, timeout, after_ticket, tag=tag, client=client,
                                limit=limit, finished=finished)
        return joined_listing(self._call(tasks))

    def fetch_tag(self, tag: str, *, wait: bool | float = False, timeout: float | None = None,
                  want_best: bool = False, want_log: bool = False) -> dict[str, Outcome]:
        """`fetch` for every stored job with this tag: a `Result` or an `Error` for each ticket."""
        found: dict[str, Outcome] = {}
        for tasks in fetch_tag_rounds(self._core.endpoints, tag, wait, timeout, found,
                                      want_best=want_best, want_log=want_log):
            self._call(tasks)
        return found

    def kill(self, *jobs: int | str, tag: str = "", client: str = "",
             timeout: float | None = None) -> int:
        """Cancels jobs of any connection by number, ticket, tag or client, and counts them."""
        return killed_count(
            self._call(kill_tasks(self._core.endpoints, jobs, tag, client, timeout)))

    def _ask(self, call: str, timeout: float | None) -> pb.Reply:
        return self._call([call_task(call, timeout)])[0].reply()

    def _run(self, task: Task) -> Result:
        if not task.is_job:
            return self._call([task])[0].result()
        task.in_window = True
        try:
            self._core.check_usable()
            if result := self._driver.run_alone(task):
                return result
            self._wait_for(task)
        except BaseException:
            self._abandon([task])
            raise
        return task.result()

    def _store(self, task: Task) -> str:
        task.in_window = True
        return ticket_of(self._call([task])[0])

    def _start(self, task: Task) -> Job:
        task.in_window = True
        try:
            self._driver.submit(task)
            return Job(self, task)
        except BaseException:
            self._abandon([task])
            raise

    def _stream(self, stream: Stream, inputs: Any) -> Iterator[Outcome]:
        self._core.check_usable()
        return self._outcomes(stream, iter(inputs))

    def _outcomes(self, stream: Stream, source: Iterator[Any]) -> Iterator[Outcome]:
        core, driver = self._core, self._driver
        try:
            core.check_usable()
            driver.order(core.open_stream, stream)
            while (outcomes := stream.take(driver.wake)) is not None:
                if not outcomes or core.is_forked():
                    core.check_usable()
                if not core.closed:
                    stream.read(source, driver.wake)
                yield from outcomes
                driver.wait(lambda: stream.has_news() or stream.room())
        finally:
            if not core.is_forked():
                driver.order(core.close_stream, stream)

    def _call(self, tasks: list[Task]) -> list[Task]:
        try:
            for task in tasks:
                self._driver.submit(task)
            for task in tasks:
                self._wait_for(task)
        except BaseException:
            self._abandon(tasks)
            raise
        return tasks

    def _abandon(self, tasks: list[Task]) -> None:
        if not (self._core.closed or self._core.is_forked()):
            for task in tasks:
                self._driver.abandon(task)

    def _wait_for(self, task: Task, timeout: float | None = None) -> bool:
        if task.outcome is None:
            if not self._driver.wait(lambda: task.outcome is not None, timeout):
                return False
            if task.outcome is None:  # it was submitted as the client closed
                task.outcome = Cancelled("the client was closed")
        if task.watch:
            self._core.with_news[task] = None
            self._driver.report()
        return True
