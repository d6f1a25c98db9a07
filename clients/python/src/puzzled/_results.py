"""What a job gives back."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _skim_pb2 as skim
from .v1 import puzzled_pb2 as pb

_STOP_REASONS = {number: name.removeprefix("STOP_REASON_").lower()
                 for name, number in pb.StopReason.items() if number}


@dataclass(frozen=True, kw_only=True)
class Result:
    """The fields are those of `Result` in puzzled.proto, the reply's message, and how often the
    request was sent."""

    data: bytes
    format: str
    binary: bool
    steps: int
    optimal: bool
    stopped_early: bool
    details: dict[str, str]
    warnings: list[str]
    message: str
    plugin_version: str
    queue_us: int
    solve_us: int
    attempts: int
    stop_reason: str | None = None  # "deadline", "run_timeout", "cancel" or "shutdown"

    @property
    def text(self) -> str:
        """The data as a string. Raises ValueError if its format is not text."""
        if self.binary:
            raise ValueError(f"the format {self.format} is not text: use .data")
        return self.data.decode()

    if not TYPE_CHECKING:  # which would take any misspelt name for a field

        def __getattr__(self, name):
            """A result from `lazy_results` decodes its other fields when one is asked for."""
            fields = vars(self)
            if name in self.__dataclass_fields__ and (encoded := fields.get("_encoded")):
                fields.update(_fields(pb.BatchItem.FromString(encoded)))
                fields.pop("_encoded", None)
            return object.__getattribute__(self, name)


@dataclass(frozen=True, kw_only=True)
class Progress:
    """`fraction` goes from 0 to 1, and is None if the plugin cannot tell. A search may give the
    `steps` of its best answer so far, and a `lower_bound` on any answer's. Otherwise they are 0."""

    fraction: float | None
    note: str
    elapsed_us: int
    steps: int = 0
    lower_bound: int = 0


def _fields(reply: pb.Reply | pb.BatchItem) -> dict[str, Any]:
    result = reply.result
    details, reason = result.details, result.stop_reason
    return {
        "data": result.data, "format": result.format, "binary": result.binary,
        "steps": result.steps, "optimal": result.optimal, "stopped_early": result.stopped_early,
        "details": {key: details[key] for key in details}, "warnings": result.warnings[:],
        "message": reply.message, "plugin_version": result.plugin_version,
        "queue_us": result.queue_us, "solve_us": result.solve_us,
        "stop_reason": _STOP_REASONS.get(reason, "unknown") if reason else None}


def result_of(reply: pb.Reply | pb.BatchItem, attempts: int) -> Result:
    result = object.__new__(Result)  # a frozen dataclass's own constructor is slow
    vars(result).update(_fields(reply), attempts=attempts)
    return result


def lazy_results(encoded: list[bytes], columns: skim.Columns.Results,
                 attempts: int) -> Iterator[Result]:
    """Results for encoded batch items that have no stop reason.

    Each is made only as it is asked for, so that a loop over them leaves the collector no work.
    """
    count, unknown = len(encoded), []

    def column(name: str, zero: object) -> Iterable[object]:
        values: list[object] = getattr(columns, name)[:]
        if 0 < len(values) != count:
            unknown.append(name)
        return values if len(values) == count else itertools.repeat(zero)

    new, assign = object.__new__, object.__setattr__
    for item, data, steps, optimal, binary in zip(encoded, column("data", b""), column("steps", 0),
                                                  column("optimal", False),
                                                  column("binary", False)):
        fields = {"_encoded": item, "attempts": attempts, "data": data, "steps": steps,
                  "optimal": optimal, "binary": binary}
        for name in unknown:
            del fields[name]
        assign(result := new(Result), "__dict__", fields)
        yield result


def progress_of(reply: pb.Reply) -> Progress:
    progress = reply.progress
    return Progress(fraction=progress.fraction if progress.fraction >= 0 else None,
                    note=progress.note, elapsed_us=progress.elapsed_us,
                    steps=progress.steps, lower_bound=progress.lower_bound)
