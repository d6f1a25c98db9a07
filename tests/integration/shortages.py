"""Makes a daemon's calls fail, through programs/failing_calls.c."""

import contextlib
import functools
import http.client
import mmap
import os
import re
import struct
import tempfile
from pathlib import Path

import zmq.auth

from harness import PATIENCE, ROOT
from installed import run

FOR_EVER = 2**31 - 1


@functools.cache
def shim():
    with tempfile.TemporaryDirectory() as folder:
        source = ROOT / "tests" / "integration" / "programs" / "failing_calls.c"
        run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", f"{folder}/shim.so")
        return Path(folder, "shim.so").read_bytes()


class Shortage:
    """Give `environment` to a daemon, and then say which of its calls fail."""

    PLAN = struct.Struct("16siii")

    def __init__(self, folder):
        (folder / "shim.so").write_bytes(shim())
        with open(folder / "plan", "w+b") as file:
            file.truncate(self.PLAN.size)
            self.plan = mmap.mmap(file.fileno(), self.PLAN.size)
        self.environment = os.environ | {
            "LD_PRELOAD": str(folder / "shim.so"),
            "PUZZLED_TEST_FAILING_CALLS": str(folder / "plan"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    def begin(self, kind, first=1, last=FOR_EVER):
        self.plan[:] = self.PLAN.pack(b"", first, last, 0)
        self.plan[:len(kind)] = kind.encode()

    def end(self):
        self.plan[:16] = bytes(16)

    def calls(self):
        return self.PLAN.unpack(self.plan)[3]


def health(log):
    """The status and the text of /healthz."""
    port = int(re.search(r"metrics at http://127.0.0.1:(\d+)/", log)[1])
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as web:
        web.request("GET", "/healthz")
        response = web.getresponse()
        return response.status, response.read().decode().strip()


class Keys:
    """A server's key, and a folder of authorized ones."""

    def __init__(self, folder):
        self.folder, self.admitted = folder, folder / "admitted"
        self.admitted.mkdir()
        for name in "server", "alice", "bob", "carol":
            zmq.auth.create_certificates(folder, name)
        self.flags = "--key", folder / "server.key", "--authorized-keys", self.admitted

    def admit(self, name):
        os.link(self.folder / f"{name}.key", self.admitted / f"{name}.key")

    def revoke(self, name):
        (self.admitted / f"{name}.key").unlink()

    def of(self, name):
        """Socket options for a client."""
        public, secret = zmq.auth.load_certificate(self.folder / f"{name}.key_secret")
        server, _ = zmq.auth.load_certificate(self.folder / "server.key")
        return dict(curve_publickey=public, curve_secretkey=secret, curve_serverkey=server)
