"""Seeing and ending the jobs of any connection."""

import json
import os

import pytest

from faults import (
    LOG_LINE, LONG_MS, WITH_FAULTY, Watcher, curve, faulty_job, finals, list_jobs, next_final,
    refusal_of, status,
)
from harness import pb, wait_for

NASTY_TAG = 'a"b\\\n\x1b[2J%s%n client="x" é'


@pytest.fixture
def two_cores(start_daemon):
    return start_daemon(*WITH_FAULTY, "--cores", 2, "--grace", 0)


def send_jobs(dealer, count, command="patient", **fields):
    """Returns their ids, once the daemon has them."""
    ids = [dealer.send(solve=faulty_job(command, timeout_ms=LONG_MS), **fields)
           for _ in range(count)]
    dealer.call(ping={})
    return ids


def kill(dealer, **which):
    reply = dealer.call(kill=which)
    assert status(reply) == "ok", reply
    return reply.kill.count


def test_the_listing_has_running_jobs_first_with_their_progress(two_cores):
    owner, operator = two_cores.connect(), two_cores.connect()
    send_jobs(owner, 2, tag="first")
    send_jobs(owner, 150, tag="spare", priority=pb.PRIORITY_LOW)
    wait_for(lambda: all(job.progress.note for job in list_jobs(operator)[:2]), "progress")

    listing = operator.call(list_jobs={}).list_jobs
    assert (len(listing.jobs), listing.total) == (100, 152)
    assert [job.number for job in listing.jobs] == list(range(1, 101))
    running, waiting = listing.jobs[1], listing.jobs[2]
    assert (running.plugin, running.state, running.tag) == ("faulty", pb.JOB_STATE_RUNNING, "first")
    assert running.client.startswith("127.0.0.1:") and running.run_ms <= running.age_ms
    assert (waiting.state, waiting.priority) == (pb.JOB_STATE_WAITING, pb.PRIORITY_LOW)
    assert waiting.run_ms == 0 and not waiting.HasField("progress")
    assert len(list_jobs(operator, tag="spare", limit=1000)) == 150


def test_an_operator_finds_the_busy_client_and_ends_its_jobs_with_two_commands(two_cores):
    hog, bystander = two_cores.connect(), two_cores.connect()
    jobs = send_jobs(hog, 5)
    send_jobs(bystander, 1, priority=pb.PRIORITY_LOW)

    busiest = json.loads(two_cores.ctl("jobs", "--json").stdout)["jobs"][0]["client"]
    assert two_cores.ctl("kill", "--client", busiest).returncode == 0
    for reply in finals(hog, jobs).values():
        assert status(reply) == "cancelled" and "was killed" in reply.message
    assert [job.number for job in list_jobs(hog)] == [6]
    assert Watcher(two_cores).all().killed_jobs == 5


def test_a_kill_meets_every_condition_that_it_names(two_cores):
    owner, operator = two_cores.connect(), two_cores.connect()
    for tag in "aabbc":
        send_jobs(owner, 1, tag=tag)
    assert kill(operator, numbers=[5, 99, 3], tag="b") == 1
    assert kill(operator, client="127.0.0") == kill(operator, tag="d") == 0
    assert kill(operator, tag="a") == 2
    wait_for(lambda: [job.number for job in list_jobs(operator)] == [4, 5], "the others to be left")
    assert kill(operator, client="127.0.0.1") == 2
    assert status(operator.call(kill={})) == "bad_request"
    assert status(operator.call(kill=dict(client="127.0.0.1"), tag="a")) == "bad_request"


def test_a_killed_job_that_has_an_answer_gives_it_and_says_so(two_cores):
    owner, operator = two_cores.connect(), two_cores.connect()
    send_jobs(owner, 1, "anytime")
    wait_for(lambda: list_jobs(operator)[0].progress.note, "it to run")
    kill(operator, numbers=[1])
    reply = next_final(owner)
    assert reply.result.stop_reason == pb.STOP_REASON_CANCEL and "was killed" in reply.message


def test_a_key_sees_and_kills_only_its_own_jobs_unless_it_is_an_admin(start_locked, keys):
    daemon = start_locked("--admin", "bob", "--grace", 0)
    alice, alice_again, bob = (daemon.connect(**curve(keys, name))
                               for name in ("alice", "alice", "bob"))
    send_jobs(alice, 2, tag="t")
    send_jobs(bob, 1, tag="t")
    assert {job.client for job in list_jobs(alice_again)} == {"alice"}
    assert alice_again.call(list_jobs=dict(client="bob")).list_jobs.total == 0
    assert kill(alice_again, numbers=[3]) == kill(alice_again, client="bob") == 0
    assert kill(alice_again, numbers=[1]) == 1
    assert {job.client for job in list_jobs(bob)} == {"alice", "bob"}
    assert kill(bob, numbers=[2]) == 1


def test_an_admin_needs_keys():
    assert "--admin needs --key" in refusal_of("--admin", "bob")


def test_a_client_over_ipc_is_named_by_its_process(start_daemon, tmp_path):
    dealer = start_daemon(*WITH_FAULTY, "--bind", f"ipc://{tmp_path}/s", "--grace", 0).connect()
    send_jobs(dealer, 1)
    assert list_jobs(dealer)[0].client == f"pid:{os.getpid()}"


def test_a_tag_is_inert_in_the_log_and_the_listing(two_cores):
    owner = two_cores.connect()
    jobs = send_jobs(owner, 1, tag=NASTY_TAG)
    assert json.loads(two_cores.ctl("jobs", "--json").stdout)["jobs"][0]["tag"] == NASTY_TAG
    table = two_cores.ctl("jobs").stdout
    assert table.count(b"\n") == 2 and b"\x1b" not in table
    assert two_cores.ctl("kill", "--tag", NASTY_TAG).returncode == 0
    finals(owner, jobs)
    two_cores.close()
    assert all(LOG_LINE.fullmatch(line) for line in two_cores.log().splitlines())
    assert two_cores.log().count(' client="') == 1


def test_a_jobs_line_in_the_json_log_has_its_number_client_tag_and_times(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--log-format", "json")
    dealer = daemon.connect()
    dealer.solve("faulty", "echo")
    dealer.call(solve=faulty_job("patient"), tag=NASTY_TAG, run_timeout_ms=30)
    daemon.close()
    (line,) = [line for line in map(json.loads, daemon.log().splitlines()) if "job" in line]
    assert (line["job"], line["plugin"], line["status"]) == (2, "faulty", "timeout")
    assert line["tag"] == NASTY_TAG and line["client"].startswith("127.0.0.1:")
    assert line["age_ms"] >= line["run_ms"] >= 30


def test_the_lines_of_failed_jobs_are_throttled_and_do_not_hide_a_crash(two_cores):
    dealer = two_cores.connect()
    bad = dict(solve=dict(plugin="faulty"), puzzles=[b"nonsense"] * 4000 + [b"exit 3"])
    assert len(dealer.call(batch=bad).batch.items) == 4001
    two_cores.close()
    assert "the rest are left out" in two_cores.log() and "plugin_failed" in two_cores.log()
    assert two_cores.log().count("invalid_input") < 4000
