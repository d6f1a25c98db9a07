"""One attempt to connect to an endpoint, and the connection that comes of it."""

import itertools
import selectors
import sys
from collections.abc import Iterator

import zmq
from google.protobuf.message import DecodeError

from ._errors import Error, Unauthorized, Unreachable
from ._keys import Keys
from .v1 import puzzled_pb2 as pb

# Plain integers, because pyzmq's enum flags are slow to combine.
_EVENTS, _POLLIN, _DONTWAIT = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.DONTWAIT)

_OPTIONS = {
    zmq.LINGER: 0,
    # The window bounds both queues.
    zmq.SNDHWM: 0,
    zmq.RCVHWM: 0,
    # libzmq must not reconnect behind our back. With -1 it would also discard the replies that
    # are unread when the connection ends.
    zmq.RECONNECT_IVL: 10**9,
    zmq.CONNECT_TIMEOUT: 3000,
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 10,
    zmq.TCP_KEEPALIVE_INTVL: 10,
    zmq.TCP_KEEPALIVE_CNT: 3,
}
_monitor_numbers = itertools.count()


def _bad_endpoint(address: str) -> ValueError:
    return ValueError(f"{address!r} is not an endpoint: expected tcp://HOST:PORT or ipc://PATH")


class Connection:
    """A DEALER and its monitor. Their descriptors are in `selector` until `close`."""

    def __init__(self, address: str, worked_before: bool, keys: Keys | None,
                 context: "zmq.Context[zmq.Socket[bytes]]", selector: selectors.BaseSelector):
        if not address.startswith(("tcp://", "ipc://")):
            raise _bad_endpoint(address)
        self.opened = False
        self.failure: Error | None = None  # set once it has ended
        self._address = address
        self._worked_before = worked_before
        self._has_keys = keys is not None
        self._selector = selector
        self._socket = context.socket(zmq.DEALER)
        for option, value in _OPTIONS.items():
            self._socket.set(option, value)
        self._socket.ipv6 = "[" in address  # otherwise "localhost" might become ::1
        if keys:
            self._socket.curve_publickey = keys.public
            self._socket.curve_secretkey = keys.secret
            self._socket.curve_serverkey = keys.server
        self._monitor = self._socket.get_monitor_socket(
            addr=f"inproc://monitor-{next(_monitor_numbers)}")
        for socket in (self._socket, self._monitor):
            selector.register(socket.fileno(), selectors.EVENT_READ)
        try:
            self._socket.connect(address)
        except zmq.ZMQError as error:
            self.close()
            raise _bad_endpoint(address) from error

    def close(self, linger_ms: int = 0) -> None:
        self._socket.disable_monitor()  # an event for a closed monitor would block libzmq
        for socket in (self._socket, self._monitor):
            self._selector.unregister(socket.fileno())
            socket.close(linger_ms)

    def send(self, frame: bytes) -> None:
        try:
            self._socket.send(frame, _DONTWAIT)
        except zmq.Again:
            pass  # the connection has just ended, as the monitor is about to say

    def has_replies(self) -> bool:
        """Ask before each sleep: the descriptor is edge-triggered, and a send can reset it."""
        return bool(int(self._socket.get(_EVENTS)) & _POLLIN)

    def receive(self) -> Iterator[pb.Reply]:
        """Updates `opened` and `failure`, then gives the replies that came before that."""
        while int(self._monitor.get(_EVENTS)) & _POLLIN:
            self._note(int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder))
        while self.has_replies():
            try:
                reply = pb.Reply.FromString(self._socket.recv())
            except DecodeError:
                continue  # whatever it answered counts as lost
            yield reply

    def _note(self, event: int) -> None:
        if self.failure:
            return
        if event == zmq.EVENT_CONNECTED:
            self.opened = True
        elif event == zmq.EVENT_CONNECT_RETRIED:
            self.failure = Unreachable(f"no daemon is listening on {self._address}")
        elif event == zmq.EVENT_DISCONNECTED:
            self.failure = Unreachable(f"the connection to {self._address} dropped")
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            self._refused("the daemon does not accept this key")
        elif event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL:
            self._refused("the daemon does not use keys" if self._has_keys
                          else "the daemon needs key_file and server_key_file")
        elif event == zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL:
            # A daemon hangs up on the wrong server key, but so does a balancer with no daemon.
            if self._has_keys and not self._worked_before:
                self._refused("it hung up during the handshake; is the server key its own?")
            else:
                self.failure = Unreachable(f"{self._address} hung up during the handshake: "
                                           "no daemon is behind it, or authentication failed")

    def _refused(self, why: str) -> None:
        self.failure = Unauthorized(f"authentication failed at {self._address}: {why}")
