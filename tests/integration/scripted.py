"""A socket that answers as a test tells it to, for what a real daemon cannot be made to do."""

import contextlib

import zmq

from harness import PATIENCE, pb

LIMITS = dict(max_request_bytes=1 << 20, max_answer_bytes=1 << 20, max_queue_bytes=8 << 20,
              default_timeout_ms=600_000, max_timeout_ms=3_600_000, max_workers=2)


class ScriptedDaemon(contextlib.AbstractContextManager):
    """It takes batches only with `max_batch_items`. With `plugins`, it lists them by itself."""

    def __init__(self, store_id="", plugins=None, **limits):
        self.greeting = dict(store_id=store_id, limits=LIMITS | limits)
        self.plugins = plugins
        self.socket = zmq.Context.instance().socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.sndhwm = 0  # at its limit, a ROUTER drops replies without a word
        self.socket.rcvtimeo = PATIENCE * 1000
        self.socket.bind("tcp://127.0.0.1:*")
        self.endpoint = self.socket.last_endpoint.decode()
        self.peer = None

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.socket.close()

    def take(self):
        """The next request, whatever it is."""
        self.peer, frame = self.socket.recv_multipart()
        return pb.Request.FromString(frame)

    def expect(self):
        """Answers pings, and returns the next other request."""
        return expect_any(self)[1]

    def answer(self, request, status=pb.STATUS_OK, **fields):
        self.send(pb.Reply(id=request.id, status=status, **fields).SerializeToString())

    def send(self, *frames):
        self.socket.send_multipart([self.peer, *frames])


def poll(*daemons, seconds=0.0):
    """Answers pings, and returns the next other request with its daemon, or None if none comes."""
    sockets = {daemon.socket: daemon for daemon in daemons}
    while ready := zmq.select(list(sockets), [], [], seconds)[0]:
        daemon = sockets[ready[0]]
        if (request := daemon.take()).HasField("ping"):
            daemon.answer(request, ping=daemon.greeting)
        elif request.HasField("list_plugins") and daemon.plugins is not None:
            daemon.answer(request, list_plugins=dict(plugins=daemon.plugins))
        else:
            return daemon, request
    return None


def expect_any(*daemons):
    found = poll(*daemons, seconds=PATIENCE)
    assert found, "no request came"
    return found
