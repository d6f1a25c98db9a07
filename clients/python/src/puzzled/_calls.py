"""What the two clients have in common: their settings, and how arguments become requests."""

import abc
import math
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from ._core import Core
from ._keys import Path, load_keys
from ._task import OnProgress, Task
from .v1 import puzzled_pb2 as pb

Data = str | bytes | bytearray | memoryview
Options = Mapping[str, str | int | float | bool]
ResultT = TypeVar("ResultT")
JobT = TypeVar("JobT")

_DEFAULT_ENDPOINT = "tcp://127.0.0.1:7117"


def _addresses(endpoints: str | Sequence[str] | None) -> list[str]:
    if endpoints is None:
        endpoints = os.environ.get("PUZZLED_ENDPOINT", "").strip(", \t\r\n") or _DEFAULT_ENDPOINT
    if isinstance(endpoints, str):
        endpoints = [part.strip() for part in endpoints.split(",") if part.strip()]
    if not endpoints:
        raise ValueError("the list of endpoints is empty")
    return list(endpoints)


def _bytes(data: Data) -> bytes:
    if isinstance(data, str):
        return data.encode()
    # Through a memoryview, a number or a list is a TypeError rather than some other puzzle.
    return data if isinstance(data, bytes) else bytes(memoryview(data))


def _strings(options: Options | None) -> dict[str, str]:
    return {key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in (options or {}).items()}


def new_task(request: pb.Request, timeout: float | None,
             on_progress: OnProgress | None = None) -> Task:
    if timeout is not None and not 0 < timeout * 1000 <= 2**32 - 1:
        raise ValueError(f"timeout is {timeout}: expected from 0.001 to 4294967 seconds, or None")
    return Task(request, math.ceil((timeout or 0) * 1000), on_progress)


def _solve_request(plugin: str, puzzle: Data, format: str, output_format: str,
                   options: Options | None) -> pb.Request:
    return pb.Request(solve=pb.SolveRequest(
        plugin=plugin, puzzle=_bytes(puzzle), format=format, output_format=output_format,
        options=_strings(options)))


class Calls(abc.ABC, Generic[ResultT, JobT]):
    """ResultT and JobT are a result and a job, or coroutines that give them."""

    def __init__(self, endpoints: str | Sequence[str] | None = None, *,
                 key_file: Path | None = None, server_key_file: Path | None = None,
                 window: int = 256, attempts: int = 10, grace: float = 2.0,
                 connect_timeout: float = 1.0) -> None:
        """Starts to connect. Times are in seconds.

        endpoints: by default those in $PUZZLED_ENDPOINT, or else tcp://127.0.0.1:7117.
        key_file, server_key_file: certificates from `puzzlectl keygen`, for CURVE.
        window: how many jobs may be unfinished; further ones wait for room.
        attempts: how often a request may be refused or lost; with 1 it is never sent again.
        grace: how long after its timeout or cancel a reply may come.
        connect_timeout: how long a request waits while nothing listens at any endpoint.
        """
        for name, value in dict(window=window, attempts=attempts, grace=grace,
                                connect_timeout=connect_timeout).items():
            if not value > 0:
                raise ValueError(f"{name} is {value}: expected more than 0")
        self._core = Core(_addresses(endpoints), load_keys(key_file, server_key_file), attempts,
                          grace, connect_timeout)
        weakref.finalize(self, self._core.close).atexit = False
        self._prepare(window)

    @abc.abstractmethod
    def _prepare(self, window: int) -> None: ...

    @abc.abstractmethod
    def _run(self, task: Task) -> ResultT: ...

    @abc.abstractmethod
    def _start(self, task: Task) -> JobT: ...

    def solve(self, plugin: str, puzzle: Data, *, format: str = "", output_format: str = "",
              options: Options | None = None, timeout: float | None = None,
              on_progress: OnProgress | None = None) -> ResultT:
        """Solves a puzzle, or raises an `Error` such as `Unsolvable`.

        By default the plugin recognises the format and answers in it. `timeout` is the seconds
        that each attempt may take at the daemon.
        """
        request = _solve_request(plugin, puzzle, format, output_format, options)
        return self._run(new_task(request, timeout, on_progress))

    def submit(self, plugin: str, puzzle: Data, *, format: str = "", output_format: str = "",
               options: Options | None = None, timeout: float | None = None,
               on_progress: OnProgress | None = None) -> JobT:
        """Like `solve`, but waits only for room in the window, and gives a job."""
        request = _solve_request(plugin, puzzle, format, output_format, options)
        return self._start(new_task(request, timeout, on_progress))

    def check(self, plugin: str, puzzle: Data, answer: Data, *, format: str = "",
              answer_format: str = "", options: Options | None = None,
              timeout: float | None = None, on_progress: OnProgress | None = None) -> ResultT:
        """Judges an answer, and raises `WrongAnswer` if it breaks a rule."""
        request = pb.Request(check=pb.CheckRequest(
            plugin=plugin, puzzle=_bytes(puzzle), answer=_bytes(answer), format=format,
            answer_format=answer_format, options=_strings(options)))
        return self._run(new_task(request, timeout, on_progress))

    def generate(self, plugin: str, *, seed: int = 0, output_format: str = "",
                 options: Options | None = None, timeout: float | None = None,
                 on_progress: OnProgress | None = None) -> ResultT:
        """Makes a solvable puzzle. The same seed and options give the same one."""
        request = pb.Request(generate=pb.GenerateRequest(
            plugin=plugin, seed=seed, output_format=output_format, options=_strings(options)))
        return self._run(new_task(request, timeout, on_progress))
