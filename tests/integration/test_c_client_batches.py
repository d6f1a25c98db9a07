"""The C library's automatic batching: when it happens, and that an item fares as a lone job."""

import contextlib
import json

import pytest

from client_drivers import CDriver
from faults import WITH_FAULTY, Watcher, list_jobs
from harness import PATIENCE, pb, wait_for
from scripted import ScriptedDaemon

DAEMON_FLAGS = (*WITH_FAULTY, "--workers", 2, "--max-answer", 10_000)
NEVER_MS = 10 * PATIENCE * 1000
ALONE = 7  # so many jobs of a kind are pending before the next is held for a batch


class Client(CDriver):
    def burst(self, puzzles, names={}, **fields):
        """Submits them all before the library next waits, and gives their ids."""
        jobs = [next(self.ids) for _ in puzzles]
        for job in jobs:
            self.outcome(job)
        lines = [json.dumps(dict(fields, id=job, plugin="faulty", puzzle=puzzle,
                                 puzzle_name=names.get(puzzle))) + "\n"
                 for job, puzzle in zip(jobs, puzzles)]
        self.process.stdin.write("".join(lines))
        self.process.stdin.flush()
        return jobs

    def briefs(self, jobs):
        return [(reply.status, reply.attempts, reply.text) for reply in map(self.reply, jobs)]


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def connect(stack):
    return lambda daemon, **settings: stack(Client(dict(
        endpoints=daemon.endpoint, grace_ms=NEVER_MS, connect_timeout_ms=NEVER_MS) | settings))


@pytest.fixture
def primed(stack, connect):
    """primed() gives a scripted daemon, and a client that has timed a job and has ALONE pending."""

    def make(solve_us=5, settings={}, **limits):
        fake = stack(ScriptedDaemon(**dict(max_batch_items=1000) | limits))
        client = connect(fake, **settings)
        first = client.start("first")
        fake.answer(fake.expect(), result=dict(solve_us=solve_us))
        client.reply(first)
        client.burst(["pending"] * ALONE)
        assert all(fake.expect().HasField("solve") for _ in range(ALONE))
        return fake, client

    return make


def item(index, text="", status=pb.STATUS_OK, **fields):
    return dict(index=index, status=status, result=dict(data=text.encode()), **fields)


def answer_alone(fake, count):
    """Echoes so many jobs, none of which may be in a batch, and returns their puzzles."""
    requests = [fake.expect() for _ in range(count)]
    for request in requests:
        assert request.HasField("solve")
        fake.answer(request, result=dict(data=request.solve.puzzle))
    return sorted(request.solve.puzzle.decode() for request in requests)


def test_quick_jobs_share_a_batch_and_an_item_need_not_wait_for_the_rest(primed):
    fake, client = primed()
    a, b, c = client.burst("abc")
    request = fake.expect()
    assert (request.batch.puzzles, request.batch.want_partial) == ([b"a", b"b", b"c"], True)
    assert (request.batch.solve.plugin, request.batch.solve.puzzle) == ("faulty", b"")
    fake.answer(request, pb.STATUS_IN_PROGRESS, batch=dict(items=[item(2, "C"), item(0, "A")]))
    assert client.briefs([a, c]) == [("ok", 1, "A"), ("ok", 1, "C")]
    assert not client.outcome(b).done()
    fake.answer(request, batch=dict(items=[item(1, status=pb.STATUS_PLUGIN_FAILED)]))
    assert client.reply(b).status == "plugin_failed"


@pytest.mark.parametrize("circumstances", [dict(solve_us=50_000), dict(settings=dict(max_batch=1))],
                         ids=str)
def test_slow_jobs_go_alone_and_so_do_all_if_the_caller_says(primed, circumstances):
    fake, client = primed(**circumstances)
    client.burst("abc")
    assert answer_alone(fake, 3) == list("abc")


def test_a_lone_job_leaves_at_once_and_only_like_jobs_share_a_batch(primed):
    fake, client = primed()
    client.burst("a")
    client.burst("bc", tag="other")
    assert answer_alone(fake, 3) == list("abc")


@pytest.mark.parametrize("limits, most", [(dict(max_batch_items=4), 4),
                                          (dict(max_request_bytes=3000), 5),
                                          (dict(max_queue_bytes=48_000), 5)])
def test_a_batch_stays_within_the_daemons_limits(primed, limits, most):
    fake, client = primed(**limits)
    client.burst(["x"] * 2 * most)
    assert [len(fake.expect().batch.puzzles) for _ in range(2)] == [most, most]


def test_each_item_keeps_its_puzzles_name(primed):
    fake, client = primed()
    client.burst("abc", names={"b": "b.lp"})
    request = fake.expect()
    assert (request.batch.puzzle_names, request.batch.solve.puzzle_name) == (["", "b.lp", ""], "")
    fake.answer(request, batch=dict(items=[item(0), item(2)]))
    assert fake.expect().solve == pb.SolveRequest(plugin="faulty", puzzle=b"b", puzzle_name="b.lp")


def test_a_cancel_names_one_item(primed):
    fake, client = primed()
    a, b = client.burst("ab")
    request = fake.expect()
    client.cancel(b)
    assert fake.expect().cancel == pb.CancelRequest(id=request.id, items=[1])
    fake.answer(request, pb.STATUS_BUSY)
    assert answer_alone(fake, 1) == ["a"]
    assert client.briefs([a, b]) == [("ok", 2, "a"), ("cancelled", 1, "")]


@pytest.mark.parametrize("status", [pb.STATUS_BUSY, pb.STATUS_BAD_REQUEST, pb.STATUS_OK,
                                    pb.STATUS_UNKNOWN_PLUGIN])
def test_the_items_of_a_batch_that_is_refused_or_not_answered_go_again(primed, status):
    fake, client = primed()
    jobs = client.burst("ab")
    fake.answer(fake.expect(), status)
    assert answer_alone(fake, 2) == list("ab")
    assert client.briefs(jobs) == [("ok", 2, "a"), ("ok", 2, "b")]


def test_busy_counts_against_each_items_attempts(primed):
    fake, client = primed(settings=dict(attempts=1))
    jobs = client.burst("ab")
    fake.answer(fake.expect(), pb.STATUS_BUSY, message="full")
    assert {(each.status, each.message) for each in map(client.reply, jobs)} == {("busy", "full")}


def test_only_the_items_that_need_it_go_again(primed):
    fake, client = primed()
    jobs = client.burst("abcd")
    cut_short = dict(stopped_early=True, stop_reason=pb.STOP_REASON_DEADLINE, data=b"D")
    fake.answer(fake.expect(), batch=dict(items=[
        item(0, "A"), item(1, status=pb.STATUS_TOO_LARGE, send_alone=True),
        item(2, status=pb.STATUS_BUSY), item(3) | dict(result=cut_short)]))
    assert answer_alone(fake, 2) == list("bc")
    assert client.briefs(jobs) == [("ok", 1, "A"), ("ok", 2, "b"), ("ok", 2, "c"), ("ok", 1, "D")]


def test_items_that_are_not_the_batchs_or_come_twice_are_ignored(primed):
    fake, client = primed()
    jobs = client.burst("ab")
    request = fake.expect()
    fake.answer(request, batch=dict(items=[item(2**32 - 1), item(2), item(0, "A"), item(0, "again"),
                                           item(1, "B"), item(1, "again")]))
    fake.answer(request, batch=dict(items=[item(0, "again")]))
    assert client.briefs(jobs) == [("ok", 1, "A"), ("ok", 1, "B")]


def test_a_daemons_death_loses_only_the_items_that_it_has_not_answered(primed):
    fake, client = primed(settings=dict(attempts=1))
    a, b = client.burst("ab")
    fake.answer(fake.expect(), pb.STATUS_IN_PROGRESS, batch=dict(items=[item(0, "A")]))
    assert client.reply(a).text == "A"
    fake.close()
    assert client.reply(b).status == "lost"


def warm_up(client, **fields):
    for _ in range(3):
        jobs = client.burst(["echo"] * 30, **fields)
        assert {reply.status for reply in map(client.reply, jobs)} == {"ok"}


def test_a_crash_bad_input_large_answers_and_a_slow_job_each_get_their_own_status(daemon, connect):
    client = connect(daemon)
    warm_up(client, timeout_ms=NEVER_MS)
    commands = ["echo x"] * 10 + ["segfault", "nonsense", "anytime", *["bytes 9000"] * 3, "echo y"]
    jobs = client.burst(commands, timeout_ms=NEVER_MS)
    slow = jobs.pop(commands.index("anytime"))
    assert [client.reply(job).status for job in jobs[10:]] == [
        "plugin_failed", "invalid_input", "ok", "ok", "ok", "ok"]
    operator = daemon.connect()
    wait_for(lambda: any(job.progress.note for job in list_jobs(operator)), "the slow job to run")
    assert not client.outcome(slow).done()
    client.cancel(slow)
    assert (client.reply(slow).text, client.reply(slow).stop_reason) == ("best so far\n", "cancel")


def test_items_outlive_a_restart_of_their_daemon(start_daemon, connect, tmp_path):
    flags = (*WITH_FAULTY, "--bind", f"ipc://{tmp_path}/socket", "--workers", 1, "--timeout", 600)
    first = start_daemon(*flags)
    client = connect(first)
    warm_up(client)
    jobs = client.burst([f"await {tmp_path}/go"] + [f"echo {i}" for i in range(40)])
    watcher = Watcher(first)
    wait_for(lambda: watcher.plugin().waiting_jobs + watcher.plugin().running_jobs == 41)
    first.kill()
    (tmp_path / "go").touch()
    start_daemon(*flags)
    assert client.briefs(jobs[1:]) == [("ok", 2, str(i)) for i in range(40)]
