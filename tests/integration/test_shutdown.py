"""Stopping, gracefully and not."""

import collections
import os
import re
import signal
import subprocess

import pytest

from faults import (
    LONG_MS, MIB, WITH_FAULTY, Watcher, assert_nothing_more, assert_serves, faulty_job, finals,
    is_alive, start_running, status,
)
from harness import PATIENCE, pb, wait_for


def begin_stopping(daemon, number=signal.SIGTERM):
    daemon.process.send_signal(number)
    wait_for(lambda: "info: stopping" in daemon.log(), "the daemon to notice")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_refuses_new_jobs_and_finishes_the_accepted_ones(start_daemon, tmp_path, number):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 1, "--max-paused", 0, "--grace", 600)
    dealer, latecomer = daemon.connect(), daemon.connect()
    accepted = [start_running(dealer, f"await {tmp_path}/go")]
    accepted += [dealer.submit("faulty", "echo", timeout_ms=LONG_MS) for _ in range(2000)]
    Watcher(daemon).wait_for_jobs(len(accepted))

    begin_stopping(daemon, number)
    assert status(latecomer.solve("faulty", "echo")) == "shutting_down"
    assert status(latecomer.call(reload={})) == "shutting_down"
    assert status(latecomer.call(ping={})) == "ok"
    (tmp_path / "go").touch()
    assert {status(reply) for reply in finals(dealer, accepted).values()} == {"ok"}
    assert daemon.process.wait(PATIENCE) == 0
    assert "fini ran" in daemon.log()


def test_a_stop_under_load_loses_no_accepted_job(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--log-level", "debug", "--grace", 600)
    dealer = daemon.connect()
    pending = {dealer.submit("faulty", "echo") for _ in range(500)}
    counts = collections.Counter()

    def take():
        reply = dealer.receive()
        pending.remove(reply.id)
        counts[status(reply)] += 1

    # It sends until it is refused, as a client should. What it sends last may find no daemon.
    while not counts["shutting_down"] and daemon.process.poll() is None:
        if dealer.socket.poll(10):
            take()
            pending.add(dealer.submit("faulty", "echo"))
            if counts.total() == 3000:
                daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0

    accepted = re.findall(r"faulty: job (\d+): (\w+)", daemon.log())
    while counts["ok"] < len(accepted):
        take()
    assert {ending for _, ending in accepted} == {"ok"} and counts.keys() <= {"ok", "shutting_down"}
    # Requests are read in order, so those that were accepted are the first ones, with no gap.
    assert sorted(int(job) for job, _ in accepted) == list(range(1, len(accepted) + 1))
    assert pending.isdisjoint(range(1, len(accepted) + 1)) and len(accepted) >= 3000


def test_a_stop_waits_for_a_late_reader(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--grace", 600)
    dealer, watcher = daemon.connect(rcvhwm=1), Watcher(daemon)
    jobs = [dealer.submit("faulty", f"bytes {MIB}") for _ in range(40)]
    wait_for(lambda: watcher.ended() == {"ok": 40}, "the answers")
    begin_stopping(daemon)
    assert watcher.all().queue_bytes > 0
    assert all(len(reply.result.data) == MIB for reply in finals(dealer, jobs).values())
    assert daemon.process.wait(PATIENCE) == 0


def test_a_stop_waits_for_small_replies_too_until_a_second_signal(start_daemon, tmp_path):
    """libzmq has copied them all, so they are in no outbox, but not all fit the kernel's buffer."""
    daemon = start_daemon(*WITH_FAULTY, "--grace", 600, "--bind", f"ipc://{tmp_path}/s")
    dealer, watcher = daemon.connect(rcvhwm=1), Watcher(daemon)
    route = bytes(2000)
    for _ in range(900):
        request = pb.Request(solve=faulty_job("echo"))
        dealer.socket.send_multipart([route, request.SerializeToString()])
    wait_for(lambda: watcher.ended() == {"ok": 900}, "the answers")
    watcher.wait_until_empty()
    daemon.process.terminate()
    wait_for(lambda: not (tmp_path / "s").exists(), "the socket to close")
    with pytest.raises(subprocess.TimeoutExpired):
        daemon.process.wait(2.5)  # longer than clients get after the grace
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 1


def test_the_end_of_the_grace_answers_every_job_that_is_left(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 3, "--grace", 0.1)
    dealer = daemon.connect()
    running = [start_running(dealer, command) for command in ("anytime", "patient", "deaf")]
    waiting = [dealer.submit("faulty", "deaf", timeout_ms=LONG_MS) for _ in range(10)]
    Watcher(daemon).wait_for_jobs(13)
    workers = daemon.workers()
    daemon.process.terminate()

    replies = finals(dealer, running + waiting)
    assert replies.pop(running[0]).result.stopped_early
    assert {status(reply) for reply in replies.values()} == {"shutting_down"}
    assert daemon.process.wait(PATIENCE) == 0
    assert "the grace is over" in daemon.log() and not any(map(is_alive, workers))


def test_a_client_that_never_reads_cannot_keep_the_daemon_from_stopping(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--grace", 0)
    dealer, watcher = daemon.connect(rcvhwm=1), Watcher(daemon)
    for _ in range(40):
        dealer.send(solve=faulty_job(f"bytes {MIB}"))
    wait_for(lambda: watcher.ended() == {"ok": 40}, "the answers")
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0


def test_a_second_signal_stops_at_once(start_daemon, tmp_path):
    daemon = start_daemon(*WITH_FAULTY, "--grace", 600, "--bind", f"ipc://{tmp_path}/s")
    start_running(daemon.connect(), "deaf")
    workers = daemon.workers()
    begin_stopping(daemon)
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 1
    assert "with 1 jobs unanswered" in daemon.log()
    assert not any(map(is_alive, workers)) and not (tmp_path / "s").exists()


def test_ctrl_c_at_a_terminal_reaches_the_daemon_and_not_its_workers(start_daemon, tmp_path):
    daemon = start_daemon(*WITH_FAULTY, "--grace", 600, start_new_session=True)
    dealer = daemon.connect()
    job = start_running(dealer, f"await {tmp_path}/go")
    os.killpg(daemon.pid, signal.SIGINT)
    wait_for(lambda: "info: stopping" in daemon.log(), "the daemon to notice")
    assert_nothing_more(dealer)
    (tmp_path / "go").touch()
    assert status(dealer.reply_to(job)) == "ok"
    assert daemon.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_sigkill_leaves_only_the_work_folder_and_a_restart_works(start_daemon, tmp_path, transport):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    # No other test has this address, so none can take the port in between.
    endpoint = "tcp://127.0.0.2:*" if transport == "tcp" else f"ipc://{tmp_path}/s"
    daemon = start_daemon(*WITH_FAULTY, "--bind", endpoint, cwd=scratch,
                          env={**os.environ, "TMPDIR": str(scratch), "HOME": str(scratch)})
    dealer = daemon.connect()
    start_running(dealer, "deaf")
    workers = daemon.workers()
    assert len(workers) >= 3  # the busy one, and the idle ones of the other plugins
    opened = [os.readlink(entry) for entry in os.scandir(f"/proc/{daemon.pid}/fd")
              if int(entry.name) > 2]
    assert not [path for path in opened if os.path.isfile(path)]

    daemon.kill()
    wait_for(lambda: not any(map(is_alive, workers)), "the workers to die")
    assert [path.name[:-6] for path in scratch.iterdir()] == ["puzzled-work-"]
    assert_serves(start_daemon(*WITH_FAULTY, "--bind", daemon.endpoint).connect())
