"""puzzlectl compare."""

import contextlib
import csv
import json
import re
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from faults import COUNTDOWN, WITH_COUNTDOWN, WITH_FAULTY
from harness import BUILD, PATIENCE, SANITIZED, Daemon, wait_for
from served_programs import Programs

FLAWS = dict(liar="calls 13 unsolvable", hasty="stops short", cheat="goes too far",
             endless="never proves")
FILES = dict(a="9 1", b="13 2", none="1 9", long="25 3")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """It serves one library under several names, each with a flaw."""
    folder = tmp_path_factory.mktemp("plugins")
    for name, flaw in FLAWS.items():
        (folder / f"{name}.conf").write_text(
            f"library = {COUNTDOWN}\n[options]\nflaw = {flaw}\n")
    flags = ("--plugins", folder, *WITH_COUNTDOWN, *WITH_FAULTY)
    with contextlib.closing(Daemon(folder / "log", *flags)) as shared:
        yield shared


@pytest.fixture(autouse=True)
def among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def compare(daemon, plugins, *arguments, limit=PATIENCE):
    return daemon.ctl("compare", plugins, *arguments, "--run-timeout", limit)


def table_of(output):
    heading, *rows = (re.split("  +", line) for line in output.decode().splitlines())
    return {row[0]: dict(zip(heading, row)) for row in rows}


def counts_of(output):
    return {name: [int(row[key]) for key in ("SOLVED", "PROVEN", "TIMED-OUT", "FAILED", "BEST")]
            for name, row in table_of(output).items()}


def test_the_table_counts_how_each_run_ended(daemon):
    Path("bad").write_text("nonsense")
    done = compare(daemon, "endless,countdown", *FILES, "bad", limit=0.5)
    assert done.returncode == 0 and b"bad: endless: invalid_input" in done.stderr
    assert counts_of(done.stdout) == {"endless": [3, 3, 1, 1, 3], "countdown": [4, 4, 0, 1, 3],
                                      "(best of all)": [4, 4, 0, 1, 3]}
    par2 = float(table_of(done.stdout)["endless"]["PAR-2"].removesuffix("ms"))
    assert 2 * 2 * 500 / 5 <= par2 < (2 * 2 * 500 + 3 * 500) / 5


def test_a_crash_after_an_answer_is_a_failure(daemon):
    done = compare(daemon, "countdown", "a", "-o", "flaw=crashes")
    assert counts_of(done.stdout)["countdown"] == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("plugins, said", [
    ("countdown,liar", "b: contradiction: liar calls it unsolvable, and countdown solves it"),
    ("hasty,countdown", "b: contradiction: hasty calls 3 optimal, and countdown finds 2")])
def test_a_contradiction_names_its_file(daemon, plugins, said):
    done = compare(daemon, plugins, "none", "b")
    assert (done.returncode, done.stderr.decode()) == (1, said + "\n")


def test_a_checker_tells_who_is_wrong(daemon):
    done = compare(daemon, "cheat,countdown", "a", "--check", "countdown", "--json")
    assert [(each["file"], each["plugin"], each["status"])
            for each in map(json.loads, done.stdout.splitlines())] == [
        ("a", "cheat", "wrong_answer"), ("a", "countdown", "ok")]
    assert done.returncode == 1 and b"contradiction" not in done.stderr
    assert done.stderr.startswith(b"a: cheat: wrong_answer: 0 is out of range\n")


def test_names_stay_text_in_the_csv_and_the_plot(daemon):
    names = ["=1+1", "<b>", '@a,"b"&\x1b\n']
    for name in names:
        Path(name).write_text("9 -1")
    assert compare(daemon, "countdown", *names, "--csv", "c", "--plot", "p").returncode == 0
    with open("c", newline="") as file:
        assert [(row["file"], row["status"], row["objective"]) for row in csv.DictReader(file)] == [
            (name, "ok", "-1") for name in ("'=1+1", "<b>", "'@a,\"b\"&\\x1b\\x0a")]
    titles = ElementTree.parse("p").iter("{http://www.w3.org/2000/svg}title")
    assert {title.text.rpartition(": ")[0] for title in titles} == {
        "=1+1", "<b>", '@a,"b"&\\x1b\\x0a'}


def test_ctrl_c_prints_the_table_of_the_files_that_all_have_run(daemon):
    command = [BUILD / "bin/puzzlectl", "--endpoint", daemon.endpoint, "compare", "endless,liar",
               "a", "long", "long", "long", "--run-timeout", "600", "--csv", "runs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for(lambda: Path("runs").exists() and Path("runs").read_text().count("\n") == 3)
        process.send_signal(signal.SIGINT)
        table, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 3 and b"1 of the 4 files count" in said
    assert counts_of(table)["endless"] == counts_of(table)["liar"] == [1, 1, 0, 0, 1]


def test_a_plugin_gets_only_the_options_that_it_declares(daemon):
    Path("echo").write_text("echo 1")
    done = compare(daemon, "faulty,countdown", "echo", "-o", "slow=1", "--json")
    assert json.loads(done.stdout.splitlines()[0])["answer"] == "1"


@pytest.mark.parametrize("command, words", [
    ("countdown a", "needs --run-timeout"),
    ("countdown,nobody a --run-timeout 1", "no plugin 'nobody'"),
    ("countdown a --run-timeout 1 -o tpyo=1", "the option 'tpyo'"),
    ("countdown a --run-timeout 1 --check nobody", "--check"),
    ("countdown a --run-timeout 999999", "max_timeout"),
    ("countdown . --run-timeout 1", "plain files"),
    ("countdown a b --run-timeout 1 --csv ./a", "would be overwritten"),
    ("countdown a --run-timeout 1 --plot missing/p", "missing/p: No such file"),
])
def test_a_mistake_is_named_before_anything_runs(daemon, command, words):
    done = daemon.ctl("compare", *command.split())
    assert (done.returncode, done.stdout) == (2, b"") and words in done.stderr.decode()
    assert Path("a").read_text() == FILES["a"]


@pytest.mark.skipif(SANITIZED, reason="the worker's own memory would be the peak")
def test_a_programs_costs_are_its_own_also_after_a_large_file(start_daemon, tmp_path):
    programs = Programs(start_daemon, tmp_path / "plugins", "--workers", 1)
    programs.add("command = /usr/bin/python3 -I spin.py", **{"spin.py": (
        "import re, time\n"
        "kept = b'x' * (10 << 20)\n"
        "while time.process_time() < 1: pass\n"
        "status = open('/proc/self/status').read()\n"
        "print(time.process_time(), re.search(r'VmHWM:\\s*(\\d+)', status)[1])\n")})
    Path("large").write_bytes(bytes(40 << 20))
    last = json.loads(compare(programs.daemon, "p", "large", "a", "--json").stdout.splitlines()[1])
    seconds, kib = map(float, last["answer"].split())
    assert last["cpu_us"] / 1e6 == pytest.approx(seconds, rel=0.1)
    assert last["peak_memory_bytes"] / 1024 == pytest.approx(kib, rel=0.1)
