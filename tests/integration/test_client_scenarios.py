"""One table of scenarios, which the C library and both Python clients must all pass."""

import contextlib
import itertools
import shutil
import socketserver
import threading
import time

import pytest

from client_drivers import DRIVERS
from faults import WITH_FAULTY, Watcher
from harness import PATIENCE, Daemon, pb, puzzlectl, wait_for
from scripted import ScriptedDaemon, expect_any, poll

NEVER_MS = 10 * PATIENCE * 1000


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture(params=DRIVERS)
def connect(request, stack):
    """connect(*daemons, **settings). No timer runs out unless a test shortens it."""

    def make(*daemons, **settings):
        endpoints = ",".join(getattr(each, "endpoint", each) for each in daemons)
        patient = dict(endpoints=endpoints, grace_ms=NEVER_MS, connect_timeout_ms=NEVER_MS)
        return stack(DRIVERS[request.param](patient | settings))

    return make


@pytest.fixture
def fake(stack):
    return lambda plugins=(), **rest: stack(ScriptedDaemon(plugins=plugins, **rest))


def greet(client, *daemons):
    """Returns once the client has had an answer from each daemon. Each holds a job until all have
    one, so this asks no more of a client than to prefer an idle daemon."""
    held = {}

    def finish(daemon):
        job, request = held.pop(daemon)
        daemon.answer(request)
        assert client.reply(job).status == "ok"

    def all_hold_one():
        job = client.start("greeting")
        daemon, request = expect_any(*daemons)
        if daemon in held:
            finish(daemon)
        held[daemon] = job, request
        return len(held) == len(daemons)

    wait_for(all_hold_one, "a job at every daemon")
    for daemon in daemons:
        finish(daemon)


def unsent_reply(client, job, *daemons):
    def has_ended():
        assert poll(*daemons) is None
        return client.outcome(job).done()

    wait_for(has_ended)
    return client.reply(job)


def status_once_reached(client, *daemons):
    """For a connect timeout that may be too short for a busy machine."""
    ping = client.start(call="ping")
    status = (unsent_reply(client, ping, *daemons) if daemons else client.reply(ping)).status
    return status != "unreachable" and status


def brief(reply):
    return reply.status, reply.attempts


def cut_short(data, steps, reason=pb.STOP_REASON_SHUTDOWN):
    return dict(data=data, steps=steps, stopped_early=True, stop_reason=reason)


# Retries

@pytest.mark.parametrize("status, name, sends", [
    (pb.STATUS_BUSY, "busy", 2),
    (pb.STATUS_INTERNAL, "internal", 1),
    (99, "unknown", 1),
])
def test_only_refusals_are_retried_and_only_so_often(connect, fake, status, name, sends):
    client = connect(daemon := fake(), attempts=2)
    job = client.start()
    for _ in range(sends):
        daemon.answer(daemon.expect(), status, message="why")
    assert brief(client.reply(job)) == (name, sends)
    assert client.reply(job).message == "why"


@pytest.mark.parametrize("attempts, outcome", [(1, ("busy", 1)), (2, ("ok", 3))])
def test_a_refusal_is_free_while_an_earlier_job_is_there(connect, fake, attempts, outcome):
    client = connect(daemon := fake(), attempts=attempts)
    client.start("earlier")
    daemon.expect()
    job = client.start()
    for status in (pb.STATUS_BUSY, pb.STATUS_BUSY, pb.STATUS_OK)[:outcome[1]]:
        daemon.answer(daemon.expect(), status)
    assert brief(client.reply(job)) == outcome


def test_lone_jobs_take_turns_at_the_daemons(connect, fake):
    daemons = fake(), fake()
    greet(client := connect(*daemons), *daemons)
    used = set()
    for _ in daemons:
        job = client.start()
        daemon, request = expect_any(*daemons)
        daemon.answer(request)
        assert client.reply(job).status == "ok"
        used.add(daemon)
    assert used == set(daemons)


def test_a_retry_avoids_the_endpoint_that_was_tried_last(connect, fake):
    """After two refusals both daemons are shunned alike. At the fourth attempt, the load alone
    would choose the one that has just refused."""
    daemons = fake(), fake()
    greet(client := connect(*daemons), *daemons)
    client.start("load")
    loaded, _ = expect_any(*daemons)
    client.start()
    tried = []
    for _ in range(4):
        daemon, request = expect_any(*daemons)
        daemon.answer(request, pb.STATUS_BUSY)
        tried.append(daemon is loaded)
    assert tried == [False, True, False, True]


def test_shutting_down_is_retried_on_a_new_connection(connect, fake):
    connect(daemon := fake()).start()
    daemon.answer(daemon.expect(), pb.STATUS_SHUTTING_DOWN)
    first_peer = daemon.peer
    daemon.expect()
    assert daemon.peer != first_peer


def test_silence_is_retried_on_a_new_connection_up_to_the_bound(connect, fake):
    client = connect(daemon := fake(), attempts=2, grace_ms=20)
    job = client.start(timeout_ms=30)
    first, first_peer = daemon.expect(), daemon.peer
    assert daemon.expect() == first and daemon.peer != first_peer
    assert brief(client.reply(job)) == ("lost", 2)


def test_a_cancelled_job_is_never_sent_again(connect, fake):
    client = connect(daemon := fake(), grace_ms=20)
    job = client.start()
    request = daemon.expect()
    client.cancel(job)
    assert daemon.expect().cancel.id == request.id
    assert brief(client.reply(job)) == ("cancelled", 1)


def test_a_large_job_gets_room_among_small_ones(connect, start_daemon, tmp_path):
    """Small jobs overlap without a gap: each ends once the daemon has the next.

    The client is right to hold that one back, so the wait for it is bounded.
    """
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", "64M")
    client, gates = connect(daemon, attempts=2), (tmp_path / str(n) for n in itertools.count())
    watcher = Watcher(daemon)
    small = client.start(f"await {(gate := next(gates))}")
    large = client.start("bytes 5 ", pad=20_000_000)
    while not client.outcome(large).done():
        later = client.start(f"await {(later_gate := next(gates))}")
        for _ in range(20):
            if (now := watcher.plugin()).waiting_jobs + now.running_jobs > 1:
                break
            time.sleep(0.005)
        gate.touch()
        assert client.reply(small).status == "ok"
        small, gate = later, later_gate
    gate.touch()
    assert (client.reply(large).status, client.reply(small).status) == ("ok", "ok")


# What a peer sends

def test_a_lost_greeting_is_repeated(connect, fake):
    connect(daemon := fake()).start("a")
    assert daemon.take().HasField("ping")
    assert daemon.expect().solve.puzzle == b"a"


def test_noise_envelopes_and_second_answers_are_not_delivered(connect, fake):
    def reply(request, data):
        return pb.Reply(id=request.id, status=pb.STATUS_OK, result=dict(data=data))

    client = connect(daemon := fake())
    jobs = client.start("a"), client.start("b")
    first, second = daemon.expect(), daemon.expect()
    for frames in ([b"\xff not a reply"], [b""], [reply(first, b"envelope"), reply(first, b"A")],
                   [reply(first, b"again")], [reply(second, b"B")]):
        daemon.send(*(each if isinstance(each, bytes) else each.SerializeToString()
                      for each in frames))
    assert [client.reply(job).text for job in jobs] == ["A", "B"]


def test_a_job_past_one_daemons_limit_goes_to_the_other_or_nowhere(connect, fake):
    daemons = fake(max_request_bytes=2000), fake(max_request_bytes=4000)
    client = connect(*daemons)
    for _ in range(2):
        client.start(pad=3000)
        assert expect_any(*daemons)[0] is daemons[1]
    assert brief(unsent_reply(client, client.start(pad=5000), *daemons)) == ("too_large", 0)


# Timeouts

@pytest.mark.parametrize("fields, settings, status", [
    ({}, dict(timeout_ms=NEVER_MS, max_timeout_ms=NEVER_MS), "ok"),
    (dict(run_timeout_ms=1), dict(timeout_ms=1, max_timeout_ms=NEVER_MS), "ok"),
    (dict(timeout_ms=1), dict(stop_grace_ms=NEVER_MS), "ok"),
    (dict(timeout_ms=NEVER_MS, cancel=True), dict(stop_grace_ms=NEVER_MS), "ok"),
    ({}, dict(timeout_ms=1, max_timeout_ms=NEVER_MS), "lost"),
    (dict(run_timeout_ms=1), dict(timeout_ms=NEVER_MS, max_timeout_ms=1), "lost"),
], ids=str)
def test_a_job_is_lost_only_when_its_plugins_settings_say(connect, fake, fields, settings, status):
    """No answer can be sure to beat a short grace, so an earlier job fetches the listing."""
    daemon = fake(plugins=None, default_timeout_ms=1, max_timeout_ms=1)
    client = connect(daemon, attempts=1, grace_ms=20)
    client.start("keeps the connection", timeout_ms=NEVER_MS)
    client.start("earlier", plugin="other")
    *_, question = [daemon.expect() for _ in range(3)]
    assert question.HasField("list_plugins")
    daemon.answer(question, list_plugins=dict(plugins=[dict(name="faulty", settings=settings)]))
    assert unsent_reply(client, client.start(call="ping"), daemon).status == "ok"

    job = client.start(**{name: fields[name] for name in fields.keys() - {"cancel"}})
    request = daemon.expect()
    if "cancel" in fields:
        client.cancel(job)
        assert daemon.expect().HasField("cancel")
    assert daemon.expect().HasField("list_plugins")  # it asks anew, and gets no answer
    # When this later job counts as lost, so does the first, unless its plugin allows longer.
    assert client.call(plugin="other", timeout_ms=50).status == "lost"
    if status == "ok":
        daemon.answer(request)
    assert client.reply(job).status == status


# A daemon that shuts down

@pytest.mark.parametrize("second, text, reason", [
    (dict(result=dict(data=b"whole", steps=9)), "whole", ""),
    (dict(result=cut_short(b"better", 4, pb.STOP_REASON_DEADLINE)), "better", "deadline"),
    (dict(result=cut_short(b"worse", 6, pb.STOP_REASON_DEADLINE)), "first", "shutdown"),
    (dict(status=pb.STATUS_TIMEOUT), "first", "shutdown"),
])
def test_a_job_cut_short_by_a_shutdown_goes_to_another_daemon(connect, fake, second, text, reason):
    daemons = fake(), fake()
    greet(client := connect(*daemons), *daemons)
    job = client.start()
    stopping, request = expect_any(*daemons)
    stopping.answer(request, result=cut_short(b"first", 5))
    other, request = expect_any(*daemons)
    assert other is not stopping
    other.answer(request, **second)
    reply = client.reply(job)
    assert (reply.status, reply.text, reply.stop_reason, reply.attempts) == ("ok", text, reason, 2)
    assert ["shut down" in warning for warning in reply.warnings] == [True] * (text == "first")


@pytest.mark.parametrize("refusal", [dict(status=pb.STATUS_SHUTTING_DOWN),
                                     dict(result=cut_short(b"first", 5))], ids=["refused", "cut"])
def test_a_shutdown_costs_no_attempt(connect, fake, refusal):
    client = connect(daemon := fake(), attempts=2)
    job = client.start()
    for _ in range(3):
        daemon.answer(daemon.expect(), **refusal)
    daemon.answer(daemon.expect())
    assert brief(client.reply(job)) == ("ok", 4)


def test_a_shutdown_is_the_reply_with_one_attempt_or_past_the_callers_timeout(connect, fake):
    for attempts, fields in [(1, {}), (2, dict(timeout_ms=1))]:
        client = connect(daemon := fake(), attempts=attempts)
        job = client.start(**fields)
        while not client.outcome(job).done():
            if found := poll(daemon, seconds=0.01):
                daemon.answer(found[1], pb.STATUS_SHUTTING_DOWN)
        assert client.reply(job).status == "shutting_down"


def reached_and_gone(connect, fake, connect_timeout_ms):
    client = connect(daemon := fake(), connect_timeout_ms=connect_timeout_ms)
    wait_for(lambda: status_once_reached(client, daemon))
    job = client.start("1", plugin="lightsoff")
    daemon.expect()
    daemon.close()
    return client, job, daemon.endpoint


def test_a_job_waits_for_a_restart_unless_its_own_timeout_passes(connect, fake, start_daemon):
    client, job, endpoint = reached_and_gone(connect, fake, connect_timeout_ms=100)
    assert client.call(timeout_ms=700).status == "unreachable"
    start_daemon("--bind", endpoint)
    assert brief(client.reply(job)) == ("ok", 2)


def test_the_wait_for_a_restart_ends_and_is_not_made_again_for_each_job(connect, fake):
    client, job, _ = reached_and_gone(connect, fake, connect_timeout_ms=5)
    assert brief(client.reply(job)) == ("unreachable", 1)
    patience = 120 * 0.005

    def fails_sooner():
        start = time.monotonic()
        return client.call().status == "unreachable" and time.monotonic() - start < patience

    wait_for(fails_sooner)


# Answers and the log

def answer(data, objective, sense=pb.SENSE_MAXIMIZE):
    return dict(data=data, objective=objective, sense=sense)


def test_each_byte_of_the_log_comes_once_and_a_gap_is_counted(connect, fake):
    client = connect(daemon := fake())
    job = client.start(follow=True)
    request = daemon.expect()
    assert request.want_log and request.want_answers
    for piece, end in [(b"ab", 2), (b"c", 3), (b"gh", 8)]:
        daemon.answer(request, pb.STATUS_IN_PROGRESS, log=piece, log_end=end)
    daemon.answer(request, pb.STATUS_GAVE_UP, log=b"fghij", log_end=10)
    assert client.reply(job).log == "fghij"
    assert client.logs[job] == "abc\n[3 bytes of the log were missed]\nghij"


@pytest.mark.parametrize("last, text", [(4, "first"), (6, "last")])
def test_an_answer_outlives_a_lost_attempt_and_no_worse_one_follows(connect, fake, last, text):
    daemons = fake(), fake()
    greet(client := connect(*daemons), *daemons)
    job = client.start(follow=True)
    dying, request = expect_any(*daemons)
    dying.answer(request, pb.STATUS_IN_PROGRESS, best=answer(b"first", 5), log=b"one", log_end=3)
    wait_for(lambda: client.answers[job])
    dying.close()
    other = daemons[dying is daemons[0]]
    request = other.expect()
    other.answer(request, pb.STATUS_IN_PROGRESS, best=answer(b"worse", 3), log=b"two", log_end=3)
    other.answer(request, result=answer(b"last", last) | dict(stopped_early=True))
    assert (client.reply(job).text, client.reply(job).objective) == (text, max(5, last))
    assert (client.answers[job], client.logs[job]) == (["first"], "onetwo")


def test_a_followed_fetch_asks_only_for_what_is_new(connect, fake):
    client = connect(daemon := fake(store_id="aaaa"))
    job = client.start(call="fetch", ticket="aaaa1", wait_ms=NEVER_MS, follow=True)
    for asked in (0, 0), (7, 2):
        request = daemon.expect()
        assert (request.fetch.after_answer, request.fetch.after_log) == asked
        daemon.answer(request, pb.STATUS_UNFINISHED, ticket="aaaa1", job=dict(answer_count=7),
                      best=answer(b"best", 1), log=b"ab", log_end=2)
    daemon.answer(daemon.expect(), ticket="aaaa1", log=b"c", log_end=3)
    assert client.reply(job).status == "ok"
    assert (client.answers[job], client.logs[job]) == (["best"], "abc")


# Stored jobs, and calls

def test_a_stored_job_is_sent_again_with_the_same_key_to_the_same_store(connect, fake):
    daemons = fake(store_id="aaaa"), fake(store_id="bbbb"), fake()
    greet(client := connect(*daemons), *daemons)
    job = client.start(detach=True)
    daemon, first = expect_any(*daemons)
    assert daemon is not daemons[2] and first.detach and len(first.idempotency_key) >= 16
    daemon.answer(first, pb.STATUS_BUSY)
    assert expect_any(*daemons) == (daemon, first)
    daemon.answer(first, ticket="ticket")
    assert client.reply(job).ticket == "ticket"
    client.start(detach=True)
    assert expect_any(*daemons)[1].idempotency_key != first.idempotency_key


@pytest.mark.parametrize("call", ["fetch", "kill"])
def test_a_ticket_goes_to_the_daemon_with_its_store(connect, fake, call):
    daemons = fake(store_id="aaaa"), fake(store_id="bbbb")
    client = connect(*daemons)
    for owner, ticket in [(1, "bbbb1"), (1, "bbbb2"), (0, "aaaa3")]:
        client.start(call=call, ticket=f" {ticket}\r\n")  # as it may be read from a file
        daemon, request = expect_any(*daemons)
        assert daemon is daemons[owner]
        assert ticket in (request.fetch.ticket, *request.kill.tickets)


def test_a_fetch_asks_again_only_while_it_is_to_wait(connect, fake):
    client = connect(daemon := fake(store_id="aaaa"), attempts=1)
    unfinished = dict(status=pb.STATUS_UNFINISHED, ticket="aaaa1", job={})
    job = client.start(call="fetch", ticket="aaaa1")
    daemon.answer(request := daemon.expect(), **unfinished)
    assert (request.fetch.wait_ms, client.reply(job).status) == (0, "unfinished")
    job = client.start(call="fetch", ticket="aaaa1", wait_ms=NEVER_MS)
    daemon.answer(request := daemon.expect(), **unfinished)
    daemon.answer(daemon.expect(), ticket="aaaa1", result=dict(data=b"done"))
    assert request.fetch.wait_ms > 0 and client.reply(job).text == "done"


def test_a_waiting_fetch_outlasts_refusals_and_a_restart(connect, fake, start_daemon, tmp_path):
    client = connect(leaving := fake(), attempts=2)
    job = client.start(call="fetch", ticket="t", wait_ms=NEVER_MS)
    for _ in range(2):
        leaving.answer(leaving.expect(), pb.STATUS_BUSY)
    leaving.expect()
    leaving.close()
    start_daemon("--state", tmp_path, "--bind", leaving.endpoint)
    assert client.reply(job).status == "unknown_ticket"


@pytest.mark.parametrize("fields", [dict(call="kill", number=7),
                                    dict(call="rollback", plugin="faulty")], ids=str)
def test_a_kill_by_number_or_a_rollback_is_never_sent_again(connect, fake, fields):
    client = connect(daemon := fake(), grace_ms=10)
    job = client.start(**fields)
    daemon.answer(request := daemon.expect(), pb.STATUS_SHUTTING_DOWN)
    assert request.kill.numbers == [7] or request.rollback.plugin == "faulty"
    assert brief(client.reply(job)) == ("shutting_down", 1)
    job = client.start(**fields, timeout_ms=10)
    daemon.expect()
    assert brief(client.reply(job)) == ("lost", 1)


# Connecting

@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in ("server", "friend", "stranger"):
        assert puzzlectl("keygen", name, cwd=folder).returncode == 0
    (folder / "authorized").mkdir()
    shutil.copy(folder / "friend.key", folder / "authorized")
    return folder


@pytest.fixture(scope="module")
def locked(keys):
    """A daemon that lets `friend` in."""
    flags = "--key", keys / "server.key", "--authorized-keys", keys / "authorized", *WITH_FAULTY
    with contextlib.closing(Daemon(keys / "puzzled.log", *flags)) as daemon:
        yield daemon


def key_files(keys, own, server="server"):
    return dict(key_file=keys / f"{own}.key", server_key_file=keys / f"{server}.key")


def test_a_refusal_that_is_certain_needs_no_wait(connect, fake, locked, keys):
    for client, status in [(connect(locked, **key_files(keys, "friend")), "ok"),
                           (connect(locked, **key_files(keys, "stranger")), "unauthorized"),
                           (connect(locked), "unauthorized"),
                           (connect(fake(), **key_files(keys, "friend")), "unauthorized")]:
        assert client.reply(client.start("echo x")).status == status


def test_a_wrong_server_key_is_unauthorized(connect, locked, keys):
    """Until the client has found the cause, all that it can say is that no daemon answers."""
    client = connect(locked, connect_timeout_ms=100, **key_files(keys, "friend", "stranger"))
    assert wait_for(lambda: status_once_reached(client)) == "unauthorized"


def test_a_listener_that_hangs_up_is_not_blamed_on_the_keys(connect, keys):
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as balancer:
        threading.Thread(target=balancer.serve_forever, args=[0.01]).start()
        try:
            client = connect("tcp://%s:%d" % balancer.server_address, connect_timeout_ms=150,
                             **key_files(keys, "friend"))
            assert client.reply(client.start()).status == "unreachable"
        finally:
            balancer.shutdown()


def test_no_listener_or_a_mute_one_is_unreachable(connect, fake, tmp_path):
    for daemon in (f"ipc://{tmp_path}/none", fake()):
        client = connect(daemon, connect_timeout_ms=10)
        assert brief(client.reply(client.start())) == ("unreachable", 0)
