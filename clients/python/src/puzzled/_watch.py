"""What a caller hears of a job before its end: progress, better answers and the log."""

import codecs
import collections
from collections.abc import Callable

from ._results import Progress, Result, is_worse, progress_of, result_of
from .v1 import puzzled_pb2 as pb

OnProgress = Callable[[Progress], object]
OnAnswer = Callable[[Result], object]
OnLog = Callable[[str], object]

_MOST_PIECES = 256  # of a log that nobody has come for, each of up to 64 KiB


class Watch:
    """The core calls `note`, and the caller's thread `report`. They share only the three queues,
    which keep the newest."""

    def __init__(self, on_progress: OnProgress | None, on_answer: OnAnswer | None = None,
                 on_log: OnLog | None = None) -> None:
        self.on_progress, self.on_answer, self.on_log = on_progress, on_answer, on_log
        self._progress: collections.deque[Progress] = collections.deque(maxlen=1)
        self._answers: collections.deque[Result] = collections.deque(maxlen=1)
        # Each with where it ends, counted through all attempts.
        self._pieces: collections.deque[tuple[bytes, int]] = collections.deque(maxlen=_MOST_PIECES)

        self.answer_count = self.log_end = 0  # as the daemon last gave them
        self._noted = 0

        self._reported = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def note(self, reply: pb.Reply, attempts: int, kept: pb.Reply | None) -> None:
        """`kept` is the best answer of the earlier attempts."""
        if self.on_log and reply.log:
            self._note_log(reply.log, reply.log_end)
        if self.on_answer and reply.HasField("best") and self._is_better(reply, kept):
            self._answers.append(result_of(reply, attempts, reply.best))
        holder: pb.JobInfo | pb.Reply = reply.job if reply.HasField("job") else reply
        if self.on_progress and holder.HasField("progress"):
            self._progress.append(progress_of(holder.progress))

    def has_news(self) -> bool:
        return bool(self._pieces or self._answers or self._progress)

    def report(self, has_ended: bool) -> None:
        """Runs the callbacks."""
        while self.on_log and self._pieces:
            piece, end = self._pieces.popleft()
            missed, self._reported = end - len(piece) - self._reported, end
            if missed:
                self._decoder.reset()
                self.on_log(f"\n[{missed} bytes of the log were missed]\n")
            if text := self._decoder.decode(piece):
                self.on_log(text)
        if self.on_answer and self._answers:
            self.on_answer(self._answers.pop())
        if self.on_progress and self._progress:
            progress = self._progress.pop()
            if not has_ended:
                self.on_progress(progress)

    def _note_log(self, last_part: bytes, end: int) -> None:
        """A final reply has the log's last part, much of which has come before."""
        unseen = end - self.log_end if end >= self.log_end else end
        self.log_end = end
        self._noted += unseen
        if unseen:
            self._pieces.append((last_part[-unseen:], self._noted))

    def _is_better(self, reply: pb.Reply, kept: pb.Reply | None) -> bool:
        """A job that is sent again starts over. A stored one counts its answers over all runs."""
        if not reply.HasField("job"):
            return not (kept and is_worse(reply.best, kept.result))
        seen, self.answer_count = self.answer_count, reply.job.answer_count
        return seen != self.answer_count
