"""Many inputs in one request, and the items of its replies."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import _skim_pb2 as skim
from ._errors import Error, error_of
from ._results import Result, lazy_results, result_of
from ._task import JobRequest, JobTask, Task
from .v1 import puzzled_pb2 as pb

Outcome = Result | Error

_LARGE_ITEM = 4096  # bytes; a lazy result would hold its data twice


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

    def __init__(self, first: int, inputs: list[Any], size: int, may_rerun: bool) -> None:
        self.first = first  # how many inputs come before these
        self.inputs = inputs
        self.size = size  # of the inputs, and of the answers that it holds
        # None while its batch has it, and a task while it is sent alone.
        self.outcomes: list[Outcome | Task | None] = [None] * len(inputs)
        self.all_results: Iterator[Result] | None = None  # instead, if one reply has them all
        self.unfinished = len(inputs)
        self.handed_on = 0
        self.overdue: dict[int, pb.Reply | None] = {}  # by place, with any best answer so far
        self._may_rerun = may_rerun

    def grant_rerun(self, place: int, ended: pb.Reply | pb.BatchItem) -> bool:
        """Where quick jobs give way to slow ones, many slow ones are under way before the first has
        ended, and they spend their deadlines behind each other. Each of those is run once more,
        since it would have had its whole time if the jobs had been sent one by one."""
        if not self._may_rerun or place in self.overdue or not _lost_time_waiting(ended):
            return False
        self.overdue[place] = None if ended.status != pb.STATUS_OK else pb.Reply(
            status=ended.status, message=ended.message, result=ended.result)
        return True


def _lost_time_waiting(ended: pb.Reply | pb.BatchItem) -> bool:
    """A TIMEOUT from a 1.0 daemon has no times, and counts as that of a job that never started."""
    if ended.status == pb.STATUS_TIMEOUT:
        return ended.queue_us >= ended.solve_us // 10
    result = ended.result
    return (result.stop_reason == pb.STOP_REASON_DEADLINE
            and result.queue_us >= result.solve_us // 10)


class Sample(NamedTuple):
    """What some items that ended together show of the daemon's pace."""

    items: int
    answer_bytes: int
    queue_us: int
    solve_us: int
    overdue: bool = False  # others have met their deadline, and are to be sent again


class BatchTask(JobTask):
    """`alone` makes the job for one item, and `on_items` hears of the items that have ended.

    An item that is still without an outcome when the batch ends is for its stream to send alone.
    """

    def __init__(self, request: pb.Request, job: JobRequest, features: tuple[str, ...],
                 chunk: Chunk, alone: Callable[[Chunk, int], Task],
                 on_items: Callable[[Chunk, Sample], None]) -> None:
        super().__init__(request, job, features)
        self._chunk, self._alone, self._on_items = chunk, alone, on_items

    def take(self, items: Items) -> list[tuple[Task, pb.Reply]]:
        """Records the items that have ended. Gives refused ones as jobs, each with its refusal."""
        chunk, count = self._chunk, len(items.encoded)
        if chunk.unfinished == 0:
            return []
        columns = skim.Columns.FromString(items.frame).batch.items
        places = _places(columns.index[:], items.encoded)
        statuses = columns.status[:]
        if (len(statuses) != count or columns.result.stop_reason
                or len(items.frame) > count * _LARGE_ITEM):
            statuses = [pb.STATUS_UNSPECIFIED] * count  # so that each is decoded in full
        results = lazy_results(items.encoded, columns.result, self.sends)

        ended, refused, overdue = 0, [], False
        if (statuses.count(pb.STATUS_OK) == count == chunk.outcomes.count(None)
                and places == list(range(len(chunk.inputs)))):
            chunk.all_results, ended = results, count
        else:
            for place, status, result, encoded in zip(places, statuses, results, items.encoded):
                if (place >= len(chunk.inputs) or chunk.outcomes[place] is not None
                        or place in chunk.overdue):
                    continue  # an earlier attempt has answered it
                if status == pb.STATUS_OK:
                    chunk.outcomes[place] = result
                elif refusal := _refusal(item := pb.BatchItem.FromString(encoded)):
                    refused.append((self._alone(chunk, place), refusal))
                    continue
                elif item.send_alone or chunk.grant_rerun(place, item):
                    overdue |= not item.send_alone
                    continue
                else:
                    lazy = result if status else None
                    chunk.outcomes[place] = _outcome_of(item, lazy, self.sends)
                ended += 1

        # An empty column means times of 0, unless the items have no results to say.
        missing = 0 if pb.STATUS_OK in statuses or pb.STATUS_INVALID_INPUT in statuses else -1
        queue_us, solve_us = (each[-1] if each else missing
                              for each in (columns.result.queue_us, columns.result.solve_us))
        self._on_items(chunk, Sample(ended, len(items.frame), queue_us, solve_us, overdue))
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
