"""Many jobs in one request."""

import pytest

from faults import (
    BOARD, LONG_MS, WITH_FAULTY, Watcher, assert_nothing_more, assert_serves, cancel, finals,
    job_states, list_jobs, next_final, status,
)
from harness import PATIENCE, pb, wait_for

DAEMON_FLAGS = (*WITH_FAULTY, "--cores", 2, "--max-answer", "100K", "--max-queue", "8M")


def batch_of(*commands, want_partial=False, **fields):
    solve = {"plugin": "faulty", "timeout_ms": LONG_MS, **fields}
    return dict(solve=solve, puzzles=[each.encode() for each in commands],
                want_partial=want_partial)


def statuses(reply):
    assert status(reply) == "ok", reply
    return [status(item) for item in reply.batch.items]


def test_the_items_come_in_order_each_with_its_own_answer(dealer):
    items = dealer.call(batch=batch_of(*(f"echo {n}" for n in range(4096)))).batch.items
    assert [(item.index, int(item.result.data)) for item in items] == [(n, n) for n in range(4096)]


def test_generate_solve_and_check_give_what_lone_jobs_give(dealer):
    plugin = dict(plugin="lightsoff")
    options = dict(size="4")
    made = dealer.call(batch=dict(generate=dict(plugin, options=options), seeds=[0, 5, 2**63]))
    puzzles = [item.result.data for item in made.batch.items]
    assert puzzles == [dealer.generate("lightsoff", seed=seed, options=options).result.data
                       for seed in (0, 5, 2**63)]
    solved = dealer.call(batch=dict(solve=plugin, puzzles=puzzles)).batch.items
    answers = [item.result.data for item in solved]
    assert answers == [dealer.solve("lightsoff", puzzle).result.data for puzzle in puzzles]
    checked = dealer.call(batch=dict(check=plugin, puzzles=[*puzzles, BOARD],
                                     answers=[*answers, b"000\n000\n000\n"]))
    assert statuses(checked) == ["ok", "ok", "ok", "wrong_answer"]


def test_a_crash_a_bad_puzzle_and_a_slow_job_each_get_their_own_status(dealer):
    quick = ["echo"] * 50
    reply = dealer.call(batch=batch_of(*quick, "segfault", "nonsense", *quick))
    assert statuses(reply) == [*["ok"] * 50, "plugin_failed", "invalid_input", *["ok"] * 50]
    assert reply.batch.items[51].location.line == 1

    # Apart from the crash, whose report could outlast any short limit.
    reply = dealer.call(batch=batch_of(*quick, "spin", "anytime", *quick), run_timeout_ms=100)
    assert statuses(reply) == [*["ok"] * 50, "timeout", *["ok"] * 51]
    assert reply.batch.items[51].result.stop_reason == pb.STOP_REASON_RUN_TIMEOUT


def test_the_deadline_of_every_item_counts_from_the_batchs_arrival(dealer):
    reply = dealer.call(batch=batch_of(*["patient"] * 6, timeout_ms=50))
    assert statuses(reply) == ["timeout"] * 6
    assert sum("before it started" in item.message for item in reply.batch.items) >= 4
    assert all(item.queue_us + item.solve_us >= 49_000 for item in reply.batch.items)


def test_items_spread_over_the_workers_and_are_cancelled_together(daemon, dealer):
    batch = dealer.send(batch=batch_of("anytime", "anytime", "anytime"))
    operator = daemon.connect()
    wait_for(lambda: sum(bool(job.progress.note) for job in list_jobs(operator)) == 2, "two to run")
    assert sorted(statuses(cancel(dealer, batch))) == ["cancelled", "ok", "ok"]


def test_with_partial_replies_a_slow_item_holds_back_no_other(dealer):
    batch = dealer.send(batch=batch_of("echo", "echo", "patient", "patient", want_partial=True))
    ended = {}

    def take_partials_until(count):
        while len(ended) < count:
            reply = dealer.receive()
            if reply.id == batch:
                assert status(reply) == "in_progress"
                assert not ended.keys() & {item.index for item in reply.batch.items}
                ended.update((item.index, status(item)) for item in reply.batch.items)

    take_partials_until(2)
    dealer.send(cancel=dict(id=batch, items=[0, 3, 3, 99]))
    take_partials_until(3)
    assert ended == {0: "ok", 1: "ok", 3: "cancelled"}
    assert [item.index for item in cancel(dealer, batch).batch.items] == [2]
    assert_nothing_more(dealer)


def test_progress_is_the_share_of_the_items_that_have_ended(dealer):
    batch = dealer.send(batch=batch_of("sleep 120", "patient", want_progress=True))
    assert dealer.receive().progress.fraction == 0.5
    cancel(dealer, batch)


def test_an_item_whose_answer_no_longer_fits_says_so(dealer):
    items = dealer.call(batch=batch_of(*["bytes 40000"] * 3, "bytes 200000", "echo")).batch.items
    assert sorted((status(item), item.send_alone) for item in items[:3]) == [
        ("ok", False), ("ok", False), ("too_large", True)]
    assert (status(items[3]), items[3].send_alone, status(items[4])) == ("too_large", False, "ok")


@pytest.mark.parametrize("batch, expected", [
    (dict(puzzles=[b""]), "bad_request"),
    (dict(solve=dict(plugin="faulty")), "bad_request"),
    (dict(solve=dict(plugin="faulty", puzzle=b"x"), puzzles=[b""]), "bad_request"),
    (dict(solve=dict(plugin="faulty"), puzzles=[b""], seeds=[1]), "bad_request"),
    (dict(check=dict(plugin="faulty"), puzzles=[b"", b""], answers=[b""]), "bad_request"),
    (dict(generate=dict(plugin="faulty"), puzzles=[b""]), "bad_request"),
    (dict(solve=dict(plugin="nothing"), puzzles=[b""]), "unknown_plugin"),
    (dict(solve=dict(plugin="faulty"), puzzles=[b""] * 4097), "too_large"),
    (dict(solve=dict(plugin="faulty"), puzzles=[b""] * 1_000_000), "too_large"),
    (dict(generate=dict(plugin="faulty"), seeds=[0] * 1_000_000), "too_large"),
    (dict(solve=dict(plugin="faulty", format="x" * 60_000), puzzles=[b""] * 4096), "too_large"),
])
def test_a_batch_that_breaks_a_rule_is_refused_as_a_whole(dealer, batch, expected):
    reply = dealer.call(batch=batch)
    assert (status(reply), reply.WhichOneof("body")) == (expected, None)


def test_a_batch_past_its_clients_share_is_busy_as_a_whole(dealer):
    first = dealer.send(batch=batch_of(*["patient " + "x" * 1000] * 1200))
    assert status(dealer.call(batch=batch_of(*["echo " + "x" * 1000] * 1200))) == "busy"
    assert set(statuses(cancel(dealer, first))) == {"cancelled"}


def test_a_batch_wins_no_larger_share_and_its_items_are_paused_and_killed_like_any_job(daemon):
    bulk, other, operator = daemon.connect(), daemon.connect(), daemon.connect()
    batch = bulk.send(batch=batch_of(*["patient"] * 10), tag="bulk")
    wait_for(lambda: sum(bool(job.progress.note) for job in list_jobs(operator, tag="bulk")) == 2,
             "the batch to hold both cores")
    lone = [other.submit("faulty", "patient", timeout_ms=LONG_MS) for _ in range(2)]
    assert_nothing_more(other)  # so the daemon has both
    wait_for(lambda: any(job.progress.note for job in list_jobs(operator) if not job.tag),
             "a lone job to run")
    assert job_states(operator)[:3] == ["running", "running", "paused"]
    assert sorted(job.tag for job in list_jobs(operator)[:2]) == ["", "bulk"]

    assert operator.call(kill=dict(client="127.0.0.1")).kill.count == 12
    assert all("was killed" in item.message for item in finals(bulk, [batch])[batch].batch.items)
    finals(other, lone)


def test_the_batch_of_a_client_that_leaves_is_dropped(daemon):
    leaver, watcher = daemon.connect(), Watcher(daemon)
    leaver.send(batch=batch_of("echo", *["patient"] * 100, want_partial=True))
    leaver.receive()
    leaver.close()
    watcher.wait_until_empty()
    assert_serves(watcher.dealer)


def test_a_shutdown_ends_each_item_as_it_would_a_lone_job(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--cores", 1, "--grace", 0)
    dealer, operator = daemon.connect(), daemon.connect()
    dealer.send(batch=batch_of("echo", "anytime", "echo"))
    wait_for(lambda: any(job.progress.note for job in list_jobs(operator)), "the slow item to run")
    daemon.process.terminate()
    reply = next_final(dealer)
    assert statuses(reply) == ["ok", "ok", "shutting_down"]
    assert reply.batch.items[1].result.stop_reason == pb.STOP_REASON_SHUTDOWN
    assert daemon.process.wait(PATIENCE) == 0
