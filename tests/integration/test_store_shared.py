"""Several daemons on one PostgreSQL, and what becomes of its password."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from faults import BOARD, LONG_MS, WITH_FAULTY, assert_serves, refusal_of, status
from harness import PATIENCE, pb, wait_for
from stores import (PASSWORD, answer_of, await_counts, await_progress, detach, detach_all, fetch,
                    insist, result_of, store_stats, try_detach)

import puzzled  # harness has put the build tree on the path

PATIENT_LEASE = ("--lease", 600)


@pytest.fixture
def start(start_daemon, postgresql):
    """Without WITH_FAULTY among its flags, a daemon only stores faulty's jobs."""
    return lambda *flags: start_daemon(*postgresql.flags, "--grace", 0, "--cores", 1, *flags)


def test_any_daemon_takes_a_job_and_answers_for_it(start):
    front = start(*PATIENT_LEASE).connect()
    stored = try_detach(front, "echo from afar")
    assert status(stored) == "ok" and "lacks the plugin" in stored.message
    waiting = front.send(fetch=dict(ticket=stored.ticket, wait_ms=LONG_MS))
    await_counts(front, waiting=1)

    back = start(*WITH_FAULTY, *PATIENT_LEASE).connect()
    assert front.reply_to(waiting).result.data == b"from afar"
    assert front.call(ping={}).ping.store_id == back.call(ping={}).ping.store_id != ""
    same = detach(front, "echo once", key="same")
    assert same == detach(back, "echo once", key="same") and answer_of(front, same) == "once"

    ticket = detach(front, "anytime", tag="far", timeout_ms=LONG_MS)
    info = await_progress(front, ticket)
    assert (info.state, info.number, info.tag) == (pb.JOB_STATE_RUNNING, 0, "far")
    for dealer in front, back:
        assert [job.ticket for job in dealer.call(list_jobs={}).list_jobs.jobs] == [ticket]
    assert front.call(kill=dict(tickets=[ticket])).kill.count == 1
    assert result_of(front, ticket).result.stop_reason == pb.STOP_REASON_CANCEL


def test_a_daemon_claims_slow_jobs_only_for_its_free_cores(start):
    first = start(*WITH_FAULTY, *PATIENT_LEASE).connect()
    # Quick jobs come first, so that slow ones are fetched ahead and must be given back.
    tickets = detach_all(first, ["echo"] * 200 + ["patient"] * 5, timeout_ms=LONG_MS)
    await_counts(first, waiting=4, running=1, finished=200)
    second = start(*WITH_FAULTY, *PATIENT_LEASE).connect()
    await_counts(second, waiting=3, running=2, finished=200)
    wait_for(lambda: sum(fetch(second, each).job.number > 0 for each in tickets[200:]) == 1)


def test_clients_count_a_job_once_however_many_daemons_list_it(start):
    first, second = (start(*WITH_FAULTY, *PATIENT_LEASE) for _ in range(2))
    dealer = first.connect()
    tickets = detach_all(dealer, ["deaf"] * 6, tag="shared", timeout_ms=LONG_MS)
    await_counts(dealer, waiting=4, running=2)
    for ticket in tickets[:2]:
        await_progress(dealer, ticket)
    both = "--endpoint", second.endpoint

    jobs = json.loads(first.ctl("jobs", "--json", *both).stdout)["jobs"]
    assert sorted(job["ticket"] for job in jobs) == sorted(tickets)
    assert [job["endpoint"] for job in jobs if job["number"]] == [first.endpoint, second.endpoint]
    assert b"these are 3 of 6 jobs" in first.ctl("jobs", "--limit", 3, *both).stderr
    with puzzled.Client([first.endpoint, second.endpoint], connect_timeout=PATIENCE) as client:
        listing = client.list_jobs(limit=3)
        assert (len(listing.jobs), listing.total) == (3, 6)
    assert first.ctl("kill", "--tag", "shared", *both).stdout == b"killed 6 jobs\n"


def test_a_kill_holds_no_job_while_it_waits_for_another(start, postgresql):
    """Otherwise it would deadlock with a daemon that is recording results."""
    dealer = start(*PATIENT_LEASE).connect()
    detach_all(dealer, ["echo"] * 3, tag="all")
    with postgresql.holding("SELECT FROM puzzled_queue WHERE id = 2 FOR UPDATE"):
        kill = dealer.send(kill=dict(tag="all"))
        wait_for(lambda: postgresql.sql("SELECT id FROM puzzled_queue") == ["2"], "the others")
    assert dealer.reply_to(kill).kill.count == 3
    await_counts(dealer, finished=3)


def test_a_new_daemon_gives_the_others_a_lease_to_come_back(start, postgresql):
    """It may be the first to reach a database that has been down."""
    absent = start(*WITH_FAULTY)
    ticket = detach(absent.connect(), "patient", timeout_ms=LONG_MS)
    await_progress(absent.connect(), ticket)
    absent.kill()
    postgresql.sql("UPDATE puzzled_daemons SET lease_until = 0")
    dealer = start(*WITH_FAULTY, *PATIENT_LEASE).connect()
    answer_of(dealer, detach(dealer, "echo"))
    assert postgresql.sql("SELECT losses FROM puzzled_queue") == ["0"]


def test_a_connection_that_breaks_at_once_is_made_again_only_at_ticks(start, postgresql):
    start("--lease", 0.5)  # which has 8 ticks a second
    began = time.monotonic()
    postgresql.sql("""
        CREATE SEQUENCE breaks;
        CREATE FUNCTION break() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
            PERFORM nextval(''breaks''), pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
        CREATE TRIGGER break BEFORE INSERT ON puzzled_daemons
            FOR EACH ROW EXECUTE FUNCTION break()""")
    breaks = wait_for(lambda: postgresql.sql("SELECT last_value FROM breaks WHERE last_value > 5"))
    assert int(breaks[0]) <= 2 + 8 * (time.monotonic() - began)


def test_failures_that_all_differ_do_not_flood_the_log(start, postgresql):
    daemon = start()
    dealer = daemon.connect()
    detach(dealer, "echo")
    postgresql.sql("ALTER TABLE puzzled_queue"
                   " ADD CHECK (CAST(encode(tag, 'escape') AS integer) > 0) NOT VALID")
    messages = {try_detach(dealer, "echo", tag=f"tag {number}").message for number in range(30)}
    assert len(messages) == 30
    daemon.close()
    assert 1 <= daemon.log().count("the store failed") < 10


def test_a_frozen_daemon_loses_its_job_and_cannot_end_it(start, tmp_path):
    gate = tmp_path / "gate"
    frozen = start(*WITH_FAULTY, "--lease", 0.5)
    dealer = frozen.connect()
    ticket = detach(dealer, f"await {gate}", timeout_ms=LONG_MS)
    await_progress(dealer, ticket)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        other = start(*WITH_FAULTY, "--lease", 0.5).connect()
        wait_for(lambda: fetch(other, ticket).job.number, "the other daemon to take the job")
        gate.touch()
        first = result_of(other, ticket).result
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert answer_of(dealer, detach(dealer, "echo back")) == "back"
    assert result_of(dealer, ticket).result == first
    await_counts(dealer, finished=2)


def test_a_daemon_stops_a_job_that_has_gone_to_another(start):
    frozen = start(*WITH_FAULTY, "--lease", 0.5)
    dealer = frozen.connect()
    ticket = detach(dealer, "anytime", timeout_ms=LONG_MS)
    await_progress(dealer, ticket)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        other = start(*WITH_FAULTY, "--lease", 0.5).connect()
        wait_for(lambda: fetch(other, ticket).job.number, "the other daemon to take the job")
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    wait_for(lambda: fetch(dealer, ticket).job.number == 0, "the first daemon to let go")
    assert status(fetch(dealer, ticket)) == "unfinished"


def test_daemons_ride_out_a_restart_of_the_database(start, postgresql, tmp_path):
    gate = tmp_path / "gate"
    daemon = start(*WITH_FAULTY, "--cores", 2)
    dealer = daemon.connect()
    ticket = detach(dealer, f"await {gate}", timeout_ms=LONG_MS)
    await_progress(dealer, ticket)
    postgresql.server.crash()
    try:
        wait_for(lambda: not store_stats(dealer).reachable, "the daemon to notice")
        for reply in (try_detach(dealer, "echo"), dealer.call(fetch=dict(ticket=ticket)),
                      dealer.call(kill=dict(tag="none"))):
            assert (status(reply), reply.ticket) == ("busy", "")
            assert "the store cannot be reached" in reply.message
        listing = dealer.call(list_jobs={})
        assert [job.ticket for job in listing.list_jobs.jobs] == [ticket]
        assert "only the jobs in this daemon" in listing.message
        assert_serves(dealer)
        gate.touch()
        wait_for(lambda: dealer.call(list_jobs={}).list_jobs.total == 0, "the job to end")
        gate.unlink()  # so that it cannot end a second time

        late = start()
        newcomer = late.connect()
        assert "Connection refused" in late.log()
        assert newcomer.call(ping={}).ping.store_id == ""
        assert status(newcomer.call(fetch=dict(ticket=ticket))) == "busy"
    finally:
        postgresql.server.start()
    assert answer_of(newcomer, ticket) == str(gate)
    assert store_stats(dealer).errors > 0


def test_a_hung_database_holds_up_neither_jobs_nor_a_shutdown(start, postgresql):
    daemon, leaving = start(*WITH_FAULTY, "--lease", 2), start("--lease", 2)
    dealer, other = daemon.connect(), daemon.connect()
    for each in dealer, leaving.connect():
        answer_of(each, detach(each, "echo"))
    with postgresql.frozen():
        stuck = dealer.send(solve=dict(plugin="lightsoff", puzzle=BOARD), detach=True,
                            idempotency_key="stuck")
        for _ in range(50):
            assert_serves(other)
        reply = dealer.reply_to(stuck)
        assert status(reply) == "busy" and "has not answered" in reply.message
        assert not store_stats(other).reachable
        leaving.close()
    resent = insist(lambda: dealer.call(solve=dict(plugin="lightsoff", puzzle=BOARD), detach=True,
                                        idempotency_key="stuck"))
    assert status(result_of(dealer, resent.ticket)) == "ok"
    await_counts(dealer, finished=3)


@pytest.mark.long
def test_the_database_may_take_longer_over_a_large_job(start, postgresql):
    dealer = start("--lease", 6).connect()  # so that a small job may take 2 s
    detach(dealer, "echo")
    postgresql.sql("""
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_sleep(2.5); RETURN NEW; END';
        CREATE TRIGGER dawdle BEFORE INSERT ON puzzled_jobs
            FOR EACH ROW EXECUTE FUNCTION dawdle()""")
    assert status(try_detach(dealer, "echo " + "x" * (100 << 20))) == "ok"
    assert "has not answered for 2 s" in try_detach(dealer, "echo").message


def test_a_running_daemon_leaves_a_store_that_a_later_release_has_migrated(start, postgresql):
    dealer = start(*WITH_FAULTY, "--lease", 1).connect()
    ticket = detach(dealer, "echo kept")
    postgresql.sql("UPDATE puzzled_store SET version = 3")
    wait_for(lambda: "schema has version 3" in dealer.call(fetch=dict(ticket=ticket)).message)
    assert status(try_detach(dealer, "echo")) == "busy"
    assert_serves(dealer)
    postgresql.sql("UPDATE puzzled_store SET version = 2")
    assert answer_of(dealer, ticket) == "kept"


def visible_in_proc(pid):
    """What a process of the same user can read. That excludes a daemon's environment."""
    names = ["cmdline", "environ"] if os.access(f"/proc/{pid}/environ", os.R_OK) else ["cmdline"]
    return b"".join(Path(f"/proc/{pid}/{name}").read_bytes() for name in names)


@pytest.mark.parametrize("given", ["in the URL", "as a parameter", "in PGPASSWORD"])
def test_the_password_reaches_only_the_database(start_daemon, postgresql, given):
    bare = postgresql.url.replace(f":{PASSWORD}@", "@")
    url = {"in the URL": postgresql.url, "as a parameter": f"{bare}&password={PASSWORD}"}.get(given)
    variables = {"PUZZLED_FLAGS": f"--store {url}"} if url else {"PGPASSWORD": PASSWORD}
    daemon = start_daemon(*WITH_FAULTY, f"--store={url or bare}", "--log-level", "debug",
                          env={**os.environ, **variables, "PUZZLED_TEST_OTHER": "kept"})
    dealer = daemon.connect()
    worker = answer_of(dealer, detach(dealer, "pid"))
    assert b"PUZZLED_TEST_OTHER=kept" in visible_in_proc(worker)
    seen = [visible_in_proc(daemon.pid), visible_in_proc(worker), daemon.log().encode()]
    seen += [dealer.call(**{call: {}}).SerializeToString()
             for call in ("ping", "stats", "list_jobs", "list_plugins")]
    assert not [each for each in seen if PASSWORD.encode() in each]


def test_no_error_quotes_the_password(start_daemon, postgresql):
    daemon = start_daemon("--store", postgresql.url.replace(PASSWORD, "mistyped"))
    reply = try_detach(daemon.connect(), "echo")
    assert status(reply) == "busy" and "password authentication failed" in reply.message
    assert "mistyped" not in reply.message + daemon.log()

    for password in "one@secret", "one/secret", "one%secret":
        said = refusal_of("--store", postgresql.url.replace(PASSWORD, password))
        assert "write @ as %40" in said and "secret" not in said
    said = refusal_of("--store", "host=127.0.0.1 password=secret")
    assert "expected postgresql://" in said and "secret" not in said
