"""Pauses, swaps, kills, cancels, deadlines and departures, all at once. Every answer is checked."""

import collections
import contextlib
import os
import random
import signal

import pytest

from faults import Watcher, copy_faulty, faulty_job, is_alive, is_stopped, list_jobs, status
from harness import wait_for


class Client:
    """Keeps a few requests in flight, and knows how each may end."""

    def __init__(self, daemon, chance, endings):
        self.dealer, self.chance, self.endings = daemon.connect(), chance, endings
        self.pending = {}  # by id: the answer to each of its jobs; none for a cancel

    def send(self):
        choose = self.chance.choice
        texts = [f"{choose([0, 0, 0, 1, 8, 30])} {self.chance.random()}"
                 for _ in range(choose([1, 1, 1, 5]))]
        fields = dict(priority=choose([0, 0, 1, 2]), run_timeout_ms=choose([0] * 9 + [10]))
        job = faulty_job("burn " + texts[0], timeout_ms=choose([600_000] * 9 + [15]))
        if len(texts) == 1:
            fields["solve"] = job
        else:
            fields["batch"] = dict(solve={**job, "puzzle": b""},
                                   puzzles=[b"burn " + text.encode() for text in texts])
        self.pending[self.dealer.send(**fields)] = texts

    def cancel_one(self):
        self.pending[self.dealer.send(cancel=dict(id=self.chance.choice([0, *self.pending])))] = []

    def take(self):
        reply = self.dealer.receive()
        texts = self.pending.pop(reply.id)
        items = reply.batch.items if len(texts) > 1 else [reply][:len(texts)]
        assert len(items) == len(texts), reply
        for item, text in zip(items, texts):
            self.endings[status(item)] += 1
            if status(item) == "ok":
                assert item.result.data == text.encode(), reply
            else:
                assert status(item) in ("cancelled", "timeout") or "SIGKILL" in item.message, reply

    def turn(self):
        while self.dealer.socket.poll(0):
            self.take()
        while len(self.pending) < 3:
            self.send()


def swap(folder, original, number, operator):
    (folder / "next").write_bytes(original + str(number).encode())
    (folder / "next").rename(folder / "faulty.so")
    assert status(operator.call(reload={})) == "ok"


def kill_a_worker(daemon, chance):
    """Returns whether there was one. A paused one is the first choice."""
    workers = daemon.workers()
    for pid in [*filter(is_stopped, workers), *chance.sample(workers, len(workers))][:1]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return bool(workers)


@pytest.mark.parametrize("swaps", [60, pytest.param(2100, marks=pytest.mark.long)])
def test_every_job_ends_once_and_rightly_whatever_happens(start_daemon, tmp_path, swaps):
    folder = copy_faulty(tmp_path / "plugins")
    original = (folder / "faulty.so").read_bytes()
    daemon = start_daemon("--plugins", folder, "--cores", 2, "--max-paused", 6)
    chance, endings, watcher = random.Random(11), collections.Counter(), Watcher(daemon)
    clients = [Client(daemon, chance, endings) for _ in range(5)]
    seen, shots = set(), 0

    # Whether a pause comes between two swaps is chance, so it goes on until one has.
    while (plugin := watcher.plugin()).reloads < (swaps if plugin.pauses else swaps + 600):
        for client in clients:
            client.turn()
        event, victim = chance.randrange(10), chance.randrange(len(clients))
        if event == 0:
            clients[victim].dealer.close()
            clients[victim] = Client(daemon, chance, endings)
        elif event == 1:
            clients[victim].cancel_one()
        elif event == 2:
            numbers = [0, *(job.number for job in list_jobs(watcher.dealer))]
            assert status(watcher.dealer.call(kill=dict(numbers=[chance.choice(numbers)]))) == "ok"
        elif event == 3:
            seen.update(daemon.workers())
            shots += kill_a_worker(daemon, chance)
        swap(folder, original, chance.random(), watcher.dealer)

    for client in clients:
        while client.pending:
            client.take()
    watcher.wait_until_empty()
    pauses = watcher.plugin().pauses
    print(f"\n{swaps} swaps, {pauses} pauses, {shots} processes killed; {dict(endings)}")
    assert pauses > 0 and endings["ok"] > 0 and endings["plugin_failed"] <= shots
    assert not list_jobs(watcher.dealer) and not any(map(is_stopped, daemon.workers()))
    daemon.close()
    wait_for(lambda: not any(map(is_alive, seen)), "every worker to be gone")
