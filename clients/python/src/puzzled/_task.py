"""One request, through all of its attempts."""

import math
import time
from collections.abc import Callable

from ._endpoint import Endpoint
from ._errors import Error, TooLarge, Unsupported
from ._results import Progress, Result, result_of
from .v1 import puzzled_pb2 as pb

OnProgress = Callable[[Progress], object]
JobRequest = pb.SolveRequest | pb.CheckRequest | pb.GenerateRequest

_CALL_TIMEOUT_MS = 30_000  # for a reply that waits for no plugin
_LONGEST_FETCH_MS = 20_000  # a longer wait takes several requests, so that a lost one is noticed


class Task:
    """It waits for an endpoint, is in flight at one, or pauses, until it has an `outcome`.

    This class is a call to the daemon itself. Its subclasses are jobs and fetches.
    """

    is_job = False  # a plugin runs it for this connection
    on_progress: OnProgress | None = None
    only_at: Endpoint | None = None
    store: str | None = None  # the store's id begins this; "" is any store, and None needs none
    repeatable = True  # it may be sent again if it is lost
    in_window = False

    id = 0
    endpoint: Endpoint | None = None  # while in flight
    last_endpoint: Endpoint | None = None
    waiting_since = sent_at = 0.0
    due = math.inf  # when it counts as lost, or its pause ends
    sends = 0
    excused = 0  # the sends that did not use up an attempt
    cancelled = False
    was_busy = False
    was_crowded = False  # when it was last sent, this client's other jobs may have left no room
    timeout_checked = False  # since it was last sent, the daemon was asked for the plugin's
    cut_short: pb.Reply | None = None  # the best answer of an earlier attempt
    outcome: pb.Reply | Exception | None = None
    callback_error: Exception | None = None

    def __init__(self, request: pb.Request, timeout_ms: int = 0,
                 features: tuple[str, ...] = ()) -> None:
        self.request = request
        self.timeout_ms = timeout_ms  # 0: the default
        self.features = features
        self.on_end: list[Callable[[], object]] = []

    def frame_for(self, endpoint: Endpoint) -> bytes:
        self.request.id = self.id
        frame: bytes = self.request.SerializeToString()
        return frame

    def reply_time_ms(self, endpoint: Endpoint) -> int:
        """How long the daemon may take over the request."""
        return self.timeout_ms or _CALL_TIMEOUT_MS

    def is_patient(self, now: float) -> bool:
        """Whether its caller has asked to wait longer for a stored job."""
        return False

    def objection(self, endpoint: Endpoint) -> Error | None:
        """Why a daemon that is ready cannot take the request."""
        assert endpoint.limits
        for feature in self.features:
            if feature not in endpoint.features:
                return Unsupported(f"{endpoint.address} runs puzzled {endpoint.version}, which "
                                   f"lacks the feature '{feature}': upgrade the daemon")
        # Far past this limit the daemon's libzmq would drop the connection without a word.
        size = len(self.frame_for(endpoint))
        if size > endpoint.limits.max_request_bytes:
            return TooLarge(f"the request has {size} bytes, and {endpoint.address} takes at most "
                            f"{endpoint.limits.max_request_bytes} (its --max-request)")
        return None

    def end(self, outcome: pb.Reply | Exception) -> None:
        self.outcome = outcome
        del self.request  # the caller may keep the job, but has no use for the puzzle
        for notify in self.on_end:
            notify()
        self.on_end = []

    def reply(self) -> pb.Reply:
        """The reply of a task that has ended well. Otherwise raises its error."""
        outcome = self.callback_error or self.outcome
        assert outcome is not None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def result(self) -> Result:
        return result_of(self.reply(), self.sends)


class JobTask(Task):
    """A solve, check or generate. `job` is the part of `request` that says so."""

    is_job = True
    _frame = b""
    _encoded_timeout_ms = -1

    def __init__(self, request: pb.Request, job: JobRequest, features: tuple[str, ...]) -> None:
        super().__init__(request, job.timeout_ms, features)
        self.job = job

    def frame_for(self, endpoint: Endpoint) -> bytes:
        assert endpoint.limits
        # Since release 1.1 a plugin may have a default of its own, which 0 asks for.
        timeout_ms = self.timeout_ms or (
            0 if endpoint.features else endpoint.limits.default_timeout_ms)
        if timeout_ms != self._encoded_timeout_ms:
            self.job.timeout_ms = self._encoded_timeout_ms = timeout_ms
            self._frame = super().frame_for(endpoint)
        return self._frame

    def reply_time_ms(self, endpoint: Endpoint) -> int:
        assert endpoint.limits
        if self.timeout_ms:
            return self.timeout_ms
        # A listing from before the job was sent may be out of date.
        own = endpoint.settings.get(self.job.plugin) if self.timeout_checked else None
        if "run_timeout" in self.features and self.timeout_checked:
            return own and own.max_timeout_ms or endpoint.limits.max_timeout_ms
        return own and own.timeout_ms or endpoint.limits.default_timeout_ms

    def end(self, outcome: pb.Reply | Exception) -> None:
        del self.job
        self._frame = b""
        super().end(outcome)


class DetachTask(Task):
    """A job for the store. Its own timeout is in the request, and does not concern the reply."""

    store = ""


class FetchTask(Task):
    """It asks again while the job is unfinished, for `wait` seconds."""

    def __init__(self, ticket: str, wait: float, timeout_ms: int) -> None:
        super().__init__(pb.Request(fetch=pb.FetchRequest(ticket=ticket)), timeout_ms, ("detach",))
        self.store = ticket
        self._wait_until = time.monotonic() + wait

    def frame_for(self, endpoint: Endpoint) -> bytes:
        left_ms = max(0.0, self._wait_until - time.monotonic()) * 1000
        self.request.fetch.wait_ms = math.ceil(min(left_ms, _LONGEST_FETCH_MS))
        return super().frame_for(endpoint)

    def reply_time_ms(self, endpoint: Endpoint) -> int:
        return self.request.fetch.wait_ms + super().reply_time_ms(endpoint)

    def is_patient(self, now: float) -> bool:
        return now < self._wait_until
