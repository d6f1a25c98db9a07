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
_SETTLING = 0.05  # for so long, the first endpoint to be ready does not get every job
# As multiples of the connect timeout: for a daemon that has been reached to come back, and for one
# that has accepted the connection, but is stopped or overloaded, to answer.
_RESTART_PATIENCE = 120
_GREETING_PATIENCE = 15


class Endpoint:
    """It takes requests while it has `limits`, which come from the answer to a greeting."""

    def __init__(self, address: str, network: Network, connect_timeout: float, now: float) -> None:
        self.address = address
        self.limits: pb.Limits | None = None
        self.store_id = ""
        self.settings: dict[str, pb.PluginSettings] = {}  # by plugin, once asked for
        self.in_flight: dict[int, int] = {}  # by id, the size of a job or else 0
        self.last_used = 0
        self.answered_at = -math.inf  # when it last answered a task
        self.avoid_until = -math.inf
        self.renew = False  # connect anew once nothing is in flight
        self.failure: Error = Unreachable(f"no answer from {address}")
        self._network = network
        self._next_kind: type[Connection] = Connection
        self._timeout = connect_timeout
        self.connection: Connection | None = Connection(address, network)
        self._started_at = now
        self._greeted_at = self._asked_at = -math.inf
        self._failed_at = self._refused_at = -math.inf
        self._was_reached = False
        self._silent_since = math.inf  # when it was first needed and not ready
        self._job_bytes = 0

    def close(self) -> None:
        # Cancels that were sent a moment ago should still get out.
        self._disconnect(linger_ms=100 if self.limits else 0)

    def send(self, frame: bytes) -> None:
        assert self.connection
        self.connection.send(frame)

    def has_input(self) -> bool:
        return self.connection is not None and self.connection.has_input()

    def notice(self, readable: Container[int]) -> bool:
        return self.connection is not None and self.connection.notice(readable)

    def add(self, task_id: int, job_bytes: int) -> None:
        self.in_flight[task_id] = job_bytes
        self._job_bytes += job_bytes
        self.last_used = task_id

    def remove(self, task_id: int) -> None:
        self._job_bytes -= self.in_flight.pop(task_id, 0)

    def has_request_before(self, task_id: int) -> bool:
        """Whether the request that has been here longest is an older one."""
        return next(iter(self.in_flight), task_id) < task_id

    def is_crowded(self, size: int) -> bool:
        """Whether this client's jobs may leave no room for another. It may hold a quarter of the
        daemon's queue, and half of that is set aside for replies and the daemon's own records."""
        assert self.limits
        return self._job_bytes > 0 and self._job_bytes + size > self.limits.max_queue_bytes // 8

    def greet(self, now: float) -> None:
        if self.connection and now >= self._greeted_at + _GREETING_INTERVAL:
            self.connection.send(_GREETING)
            self._greeted_at = now

    def ask_for_settings(self, now: float) -> None:
        if now > self._asked_at:
            self._asked_at = now
            self.send(_LISTING)

    def hear(self, reply: pb.Reply) -> None:
        """Takes a reply that is for no task."""
        assert self.connection
        if reply.id == _LISTING_ID and reply.status == pb.STATUS_OK:
            self.settings = {each.name: each.settings for each in reply.list_plugins.plugins}
        if reply.id != _GREETING_ID:
            return
        if reply.status == pb.STATUS_OK and reply.ping.HasField("limits"):
            self.limits, self.store_id = reply.ping.limits, reply.ping.store_id
            self._was_reached, self._silent_since = True, math.inf
        elif self.limits is None and reply.status == pb.STATUS_UNAUTHORIZED:
            self.connection.refuse(reply.message)
        elif self.limits is None:
            self.connection.failure = Unreachable(
                f"the daemon at {self.address} takes no requests: {reply.message}")

    def receive(self) -> Iterator[bytes]:
        """Gives the replies that have come. Without `limits` afterwards, the rest are lost."""
        connection = self.connection
        assert connection
        yield from connection.receive()
        if connection.refused:
            self._refused_at = self._started_at
        if connection.failure:
            self._next_kind = Probe if connection.needs_probe else Connection
            if self.limits:
                self.failure = connection.failure
            elif not connection.needs_probe:
                self.failure, self._failed_at = connection.failure, self._started_at
            self._disconnect()

    def maintain(self, now: float) -> None:
        """Takes the next step towards being ready. Call it while a daemon is needed."""
        if self.renew and not self.in_flight:
            self._disconnect()
        if self.limits:
            return
        self._silent_since = min(self._silent_since, now)
        if self.connection and now >= self._started_at + _GREETING_PATIENCE * self._timeout:
            self.failure = Unreachable(f"no answer from {self.address}")
            self._failed_at, self._next_kind = now, Connection
            self._disconnect()
        if not self.connection and now >= self._started_at + _RECONNECT_INTERVAL:
            self._started_at, self._greeted_at = now, -math.inf
            try:
                self.connection = self._next_kind(self.address, self._network)
            except zmq.ZMQError as error:
                self.failure = Unreachable(f"cannot connect to {self.address}: {error}")
                self._failed_at = now
        self.greet(now)

    def is_settling(self, now: float) -> bool:
        """Whether its first connection may be ready in a moment."""
        return (not self._was_reached and self._failed_at == -math.inf
                and now < self._silent_since + _SETTLING)

    def is_hopeless(self, since: float, deadline: float, now: float) -> bool:
        """Whether a request that has waited from `since` has waited long enough.

        Only an attempt from the end of that time counts: nothing tries to connect while an event
        loop is busy elsewhere.
        """
        if self._refused_at >= since:
            return True
        if self._was_reached:
            patience = self._silent_since + _RESTART_PATIENCE * self._timeout
        else:
            listens = self.connection and self.connection.opened
            patience = since + _GREETING_PATIENCE * self._timeout if listens else since
        end = max(since + self._timeout, min(patience, deadline))
        return self._failed_at >= end or (
            self.connection is not None and now >= max(end, self._started_at + self._timeout))

    def _disconnect(self, linger_ms: int = 0) -> None:
        if self.connection:
            self.connection.close(linger_ms)
        self.connection, self.limits, self.renew = None, None, False
