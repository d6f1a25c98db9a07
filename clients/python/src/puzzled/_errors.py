"""One exception for each way in which a request can fail."""

from ._results import Result, log_and_labels, result_of
from .v1 import puzzled_pb2 as pb


class Error(Exception):
    """The base of all failures. A status that only a newer daemon knows raises it directly."""

    status: str = "unknown"
    # The place that the message is about, counted from 1, and whether it is in a checked answer.
    line: int | None = None
    column: int | None = None
    in_answer: bool = False
    result: Result | None = None
    attempts: int = 0  # how often the request was sent
    # As in a `Result`. Without a ticket, it is the fetch that has failed, and not the job.
    queue_us = solve_us = cpu_us = peak_memory_bytes = 0
    log = ticket = plugin = tag = puzzle_name = ""


class Unsolvable(Error):
    """The puzzle has no solution. `result` holds the plugin's output."""
    status = "unsolvable"


class WrongAnswer(Error):
    """The checked answer breaks a rule."""
    status = "wrong_answer"


class InvalidInput(Error):
    """A bad puzzle, answer, format or option."""
    status = "invalid_input"


class BadRequest(Error):
    """The request breaks a rule of the protocol, such as the longest timeout."""
    status = "bad_request"


class UnknownPlugin(Error):
    """No plugin of that name is serving."""
    status = "unknown_plugin"


class Unsupported(Error):
    """The daemon lacks a store, or the plugin this call or mix of formats and options."""
    status = "unsupported"


class TooLarge(Error):
    """The request, the puzzle or the answer is past a limit."""
    status = "too_large"


class Unauthorized(Error):
    """The keys are missing, wrong or no longer accepted."""
    status = "unauthorized"


class Busy(Error):
    """The daemon's queue was still full at the last attempt."""
    status = "busy"


class ShuttingDown(Error):
    """The daemon was still stopping at the last attempt."""
    status = "shutting_down"


class GaveUp(Error):
    """The solver found neither an answer nor a proof that there is none."""
    status = "gave_up"


class Timeout(Error):
    """The deadline came before any answer."""
    status = "timeout"


class Cancelled(Error):
    """The job was cancelled, or its client closed, before any answer."""
    status = "cancelled"


class OutOfMemory(Error):
    """The job needed more memory than a worker may have."""
    status = "out_of_memory"


class PluginFailed(Error):
    """The plugin crashed, exited or reported a fault."""
    status = "plugin_failed"


class Internal(Error):
    """A fault of the daemon or its machine."""
    status = "internal"


class Unfinished(Error):
    """The stored job still waits or runs. `job` has its state and progress, and with want_best
    `best` is its best answer so far, if it has one."""
    status = "unfinished"
    job: pb.JobInfo
    best: Result | None = None


class UnknownTicket(Error):
    """There is no such stored job for this client, or it is no longer kept."""
    status = "unknown_ticket"


class Unreachable(Error):
    """No daemon answers at any endpoint."""
    status = "unreachable"


class Lost(Error):
    """The last attempt was sent, and never answered."""
    status = "lost"


_BY_NAME = {f"STATUS_{kind.status.upper()}": kind for kind in Error.__subclasses__()}
_BY_NUMBER = {number: _BY_NAME.get(name, Error) for name, number in pb.Status.items()}


def error_of(reply: pb.Reply | pb.BatchItem, attempts: int, result: Result | None = None) -> Error:
    """`result` is the reply's, if the caller has it already."""
    error = _BY_NUMBER.get(reply.status, Error)(reply.message)
    error.attempts = attempts
    if reply.HasField("location"):
        error.line = reply.location.line or None
        error.column = reply.location.column or None
        error.in_answer = reply.location.input == pb.INPUT_ANSWER
    if reply.HasField("result"):
        error.result = result or result_of(reply, attempts)
    costs = reply if error.result is None else reply.result
    error.queue_us, error.solve_us = costs.queue_us, costs.solve_us
    error.cpu_us, error.peak_memory_bytes = costs.cpu_us, costs.peak_memory_bytes
    vars(error).update(log_and_labels(reply))
    if isinstance(error, Unfinished) and isinstance(reply, pb.Reply):
        error.job = reply.job
        if reply.HasField("best"):
            error.best = result_of(reply, attempts, reply.best)
    return error
