"""How the arguments of a job become requests."""

import json
import math
import operator
import secrets
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, Protocol

from ._task import DetachTask, JobTask, Task
from ._watch import OnAnswer, OnLog, OnProgress, Watch
from .v1 import puzzled_pb2 as pb


class Array(Protocol):
    def tolist(self) -> Any: ...


Data = str | bytes | bytearray | memoryview | list[Any] | tuple[Any, ...] | dict[str, Any] | Array
Files = Mapping[str, Data]
Options = Mapping[str, str | int | float | bool]
Priority = Literal["normal", "high", "low"]

_PRIORITIES = {"normal": pb.PRIORITY_NORMAL, "high": pb.PRIORITY_HIGH, "low": pb.PRIORITY_LOW}


def milliseconds(seconds: float | None, name: str = "timeout") -> int:
    if seconds is None:
        return 0
    if not 0 < seconds * 1000 <= 2**32 - 1:
        raise ValueError(f"{name} is {seconds}: expected from 0.001 to 4294967 seconds, or None")
    return math.ceil(seconds * 1000)


def _listed(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"cannot send a {type(value).__name__}: expected text, bytes, a list, a "
                        "dict or anything with tolist()")
    return value.tolist()


_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_listed).encode


def _bytes(data: Data) -> bytes:
    if isinstance(data, str):
        return data.encode()
    if isinstance(data, (bytes, bytearray, memoryview)):
        return bytes(data)
    return _to_json(data if isinstance(data, (list, tuple, dict)) else _listed(data)).encode()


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

    may_batch = True

    def __init__(self, call: str, plugin: str, options: Options | None, timeout: float | None,
                 run_timeout: float | None, priority: Priority, tag: str, **texts: str) -> None:
        """`texts` are further fields of the call's own message."""
        if priority not in _PRIORITIES:
            raise ValueError(f"priority is {priority!r}: expected 'normal', 'high' or 'low'")
        self.convert, self.size = _INPUTS[call]
        self.plugin = plugin
        self.timeout_ms = milliseconds(timeout)
        self._call = call
        # Only what is set, since protobuf takes time over an empty field too.
        self._job: dict[str, Any] = {"plugin": plugin}
        for name in texts:
            if texts[name]:
                self._job[name] = texts[name]
        self._fields: dict[str, Any] = {}
        if timeout is not None:
            self._job["timeout_ms"] = self.timeout_ms
        if options:
            self._job["options"] = {
                key: str(value).lower() if isinstance(value, bool) else str(value)
                for key, value in options.items()}
        if priority != "normal":
            self._fields["priority"] = _PRIORITIES[priority]
        if run_timeout is not None:
            self.set_run_timeout(milliseconds(run_timeout, "run_timeout"))
        if tag:
            self._fields["tag"] = tag

    def for_search(self, files: Files | None, stop_at: float | None, stop_stalled: float | None,
                   want_log: bool = False) -> None:
        """Adds what only a solve has."""
        if files:
            if not isinstance(files, Mapping):
                raise TypeError("files must map each file's name to its content")
            self._job["files"] = [dict(name=name, data=_bytes(files[name])) for name in files]
            self.may_batch = False
        if stop_at is not None:
            self._fields["stop_at"] = stop_at
        if stop_stalled is not None:
            self._fields["stop_stalled_ms"] = milliseconds(stop_stalled, "stop_stalled")
        if want_log:
            self._fields["want_log"] = True

    def has_run_timeout(self) -> bool:
        return "run_timeout_ms" in self._fields

    def set_run_timeout(self, run_timeout_ms: int) -> None:
        self._fields["run_timeout_ms"] = run_timeout_ms

    def count_only_running(self) -> None:
        """Turns a timeout that stands alone into a run timeout."""
        if self.timeout_ms and not self.has_run_timeout():
            self.set_run_timeout(self._job.pop("timeout_ms"))
            self.timeout_ms = 0

    def task(self, item: Any, on_progress: OnProgress | None = None,
             on_answer: OnAnswer | None = None, on_log: OnLog | None = None) -> JobTask:
        task = JobTask(request := self._request(item), self.plugin, self.timeout_ms)
        if on_progress or on_answer or on_log:
            task.watch = Watch(on_progress, on_answer, on_log)
            getattr(request, self._call).want_progress = on_progress is not None
            request.want_answers = on_answer is not None
            request.want_log |= on_log is not None
        return task

    def detached(self, item: Any, idempotency_key: str | None) -> Task:
        if idempotency_key == "":
            raise ValueError("idempotency_key is empty: expected some text, or None")
        request = self._request(item)
        request.detach = True
        # Keys in the order of time are cheaper for the store's index.
        request.idempotency_key = (
            idempotency_key or f"{time.time_ns() // 10**6:012x}{secrets.token_hex(16)}")
        return DetachTask(request)

    def batch(self, items: list[Any]) -> pb.Request:
        """`items` have been through `convert`."""
        request = pb.Request(**self._fields, batch=pb.BatchRequest(
            **{self._call: self._job, "want_partial": True}))  # type: ignore[arg-type]
        batch = request.batch
        if self._call == "check":
            batch.puzzles.extend(puzzle for puzzle, _ in items)
            batch.answers.extend(answer for _, answer in items)
        else:
            (batch.puzzles if self._call == "solve" else batch.seeds).extend(items)
        return request

    def _request(self, item: Any) -> pb.Request:
        item = self.convert(item)
        if self._call == "solve":
            return pb.Request(solve=dict(self._job, puzzle=item), **self._fields)
        if self._call == "check":
            return pb.Request(check=dict(self._job, puzzle=item[0], answer=item[1]), **self._fields)
        return pb.Request(generate=dict(self._job, seed=item), **self._fields)
