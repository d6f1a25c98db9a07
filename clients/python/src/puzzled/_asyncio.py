"""The asyncio client."""

import asyncio
import functools
import time
import weakref
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

from ._batch import Outcome
from ._calls import Calls
from ._requests import (
    call_task, fetch_tag_rounds, joined_listing, kill_tasks, killed_count, list_jobs_tasks,
    rollback_task, ticket_of,
)
from ._results import Result
from ._stream import Stream
from ._task import Task
from .v1 import puzzled_pb2 as pb

T = TypeVar("T")
Later = Coroutine[Any, Any, T]


async def _within(timeout: float | None, awaitable: Awaitable[T], complaint: str) -> T:
    try:
        return await asyncio.wait_for(awaitable, timeout)
    except asyncio.TimeoutError:  # before Python 3.11 it is not the built-in one
        raise TimeoutError(complaint) from None


class AsyncJob:
    """A job from `AsyncClient.submit`, `submit_check` or `submit_generate`."""

    def __init__(self, client: "AsyncClient", task: Task) -> None:
        self._client = client
        self._task = task
        self._ended = asyncio.Event()
        task.on_end.append(self._ended.set)

    async def result(self, timeout: float | None = None) -> Result:
        """Waits for the job to end, and raises its `Error` if it failed.

        After `timeout` seconds it raises the built-in `TimeoutError`. That leaves the job running,
        as does cancelling this wait.
        """
        if not self.done():
            await _within(timeout, self._ended.wait(),
                          f"the job is unfinished after {timeout} seconds")
        return self._task.result()

    def done(self) -> bool:
        """Whether `result` would return or raise at once."""
        if self._ended.is_set():
            return True
        self._client._core.check_process()
        return False

    def cancel(self) -> bool:
        """Asks for the job to end, and returns False if it already has.

        `result` then raises `Cancelled`, or gives the best answer so far.
        """
        if self.done():
            return False
        self._client._core.cancel(self._task)
        self._client._step_soon()
        return True


class AsyncClient(Calls[Later[Result], Later[AsyncJob], Later[str], AsyncIterator[Outcome]]):
    """`Client` with calls to await. It belongs to the event loop that first uses it.

    Cancelling a task that awaits `solve`, `check` or `generate` cancels the job.
    """

    def _prepare(self) -> None:
        weakref.finalize(self, self._core.close).atexit = False
        self._room = asyncio.Semaphore(self._window)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.Handle | None = None
        self._step_is_near = False
        self._waiters: dict[asyncio.Event, Callable[[], object]] = {}

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Cancels the unfinished jobs and closes the connections."""
        if self._core.closed or self._core.is_forked():
            return
        if self._loop:
            self._loop.remove_reader(self._core.poller)
        self._core.close()
        self._notify()

    def as_completed(self, jobs: Iterable[AsyncJob],
                     timeout: float | None = None) -> AsyncIterator[AsyncJob]:
        """Gives each of `jobs` once, as it ends.

        It raises the built-in `TimeoutError` if any is unfinished `timeout` seconds after the call.
        """
        distinct = dict.fromkeys(jobs)
        ended: asyncio.Queue[AsyncJob] = asyncio.Queue()
        for job in distinct:
            if job.done():
                ended.put_nowait(job)
            else:
                job._task.on_end.append(functools.partial(ended.put_nowait, job))
        deadline = None if timeout is None else time.monotonic() + timeout

        async def each(count: int) -> AsyncIterator[AsyncJob]:
            for pending in range(count, 0, -1):
                left = None if deadline is None else deadline - time.monotonic()
                if ended.empty():
                    yield await _within(left, ended.get(), f"{pending} of the jobs had not ended "
                                                           f"after {timeout} seconds")
                else:
                    yield ended.get_nowait()

        return each(len(distinct))

    async def ping(self, *, timeout: float | None = None) -> pb.PingReply:
        """A daemon's version and limits."""
        return (await self._ask("ping", timeout)).ping

    async def list_plugins(self, *, timeout: float | None = None) -> pb.ListPluginsReply:
        """A daemon's plugins with their settings, and the files that it does not use."""
        return (await self._ask("list_plugins", timeout)).list_plugins

    async def stats(self, *, timeout: float | None = None) -> pb.StatsReply:
        """A daemon's counters."""
        return (await self._ask("stats", timeout)).stats

    async def reload(self, *, timeout: float | None = None) -> pb.ReloadReply:
        """Has a daemon scan its plugin folders, and waits until that has taken effect."""
        return (await self._ask("reload", timeout)).reload

    async def rollback(self, plugin: str, *, timeout: float | None = None) -> pb.ReloadReply:
        """Has a daemon serve the plugin's version before this one, until its files change."""
        return (await self._call([rollback_task(plugin, timeout)]))[0].reply().reload

    async def list_jobs(self, *, tag: str = "", client: str = "", limit: int = 100,
                        finished: bool = False, after_ticket: str = "",
                        timeout: float | None = None) -> pb.ListJobsReply:
        """The unfinished jobs at every endpoint, running ones first, and up to `limit` of each.

        With `finished`, the stored jobs whose results are kept instead, oldest first.
        `after_ticket` then goes on from an earlier list, in that job's store.
        """
        tasks = list_jobs_tasks(self._core.endpoints, timeout, after_ticket, tag=tag, client=client,
                                limit=limit, finished=finished)
        return joined_listing(await self._call(tasks))

    async def fetch_tag(self, tag: str, *, wait: bool | float = False, timeout: float | None = None,
                        want_best: bool = False, want_log: bool = False) -> dict[str, Outcome]:
        """`fetch` for every stored job with this tag: a `Result` or an `Error` for each ticket."""
        found: dict[str, Outcome] = {}
        for tasks in fetch_tag_rounds(self._core.endpoints, tag, wait, timeout, found,
                                      want_best=want_best, want_log=want_log):
            await self._call(tasks)
        return found

    async def kill(self, *jobs: int | str, tag: str = "", client: str = "",
                   timeout: float | None = None) -> int:
        """Cancels jobs of any connection by number, ticket, tag or client, and counts them."""
        return killed_count(
            await self._call(kill_tasks(self._core.endpoints, jobs, tag, client, timeout)))

    async def _ask(self, call: str, timeout: float | None) -> pb.Reply:
        return (await self._call([call_task(call, timeout)]))[0].reply()

    async def _run(self, task: Task) -> Result:
        await self._finish([await self._start(task) if task.is_job else self._submit(task)])
        return task.result()

    async def _store(self, task: Task) -> str:
        await self._finish([await self._start(task)])
        return ticket_of(task)

    async def _start(self, task: Task) -> AsyncJob:
        self._core.check_usable()
        await self._room.acquire()
        try:
            job = self._submit(task)
        except RuntimeError:
            self._room.release()  # so that the next in line hears of it too
            raise
        task.on_end.append(self._room.release)
        return job

    def _stream(self, stream: Stream, inputs: Any) -> AsyncIterator[Outcome]:
        self._core.check_usable()
        return self._outcomes(stream, inputs if isinstance(inputs, AsyncIterable) else iter(inputs))

    async def _outcomes(self, stream: Stream, source: Any) -> AsyncIterator[Outcome]:
        self._join_loop()
        self._core.open_stream(stream)
        feeder = None
        if isinstance(source, AsyncIterable):
            feeder = asyncio.create_task(self._feed(stream, source))
        try:
            while (outcomes := stream.take(self._step_soon)) is not None:
                if not outcomes or self._core.is_forked():
                    self._core.check_usable()
                if not (feeder or self._core.closed) and stream.room():
                    stream.read(source, self._step_soon)
                    await asyncio.sleep(0)  # they leave before the caller gets busy
                for outcome in outcomes:
                    yield outcome
                await self._until(lambda: stream.has_news() or not feeder and stream.room())
        finally:
            if feeder:
                feeder.cancel()
            if not self._core.is_forked():
                self._core.close_stream(stream)
                self._step_soon()

    async def _feed(self, stream: Stream, source: AsyncIterable[Any]) -> None:
        try:
            room = 0
            async for item in source:
                room = room - 1 if stream.add(item) else 0
                self._step_soon()
                if room <= 0:
                    await self._until(stream.room)
                    if (room := stream.room()) == 0 and self._core.closed:
                        return
            stream.stop_reading()
        except Exception as error:
            stream.stop_reading(error)
        self._step_soon()

    async def _call(self, tasks: list[Task]) -> list[Task]:
        await self._finish([self._submit(task) for task in tasks])
        return tasks

    def _submit(self, task: Task) -> AsyncJob:
        self._join_loop()
        self._core.submit(task)
        self._step_soon()
        return AsyncJob(self, task)

    def _join_loop(self) -> None:
        self._core.check_usable()
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._core.poller, self._step)
        elif self._loop is not asyncio.get_running_loop():
            raise RuntimeError("the client belongs to another event loop")

    async def _finish(self, jobs: list[AsyncJob]) -> None:
        try:
            for job in jobs:
                await job._ended.wait()
        except asyncio.CancelledError:
            for job in jobs:
                self._core.abandon(job._task)
            self._step_soon()
            raise

    async def _until(self, is_over: Callable[[], object]) -> None:
        """Waits for a step after which `is_over`, or for the client to be closed."""
        if not (is_over() or self._core.closed):
            event = asyncio.Event()
            self._waiters[event] = is_over
            try:
                await event.wait()
            finally:
                del self._waiters[event]

    def _notify(self) -> None:
        for event, is_over in self._waiters.items():
            if is_over() or self._core.closed:
                event.set()

    def _step_soon(self) -> None:
        """All that is submitted in one turn of the loop shares a step."""
        if self._loop and not (self._step_is_near or self._core.closed):
            self._step_is_near = True
            self._loop.call_soon(self._step)

    def _step(self) -> None:
        assert self._loop
        self._core.check_process()
        self._step_is_near = False
        if self._timer:
            self._timer.cancel()
        self._core.step()
        self._core.report(self._core.abandon)
        self._notify()
        seconds = self._core.sleep_time()
        self._timer = None if seconds is None else self._loop.call_later(seconds, self._step)
