"""What a job gives back."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _skim_pb2 as skim
from .v1 import puzzled_pb2 as pb

LARGE_ITEM = 4096  # bytes; a lazy result would hold its data twice

_STOP_REASONS = {number: name.removeprefix("STOP_REASON_").lower()
                 for name, number in pb.StopReason.items() if number}
_SENSES: dict[int, str] = {pb.SENSE_MINIMIZE: "min", pb.SENSE_MAXIMIZE: "max"}


@dataclass(frozen=True, kw_only=True)
class Result:
    """The fields are those of `Result` and `Reply` in puzzled.proto, and how often the request was
    sent."""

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
    cpu_us: int
    peak_memory_bytes: int
    objective: float | None
    bound: float | None
    sense: str | None  # "min" or "max"
    attempts: int
    # "deadline", "run_timeout", "cancel", "shutdown", "failure" or "rule"
    stop_reason: str | None = None
    log: str = ""  # its last 64 KiB, with want_log
    # For a fetched job: what it was stored with.
    ticket: str = ""
    plugin: str = ""
    tag: str = ""
    puzzle_name: str = ""

    @property
    def text(self) -> str:
        """The data as a string. Raises ValueError if its format is not text."""
        if self.binary:
            raise ValueError(f"the format {self.format} is not text: use .data")
        return self.data.decode()

    def json(self) -> Any:
        """The data, parsed as JSON. Raises ValueError if it is something else."""
        try:
            return json.loads(self.data)
        except ValueError as error:
            raise ValueError(f"the answer is not JSON ({error}): if the plugin writes that format, "
                             'ask for it with output_format="json"') from None

    if not TYPE_CHECKING:  # which would take any misspelt name for a field

        def __getattr__(self, name):
            """A lazy result decodes its other fields when one is asked for."""
            fields = vars(self)
            if name in self.__dataclass_fields__ and (encoded := fields.get("_encoded")):
                item = pb.BatchItem.FromString(encoded)
                fields.update(_fields(item.result, item.message))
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


def _fields(result: pb.Result, message: str) -> dict[str, Any]:
    details, reason = result.details, result.stop_reason
    return {
        "data": result.data, "format": result.format, "binary": result.binary,
        "steps": result.steps, "optimal": result.optimal, "stopped_early": result.stopped_early,
        "details": {key: details[key] for key in details}, "warnings": result.warnings[:],
        "message": message, "plugin_version": result.plugin_version,
        "queue_us": result.queue_us, "solve_us": result.solve_us,
        "cpu_us": result.cpu_us, "peak_memory_bytes": result.peak_memory_bytes,
        "objective": result.objective if result.HasField("objective") else None,
        "bound": result.bound if result.HasField("bound") else None,
        "sense": _SENSES.get(result.sense),
        "stop_reason": _STOP_REASONS.get(reason, "unknown") if reason else None}


def log_and_labels(reply: pb.Reply | pb.BatchItem) -> dict[str, str]:
    """The fields that a `Result` and an `Error` have only if they were asked for."""
    if not isinstance(reply, pb.Reply) or not (reply.log_end or reply.ticket):
        return {}
    return {"log": reply.log.decode(errors="replace"), "ticket": reply.ticket,
            "plugin": reply.plugin, "tag": reply.tag, "puzzle_name": reply.puzzle_name}


def result_of(reply: pb.Reply | pb.BatchItem, attempts: int,
              answer: pb.Result | None = None) -> Result:
    """`answer` is taken in place of the reply's result."""
    fields = _fields(reply.result if answer is None else answer, reply.message)
    fields.update(log_and_labels(reply), attempts=attempts)
    result = object.__new__(Result)  # a frozen dataclass's own constructor is slow
    object.__setattr__(result, "__dict__", fields)
    return result


def is_worse(answer: pb.Result, other: pb.Result) -> bool:
    """Whether an answer is known to be worse than another to the same job."""
    if not (answer.HasField("objective") and other.HasField("objective")):
        return answer.steps > other.steps
    sense = answer.sense or other.sense
    return (sense == pb.SENSE_MINIMIZE and answer.objective > other.objective
            or sense == pb.SENSE_MAXIMIZE and answer.objective < other.objective)


def lazy_result(frame: bytes, result: pb.Result) -> Result:
    """For a first attempt's reply that has no stop reason and no log. It reads as a batch item."""
    made = object.__new__(Result)
    object.__setattr__(made, "__dict__", {"_encoded": frame, "attempts": 1, "data": result.data})
    return made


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


def progress_of(progress: pb.Progress) -> Progress:
    return Progress(fraction=progress.fraction if progress.fraction >= 0 else None,
                    note=progress.note, elapsed_us=progress.elapsed_us,
                    steps=progress.steps, lower_bound=progress.lower_bound)
