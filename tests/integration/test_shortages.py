"""The machine runs short of something, or gets in the way, and then stops doing so."""

import contextlib
import os
import re
import resource
import signal
import socket
import subprocess
import time

import pytest

from faults import BOARD, MIB, WITH_FAULTY, assert_serves, finals, is_stopped, status
from harness import BUILD, PATIENCE, SANITIZED, pb, wait_for
from shortages import Keys, Shortage, health
from variants import await_version, label, numbered, put, running, unused, variant

METRICS = ("--metrics", "127.0.0.1:0")


def limited(which, amount):
    return lambda: resource.setrlimit(which, (amount, amount))


@contextlib.contextmanager
def without_descriptors(daemon):
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        yield
    finally:
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)


@contextlib.contextmanager
def crowd(port, count):
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
        yield


def test_a_crowd_of_connections_costs_no_plugin_and_no_key_and_shows_in_healthz(
        start_daemon, tmp_path):
    keys, path = Keys(tmp_path), put(tmp_path / "plugins" / "variant.so", numbered(1))
    keys.admit("alice")
    daemon = start_daemon("--plugins", path.parent, *keys.flags, *METRICS,
                          preexec_fn=limited(resource.RLIMIT_NOFILE, 256))
    alice, port = daemon.connect(**keys.of("alice")), int(daemon.endpoint.rpartition(":")[2])
    assert running(alice) == label(1)
    with crowd(port, 300):
        daemon.process.send_signal(signal.SIGHUP)
        put(path, numbered(2))
        wait_for(lambda: running(alice) != label(1))
        assert running(alice) == label(2)

        def health_beside_a_newcomer():
            with crowd(port, 1):
                return health(daemon.log())

        wait_for(lambda: health_beside_a_newcomer()[0] == 503, "bad health")
    wait_for(lambda: health(daemon.log()) == (200, "ok"), "good health")


def test_folders_that_cannot_be_read_keep_their_plugins_and_keys(start_daemon, tmp_path):
    keys, path = Keys(tmp_path), put(tmp_path / "plugins" / "variant.so", numbered(1))
    keys.admit("alice"), keys.admit("bob")
    daemon = start_daemon("--plugins", path.parent, *keys.flags)
    alice, bob = (daemon.connect(**keys.of(name)) for name in ("alice", "bob"))
    assert running(alice) == running(bob) == label(1)
    with without_descriptors(daemon):
        put(path, numbered(2))
        keys.revoke("bob")
        wait_for(lambda: status(bob.call(ping={})) == "unauthorized", "the key to go")
        assert status(alice.call(reload={})) == "ok"
        assert running(alice) == label(1)
        entry = unused(alice, path)
        assert entry.state == pb.FILE_STATE_LOADING and "Too many open files" in entry.reason
    await_version(alice, 2)
    assert "refused" not in daemon.log()


def test_jobs_wait_and_healthz_says_so_while_no_worker_can_start(start_daemon, tmp_path):
    shortage = Shortage(tmp_path)
    daemon = start_daemon(*WITH_FAULTY, *METRICS, "--worker-idle", "1ms", env=shortage.environment)
    wait_for(lambda: not daemon.workers(), "the idle workers to leave")
    shortage.begin("fork")
    dealer = daemon.connect()
    job = dealer.submit("faulty", "echo")
    wait_for(lambda: shortage.calls() > 3, "a few failures")
    wait_for(lambda: health(daemon.log()) == (503, "too short of resources to start a plugin"))
    shortage.end()
    assert status(dealer.reply_to(job)) == "ok"
    assert health(daemon.log()) == (200, "ok")


@pytest.mark.parametrize("kind", ["scandir", "memfd"])
def test_a_plugin_that_a_shortage_has_kept_from_loading_is_busy_and_not_unknown(
        start_daemon, tmp_path, kind):
    shortage = Shortage(tmp_path)
    shortage.begin(kind)
    daemon = start_daemon(*METRICS, env=shortage.environment)
    assert status(daemon.connect().solve("lightsoff", BOARD)) == "busy"
    assert health(daemon.log())[0] == 503


def test_healthz_says_so_while_no_plugin_serves(start_daemon, tmp_path):
    for library in (BUILD / "lib" / "puzzled" / "plugins").glob("*.so"):
        put(tmp_path / "plugins" / library.name, b"junk")
    daemon = start_daemon("--plugins", tmp_path / "plugins", *METRICS)
    assert health(daemon.log()) == (503, "no plugin serves")
    (tmp_path / "plugins" / "lightsoff.so").unlink()
    wait_for(lambda: health(daemon.log()) == (200, "ok"), "good health")


def test_healthz_answers_while_idle_connections_have_every_place(start_daemon):
    daemon = start_daemon(*METRICS)
    address = "127.0.0.1", int(re.search(r"http://127.0.0.1:(\d+)", daemon.log())[1])
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address)) for _ in range(64)]
        assert health(daemon.log()) == (200, "ok")
        assert idle[0].recv(1) == b""
        with pytest.raises(BlockingIOError):  # so it has not waited for them to time out
            idle[1].recv(1, socket.MSG_DONTWAIT)
    assert health(daemon.log()) == (200, "ok")


def put_on_trial(daemon, path, content):
    """Returns the worker that tries the file."""
    before = set(daemon.workers())
    put(path, content)
    return wait_for(lambda: set(daemon.workers()) - before, "a trial").pop()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_trial_that_is_killed_from_outside_is_made_again(start_daemon, tmp_path, number):
    path, gate = tmp_path / "plugins" / "variant.so", tmp_path / "gate"
    daemon = start_daemon("--plugins", path.parent,
                          env=os.environ | {"PUZZLED_TEST_GATE": str(gate)})
    os.kill(put_on_trial(daemon, path, numbered(1)), number)
    wait_for(lambda: f"killed by {number.name}" in daemon.log(), "the news")
    gate.touch()
    await_version(daemon.connect(), 1)
    assert "refused" not in daemon.log()


def test_time_for_which_the_daemon_was_paused_is_not_the_plugins(start_daemon, tmp_path):
    path, gate = tmp_path / "plugins" / "variant.so", tmp_path / "gate"
    daemon = start_daemon("--plugins", path.parent, "--load-timeout", 600,
                          env=os.environ | {"PUZZLED_TEST_GATE": str(gate)})
    put_on_trial(daemon, path, numbered(1))

    def pause_a_trial(seconds):
        """Returns whether the plugin then serves."""
        before, seen = set(daemon.workers()), len(daemon.log())

        def outcome():
            return re.search("variant: (serving|refused)", daemon.log()[seen:])

        put(path.with_suffix(".conf"), f"load_timeout = {seconds}".encode())
        wait_for(lambda: set(daemon.workers()) - before or outcome(), "a trial")
        os.kill(daemon.pid, signal.SIGSTOP)
        wait_for(lambda: is_stopped(daemon.pid))
        time.sleep(seconds + 0.05)
        os.kill(daemon.pid, signal.SIGCONT)
        daemon.connect().call(ping={})  # its timer has fired by now, with the plugin still in init
        if outcome():
            return False
        gate.touch()
        serves = wait_for(outcome, "the outcome")[1] == "serving"
        if not serves:
            gate.unlink()
        return serves

    assert any(map(pause_a_trial, (0.6, 3, 20)))  # a crowded machine may need more than the first
    assert running(daemon.connect()) == label(1)


@pytest.mark.parametrize("count, descriptors", [
    (10 if SANITIZED else 30, 96), pytest.param(300, 1024, marks=pytest.mark.long)])
def test_many_plugins_load_and_serve_with_few_descriptors(
        start_daemon, tmp_path, count, descriptors):
    names = [f"plugin{number:03}" for number in range(count)]
    for name in names:
        library = variant(name="plugin___").replace(b"plugin___", name.encode())
        put(tmp_path / "plugins" / f"{name}.so", library)
    daemon = start_daemon("--plugins", tmp_path / "plugins",
                          preexec_fn=limited(resource.RLIMIT_NOFILE, descriptors))
    dealer = daemon.connect()
    assert not dealer.call(list_plugins={}).list_plugins.unused_files
    replies = finals(dealer, [dealer.submit(name, "job") for name in names])
    assert {status(reply) for reply in replies.values()} == {"ok"}


@pytest.mark.parametrize("name", ["lightsoff", pytest.param("variant", marks=pytest.mark.long)],
                         ids=["old file", "new file"])
def test_a_plugin_loads_where_every_lease_is_denied_as_on_nfs(start_daemon, tmp_path, name):
    shortage = Shortage(tmp_path)
    shortage.begin("lease")
    path = put(tmp_path / "plugins" / "variant.so", numbered(1))
    dealer = start_daemon("--plugins", path.parent, env=shortage.environment).connect()
    wait_for(lambda: status(dealer.solve(name, BOARD)) == "ok", name)
    assert shortage.calls() > 0


def test_changes_are_noticed_without_inotify(start_daemon, tmp_path):
    shortage = Shortage(tmp_path)
    shortage.begin("inotify")
    daemon = start_daemon("--plugins", tmp_path / "plugins", env=shortage.environment)
    put(tmp_path / "plugins" / "variant.so", numbered(1))
    await_version(daemon.connect(), 1)
    assert daemon.log().count("cannot watch") == 1


@pytest.mark.parametrize("which, amount, words", [
    (resource.RLIMIT_FSIZE, 100 * MIB, "raise that limit (ulimit -f"),
    (resource.RLIMIT_NOFILE, 12, "raise that limit (ulimit -n"),
], ids=["file size", "descriptors"])
def test_a_limit_under_which_nothing_could_run_is_named_at_the_start(which, amount, words):
    done = subprocess.run([BUILD / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*"], text=True,
                          capture_output=True, timeout=PATIENCE, preexec_fn=limited(which, amount))
    assert done.returncode == 1 and words in done.stderr


def test_smaller_messages_fit_a_file_size_limit_and_a_log_that_reaches_it_stops_nothing(
        start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--max-request", "1M", "--max-answer", "1M",
                          preexec_fn=limited(resource.RLIMIT_FSIZE, 100 * MIB))
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (10, 100 * MIB))
    dealer = daemon.connect()
    assert status(dealer.solve("lightsoff", BOARD + b"?")) == "invalid_input"
    assert_serves(dealer)
    assert dealer.call(stats={}).stats.dropped_log_lines > 0
