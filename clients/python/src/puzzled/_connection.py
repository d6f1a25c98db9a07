"""One attempt to connect to an endpoint, and the connection that comes of it."""

import contextlib
import itertools
import select
import sys
from collections.abc import Container, Iterator
from typing import NamedTuple

import zmq

from ._errors import Error, Unauthorized, Unreachable
from ._keys import Keys

# Plain integers, because pyzmq's enum flags are slow to combine.
_EVENTS, _POLLIN, _DONTWAIT = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.DONTWAIT)
_RCVMORE = int(zmq.RCVMORE)

_OPTIONS = {
    zmq.LINGER: 0,
    # The window bounds both queues.
    zmq.SNDHWM: 0,
    zmq.RCVHWM: 0,
    zmq.MAXMSGSIZE: 2**31 - 1,  # protobuf's own limit, and more than any --max-answer
    # libzmq must not reconnect behind our back. With -1 it would also discard the replies that
    # are unread when the connection ends.
    zmq.RECONNECT_IVL: 10**9,
    zmq.CONNECT_TIMEOUT: 3000,
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 10,
    zmq.TCP_KEEPALIVE_INTVL: 10,
    zmq.TCP_KEEPALIVE_CNT: 3,
}
_FRAMES_AT_ONCE = 1024  # so that a peer that never stops sending cannot keep timers from running
_monitor_numbers = itertools.count()


def _bad_endpoint(address: str) -> ValueError:
    return ValueError(f"{address!r} is not an endpoint: expected tcp://HOST:PORT or ipc://PATH")


class Network(NamedTuple):
    """What all of a client's connections share."""

    context: "zmq.Context[zmq.Socket[bytes]]"
    poller: select.epoll
    keys: Keys | None


class Connection:
    """A socket and its monitor. Their descriptors are in the poller until `close`."""

    def __init__(self, address: str, network: Network) -> None:
        if not address.startswith(("tcp://", "ipc://")):
            raise _bad_endpoint(address)
        self.opened = False
        self.failure: Error | None = None  # set once it has ended
        self.refused = False  # the failure is certain to be the keys', so waiting will not help
        self.needs_probe = False  # it ended in the handshake, for no stated reason
        self._maybe_readable = True
        self._address = address
        self._network = network
        with contextlib.ExitStack() as undo:  # there may be no descriptor left for one of the three
            # Not get_monitor_socket, which makes this end last. Without it, the other end's first
            # event would block for ever.
            self._monitor = undo.enter_context(network.context.socket(zmq.PAIR))
            self._socket = undo.enter_context(self._new_socket())
            meeting = f"inproc://monitor-{next(_monitor_numbers)}"
            self._socket.monitor(meeting, zmq.EVENT_ALL)
            self._monitor.connect(meeting)
            undo.pop_all()
        for option, value in _OPTIONS.items():
            self._socket.set(option, value)
        self._socket.ipv6 = "[" in address  # otherwise "localhost" might become ::1
        self._socket_fd, self._monitor_fd = self._socket.fileno(), self._monitor.fileno()
        self._only_the_socket = [(self._socket_fd, select.EPOLLIN)]
        for fd in (self._socket_fd, self._monitor_fd):
            network.poller.register(fd, select.EPOLLIN)
        self._read_events()  # a descriptor tells of input only once its socket has been found empty
        try:
            self._socket.connect(address)
        except zmq.ZMQError as error:
            self.close()
            raise _bad_endpoint(address) from error

    def close(self, linger_ms: int = 0) -> None:
        self._socket.monitor(None, 0)  # an event for a closed monitor would block libzmq
        for socket in (self._socket, self._monitor):
            self._network.poller.unregister(socket.fileno())
            socket.close(linger_ms)

    def send(self, frame: bytes) -> None:
        self._maybe_readable = True
        try:
            self._socket.send(frame, _DONTWAIT)
        except zmq.Again:
            pass  # the connection has just ended, as the monitor is about to say

    def exchange(self, frame: bytes, seconds: float) -> bytes | None:
        """Sends a frame and gives the next that comes, unless anything else wakes the poller."""
        self._maybe_readable, socket = True, self._socket
        try:
            socket.send(frame, _DONTWAIT)
            if not (int(socket.get(_EVENTS)) & _POLLIN
                    or self._network.poller.poll(seconds, 2) == self._only_the_socket):
                return None
            frame = socket.recv(_DONTWAIT)
            return None if socket.get(_RCVMORE) else frame
        except zmq.ZMQError:
            return None  # it was woken for nothing, or has been closed

    def has_input(self) -> bool:
        """Ask before each sleep: the descriptor is edge-triggered, and a send can reset it."""
        return self._maybe_readable and self._is_readable()

    def notice(self, readable: Container[int]) -> bool:
        """Updates `opened` and `failure`, and says whether there is a reason to `receive`."""
        if self._monitor_fd in readable:
            self._read_events()
        self._maybe_readable |= self._socket_fd in readable
        return self._maybe_readable or self.failure is not None

    def receive(self) -> Iterator[bytes]:
        """After a `failure`, it gives all the replies that came before that."""
        for _ in itertools.count() if self.failure else range(_FRAMES_AT_ONCE):
            if not self._is_readable():
                return
            frame = self._socket.recv()
            if not self._socket.get(_RCVMORE):  # the frames before the last are an envelope
                yield frame

    def _is_readable(self) -> bool:
        self._maybe_readable = bool(int(self._socket.get(_EVENTS)) & _POLLIN)
        return self._maybe_readable

    def _new_socket(self) -> "zmq.Socket[bytes]":
        socket = self._network.context.socket(zmq.DEALER)
        if self._network.keys:
            socket.curve_publickey = self._network.keys.public
            socket.curve_secretkey = self._network.keys.secret
            socket.curve_serverkey = self._network.keys.server
        return socket

    def _read_events(self) -> None:
        while int(self._monitor.get(_EVENTS)) & _POLLIN:
            event = int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder)
            if not self.failure:
                self._note(event)

    def _note(self, event: int) -> None:
        if event == zmq.EVENT_CONNECTED:
            self.opened = True
        elif event == zmq.EVENT_CONNECT_RETRIED:
            self.failure = Unreachable(f"no daemon is listening on {self._address}")
        elif event == zmq.EVENT_DISCONNECTED:
            self.failure = Unreachable(f"the connection to {self._address} dropped")
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            self.refuse("the daemon does not know this client's key")
        elif event in (zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL, zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL):
            self.failure = Unreachable(f"{self._address} hung up during the handshake")
            self.needs_probe = True

    def refuse(self, why: str, certain: bool = True) -> None:
        self.refused = certain
        self.failure = Unauthorized(f"authentication failed at {self._address}: {why}")
