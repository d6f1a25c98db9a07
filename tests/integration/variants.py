"""Builds tests/plugins/variant.c as an author would, and follows it through a daemon."""

import functools
import os
import tempfile
import time
from pathlib import Path

from harness import PATIENCE, ROOT, pb, wait_for
from installed import run

SOURCES = ROOT / "tests" / "plugins"
SDK = ROOT / "sdk"
BLANK = b"VERSION-BLANK"


def compile_plugin(target, *arguments, compiler="cc", headers=SDK):
    run(compiler, "-shared", "-fPIC", "-I", headers, *arguments, "-o", target)
    return target


@functools.cache
def variant(*flags, name="variant", version="1", flaw=""):
    """The library's bytes."""
    macros = [f'-DNAME="{name}"', f'-DVERSION="{version}"', f'-DFLAW="{flaw}"']
    with tempfile.TemporaryDirectory() as folder:
        built = compile_plugin(Path(folder, "built.so"), SOURCES / "variant.c", *macros, *flags)
        return built.read_bytes()


def label(number):
    return str(number).zfill(len(BLANK))


def numbered(number):
    """A good version that calls itself label(number). It saves a run of the compiler."""
    return variant(version=BLANK.decode()).replace(BLANK, label(number).encode())


def put(path, content):
    """Writes into the file itself, as cp does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o644)) as file:
        file.write(content)
    return path


def running(dealer, name="variant"):
    """The version whose code answers a job now, or None if there is no such plugin."""
    reply = dealer.solve(name, "job")
    if reply.status == pb.STATUS_UNKNOWN_PLUGIN:
        return None
    assert reply.status == pb.STATUS_OK, reply
    assert reply.result.data == f"{reply.result.plugin_version} job".encode()
    return reply.result.plugin_version


def await_version(dealer, number):
    wanted = None if number is None else label(number)
    wait_for(lambda: running(dealer) == wanted, f"version {wanted}")


def unused(dealer, path):
    """The daemon's entry for a file that does not serve, or None."""
    files = dealer.call(list_plugins={}).list_plugins.unused_files
    return next((entry for entry in files if entry.file == str(path)), None)


def await_refusal(dealer, path, words):
    """Returns the whole reason."""
    def reason():
        entry = unused(dealer, path)
        is_refused = entry and entry.state == pb.FILE_STATE_REFUSED
        return is_refused and words in entry.reason and entry.reason

    return wait_for(reason, f"a refusal with '{words}'")


class Load:
    """Keeps a window of distinct jobs in flight, and holds each to its one right answer."""

    def __init__(self, dealer, window, plugin="variant"):
        self.dealer, self.plugin, self.pending, self.sent = dealer, plugin, {}, 0
        for _ in range(window):
            self.send()

    def send(self):
        self.sent += 1
        self.pending[self.dealer.submit(self.plugin, str(self.sent))] = self.sent

    def receive(self):
        reply = self.dealer.receive()
        assert reply.status == pb.STATUS_OK, reply
        version = reply.result.plugin_version
        assert reply.result.data.decode() == f"{version} {self.pending.pop(reply.id)}"
        return version

    def run_until(self, version):
        deadline = time.monotonic() + PATIENCE
        self.send()
        while self.receive() != version:
            assert time.monotonic() < deadline, f"gave up waiting for version {version}"
            self.send()
