"""One request, through all of its attempts."""

import math
from collections.abc import Callable

from ._endpoint import Endpoint
from ._results import Progress, Result, result_of
from .v1 import puzzled_pb2 as pb

OnProgress = Callable[[Progress], object]


class Task:
    """It waits for an endpoint, is in flight at one, or pauses, until it has an `outcome`."""

    def __init__(self, request: pb.Request, timeout_ms: int, on_progress: OnProgress | None):
        self.request = request
        self._call = request.WhichOneof("call") or ""
        self.is_job = self._call in ("solve", "check", "generate")
        self.timeout_ms = timeout_ms  # 0: the daemon's default
        self.on_progress = on_progress
        self.on_end: list[Callable[[], object]] = []
        self.outcome: pb.Reply | Exception | None = None

        self.id = 0
        self.endpoint: Endpoint | None = None  # while in flight
        self.waiting_since = 0.0
        self.due = math.inf  # when it counts as lost, or its pause ends
        self.sends = 0
        self.excused = 0  # the sends that did not use up an attempt
        self.cancelled = False

    def encode(self, timeout_ms: int) -> bytes:
        self.request.id = self.id
        if self.is_job:
            job = getattr(self.request, self._call)
            job.timeout_ms = timeout_ms
            job.want_progress = self.on_progress is not None
        frame: bytes = self.request.SerializeToString()
        return frame

    def reply(self) -> pb.Reply:
        """The reply of a task that has ended well. Otherwise raises its error."""
        assert self.outcome is not None
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome

    def result(self) -> Result:
        return result_of(self.reply(), self.sends)
