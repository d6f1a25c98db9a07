"""Jobs with several threads, and newcomers among long jobs. tests/unit/daemon has the rules."""

import time

import pytest

from faults import (LONG_MS, WITH_SEARCH, Watcher, cancel, finals, job_states, list_jobs, status)
from harness import wait_for


def send(dealer, steps, threads=1):
    return dealer.submit("search", steps, timeout_ms=LONG_MS, options={"threads": str(threads)})


def test_a_job_holds_the_cores_that_it_asks_for(start_daemon):
    daemon = start_daemon(*WITH_SEARCH, "--cores", 3, "--grace", 0)
    dealer, operator = daemon.connect(), daemon.connect()
    wide, *_ = [send(dealer, "answer 1; wait", threads) for threads in (2, 1, 1)]
    wait_for(lambda: [job.answer_count for job in list_jobs(operator)] == [1, 1, 0])
    assert job_states(operator) == ["running", "running", "waiting"]
    cancel(dealer, wide)
    wait_for(lambda: job_states(operator) == ["running"] * 2)


def test_the_settings_can_give_the_default_threads(start_daemon, tmp_path):
    (tmp_path / "search.so").symlink_to(WITH_SEARCH[1] / "search.so")
    (tmp_path / "search.conf").write_text("[options]\nthreads = 3\n")
    dealer = start_daemon("--plugins", tmp_path, "--cores", 4).connect()
    assert dealer.solve("search", "describe").result.data == b"threads=3 name="


@pytest.mark.long
@pytest.mark.parametrize("declared", [8, 1])
@pytest.mark.parametrize("narrow_jobs", [1, 4])
def test_two_clients_get_equal_cpu_when_one_runs_8_threads(start_daemon, declared, narrow_jobs):
    daemon = start_daemon(*WITH_SEARCH, "--grace", 0)
    wide, narrow = daemon.connect(), daemon.connect()
    sent = {wide: [send(wide, f"spin 8 {LONG_MS}", declared)],
            narrow: [send(narrow, f"spin 1 {LONG_MS}") for _ in range(narrow_jobs)]}
    time.sleep(5)  # the span that is measured
    cancels = {dealer: [dealer.send(cancel=dict(id=job)) for job in reversed(jobs)]
               for dealer, jobs in sent.items()}
    used = [sum(reply.result.cpu_us for reply in finals(dealer, jobs + cancels[dealer]).values())
            for dealer, jobs in sent.items()]
    print("CPU of the wide client to the narrow one's:", used[0] / used[1])
    assert 0.8 < used[0] / used[1] < 1.2


def start_crowd(daemon, count, steps):
    for _ in range(count):
        send(daemon.connect(), steps)
    operator = daemon.connect()
    wait_for(lambda: len(list_jobs(operator, limit=count)) == count)
    return operator


def test_past_the_bound_on_paused_jobs_a_quick_job_is_done_and_a_long_one_waits(start_daemon):
    daemon = start_daemon(*WITH_SEARCH, "--cores", 1, "--max-paused", 2, "--grace", 0)
    operator = start_crowd(daemon, 3, "answer 1; wait")
    wait_for(lambda: [job.answer_count for job in list_jobs(operator)] == [1, 1, 1])
    late = daemon.connect()
    job = send(late, "answer 5; wait")
    wait_for(lambda: [(each.answer_count, each.run_ms) for each in list_jobs(operator)][3:]
             == [(1, 0)], "the long job to go back")
    wait_for(lambda: job_states(operator) == ["running", "paused", "paused", "waiting"])

    assert status(daemon.connect().solve("search", "describe")) == "ok"
    assert cancel(late, job).result.data == b"5\n"
    assert Watcher(daemon).plugin("search").worker_restarts == 0


@pytest.mark.long
def test_with_200_long_jobs_a_newcomer_is_answered_within_half_a_second(start_daemon):
    daemon = start_daemon(*WITH_SEARCH, "--cores", 2, "--grace", 0)
    start_crowd(daemon, 200, f"spin 1 {LONG_MS}")
    waits = []
    for _ in range(60):
        started = time.monotonic()
        assert status(daemon.connect().solve("search", "describe")) == "ok"
        waits.append(time.monotonic() - started)
        time.sleep(0.37)  # spreads the newcomers over the crowd's auditions, and the time after
    print("the longest wait:", max(waits))
    assert max(waits) < 0.5
