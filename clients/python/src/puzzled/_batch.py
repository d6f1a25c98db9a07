"""Many inputs in one request, and the items of its replies."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import _skim_pb2 as skim
from ._errors import Error, error_of
from ._results import LARGE_ITEM, Result, lazy_results, result_of
from ._task import JobTask, Task
from .v1 import puzzled_pb2 as pb

Outcome = Result | Error


class Items(NamedTuple):
    """The items of one reply, still encoded."""

    id: int
    final: bool
    encoded: list[bytes]
    frame: bytes


def read_items(frame: bytes) -> Items | None:
    rows = skim.Rows.FromString(frame)
    if not rows.HasField("batch"):
        return None
    return Items(rows.id, rows.status != pb.STATUS_IN_PROGRESS, rows.batch.items[:], frame)


class Chunk:
    """Neighbouring inputs of a stream, and what has become of each."""

    def __init__(self, first: int, inputs: list[Any], size: int) -> None:
        self.first = first  # how many inputs come before these
        self.inputs = inputs
        self.size = size  # of the inputs, and of the answers that it holds
        # None while its batch has it, and a task while it is sent alone.
        self.outcomes: list[Outcome | Task | None] = [None] * len(inputs)
        self.all_results: Iterator[Result] | None = None  # instead, if one reply has them all
        self.unfinished = len(inputs)
        self.handed_on = 0

    def open(self) -> list[int]:
        """The places that only its batch may answer."""
        if self.unfinished == 0:
            return []
        return [place for place, outcome in enumerate(self.outcomes) if outcome is None]


class Sample(NamedTuple):
    """Some items that ended together."""

    items: int
    answer_bytes: int
    solve_us: int  # of the last


class BatchTask(JobTask):
    """`alone` makes the job for one item, and `on_items` hears of the items that have ended.

    An item that is still without an outcome when the batch ends is for its stream to send alone.
    """

    def __init__(self, request: pb.Request, plugin: str, timeout_ms: int, chunk: Chunk,
                 alone: Callable[[Chunk, int], Task],
                 on_items: Callable[[Chunk, Sample], None]) -> None:
        super().__init__(request, plugin, timeout_ms)
        self._chunk, self._alone, self._on_items = chunk, alone, on_items

    def is_partly_answered(self) -> bool:
        return len(self._chunk.open()) < len(self._chunk.inputs)

    def split(self) -> list[Task]:
        """Gives the items that it has not answered, as jobs."""
        return [self._alone(self._chunk, place) for place in self._chunk.open()]

    def take(self, items: Items) -> list[tuple[Task, pb.Reply]]:
        """Records the items that have ended. Gives refused ones as jobs, each with its refusal."""
        chunk, count = self._chunk, len(items.encoded)
        if chunk.unfinished == 0:
            return []
        columns = skim.Columns.FromString(items.frame).batch.items
        places = _places(columns.index[:], items.encoded)
        statuses = columns.status[:]
        if (len(statuses) != count or columns.result.stop_reason
                or len(items.frame) > count * LARGE_ITEM):
            statuses = [pb.STATUS_UNSPECIFIED] * count  # so that each is decoded in full
        results = lazy_results(items.encoded, columns.result, self.sends)

        ended, refused = 0, []
        if (statuses.count(pb.STATUS_OK) == count == chunk.outcomes.count(None)
                and places == list(range(len(chunk.inputs)))):
            chunk.all_results, ended = results, count
        else:
            for place, status, result, encoded in zip(places, statuses, results, items.encoded):
                if place >= len(chunk.inputs) or chunk.outcomes[place] is not None:
                    continue  # an earlier attempt has answered it
                if status == pb.STATUS_OK:
                    chunk.outcomes[place] = result
                elif refusal := _refusal(item := pb.BatchItem.FromString(encoded)):
                    refused.append((self._alone(chunk, place), refusal))
                    continue
                elif item.send_alone:
                    continue
                else:
                    lazy = result if status else None
                    chunk.outcomes[place] = _outcome_of(item, lazy, self.sends)
                ended += 1

        times = columns.result.solve_us
        self._on_items(chunk, Sample(ended, len(items.frame), times[-1] if times else 0))
        return refused


def _outcome_of(item: pb.BatchItem, lazy: Result | None, attempts: int) -> Outcome:
    if item.status == pb.STATUS_OK:
        return result_of(item, attempts)
    return error_of(item, attempts, lazy)


def _places(indexes: list[int], encoded: list[bytes]) -> list[int]:
    if len(indexes) == len(encoded):
        return indexes
    if len(indexes) == len(encoded) - 1 and pb.BatchItem.FromString(encoded[0]).index == 0:
        return [0, *indexes]
    return [pb.BatchItem.FromString(item).index for item in encoded]


def _refusal(item: pb.BatchItem) -> pb.Reply | None:
    if item.status == pb.STATUS_OK and item.result.stop_reason == pb.STOP_REASON_SHUTDOWN:
        return pb.Reply(status=item.status, message=item.message, result=item.result)
    if item.status in (pb.STATUS_BUSY, pb.STATUS_SHUTTING_DOWN):
        return pb.Reply(status=item.status, message=item.message)
    return None
