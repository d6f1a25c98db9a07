"""The asyncio client."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from ._calls import Calls, new_task
from ._errors import Cancelled
from ._results import Result
from ._task import Task
from .v1 import puzzled_pb2 as pb


class AsyncJob:
    """A job from `AsyncClient.submit`."""

    def __init__(self, client: "AsyncClient", task: Task) -> None:
        self._client = client
        self._task = task
        self._ended = asyncio.Event()
        task.on_end.append(self._ended.set)

    async def result(self) -> Result:
        """Waits for the job to end, and raises its `Error` if it failed.

        Cancelling this wait leaves the job running.
        """
        await self._ended.wait()
        return self._task.result()

    def done(self) -> bool:
        """Whether `result` would return or raise at once."""
        return self._ended.is_set()

    def cancel(self) -> bool:
        """Asks for the job to end, and returns False if it already has.

        `result` then raises `Cancelled`, or gives the best answer so far.
        """
        unfinished = self._client._core.cancel(self._task)
        if unfinished:
            self._client._step_soon()
        return unfinished


class AsyncClient(Calls[Coroutine[Any, Any, Result], Coroutine[Any, Any, AsyncJob]]):
    """`Client` with calls to await. It belongs to the event loop that first uses it.

    Cancelling a task that awaits `solve`, `check` or `generate` cancels the job.
    """

    def _prepare(self, window: int) -> None:
        self._room = asyncio.Semaphore(window)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.Handle | None = None
        self._step_is_near = False

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Cancels the unfinished jobs and closes the connections."""
        if self._loop and not self._core.closed:
            self._loop.remove_reader(self._core.fileno())
        self._core.close()

    async def ping(self, *, timeout: float | None = None) -> pb.PingReply:
        """A daemon's version and limits."""
        return (await self._ask(pb.Request(ping=pb.PingRequest()), timeout)).ping

    async def list_plugins(self, *, timeout: float | None = None) -> pb.ListPluginsReply:
        """A daemon's plugins, and the files that it does not use."""
        request = pb.Request(list_plugins=pb.ListPluginsRequest())
        return (await self._ask(request, timeout)).list_plugins

    async def stats(self, *, timeout: float | None = None) -> pb.StatsReply:
        """A daemon's counters."""
        return (await self._ask(pb.Request(stats=pb.StatsRequest()), timeout)).stats

    async def reload(self, *, timeout: float | None = None) -> pb.ReloadReply:
        """Has a daemon scan its plugin folders, and waits until that has taken effect."""
        return (await self._ask(pb.Request(reload=pb.ReloadRequest()), timeout)).reload

    async def _ask(self, request: pb.Request, timeout: float | None) -> pb.Reply:
        task = new_task(request, timeout)
        await self._finish(self._submit(task))
        return task.reply()

    async def _run(self, task: Task) -> Result:
        await self._finish(await self._start(task))
        return task.result()

    async def _start(self, task: Task) -> AsyncJob:
        await self._room.acquire()
        try:
            job = self._submit(task)
        except RuntimeError:
            self._room.release()  # so that the next in line hears of it too
            raise
        task.on_end.append(self._room.release)
        return job

    def _submit(self, task: Task) -> AsyncJob:
        self._core.check_usable()
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._core.fileno(), self._step)
        elif self._loop is not asyncio.get_running_loop():
            raise RuntimeError("the client belongs to another event loop")
        self._core.submit(task)
        self._step_soon()
        return AsyncJob(self, task)

    async def _finish(self, job: AsyncJob) -> None:
        try:
            await job._ended.wait()
        except asyncio.CancelledError:
            self._core.abandon(job._task, Cancelled("the call was cancelled"))
            self._step_soon()
            raise

    def _step_soon(self) -> None:
        """All that is submitted in one turn of the loop shares a step."""
        if self._loop and not self._step_is_near:
            self._step_is_near = True
            self._loop.call_soon(self._step)

    def _step(self) -> None:
        assert self._loop
        self._step_is_near = False
        if self._timer:
            self._timer.cancel()
        self._core.step()
        seconds = self._core.sleep_time()
        self._timer = None if seconds is None else self._loop.call_later(seconds, self._step)
