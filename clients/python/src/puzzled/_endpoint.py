"""Keeps one endpoint connected, and knows when waiting for it is in vain."""

import math
from collections.abc import Iterator

from ._connection import Connection, Network
from ._errors import Error, Unauthorized, Unreachable
from ._probe import Probe
from .v1 import puzzled_pb2 as pb

_GREETING_ID = 2**64 - 1
_GREETING = pb.Request(id=_GREETING_ID, ping=pb.PingRequest()).SerializeToString()
_GREETING_INTERVAL = 0.5  # a broker may lose it
_RECONNECT_INTERVAL = 0.1
# As multiples of the connect timeout: the wait for a restart, and for an answer to the greeting.
_RESTART_PATIENCE = 5
_GREETING_PATIENCE = 15


class Endpoint:
    """It takes requests while it has `limits`, which come from the answer to a greeting."""

    def __init__(self, address: str, network: Network, connect_timeout: float, now: float) -> None:
        self.address = address
        self.limits: pb.Limits | None = None
        self.in_flight: set[int] = set()
        self.avoid_until = -math.inf
        self.renew = False  # connect anew once nothing is in flight
        self.failure: Error = Unreachable(f"no answer from {address}")
        self._network = network
        self._next_kind: type[Connection] = Connection
        self._timeout = connect_timeout
        self._connection: Connection | None = Connection(address, network)
        self._started_at = now
        self._greeted_at = self._dropped_at = self._failed_at = -math.inf

    def close(self) -> None:
        # Cancels that were sent a moment ago should still get out.
        self._disconnect(linger_ms=100 if self.limits else 0)

    def send(self, frame: bytes) -> None:
        assert self._connection
        self._connection.send(frame)

    def has_input(self) -> bool:
        return self._connection is not None and self._connection.has_input()

    def receive(self, now: float) -> Iterator[pb.Reply]:
        """Gives the replies that have come. Without `limits` afterwards, the rest are lost."""
        connection = self._connection
        if connection is None:
            return
        for reply in connection.receive():
            if reply.id != _GREETING_ID:
                yield reply
            elif reply.status == pb.STATUS_OK:
                self.limits = reply.ping.limits
            elif self.limits is None:
                kind = Unauthorized if reply.status == pb.STATUS_UNAUTHORIZED else Unreachable
                connection.failure = kind(f"{self.address}: {reply.message}")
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
            self._connection = self._next_kind(self.address, self._network)
            self._started_at, self._greeted_at = now, -math.inf
        if self._connection and now >= self._greeted_at + _GREETING_INTERVAL:
            self._connection.send(_GREETING)
            self._greeted_at = now

    def failed_lately(self, now: float) -> bool:
        return self.limits is None and now < self._failed_at + self._timeout

    def is_hopeless(self, since: float, own_timeout: float, now: float) -> bool:
        """Whether a request that has waited from `since` has waited long enough.

        Only an attempt from the end of that time counts: nothing tries to connect while the owner
        of a blocking client is busy elsewhere.
        """
        latest = since + self._timeout + own_timeout
        end = max(since + self._timeout,
                  min(latest, self._dropped_at + _RESTART_PATIENCE * self._timeout))
        if self._failed_at >= end:
            return True
        if self._connection is None or now < self._started_at + self._timeout:
            return False
        return now >= (latest if self._connection.opened else end)

    def _disconnect(self, linger_ms: int = 0) -> None:
        if self._connection:
            self._connection.close(linger_ms)
        self._connection, self.limits, self.renew = None, None, False
