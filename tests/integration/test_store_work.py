"""A stored job keeps its work. tests/plugins/climber.c is the search that these tests run."""

import os
import re
import signal
import time

import pytest

from faults import LONG_MS, MIB, WITH_FAULTY, WITH_SEARCH, status
from harness import BUILD, pb, wait_for
from stores import answer_of, await_counts, detach, fetch, insist, result_of, store_stats
from variants import put

ENDLESS = 10**9
ANSWER, CHECKPOINT, LOG = range(3)  # the parts in puzzled_saved
CLIMBER = (BUILD / "tests" / "climber" / "climber.so").read_bytes()


@pytest.fixture
def start(start_daemon, tmp_path):
    def with_climber(store, *flags, version="ONE", interval=600):
        folder = tmp_path / f"{version}-{interval}"
        if not folder.exists():
            put(folder / "climber.so", CLIMBER.replace(b"N-ONE", b"N-" + version.encode()))
            put(folder / "climber.conf", f"checkpoint_interval = {interval}\n".encode())
        return start_daemon("--plugins", folder, *WITH_FAULTY, *store.flags, "--grace", 0,
                            "--lease", 0.5, *flags)

    return with_climber


def climb(dealer, goal=ENDLESS, step_us=1000, checkpoint=8, answer=0, **fields):
    return detach(dealer, f"{goal} {step_us} {checkpoint} {answer}", plugin="climber", **fields)


def peek(dealer, ticket, **fields):
    return insist(lambda: dealer.call(fetch=dict(ticket=ticket, **fields), want_answers=True,
                                      want_log=True))


def await_step(dealer, ticket, least):
    """The first stored answer that has come so far."""
    return wait_for(lambda: (best := peek(dealer, ticket).best).objective >= least and best)


def starts(dealer, ticket, count):
    """The step at which each of so many runs began."""
    def found():
        steps = re.findall(rb"from (-?\d+)\n", peek(dealer, ticket).log)
        return len(steps) >= count and [int(step) for step in steps]

    return wait_for(found, f"run {count}")


def await_checkpoint(store):
    """Returns how long the job had run when it saved it."""
    return int(wait_for(lambda: store.sql(
        f"SELECT mark FROM puzzled_saved WHERE part = {CHECKPOINT} AND start = 0"))[0])


def kill(dealer, ticket):
    assert insist(lambda: dealer.call(kill=dict(tickets=[ticket]))).kill.count == 1
    return result_of(dealer, ticket)


def test_a_fetch_gives_the_best_answer_and_the_log_so_far(start, store):
    dealer = start(store).connect()
    ticket = climb(dealer, tag="up")
    first = peek(dealer, ticket, wait_ms=LONG_MS)
    assert (status(first), first.plugin, first.tag) == ("unfinished", "climber", "up")
    await_step(dealer, ticket, 1)
    seen = peek(dealer, ticket)
    assert (seen.log, seen.log_end) == (b"from 0\n", 7)
    assert int(seen.best.data) == seen.best.objective == seen.job.answer_count

    later = peek(dealer, ticket, wait_ms=LONG_MS, after_answer=seen.job.answer_count, after_log=7)
    assert later.best.objective > seen.best.objective and (later.log, later.log_end) == (b"", 7)
    known = peek(dealer, ticket, after_answer=ENDLESS, after_log=5)
    assert not known.HasField("best") and known.log == b"0\n"
    plain = fetch(dealer, ticket)
    assert not plain.HasField("best") and not plain.log

    ended = kill(dealer, ticket)
    assert ended.result.objective >= later.best.objective and not ended.log
    assert peek(dealer, ticket).log == b"from 0\n"
    assert store.sql("SELECT part FROM puzzled_saved") == [str(LOG)]


def test_a_stop_saves_a_checkpoint_at_once_from_which_the_job_goes_on(start, store):
    daemon = start(store, "--grace", 600)
    ticket = climb(daemon.connect(), checkpoint=5 * MIB)
    await_step(daemon.connect(), ticket, 10)
    daemon.close()
    reached, = store.sql("SELECT answer_count FROM puzzled_queue")
    ran_ms = await_checkpoint(store)

    dealer = start(store).connect()
    assert 10 <= starts(dealer, ticket, 2)[1] <= int(reached)
    assert fetch(dealer, ticket).job.run_ms >= ran_ms >= 9
    result = kill(dealer, ticket).result
    assert result.objective >= int(reached) and result.solve_us >= ran_ms * 1000
    await_counts(dealer, finished=1)
    weight, = store.sql("SELECT length(reply) + 256 + size FROM puzzled_jobs, puzzled_saved")
    assert store_stats(dealer).bytes == int(weight)


def test_a_new_checkpoint_forgives_the_losses_before_it(start, store):
    ticket, marks = None, [0]
    for _ in range(2):
        daemon = start(store, interval=0.05)
        dealer = daemon.connect()
        ticket = ticket or climb(dealer)
        marks.append(wait_for(lambda: (mark := await_checkpoint(store)) > marks[-1] and mark))
        daemon.kill()
        marks[-1] = await_checkpoint(store)
        assert store.sql("SELECT losses FROM puzzled_queue") == ["0"]
    first, second, third = starts(start(store).connect(), ticket, 3)
    assert 0 == first < second < third


def test_the_time_up_to_a_checkpoint_counts_towards_the_timeout(start, sqlite):
    daemon = start(sqlite)
    ticket = climb(daemon.connect(), timeout_ms=LONG_MS)
    await_step(daemon.connect(), ticket, 1)
    daemon.close()
    sqlite.sql(f"UPDATE puzzled_saved SET mark = {LONG_MS - 50} WHERE part = {CHECKPOINT}")
    result = result_of(start(sqlite).connect(), ticket).result
    assert result.stop_reason == pb.STOP_REASON_DEADLINE and result.solve_us >= LONG_MS * 1000


@pytest.mark.parametrize("checkpoint, version", [(0, "ONE"), (8, "TWO")])
def test_a_job_that_starts_afresh_keeps_its_best_answer(start, sqlite, checkpoint, version):
    """It saves no checkpoint, or another version of the plugin has saved it."""
    daemon = start(sqlite, "--grace", 600 if checkpoint else 0)
    ticket = climb(daemon.connect(), checkpoint=checkpoint, step_us=0)
    await_step(daemon.connect(), ticket, 2000)
    daemon.close()
    best, = sqlite.sql("SELECT answer_count FROM puzzled_queue")
    assert (str(CHECKPOINT) in sqlite.sql("SELECT part FROM puzzled_saved")) == bool(checkpoint)
    # The next run is too slow to catch up.
    slow = pb.Request(solve=dict(plugin="climber", puzzle=b"%d 99999 %d 0" % (ENDLESS, checkpoint)))
    sqlite.sql(f"UPDATE puzzled_jobs SET request = x'{slow.SerializeToString().hex()}'")
    sqlite.sql(f"UPDATE puzzled_queue SET size = {slow.ByteSize()}")

    dealer = start(sqlite, version=version).connect()
    assert starts(dealer, ticket, 2) == [0, 0]
    assert peek(dealer, ticket).best.data == kill(dealer, ticket).result.data == best.encode()


def test_a_job_that_starts_afresh_is_not_stalled_while_it_catches_up(start, sqlite):
    daemon = start(sqlite)
    ticket = climb(daemon.connect(), goal=300, step_us=10_000, checkpoint=0, stop_stalled_ms=1000)
    await_step(daemon.connect(), ticket, 150)
    daemon.close()
    result = result_of(start(sqlite).connect(), ticket).result
    assert (result.data, result.stopped_early) == (b"300", False)


def test_an_answer_that_a_job_gives_only_when_it_is_stopped_is_kept(start, sqlite):
    daemon = start(sqlite)
    ticket = detach(daemon.connect(), "anytime")
    wait_for(lambda: fetch(daemon.connect(), ticket).job.run_ms > 0)
    daemon.close()
    assert peek(start(sqlite).connect(), ticket).best.data


def test_a_job_that_is_killed_while_it_waits_gives_its_best_answer(start, start_daemon, store):
    daemon = start(store)
    ticket = climb(daemon.connect())
    await_step(daemon.connect(), ticket, 3)
    daemon.close()
    dealer = start_daemon(*store.flags).connect()
    waiting = peek(dealer, ticket)
    assert "needs a daemon on which climber serves" in waiting.job.reason
    reply = kill(dealer, ticket)
    assert (status(reply), reply.result.stop_reason) == ("ok", pb.STOP_REASON_CANCEL)
    assert reply.result.data == waiting.best.data and reply.result.stopped_early


def test_a_job_that_is_cut_off_too_often_gives_its_best_answer_and_the_cause(start, sqlite):
    daemon = start(sqlite)
    ticket = climb(daemon.connect(), checkpoint=0)
    best = await_step(daemon.connect(), ticket, 3)
    daemon.kill()
    sqlite.sql("UPDATE puzzled_queue SET losses = 4")
    result = result_of(start(sqlite).connect(), ticket).result
    assert result.stop_reason == pb.STOP_REASON_FAILURE and result.objective >= best.objective
    assert "its daemon died" in result.warnings[-1]


def test_a_daemon_that_has_lost_its_lease_overwrites_nothing(start, postgresql):
    """Even when the job waits again, so that no other daemon holds it."""
    frozen = start(postgresql, "--cores", 1, interval=0.05)
    dealer = frozen.connect()
    ticket = climb(dealer)
    await_checkpoint(postgresql)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        other = start(postgresql)
        began = starts(other.connect(), ticket, 2)[1]
        await_step(other.connect(), ticket, began + 300)
        other.close()
        postgresql.sql(f"UPDATE puzzled_queue SET timeout_ms = {ENDLESS}")  # so that it stays
        saved = postgresql.sql("TABLE puzzled_saved ORDER BY part")
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert began > 0
    wait_for(lambda: fetch(dealer, ticket).job.number == 0, "the first daemon to let go")
    assert status(fetch(dealer, ticket)) == "unfinished"
    frozen.close()
    assert postgresql.sql("TABLE puzzled_saved ORDER BY part") == saved


def written_by(daemon):
    return int(re.search(r"wchar: (\d+)", open(f"/proc/{daemon.pid}/io").read())[1])


def test_a_flood_of_answers_is_written_only_now_and_then(start, sqlite):
    daemon = start(sqlite, "--lease", 15)
    dealer, began, before = daemon.connect(), time.monotonic(), written_by(daemon)
    ticket = climb(dealer, goal=1000, step_us=0, answer=10**6)
    assert int(answer_of(dealer, ticket)) == 1000
    seconds, written = time.monotonic() - began, written_by(daemon) - before
    # Once a second and at the end, to SQLite's log and then to its file; the flood is 1,000 MB.
    assert written < (seconds + 2) * 2.5 * 10**6
    assert sqlite.file.stat().st_size < 8 * MIB
    print(f"\n1,000 MB in {seconds:.1f} s: {written / 10**6:.1f} MB written,"
          f" {daemon.memory('VmHWM') / MIB:.0f} MiB of memory")


@pytest.mark.parametrize("size", [16 * MIB, pytest.param(64 * MIB, marks=pytest.mark.long)])
def test_other_jobs_go_through_the_store_while_a_checkpoint_is_written(start, store, size):
    daemon = start(store, "--cores", 2, "--lease", 15, interval=0.2)
    dealer = daemon.connect()
    answer_of(dealer, detach(dealer, "echo"))
    ticket, waits = climb(dealer, checkpoint=size), []
    while not store.sql(f"SELECT 1 FROM puzzled_saved WHERE part = {CHECKPOINT} AND start = 0"):
        for _ in range(10):
            began = time.monotonic()
            assert status(fetch(dealer, ticket)) == "unfinished"
            waits.append(time.monotonic() - began)
    assert store.sql(f"SELECT max(size), count(DISTINCT start) FROM puzzled_saved"
                     f" WHERE part = {CHECKPOINT}") == [f"{2 * MIB}|{size // (2 * MIB)}"]
    starts(dealer, ticket, 1)  # the log is written after the checkpoint
    daemon.kill()
    if store.engine == "postgresql":
        store.sql("UPDATE puzzled_daemons SET lease_until = 0")
    assert starts(start(store).connect(), ticket, 2)[1] > 0
    print(f"\n{store.engine}: the longest of {len(waits)} fetches took {max(waits):.3f} s")


def test_a_checkpoint_that_is_half_written_leaves_the_one_before(start, sqlite):
    daemon = start(sqlite, interval=0.05)
    ticket = climb(daemon.connect(), checkpoint=5 * MIB)
    await_checkpoint(sqlite)
    sqlite.sql(f"""CREATE TRIGGER refuse BEFORE INSERT ON puzzled_saved
        WHEN new.part = {CHECKPOINT} AND new.start = 0 BEGIN SELECT RAISE(ABORT, 'no room'); END""")
    whole = await_checkpoint(sqlite)
    wait_for(lambda: "no room" in daemon.log())
    daemon.kill()
    assert sqlite.sql(f"SELECT 1 FROM puzzled_saved WHERE part = {CHECKPOINT}")[3:]
    assert await_checkpoint(sqlite) == whole
    sqlite.sql("DROP TRIGGER refuse")
    assert starts(start(sqlite).connect(), ticket, 2)[1] > 0


def test_a_job_whose_worker_is_killed_from_outside_goes_on_from_its_checkpoint(start, sqlite):
    daemon = start(sqlite, interval=0.05)
    dealer = daemon.connect()
    ticket = climb(dealer)
    await_checkpoint(sqlite)
    for worker in daemon.workers():
        os.kill(worker, signal.SIGKILL)
    assert starts(dealer, ticket, 2)[1] > 0
    assert kill(dealer, ticket).result.stop_reason == pb.STOP_REASON_CANCEL


def test_a_stored_job_gets_its_files_and_stops_by_its_rule(start, sqlite):
    dealer = start(sqlite, *WITH_SEARCH).connect()
    job = dict(plugin="search", puzzle=b"describe", puzzle_name="model.mzn",
               files=[dict(name="data.dzn", data=b"n = 3;")])
    connected = dealer.call(solve=job).result.data.decode()
    assert answer_of(dealer, dealer.call(solve=job, detach=True).ticket) == connected
    assert "model.mzn" in connected and "data.dzn" in connected
    result = result_of(dealer, climb(dealer, stop_at=5)).result
    assert result.objective >= 5 and result.stop_reason == pb.STOP_REASON_RULE


def test_a_log_expires_with_its_result(start, store):
    dealer = start(store, "--keep", 0.2).connect()
    ticket = climb(dealer, goal=1)
    wait_for(lambda: status(fetch(dealer, ticket)) == "unknown_ticket", "the result to expire")
    await_counts(dealer)
    assert store_stats(dealer).bytes == 0
    assert store.sql("SELECT id FROM puzzled_saved UNION SELECT id FROM puzzled_finished") == []


def store_proof(dealer):
    board = dealer.generate("lightsoff", seed=3, options=dict(size="79")).result.data
    job = dict(plugin="lightsoff", puzzle=board, options=dict(goal="fewest"))
    return dealer.call(solve=job, detach=True).ticket


def proof_of(dealer, ticket):
    while status(reply := fetch(dealer, ticket, 20_000)) == "unfinished":
        continue
    assert reply.result.optimal, reply
    return reply.result


@pytest.mark.long
def test_a_proof_goes_through_five_restarts_with_little_more_work(start_daemon, store):
    daemon = start_daemon(*store.flags)
    unbroken = proof_of(daemon.connect(), store_proof(daemon.connect()))
    ticket, stops = store_proof(daemon.connect()), []
    for part in range(1, 6):
        dealer = daemon.connect()
        wait_for(lambda: fetch(dealer, ticket, 20).job.run_ms * 1000 > unbroken.solve_us * part / 8)
        began = time.monotonic()
        daemon.close()
        stops.append(time.monotonic() - began)
        daemon = start_daemon(*store.flags)
    broken = proof_of(daemon.connect(), ticket)
    print(f"\n{store.engine}: {broken.cpu_us / 1e6:.2f} s of CPU through five restarts, and"
          f" {unbroken.cpu_us / 1e6:.2f} s unbroken; the longest stop took {max(stops):.2f} s")
    assert broken.data == unbroken.data and broken.cpu_us <= 1.2 * unbroken.cpu_us


@pytest.mark.long
def test_a_proof_moves_to_another_daemon_and_loses_at_most_an_interval(start_daemon, postgresql):
    flags = *postgresql.flags, "--lease", 2, "--checkpoint-interval", 2
    first = start_daemon(*flags)
    dealer = first.connect()
    unbroken = proof_of(dealer, store_proof(dealer))
    ticket = store_proof(dealer)
    await_checkpoint(postgresql)
    other = start_daemon(*flags).connect()
    until_ms = min(unbroken.solve_us / 2000, 9000)
    ran_ms = wait_for(lambda: (ran := fetch(dealer, ticket, 20).job.run_ms) > until_ms and ran)
    first.kill()
    lost_ms = ran_ms - await_checkpoint(postgresql)
    moved = proof_of(other, ticket)
    print(f"\nkilled after {ran_ms} ms, and {lost_ms} ms were lost; {moved.cpu_us / 1e6:.2f} s of"
          f" CPU, and {unbroken.cpu_us / 1e6:.2f} s unbroken")
    assert moved.data == unbroken.data
    assert lost_ms < 2000 + 1000  # the next checkpoint may be on its way
    assert moved.cpu_us < 1.2 * unbroken.cpu_us + 3e6
