"""How many of a stream's jobs to keep at the daemons, and how many to put in one request."""

from ._batch import Sample
from ._endpoint import Endpoint

MOST_BYTES = 32 << 20  # of the inputs and answers that a stream holds
_MOST_JOBS = 4096
_BATCH_ITEMS = 512
_BATCH_BYTES = 256 << 10
_QUEUE_US = 50_000
_QUICK_US = 2000


class Pace:
    """A job's timeout includes its wait in the daemon's queue. So the `depth` starts at one job for
    each worker, doubles with every round while jobs end soon, and halves while they do not."""

    def __init__(self, plugin: str, timeout_ms: int) -> None:
        self.depth = self.workers = 1
        self.batch_size = 1
        self._plugin = plugin
        self._queue_us = min(_QUEUE_US, timeout_ms * 1000 // 8 or _QUEUE_US)
        self._quick = False
        self._item_bytes = 1

    def learn(self, sample: Sample, input_bytes: int) -> None:
        """`input_bytes` is for one item. Times are negative if the sample has none."""
        if sample.overdue:
            self.depth, self._quick = 1, False
            return
        size = input_bytes + sample.answer_bytes // max(sample.items, 1)
        self._item_bytes = max(size, self._item_bytes // 2, 1)
        if 0 <= sample.queue_us + sample.solve_us < self._queue_us:
            self.depth = min(self.depth + sample.items, _MOST_JOBS)
        else:
            self.depth = max(self.depth - (sample.items + 1) // 2, 1)
        self._quick = 0 <= sample.solve_us < _QUICK_US

    def fit(self, endpoints: list[Endpoint], now: float) -> None:
        workers, items, size = 0, _BATCH_ITEMS, _BATCH_BYTES
        for endpoint in endpoints:
            if limits := endpoint.limits:
                workers += endpoint.workers_for(self._plugin, now)
                if "batch" in endpoint.features:
                    items = min(items, limits.max_batch_items)
                    size = min(size, limits.max_request_bytes // 2, limits.max_answer_bytes // 2)
        self.workers = max(workers, 1)
        most = min(_MOST_JOBS, MOST_BYTES // self._item_bytes)
        self.depth = max(1, min(max(self.depth, self.workers), most))
        if self._quick and any(each.limits and "batch" in each.features for each in endpoints):
            # With four batches under way, the client, the network and the workers are all busy.
            self.batch_size = max(1, min(items, size // self._item_bytes, self.depth // 4))
        else:
            self.batch_size = 1
