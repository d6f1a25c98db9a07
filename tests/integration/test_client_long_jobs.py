"""Answers, logs, rules, files, stored jobs and rollback, from each library against a real daemon.

tests/plugins/search.c lists the steps of a puzzle.
"""

import contextlib

import pytest

from client_drivers import DRIVERS
from faults import LONG_MS, WITH_SEARCH
from harness import PATIENCE, wait_for

DAEMON_FLAGS = WITH_SEARCH


@pytest.fixture(params=DRIVERS)
def connect(request):
    with contextlib.ExitStack() as stack:
        yield lambda daemon: stack.enter_context(contextlib.closing(DRIVERS[request.param](
            dict(endpoints=daemon.endpoint, connect_timeout_ms=PATIENCE * 1000))))


@pytest.fixture
def client(connect, daemon):
    return connect(daemon)


@pytest.fixture
def keeper(start_daemon, tmp_path):
    return lambda: start_daemon(*WITH_SEARCH, "--state", tmp_path / "state", "--grace", 0,
                                "--bind", f"ipc://{tmp_path}/socket")


def search(steps, **fields):
    return dict(plugin="search", puzzle=steps, timeout_ms=LONG_MS, **fields)


def test_answers_and_the_log_come_while_the_job_runs(client):
    job = client.start(**search("sense 2; bound 9; answer 3; print hello\n; answer 7; wait",
                                follow=True))
    wait_for(lambda: "7\n" in client.answers[job] and client.logs[job] == "hello\n")
    client.cancel(job)
    reply = client.reply(job)
    assert (reply.text, reply.stop_reason) == ("7\n", "cancel")
    assert (reply.objective, reply.bound, reply.sense) == (7, 9, "max")
    assert client.answers[job] in (["7\n"], ["3\n", "7\n"]) and client.logs[job] == "hello\n"


@pytest.mark.parametrize("steps, fields, reason", [
    ("answer 0; wait", dict(stop_at=0), "rule"),
    ("answer 0; wait", dict(stop_stalled_ms=1), "rule"),
    ("answer 0; crash", {}, "failure")])
def test_a_job_that_ends_early_gives_its_answer_and_the_reason(client, steps, fields, reason):
    reply = client.call(**search(steps, **fields))
    assert (reply.status, reply.objective, reply.bound) == ("ok", 0, None)
    assert reply.stop_reason == reason


def test_a_failure_has_its_costs_and_if_asked_its_log(client):
    reply = client.call(**search("print why\n; spin 1 30; nonsense", want_log=True))
    assert (reply.status, reply.log) == ("invalid_input", "why\n")
    assert reply.cpu_us >= 20_000 and reply.peak_memory_bytes > 0
    assert client.call(**search("print why\n; write 1")).log == ""


def test_the_plugin_gets_the_files_and_the_puzzles_name(client):
    reply = client.call(**search("describe", puzzle_name="é.mzn", files={"a b": "1", "c": ""}))
    assert reply.text == "threads=1 name=é.mzn a b=1\0 c=\0"
    assert client.call(**search("describe", files={"../x": ""})).status == "bad_request"


def test_a_stored_job_is_looked_at_and_followed_through_a_restart(connect, keeper):
    client = connect(first := keeper())
    ticket = client.call(**search("print run\n; answer 5; wait", detach=True, tag="night",
                                  puzzle_name="p.txt")).ticket
    fetch = dict(call="fetch", ticket=ticket)
    following = client.start(**fetch, wait_ms=LONG_MS, follow=True)
    wait_for(lambda: client.answers[following] and client.logs[following])
    seen = client.call(**fetch, want_best=True, want_log=True)
    assert (seen.status, seen.best, seen.log) == ("unfinished", "5\n", "run\n")
    assert client.call(**fetch).best is None

    first.close()
    keeper()
    wait_for(lambda: client.logs[following].count("run") == 2, "the second run's log")
    assert client.call(call="kill", ticket=ticket).status == "ok"
    reply = client.reply(following)
    assert (reply.text, reply.stop_reason, set(client.answers[following])) == (
        "5\n", "cancel", {"5\n"})
    assert (reply.ticket, reply.plugin, reply.tag, reply.puzzle_name) == (
        ticket, "search", "night", "p.txt")


def test_finished_jobs_are_listed_by_tag_and_from_a_ticket_on(connect, keeper):
    client = connect(keeper())
    tickets = [client.call(**search(steps, detach=True, tag=tag)).ticket for steps, tag in [
        ("write 1", "a"), ("write 2", "b"), ("nonsense", "a"), ("wait", "a")]]
    listing = dict(call="list_jobs", tag="a")
    wait_for(lambda: client.call(**listing).tickets == tickets[3:])
    assert client.call(**listing, finished=True).tickets == [tickets[0], tickets[2]]
    assert client.call(**listing, finished=True, after_ticket=tickets[0]).tickets == [tickets[2]]


def test_a_refused_version_is_named_and_a_rollback_serves_the_one_before(connect, start_daemon,
                                                                         tmp_path):
    (folder := tmp_path / "plugins").mkdir()

    def deploy(settings):
        (folder / "word.conf").write_text(settings)
        return client.call(call="reload").refused

    client = connect(start_daemon("--plugins", folder))
    assert deploy("command = echo one\n") == deploy("command = echo two\n") == {}
    assert client.call(plugin="word").text == "two\n"
    assert client.call(call="rollback", plugin="word").status == "ok"
    assert client.call(plugin="word").text == "one\n"
    assert "nonsense" in deploy("command = echo three\nnonsense = 1\n")["word"]
