"""What a store survives, and what it refuses. test_store_shared.py has PostgreSQL's own faults."""

import contextlib
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
import zmq

from faults import LONG_MS, WITH_FAULTY, Watcher, assert_serves, finals, refusal_of, status
from harness import BUILD, pb, wait_for
from stores import (PostgresqlServer, PostgresqlStore, answer_of, await_counts, await_progress,
                    detach, fetch, result_of, send_detached, store_stats, try_detach)

FREE_PORT = ("--bind", "tcp://127.0.0.1:*")
PAGE = 8192  # of an SQLite store


@pytest.fixture
def start(start_daemon):
    return lambda store, *flags, **options: start_daemon(
        *WITH_FAULTY, *store.flags, "--grace", 0, *flags, **options)


def test_puzzlectl_fetches_an_answer_across_a_kill(start, sqlite, tmp_path):
    first = start(sqlite)
    board = tmp_path / "big.txt"
    board.write_text(("1" * 123 + "\n") * 123)  # whose search runs until its timeout
    stored = first.ctl("solve", "lightsoff", board, "--fewest", "--detach", "--timeout", 0.5)
    assert stored.returncode == 0, stored
    first.kill()

    second = start(sqlite)
    fetched = second.ctl("fetch", stored.stdout.decode().strip(), "--wait")
    assert fetched.returncode == 0, fetched
    assert status(second.connect().check("lightsoff", board.read_text(), fetched.stdout)) == "ok"


def await_report(dealer, store, ticket):
    """A loss counts only if the store has heard that the job runs."""
    wait_for(lambda: fetch(dealer, ticket).job.number, "this daemon to take the job")
    await_progress(dealer, ticket)
    wait_for(lambda: str(pb.JOB_STATE_RUNNING) in store.sql(
        "SELECT state FROM puzzled_queue ORDER BY id LIMIT 1"), "the daemon's report")


def test_a_job_that_loses_its_daemon_five_times_fails(start, store):
    flags = "--cores", 1, "--lease", 0.5
    daemon = start(store, *flags)
    ticket, behind = (detach(daemon.connect(), each, timeout_ms=LONG_MS)
                      for each in ("patient", "echo behind"))
    store.sql("UPDATE puzzled_queue SET losses = 3")
    for _ in range(2):
        await_report(daemon.connect(), store, ticket)
        daemon.kill()
        daemon = start(store, *flags)
    reply = result_of(daemon.connect(), ticket)
    assert status(reply) == "internal" and "5 times" in reply.message
    assert "its daemon died" in reply.message
    assert answer_of(daemon.connect(), behind) == "behind"


def test_a_stop_that_ends_with_sigkill_does_not_count_against_a_job(start, sqlite):
    ticket = None
    for _ in range(6):
        daemon = start(sqlite, "--grace", 600)
        ticket = ticket or detach(daemon.connect(), "patient", timeout_ms=LONG_MS)
        await_report(daemon.connect(), sqlite, ticket)
        daemon.process.terminate()
        wait_for(lambda: "stopping" in daemon.log())
        fetch(daemon.connect(), ticket)  # which the store hears after the stop
        daemon.kill()
    assert sqlite.sql("SELECT losses FROM puzzled_queue") == ["0"]


def test_a_job_whose_worker_is_killed_from_outside_runs_again_after_a_pause(start, store):
    daemon = start(store, "--cores", 1, "--lease", 600)
    dealer = daemon.connect()
    ticket = detach(dealer, "patient", timeout_ms=LONG_MS)
    await_progress(dealer, ticket)
    for worker in daemon.workers():
        os.kill(worker, signal.SIGTERM)
    reason = wait_for(lambda: fetch(dealer, ticket).job.reason, "the job to go back")
    assert re.match(r"it runs again in 1\d\d s, since .*SIGTERM", reason)
    assert answer_of(dealer, detach(dealer, "echo meanwhile")) == "meanwhile"
    store.sql("UPDATE puzzled_queue SET not_before = 1")
    await_progress(dealer, ticket)


def test_a_job_that_is_killed_whenever_it_runs_ends_with_the_cause(start, sqlite):
    dealer = start(sqlite, "--lease", 0.5).connect()
    reply = result_of(dealer, detach(dealer, f"raise {signal.SIGKILL.value}"))
    assert status(reply) == "internal" and "5 times" in reply.message and "SIGKILL" in reply.message
    crashed = result_of(dealer, detach(dealer, "abort"))
    assert status(crashed) == "plugin_failed" and "SIGABRT" in crashed.message


def test_a_newer_schema_is_refused_untouched(start, store):
    daemon = start(store)
    dealer = daemon.connect()
    ticket = detach(dealer, "echo kept")
    daemon.close()
    store.sql("UPDATE puzzled_store SET version = 3")

    def contents():
        if store.engine == "sqlite":
            return store.file.read_bytes()
        return store.sql("TABLE puzzled_store; TABLE puzzled_daemons; TABLE puzzled_jobs")

    before = contents()
    said = refusal_of(*FREE_PORT, *store.flags, code=1)
    assert "schema has version 3" in said and "upgrade puzzled" in said
    assert contents() == before
    store.sql("UPDATE puzzled_store SET version = 2")
    assert answer_of(start(store).connect(), ticket) == "kept"


def test_a_second_daemon_on_one_file_is_refused(start, sqlite):
    dealer = start(sqlite).connect()
    ticket = detach(dealer, "echo mine")
    said = refusal_of(*FREE_PORT, *sqlite.flags, code=1)
    assert f"{sqlite.file}: another daemon is using it" in said
    assert answer_of(dealer, ticket) == "mine"
    assert sqlite.file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("damage", ["header", "cut", "tables"])
def test_a_corrupt_file_is_refused_untouched(start, sqlite, damage):
    daemon = start(sqlite)
    ticket = detach(daemon.connect(), "echo kept")
    daemon.close()
    whole = sqlite.file.read_bytes()
    damaged = {"header": b"\xff" * 100 + whole[100:], "cut": whole[:5000],
               "tables": whole[:PAGE] + b"\xff" * (len(whole) - PAGE)}[damage]
    sqlite.file.write_bytes(damaged)
    said = refusal_of(*FREE_PORT, *sqlite.flags, code=1)
    assert str(sqlite.file) in said and "restore it from a backup" in said
    assert sqlite.file.read_bytes() == damaged
    sqlite.file.write_bytes(whole)
    assert answer_of(start(sqlite).connect(), ticket) == "kept"


def test_a_damaged_page_fails_only_the_jobs_on_it(start, sqlite):
    daemon = start(sqlite)
    dealer = daemon.connect()
    tickets = {letter: detach(dealer, "echo " + letter * 6000) for letter in "abcd"}
    await_counts(dealer, finished=4)
    daemon.close()
    sqlite.sql("VACUUM")  # so that only one page has each answer
    pages = bytearray(sqlite.file.read_bytes())
    pages[pages.index(b"b" * 6000) // PAGE * PAGE] = 0xff
    sqlite.file.write_bytes(pages)

    dealer = start(sqlite).connect()
    replies = finals(dealer, [dealer.send(fetch=dict(ticket=each)) for each in tickets.values()])
    first, spoilt, *others = (replies[each] for each in sorted(replies))
    assert status(spoilt) == "busy" and "malformed" in spoilt.message
    assert [each.result.data[:1] for each in (first, *others)] == [b"a", b"c", b"d"]


def test_a_locked_file_holds_up_only_the_store(start, sqlite):
    dealer = start(sqlite).connect()
    answer_of(dealer, detach(dealer, "echo"))

    def jobs_overtake_a_submit():
        """On a slow machine the submit may be refused first, and then it takes another try."""
        stuck = send_detached(dealer, "echo late", key="late")
        for _ in range(20):
            job = dealer.submit("faulty", "echo")
            if (reply := dealer.receive()).id == stuck:
                assert (status(reply), status(dealer.reply_to(job))) == ("busy", "ok")
                return None
            assert (reply.id, status(reply)) == (job, "ok")
        return stuck

    with sqlite.open() as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        stuck = wait_for(jobs_overtake_a_submit)
    dealer.reply_to(stuck)
    assert answer_of(dealer, detach(dealer, "echo late", key="late")) == "late"


def on_small_disk(folder, first="true"):
    """A program that runs the daemon with 4 MiB at `folder`, in a mount namespace of its own."""
    wrapper = folder.with_name("on-a-small-disk")
    wrapper.write_text(f"""#!/bin/sh
        exec unshare --map-root-user --mount sh -c \\
            'mount -t tmpfs -o size=4m none "$0" && cd "$0" && {first} && exec "$@"' \\
            {folder} {BUILD}/bin/puzzled "$@"
    """)
    wrapper.chmod(0o755)
    if subprocess.run([wrapper, "--version"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    return wrapper


def test_a_daemon_starts_on_a_full_disk(start, sqlite):
    daemon = start(sqlite, "--lease", 1,
                   program=on_small_disk(sqlite.file.parent, "fallocate -l 4M filler"))
    dealer = daemon.connect()
    assert_serves(dealer)
    refused = try_detach(dealer, "echo")
    assert status(refused) == "busy" and "disk is full" in refused.message
    Path(f"/proc/{daemon.pid}/cwd/filler").unlink()
    assert answer_of(dealer, detach(dealer, "echo at last")) == "at last"


def test_a_full_disk_loses_nothing(start, sqlite, tmp_path):
    daemon = start(sqlite, "--cores", 1, "--lease", 1, program=on_small_disk(sqlite.file.parent))
    dealer, gate = daemon.connect(), tmp_path / "gate"
    done = detach(dealer, "echo early")
    running, waiting = detach(dealer, f"await {gate}"), detach(dealer, "bytes 500000")
    await_progress(dealer, running)

    filler = Path(f"/proc/{daemon.pid}/cwd/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(4 << 20))
    refused = try_detach(dealer, "echo " + "x" * 100_000)
    assert status(refused) == "busy" and "disk is full" in refused.message
    gate.touch()
    watcher = Watcher(daemon)
    wait_for(lambda: watcher.ended()["ok"] >= 2, "the job to end")
    assert answer_of(dealer, done) == "early"
    assert status(fetch(dealer, waiting)) == "unfinished"
    assert_serves(dealer)

    gate.unlink()  # so that it cannot end a second time
    filler.unlink()
    assert answer_of(dealer, running) == str(gate)
    assert answer_of(dealer, waiting) == "x" * 500_000
    await_counts(dealer, finished=3)
    assert "disk is full" in daemon.log()


@pytest.mark.long
def test_a_full_disk_loses_nothing_on_postgresql(start, tmp_path):
    """While only its tables cannot grow, PostgreSQL fails what needs room. Once its write-ahead
    log cannot, it stops."""
    with contextlib.closing(PostgresqlServer()) as server, server.on_small_disk() as disk:
        store = PostgresqlStore(server)
        daemon = start(store, "--cores", 1, "--lease", 4)
        dealer, gate = daemon.connect(), tmp_path / "gate"
        done, large = detach(dealer, "echo early"), os.urandom(200_000).hex()
        running = detach(dealer, f"await {gate}", timeout_ms=LONG_MS)
        waiting = detach(dealer, f"echo {large}")
        await_progress(dealer, running)

        filled = subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k", "count=30k"],
                                capture_output=True, text=True, **server.user)
        assert "No space" in filled.stderr
        gate.touch()
        assert (answer_of(dealer, done), answer_of(dealer, running)) == ("early", str(gate))
        for size in [1900, 50_000] * 100:  # which go to two of its files
            refused = try_detach(dealer, f"echo {large[:size]}")
            assert refused.ticket or "No space left on device" in refused.message
        assert status(refused) == "busy" and status(fetch(dealer, waiting)) == "unfinished"
        assert "No space left on device" in daemon.log()

        subprocess.run(store.psql, input=b"SELECT pg_switch_wal()", capture_output=True)
        wait_for(lambda: not store_stats(dealer).reachable, "PostgreSQL to stop")
        assert "PANIC" in server.log()
        assert "the store cannot be reached" in try_detach(dealer, "echo").message
        assert_serves(dealer)

        server.crash()
        (disk / "filler").unlink()
        server.start()
        assert [answer_of(dealer, each) for each in (done, running, waiting)] == [
            "early", str(gate), large]
        wait_for(lambda: store.sql("SELECT count(*) FROM puzzled_queue") == ["0"])
        daemon.close()


class Submitter:
    """Stores numbered jobs as a library would: what has no ticket yet is sent again."""

    def __init__(self, count, sleep_ms=0):
        self.count, self.sleep_ms = count, sleep_ms
        self.tickets = {}

    def command(self, number):
        return f"sleep {self.sleep_ms} {number}" if self.sleep_ms else f"echo {number}"

    def send(self, dealer, upto):
        """Returns the number of each request."""
        numbers = [number for number in range(upto) if number not in self.tickets]
        numbers += list(self.tickets)[-10:]  # as if their replies had been lost
        return {send_detached(dealer, self.command(n), key=str(n)): n for n in numbers}

    def collect(self, dealer, sent, until=float("inf")):
        while sent and (left := until - time.monotonic()) > 0:
            if not dealer.socket.poll(min(left, 60) * 1000, zmq.POLLIN):
                assert left < 60, "no reply"
            elif (reply := dealer.receive()).id in sent:
                number = sent.pop(reply.id)
                assert status(reply) in ("ok", "busy"), reply
                if reply.ticket:
                    assert self.tickets.setdefault(number, reply.ticket) == reply.ticket

    def store(self, dealer, upto):
        wait_for(lambda: self.collect(dealer, self.send(dealer, upto)) or len(self.tickets) >= upto)

    def verify(self, dealer, store):
        self.store(dealer, self.count)
        for number, ticket in self.tickets.items():
            assert answer_of(dealer, ticket) == self.command(number).partition(" ")[2]
        await_counts(dealer, finished=self.count)
        assert store.sql("SELECT count(*), count(reply), (SELECT count(*) FROM puzzled_queue)"
                         " FROM puzzled_jobs") == [f"{self.count}|{self.count}|0"]
        weight, = store.sql("SELECT sum(length(reply) + 256) FROM puzzled_jobs")
        assert store_stats(dealer).bytes == int(weight)


@pytest.mark.parametrize("count, kills, sleep_ms", [
    (1000, 2, 0), pytest.param(10_000, 50, 0, marks=pytest.mark.long),
    pytest.param(10_000, 50, 1, marks=pytest.mark.long)])
def test_jobs_go_through_kills_on_sqlite(start, sqlite, count, kills, sleep_ms):
    """No job runs through five kills in a row."""
    chance, jobs = random.Random(16), Submitter(count, sleep_ms)
    unfinished = []
    for kill in range(kills):
        daemon = start(sqlite)
        dealer = daemon.connect()
        jobs.store(dealer, count * kill // kills)
        sent = jobs.send(dealer, count * (kill + 1) // kills)
        moment = time.monotonic() + chance.uniform(0, 0.02 + 0.2 * sleep_ms)
        jobs.collect(dealer, sent, moment)
        time.sleep(max(moment - time.monotonic(), 0))
        daemon.kill()
        dealer.close()
        unfinished.append(len(sent) + int(sqlite.sql("SELECT count(*) FROM puzzled_queue")[0]))
    jobs.verify(start(sqlite).connect(), sqlite)
    print(f"\n{count} jobs; {sum(map(bool, unfinished))} of {kills} kills met unfinished ones")


@pytest.mark.parametrize("count", [600, pytest.param(10_000, marks=pytest.mark.long)])
def test_jobs_go_through_lost_daemons_and_a_restart_on_postgresql(start, start_daemon, postgresql,
                                                                  count):
    jobs, lease = Submitter(count, sleep_ms=1), ("--lease", 1)
    killed, frozen = start(postgresql, *lease), start(postgresql, *lease)
    lacking = start_daemon(*postgresql.flags, *lease)
    front = lacking.connect()

    jobs.store(killed.connect(), count // 4)
    jobs.send(killed.connect(), count // 2)
    killed.kill()
    jobs.store(frozen.connect(), count // 2)
    jobs.send(frozen.connect(), count * 3 // 4)
    os.kill(frozen.pid, signal.SIGSTOP)
    try:
        wait_for(lambda: postgresql.sql("SELECT count(*) FROM puzzled_daemons") == ["1"],
                 "both leases to run out")
        jobs.store(front, count * 7 // 8)
        stats = store_stats(front)
        assert stats.waiting_jobs >= count // 8 and stats.running_jobs == 0
    finally:
        os.kill(frozen.pid, signal.SIGCONT)
    sent = jobs.send(front, count)
    postgresql.server.crash()
    postgresql.server.start()
    jobs.collect(front, sent)
    jobs.verify(front, postgresql)
    print(f"\n{count} jobs;", *(line.partition(" ")[2] for line in lacking.log().splitlines()
                                if " store" in line), sep="\n")
