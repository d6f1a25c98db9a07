"""A socket that answers as a test tells it to, for what a real daemon cannot be made to do."""

import contextlib

import zmq

from harness import PATIENCE, pb

LIMITS = dict(max_request_bytes=1 << 20, default_timeout_ms=12_345, max_workers=2)


class ScriptedDaemon(contextlib.AbstractContextManager):
    def __init__(self):
        self.socket = zmq.Context.instance().socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.rcvtimeo = PATIENCE * 1000
        self.socket.bind("tcp://127.0.0.1:*")
        self.endpoint = self.socket.last_endpoint.decode()
        self.peer = None

    def __exit__(self, *exception):
        self.socket.close()

    def take(self):
        """The next request, whatever it is."""
        self.peer, frame = self.socket.recv_multipart()
        return pb.Request.FromString(frame)

    def expect(self):
        """Answers pings, and returns the next other request."""
        while (request := self.take()).HasField("ping"):
            self.answer(request, ping=dict(limits=LIMITS))
        return request

    def answer(self, request, status=pb.STATUS_OK, **fields):
        self.send(pb.Reply(id=request.id, status=status, **fields).SerializeToString())

    def send(self, frame):
        self.socket.send_multipart([self.peer, frame])
