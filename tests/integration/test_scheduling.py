"""Who gets the cores. A `patient` job ends only when it is told to, so whatever is answered while
such jobs hold every core has not waited for them. tests/unit/daemon has the rules in detail, and
test_scheduling_times.py measures them."""

import signal
import time

import pytest

from faults import (
    BOARD, LONG_MS, WITH_FAULTY, Watcher, assert_serves, cancel, copy_faulty, faulty_job, finals,
    is_alive, is_stopped, list_jobs, next_final, start_running, status,
)
from harness import PATIENCE, pb, wait_for
from variants import await_refusal, put, variant


@pytest.fixture
def one_core(start_daemon):
    return start_daemon(*WITH_FAULTY, "--cores", 1, "--grace", 0)


def send_job(dealer, command, timeout_ms=LONG_MS, **fields):
    return dealer.send(solve=faulty_job(command, timeout_ms=timeout_ms), **fields)


def await_states(daemon, *states):
    """A job is listed as running once a worker is offered it, and goes back to the queue if that
    worker is slow to start it. Only its progress shows that it has started."""
    operator = daemon.connect()

    def seen():
        return [(pb.JobState.Name(job.state), job.HasField("progress"))
                for job in list_jobs(operator)]

    wanted = [(f"JOB_STATE_{state.upper()}", state != "waiting") for state in states]
    wait_for(lambda: seen() == wanted, f"jobs that are {states}")


def pause_behind_high_job(daemon, dealer):
    """Pauses the dealer's one running job behind a high one that does not end."""
    await_states(daemon, "running")
    send_job(dealer, "patient", priority=pb.PRIORITY_HIGH)
    await_states(daemon, "running", "paused")


@pytest.mark.parametrize("bound", ["--cores", "--workers"])
def test_quick_jobs_pass_another_clients_long_ones_which_lose_no_work(start_daemon, bound):
    daemon = start_daemon(*WITH_FAULTY, bound, 2)
    hog, watcher = daemon.connect(), Watcher(daemon)
    long_jobs = [send_job(hog, "anytime") for _ in range(5)]
    await_states(daemon, *["running"] * 2, *["waiting"] * 3)
    for _ in range(20):
        assert_serves(watcher.dealer)
    assert watcher.plugin().pauses > 0 and watcher.plugin().worker_restarts == 0
    for job in reversed(long_jobs):
        assert status(cancel(hog, job)) == ("ok" if job in long_jobs[:2] else "cancelled")


def test_a_clients_high_jobs_and_other_plugins_pass_its_own_long_jobs(one_core):
    dealer = one_core.connect()
    send_job(dealer, "patient")
    behind = send_job(dealer, "echo")
    assert status(dealer.solve("lightsoff", BOARD)) == "ok"
    assert status(dealer.reply_to(send_job(dealer, "echo", priority=pb.PRIORITY_HIGH))) == "ok"
    assert status(cancel(dealer, behind)) == "cancelled"


def test_a_low_job_runs_only_while_nobody_else_wants_the_core(one_core):
    background, other = one_core.connect(), one_core.connect()
    send_job(background, "patient", priority=pb.PRIORITY_LOW)
    await_states(one_core, "running")
    job = start_running(other, "patient")
    watcher = Watcher(one_core)
    pauses = watcher.plugin().pauses  # more than one, if the worker was slow to start that job
    for _ in range(3):
        assert status(other.receive()) == "in_progress"
        listed = background.call(list_jobs={}).list_jobs.jobs
        assert [each.priority for each in listed] == [pb.PRIORITY_NORMAL, pb.PRIORITY_LOW]
    assert watcher.plugin().pauses == pauses > 0
    cancel(other, job)
    await_states(one_core, "running")


def test_low_jobs_that_take_turns_leave_room_to_pause_one(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--cores", 1, "--max-paused", 2, "--grace", 0)
    for _ in range(4):
        send_job(daemon.connect(), "patient", priority=pb.PRIORITY_LOW)
    watcher = Watcher(daemon)
    wait_for(lambda: watcher.plugin().pauses >= 10, "the low jobs to take turns")
    assert_serves(watcher.dealer)


def test_the_cores_bound_all_plugins_and_workers_alone_bound_only_each(start_daemon):
    for flags, cores, workers in [(("--cores", 3), 3, 3), (("--workers", 5), 0, 5),
                                  (("--cores", 3, "--workers", 1), 3, 1)]:
        limits = start_daemon(*flags).connect().call(ping={}).ping.limits
        assert (limits.cores, limits.max_workers) == (cores, workers)

    for bound, expected in ("--cores", "timeout"), ("--workers", "ok"):
        dealer = start_daemon(*WITH_FAULTY, bound, 1, "--max-paused", 0, "--grace", 0).connect()
        start_running(dealer, "await /nonexistent")
        dealer.submit("lightsoff", BOARD, timeout_ms=50 if expected == "timeout" else LONG_MS)
        assert status(next_final(dealer)) == expected


def test_a_paused_job_is_resumed_to_give_its_best_answer(one_core):
    dealer = one_core.connect()
    paused = send_job(dealer, "anytime")
    pause_behind_high_job(one_core, dealer)
    wait_for(lambda: any(map(is_stopped, one_core.workers())), "a stopped worker")
    assert Watcher(one_core).plugin().paused_jobs == 1
    result = cancel(dealer, paused).result
    assert (result.data, result.stop_reason) == (b"best so far\n", pb.STOP_REASON_CANCEL)


def test_a_paused_job_goes_on_when_its_plugin_has_no_version_left(start_daemon, tmp_path):
    library = copy_faulty(tmp_path / "plugins") / "faulty.so"
    daemon = start_daemon("--plugins", library.parent, "--cores", 1, "--grace", 0)
    dealer, operator = daemon.connect(), daemon.connect()
    paused = send_job(dealer, f"await {tmp_path / 'go'}")
    await_states(daemon, "running")
    high = send_job(dealer, "patient", priority=pb.PRIORITY_HIGH)
    await_states(daemon, "running", "paused")
    library.unlink()
    wait_for(lambda: "its file is gone" in daemon.log(), "the plugin to leave")
    await_refusal(operator, put(library, variant(name="other")), "other")
    cancel(dealer, high)
    (tmp_path / "go").touch()
    assert status(dealer.reply_to(paused)) == "ok"


def test_a_pause_counts_neither_as_running_time_nor_as_solving_time(one_core):
    dealer, operator = one_core.connect(), one_core.connect()
    started = time.monotonic()
    paused = send_job(dealer, "anytime", run_timeout_ms=LONG_MS)
    pause_behind_high_job(one_core, dealer)

    def listed():
        return operator.call(list_jobs={}).list_jobs.jobs

    wait_for(lambda: any(map(is_stopped, one_core.workers())), "a stopped worker")
    before = listed()[1]
    wait_for(lambda: listed()[1].age_ms > before.age_ms + 300, "the pause to last")
    assert listed()[1].run_ms == before.run_ms
    solve_ms = cancel(dealer, paused).result.solve_us / 1000
    assert solve_ms < (time.monotonic() - started) * 1000 - 300


def test_a_run_timeout_leaves_out_the_wait(one_core):
    dealer = one_core.connect()
    started = time.monotonic()
    jobs = [dealer.send(solve=faulty_job("anytime"), run_timeout_ms=40) for _ in range(5)]
    for reply in finals(dealer, jobs).values():
        assert reply.result.stop_reason == pb.STOP_REASON_RUN_TIMEOUT
    assert time.monotonic() - started >= 5 * 0.04
    reply = dealer.call(solve=faulty_job("patient"), run_timeout_ms=20)
    assert status(reply) == "timeout" and "run timeout of 0.02 s" in reply.message


def test_a_run_timeout_lifts_the_default_deadline_but_not_the_longest(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--timeout", 0.001, "--max-timeout", 100).connect()
    assert status(dealer.call(solve=faulty_job("sleep 50"), run_timeout_ms=90_000)) == "ok"
    reply = dealer.call(solve=faulty_job("echo"), run_timeout_ms=100_001)
    assert status(reply) == "bad_request" and "--max-timeout" in reply.message


def test_an_answer_says_why_it_was_stopped(one_core):
    dealer = one_core.connect()
    assert dealer.solve("faulty", "echo").result.stop_reason == pb.STOP_REASON_UNSPECIFIED
    late = wait_for(lambda: dealer.solve("faulty", "anytime", timeout_ms=100).result.stop_reason)
    assert late == pb.STOP_REASON_DEADLINE
    start_running(dealer, "anytime")
    one_core.process.terminate()
    assert next_final(dealer).result.stop_reason == pb.STOP_REASON_SHUTDOWN
    assert one_core.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGKILL],
                                     [signal.SIGTERM, signal.SIGINT]])
def test_no_stopped_process_outlives_the_daemon(start_daemon, signals):
    daemon = start_daemon(*WITH_FAULTY, "--cores", 1, "--grace", 0 if len(signals) == 1 else 600)
    dealer = daemon.connect()
    send_job(dealer, "deaf")
    pause_behind_high_job(daemon, dealer)
    wait_for(lambda: any(map(is_stopped, daemon.workers())), "a stopped worker")
    workers = daemon.workers()
    for each in signals:
        daemon.process.send_signal(each)
    daemon.process.wait()
    wait_for(lambda: not any(map(is_alive, workers)), "the workers to die")


@pytest.mark.parametrize("fields", [dict(priority=7), dict(tag="x" * 129),
                                    dict(idempotency_key="k")])
def test_a_bad_value_in_a_jobs_fields_is_refused(one_core, fields):
    assert status(one_core.connect().call(solve=faulty_job("echo"), **fields)) == "bad_request"
