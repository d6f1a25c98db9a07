"""The Python package's side of scheduling, of listing and killing jobs, and of plugin settings."""

import concurrent.futures

import pytest

from faults import Watcher, copy_faulty
from harness import PATIENCE, pb, wait_for
from python_clients import wait_until_connected
from scripted import ScriptedDaemon

import puzzled

pytest_plugins = ["python_clients"]

LONG = 10 * PATIENCE


def wait_for_progress(client, **which):
    def reported():
        return [job for job in client.list_jobs(**which).jobs if job.HasField("progress")]

    return wait_for(reported)[0]


def stop(daemon):
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0


def test_a_result_says_why_it_stopped_early(client):
    assert client.solve("faulty", "echo x").stop_reason is None
    result = client.solve("faulty", "anytime", run_timeout=0.02)
    assert (result.stopped_early, result.stop_reason) == (True, "run_timeout")


def test_jobs_are_listed_and_killed_from_another_client(connect, server):
    owner, operator = connect(server.endpoint), connect(server.endpoint)
    first = owner.submit("faulty", "anytime", tag="first ☃", priority="high", timeout=LONG)
    rest = [owner.submit("faulty", "patient", tag="rest", priority="low", timeout=LONG)
            for _ in range(3)]
    wait_for(lambda: owner.list_jobs().total == 4)
    listed = wait_for_progress(operator, tag="first ☃")
    assert (listed.plugin, listed.priority) == ("faulty", pb.PRIORITY_HIGH)
    listing = operator.list_jobs(tag="rest", limit=2)
    assert (len(listing.jobs), listing.total) == (2, 3)

    assert operator.kill(listed.number) == 1
    assert first.result().stop_reason == "cancel"
    assert (operator.kill(tag="none"), operator.kill(client=listed.client)) == (0, 3)
    for job in rest:
        with pytest.raises(puzzled.Cancelled, match="killed"):
            job.result()


def test_listing_and_killing_reach_every_endpoint(connect, server, start_daemon, faulty):
    endpoints = [server.endpoint, start_daemon(*faulty).endpoint]
    for endpoint in endpoints:
        (owner := connect(endpoint)).submit("faulty", "patient", tag="both", timeout=LONG)
        wait_for_progress(owner, tag="both")
    operator = connect(endpoints)
    assert operator.list_jobs(tag="both").total == operator.kill(tag="both") == 2
    wait_for(lambda: operator.list_jobs(tag="both").total == 0, "the jobs to end")


def test_a_stored_job_that_two_daemons_list_is_given_once():
    stored = dict(ticket="t", state=pb.JOB_STATE_RUNNING)
    listings = [dict(total=2, stored=1, jobs=[dict(number=1, state=pb.JOB_STATE_WAITING), stored]),
                dict(total=5, stored=1, jobs=[dict(stored, number=1)])]
    with ScriptedDaemon() as one, ScriptedDaemon() as other:
        with concurrent.futures.ThreadPoolExecutor() as threads, puzzled.Client(
                [one.endpoint, other.endpoint], connect_timeout=PATIENCE) as client:
            with pytest.warns(RuntimeWarning, match="partial"):
                call = threads.submit(client.list_jobs)
                for daemon, listing in zip((one, other), listings):
                    daemon.answer(daemon.expect(), list_jobs=listing, message="partial")
                listing = call.result(PATIENCE)
    assert [(job.number, job.ticket) for job in listing.jobs] == [(1, "t"), (1, "")]
    assert listing.total == 6


def test_a_job_cut_short_by_a_shutdown_finishes_on_the_other_daemon(connect, start_daemon, faulty):
    daemons = [start_daemon(*faulty, "--grace", 0) for _ in range(2)]
    client = connect([daemon.endpoint for daemon in daemons])
    job = client.submit("faulty", "anytime", timeout=LONG)
    wait_for_progress(client)
    daemons.sort(key=lambda daemon: -Watcher(daemon).plugin().running_jobs)
    stop(daemons[0])
    other = connect(daemons[1].endpoint)
    wait_for(lambda: client.ping() and other.list_jobs().total)  # an event loop runs for a call
    wait_for_progress(other)
    job.cancel()
    assert (job.result().stop_reason, job.result().attempts) == ("cancel", 2)
    assert not job.result().warnings


def test_with_no_other_daemon_it_gives_its_best_answer_and_a_warning(connect, start_daemon, faulty):
    daemon = start_daemon(*faulty, "--grace", 0)
    client = connect(daemon.endpoint, connect_timeout=0.005)
    wait_until_connected(client)
    job = client.submit("faulty", "anytime", timeout=LONG)
    wait_for_progress(client)
    stop(daemon)
    assert job.result().stop_reason == "shutdown" and "shut down" in job.result().warnings[-1]


def test_a_plugins_own_timeout_counts_even_if_it_is_set_later(connect, start_daemon, tmp_path):
    folder = copy_faulty(tmp_path / "plugins")
    daemon = start_daemon("--plugins", folder, "--timeout", 0.001)
    client = connect(daemon.endpoint)
    client.ping()
    (folder / "faulty.conf").write_text(f"timeout = {LONG}\nmemory = 3G\n")
    settings = client.reload().listing.plugins[0].settings
    assert (settings.timeout_ms, settings.memory_bytes) == (LONG * 1000, 3 << 30)
    assert client.solve("faulty", "sleep 20").text == "20"
