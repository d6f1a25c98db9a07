"""One request, through all of its attempts."""

import math
import time
from collections.abc import Callable

from ._endpoint import Endpoint
from ._errors import Error, TooLarge
from ._results import Result, result_of
from ._watch import Watch
from .v1 import puzzled_pb2 as pb

JobRequest = pb.SolveRequest | pb.CheckRequest | pb.GenerateRequest

_CALL_TIMEOUT_MS = 30_000  # for a reply that waits for no plugin
# A fetch waits in steps, so that a lost one is noticed: short ones if its caller watches the job.
_FETCH_STEP = 20.0
_WATCHED_FETCH_STEP = 0.5


class Task:
    """It waits for an endpoint, is in flight at one, or pauses, until it has an `outcome`.

    This class is a call to the daemon itself. Its subclasses are jobs and fetches.
    """

    is_job = False  # a plugin runs it for this connection
    watch: Watch | None = None
    only_at: Endpoint | None = None
    store: str | None = None  # the store's id begins this; "" is any store, and None needs none
    repeatable = True  # it may be sent again
    in_window = False
    deadline = math.inf  # the caller's own, which ends the wait for a restart

    id = 0
    endpoint: Endpoint | None = None  # while in flight
    last_endpoint: Endpoint | None = None
    waiting_since = sent_at = 0.0
    cancelled_at = math.inf
    due = math.inf  # when it is looked at again: its reply is late, or its pause ends
    sends = 0
    setbacks = 0  # the sends that used up an attempt
    was_busy = False
    was_crowded = False  # when it was last sent, this client's other jobs may have left no room
    has_asked = False  # for the plugin's settings, which will say whether its reply is late
    latest: pb.Reply | None = None  # has the last answer that this attempt has sent ahead
    kept: pb.Reply | None = None  # the best answer of attempts that their daemon did not finish
    outcome: pb.Reply | Exception | None = None
    callback_error: Exception | None = None
    _frame = b""

    def __init__(self, request: pb.Request, timeout_ms: int = 0) -> None:
        self.request = request
        self.timeout_ms = timeout_ms  # 0: the default
        self.on_end: list[Callable[[], object]] = []
        if timeout_ms:
            self.deadline = time.monotonic() + timeout_ms / 1000

    @property
    def cancelled(self) -> bool:
        return self.cancelled_at < math.inf

    def frame(self) -> bytes:
        if not self._frame:
            self.request.id = self.id
            self._frame = self.request.SerializeToString()
        return self._frame

    def expected_by(self, endpoint: Endpoint) -> float:
        """When the daemon should have answered."""
        return self.sent_at + (self.timeout_ms or _CALL_TIMEOUT_MS) / 1000

    def is_patient(self, now: float) -> bool:
        """Whether its caller has asked to wait longer for a stored job."""
        return False

    def objection(self, endpoint: Endpoint) -> Error | None:
        """Why a daemon that is ready cannot take the request."""
        assert endpoint.limits
        # Far past this limit the daemon's libzmq would drop the connection without a word.
        size = len(self.frame())
        if size > endpoint.limits.max_request_bytes:
            return TooLarge(f"the request has {size} bytes, and {endpoint.address} takes at most "
                            f"{endpoint.limits.max_request_bytes} (its --max-request)")
        return None

    def end(self, outcome: pb.Reply | Exception) -> None:
        self.outcome = outcome
        del self.request  # the caller may keep the job, but has no use for the puzzle
        self._frame, self.latest = b"", None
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
    """A solve, check or generate."""

    is_job = True

    def __init__(self, request: pb.Request, plugin: str, timeout_ms: int) -> None:
        super().__init__(request, timeout_ms)
        self._plugin = plugin

    def expected_by(self, endpoint: Endpoint) -> float:
        """A job with only a run timeout may wait for as long as the daemon works through others."""
        assert endpoint.limits
        # A listing from before the job was sent may be out of date.
        own = endpoint.settings.get(self._plugin) if self.has_asked else None
        if self.timeout_ms:
            end = self.sent_at + self.timeout_ms / 1000
        elif self.request.run_timeout_ms:
            longest_ms = (own or endpoint.limits).max_timeout_ms
            end = max(self.sent_at, endpoint.answered_at) + longest_ms / 1000
        else:
            default_ms = own.timeout_ms if own else endpoint.limits.default_timeout_ms
            end = self.sent_at + default_ms / 1000
        return min(end, self.cancelled_at) + (own.stop_grace_ms / 1000 if own else 0)


class DetachTask(Task):
    """A job for the store. Its own timeout is in the request, and does not concern the reply."""

    store = ""


class FetchTask(Task):
    """It asks again while the job is unfinished, for `wait` seconds."""

    def __init__(self, request: pb.Request, wait: float, timeout_ms: int,
                 watch: Watch | None) -> None:
        super().__init__(request, timeout_ms)
        self.store, self.watch = request.fetch.ticket, watch
        self._wait_until = time.monotonic() + wait
        if wait:
            self.deadline = self._wait_until + timeout_ms / 1000
        # What only a callback wants need not come twice.
        self._keeps_best, self._keeps_log = request.want_answers, request.want_log
        if watch:
            request.want_answers |= watch.on_answer is not None
            request.want_log |= watch.on_log is not None

    def frame(self) -> bytes:
        fetch, step = self.request.fetch, _FETCH_STEP
        if self.watch:
            step = _WATCHED_FETCH_STEP
            fetch.after_answer = 0 if self._keeps_best else self.watch.answer_count
            fetch.after_log = 0 if self._keeps_log else self.watch.log_end
        fetch.wait_ms = math.ceil(1000 * max(0.0, min(self._wait_until - time.monotonic(), step)))
        self._frame = b""
        return super().frame()

    def expected_by(self, endpoint: Endpoint) -> float:
        return super().expected_by(endpoint) + self.request.fetch.wait_ms / 1000

    def is_patient(self, now: float) -> bool:
        return now < self._wait_until
