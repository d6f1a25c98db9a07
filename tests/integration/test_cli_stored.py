"""puzzlectl and stored jobs: --detach, fetch, and kill by ticket."""

import json
import re

import pytest

from faults import BOARD, WITH_FAULTY
from harness import wait_for


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "state").mkdir()
    return (*WITH_FAULTY, "--state", tmp_path / "state", "--timeout", 600)


@pytest.fixture
def keeper(start_daemon, flags):
    return start_daemon(*flags)


def detach(daemon, plugin, puzzle, *flags):
    done = daemon.ctl("solve", plugin, "--detach", *flags, stdin=puzzle)
    assert (done.returncode, done.stderr) == (0, b"") and re.fullmatch(rb"\S+\n", done.stdout)
    return done.stdout.decode().strip()


def as_json(daemon, *arguments, **options):
    done = daemon.ctl(*arguments, "--json", **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_stored_job_outlives_its_daemon(keeper, start_daemon, flags, tmp_path):
    ticket = detach(keeper, "faulty", f"await {tmp_path}/go".encode())
    for wait in (), ("--wait", "--timeout", 0.01):
        done = keeper.ctl("fetch", ticket, *wait)
        assert (done.returncode, done.stdout) == (3, b"") and b"unfinished" in done.stderr
    keeper.kill()
    (tmp_path / "go").touch()
    assert start_daemon(*flags).ctl("fetch", ticket, "--wait").returncode == 0


@pytest.mark.parametrize("puzzle", [BOARD, b"1000\n0000\n0000\n0000\n", b"00\n02\n"])
def test_fetch_gives_what_solve_would_have(keeper, puzzle):
    ticket = detach(keeper, "lightsoff", puzzle, "--format", "grid")
    fetched = keeper.ctl("fetch", ticket, "--wait")
    direct = keeper.ctl("solve", "lightsoff", "--format", "grid", stdin=puzzle)
    assert (fetched.returncode, fetched.stdout) == (direct.returncode, direct.stdout)
    assert fetched.stderr == direct.stderr.replace(b"<stdin>", ticket.encode())


def test_a_stored_job_is_listed_counted_and_killed_by_its_ticket(keeper):
    ticket = detach(keeper, "faulty", b"anytime", "--tag", "night")
    wait_for(lambda: as_json(keeper, "fetch", ticket)[0]["job"]["progress"])
    assert re.search(rb"unfinished: running, \d+%, round \d+", keeper.ctl("fetch", ticket).stderr)
    listing = keeper.ctl("jobs").stdout.decode()
    assert re.search(rf"\n{ticket} +faulty +running .* night ", listing)
    assert b"store (sqlite)\n  waiting jobs" in keeper.ctl("stats").stdout
    assert keeper.ctl("kill", ticket).stdout == b"killed 1 job\n"
    record = as_json(keeper, "fetch", ticket, "--wait")[0]
    assert (record["ticket"], record["answer"], record["stop_reason"]) == (
        ticket, "best so far\n", "cancel")


def test_an_idempotency_key_stores_one_job(keeper):
    again = [detach(keeper, "lightsoff", BOARD, "--idempotency-key", "k") for _ in range(2)]
    assert again[0] == again[1] != detach(keeper, "lightsoff", BOARD)


def test_a_key_that_would_not_make_a_second_run_safe_is_refused(keeper):
    for command, key, words in ("solve", "", b"is empty"), ("generate", "k", b"needs --seed"):
        done = keeper.ctl(command, "lightsoff", "--detach", "--idempotency-key", key, stdin=BOARD)
        assert (done.returncode, done.stdout) == (2, b"") and words in done.stderr


def test_each_line_of_a_batch_can_be_stored_and_all_fetched_in_order(keeper):
    lines = "".join(json.dumps(dict(plugin="faulty", puzzle=f"echo {i}")) + "\n" for i in range(50))
    stored = as_json(keeper, "batch", "--detach", stdin=lines.encode())
    assert "answer" not in stored[0]
    fetched = as_json(keeper, "fetch", "--wait", *(each["ticket"] for each in stored))
    assert [each["answer"] for each in fetched] == [str(i) for i in range(50)]


def test_a_ticket_is_fetched_from_the_daemon_that_has_it(keeper, start_daemon, tmp_path):
    (tmp_path / "other").mkdir()
    other = start_daemon("--state", tmp_path / "other")
    tickets = [detach(each, "lightsoff", BOARD) for each in (keeper, other, keeper, keeper)]
    assert other.ctl("fetch", "--wait", *tickets, "--endpoint", keeper.endpoint).returncode == 0
    assert other.ctl("fetch", tickets[0]).returncode == 2


def test_without_a_store_detach_names_the_flag_to_use(daemon):
    done = daemon.ctl("solve", "lightsoff", "--detach", stdin=BOARD)
    assert (done.returncode, done.stdout) == (2, b"") and b"--state" in done.stderr
