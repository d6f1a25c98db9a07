"""solve_many, check_many and generate_many."""

import asyncio
import contextlib
import dataclasses
import itertools
import pickle
import random
import threading
import weakref

import pytest

from faults import Watcher
from harness import PATIENCE, pb, wait_for
from scripted import ScriptedDaemon, poll

import puzzled

pytest_plugins = ["python_clients"]


def shown(outcomes):
    return [each.status if isinstance(each, puzzled.Error) else each.text for each in outcomes]


class Echo(ScriptedDaemon):
    """Answers each puzzle with itself, in a thread. `tamper(batch, items)` may answer a batch."""

    def __init__(self, tamper=None, **limits):
        plugins = [dict(name="any", settings=dict(timeout_ms=123_000))]
        super().__init__(plugins=plugins, **dict(max_batch_items=100) | limits)
        self.tamper, self.requests, self.running = tamper, [], True
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def close(self):
        self.running = False
        self.thread.join()
        super().close()

    def batch_sizes(self):
        return [len(each.batch.puzzles) for each in self.requests if each.HasField("batch")]

    def serve(self):
        while self.running:
            if not (found := poll(self, seconds=0.01)):
                continue
            self.requests.append(request := found[1])
            if request.HasField("solve"):
                self.answer(request, result=dict(data=request.solve.puzzle))
            elif request.HasField("batch"):
                items = [pb.BatchItem(index=index, status=pb.STATUS_OK, result=dict(data=puzzle))
                         for index, puzzle in enumerate(request.batch.puzzles)]
                (self.tamper or Echo.answer_items)(self, request, items)

    def answer_items(self, request, items, status=pb.STATUS_OK):
        self.answer(request, status, batch=dict(items=items))


NUMBERS = [str(number) for number in range(1000)]


def test_each_outcome_is_what_the_lone_call_gives(client):
    def alone(call, *args, **keywords):
        try:
            return call("lightsoff", *args, **keywords)
        except puzzled.Error as error:
            return error

    def facts(outcome):
        if isinstance(outcome, puzzled.Error):
            return type(outcome), outcome.args, vars(outcome) | dict(
                result=facts(outcome.result), queue_us=0, solve_us=0, cpu_us=0, peak_memory_bytes=0)
        return outcome and dataclasses.replace(pickle.loads(pickle.dumps(outcome)),
                                               queue_us=0, solve_us=0, cpu_us=0,
                                               peak_memory_bytes=0)

    def assert_same(many, lone):
        assert [facts(each) for each in many] == [facts(each) for each in lone]

    seeds = range(150)
    made = list(client.generate_many("lightsoff", seeds, options={"size": 4}))
    assert_same(made, [alone(client.generate, seed=seed, options={"size": 4}) for seed in seeds])
    boards = [each.text for each in made]
    boards[70::9] = itertools.islice(itertools.cycle(["1000/0000/0000/0000", "0", "1?2"]), 9)
    answers = list(client.solve_many("lightsoff", iter(boards)))
    assert_same(answers, [alone(client.solve, board) for board in boards])
    pairs = [(board, answer if number % 7 else "1111/1111/1111/1110")
             for number, (board, answer) in enumerate(zip(boards, shown(answers)))]
    assert_same(client.check_many("lightsoff", pairs), [alone(client.check, *p) for p in pairs])


def test_a_crash_a_bad_puzzle_and_a_slow_job_spoil_no_other(client):
    puzzles = [f"echo {number}" for number in NUMBERS]
    puzzles[700:703] = "segfault", "outcome 3", "sleep 30"
    expected = NUMBERS[:700] + ["plugin_failed", "invalid_input", "30"] + NUMBERS[703:]
    assert shown(client.solve_many("faulty", puzzles)) == expected


def test_closing_the_iterator_cancels_the_rest(client, server):
    results = client.solve_many("faulty", itertools.chain(["echo x"], itertools.repeat("patient")),
                                timeout=10 * PATIENCE)
    assert next(results).text == "x"
    results.close()
    client.solve("lightsoff", "1")
    watcher = Watcher(server)
    wait_for(lambda: watcher.plugin().running_jobs + watcher.plugin().waiting_jobs == 0)


def test_what_came_before_a_fault_of_the_source_is_not_lost(client):
    for source, kind in [(["echo 1", "echo 1", 7, "echo 2"], TypeError),
                         ((f"echo {1 // number}" for number in (1, 1, 0)), ZeroDivisionError)]:
        results = client.solve_many("faulty", source)
        assert shown(itertools.islice(results, 2)) == ["1", "1"]
        with pytest.raises(kind):
            next(results)
    assert list(client.solve_many("faulty", [])) == []
    with pytest.raises(TypeError, match="single"):
        client.solve_many("faulty", "echo x")


def test_closing_the_client_ends_an_endless_stream(client):
    results = client.solve_many("faulty", itertools.repeat("echo x"))
    next(results)
    client.close()
    with pytest.raises(RuntimeError, match="closed"):
        list(results)


def test_quick_jobs_are_batched_within_the_daemons_limits(connect):
    with Echo() as daemon:
        results = connect(daemon.endpoint).solve_many("any", NUMBERS * 5, tag="t")
        assert shown(results) == NUMBERS * 5
    assert max(daemon.batch_sizes()) == 100 and len(daemon.requests) < 1000
    assert {request.tag for request in daemon.requests} == {"t"}


def in_scattered_parts_with_noise(daemon, request, items):
    random.Random(len(items)).shuffle(items)
    stray = [pb.BatchItem(index=2**32 - 1, status=pb.STATUS_OK),
             pb.BatchItem(index=items[0].index, status=pb.STATUS_INTERNAL)]
    daemon.answer_items(request, items[:len(items) // 2], pb.STATUS_IN_PROGRESS)
    daemon.answer_items(request, stray, pb.STATUS_IN_PROGRESS)
    daemon.answer_items(request, items[len(items) // 2:])


def with_setbacks(daemon, request, items):
    setbacks = [dict(status=pb.STATUS_BUSY), dict(status=pb.STATUS_TOO_LARGE, send_alone=True),
                dict(status=pb.STATUS_OK, result=dict(data=b"cut short", stopped_early=True,
                                                      stop_reason=pb.STOP_REASON_SHUTDOWN))]
    if len(daemon.batch_sizes()) == 2:
        items[:3] = [pb.BatchItem(index=index, **each) for index, each in enumerate(setbacks)]
    daemon.answer_items(request, items[:-1])


def busy_once(daemon, request, items):
    if len(daemon.batch_sizes()) == 2:
        daemon.answer_items(request, items[:1], pb.STATUS_IN_PROGRESS)
        daemon.answer(request, pb.STATUS_BUSY)
    else:
        daemon.answer_items(request, items)


@pytest.mark.parametrize("tamper", [in_scattered_parts_with_noise, with_setbacks, busy_once])
def test_every_item_gets_its_own_answer_however_its_batch_fares(connect, tamper):
    with Echo(tamper=tamper) as daemon:
        assert shown(connect(daemon.endpoint).solve_many("any", NUMBERS)) == NUMBERS
    assert len(daemon.batch_sizes()) > 2


def test_an_item_that_has_been_answered_is_not_sent_again_with_its_batch(connect):
    with Echo(tamper=busy_once) as daemon:
        list(connect(daemon.endpoint).solve_many("any", NUMBERS))
    sent = [one for each in daemon.requests for one in [each.solve.puzzle, *each.batch.puzzles]]
    refused = [each.batch.puzzles for each in daemon.requests if each.HasField("batch")][1]
    assert [sent.count(puzzle) for puzzle in refused] == [1] + [2] * (len(refused) - 1)


@pytest.mark.parametrize("given, sent", [({}, (0, 123_000)), (dict(timeout=2), (0, 2000)),
                                         (dict(run_timeout=3), (0, 3000)),
                                         (dict(timeout=4, run_timeout=3), (4000, 3000))], ids=str)
def test_a_timeout_that_stands_alone_is_sent_as_a_run_timeout(connect, given, sent):
    with Echo() as daemon:
        list(connect(daemon.endpoint).solve_many("any", NUMBERS, **given))
    assert {(each.solve.timeout_ms + each.batch.solve.timeout_ms, each.run_timeout_ms)
            for each in daemon.requests} == {sent}


def test_no_job_times_out_for_having_waited_behind_the_others(connect, start_daemon, faulty):
    daemon = start_daemon(*faulty, "--workers", 1, "--timeout", 0.5, "--max-timeout", 0.5)
    puzzles = ["echo x"] * 300 + ["sleep 20"] * 40
    outcomes = connect(daemon.endpoint).solve_many("faulty", puzzles)
    assert shown(outcomes) == ["x"] * 300 + ["20"] * 40


def test_without_the_plugin_or_a_daemon_each_input_gets_its_error(connect, client, tmp_path):
    assert shown(client.solve_many("chess", NUMBERS)) == ["unknown_plugin"] * len(NUMBERS)
    stranded = connect(f"ipc://{tmp_path}/none", connect_timeout=0.01)
    assert shown(stranded.solve_many("faulty", ["a", "b"])) == ["unreachable"] * 2


def test_a_failure_of_the_batch_is_each_items(connect):
    def tamper(daemon, request, items):
        daemon.answer(request, pb.STATUS_UNKNOWN_PLUGIN, message="it has gone")

    with Echo(tamper=tamper) as daemon:
        outcomes = list(connect(daemon.endpoint).solve_many("any", NUMBERS))
    failed = [each for each in outcomes if isinstance(each, puzzled.UnknownPlugin)]
    assert len(set(failed)) == sum(daemon.batch_sizes()) > 0 and len(outcomes) == len(NUMBERS)
    assert {(str(each), each.attempts) for each in failed} == {("it has gone", 1)}


def test_a_puzzle_that_is_too_large_fails_alone(connect):
    puzzles = NUMBERS[:900] + ["x" * 3000] + NUMBERS[901:]
    with Echo(max_request_bytes=2000) as daemon:
        outcomes = shown(connect(daemon.endpoint, window=1).solve_many("any", puzzles))
    assert outcomes == NUMBERS[:900] + ["too_large"] + NUMBERS[901:]


@pytest.mark.parametrize("size, most_read", [(1, 16_384), (500_000, 70)])
def test_reading_stops_while_the_first_answer_is_missing(size, most_read):
    class Withholding(Echo):
        def answer(self, request, *args, **fields):
            if request.solve.puzzle != b"first":
                super().answer(request, *args, **fields)

    def source():
        yield "first"
        for _ in itertools.count():
            read.append(None)
            yield bytes(size)

    async def main():
        async with puzzled.AsyncClient(daemon.endpoint) as client:
            first = asyncio.ensure_future(anext(client.solve_many("any", source())))
            before = -1
            while len(read) != before and len(read) <= most_read:
                before = len(read)
                for _ in range(3):
                    await client.solve("any", "after what has been sent")
            assert not first.done()
            first.cancel()

    read = []
    with Withholding() as daemon:
        asyncio.run(main())
    assert most_read // 4 < len(read) <= most_read


def test_a_batchs_outcomes_are_not_kept_once_they_are_given(connect):
    def all_but_the_last(daemon, request, items):
        if len(items) < 5 or waiting:
            return daemon.answer_items(request, items)
        waiting.append(items[0].result.data)
        daemon.answer_items(request, items[:-1], pb.STATUS_IN_PROGRESS)

    waiting = []
    with Echo(tamper=all_but_the_last) as daemon:
        results = connect(daemon.endpoint).solve_many("any", NUMBERS)
        given = weakref.ref(next(each for each in results if each.data in waiting))
        next(results)
        wait_for(lambda: given() is None, "the result to be freed")


def test_slow_jobs_go_alone_and_a_window_at_a_time(scripted):
    with puzzled.Client(scripted.endpoint, window=2) as client:
        results = []
        reader = threading.Thread(
            target=lambda: results.extend(client.solve_many("any", NUMBERS[:20], timeout=600)))
        reader.start()
        in_flight = [scripted.expect()]
        for _ in range(19):
            in_flight.append(scripted.expect())
            marker = client.submit("any", "marker")
            assert (request := scripted.expect()).solve.puzzle == b"marker"
            scripted.answer(request)
            marker.result()
            scripted.answer(in_flight.pop(0), result=dict(solve_us=10**6))
        scripted.answer(in_flight.pop())
        reader.join()
    assert len(results) == 20


def test_no_job_is_held_back_while_the_source_has_no_next_one():
    def source():
        yield from NUMBERS
        for puzzle in (b"a", b"b", b"c"):
            yield puzzle
            wait_for(lambda: any(puzzle == each.solve.puzzle or puzzle in each.batch.puzzles
                                 for each in daemon.requests[-50:]), "the job to be sent")

    with Echo() as daemon, puzzled.Client(daemon.endpoint) as client:
        assert shown(client.solve_many("any", source())) == [*NUMBERS, "a", "b", "c"]


def test_an_async_source_may_wait_for_the_answers(server):
    async def main():
        answers = asyncio.Queue()

        async def source():
            for number in NUMBERS:
                yield f"echo {number}"
            while (text := await answers.get()) != "999!!!":
                if text.startswith("999"):
                    yield f"echo {text}!"

        async with puzzled.AsyncClient(server.endpoint) as client:
            async with contextlib.aclosing(client.solve_many("faulty", source())) as results:
                return [answers.put_nowait(each.text) or each.text async for each in results]

    assert asyncio.run(main()) == [*NUMBERS, "999!", "999!!", "999!!!"]
