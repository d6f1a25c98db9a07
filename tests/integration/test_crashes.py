"""A plugin's fault costs its own job, and nothing else."""

import collections
import itertools
import os
import random
import re
import signal
from datetime import datetime, timedelta

import pytest

from faults import (
    LONG_MS, WITH_FAULTY, Watcher, assert_serves, cancel, copy_faulty, faulty_job, finals,
    next_final, pipeline, scaled, start_running, status,
)
from harness import SANITIZED, wait_for

DAEMON_FLAGS = (*WITH_FAULTY, "--workers", 2, "--worker-memory", "128M", "--max-answer", "1M",
                "--timeout", 600)

# Each command's status, and words from its message.
FAULTS = {
    "segfault": ("plugin_failed", "SIGSEGV"),
    "abort": ("plugin_failed", "SIGABRT"),
    "exit 0": ("plugin_failed", "exited with status 0"),
    "exit 3": ("plugin_failed", "exited with status 3"),
    "overflow": ("plugin_failed", "SIGSEGV"),
    "write-to-input": ("plugin_failed", "SIGSEGV"),
    "overcommit": ("plugin_failed", "committed 2 bytes"),
    "outcome 77": ("plugin_failed", "returned 77"),
    "write-forever": ("too_large", "--max-answer"),
    "bad-text": ("unsolvable", "bad ? message"),
    "flood 5000": ("ok", ""),
    "close": ("ok", ""),
    "scribble": ("ok", ""),
    "spin": ("timeout", "its worker was killed"),
    "deaf": ("timeout", "its worker was killed"),
    "flood": ("timeout", "its worker was killed"),
}
if not SANITIZED:  # AddressSanitizer cannot run under a memory limit
    FAULTS["eat"] = FAULTS["eat-and-crash"] = ("out_of_memory", "--worker-memory")


def fault(command, timeout_ms=150):
    ends_by_itself = FAULTS[command][0] != "timeout"
    return faulty_job(command, timeout_ms=LONG_MS if ends_by_itself else timeout_ms)


def assert_fails_as_it_should(daemon, command, reply):
    for timeout_ms in 1000, 10_000:
        if "before it started" in reply.message:  # on a crowded machine
            reply = daemon.connect().call(solve=fault(command, timeout_ms))
    expected, words = FAULTS[command]
    assert status(reply) == expected and words in reply.message, (command, reply)


@pytest.mark.parametrize("command", FAULTS)
def test_a_fault_gets_its_status_and_the_next_job_runs(daemon, dealer, command):
    assert_fails_as_it_should(daemon, command, dealer.call(solve=fault(command)))
    assert_serves(dealer)


def test_good_jobs_among_faults_are_each_answered_rightly_once(daemon, dealer):
    count = scaled(100_000)
    chance = random.Random(1)
    commands = [c for c in FAULTS for _ in range(1 if FAULTS[c][0] == "timeout" else scaled(10))]
    faults = dict(zip(chance.sample(range(count), len(commands)), commands))

    def jobs():
        for number in range(count):
            yield number, faulty_job(f"echo {number}")
            if number in faults:
                yield faults[number], fault(faults[number])

    answered = 0
    for tag, reply in pipeline(dealer, jobs(), window=1000):
        if tag in FAULTS:
            assert_fails_as_it_should(daemon, tag, reply)
        else:
            assert reply.result.data == b"%d" % tag, reply
            answered += 1
    assert answered == count


def test_each_kill_of_a_worker_fails_one_job_at_most(start_daemon):
    daemon = start_daemon(*DAEMON_FLAGS)
    chance = random.Random(2)
    killed, failed = set(), []
    # One job in ten takes a moment, so that some kills meet a running one.
    jobs = ((n, faulty_job(f"echo {n}" if n % 10 else f"sleep 0 {n}")) for n in itertools.count())
    until_done = itertools.takewhile(lambda _: len(killed) < 40, jobs)
    pids = daemon.connect()

    for number, reply in pipeline(daemon.connect(), until_done):
        if status(reply) != "ok":
            assert status(reply) == "plugin_failed" and "SIGKILL" in reply.message, reply
            failed.append(number)
            continue
        assert int(reply.result.data.split()[-1]) == number
        if chance.random() < 0.003:
            answer = pids.solve("faulty", "pid")
            if status(answer) != "ok":
                failed.append("pid")
            elif (pid := int(answer.result.data)) not in killed:
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)
    assert len(failed) <= len(killed)
    watcher = Watcher(daemon)
    wait_for(lambda: watcher.plugin().worker_restarts == len(killed), "the restarts")


def test_a_killed_worker_fails_its_running_job_and_not_those_behind_it(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--workers", 1).connect()
    pid = int(dealer.solve("faulty", "pid").result.data)
    running = start_running(dealer, "spin")
    behind = [dealer.submit("faulty", "echo") for _ in range(100)]
    os.kill(pid, signal.SIGKILL)
    replies = finals(dealer, [running, *behind])
    assert "SIGKILL" in replies.pop(running).message
    assert {status(reply) for reply in replies.values()} == {"ok"}


def test_a_job_that_kills_its_worker_is_not_run_again(start_daemon):
    daemon = start_daemon(*WITH_FAULTY)
    dealer, watcher = daemon.connect(), Watcher(daemon)
    replies = finals(dealer, [dealer.submit("faulty", "abort") for _ in range(20)])
    assert all("SIGABRT" in reply.message for reply in replies.values())
    assert watcher.plugin().worker_restarts == 20


def test_a_plugin_that_overwrites_the_channel_fails_and_is_replaced(dealer):
    reply = dealer.solve("faulty", "wreck and wait")
    assert status(reply) == "plugin_failed" and "overwrote" in reply.message
    assert_serves(dealer)
    reply = dealer.solve("faulty", "wreck")
    assert status(reply) == "ok" or "overwrote" in reply.message
    assert_serves(dealer)


def test_a_plugins_bad_text_is_mended_and_its_answer_is_left_alone(dealer):
    result = dealer.solve("faulty", "bad-text").result
    assert result.warnings[0] == "bad ?? warning"
    assert set(result.warnings[1]) == {"€"} and len(result.warnings[1]) < 1200
    assert dict(result.details) == {"key?": "???"}
    assert result.data == b"\xff"


def test_the_answer_limit_is_exact(dealer):
    assert dealer.solve("faulty", f"bytes {2**20}").result.data == b"x" * 2**20
    assert status(dealer.solve("faulty", f"bytes {2**20 + 1}")) == "too_large"


@pytest.mark.parametrize("command", ["spin", "deaf", "flood"])
def test_a_job_that_will_not_stop_loses_its_worker(start_daemon, command):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 1)
    dealer = daemon.connect()
    pid = int(dealer.solve("faulty", "pid").result.data)
    if command == "flood":
        job = dealer.submit("faulty", command, timeout_ms=LONG_MS)
        wait_for(lambda: "the rest are left out" in daemon.log(), "the flood")
    else:
        job = start_running(dealer, command)
    reply = cancel(dealer, job)
    assert status(reply) == "cancelled" and "worker was killed" in reply.message
    wait_for(lambda: pid not in daemon.workers(), "the worker's end")
    assert_serves(dealer)


@pytest.mark.parametrize("workers", [1, 8])
def test_workers_that_cannot_start_are_tried_ever_more_slowly(start_daemon, tmp_path, workers):
    folder = copy_faulty(tmp_path / "plugins")
    daemon = start_daemon("--plugins", folder, "--workers", workers)
    dealer = daemon.connect()
    (folder / "faulty.d/.live/broken").touch()
    assert status(dealer.solve("faulty", "abort")) == "plugin_failed"

    jobs = ((n, faulty_job("echo")) for n in range(500))
    messages = collections.Counter(reply.message for _, reply in pipeline(dealer, jobs, window=10))
    assert [message.partition(";")[0] for message in messages] == [
        f"faulty cannot start: its init failed: found {folder}/faulty.d/.live/broken"]
    pauses = [float(pause) for pause in re.findall(r"none starts for (\S+) s", daemon.log())]
    assert 3 <= len(pauses) < 20
    assert pauses == [min(0.05 * 2**n, 6.4) for n in range(len(pauses))]
    stamps = [datetime.fromisoformat(stamp)
              for stamp in re.findall(r"(\S+)Z warning: .* none starts", daemon.log())]
    assert stamps[-1] - stamps[0] >= timedelta(seconds=sum(pauses[:-1]) / 2)
    assert status(dealer.solve("lightsoff", "1\n")) == "ok"

    (folder / "faulty.d/.live/broken").unlink()
    wait_for(lambda: status(dealer.solve("faulty", "echo")) == "ok", "the plugin's return")


def test_crashes_leave_no_descriptor_or_process_behind(start_daemon):
    daemon = start_daemon(*DAEMON_FLAGS, "--worker-idle", 0.05)
    dealer = daemon.connect()
    assert_serves(dealer)
    wait_for(lambda: not daemon.workers(), "idle workers to leave")
    assert status(dealer.call(ping={})) == "ok"  # by now it has closed their descriptors too
    before = daemon.descriptors()
    for command in ["segfault", "close", "scribble", "wreck", "exit 0", "write-forever"] * 3:
        dealer.submit("faulty", command)
        next_final(dealer)
    wait_for(lambda: not daemon.workers() and daemon.descriptors() == before, "the earlier count")
