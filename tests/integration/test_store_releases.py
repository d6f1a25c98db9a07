"""The stores that earlier releases have left. tests/compat has one of each engine."""

import contextlib
import json
import subprocess

import pytest

from faults import WITH_FAULTY, status
from harness import BUILD, ROOT, pb, wait_for
from stores import answer_of, await_counts, detach, result_of

FLAGS = (*WITH_FAULTY, "--grace", 0, "--keep", "36500d")


def load(store, release):
    """Returns the tickets."""
    folder = ROOT / "tests" / "compat" / release
    store.load((folder / f"{store.engine}.sql").read_text())
    return json.loads((folder / "tickets.json").read_text())[store.engine]


def assert_has_the_jobs_of_1_1(dealer, tickets):
    assert answer_of(dealer, tickets["finished"]) == "finished in 1.1"
    failed = result_of(dealer, tickets["failed"])
    assert (status(failed), failed.location.line) == ("invalid_input", 2)
    assert answer_of(dealer, tickets["running"]) == "best so far\n"
    assert answer_of(dealer, tickets["waiting"]) == "waiting in 1.1"
    listed = dealer.call(list_jobs=dict(finished=True, limit=4)).list_jobs
    assert listed.total == 4
    assert [(job.ticket, status(job), job.tag) for job in listed.jobs] == [
        (tickets["finished"], "ok", ""), (tickets["failed"], "invalid_input", ""),
        (tickets["running"], "ok", "nightly"), (tickets["waiting"], "ok", "")]

    job = dict(plugin="lightsoff", puzzle=b"01\n2x\n", options={"goal": "fewest"})
    assert dealer.call(solve=job, detach=True, idempotency_key="failed").ticket == tickets["failed"]
    assert answer_of(dealer, detach(dealer, "echo new")) == "new"
    await_counts(dealer, finished=5)


def test_a_store_of_release_1_1_opens(start_daemon, store):
    tickets = load(store, "v1.1")
    daemon = start_daemon(*FLAGS, *store.flags, "--lease", 0.5)
    assert_has_the_jobs_of_1_1(daemon.connect(), tickets)


@contextlib.contextmanager
def daemon_to_kill(store):
    command = [BUILD / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*", *store.flags]
    with subprocess.Popen([*command, "--lease", "600"], stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def test_a_migration_that_is_killed_leaves_sqlite_as_it_was(start_daemon, sqlite):
    tickets = load(sqlite, "v1.1")
    # The migration gets as far as the queue, where this writes 30 MB and then counts for ever.
    sqlite.load("""PRAGMA journal_mode = WAL; CREATE TABLE ballast (bytes);
        CREATE VIEW endless AS
            WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
        CREATE TRIGGER dawdle AFTER UPDATE ON puzzled_queue BEGIN
            INSERT INTO ballast SELECT zeroblob(100000) FROM endless LIMIT 300;
            SELECT count(*) FROM endless; END""")
    log = sqlite.file.with_name("jobs.sqlite-wal")
    with daemon_to_kill(sqlite):
        wait_for(lambda: log.exists() and log.stat().st_size > 1 << 20, "it to be half written")
    assert sqlite.sql("SELECT version FROM puzzled_store") == ["1"]
    sqlite.sql("DROP TRIGGER dawdle")
    assert_has_the_jobs_of_1_1(start_daemon(*FLAGS, *sqlite.flags).connect(), tickets)


def test_a_migration_that_is_killed_leaves_postgresql_as_it_was(start_daemon, postgresql):
    tickets = load(postgresql, "v1.1")
    with postgresql.holding("CREATE TABLE puzzled_saved ()"), daemon_to_kill(postgresql):
        wait_for(lambda: postgresql.sql(
            "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
            " AND query LIKE 'CREATE TABLE puzzled_saved%'"), "its last step")
    assert postgresql.sql("SELECT version FROM puzzled_store") == ["1"]
    daemon = start_daemon(*FLAGS, *postgresql.flags, "--lease", 0.5)
    assert_has_the_jobs_of_1_1(daemon.connect(), tickets)


def test_a_daemon_of_1_1_can_commit_nothing_after_the_migration(start_daemon, postgresql):
    """Each of its transactions ends with this statement."""
    load(postgresql, "v1.1")
    renewal = ("INSERT INTO puzzled_daemons VALUES (7, 1e15, 0, 0, 0)"
               " ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until")
    postgresql.sql(renewal)
    start_daemon(*FLAGS, *postgresql.flags)
    with pytest.raises(AssertionError, match="is_stopping"):
        postgresql.sql(renewal)


def test_a_store_of_release_1_2_opens(start_daemon, store):
    tickets = load(store, "v1.2")
    dealer = start_daemon(*FLAGS, "--plugins", BUILD / "tests" / "climber", *store.flags,
                          "--lease", 0.5).connect()
    done = result_of(dealer, tickets["finished"])
    assert (done.result.data, done.plugin, done.tag, done.puzzle_name) == (
        b"3", "climber", "nightly", "three.txt")
    assert status(result_of(dealer, tickets["failed"])) == "invalid_input"
    assert answer_of(dealer, tickets["waiting"]) == "waiting in 1.2"

    assert answer_of(dealer, tickets["running"]) == "600"
    log = dealer.call(fetch=dict(ticket=tickets["running"]), want_log=True).log
    first, second = log.splitlines()
    assert first == b"from 0" and int(second.removeprefix(b"from ")) > 0
    listed = dealer.call(list_jobs=dict(finished=True, tag="nightly")).list_jobs.jobs
    assert [(job.objective, job.state) for job in listed] == [
        (3, pb.JOB_STATE_FINISHED), (600, pb.JOB_STATE_FINISHED)]
    await_counts(dealer, finished=4)
