"""Keeps one endpoint connected, and knows when waiting for it is in vain."""

import math
from collections.abc import Container, Iterator

import zmq

from ._connection import Connection, Network
from ._errors import Error, Unreachable
from ._probe import Probe
from .v1 import puzzled_pb2 as pb

_GREETING_ID = 2**64 - 1
_GREETING = pb.Request(id=_GREETING_ID, ping=pb.PingRequest()).SerializeToString()
_LISTING_ID = 2**64 - 2
_LISTING = pb.Request(id=_LISTING_ID, list_plugins=pb.ListPluginsRequest()).SerializeToString()
_GREETING_INTERVAL = 0.5  # a broker may lose it
_RECONNECT_INTERVAL = 0.1
_SETTINGS_INTERVAL = 1.0
# As multiples of the connect timeout: the wait for a restart, and for an answer to the greeting.
_RESTART_PATIENCE = 5
_GREETING_PATIENCE = 15
_FETCH_PATIENCE = 120  # for a restart, while a fetch waits: its job outlives a slow one too


class Endpoint:
    """It takes requests while it has `limits`, which come from the answer to a greeting."""

    def __init__(self, address: str, network: Network, connect_timeout: float, now: float) -> None:
        self.address = address
        self.limits: pb.Limits | None = None
        self.version = self.store_id = ""
        self.features: frozenset[str] = frozenset()
        self.settings: dict[str, pb.PluginSettings] = {}  # by plugin, once asked for
        self.in_flight: dict[int, int] = {}  # by id, the size of a job or else 0
        self.last_used = 0
        self.avoid_until = -math.inf
        self.renew = False  # connect anew once nothing is in flight
        self.failure: Error = Unreachable(f"no answer from {address}")
        self._network = network
        self._next_kind: type[Connection] = Connection
        self._timeout = connect_timeout
        self._connection: Connection | None = Connection(address, network)
        self._started_at = now
        self._greeted_at = self._asked_at = -math.inf
        self._dropped_at = self._failed_at = self._refused_at = -math.inf
        self._job_bytes = 0

    def close(self) -> None:
        # Cancels that were sent a moment ago should still get out.
        self._disconnect(linger_ms=100 if self.limits else 0)

    def send(self, frame: bytes) -> None:
        assert self._connection
        self._connection.send(frame)

    def has_input(self) -> bool:
        return self._connection is not None and self._connection.has_input()

    def notice(self, readable: Container[int]) -> bool:
        return self._connection is not None and self._connection.notice(readable)

    def add(self, task_id: int, job_bytes: int) -> None:
        self.in_flight[task_id] = job_bytes
        self._job_bytes += job_bytes
        self.last_used = task_id

    def remove(self, task_id: int) -> None:
        self._job_bytes -= self.in_flight.pop(task_id, 0)

    def has_job_before(self, task_id: int) -> bool:
        return any(other < task_id and size for other, size in self.in_flight.items())

    def is_crowded(self, size: int) -> bool:
        """Whether this client's jobs may leave no room for another. It may hold a quarter of the
        daemon's queue, and half of that is set aside for replies and the daemon's own records."""
        assert self.limits
        return self._job_bytes > 0 and self._job_bytes + size > self.limits.max_queue_bytes // 8

    def greet(self, now: float) -> None:
        if self._connection and now >= self._greeted_at + _GREETING_INTERVAL:
            self._connection.send(_GREETING)
            self._greeted_at = now

    def ask_for_settings(self, now: float) -> None:
        if now > self._asked_at:
            self._asked_at = now
            self.send(_LISTING)

    def workers_for(self, plugin: str, now: float) -> int:
        """How many of the plugin's jobs are sure to run at once."""
        assert self.limits
        if not self.features:  # it is from before plugins had settings
            return self.limits.max_workers
        if now > self._asked_at + _SETTINGS_INTERVAL:
            self.ask_for_settings(now)
        workers = self.settings[plugin].workers if plugin in self.settings else 1
        return min(workers, self.limits.cores or workers)

    def hear(self, reply: pb.Reply) -> bool:
        """Takes a reply that is for no task, and says whether it has brought new `settings`."""
        assert self._connection
        if reply.id == _LISTING_ID and reply.status == pb.STATUS_OK:
            self.settings = {each.name: each.settings for each in reply.list_plugins.plugins}
            return True
        if reply.id != _GREETING_ID:
            return False
        if reply.status == pb.STATUS_OK and reply.ping.HasField("limits"):
            self.limits, self.features = reply.ping.limits, frozenset(reply.ping.features)
            self.version, self.store_id = reply.ping.version, reply.ping.store_id
        elif self.limits is None and reply.status == pb.STATUS_UNAUTHORIZED:
            self._connection.refuse(reply.message)
        elif self.limits is None:
            self._connection.failure = Unreachable(
                f"the daemon at {self.address} takes no requests: {reply.message}")
        return False

    def receive(self, now: float) -> Iterator[bytes]:
        """Gives the replies that have come. Without `limits` afterwards, the rest are lost."""
        connection = self._connection
        assert connection
        yield from connection.receive()
        if connection.refused:
            self._refused_at = self._started_at
        if connection.failure:
            self._next_kind = Probe if connection.needs_probe else Connection
            if self.limits:
                self.failure, self._dropped_at = connection.failure, now
            elif not connection.needs_probe:
                self.failure, self._failed_at = connection.failure, self._started_at
            self._disconnect()

    def maintain(self, now: float) -> None:
        """Takes the next step towards being ready."""
        if self.renew and not self.in_flight:
            self._dropped_at = now
            self._disconnect()
        if self.limits:
            return
        if self._connection and now >= self._started_at + _GREETING_PATIENCE * self._timeout:
            self.failure = Unreachable(f"no answer from {self.address}")
            self._failed_at, self._next_kind = now, Connection
            self._disconnect()
        if not self._connection and now >= self._started_at + _RECONNECT_INTERVAL:
            self._started_at, self._greeted_at = now, -math.inf
            try:
                self._connection = self._next_kind(self.address, self._network)
            except zmq.ZMQError as error:
                self.failure = Unreachable(f"cannot connect to {self.address}: {error}")
                self._failed_at = now
        self.greet(now)

    def is_hopeless(self, since: float, own_timeout: float, now: float, patient: bool) -> bool:
        """Whether a request that has waited from `since` has waited long enough.

        Only an attempt from the end of that time counts: nothing tries to connect while an event
        loop is busy elsewhere.
        """
        latest = since + self._timeout + own_timeout
        restart = (_FETCH_PATIENCE if patient else _RESTART_PATIENCE) * self._timeout
        end = max(since + self._timeout, min(latest, self._dropped_at + restart))
        if self._failed_at >= end or self._refused_at >= since:
            return True
        if self._connection is None or now < self._started_at + self._timeout:
            return False
        return now >= (latest if self._connection.opened else end)

    def _disconnect(self, linger_ms: int = 0) -> None:
        if self._connection:
            self._connection.close(linger_ms)
        self._connection, self.limits, self.renew = None, None, False
