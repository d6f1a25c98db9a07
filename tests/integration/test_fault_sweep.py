"""Fails the Nth call of each kind, for every N, as SQLite's tests do: once that call alone, and
once all from it on, for a while. The daemon must refuse to start with a clear message, or come back
by itself with nothing lost."""

import contextlib
import re
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from faults import BOARD, LOG_LINE, status
from harness import BUILD, PATIENCE, Dealer, wait_for
from shortages import FOR_EVER, Keys, Shortage, health, shim
from variants import await_version, label, numbered, put, running

KINDS = ["open", "scandir", "socket", "fork", "memfd", "mmap", "inotify"]
CAUSES = "Too many open files|Cannot allocate memory|temporarily unavailable|it lacks a descriptor"


class Stage:
    """A daemon with keys, metrics and a plugin that has settings and data."""

    def __init__(self, stack):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.shortage, self.keys = Shortage(self.folder), Keys(self.folder)
        self.keys.admit("alice")
        self.plugins = put(self.folder / "plugins" / "variant.conf", b"memory = 1G\n").parent
        put(self.plugins / "variant.d" / "tables" / "one", b"1")
        self.install(1)

    def install(self, number):
        put(self.folder / "next", numbered(number)).rename(self.plugins / "variant.so")

    def launch(self):
        with open(self.folder / "log", "wb") as log:
            self.process = self.stack.enter_context(subprocess.Popen(
                [BUILD / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*", *self.keys.flags,
                 "--metrics", "127.0.0.1:0", "--plugins", self.plugins],
                stderr=log, env=self.shortage.environment))
        self.stack.callback(self.process.kill)
        wait_for(lambda: "info: ready" in self.log() or self.process.poll() is not None)

    def log(self):
        return (self.folder / "log").read_text()

    def connect(self, name):
        dealer = Dealer(re.search(r"listening on (\S+)", self.log())[1], **self.keys.of(name))
        return self.stack.enter_context(contextlib.closing(dealer))

    def end_shortage(self):
        self.shortage.end()
        self.ended_at = time.monotonic()

    def await_recovery(self, dealer, number):
        wait_for(lambda: status(dealer.solve("variant", "job")) == "ok", "the plugin")
        await_version(dealer, number)
        wait_for(lambda: status(dealer.solve("lightsoff", BOARD)) == "ok", "the bundled plugin")
        wait_for(lambda: health(self.log()) == (200, "ok"), "good health")
        self.recovery = time.monotonic() - self.ended_at

    def await_key(self, dealer, is_admitted):
        wanted = "ok" if is_admitted else "unauthorized"
        wait_for(lambda: status(dealer.call(ping={})) == wanted, "the change of keys")

    def check_that_it_still_follows_its_folders(self, alice):
        self.install(9)
        await_version(alice, 9)
        put(self.plugins / "variant.d" / "tables" / "one", b"2")
        wait_for(lambda: self.log().count(f"serving version {label(9)}") > 1, "the new data")
        self.keys.revoke("alice")
        self.await_key(alice, False)
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0
        assert "refused" not in self.log()


def start(stage, fault):
    stage.shortage.begin(*fault)
    stage.launch()
    stage.end_shortage()
    if stage.process.poll() is not None:
        last = stage.log().splitlines()[-1]
        assert stage.process.returncode == 1 and LOG_LINE.fullmatch(last)
        assert re.search(rf"error: cannot .*: ({CAUSES})", last)
        stage.recovery = 0
        return None
    alice = stage.connect("alice")
    stage.await_recovery(alice, 1)
    return alice


def reload(stage, fault):
    stage.launch()
    alice = stage.connect("alice")
    assert running(alice) == label(1)
    stage.shortage.begin(*fault)
    stage.install(2)
    stage.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "SIGHUP" in stage.log(), "the signal")
    assert "variant" in [plugin.name for plugin in alice.call(reload={}).reload.listing.plugins]
    assert running(alice) in (label(1), label(2))
    stage.end_shortage()
    stage.await_recovery(alice, 2)
    return alice


def key_change(stage, fault):
    stage.keys.admit("carol")
    stage.launch()
    alice, carol = stage.connect("alice"), stage.connect("carol")
    assert running(alice) == running(carol) == label(1)
    stage.shortage.begin(*fault)
    stage.keys.admit("bob")
    stage.keys.revoke("carol")
    stage.await_key(carol, False)
    assert running(alice) == label(1)
    stage.end_shortage()
    wait_for(lambda: stage.log().rpartition("authorized keys: ")[2].startswith("2,"), "the new key")
    stage.await_recovery(stage.connect("bob"), 1)
    return alice


def play(scene, kind, first, last):
    """Returns the count of calls of that kind, and the seconds that the daemon took to recover."""
    with contextlib.ExitStack() as stack:
        stage = Stage(stack)
        try:
            if alice := scene(stage, (kind, first, last)):
                stage.check_that_it_still_follows_its_folders(alice)
        except Exception as error:
            raise AssertionError(f"{kind} calls {first} to {last}:\n{stage.log()}") from error
        return stage.shortage.calls(), stage.recovery


def play_all(scene, faults):
    shim(), numbered(1)  # compiled once, before the threads want them
    with ThreadPoolExecutor(7) as threads:  # a daemon that recovers mostly waits
        return list(threads.map(lambda fault: play(scene, *fault), faults))


@pytest.mark.parametrize("scene, kinds", [
    (start, KINDS), (reload, KINDS), (key_change, ["open", "scandir", "inotify"])])
def test_the_daemon_survives_a_shortage_of_each_kind(scene, kinds):
    faults = [(kind, 1 if scene is key_change else 2, FOR_EVER) for kind in kinds]
    if scene is start:  # among libzmq's own calls, and past them
        faults += [("socket", 3, 3), ("fork", 4, FOR_EVER)]
    for (_, first, _), (calls, _) in zip(faults, play_all(scene, faults)):
        assert calls >= first


@pytest.mark.long
@pytest.mark.parametrize("scene", [start, reload, key_change])
def test_the_daemon_survives_the_failure_of_any_call(scene):
    counts = [calls for calls, _ in play_all(scene, [(kind, FOR_EVER, FOR_EVER) for kind in KINDS])]
    faults = [(kind, first, last) for kind, count in zip(KINDS, counts)
              for first in range(1, count + 1) for last in (first, FOR_EVER)]
    slowest = max(seconds for _, seconds in play_all(scene, faults))
    print(f"\n{scene.__name__}: {len(faults)} runs over the calls {dict(zip(KINDS, counts))}; "
          f"the slowest recovery took {slowest:.1f} s", end="")
    assert slowest < 10
