"""puzzlectl's bulk work: batch, generate --count and --output-dir."""

import base64
import contextlib
import json
import os
import signal
import subprocess

import pytest

from faults import BOARD, MIB, WITH_FAULTY, Watcher, list_jobs
from harness import BUILD, PATIENCE, SANITIZED, puzzlectl, wait_for
from scripted import poll

DAEMON_FLAGS = (*WITH_FAULTY, "--workers", 2, "--max-request", MIB)
PRESSES = "100\n110\n011\n"
GOOD = json.dumps(dict(plugin="lightsoff", puzzle=BOARD.decode())).encode()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_lines(*jobs):
    return b"".join(json.dumps(job).encode() + b"\n" for job in jobs)


def records(done):
    assert done.stdout.isascii()
    return [json.loads(line) for line in done.stdout.splitlines()]


def faulty(command, **fields):
    return dict(plugin="faulty", puzzle=command, **fields)


@contextlib.contextmanager
def running_batch(daemon, *flags, stdout=subprocess.PIPE):
    command = [BUILD / "bin/puzzlectl", "--endpoint", daemon.endpoint, "batch", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout) as process:
        try:
            yield process
        finally:
            process.kill()


def send(process, *jobs):
    process.stdin.write(as_lines(*jobs))
    process.stdin.flush()


def test_each_call_gives_the_record_that_its_own_command_would(daemon, tmp_path):
    (tmp_path / "board").write_bytes(BOARD)
    (tmp_path / "presses").write_text(PRESSES)
    board = dict(plugin="lightsoff", puzzle=BOARD.decode())
    done = daemon.ctl("batch", stdin=as_lines(
        board | dict(to="pbm", options=dict(goal="fewest"), timeout=30, run_timeout=9.5),
        board | dict(call="check", answer_base64=base64.b64encode(PRESSES.encode()).decode()),
        dict(plugin="lightsoff", call="generate", seed=2**64 - 1, options=dict(size=7.0))))
    alone = [records(daemon.ctl("--json", *command.split()))[0] for command in (
        "solve lightsoff board --to pbm --fewest", "check lightsoff board presses",
        f"generate lightsoff --seed {2**64 - 1} -o size=7")]
    varying = dict.fromkeys(("file", "line", "queue_us", "solve_us", "cpu_us", "peak_memory_bytes"))
    assert [each | varying for each in records(done)] == [each | varying for each in alone]
    assert done.returncode == 0


def test_many_lines_come_back_in_order_with_their_own_status(daemon):
    jobs = [faulty(f"echo {i}", id=i) for i in range(20_000)]
    jobs[9000], jobs[9001], jobs[9002] = faulty("segfault"), faulty("nonsense"), faulty("sleep 50")
    done = daemon.ctl("batch", stdin=as_lines(*jobs))
    expected = [(i + 1, i, "ok", str(i)) for i in range(20_000)]
    expected[9000:9003] = [(9001, None, "plugin_failed", None), (9002, None, "invalid_input", None),
                           (9003, None, "ok", "50")]
    assert [tuple(map(each.get, ("line", "id", "status", "answer")))
            for each in records(done)] == expected
    assert done.returncode == 3


def test_an_id_and_an_answer_come_back_as_they_were(daemon):
    texts = ["", 'q"\\\t\x1b\x7f', "é\x9b\U0001f600", "a\n" * 1023, "b" * 5000]
    ids = [*texts, "\0", 0, -1.5e300, 2**70, True, [1, {"é\x9b": None}], {"id": {"plugin": 1}}]
    text = "".join(json.dumps(faulty(f"echo {texts[i % 5]}", id=each), ensure_ascii=False) + "\n"
                   for i, each in enumerate(ids))
    found = records(daemon.ctl("batch", stdin=text.encode()))
    assert [(each["id"], each["answer"]) for each in found] == [
        (each, texts[i % 5]) for i, each in enumerate(ids)]


MISTAKES = [
    (b"nonsense", "expected an object"),
    (b"[1]", "expected an object"),
    (b"7", "expected an object"),
    (GOOD[:-1], "ends inside"),
    (GOOD[:-4], "ends inside"),
    (GOOD + b",", "more follows"),
    (GOOD + b" 1", "more follows"),
    (GOOD + GOOD, "more follows"),
    (b"{'plugin': 'x'}", "near byte"),
    (b'{"plugin": "\xff"}', "UTF8"),
    (GOOD.decode().encode("utf-16"), "UTF-16"),
    (b'{"id": ' + b"[" * 100_000, "ends inside"),
    (b"{}", "plugin is missing"),
    (b'{"plugin": "x"}', "solve needs a puzzle"),
    (b'{"plugin": "x", "plugin": "y"}', "plugin is given twice"),
    (b'{"plugin": "x\\u0000"}', "without NUL"),
    *[(GOOD[:-1] + b", " + field + b"}", cause) for field, cause in [
        (b'"timout": 1', "unknown field 'timout'"),
        (b'"timeout": 0', "timeout: found 0, expected seconds"),
        (b'"call": "prove"', "expected solve, check or generate"),
        (b'"call": "check"', "check needs an answer"),
        (b'"answer": "1"', "solve takes no answer"),
        (b'"seed": -1', "expected a whole number"),
        (b'"priority": 1', "high, normal or low"),
        (b'"options": ["a"]', "expected an object"),
        (b'"options": {"a": {"b": 1}}', "expected a string"),
        (b'"puzzle_base64": "AA=="', "another form"),
        (b'"answer_base64": "*"', "expected Base64")]],
    (b'{"puzzle": "' + b"x" * (4 * MIB) + b'"}', "--max-request"),
]


def test_a_bad_line_is_named_and_spoils_no_other(daemon):
    done = daemon.ctl("batch", stdin=b"".join(line + b"\n" + GOOD + b"\n" for line, _ in MISTAKES))
    found = records(done)
    assert [each.get("answer") for each in found] == [None, PRESSES] * len(MISTAKES)
    for i, (_, cause) in enumerate(MISTAKES):
        assert found[2 * i]["status"] in ("bad_request", "too_large")
        assert found[2 * i]["message"].startswith(f"line {2 * i + 1}: ")
        assert cause in found[2 * i]["message"]
    assert done.returncode == 2


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_file_reads_the_same_however_it_was_saved(daemon, tmp_path, end):
    lines = [b"\xef\xbb\xbf" + GOOD, b"", b" \t", b"  " + GOOD + b" ", *[GOOD] * 2000]
    (tmp_path / "jobs").write_bytes(end.join(lines))
    assert [(each["line"], each["answer"]) for each in records(daemon.ctl("batch", "jobs"))] == [
        (line, PRESSES) for line in (1, *range(4, 2005))]


@pytest.mark.parametrize("file", ["missing", "."])
def test_a_file_that_cannot_be_read_is_named(daemon, file):
    done = daemon.ctl("batch", file)
    assert (done.returncode, done.stdout) == (2, b"") and f"{file}: ".encode() in done.stderr


def tell_plugins(scripted, **settings):
    scripted.answer(scripted.expect(), list_plugins=dict(
        plugins=[dict(name="faulty", settings=dict(workers=2, **settings))]))


def test_flags_hold_for_each_line_that_does_not_say_otherwise(scripted):
    with running_batch(scripted, "--timeout", "7", "-o", "a=1", "-o", "b=2") as process:
        send(process, faulty("x", timeout=None), faulty("y", timeout=0.5, options=dict(b=True)),
             faulty("z", run_timeout=2, puzzle_name="z.lp"))
        tell_plugins(scripted)
        for expected in [(0, 7000, "2", ""), (0, 500, "true", ""), (7000, 2000, "2", "z.lp")]:
            request = scripted.expect()
            solve = request.solve
            assert (solve.timeout_ms, request.run_timeout_ms, solve.options["b"],
                    solve.puzzle_name) == expected and solve.options["a"] == "1"
            scripted.answer(request)


def test_a_record_comes_while_the_input_is_still_open(daemon):
    with running_batch(daemon) as process:
        for word in "one", "two":
            send(process, faulty(f"echo {word}"))
            assert json.loads(process.stdout.readline())["answer"] == word


def test_ctrl_c_gives_the_best_answers_so_far_and_reads_no_more(daemon):
    with running_batch(daemon, "--timeout", "600") as process:
        send(process, *[faulty("anytime")] * 100)
        operator = daemon.connect()
        wait_for(lambda: sum(bool(job.progress.note) for job in list_jobs(operator)) == 2)
        assert len(list_jobs(operator)) == 2
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 3
        assert len(process.stdout.readlines()) == 2


def test_no_job_times_out_for_waiting_behind_its_own_batch(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--workers", 1, "--timeout", 1, "--max-timeout", 1)
    jobs = [faulty("echo x")] * 300 + [faulty("sleep 50")] * 25
    found = records(daemon.ctl("batch", stdin=as_lines(*jobs)))
    assert [each["status"] for each in found] == ["ok"] * len(jobs)
    assert found[-1]["queue_us"] > 1_000_000


def test_a_job_gets_its_run_timeout_only_once(daemon):
    watcher = Watcher(daemon)
    before = watcher.ended().get("timeout", 0)
    jobs = [faulty("echo x", run_timeout=PATIENCE)] * 300 + [faulty("patient")] * 6
    done = daemon.ctl("batch", "--run-timeout", 0.05, stdin=as_lines(*jobs))
    found = [each["status"] for each in records(done)]
    assert found[300:] == ["timeout"] * 6 and watcher.ended()["timeout"] - before == 6


def test_the_window_opens_with_small_answers_and_closes_with_large_ones(scripted, tmp_path):
    def arrivals(count):
        found = [scripted.expect() for _ in range(count)]
        assert poll(scripted, seconds=0.2) is None
        return found

    (tmp_path / "jobs").write_bytes(as_lines(*[faulty(str(i), tag=str(i)) for i in range(100)]))
    with running_batch(scripted, "jobs", stdout=subprocess.DEVNULL):
        tell_plugins(scripted)
        for _ in range(10):
            scripted.answer(scripted.expect())
        for request in arrivals(10):
            scripted.answer(request, result=dict(data=b" " * 6 * MIB))
        arrivals(2)


def test_without_a_daemon_each_line_still_gets_its_record(tmp_path):
    done = puzzlectl("batch", "--endpoint", f"ipc://{tmp_path}/none", stdin=as_lines(
        faulty("a", id="a"), faulty("b", id="b")))
    assert [(each["id"], each["status"]) for each in records(done)] == [
        ("a", "unreachable"), ("b", "unreachable")]
    assert done.returncode == 3


@pytest.mark.parametrize("count", [60_000, pytest.param(1_000_000, marks=pytest.mark.long)])
def test_memory_does_not_grow_with_the_lines(daemon, tmp_path, count):
    (tmp_path / "jobs").write_bytes((GOOD[:-1] + b', "id": "' + b"x" * 500 + b'"}\n') * count)
    with open("jobs", "rb") as jobs, running_batch(daemon) as process:
        feeder = subprocess.Popen(["cat"], stdin=jobs, stdout=process.stdin)
        assert all(b'"status": "ok"' in process.stdout.readline() for _ in range(count))
        assert feeder.wait(PATIENCE) == 0
        with open(f"/proc/{process.pid}/status") as status:
            peak_kib = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert SANITIZED or peak_kib < 32 * 1024  # the shorter file alone has 33 MiB


def test_count_makes_the_puzzles_of_consecutive_seeds(daemon, tmp_path):
    singly = [daemon.ctl("generate", "lightsoff", "--seed", seed).stdout for seed in (7, 8, 9)]
    command = ("generate", "lightsoff", "--seed", 7, "--count", 3)
    assert daemon.ctl(*command).stdout == b"".join(singly)
    assert [each["seed"] for each in records(daemon.ctl(*command, "--json"))] == ["7", "8", "9"]
    assert daemon.ctl(*command, "--output-dir", "made").stdout == b""
    assert [(tmp_path / "made" / name).read_bytes() for name in "789"] == singly


def test_count_names_a_mistake_once(daemon):
    done = daemon.ctl("generate", "lightsoff", "--count", 10**15, "-o", "size=none")
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)


def test_output_dir_gets_a_file_for_each_answer(daemon, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/good").write_bytes(BOARD)
    (tmp_path / "in/bad").write_text("012\n3")
    done = daemon.ctl("solve", "lightsoff", "in/good", "in/bad", "-", "--output-dir", "out/deep",
                      stdin=BOARD)
    assert (done.returncode, done.stdout) == (2, b"") and done.stderr.startswith(b"in/bad:")
    assert {path.name: path.read_text() for path in (tmp_path / "out/deep").iterdir()} == dict(
        good=PRESSES, stdin=PRESSES)
    done = daemon.ctl(*"solve lightsoff in/good --output-dir in --to pbm --json".split())
    assert records(done)[0]["output"] == "in/good.pbm"
    assert (tmp_path / "in/good.pbm").read_bytes().startswith(b"P4")


@pytest.mark.parametrize("arguments, status, cause", [
    ("a sub/a --output-dir out", 2, b"the same name"),
    ("a --output-dir sub/..", 2, b"would overwrite the puzzle"),
    ("a --output-dir a", 2, b"Not a directory"),
    ("a --output-dir taken", 3, b"cannot write taken/a"),
])
def test_output_dir_loses_no_puzzle_and_no_answer(daemon, tmp_path, arguments, status, cause):
    os.makedirs("taken/a")
    os.mkdir("sub")
    for name in "a", "sub/a":
        (tmp_path / name).write_bytes(BOARD)
    done = daemon.ctl("solve", "lightsoff", *arguments.split())
    assert done.returncode == status and cause in done.stderr
    assert (tmp_path / "a").read_bytes() == BOARD
