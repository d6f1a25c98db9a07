"""What a worker gives its plugin: system calls, libraries, a cache folder, settings and time."""

import contextlib
import os
import signal
import sqlite3
import subprocess

import pytest

from faults import WITH_FAULTY, members, refusal_of, status
from harness import BUILD, PATIENCE, SANITIZED, pb, wait_for
from needy import LANDLOCK, answer, install, with_landlock, with_memory_limit
from variants import SOURCES, await_refusal, compile_plugin


def puzzled_run(*args, stdin=""):
    return subprocess.run([BUILD / "bin" / "puzzled-run", *args], input=stdin, text=True,
                          capture_output=True, timeout=PATIENCE)


def denials(daemon, plugin):
    return [line.partition("sandbox: denied ")[2] for line in daemon.log().splitlines()
            if f" {plugin}[" in line and "sandbox: denied" in line]


def test_event_loops_and_a_read_only_database_work(start_daemon, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "book")) as book:
        book.executescript("CREATE TABLE book (answer); INSERT INTO book VALUES ('e4')")
    daemon = start_daemon(*install(tmp_path / "plugins", f"read = {tmp_path}/book"))
    dealer = daemon.connect()
    assert answer(dealer, f"database {tmp_path}/book") == "e4"
    assert answer(dealer, "timer") == "allowed"
    daemon.close()
    assert denials(daemon, "needy") == []


def test_the_first_denial_of_each_call_is_named(start_daemon, tmp_path):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 1)
    dealer = daemon.connect()
    for deed in 2 * ["socket", "fork", "trace"]:
        assert dealer.solve("faulty", f"try {deed}").result.data == b"EPERM"
    daemon.close()
    assert denials(daemon, "faulty") == ["socket", "clone, to start a process", "ptrace"]


@with_landlock
def test_a_write_outside_the_cache_folder_is_named_with_its_path(start_daemon, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    daemon = start_daemon(*WITH_FAULTY, "--workers", 1, "--state", "link/state", cwd=tmp_path)
    dealer = daemon.connect()
    for path, outcome in [("state/cache/faulty/new", b"allowed"), ("/dev/null", b"allowed"),
                          ("no/parent", b"ENOENT"), ("state/cache/faulty2", b"EACCES"),
                          ("second", b"EACCES")]:
        assert dealer.solve("faulty", f"try write {path}").result.data == outcome
    daemon.close()
    assert denials(daemon, "faulty") == [
        "socket", f"openat, to write {tmp_path}/state/cache/faulty2"]


def test_a_library_in_the_data_folder_is_found(start_daemon, tmp_path):
    (tmp_path / "helper.c").write_text("int helper(void) { return 1; }")
    (tmp_path / "user.c").write_text("int helper(void); int user(void) { return helper(); }")
    library = compile_plugin(tmp_path / "libhelper.so", tmp_path / "helper.c")
    (folder := tmp_path / "plugins").mkdir()
    plugin = compile_plugin(folder / "variant.so", SOURCES / "variant.c", tmp_path / "user.c",
                            '-DNAME="variant"', '-DVERSION="1"', '-DFLAW=""', "-L", tmp_path,
                            "-lhelper")
    dealer = start_daemon("--plugins", folder).connect()
    assert "put them in variant.d/lib" in await_refusal(dealer, plugin, "libhelper.so")

    (folder / "variant.d" / "lib").mkdir(parents=True)
    library.rename(folder / "variant.d" / "lib" / library.name)
    dealer.call(reload={})
    assert dealer.solve("variant", "job").result.data == b"1 job"
    assert puzzled_run(plugin, stdin="job").stdout == "1 job"


@with_landlock
def test_a_cached_table_outlasts_the_daemon(start_daemon, tmp_path):
    flags = install(tmp_path / "plugins")
    assert answer(start_daemon(*flags).connect(), "cache gone") == "gone"
    for table in "first", "second":
        daemon = start_daemon(*flags, "--state", tmp_path / "state")
        assert answer(daemon.connect(), f"cache {table}") == "first"
        daemon.close()
    assert os.listdir(tmp_path / "state" / "cache" / "needy") == ["table"]
    assert (tmp_path / "state").stat().st_mode & 0o777 == 0o700
    assert puzzled_run("--state", tmp_path / "state", tmp_path / "plugins" / "needy.so",
                       stdin="cache third").stdout == "first"


@pytest.mark.parametrize("with_state", [False, True], ids=["no cache", "a cache"])
def test_nothing_outside_the_cache_folder_can_be_changed(start_daemon, tmp_path, with_state):
    flags = [*install(tmp_path / "plugins"), *with_state * ["--state", tmp_path / "state"]]
    (other := tmp_path / "state" / "cache" / "another").mkdir(parents=True)
    (other / "table").write_text("kept")
    confined = start_daemon(*flags)
    assert answer(confined.connect(), f"tamper {other}/table") == ""
    confined.close()
    assert os.listdir(other) == ["table"] and (other / "table").read_text() == "kept"
    unconfined = start_daemon(*flags, "--unconfined", "needy").connect()
    assert "truncate(" in answer(unconfined, f"tamper {other}/table")


def test_a_state_folder_that_cannot_be_used_stops_the_start(tmp_path):
    (tmp_path / "file").touch()
    for path in tmp_path / "file", tmp_path / "no" / "parent":
        assert f"--state: cannot write in {path}" in refusal_of("--state", path, code=1)


def test_a_worker_and_puzzled_run_take_the_same_settings(start_daemon, tmp_path):
    folder = tmp_path / "plugins"
    settings = "stack = 64M\n[environment]\nGREETING = 'a ; b'\n[options]\ndepth = 20\n"
    dealer = start_daemon(*install(folder, settings)).connect()
    commands = ["stack 32", "variable GREETING", "option depth", "variable PUZZLED_RESTARTED"]
    assert answer(dealer, *commands) == "a ; b20(none)"
    assert answer(dealer, "option depth", options={"depth": "3"}) == "3"
    for file in "needy.so", "needy.conf":
        assert puzzled_run(folder / file, stdin="\0".join(commands)).stdout == "a ; b20(none)"
    assert puzzled_run("-o", "depth=3", folder / "needy.so", stdin="option depth").stdout == "3"

    (other := tmp_path / "other.conf").write_text("\n[options]\nwidth = 1\n")
    done = puzzled_run("--settings", other, folder / "needy.so")
    assert done.returncode == 2
    assert 'line 3: needy has no option "width"; it has depth' in done.stderr


def test_time_left_follows_the_nearer_limit(start_daemon, tmp_path):
    dealer = start_daemon(*install(tmp_path)).connect()
    assert 600 - PATIENCE < float(answer(dealer, "time-left", timeout_ms=600_000)) <= 600
    reply = dealer.call(solve=dict(plugin="needy", puzzle=b"time-left"), run_timeout_ms=300_000)
    assert 300 - PATIENCE < float(reply.result.data) <= 300
    reply = dealer.call(solve=dict(plugin="needy", puzzle=b"use-up-time"), run_timeout_ms=20)
    assert (reply.result.data, reply.result.stopped_early) == (b"best so far", True)
    assert puzzled_run(tmp_path / "needy.so", stdin="time-left").stdout == "inf"


def test_a_plugin_that_stops_by_time_left_has_stopped_at_its_limit(start_daemon, tmp_path):
    dealer = start_daemon(*install(tmp_path)).connect()
    for _ in range(5):
        reply = dealer.call(solve=dict(plugin="needy", puzzle=b"use-up-time"), run_timeout_ms=10)
        assert reply.result.stop_reason == pb.STOP_REASON_RUN_TIMEOUT, reply
        job = dict(plugin="needy", puzzle=b"use-up-time in vain")
        assert status(dealer.call(solve=job, run_timeout_ms=10)) == "timeout"
        assert status(dealer.call(solve=dict(job, timeout_ms=2))) == "timeout"


@pytest.mark.parametrize("example, words", [
    ("crash", "in its own example, in write_to_nowhere at needy.c"),
    ("nonsense", "it fails on its own example: no command nonsense"),
    ("answer 300", "it fails on its own example: the answer is larger"),
])
def test_a_new_version_must_not_fail_its_example(start_daemon, tmp_path, example, words):
    dealer = start_daemon(*install(tmp_path / "plugins")).connect()
    assert answer(dealer, "variable EXAMPLE") == "(none)"
    (tmp_path / "plugins" / "needy.conf").write_text(f"[environment]\nEXAMPLE = {example}")
    dealer.call(reload={})
    reasons = [file.reason for file in dealer.call(list_plugins={}).list_plugins.unused_files]
    assert [words in reason for reason in reasons] == [True], reasons
    assert answer(dealer, "variable EXAMPLE") == "(none)"


@pytest.fixture
def shell(start_daemon, tmp_path):
    """A daemon whose plugin runs its puzzle as a script."""
    (tmp_path / "shell.conf").write_text("command = sh\nmemory = 64M\nworkers = 1")
    return start_daemon("--plugins", tmp_path)


def assert_keeps_to_its_own_processes(daemon):
    script = f"""sleep 60 & kill $! && echo own; wait
                 kill -0 {daemon.pid} || echo not the daemon
                 kill -0 0 || echo not the group
                 cd $TMPDIR; setsid sh -c 'sleep 600 & echo >up; wait' &
                 until [ -e up ]; do sleep 0.01; done; kill -TERM -$! && echo its own group"""
    assert daemon.connect().solve("shell", script).result.data.decode().splitlines() == [
        "own", "not the daemon", "not the group", "its own group"]


def test_a_program_may_signal_its_own_processes_and_groups(shell):
    """Many times, since the last kill races with the SIGCHLD that it causes."""
    for _ in range(150):
        assert_keeps_to_its_own_processes(shell)


@pytest.mark.skipif(LANDLOCK < 6, reason="this kernel's Landlock does not govern signals")
def test_a_shell_can_kill_many_children_in_a_row(shell):
    script = "for i in $(seq 50); do sleep 60 & a=$!; sleep 60 & kill $a && kill $! || exit; done"
    assert status(shell.connect().solve("shell", script)) == "ok"


@with_landlock
@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer must be the first library")
def test_the_sandbox_holds_on_older_kernels(start_daemon, tmp_path):
    shim = compile_plugin(tmp_path / "shim", SOURCES / "older_kernel.c", "-D_GNU_SOURCE")
    flags = install(tmp_path / "plugins")
    (tmp_path / "plugins" / "shell.conf").write_text("command = sh")
    (tmp_path / "file").write_text("kept")
    for number, (kernel, cached) in enumerate([
        ({"PUZZLED_TEST_LANDLOCK": "0"}, "(none)"),
        ({"PUZZLED_TEST_LANDLOCK": "1"}, "table"),
        ({"PUZZLED_TEST_LANDLOCK": "1", "PUZZLED_TEST_LISTENER_TAKEN": ""}, "table"),
    ]):
        daemon = start_daemon(*flags, "--state", tmp_path / f"state{number}",
                              env=os.environ | kernel | {"LD_PRELOAD": str(shim)})
        assert answer(daemon.connect(), "cache table", f"tamper {tmp_path}/file") == cached
        if cached == "(none)":
            refused, = daemon.connect().call(list_plugins={}).list_plugins.unused_files
            assert "no Landlock" in refused.reason and "--unconfined shell" in refused.reason
            assert daemon.log().count("libraries can read all") == 1
        elif "PUZZLED_TEST_LISTENER_TAKEN" not in kernel:
            assert_keeps_to_its_own_processes(daemon)
        daemon.close()
        assert bool(denials(daemon, "needy")) == ("PUZZLED_TEST_LISTENER_TAKEN" not in kernel)
    assert (tmp_path / "file").read_text() == "kept"


@with_memory_limit
def test_a_programs_processes_share_one_limit(shell):
    hog = "/usr/bin/python3 -c 'import time; kept = b\"x\" * (35 << 20); time.sleep(60)'"
    assert status(shell.connect().solve("shell", f"{hog} & {hog} & {hog}")) == "out_of_memory"


@pytest.mark.parametrize("paused", [False, True], ids=["running", "paused"])
def test_nothing_outlives_a_daemon_that_is_killed(shell, paused):
    dealer = shell.connect()
    worker = int(dealer.solve("shell", "echo $PPID").result.data)
    dealer.submit("shell", "trap '' HUP; sleep 60 & sleep 60 & wait")
    wait_for(lambda: len(members(worker)) == 5, "the worker, its monitor and three programs")
    if paused:
        os.killpg(worker, signal.SIGSTOP)
    shell.kill()
    wait_for(lambda: not members(worker), "the group to end")
