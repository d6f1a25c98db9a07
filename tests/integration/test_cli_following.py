"""puzzlectl on jobs that take a while: their answers so far, their logs and rules to stop them."""

import json
import signal
import subprocess

import pytest

from faults import WITH_COUNTDOWN
from harness import BUILD, PATIENCE, puzzlectl, wait_for

ENDLESS = ("-o", "flaw=never proves", "--timeout", "600")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def keeper(start_daemon, tmp_path):
    return start_daemon(*WITH_COUNTDOWN, "--state", tmp_path / "state", "--workers", 2)


def local(*arguments):
    return puzzlectl("--local", *WITH_COUNTDOWN, "solve", "countdown", *arguments)


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def detach(daemon, *arguments):
    return daemon.ctl("solve", "countdown", "--detach", *arguments).stdout.decode().split()


def read_up_to(last, *arguments):
    """The numbers that puzzlectl prints before the job has ended, and the rest after Ctrl-C."""
    with subprocess.Popen([BUILD / "bin/puzzlectl", *arguments], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            numbers = [int(process.stdout.readline())]
            while numbers[-1] != last:
                numbers.append(int(process.stdout.readline()))
            process.send_signal(signal.SIGINT)
            return numbers, *process.communicate(timeout=PATIENCE), process.returncode
        finally:
            process.kill()


def test_follow_prints_each_better_answer_as_it_comes_and_none_twice():
    numbers, rest, said, status = read_up_to(
        5, "--local", *WITH_COUNTDOWN, "solve", "countdown", "--text", "25 5", "--follow", "-o",
        "slow=1", *ENDLESS)
    assert numbers == sorted(set(numbers), reverse=True) and (rest, status) == (b"", 0)
    assert b"<text>: stopped early; the best answer so far has the objective 5" in said


def test_follow_gives_a_record_for_each_answer_and_one_for_the_end():
    *early, last = records(local("--text", "30 -2", "--follow", "--json", "-o", "slow=1"))
    assert early and all((each["status"], each["objective"]) == ("in_progress", int(each["answer"]))
                         for each in early)
    assert [last[key] for key in ("status", "objective", "bound", "sense", "optimal")] == [
        "ok", -2, None, "min", True]
    assert last["peak_memory_bytes"] > 0


@pytest.mark.parametrize("rule, most", [(("--stop-at", "22.5"), 22), (("--stop-stalled", 0.1), 25)])
def test_a_rule_ends_a_job_with_its_best_answer(rule, most):
    [record] = records(local("--text", "25 5", "--json", *rule, *ENDLESS))
    assert (record["status"], record["stop_reason"]) == ("ok", "rule")
    assert record["objective"] <= most


def test_a_log_is_text_on_the_standard_error():
    done = local("--text", "3 1", "--log", "-o", "say=é\x1b[2J\r\x07\r\nno end")
    assert (done.stdout, done.stderr.decode()) == (b"1\n", "é\\x1b[2J\\x0d\\x07\nno end\n")


def test_an_unfinished_job_shows_its_best_answer_and_its_log(keeper):
    [ticket] = detach(keeper, "--text", "25 5", "-o", "say=hello\n", *ENDLESS)
    numbers, *_ = read_up_to(5, "--endpoint", keeper.endpoint, "fetch", ticket, "--follow")
    assert numbers == sorted(set(numbers), reverse=True)
    plain, best = keeper.ctl("fetch", ticket), keeper.ctl("fetch", ticket, "--best")
    assert (plain.returncode, plain.stdout, best.returncode, best.stdout) == (3, b"", 0, b"5\n")
    wait_for(lambda: keeper.ctl("fetch", ticket, "--log").stderr.startswith(b"hello\n"))
    [record] = records(keeper.ctl("fetch", ticket, "--best", "--json"))
    assert (record["status"], record["answer"], record["job"]["objective"]) == (
        "unfinished", "5\n", 5)
    keeper.ctl("kill", ticket)


def test_a_tag_is_listed_and_fetched_into_a_folder(keeper, tmp_path):
    for name, text in dict(a="9 1", b="9 2", c="nonsense").items():
        (tmp_path / name).write_text(text)
    tickets = detach(keeper, "a", "b", "c", "--tag", "night")
    detach(keeper, "a", "--tag", "day")
    done = keeper.ctl("fetch", "--tag", "night", "--wait", "--output-dir", "out")
    assert done.returncode == 2 and done.stderr.startswith(b"c: ")
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == dict(
        a="1\n", b="2\n")
    assert [(each["ticket"], each["file"], each["plugin"], each["tag"])
            for each in records(keeper.ctl("fetch", "--tag", "night", "--json"))] == [
        (ticket, name, "countdown", "night") for ticket, name in zip(tickets, "abc")]
    rows = keeper.ctl("jobs", "--finished", "--tag", "night").stdout.decode().splitlines()[1:]
    assert [(cells[0], cells[2], *cells[-2:]) for cells in map(str.split, rows)] == list(zip(
        tickets, ["ok", "ok", "invalid_input"], "abc", "12-"))


def test_a_fetched_answer_overwrites_no_puzzle_and_no_other_answer(keeper, tmp_path):
    for text in "9 1", "9 2":
        (tmp_path / "a").write_text(text)
        [ticket] = detach(keeper, "a", "--tag", "t")
        keeper.ctl("fetch", ticket, "--wait")
    for folder, in_a in (".", "9 2"), ("out", "1\n"), ("out", "1\n"):
        assert keeper.ctl("fetch", "--tag", "t", "--output-dir", folder).returncode == 0
        assert (tmp_path / folder / "a").read_text() == in_a
        assert (tmp_path / folder / ticket).read_text() == "2\n"
    assert len(list((tmp_path / "out").iterdir())) == 2


@pytest.mark.long
def test_a_tag_with_more_jobs_than_one_listing_holds_is_fetched_whole(keeper):
    lines = b'{"plugin": "countdown", "puzzle": "1 1"}\n' * 10_050
    stored = records(keeper.ctl("batch", "--detach", "--tag", "t", stdin=lines))
    wait_for(lambda: records(keeper.ctl("jobs", "--json"))[0]["total"] == 0)
    fetched = records(keeper.ctl("fetch", "--tag", "t", "--json"))
    assert sorted(each["ticket"] for each in fetched) == sorted(each["ticket"] for each in stored)


def test_a_program_gets_further_files_and_the_puzzles_ending(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/show.conf").write_text("command = tail -v {puzzle} {files}\n"
                                                "suffix = .a, .b\n")
    for name in "one.b", "odd\n\udcff.a", "data":
        (tmp_path / name).write_text(name[-1])
    done = puzzlectl("--local", "--plugins", "plugins", "solve", "show", "one.b", "odd\n\udcff.a",
                     "--file", tmp_path / "data", "--file", "-", "--json", stdin=b"piped")
    for record, ending in zip(records(done), "ba", strict=True):
        assert f".{ending} <==\n{ending}\n" in record["answer"]
        assert "data <==\na\n" in record["answer"] and "stdin <==\npiped" in record["answer"]


@pytest.mark.parametrize("command, words", [
    ("solve lightsoff 000/110/010", "use --text"),
    ("solve lightsoff --text 1 file", "takes no FILE"),
    ("solve lightsoff --text 1 --file missing", "missing: No such file"),
    ("solve lightsoff --file -", "only one file can be -"),
    ("solve lightsoff --text 1 --stop-at nan", "expected a number"),
    ("solve lightsoff --text 1 --detach --follow", "puzzlectl fetch"),
    ("fetch", "either tickets or --tag"),
    ("fetch --tag=", "is empty"),
    ("fetch --tag nobody", "no stored job has this tag"),
])
def test_a_mistake_is_named(keeper, command, words):
    done = keeper.ctl(*command.split())
    assert (done.returncode, done.stdout) == (2, b"") and words in done.stderr.decode()
