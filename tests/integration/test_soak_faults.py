"""Connected and stored jobs go through every trouble that is not their own fault."""

import asyncio
import collections
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from faults import scaled
from harness import PATIENCE, wait_for
from stores import await_counts
from variants import await_refusal, put, variant

import puzzled  # harness has put the build tree on the path

pytestmark = pytest.mark.long

WAVES = 40
WAVE_SIZE = scaled(2500)  # of each kind
PLUGINS = "connected", "stored"


class Fleet:
    """One daemon on SQLite, and two on PostgreSQL. Each fault strikes the first."""

    def __init__(self, start_daemon, store, folder):
        self.start_daemon, self.store, self.folder = start_daemon, store, folder
        for name in PLUGINS:
            self.deploy(name, version="good")
        count = 1 if store.engine == "sqlite" else 2
        self.endpoints = [f"ipc://{folder}/socket-{number}" for number in range(count)]
        self.daemons = [self.start(number) for number in range(count)]

    def deploy(self, name, **kind):
        path = self.folder / "plugins" / f"{name}.so"
        path.parent.mkdir(exist_ok=True)
        put(self.folder / "new.so", variant(name=name, **kind)).rename(path)
        return path

    def start(self, number):
        state = ("--state", self.folder / f"state-{number}")
        return self.start_daemon(
            "--bind", self.endpoints[number], "--plugins", self.folder / "plugins", "--cores", 2,
            "--lease", 2, "--grace", 1, *self.store.flags,
            *(state if self.store.engine == "postgresql" else ()))

    def restart(self):
        self.daemons[0].close()
        self.daemons[0] = self.start(0)

    def kill_daemon(self):
        self.daemons[0].kill()
        self.daemons[0] = self.start(0)

    def stop_and_kill_daemon(self):
        self.daemons[0].process.terminate()
        wait_for(lambda: "stopping" in self.daemons[0].log())
        self.kill_daemon()

    def kill_workers(self):
        """Not those of connected jobs, for which such a kill is PLUGIN_FAILED by design."""
        for worker in self.daemons[0].workers():
            try:
                if Path(f"/proc/{worker}/cmdline").read_bytes().endswith(b"\0stored\0"):
                    os.kill(worker, signal.SIGKILL)
            except (FileNotFoundError, ProcessLookupError):
                continue  # it has just ended

    def refuse_version_and_restart(self):
        for name in PLUGINS:
            path = self.deploy(name, version="wrong", flaw="check rejects")
            await_refusal(self.daemons[0].connect(), path, "check")
        self.restart()
        for name in PLUGINS:
            self.deploy(name, version="good")

    def lose_database(self):
        if self.store.engine == "sqlite":
            with self.store.open() as other_program:
                other_program.execute("BEGIN IMMEDIATE")
                time.sleep(3)
        else:
            self.store.server.crash()
            time.sleep(3)
            self.store.server.start()


FAULTS = [Fleet.restart, Fleet.kill_workers, Fleet.kill_daemon, Fleet.refuse_version_and_restart,
          Fleet.stop_and_kill_daemon, Fleet.lose_database]


def run_connected(endpoints, puzzles):
    with puzzled.Client(endpoints) as client:
        return list(client.solve_many("connected", puzzles))


def run_stored(endpoints, puzzles):
    async def run_all():
        async with puzzled.AsyncClient(endpoints) as client:
            async def run(puzzle):
                return await client.fetch(await client.detach("stored", puzzle), wait=True)

            return await asyncio.gather(*map(run, puzzles), return_exceptions=True)

    return asyncio.run(run_all())


def test_every_job_has_one_right_result(start_daemon, store, tmp_path):
    fleet, chance = Fleet(start_daemon, store, tmp_path), random.Random(20)
    struck, began = collections.Counter(), time.monotonic()
    for wave in range(WAVES):
        # Some jobs wait at a gate until the fault is over, so that it meets running ones.
        gate, fault = tmp_path / f"gate-{wave}", FAULTS[wave % len(FAULTS)]
        puzzles = [f"wait {gate}" if chance.random() < 0.002 else f"{wave} {number}"
                   for number in range(WAVE_SIZE - 1)] + [f"wait {gate}"]
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(run, fleet.endpoints, puzzles)
                    for run in (run_connected, run_stored)]
            try:
                wait_for(lambda: store.sql("SELECT 1 FROM puzzled_queue WHERE holder > 0 LIMIT 1"))
                time.sleep(chance.uniform(0, 0.5))
                fault(fleet)
            finally:
                gate.touch()
            for run in runs:
                answers = [each.text if isinstance(each, puzzled.Result) else repr(each)
                           for each in run.result(5 * PATIENCE)]
                assert answers == [f"good {each}" for each in puzzles], fault.__name__
        struck[fault.__name__] += 1

    count = WAVES * WAVE_SIZE
    await_counts(fleet.daemons[0].connect(), finished=count)
    assert store.sql("SELECT count(*), count(reply) FROM puzzled_jobs") == [f"{count}|{count}"]
    assert store.sql("SELECT status, count(*) FROM puzzled_finished GROUP BY status") == [
        f"1|{count}"]
    logs = "".join(path.read_text() for path in tmp_path.glob("puzzled-*.log"))
    print(f"\n{store.engine}: {count} connected and {count} stored jobs in"
          f" {time.monotonic() - began:.0f} s, through {dict(struck)};"
          f" {logs.count('plugin_failed')} runs were cut off by a kill, and"
          f" {logs.count('took back')} dead daemons left jobs")
