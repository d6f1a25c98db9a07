"""Real daemons, and a bare client that knows nothing but the .proto file."""

import itertools
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import zmq

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PUZZLED_BUILD", ROOT / "build")).resolve()
SANITIZED = "PUZZLED_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
TEST_PLUGINS = BUILD / "tests" / "plugins"
PATIENCE = 60  # seconds; only a failing test waits this long

# A script's background job has SIGINT ignored, and would hand that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

sys.path.insert(0, str(BUILD / "python"))
from puzzled.v1 import puzzled_pb2 as pb  # noqa: E402


def wait_for(condition, what="the condition"):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def puzzlectl(*args, stdin=b"", **popen):
    """Runs the command-line client to its end. Its output is bytes."""
    command = [BUILD / "bin" / "puzzlectl", *map(str, args)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=PATIENCE, **popen)


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


class Dealer:
    """One connection. send() and receive() pipeline; the other calls wait for their reply."""

    def __init__(self, endpoint, kind=zmq.DEALER, **socket_options):
        self.ids = itertools.count(1)
        self.socket = zmq.Context.instance().socket(kind)
        options = {"linger": 0, "rcvtimeo": PATIENCE * 1000, "sndtimeo": PATIENCE * 1000}
        for name, value in {**options, **socket_options}.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def close(self):
        self.socket.close()

    def send(self, **call):
        """Sends a request such as send(ping={}), and returns its id."""
        request = pb.Request(id=next(self.ids), **call)
        self.socket.send(request.SerializeToString())
        return request.id

    def submit(self, plugin, puzzle, **fields):
        return self.send(solve=dict(plugin=plugin, puzzle=as_bytes(puzzle), **fields))

    def receive(self):
        return pb.Reply.FromString(self.socket.recv_multipart()[-1])

    def reply_to(self, request_id):
        reply = self.receive()
        assert reply.id == request_id, reply
        return reply

    def call(self, **call):
        return self.reply_to(self.send(**call))

    def solve(self, plugin, puzzle, **fields):
        return self.reply_to(self.submit(plugin, puzzle, **fields))

    def check(self, plugin, puzzle, answer, **fields):
        inputs = dict(puzzle=as_bytes(puzzle), answer=as_bytes(answer))
        return self.call(check=dict(plugin=plugin, **inputs, **fields))

    def generate(self, plugin, **fields):
        return self.call(generate=dict(plugin=plugin, **fields))


def processes():
    """Each process's pid, state, parent and group. Any may end while it is being read."""
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            state, parent, group, *_ = (folder / "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        yield int(folder.name), state, int(parent), int(group)


class Daemon:
    """A puzzled that is ready for jobs. Without --bind or --connect it takes a free port."""

    def __init__(self, log_path, *flags, program=BUILD / "bin" / "puzzled", **popen):
        flags = [str(flag) for flag in flags]
        if "--bind" not in flags and "--connect" not in flags:
            flags += ["--bind", "tcp://127.0.0.1:*"]
        self.log_path = log_path
        self.dealers = []
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen([program, *flags], stderr=log, **popen)
        self.pid = self.process.pid
        wait_for(lambda: "ready: puzzled" in self.log() or self.process.poll() is not None,
                 "puzzled")
        assert self.process.poll() is None, self.log()
        self.endpoints = re.findall(r'listening on ([^\s"]+)', self.log())
        self.endpoint = self.endpoints[0] if self.endpoints else None

    def log(self):
        return self.log_path.read_text()

    def connect(self, kind=zmq.DEALER, **socket_options):
        self.dealers.append(Dealer(self.endpoint, kind, **socket_options))
        return self.dealers[-1]

    def ctl(self, *args, **options):
        return puzzlectl("--endpoint", self.endpoint, *args, **options)

    def workers(self):
        """The pids of the daemon's children that lead a process group, unlike their monitors."""
        return [pid for pid, _, parent, group in processes() if parent == self.pid and group == pid]

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def memory(self, field="VmRSS"):
        """A figure from /proc/PID/status, in bytes."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status).group(1)) * 1024

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        """Stops the daemon, and fails unless it ends cleanly or the test has already ended it."""
        for dealer in self.dealers:
            dealer.close()
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                assert self.process.wait(PATIENCE) == 0, self.log()[-4000:]
            finally:
                self.kill()
