"""One call of `solve_many` or its like: inputs go in, and their outcomes come out in order.

Its jobs have a run timeout and no deadline, so none times out for having waited behind the others.
"""

import collections
import copy
import functools
import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ._batch import BatchTask, Chunk, Outcome, Sample
from ._endpoint import Endpoint
from ._errors import Error, TooLarge
from ._jobs import Template
from ._results import Result, result_of
from ._task import Task
from .v1 import puzzled_pb2 as pb

_HANDED_ON = Error()  # stands for an outcome that the stream no longer holds
_MOST_HELD = 16_384  # inputs that may be read past one whose job is still running
_MOST_BYTES = 32 << 20  # of the inputs and answers that it holds
_QUICK_US = 2000  # such jobs go in batches
_MOST_QUICK_JOBS = 4096
_BATCH_ITEMS = 512
_BATCH_BYTES = 256 << 10


class _Finished(NamedTuple):
    outcomes: Iterable[Any]
    items: int
    size: int


def _drain(outcomes: list[Any]) -> Iterator[Any]:
    """Lets go of each as it gives it, since answers may be large."""
    outcomes.reverse()
    while outcomes:
        yield outcomes.pop()


class Stream:
    """It has two sides, which may be in different threads: the caller's and the core's.

    They share only `_unsent`, `_finished` and `_idle`, and fields that one side alone writes.
    """

    def __init__(self, template: Template, window: int) -> None:
        self._template = template
        self._window = window
        self._unsent: collections.deque[Any] = collections.deque()
        self._finished: collections.deque[_Finished] = collections.deque()
        self._idle = True  # the core will not look at `_unsent` until it is woken

        self._read = self._read_bytes = self._taken = self._taken_bytes = 0
        self._exhausted = False
        self._failure: Exception | None = None

        self.tasks: set[Task] = set()
        self._depth, self._batch_size = window, 1  # jobs at the daemons, and jobs in a request
        self._is_quick, self._item_bytes = False, 1  # as the last jobs were
        self._may_go_untimed = 0  # so many jobs, though their plugin's timeout is not known
        self._chunks: collections.deque[Chunk] = collections.deque()
        # A heap, by the number of the input. The last field is how often it has been sent.
        self._to_send_alone: list[tuple[int, Chunk, int]] = []
        self._sent = self._ended = self._answer_bytes = 0

    # The caller's side

    def room(self) -> int:
        """How many inputs to read now. It waits for room for a whole batch."""
        room = min(self._depth - (self._read - self._ended),
                   _MOST_HELD - (self._read - self._taken))
        if self._exhausted or room < self._batch_size or self._spare_bytes() <= 0:
            return 0
        return room

    def read(self, source: Iterator[Any], wake: Callable[[], object]) -> None:
        """Reads what there is room for. The core sends each input even if the next never comes."""
        room, spare = self.room(), self._spare_bytes()
        if room == 0:
            return
        convert, size_of, append = self._template.convert, self._template.size, self._unsent.append
        count = size = 0
        try:
            for item in source:
                append(item := convert(item))
                count += 1
                size += size_of(item)
                if self._idle:
                    self._idle = False
                    wake()
                if count == room or size >= spare:
                    break
            else:
                self.stop_reading()
        except Exception as error:
            self.stop_reading(error)
        self._read += count
        self._read_bytes += size
        wake()

    def add(self, item: Any) -> bool:
        """For a source that `read` cannot take. Says whether there is memory for more."""
        self._unsent.append(item := self._template.convert(item))
        self._read += 1
        self._read_bytes += self._template.size(item)
        return self._spare_bytes() > 0

    def stop_reading(self, failure: Exception | None = None) -> None:
        self._exhausted, self._failure = True, failure

    def has_news(self) -> bool:
        """Whether `take` would give something, or None."""
        return bool(self._finished) or self._exhausted and self._taken == self._read

    def take(self, wake: Callable[[], object]) -> Iterable[Outcome] | None:
        """The next outcomes, if any. After the last it gives None, or the source's exception."""
        if self._finished:
            outcomes, items, size = self._finished.popleft()
            self._taken += items
            self._taken_bytes += size
            if self._to_send_alone:
                wake()  # they may have waited for this memory
            return outcomes
        if not self._exhausted or self._taken < self._read:
            return []
        if self._failure:
            raise self._failure
        return None

    def _spare_bytes(self) -> int:
        return _MOST_BYTES - (self._read_bytes + self._answer_bytes - self._taken_bytes)

    # The core's side

    def needs_step(self) -> bool:
        """While inputs keep coming, the core looks for them, which is cheaper than waking it."""
        return self._may_send() and bool(self._to_send_alone or self._unsent or not self._idle)

    def new_tasks(self, endpoints: list[Endpoint]) -> Iterator[Task]:
        self._fit(endpoints)
        self._idle = not self._unsent
        while self._to_send_alone and self._may_send():
            number, chunk, sends = heapq.heappop(self._to_send_alone)
            task = self._alone(chunk, number - chunk.first)
            task.sends = sends
            yield task
        while self._unsent and self._may_send() and not self._to_send_alone:
            if self._lacks_timeout():
                yield self._ask_for_timeout()
                continue
            count = min(len(self._unsent), self._batch_size)
            inputs = [self._unsent.popleft() for _ in range(count)]
            chunk = Chunk(self._sent, inputs, sum(map(self._template.size, inputs)))
            self._chunks.append(chunk)
            self._sent += count
            yield self._alone(chunk, 0) if count == 1 else self._batch(chunk)

    def _fit(self, endpoints: list[Endpoint]) -> None:
        items, size = _BATCH_ITEMS, _BATCH_BYTES
        for endpoint in endpoints:
            if limits := endpoint.limits:
                items = min(items, limits.max_batch_items)
                size = min(size, limits.max_request_bytes // 2, limits.max_answer_bytes // 2)
        fitting = min(items, size // self._item_bytes)
        self._batch_size = fitting if fitting and self._is_quick and self._template.may_batch else 1
        most = _MOST_QUICK_JOBS if self._batch_size > 1 else self._window
        self._depth = max(1, min(most, _MOST_BYTES // self._item_bytes))

    def _may_send(self) -> bool:
        """`room` has bounded new inputs already, but not those that are sent again."""
        if not self._to_send_alone:
            return len(self.tasks) < (1 if self._lacks_timeout() else self._window)
        if self._spare_bytes() <= 0:  # later outcomes may fill it, and wait for just this one
            return not (self.tasks or self._finished)
        return len(self.tasks) < min(self._window, self._depth)

    def _lacks_timeout(self) -> bool:
        return not self._template.has_run_timeout() and self._sent >= self._may_go_untimed

    def _ask_for_timeout(self) -> Task:
        task = Task(pb.Request(list_plugins=pb.ListPluginsRequest()))
        return self._add(task, self._hear_timeout)

    def _hear_timeout(self, task: Task) -> None:
        """Without the plugin or a daemon, the jobs at hand go as they are, to get their errors."""
        self._may_go_untimed = self._sent + len(self._unsent)
        if isinstance(task.outcome, pb.Reply):
            for plugin in task.outcome.list_plugins.plugins:
                if plugin.name == self._template.plugin:
                    self._template.set_run_timeout(plugin.settings.timeout_ms)

    def _add(self, task: Task, on_end: Callable[..., None], *arguments: object) -> Task:
        self.tasks.add(task)
        task.on_end += [functools.partial(self.tasks.remove, task),
                        functools.partial(on_end, task, *arguments)]
        return task

    def _alone(self, chunk: Chunk, place: int) -> Task:
        task = chunk.outcomes[place] = self._template.task(chunk.inputs[place])
        return self._add(task, self._end_alone, chunk, place)

    def _batch(self, chunk: Chunk) -> Task:
        template = self._template
        task = BatchTask(template.batch(chunk.inputs), template.plugin, template.timeout_ms, chunk,
                         self._alone, self._record)
        return self._add(task, self._end_batch, chunk)

    def _end_alone(self, task: Task, chunk: Chunk, place: int) -> None:
        outcome = task.outcome
        assert isinstance(outcome, (pb.Reply, Error))
        ended = outcome if isinstance(outcome, Error) else result_of(outcome, task.sends)
        chunk.outcomes[place] = ended
        result = ended.result if isinstance(ended, Error) else ended
        self._record(chunk, Sample(1, len(result.data) if result else 0, ended.solve_us))

    def _end_batch(self, task: Task, chunk: Chunk) -> None:
        places, error = chunk.open(), task.outcome
        if places and isinstance(error, Error) and not isinstance(error, TooLarge):
            for place in places:
                chunk.outcomes[place] = copy.copy(error)
            self._record(chunk, Sample(len(places), 0, 0))
        else:
            for place in places:
                heapq.heappush(self._to_send_alone, (chunk.first + place, chunk, task.sends))

    def _record(self, chunk: Chunk, sample: Sample) -> None:
        size = self._template.size(chunk.inputs[-1]) + sample.answer_bytes // max(sample.items, 1)
        self._item_bytes = max(size, self._item_bytes // 2, 1)
        self._is_quick = sample.solve_us < _QUICK_US
        chunk.unfinished -= sample.items
        chunk.size += sample.answer_bytes
        self._answer_bytes += sample.answer_bytes
        self._ended += sample.items
        self._hand_on()

    def _hand_on(self) -> None:
        while self._chunks and self._chunks[0].unfinished == 0:
            chunk = self._chunks.popleft()
            rest = chunk.outcomes[chunk.handed_on:]
            outcomes = chunk.all_results or _drain(rest)
            self._finished.append(_Finished(outcomes, len(rest), chunk.size))
        if self._chunks:
            chunk = self._chunks[0]
            start = chunk.handed_on
            while isinstance(chunk.outcomes[chunk.handed_on], (Result, Error)):
                chunk.handed_on += 1
            if chunk.handed_on > start:
                ready = chunk.outcomes[start:chunk.handed_on]
                chunk.outcomes[start:chunk.handed_on] = [_HANDED_ON] * len(ready)
                size = sum(len(each.data) for each in ready if isinstance(each, Result))
                chunk.size -= size
                self._finished.append(_Finished(_drain(ready), len(ready), size))
