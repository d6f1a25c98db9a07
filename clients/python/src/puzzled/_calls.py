"""What the two clients have in common: their settings, and the calls that make jobs."""

import abc
import os
from collections.abc import AsyncIterable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from ._core import Core
from ._jobs import Data, Files, Options, Priority, Template
from ._keys import Path, load_keys
from ._requests import fetch_task
from ._stream import Stream
from ._task import Task
from ._watch import OnAnswer, OnLog, OnProgress, Watch

T = TypeVar("T")
Inputs = Iterable[T] | AsyncIterable[T]
ResultT = TypeVar("ResultT")
JobT = TypeVar("JobT")
TicketT = TypeVar("TicketT")
OutcomesT = TypeVar("OutcomesT")

_DEFAULT_ENDPOINT = "tcp://127.0.0.1:7117"


def _addresses(endpoints: str | Sequence[str] | None) -> list[str]:
    if endpoints is None:
        endpoints = os.environ.get("PUZZLED_ENDPOINT", "").strip(", \t\r\n") or _DEFAULT_ENDPOINT
    if isinstance(endpoints, str):
        endpoints = [part.strip() for part in endpoints.split(",") if part.strip()]
    if not endpoints:
        raise ValueError("the list of endpoints is empty")
    return list(endpoints)


class Calls(abc.ABC, Generic[ResultT, JobT, TicketT, OutcomesT]):
    """The type variables are a result, a job, a ticket and an iterator, or their asyncio forms."""

    def __init__(self, endpoints: str | Sequence[str] | None = None, *,
                 key_file: Path | None = None, server_key_file: Path | None = None,
                 window: int = 256, attempts: int = 10, grace: float = 2.0,
                 connect_timeout: float = 1.0) -> None:
        """Starts to connect. Times are in seconds.

        endpoints: by default those in $PUZZLED_ENDPOINT, or else tcp://127.0.0.1:7117.
        key_file, server_key_file: certificates from `puzzlectl keygen`, for CURVE.
        window: how many jobs may be unfinished; further ones wait for room.
        attempts: how often a request may meet BUSY or be lost; with 1 it is never sent again.
        grace: how long after its timeout or cancel a reply may come.
        connect_timeout: how long a request waits while nothing listens at any endpoint. A daemon
            that this client has reached gets 120 times as long to come back.
        """
        for name, value in dict(window=window, attempts=attempts, grace=grace,
                                connect_timeout=connect_timeout).items():
            if not value > 0:
                raise ValueError(f"{name} is {value}: expected more than 0")
        self._core = Core(_addresses(endpoints), load_keys(key_file, server_key_file), attempts,
                          grace, connect_timeout)
        self._window = window
        self._prepare()

    @abc.abstractmethod
    def _prepare(self) -> None: ...

    @abc.abstractmethod
    def _run(self, task: Task) -> ResultT: ...

    @abc.abstractmethod
    def _start(self, task: Task) -> JobT: ...

    @abc.abstractmethod
    def _store(self, task: Task) -> TicketT: ...

    @abc.abstractmethod
    def _stream(self, stream: Stream, inputs: Any) -> OutcomesT: ...

    def _many(self, job: Template, inputs: object) -> OutcomesT:
        if isinstance(inputs, (str, bytes, bytearray)):
            raise TypeError("expected an iterable of inputs, such as a list, not a single one")
        job.batch([])  # an argument of the wrong type raises here, in the caller's thread
        job.count_only_running()
        return self._stream(Stream(job, self._window), inputs)

    def solve(self, plugin: str, puzzle: Data, *, format: str = "", output_format: str = "",
              options: Options | None = None, timeout: float | None = None,
              run_timeout: float | None = None, priority: Priority = "normal", tag: str = "",
              puzzle_name: str = "", files: Files | None = None,
              stop_at: float | None = None, stop_stalled: float | None = None,
              want_log: bool = False, on_progress: OnProgress | None = None,
              on_answer: OnAnswer | None = None, on_log: OnLog | None = None) -> ResultT:
        """Solves a puzzle, or raises an `Error` such as `Unsolvable`.

        By default the plugin recognises the format and answers in it. `timeout` is the seconds
        that each attempt may take at the daemon, and `run_timeout` the seconds that it may run,
        without its waits. `tag` is a label for the daemon's log, `list_jobs` and `kill`.

        A list, a dict or an array is sent as JSON. `files` maps the names of further inputs to
        their content, and a solver may go by the ending of `puzzle_name`. The job ends with its
        best answer once the objective is as good as `stop_at`, or after `stop_stalled` seconds
        without a better one. `on_answer` gets each better answer, and `on_log` the solver's log.
        """
        job = Template("solve", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       output_format=output_format, puzzle_name=puzzle_name)
        job.for_search(files, stop_at, stop_stalled, want_log)
        return self._run(job.task(puzzle, on_progress, on_answer, on_log))

    def check(self, plugin: str, puzzle: Data, answer: Data, *, format: str = "",
              answer_format: str = "", options: Options | None = None, timeout: float | None = None,
              run_timeout: float | None = None, priority: Priority = "normal", tag: str = "",
              on_progress: OnProgress | None = None) -> ResultT:
        """Judges an answer, and raises `WrongAnswer` if it breaks a rule."""
        job = Template("check", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       answer_format=answer_format)
        return self._run(job.task((puzzle, answer), on_progress))

    def generate(self, plugin: str, *, seed: int = 0, output_format: str = "",
                 options: Options | None = None, timeout: float | None = None,
                 run_timeout: float | None = None, priority: Priority = "normal", tag: str = "",
                 on_progress: OnProgress | None = None) -> ResultT:
        """Makes a solvable puzzle. The same seed and options give the same one."""
        job = Template("generate", plugin, options, timeout, run_timeout, priority, tag,
                       output_format=output_format)
        return self._run(job.task(seed, on_progress))

    def submit(self, plugin: str, puzzle: Data, *, format: str = "", output_format: str = "",
               options: Options | None = None, timeout: float | None = None,
               run_timeout: float | None = None, priority: Priority = "normal", tag: str = "",
               puzzle_name: str = "", files: Files | None = None,
               stop_at: float | None = None, stop_stalled: float | None = None,
               want_log: bool = False, on_progress: OnProgress | None = None,
               on_answer: OnAnswer | None = None, on_log: OnLog | None = None) -> JobT:
        """Like `solve`, but waits only for room in the window, and gives a job."""
        job = Template("solve", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       output_format=output_format, puzzle_name=puzzle_name)
        job.for_search(files, stop_at, stop_stalled, want_log)
        return self._start(job.task(puzzle, on_progress, on_answer, on_log))

    def submit_check(self, plugin: str, puzzle: Data, answer: Data, *, format: str = "",
                     answer_format: str = "", options: Options | None = None,
                     timeout: float | None = None, run_timeout: float | None = None,
                     priority: Priority = "normal", tag: str = "",
                     on_progress: OnProgress | None = None) -> JobT:
        """`check`, in the manner of `submit`."""
        job = Template("check", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       answer_format=answer_format)
        return self._start(job.task((puzzle, answer), on_progress))

    def submit_generate(self, plugin: str, *, seed: int = 0, output_format: str = "",
                        options: Options | None = None, timeout: float | None = None,
                        run_timeout: float | None = None, priority: Priority = "normal",
                        tag: str = "", on_progress: OnProgress | None = None) -> JobT:
        """`generate`, in the manner of `submit`."""
        job = Template("generate", plugin, options, timeout, run_timeout, priority, tag,
                       output_format=output_format)
        return self._start(job.task(seed, on_progress))

    def solve_many(self, plugin: str, puzzles: Inputs[Data], *, format: str = "",
                   output_format: str = "", options: Options | None = None,
                   timeout: float | None = None, run_timeout: float | None = None,
                   priority: Priority = "normal", tag: str = "",
                   puzzle_name: str = "", files: Files | None = None,
                   stop_at: float | None = None, stop_stalled: float | None = None) -> OutcomesT:
        """Gives a `Result` or an `Error` for each puzzle, in order, and batches quick jobs.

        Without a `run_timeout`, `timeout` counts only the time for which a job runs.
        It reads only a bounded part of `puzzles` ahead. Closing the iterator cancels the rest.
        """
        job = Template("solve", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       output_format=output_format, puzzle_name=puzzle_name)
        job.for_search(files, stop_at, stop_stalled)
        return self._many(job, puzzles)

    def check_many(self, plugin: str, pairs: Inputs[tuple[Data, Data]], *, format: str = "",
                   answer_format: str = "", options: Options | None = None,
                   timeout: float | None = None, run_timeout: float | None = None,
                   priority: Priority = "normal", tag: str = "") -> OutcomesT:
        """`check` for each (puzzle, answer), in the manner of `solve_many`."""
        job = Template("check", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       answer_format=answer_format)
        return self._many(job, pairs)

    def generate_many(self, plugin: str, seeds: Inputs[int], *, output_format: str = "",
                      options: Options | None = None, timeout: float | None = None,
                      run_timeout: float | None = None, priority: Priority = "normal",
                      tag: str = "") -> OutcomesT:
        """`generate` for each seed, in the manner of `solve_many`."""
        job = Template("generate", plugin, options, timeout, run_timeout, priority, tag,
                       output_format=output_format)
        return self._many(job, seeds)

    def detach(self, plugin: str, puzzle: Data, *, format: str = "", output_format: str = "",
               options: Options | None = None, timeout: float | None = None,
               run_timeout: float | None = None, priority: Priority = "normal", tag: str = "",
               puzzle_name: str = "", files: Files | None = None,
               stop_at: float | None = None, stop_stalled: float | None = None,
               idempotency_key: str | None = None) -> TicketT:
        """Like `solve`, but stores the job and gives its ticket, once it is safely on disk.

        A second call with the same `idempotency_key` stores nothing, and gives the same ticket.
        """
        job = Template("solve", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       output_format=output_format, puzzle_name=puzzle_name)
        job.for_search(files, stop_at, stop_stalled)
        return self._store(job.detached(puzzle, idempotency_key))

    def detach_check(self, plugin: str, puzzle: Data, answer: Data, *, format: str = "",
                     answer_format: str = "", options: Options | None = None,
                     timeout: float | None = None, run_timeout: float | None = None,
                     priority: Priority = "normal", tag: str = "",
                     idempotency_key: str | None = None) -> TicketT:
        """`check`, in the manner of `detach`."""
        job = Template("check", plugin, options, timeout, run_timeout, priority, tag, format=format,
                       answer_format=answer_format)
        return self._store(job.detached((puzzle, answer), idempotency_key))

    def detach_generate(self, plugin: str, *, seed: int = 0, output_format: str = "",
                        options: Options | None = None, timeout: float | None = None,
                        run_timeout: float | None = None, priority: Priority = "normal",
                        tag: str = "", idempotency_key: str | None = None) -> TicketT:
        """`generate`, in the manner of `detach`."""
        job = Template("generate", plugin, options, timeout, run_timeout, priority, tag,
                       output_format=output_format)
        return self._store(job.detached(seed, idempotency_key))

    def fetch(self, ticket: str, *, wait: bool | float = False, timeout: float | None = None,
              want_best: bool = False, want_log: bool = False,
              on_progress: OnProgress | None = None, on_answer: OnAnswer | None = None,
              on_log: OnLog | None = None) -> ResultT:
        """Gives a stored job's result, or raises its `Error`, or `Unfinished` if it has not ended.

        `wait` is True, or the most seconds to wait for its end. Meanwhile the callbacks follow the
        job, as in `solve`. With `want_best`, `Unfinished` has the best answer so far.
        """
        callbacks = on_progress, on_answer, on_log
        watch = Watch(*callbacks) if any(callbacks) else None
        return self._run(fetch_task(ticket, wait, timeout, want_best, want_log, watch))
