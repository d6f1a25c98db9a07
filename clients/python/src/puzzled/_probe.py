"""Finds out why an endpoint hung up during the handshake.

A daemon does that to a client with the wrong server key, or with none, often before it has said
what it wants. A balancer that has no daemon left does just the same. Without a probe, 297 of 300
handshakes with the wrong keys looked like a daemon that is restarting.
"""

import contextlib
from collections.abc import Iterator

import zmq

from ._connection import Connection, Network
from ._errors import Unreachable

# Of a greeting in ZMTP, ZeroMQ's wire protocol: its start, and where it names the mechanism.
_SIGNATURE_AND_VERSION = b"\xff\0\0\0\0\0\0\0\x01\x7f\x03"
_MECHANISM = slice(12, 32)
_PEER = b"peer"


class Probe(Connection):
    """Sends the start of a greeting and reads the other end's. It always ends in a `failure`."""

    def __init__(self, address: str, network: Network) -> None:
        super().__init__(address, network)
        self._heard = b""
        with contextlib.suppress(zmq.ZMQError):  # if the connection has ended, the monitor says so
            self._socket.send_multipart([_PEER, _SIGNATURE_AND_VERSION], zmq.DONTWAIT)

    def send(self, frame: bytes) -> None:
        pass

    def receive(self) -> Iterator[bytes]:
        while len(self._heard) < _MECHANISM.stop and self._is_readable():
            self._heard += self._socket.recv_multipart()[-1]
        if len(self._heard) >= _MECHANISM.stop:
            self._conclude(self._heard[_MECHANISM].rstrip(b"\0"))
        self.needs_probe = False
        return iter(())

    def _new_socket(self) -> "zmq.Socket[bytes]":
        socket = self._network.context.socket(zmq.STREAM)
        socket.set(zmq.CONNECT_ROUTING_ID, _PEER)
        return socket

    def _conclude(self, mechanism: bytes) -> None:
        if mechanism == b"CURVE" and self._network.keys:
            # The daemon may also just have been restarted.
            self.refuse("server_key_file is not the daemon's key", certain=False)
        elif mechanism == b"CURVE":
            self.refuse("the daemon needs key_file and server_key_file")
        elif mechanism == b"NULL" and self._network.keys:
            self.refuse("this client has keys, and the daemon uses none")
        else:
            self.failure = Unreachable(f"no daemon answers at {self._address}")
