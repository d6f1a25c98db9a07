"""Deadlines, cancel, progress, and who waits for whom. A `patient` job ends only when it is told
to, so whatever is answered while one runs has not waited for it."""

import os
import signal
import statistics
import subprocess
import threading
import time

import pytest

from faults import (
    BOARD, LONG_MS, WITH_FAULTY, Watcher, assert_nothing_more, assert_serves, cancel, faulty_job,
    finals, is_stopped, job_states, list_jobs, next_final, pipeline, start_running, status,
)
from harness import wait_for


@pytest.fixture
def one_worker(start_daemon):
    """Without pauses, so that a job that runs keeps the others waiting."""
    return start_daemon(*WITH_FAULTY, "--workers", 1, "--max-paused", 0, "--grace", 0)


def warm_up(dealer):
    """After quick jobs, the daemon hands out its largest batches."""
    for _ in pipeline(dealer, ((n, faulty_job("echo")) for n in range(1000))):
        continue


def submit_patient(dealer):
    return dealer.submit("faulty", "patient", timeout_ms=LONG_MS)


def run_to_deadline(dealer, command):
    """On a crowded machine, a short deadline may pass before the job has started."""
    for timeout_ms in 100, 1000, 10_000:
        started = time.monotonic()
        dealer.call(ping={})  # the daemon reads its clock once a turn, and this ends one
        reply = dealer.solve("faulty", command, timeout_ms=timeout_ms)
        assert time.monotonic() - started >= timeout_ms / 1000
        if "before it started" not in reply.message:
            break
    return reply


@pytest.mark.parametrize("command, words", [
    ("patient", "before the plugin had an answer"), ("spin", "its worker was killed"),
    ("patient depth 9 was next", "before the plugin had an answer: depth 9 was next"),
])
def test_a_deadline_ends_a_running_job(one_worker, command, words):
    dealer = one_worker.connect()
    reply = run_to_deadline(dealer, command)
    assert status(reply) == "timeout" and words in reply.message
    assert reply.solve_us > 0 and reply.queue_us + reply.solve_us >= 99_000
    assert_serves(dealer)


def test_a_plugin_that_stops_in_time_gives_its_best_answer_and_keeps_its_worker(one_worker):
    dealer = one_worker.connect()
    pid = dealer.solve("faulty", "pid").result.data
    timed_out = run_to_deadline(dealer, "anytime")
    for reply in timed_out, cancel(dealer, start_running(dealer, "anytime")):
        assert (status(reply), reply.result.data) == ("ok", b"best so far\n")
        assert reply.result.stopped_early and not reply.result.optimal
    after = dealer.solve("faulty", "pid").result
    assert after.data == pid and not after.stopped_early


@pytest.mark.long
def test_a_worker_that_gets_no_cpu_has_longer_to_stop(one_worker):
    dealer = one_worker.connect()
    pid, core = int(dealer.solve("faulty", "pid").result.data), {min(os.sched_getaffinity(0))}
    job = start_running(dealer, "spin")
    hog = subprocess.Popen(["sh", "-c", "ulimit -t 5; while :; do :; done"])
    try:
        for each in pid, hog.pid:
            os.sched_setaffinity(each, core)
        os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
        reply, seconds = timed(cancel, dealer, job)
    finally:
        hog.kill()
        hog.wait()
    assert "its worker was killed" in reply.message and seconds > 0.9


@pytest.mark.long
def test_a_job_that_polls_and_wakes_late_keeps_its_best_answer(one_worker):
    dealer = one_worker.connect()
    pid = int(dealer.solve("faulty", "pid").result.data)
    job = start_running(dealer, "anytime")
    os.kill(pid, signal.SIGSTOP)
    threading.Timer(0.5, os.kill, (pid, signal.SIGCONT)).start()
    assert cancel(dealer, job).result.data == b"best so far\n"


def test_a_deadline_counts_the_time_in_the_queue(one_worker):
    dealer = one_worker.connect()
    start_running(one_worker.connect(), "patient")
    reply = dealer.solve("faulty", "echo", timeout_ms=20)
    assert status(reply) == "timeout" and "0.02 s before it started" in reply.message
    assert reply.queue_us >= 20_000 and reply.solve_us == 0


def test_the_default_deadline_and_the_longest_are_the_daemons(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--timeout", 0.05, "--max-timeout", 100).connect()
    assert "deadline of 0.05 s" in dealer.solve("faulty", "patient").message
    assert status(dealer.solve("faulty", "echo", timeout_ms=100_000)) == "ok"
    assert status(dealer.solve("faulty", "echo", timeout_ms=100_001)) == "bad_request"


def test_a_cancel_ends_a_waiting_job_and_a_running_one(one_worker):
    dealer = one_worker.connect()
    running = start_running(dealer, "patient")
    waiting = cancel(dealer, dealer.submit("faulty", "abort"))
    assert status(waiting) == "cancelled" and "before it started" in waiting.message
    assert status(cancel(dealer, running)) == "cancelled"
    assert not dealer.call(cancel=dict(id=running)).cancel.found
    assert Watcher(one_worker).plugin().worker_restarts == 0


def test_cancels_that_race_with_their_jobs_leave_one_reply_each_and_spare_the_rest(one_worker):
    dealer = one_worker.connect()
    for _ in range(30):
        jobs = [dealer.submit("faulty", f"echo {n}") for n in range(100)]
        cancels = {job: dealer.send(cancel=dict(id=job)) for job in jobs[::3]}
        replies = finals(dealer, [*jobs, *cancels.values()])
        for number, job in enumerate(jobs):
            if status(replies[job]) == "cancelled":
                assert replies[cancels[job]].cancel.found
            else:
                assert replies[job].result.data == b"%d" % number
                assert not replies[job].result.stopped_early
    assert_nothing_more(dealer)


def test_progress_comes_at_most_ten_times_a_second_and_only_when_asked_for(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 2, "--grace", 0)
    asking, silent = daemon.connect(), daemon.connect()
    submit_patient(silent)
    job = start_running(asking, "patient")
    notes = [asking.reply_to(job).progress for _ in range(5)]
    for earlier, later in zip(notes, notes[1:]):
        assert later.elapsed_us - earlier.elapsed_us >= 100_000
        assert 0 <= earlier.fraction < later.fraction <= 1 and later.note.startswith("round ")
    assert status(cancel(asking, job)) == "cancelled"
    assert_nothing_more(asking)
    assert_nothing_more(silent)


def test_quick_jobs_around_a_slow_one_do_not_wait_for_it(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--workers", 2).connect()
    for _ in range(5):
        warm_up(dealer)
        before = [dealer.submit("faulty", "echo") for _ in range(50)]
        slow = submit_patient(dealer)
        after = [dealer.submit("faulty", "echo") for _ in range(50)]
        assert {status(reply) for reply in finals(dealer, before + after).values()} == {"ok"}
        assert status(cancel(dealer, slow)) == "cancelled"


def test_a_finished_answer_is_not_held_up_by_the_next_job_of_its_batch(one_worker):
    dealer = one_worker.connect()
    warm_up(dealer)
    gate = start_running(dealer, "patient")
    before = [dealer.submit("faulty", "echo") for _ in range(50)]
    slow = submit_patient(dealer)
    finals(dealer, [gate, dealer.send(cancel=dict(id=gate)), *before])
    assert status(cancel(dealer, slow)) == "cancelled"


def test_ping_and_other_plugins_answer_while_one_plugin_is_saturated(one_worker):
    dealer = one_worker.connect()
    for _ in range(1000):
        submit_patient(dealer)
    assert status(dealer.call(ping={})) == "ok"
    assert status(dealer.solve("lightsoff", BOARD)) == "ok"
    assert Watcher(one_worker).ended() == {}


def test_a_lone_clients_job_overtakes_anothers_backlog(one_worker):
    hog, lone = one_worker.connect(), one_worker.connect()
    backlog = [submit_patient(hog) for _ in range(1000)]
    assert_nothing_more(hog)
    wait_for(lambda: list_jobs(lone)[0].progress.note, "the first to run")
    job = lone.submit("faulty", "echo", timeout_ms=LONG_MS)
    assert_nothing_more(lone)
    cancel(hog, backlog[0])
    assert status(lone.reply_to(job)) == "ok"


def test_a_job_keeps_its_turn_when_its_worker_is_slow_to_begin(one_worker):
    first, second = one_worker.connect(), one_worker.connect()
    pid = int(one_worker.connect().solve("faulty", "pid").result.data)
    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: is_stopped(pid), "the worker to stand still")
    job = first.submit("faulty", "echo", timeout_ms=LONG_MS)
    assert_nothing_more(first)
    wait_for(lambda: job_states(first) == ["waiting"], "the job to be taken back")
    submit_patient(second)
    assert_nothing_more(second)
    os.kill(pid, signal.SIGCONT)
    assert status(first.reply_to(job)) == "ok"


def report(what, seconds):
    """Prints the times, and returns the worst."""
    print(f"\n{what}: median {statistics.median(seconds) * 1000:.1f} ms, "
          f"worst {max(seconds) * 1000:.1f} ms, of {len(seconds)}")
    return max(seconds)


def timed(action, *arguments, **fields):
    started = time.monotonic()
    return action(*arguments, **fields), time.monotonic() - started


@pytest.mark.long
@pytest.mark.parametrize("command", ["spin", "patient"])
def test_a_deadline_or_a_cancel_ends_a_job_within_half_a_second(one_worker, command):
    dealer = one_worker.connect()
    deadlines, cancels = [], []
    for _ in range(10):
        reply, seconds = timed(dealer.solve, "faulty", command, timeout_ms=200)
        assert status(reply) == "timeout"
        deadlines.append(seconds - 0.2)
        reply, seconds = timed(cancel, dealer, start_running(dealer, command))
        assert status(reply) == "cancelled"
        cancels.append(seconds)
    assert report(f"{command}: from the deadline to the reply", deadlines) < 0.5
    assert report(f"{command}: from the cancel to the reply", cancels) < 0.5


@pytest.mark.long
def test_quick_jobs_beside_a_five_second_one_come_back_at_once(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--workers", 2).connect()
    warm_up(dealer)
    commands = ["echo before"] * 100 + ["sleep 5000"] + ["echo after"] * 100
    sent = {dealer.submit("faulty", command): time.monotonic() for command in commands}
    seconds = {b"before": [], b"after": [], b"5000": []}
    for _ in commands:
        reply = next_final(dealer)
        seconds[reply.result.data].append(time.monotonic() - sent[reply.id])
    assert report("quick jobs just before a 5-second one", seconds[b"before"]) < 0.5
    assert report("quick jobs straight after it", seconds[b"after"]) < 0.5
    assert seconds[b"5000"][0] >= 5


@pytest.mark.long
def test_ping_and_other_plugins_are_prompt_while_one_plugin_spins_on_every_core(start_daemon):
    daemon = start_daemon(*WITH_FAULTY)
    hog, dealer = daemon.connect(), daemon.connect()
    for _ in range(50_000):
        hog.submit("faulty", "spin", timeout_ms=LONG_MS)
    assert_nothing_more(hog)
    pings = [timed(dealer.call, ping={})[1] for _ in range(1000)]
    boards = [timed(dealer.solve, "lightsoff", BOARD)[1] for _ in range(1000)]
    daemon.kill()
    assert report("ping under saturation", pings) < 0.5
    assert report("another plugin under saturation", boards) < 0.5
