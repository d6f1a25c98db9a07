"""A large batch, from each kind of client with its default settings, through a restart."""

import json
import os
import subprocess
import sys
import time

import pytest

from faults import WITH_FAULTY, Watcher, list_jobs
from harness import BUILD, PATIENCE, wait_for

PYTHON = """
import puzzled, sys
with puzzled.Client() as client:
    for each in client.solve_many("faulty", map(str.strip, sys.stdin)):
        print(each.status if isinstance(each, puzzled.Error) else each.text)
"""


class Batches:
    """`puzzlectl batch` and Python's `solve_many`, side by side. One job of each awaits a gate."""

    def __init__(self, folder, count):
        self.folder, self.gate = folder, folder / "gate"
        self.flags = *WITH_FAULTY, "--bind", f"ipc://{folder}/socket", "--workers", 4
        self.answers = [str(number) for number in range(count)]
        self.answers[count // 4] = str(self.gate)
        self.processes = []

    def start(self, daemon):
        puzzles = [f"await {each}" if "/" in each else f"echo {each}" for each in self.answers]
        lines = [json.dumps(dict(plugin="faulty", puzzle=puzzle)) for puzzle in puzzles]
        env = os.environ | dict(PUZZLED_ENDPOINT=daemon.endpoint, PYTHONPATH=str(BUILD / "python"))
        for name, command, jobs in [("c", [BUILD / "bin/puzzlectl", "batch"], lines),
                                    ("python", [sys.executable, "-Bc", PYTHON], puzzles)]:
            (self.folder / name).write_text("\n".join(jobs))
            with open(self.folder / name) as stdin, open(self.folder / f"{name}.out", "w") as out:
                self.processes.append(subprocess.Popen(command, stdin=stdin, stdout=out, env=env))
        dealer = daemon.connect()
        wait_for(lambda: sum(job.run_ms > 50 for job in list_jobs(dealer)) > 1,
                 "both batches to reach the gate")

    def assert_whole(self):
        for process in self.processes:
            process.wait(PATIENCE)
        records = map(json.loads, (self.folder / "c.out").read_text().splitlines())
        in_c = [record.get("answer", record["status"]) for record in records]
        for answers in in_c, (self.folder / "python.out").read_text().splitlines():
            assert sum(map(str.__ne__, answers, self.answers)) == 0
            assert len(answers) == len(self.answers)


@pytest.fixture
def batches(request, tmp_path):
    yield (made := Batches(tmp_path, request.param))
    for process in made.processes:
        process.kill()
        process.wait()


def sized(*rows):
    """The first row is for every run. The second lasts longer than ten attempts would."""
    return pytest.mark.parametrize("batches, seconds", indirect=["batches"], argvalues=[
        rows[0], pytest.param(*rows[1], marks=pytest.mark.long)])


@sized((2000, 0.3), (100_000, 20))
def test_no_job_fails_for_a_long_drain(start_daemon, batches, seconds):
    first = start_daemon(*batches.flags)
    batches.start(first)
    holder = first.connect()
    holder.submit("faulty", f"await {batches.folder}/end", timeout_ms=600_000)
    holder.call(ping={})
    first.process.terminate()
    wait_for(lambda: holder.solve("lightsoff", "1").message == "the daemon is stopping")
    batches.gate.touch()
    time.sleep(seconds)  # the drain's length is what is tested
    (batches.folder / "end").touch()
    assert first.process.wait(PATIENCE) == 0
    start_daemon(*batches.flags)
    batches.assert_whole()


@sized((2000, 0.3), (200_000, 10))
def test_no_job_fails_for_an_outage(start_daemon, batches, seconds):
    first = start_daemon(*batches.flags)
    batches.start(first)
    first.kill()
    batches.gate.touch()
    time.sleep(seconds)  # the outage's length is what is tested
    second = start_daemon(*batches.flags)
    batches.assert_whole()
    assert Watcher(second).ended()["ok"] >= 2
