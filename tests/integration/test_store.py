"""Stored jobs as a client sees them, on both kinds of store."""

import os
import re
import signal
import urllib.request

import pytest

from faults import (BOARD, LONG_MS, MIB, WITH_FAULTY, cancel, copy_faulty, curve, faulty_job,
                    finals, start_running, status)
from harness import PATIENCE, pb, wait_for
from stores import (answer_of, await_counts, await_progress, detach, detach_all, fetch,
                    result_of, store_stats, try_detach)


@pytest.fixture
def start(start_daemon, store):
    return lambda *flags: start_daemon(*WITH_FAULTY, *store.flags, "--grace", 0, *flags)


def listed(dealer, **fields):
    return dealer.call(list_jobs=fields).list_jobs


def kill(dealer, **fields):
    reply = dealer.call(kill=fields)
    assert status(reply) == "ok", reply
    return reply.kill.count


def test_without_a_store_the_refusal_names_the_flags(dealer):
    for reply in try_detach(dealer, "", plugin="lightsoff"), dealer.call(fetch=dict(ticket="x")):
        assert status(reply) == "unsupported"
        assert "--state" in reply.message and "--store" in reply.message
    assert not dealer.call(stats={}).stats.HasField("store")


def test_a_fetch_gives_the_reply_that_the_job_would_have_had(start):
    daemon = start()
    dealer, other = daemon.connect(), daemon.connect()
    store_id = dealer.call(ping={}).ping.store_id
    calls = [
        dict(solve=dict(plugin="lightsoff", puzzle=BOARD, options={"goal": "fewest"})),
        dict(solve=dict(plugin="lightsoff", puzzle=b"01\n2x\n")),
        dict(check=dict(plugin="lightsoff", puzzle=BOARD, answer=b"000\n000\n000\n")),
        dict(generate=dict(plugin="lightsoff", seed=7)),
        dict(solve=faulty_job("exit 3")),
        dict(solve=faulty_job(f"bytes {3 * MIB}")),
        dict(solve=dict(plugin="faulty", puzzle=b"echo " + bytes(range(256)) * 4096)),
    ]
    for call in calls:
        expected, ticket = dealer.call(**call), dealer.call(**call, detach=True).ticket
        assert re.fullmatch(store_id + r"-\d+-[0-9a-f]{32}", ticket)
        for reply in result_of(dealer, ticket), fetch(other, ticket):
            assert reply.ticket == ticket
            for each in reply, expected:
                each.id, each.ticket, each.plugin = 0, "", ""
                timed = each.result if each.HasField("result") else each
                timed.queue_us = timed.solve_us = timed.cpu_us = timed.peak_memory_bytes = 0
            assert reply == expected
    await_counts(dealer, finished=len(calls))


def test_a_job_that_is_being_claimed_when_the_daemon_stops_does_not_start(start):
    daemon = start()
    detach(daemon.connect(), "patient " + "x" * 4 * MIB, timeout_ms=LONG_MS)  # slow to claim
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0


def test_a_job_past_a_daemons_limits_waits_for_one_that_can_take_it(start, store):
    first = start("--cores", 1)
    dealer, low = first.connect(), dict(priority=pb.PRIORITY_LOW)
    start_running(first.connect(), "patient")
    large = detach(dealer, "echo " + "x" * MIB, **low)
    long, unmarked = (detach(dealer, "echo long", timeout_ms=LONG_MS, **low) for _ in range(2))
    behind = detach(dealer, "echo behind", **low)
    first.process.terminate()
    assert first.process.wait(PATIENCE) == 0
    store.sql("UPDATE puzzled_queue SET timeout_ms = 0 WHERE id = 3")  # as after a migration

    narrow = start("--max-request", "64K", "--max-answer", "64K", "--max-timeout", 60)
    dealer = narrow.connect()
    assert answer_of(dealer, behind) == "behind"
    await_counts(dealer, waiting=3, finished=1)
    reasons = [job.reason for job in listed(dealer).jobs]
    assert "--max-request is 64K" in reasons[0]
    assert set(reasons[1:]) == {
        "its timeout is 600 s, and this daemon's max_timeout for faulty is 60 s"}
    narrow.close()
    dealer = start().connect()
    assert [len(answer_of(dealer, each)) for each in (large, long, unmarked)] == [MIB, 4, 4]


def test_a_job_that_names_no_timeout_gets_the_longest(start):
    dealer = start("--timeout", 0.01, "--max-timeout", 0.2).connect()
    assert "deadline of 0.2 s" in result_of(dealer, detach(dealer, "patient")).message


def test_finished_jobs_are_listed_in_pages_and_fetched_with_their_names(start):
    dealer = start().connect()
    tickets = [dealer.call(solve=dict(faulty_job(command), puzzle_name=f"{number}.txt"),
                           detach=True, tag="odd" if number % 2 else "even").ticket
               for number, command in enumerate(["echo", "nonsense", "echo", "echo", "patient"])]
    await_counts(dealer, running=1, finished=4)
    page = listed(dealer, finished=True, limit=2)
    assert (page.total, page.stored) == (4, 4)
    assert [(job.ticket, job.plugin, job.puzzle_name, status(job), job.state)
            for job in page.jobs] == [
        (tickets[0], "faulty", "0.txt", "ok", pb.JOB_STATE_FINISHED),
        (tickets[1], "faulty", "1.txt", "invalid_input", pb.JOB_STATE_FINISHED)]
    rest = listed(dealer, finished=True, after_ticket=tickets[1])
    assert [job.ticket for job in rest.jobs] == tickets[2:4]
    assert [job.ticket for job in listed(dealer, finished=True, tag="odd").jobs] == tickets[1::2]
    assert status(dealer.call(list_jobs=dict(finished=True, after_ticket="x"))) == "unknown_ticket"
    for number in 3, 4:
        reply = fetch(dealer, tickets[number])
        assert (reply.plugin, reply.puzzle_name) == ("faulty", f"{number}.txt")
    assert [(job.tag, job.puzzle_name) for job in listed(dealer).jobs] == [("even", "4.txt")]


def test_what_is_wrong_with_a_job_is_said_before_it_is_stored(start, store):
    dealer = start("--max-store", "64K").connect()
    assert status(try_detach(dealer, "echo", timeout_ms=4_000_000)) == "bad_request"
    assert status(try_detach(dealer, "echo", plugin="no such name")) == "unknown_plugin"
    reply = try_detach(dealer, "echo " + "x" * 70_000)
    assert status(reply) == "too_large" and "--max-store" in reply.message
    if store.engine == "sqlite":
        assert status(try_detach(dealer, "echo", plugin="absent")) == "unknown_plugin"
    assert store.sql("SELECT count(*) FROM puzzled_jobs") == ["0"]


def test_only_the_whole_ticket_names_a_job(start):
    dealer = start().connect()
    ticket = detach(dealer, "patient", timeout_ms=LONG_MS)
    store_id, row, secret = ticket.split("-")
    wrong = {
        f"{store_id}-{row}-{int(secret, 16) ^ 1:032x}": "no job with this ticket",
        f"{store_id}-{int(row) + 1}-{secret}": "no job with this ticket",
        f"{'0' * 12}-{row}-{secret}": f"this daemon's store is {store_id}",
        f"{store_id}-{'9' * 30}-{secret}": "no ticket",
        ticket[:-1]: "not all of one",
        "": "no ticket",
    }
    for text, words in wrong.items():
        reply = fetch(dealer, text)
        assert (status(reply), reply.ticket) == ("unknown_ticket", "") and words in reply.message
    assert kill(dealer, tickets=list(wrong)) == 0
    assert status(fetch(dealer, ticket)) == "unfinished"


def test_a_resent_job_is_stored_once(start, store):
    first = start()
    dealer = first.connect()
    tickets = detach_all(dealer, ["echo once"] * 5, key="k")
    assert answer_of(dealer, tickets[0]) == "once"
    first.kill()
    dealer = start().connect()
    assert set(tickets) == {detach(dealer, "echo once", key="k")}
    reply = try_detach(dealer, "echo twice", key="k")
    assert status(reply) == "bad_request" and "another job" in reply.message
    files = [dealer.call(solve=dict(faulty_job("echo"), files=[dict(name="data", data=data)]),
                         detach=True, idempotency_key="files") for data in (b"1", b"1", b"2")]
    assert files[0].ticket == files[1].ticket != "" and status(files[2]) == "bad_request"
    assert len(set(detach_all(dealer, ["echo once"] * 2))) == 2  # which have no key

    # Parts of a message can be sent in any order, and so can a map's entries.
    head = pb.Request(id=9, detach=True, idempotency_key="map").SerializeToString()
    parts = [pb.SolveRequest(**fields).SerializeToString()
             for fields in (faulty_job("echo"), dict(options={"a": "1"}), dict(options={"b": "2"}))]
    for solve in b"".join(parts), b"".join(reversed(parts)):
        dealer.socket.send(head + bytes([0x12, len(solve)]) + solve)
    replies = dealer.receive(), dealer.receive()
    assert replies[0].ticket and replies[0] == replies[1]
    assert store.sql("SELECT count(*) FROM puzzled_jobs") == ["5"]


def test_unfinished_jobs_are_shown_listed_and_killed(start):
    dealer = start("--cores", 1).connect()
    running = detach(dealer, "anytime", tag="a", timeout_ms=LONG_MS)
    info = await_progress(dealer, running)
    assert (info.state, info.plugin, info.tag) == (pb.JOB_STATE_RUNNING, "faulty", "a")
    assert info.number > 0 and info.progress.note.startswith("round")
    waiting = [detach(dealer, "echo", tag=tag, priority=pb.PRIORITY_LOW) for tag in "abbc"]
    await_counts(dealer, waiting=4, running=1)

    info = fetch(dealer, waiting[0], wait_ms=20).job
    assert (info.state, info.number, info.priority) == (pb.JOB_STATE_WAITING, 0, pb.PRIORITY_LOW)
    assert fetch(dealer, waiting[0]).job.age_ms >= 19  # `info` may be from before the wait
    assert [job.ticket for job in listed(dealer).jobs] == [running, *waiting]
    some = listed(dealer, limit=2, client="127.0.0.1")
    assert ([job.ticket for job in some.jobs], some.total) == ([running, waiting[0]], 5)
    assert [job.ticket for job in listed(dealer, tag="b").jobs] == waiting[1:3]
    assert listed(dealer, client="127.0.0").total == 0

    assert kill(dealer, tickets=[waiting[3], waiting[3]]) == 1
    assert kill(dealer, tickets=[waiting[0]], tag="b") == 0
    assert kill(dealer, tag="b") == 2
    assert kill(dealer, client="127.0.0.1") == 2
    for ticket in waiting:
        reply = result_of(dealer, ticket)
        assert status(reply) == "cancelled" and "killed" in reply.message
    best = result_of(dealer, running).result
    assert (best.data, best.stop_reason) == (b"best so far\n", pb.STOP_REASON_CANCEL)
    await_counts(dealer, finished=5)
    assert dealer.call(stats={}).stats.killed_jobs == 5


def test_jobs_that_fill_the_queue_can_be_listed_and_killed(start):
    daemon = start("--max-queue", "64K")
    dealer, hog = daemon.connect(), daemon.connect()
    size = 64 << 10
    while status(reply := hog.solve("faulty", "echo " + "x" * size)) == "too_large":
        size -= 64
    assert status(reply) == "ok"
    start_running(hog, "patient " + "x" * (size - 3))
    assert status(dealer.solve("faulty", "echo")) == "busy"
    assert listed(dealer).total == kill(dealer, client="127.0.0.1") == 1


def test_a_kill_reaches_more_jobs_than_fit_in_a_round(start):
    dealer = start("--cores", 1).connect()
    await_progress(dealer, detach(dealer, "patient", timeout_ms=LONG_MS))
    detach_all(dealer, ["echo"] * 4200, tag="many")
    assert kill(dealer, tag="many") == 4200
    await_counts(dealer, running=1, finished=4200)


def test_slow_jobs_are_not_fetched_ahead(start):
    dealer = start("--cores", 1).connect()
    tickets = detach_all(dealer, ["sleep 30"] * 2 + ["patient"] * 4, timeout_ms=LONG_MS)
    await_progress(dealer, tickets[2])
    assert [job.number > 0 for job in listed(dealer).jobs] == [True, False, False, False]


def test_only_running_time_counts_against_the_timeout(start):
    daemon = start("--cores", 1, "--max-paused", 0)
    dealer, busy = daemon.connect(), daemon.connect()
    blocker = start_running(busy, "patient")
    ticket = detach(dealer, "anytime", timeout_ms=50)
    wait_for(lambda: fetch(dealer, ticket).job.age_ms > 300, "the job to grow old")
    cancel(busy, blocker)
    result = result_of(dealer, ticket).result
    assert (result.data, result.stop_reason) == (b"best so far\n", pb.STOP_REASON_DEADLINE)

    reply = result_of(dealer, detach(dealer, "patient", timeout_ms=20))
    assert status(reply) == "timeout" and "deadline of 0.02 s" in reply.message
    reply = result_of(dealer, detach(dealer, "anytime", run_timeout_ms=20))
    assert reply.result.stop_reason == pb.STOP_REASON_RUN_TIMEOUT


def test_neither_clients_nor_other_stored_jobs_keep_a_job_in_the_store(start):
    daemon = start("--cores", 1)
    dealer, busy = daemon.connect(), daemon.connect()
    blocker = start_running(busy, "patient")
    assert answer_of(dealer, detach(dealer, "echo past a client")) == "past a client"
    cancel(busy, blocker)

    await_progress(dealer, detach_all(dealer, ["patient"] * 3, timeout_ms=LONG_MS)[0])
    assert answer_of(dealer, detach(dealer, "echo high", priority=pb.PRIORITY_HIGH)) == "high"
    board = dealer.call(solve=dict(plugin="lightsoff", puzzle=BOARD), detach=True)
    assert status(result_of(dealer, board.ticket)) == "ok"
    assert dealer.solve("faulty", "echo direct").result.data == b"direct"
    await_counts(dealer, waiting=2, running=1, finished=3)


def test_a_full_store_is_busy_until_old_results_expire(start, tmp_path):
    dealer = start("--max-store", "4K", "--keep", "0.2", "--cores", 1).connect()
    gate = tmp_path / "gate"
    first = detach(dealer, f"await {gate}", key="first")
    replies = [try_detach(dealer, "echo " + "x" * 900) for _ in range(4)]
    assert [status(reply) for reply in replies] == ["ok", "ok", "ok", "busy"]
    assert "the store is full (--max-store 4K)" in replies[-1].message
    assert 3 * 900 < store_stats(dealer).bytes <= store_stats(dealer).max_bytes == 4096
    assert try_detach(dealer, f"await {gate}", key="first").ticket == first

    gate.touch()
    wait_for(lambda: status(fetch(dealer, first)) == "unknown_ticket", "the result to expire")
    await_counts(dealer)
    assert store_stats(dealer).bytes == 0
    assert detach(dealer, "echo " + "x" * 900, key="first") != first


def test_text_from_a_request_stays_text(start, store):
    dealer = start("--cores", 1).connect()
    await_progress(dealer, detach(dealer, "patient", timeout_ms=LONG_MS))
    texts = ["'); DROP TABLE puzzled_jobs; --", "' OR '1' = '1", "$1 ?1 {now} %_ \\", "żółć\n\"'"]
    tickets = [detach(dealer, f"echo {text}", key=text, tag=text) for text in texts]
    for text, ticket in zip(texts, tickets):
        assert [(job.tag, job.ticket) for job in listed(dealer, tag=text).jobs] == [(text, ticket)]
        assert listed(dealer, client=text).total == kill(dealer, client=text) == 0
        assert status(fetch(dealer, text)) == "unknown_ticket"
        assert detach(dealer, f"echo {text}", key=text) == ticket
        assert kill(dealer, tag=text) == 1
    assert store.sql("SELECT count(*) FROM puzzled_jobs") == ["5"]


def test_a_key_reaches_only_its_own_jobs_and_has_its_own_share(start_locked, store, keys, admitted):
    (admitted / "boss.key").write_bytes((keys / "stranger.key").read_bytes())
    daemon = start_locked(*store.flags, "--admin", "boss", "--cores", 1, "--grace", 0)
    alice, bob, boss = (daemon.connect(**curve(keys, key)) for key in ("alice", "bob", "stranger"))
    running, waiting = (detach(alice, "patient", key=key, timeout_ms=LONG_MS) for key in "12")
    await_progress(alice, running)
    own = detach(bob, "echo bob's", key="1")
    assert answer_of(bob, own) == answer_of(boss, own) == "bob's"
    assert status(fetch(alice, own)) == "unknown_ticket"
    for ticket in running, waiting:
        assert status(fetch(bob, ticket)) == "unknown_ticket"
        assert fetch(boss, ticket).job.client == "alice"
    assert [listed(each).total for each in (alice, bob, boss)] == [2, 0, 2]
    assert [listed(each, finished=True).total for each in (alice, bob, boss)] == [0, 1, 1]
    assert kill(bob, tickets=[running, waiting]) == kill(bob, client="alice") == 0
    assert kill(boss, client="alice") == 2


def test_a_name_leaves_out_only_its_last_part(start_locked, store, keys, admitted):
    """That is the port, where it is an address."""
    (admitted / "a:b:c.key").write_bytes((keys / "stranger.key").read_bytes())
    daemon = start_locked(*store.flags, "--cores", 1, "--grace", 0)
    dealer = daemon.connect(**curve(keys, "stranger"))
    detach_all(dealer, ["patient"] * 2, timeout_ms=LONG_MS)
    assert [listed(dealer, client=name).total for name in ("a", "a:b", "a:b:c")] == [0, 2, 2]


def test_a_shutdown_finishes_what_it_can_and_gives_back_the_rest(start, tmp_path):
    gate = tmp_path / "gate"
    first = start("--grace", 600, "--cores", 1)
    dealer = first.connect()
    finishing, left = detach(dealer, f"await {gate}"), detach(dealer, "anytime", timeout_ms=LONG_MS)
    await_progress(dealer, finishing)
    waits = [dealer.send(fetch=dict(ticket=each, wait_ms=LONG_MS)) for each in (finishing, left)]
    fetch(dealer, left)
    first.process.send_signal(signal.SIGTERM)
    wait_for(lambda: "stopping" in first.log())
    gate.touch()
    replies = finals(dealer, waits)
    assert [status(replies[each]) for each in waits] == ["ok", "shutting_down"]
    assert first.process.wait(PATIENCE) == 0

    for _ in range(6):  # which is more often than a job may lose its daemon
        daemon = start()
        await_progress(daemon.connect(), left)
        daemon.close()


def test_a_job_waits_for_its_plugin_to_come_back(start_daemon, store, tmp_path):
    folder = copy_faulty(tmp_path / "plugins")
    gate = tmp_path / "gate"
    dealer = start_daemon("--plugins", folder, *store.flags, "--cores", 1).connect()
    running, waiting = detach(dealer, f"await {gate}"), detach(dealer, "echo patient")
    await_progress(dealer, running)
    os.rename(folder / "faulty.so", tmp_path / "faulty.so")
    dealer.call(reload={})
    gate.touch()
    await_counts(dealer, waiting=1, finished=1)
    os.rename(tmp_path / "faulty.so", folder / "faulty.so")
    assert answer_of(dealer, waiting) == "patient"


def test_jobs_wait_while_their_plugin_cannot_start(start_daemon, store, tmp_path):
    folder = copy_faulty(tmp_path / "plugins")
    daemon = start_daemon("--plugins", folder, *store.flags, "--cores", 1)
    dealer, broken = daemon.connect(), folder / "faulty.d/.live/broken"
    broken.touch()
    assert status(dealer.solve("faulty", "abort")) == "plugin_failed"  # which ends its last worker
    tickets = detach_all(dealer, ["echo patient"] * 20)
    wait_for(lambda: "faulty cannot start" in daemon.log())
    broken.unlink()
    assert {answer_of(dealer, ticket) for ticket in tickets} == {"patient"}


def test_the_metrics_show_the_store(start):
    daemon = start("--metrics", "127.0.0.1:0")
    dealer = daemon.connect()
    answer_of(dealer, detach(dealer, "echo"))
    address = re.search(r"http://\S+/metrics", daemon.log()).group()
    web = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    page = web.open(address, timeout=PATIENCE).read().decode().splitlines()
    assert {'puzzled_store_jobs{state="finished"} 1', 'puzzled_store_jobs{state="waiting"} 0',
            "puzzled_store_reachable 1", f"puzzled_store_max_bytes {10 << 30}",
            f"puzzled_store_bytes {store_stats(dealer).bytes}"} <= set(page)
