"""The Python package against a healthy daemon."""

import array
import asyncio
import concurrent.futures
import contextlib
import os
import pickle

import pytest

from harness import PATIENCE, Dealer, pb, wait_for

import puzzled

pytest_plugins = ["python_clients"]

BOARD = "1\n3\n000\n110\n010\n"
PRESSES = "5\n1 1\n2 1\n2 2\n3 2\n3 3\n"
UNSOLVABLE = "1000\n0000\n0000\n0000\n"


def faulty_stats(server):
    with contextlib.closing(Dealer(server.endpoint)) as dealer:
        plugins = dealer.call(stats={}).stats.plugins
    return next((plugin for plugin in plugins if plugin.name == "faulty"), pb.PluginStats())


def wait_until_running(server, count):
    wait_for(lambda: faulty_stats(server).running_jobs == count, f"{count} running jobs")


@pytest.mark.parametrize("kind", [str, bytes, bytearray])
def test_solve_gives_the_answer_and_its_facts(client, kind):
    result = client.solve("lightsoff", BOARD if kind is str else kind(BOARD.encode()))
    assert (result.text, result.data) == (PRESSES, PRESSES.encode())
    assert (result.format, result.steps, result.attempts) == ("codechef", 5, 1)
    assert result.optimal and not result.stopped_early
    assert result.details["nullity"] == "0"


def test_a_generated_puzzle_is_solved_and_checked(client):
    def generate(seed):
        return client.generate("lightsoff", seed=seed, output_format="pbm", options={"size": 20})

    board = generate(7)
    assert board.data == generate(7).data != generate(8).data
    with pytest.raises(ValueError, match="not text"):
        board.text
    answer = client.solve("lightsoff", board.data, format="pbm", output_format="grid")
    client.check("lightsoff", board.data, answer.text, answer_format="grid")


class Grid:
    """As NumPy's arrays are."""

    def __init__(self, rows):
        self.tolist = lambda: rows


ROWS = [[0, 0, 0], [1, 1, 0], [0, 1, 0]]


@pytest.mark.parametrize("board", [
    ROWS, tuple(map(tuple, ROWS)), Grid(ROWS), [array.array("b", row) for row in ROWS],
    [[bool(cell) for cell in row] for row in ROWS], Grid([[*map(float, row)] for row in ROWS]),
    {"board": Grid(ROWS)}])
def test_lists_dicts_and_arrays_are_sent_as_json(client, board):
    presses = client.solve("lightsoff", board, output_format="json").json()["presses"]
    assert presses == [[1, 0, 0], [1, 1, 0], [0, 1, 1]]
    assert client.check("lightsoff", board, {"presses": presses}).steps == 5
    assert [each.steps for each in client.solve_many("lightsoff", [board] * 2)] == [5, 5]


def test_an_answer_that_is_not_json_names_the_way_to_one(client):
    with pytest.raises(ValueError, match='output_format="json"'):
        client.solve("lightsoff", ROWS).json()


def test_a_boolean_option_is_spelled_as_plugins_expect(client):
    assert client.solve("lightsoff", "111/100/100", options={"wrap": False}).steps > 1
    assert client.solve("lightsoff", "111/100/100", options={"wrap": True}).steps == 1


def test_calls_to_the_daemon_give_its_messages(client):
    assert client.ping().version == puzzled.__version__
    names = ["faulty", "jetpack", "lightsoff"]
    assert [plugin.name for plugin in client.list_plugins().plugins] == names
    assert [plugin.name for plugin in client.reload().listing.plugins] == names
    assert client.stats().uptime_ms > 0


def test_a_definite_no_carries_the_result(client):
    with pytest.raises(puzzled.Unsolvable) as caught:
        client.solve("lightsoff", UNSOLVABLE)
    assert caught.value.result.text == "IMPOSSIBLE\n"
    with pytest.raises(puzzled.WrongAnswer):
        client.check("lightsoff", BOARD, "1\n1 1\n")


def test_bad_input_has_a_place_that_survives_pickling(client):
    with pytest.raises(puzzled.InvalidInput, match="line 4, column 3") as caught:
        client.solve("lightsoff", "1\n3\n000\n112\n010\n")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, error.line, error.column) == ("invalid_input", 4, 3)
    assert not error.in_answer
    with pytest.raises(puzzled.InvalidInput) as caught:
        client.check("lightsoff", BOARD, "1\n1 ?\n")
    assert caught.value.in_answer


@pytest.mark.parametrize("kind, plugin, puzzle, timeout", [
    (puzzled.UnknownPlugin, "chess", "", None),
    (puzzled.BadRequest, "faulty", "echo x", 10**6),
    (puzzled.PluginFailed, "faulty", "segfault", None),
    (puzzled.Timeout, "faulty", "spin", 0.05),
    (puzzled.TooLarge, "faulty", 100_001, None),
    (puzzled.TooLarge, "faulty", 80_000_000, None),
])
def test_each_failure_has_its_exception_and_the_client_goes_on(client, kind, plugin, puzzle,
                                                               timeout):
    with pytest.raises(kind):
        client.solve(plugin, puzzle if isinstance(puzzle, str) else bytes(puzzle), timeout=timeout)
    assert client.solve("lightsoff", BOARD).attempts == 1


def test_every_status_of_the_protocol_has_an_exception():
    named = {getattr(getattr(puzzled, name), "status", None) for name in puzzled.__all__}
    statuses = {name.removeprefix("STATUS_").lower() for name in pb.Status.keys()}
    assert statuses - named == {"unspecified", "ok", "in_progress"}


def test_pipelined_jobs_get_their_own_answers(connect, server):
    client = connect(server.endpoint, window=16)
    jobs = [client.submit("faulty", f"echo {number}") for number in range(300)]
    assert [job.result().text for job in jobs] == [str(number) for number in range(300)]


def test_checks_and_generates_are_pipelined_too(client):
    boards = [client.submit_generate("lightsoff", seed=seed) for seed in range(5)]
    assert [job.result().data for job in boards] == [
        client.generate("lightsoff", seed=seed).data for seed in range(5)]
    right, wrong = (client.submit_check("lightsoff", BOARD, each) for each in (PRESSES, "1\n1 1\n"))
    with pytest.raises(puzzled.WrongAnswer):
        wrong.result()
    assert right.result().steps == 5


def test_a_wait_that_times_out_leaves_the_job_running(client, tmp_path):
    job = client.submit("faulty", f"await {tmp_path}/gate")
    for timeout in (0, 0.01):
        with pytest.raises(TimeoutError):
            job.result(timeout)
    (tmp_path / "gate").touch()
    assert job.result(PATIENCE) == job.result(0)


def test_as_completed_gives_each_job_once_as_it_ends(client, tmp_path):
    slow = client.submit("faulty", f"await {tmp_path}/gate")
    failed, done = client.submit("chess", ""), client.submit("lightsoff", BOARD)
    done.result()
    with pytest.raises(TimeoutError, match="1 of"):
        list(client.as_completed([slow, done], 0.01))
    jobs = client.as_completed([slow, failed, done, done])
    assert [next(jobs), next(jobs)] in ([failed, done], [done, failed])
    (tmp_path / "gate").touch()
    assert list(jobs) == [slow]


def test_submit_waits_while_the_window_is_full(connect, server):
    client = connect(server.endpoint, window=1)
    first = client.submit("faulty", "sleep 100")
    client.submit("faulty", "echo x")
    assert first.done()


def test_cancel_ends_a_running_job(client, server):
    job = client.submit("faulty", "spin")
    wait_for(lambda: not job.done() and faulty_stats(server).running_jobs == 1)
    assert job.cancel()
    with pytest.raises(puzzled.Cancelled):
        job.result()
    assert job.done() and not job.cancel()


def test_a_cancel_from_progress_gives_the_best_answer_so_far(server):
    with puzzled.Client(server.endpoint) as client:
        seen = []
        job = client.submit("faulty", "anytime",
                            on_progress=lambda progress: (seen.append(progress), job.cancel()))
        assert job.result().stopped_early
    assert seen[0].elapsed_us > 0 and (seen[0].steps, seen[0].lower_bound) == (7, 5)


def test_an_exception_from_progress_ends_the_job_and_reaches_its_caller(client, server):
    with pytest.raises(ZeroDivisionError):
        client.solve("faulty", "anytime", timeout=10 * PATIENCE, on_progress=lambda _: 1 / 0)
    wait_until_running(server, 0)


def test_close_cancels_what_is_unfinished(client, server):
    job = client.submit("faulty", "spin", timeout=10 * PATIENCE)
    wait_for(lambda: not job.done() and faulty_stats(server).running_jobs == 1)
    client.close()
    with pytest.raises(puzzled.Cancelled, match="closed"):
        job.result()
    with pytest.raises(RuntimeError, match="closed"):
        client.solve("faulty", "echo x")
    wait_until_running(server, 0)


def test_the_environment_names_the_endpoints(connect, server, monkeypatch, tmp_path):
    monkeypatch.setenv("PUZZLED_ENDPOINT", f"ipc://{tmp_path}/none, {server.endpoint}")
    assert connect().solve("faulty", "echo x").text == "x"


def test_wrong_arguments_are_refused_at_once(connect, client):
    for endpoints in ("localhost:7117", "tcp://127.0.0.1", "inproc://x", []):
        with pytest.raises(ValueError, match="endpoint"):
            connect(endpoints)
    with pytest.raises(ValueError, match="window"):
        connect("ipc://none", window=0)
    for timeout in (0, -1, float("nan"), float("inf")):
        with pytest.raises(ValueError, match="timeout"):
            client.solve("faulty", "echo x", timeout=timeout)
    for wrong in (dict(run_timeout=0), dict(priority="urgent")):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            client.solve("faulty", "echo x", **wrong)
    with pytest.raises(ValueError, match="needs a job"):
        client.kill()
    with pytest.raises(ValueError, match="numbers its own jobs"):
        connect(["ipc://none", "ipc://nor-this"]).kill(7)
    for puzzle in (7, None, [{1, 2}]):
        with pytest.raises(TypeError, match="cannot send"):
            client.solve("lightsoff", puzzle)
    with pytest.raises(TypeError, match="name to its content"):
        client.solve("lightsoff", "1", files=["data.dzn"])


def test_closing_leaves_no_descriptor_or_thread(server):
    def census():
        return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

    before = census()
    for _ in range(5):
        with puzzled.Client(server.endpoint) as client:
            client.ping()
    del client
    wait_for(lambda: all(now <= then for now, then in zip(census(), before)))


def test_threads_share_a_blocking_client(server):
    with puzzled.Client(server.endpoint, window=4) as client:
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            slow = client.submit("faulty", "spin", timeout=10 * PATIENCE)
            waiter = pool.submit(slow.result)
            answers = pool.map(lambda n: client.solve("faulty", f"echo {n}").text, range(500))
            assert list(answers) == [str(number) for number in range(500)]
            client.close()
            assert isinstance(waiter.exception(PATIENCE), puzzled.Cancelled)
    wait_until_running(server, 0)


def test_tasks_share_an_asyncio_client_and_cancel_their_jobs(server):
    async def main():
        async with puzzled.AsyncClient(server.endpoint, window=8) as client:
            slow = asyncio.create_task(client.solve("faulty", "spin", timeout=10 * PATIENCE))
            calls = [client.solve("faulty", f"echo {number}") for number in range(500)]
            assert [int(result.text) for result in await asyncio.gather(*calls)] == [*range(500)]
            wait_until_running(server, 1)
            slow.cancel()
            await asyncio.wait([slow])
            wait_until_running(server, 0)

    asyncio.run(main())
