"""What a job gives back."""

from dataclasses import dataclass

from .v1 import puzzled_pb2 as pb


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

    @property
    def text(self) -> str:
        """The data as a string. Raises ValueError if its format is not text."""
        if self.binary:
            raise ValueError(f"the format {self.format} is not text: use .data")
        return self.data.decode()


@dataclass(frozen=True, kw_only=True)
class Progress:
    """`fraction` goes from 0 to 1, and is None if the plugin cannot tell."""

    fraction: float | None
    note: str
    elapsed_us: int


def result_of(reply: pb.Reply, attempts: int) -> Result:
    result = reply.result
    return Result(
        data=result.data, format=result.format, binary=result.binary, steps=result.steps,
        optimal=result.optimal, stopped_early=result.stopped_early, details=dict(result.details),
        warnings=list(result.warnings), message=reply.message,
        plugin_version=result.plugin_version, queue_us=result.queue_us, solve_us=result.solve_us,
        attempts=attempts)


def progress_of(reply: pb.Reply) -> Progress:
    progress = reply.progress
    return Progress(fraction=progress.fraction if progress.fraction >= 0 else None,
                    note=progress.note, elapsed_us=progress.elapsed_us)
