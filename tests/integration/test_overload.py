"""Clients that send too much, read too little, or leave."""

import collections
import resource

import pytest
import zmq

from faults import (
    LONG_MS, MIB, WITH_FAULTY, Watcher, assert_nothing_more, assert_serves, cancel, faulty_job,
    finals, pipeline, scaled, start_running, status,
)
from harness import PATIENCE, SANITIZED, pb, wait_for


def connect_late_reader(daemon):
    """Its own buffers are small, so that what it has not read stays in the daemon."""
    return daemon.connect(rcvhwm=1, rcvbuf=65536)


def send_many(dealer, count, **call):
    """Returns the ids."""
    ids = [next(dealer.ids) for _ in range(count)]
    request = pb.Request(**call)
    for request.id in ids:
        dealer.socket.send(request.SerializeToString())
    return ids


def count_statuses(dealer, ids):
    """Reads one final reply to each of the requests."""
    pending, counts = set(ids), collections.Counter()
    while pending:
        reply = pb.Reply.FromString(dealer.socket.recv())
        pending.remove(reply.id)
        counts[reply.status] += 1
    assert_nothing_more(dealer)
    return {status(pb.Reply(status=code)): count for code, count in counts.items()}


def assert_serves_many(dealer):
    for number, reply in pipeline(dealer, ((n, faulty_job(f"echo {n}")) for n in range(1000)), 50):
        assert reply.result.data == b"%d" % number, reply


def test_a_client_that_reads_only_after_200000_jobs_gets_every_answer(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--timeout", 600)
    dealer, watcher, count = daemon.connect(rcvbuf=65536), Watcher(daemon), scaled(200_000)
    ids = send_many(dealer, count, solve=faulty_job("bytes 500" if SANITIZED else "bytes 50"))
    wait_for(lambda: watcher.ended() == {"ok": count}, "the answers")
    assert watcher.all().queue_bytes > 0
    assert count_statuses(dealer, ids) == {"ok": count}
    watcher.wait_until_empty()


def test_a_late_reader_past_its_share_gets_an_answer_or_busy_for_every_job(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--timeout", 600, "--max-queue", "1M")
    dealer, watcher, count = daemon.connect(rcvbuf=65536), Watcher(daemon), scaled(200_000)
    ids = send_many(dealer, count, solve=faulty_job("bytes 1000"))
    watcher.wait_for_jobs(count)
    assert_serves_many(daemon.connect())  # the refusals alone are more than the whole queue
    assert count_statuses(dealer, ids).keys() == {"ok", "busy"}
    assert watcher.all().dropped_replies == 0


def test_a_client_that_never_reads_has_its_jobs_paused_and_costs_the_others_nothing(
        start_daemon, tmp_path):
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", "64M", "--workers", 2, "--timeout", 600)
    dealer, watcher, gate = connect_late_reader(daemon), Watcher(daemon), tmp_path / "gate"
    send_many(dealer, 2, solve=faulty_job(f"await {gate}"))  # so that all get in before any ends
    send_many(dealer, 1000, solve=faulty_job(f"bytes {MIB}"))
    wait_for(lambda: watcher.plugin().waiting_jobs + watcher.plugin().running_jobs >= 1002)
    gate.touch()
    wait_for(lambda: watcher.all().queue_bytes > 16 * MIB, "its share to fill")
    assert_serves_many(daemon.connect())
    assert watcher.plugin().waiting_jobs > 950
    assert watcher.all().queue_bytes < 20 * MIB


def test_an_unread_answer_larger_than_the_queue_is_kept_and_shuts_nobody_out(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", "8M")
    dealer, watcher = connect_late_reader(daemon), Watcher(daemon)
    fillers = send_many(dealer, 5, ping={})  # after these, its socket takes no more
    job = dealer.submit("faulty", f"bytes {40 * MIB}")
    wait_for(lambda: watcher.all().queue_bytes > 40 * MIB, "the answer")
    assert_serves_many(daemon.connect())

    refused = send_many(dealer, 100, solve=faulty_job("echo"))
    watcher.wait_for_jobs(1 + 1000 + 100)
    assert watcher.all().dropped_replies == 0
    replies = finals(dealer, [*fillers, job, *refused])
    assert len(replies[job].result.data) == 40 * MIB
    assert {status(replies[each]) for each in refused} == {"busy"}


def test_an_answer_that_has_been_read_no_longer_counts_against_the_next_job(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--max-queue", "1M").connect()
    for _ in range(100):
        assert status(dealer.solve("faulty", "bytes 300000")) == "ok"


def test_a_client_that_stalls_is_discarded_logged_and_counted(start_daemon, tmp_path):
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", "16M", "--client-stall", 0.2, "--workers", 1)
    watcher = Watcher(daemon)
    stalled = connect_late_reader(daemon)
    start_running(stalled, f"await {tmp_path}/go")  # so that no answer comes before the last job
    send_many(stalled, 200, solve=faulty_job(f"bytes {MIB}", timeout_ms=LONG_MS))
    watcher.wait_for_jobs(201)
    (tmp_path / "go").touch()
    wait_for(lambda: watcher.all().stalled_clients > 0, "the stall")
    wait_for(lambda: watcher.all().queue_bytes < 4 * MIB, "its share to be freed")
    assert watcher.all().dropped_replies > 0
    assert "no reply has left for 0.2 s (--client-stall)" in daemon.log()
    assert_serves(daemon.connect())
    stalled.close()
    watcher.wait_until_empty()


def test_a_late_reader_within_its_share_is_not_discarded(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--client-stall", 0.01)
    dealer, watcher = connect_late_reader(daemon), Watcher(daemon)
    ids = send_many(dealer, 30, solve=faulty_job(f"bytes {MIB}"))
    wait_for(lambda: watcher.ended() == {"ok": 30}, "the answers")
    assert status(daemon.connect().solve("faulty", "sleep 300")) == "ok"
    assert count_statuses(dealer, ids) == {"ok": 30}


def test_the_backlog_of_a_client_that_has_left_is_not_run(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 1)
    leaver, watcher = daemon.connect(), Watcher(daemon)
    start_running(leaver, "patient")
    send_many(leaver, 1000, solve=faulty_job("abort", timeout_ms=LONG_MS))
    watcher.wait_for_jobs(1001)
    leaver.close()
    watcher.wait_until_empty()
    assert watcher.ended() == {"cancelled": 1001}
    assert watcher.all().dropped_replies == 1001
    assert_serves(daemon.connect())


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (192 * MIB, 192 * MIB))


@pytest.mark.parametrize("client_count", [pytest.param(1, marks=pytest.mark.long), 5])
def test_ten_times_the_queue_limit_gets_busy_in_bounded_memory(start_daemon, client_count):
    limit = scaled(64 * MIB)
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", limit, "--workers", 1, "--timeout", 600,
                          "--max-paused", 0, preexec_fn=None if SANITIZED else cap_memory)
    gatekeeper, watcher = daemon.connect(), Watcher(daemon)
    gate = start_running(gatekeeper, "await /nonexistent")
    each = 10 * limit // 10_000 // client_count
    job = faulty_job("echo " + "x" * 9995)
    dealers = [daemon.connect() for _ in range(client_count)]
    sent = [send_many(dealer, each, solve=job) for dealer in dealers]
    watcher.wait_for_jobs(1 + each * client_count)
    room = min(limit, client_count * limit // 4)
    assert 0.9 * room < watcher.plugin().waiting_jobs * 10_000 <= room

    cancel(gatekeeper, gate)
    for dealer, ids in zip(dealers, sent):
        assert count_statuses(dealer, ids).keys() <= {"ok", "busy"}
    assert 0.9 * room < watcher.ended()["ok"] * 10_000 <= room
    peak = daemon.memory("VmHWM")
    print(f"\npeak memory with ten times a queue of {limit // MIB} MiB offered: {peak // MIB} MiB")
    assert SANITIZED or peak < 2 * limit

    watcher.wait_until_empty()
    assert_serves_many(dealers[0])


def test_a_lone_job_may_exceed_a_share_but_not_the_whole_queue(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--max-queue", "1M").connect()
    assert status(dealer.solve("faulty", "pid " + "x" * 900_000)) == "ok"
    reply = dealer.solve("faulty", "pid " + "x" * MIB)
    assert status(reply) == "too_large" and "--max-queue" in reply.message


def test_small_requests_for_large_replies_cannot_fill_memory_from_many_clients(start_daemon):
    daemon = start_daemon("--max-queue", "16M")
    watcher = Watcher(daemon)
    dealers = [connect_late_reader(daemon) for _ in range(12)]
    size = watcher.dealer.call(list_plugins={}).ByteSize()
    sent = [send_many(dealer, 10 * MIB // size, list_plugins={}) for dealer in dealers]
    for dealer in dealers:
        dealer.submit("nothing", "")  # counted once all before it has been read
    wait_for(lambda: watcher.ended("").get("unknown_plugin") == 12, "the last requests")
    assert watcher.all().queue_bytes < 16 * MIB
    for dealer, ids in zip(dealers, sent):
        assert count_statuses(dealer, [*ids, ids[-1] + 1]).keys() >= {"unknown_plugin"}
    assert watcher.ended("")["busy"] > 0


def test_refusals_for_a_client_that_only_sends_stop_piling_up(start_daemon):
    daemon = start_daemon("--max-queue", "1M")
    dealer, watcher = connect_late_reader(daemon), Watcher(daemon)
    for _ in range(12_000):
        dealer.socket.send_multipart([b"x" * 4000, b""])
    wait_for(lambda: watcher.ended("") == {"bad_request": 12_000}, "the refusals")
    assert watcher.all().dropped_replies > 0
    assert watcher.all().queue_bytes < 26 * MIB
    dealer.close()
    watcher.wait_until_empty()


def test_1000_connected_clients_are_served(start_daemon):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    daemon = start_daemon(
        *WITH_FAULTY, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, most)))
    context = zmq.Context()
    context.max_sockets = 1000
    try:
        sockets = [context.socket(zmq.DEALER) for _ in range(1000)]
        for number, socket in enumerate(sockets):
            socket.rcvtimeo = PATIENCE * 1000
            socket.connect(daemon.endpoint)
            socket.send(pb.Request(solve=faulty_job(f"echo {number}")).SerializeToString())
        for number, socket in enumerate(sockets):
            assert pb.Reply.FromString(socket.recv()).result.data == b"%d" % number
        assert daemon.descriptors() > 1000
        assert status(daemon.connect().solve("faulty", "abort")) == "plugin_failed"
        assert_serves(daemon.connect())
    finally:
        context.destroy(linger=0)
    wait_for(lambda: daemon.descriptors() < 500, "the connections to close")
