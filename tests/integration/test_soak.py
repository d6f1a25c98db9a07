"""Mixed jobs, faults, new connections and reloads for a long time, with the daemon's memory and
descriptors along the way. scripts/soak runs it at full length."""

import itertools
import os
import random
import resource
import time
from pathlib import Path

import pytest

from faults import MIB, Watcher, assert_nothing_more, copy_faulty, faulty_job, scaled
from harness import SANITIZED, pb, wait_for

ROUNDS = 20
WINDOW = 1024
JOBS = int(os.environ.get("PUZZLED_SOAK_JOBS", 10_000_000))


def kind(status, data=None, **call):
    """A request without its id, its status, and its answer if that is known."""
    return pb.Request(**call).SerializeToString(), pb.Status.Value("STATUS_" + status), data


def puzzles(dealer, plugin, count, **options):
    """Generated puzzles, each with an answer that has passed check."""
    for seed in range(count):
        puzzle = dealer.generate(plugin, seed=seed, options=options).result.data
        answer = dealer.solve(plugin, puzzle).result.data
        assert dealer.check(plugin, puzzle, answer).status == pb.STATUS_OK
        yield kind("OK", answer, solve=dict(plugin=plugin, puzzle=puzzle))
        yield kind("OK", check=dict(plugin=plugin, puzzle=puzzle, answer=answer))
        yield kind("OK", puzzle, generate=dict(plugin=plugin, seed=seed, options=options))


def mixture(dealer):
    """About 20,000 requests, which the soak sends over and over."""
    chance = random.Random(7)
    words = ["x" * int(chance.paretovariate(1) * 10 % 50_000) for _ in range(7000)]
    kinds = [kind("OK", text.encode(), solve=faulty_job("echo " + text)) for text in words]
    kinds += 20 * [*puzzles(dealer, "lightsoff", 100, size="5")]
    kinds += 20 * [*puzzles(dealer, "jetpack", 100, columns="50")]
    kinds += 100 * [kind("OK", ping={}), kind("OK", cancel=dict(id=0))]
    kinds += 10 * [
        kind("OK", stats={}),
        kind("OK", list_plugins={}),
        kind("BAD_REQUEST"),
        kind("UNKNOWN_PLUGIN", solve=dict(plugin="nothing")),
        kind("INVALID_INPUT", solve=dict(plugin="lightsoff", puzzle=b"01\n2\n")),
        kind("UNSOLVABLE", solve=faulty_job("bad-text")),
    ]
    kinds += [
        kind("OK", b"x" * MIB, solve=faulty_job(f"bytes {MIB}")),
        kind("TIMEOUT", solve=faulty_job("patient", timeout_ms=2)),
        kind("PLUGIN_FAILED", solve=faulty_job("segfault")),
        kind("TOO_LARGE", solve=faulty_job("write-forever")),
    ]
    chance.shuffle(kinds)
    return kinds


def drive(dealer, kinds, count):
    """Protobuf messages merge when they are joined, which saves encoding each request anew."""
    pending = {}

    def take():
        reply = pb.Reply.FromString(dealer.socket.recv())
        _, status, data = pending.pop(reply.id)
        assert reply.status == status and data in (None, reply.result.data), reply

    for request_id, each in zip(itertools.islice(dealer.ids, count), kinds):
        pending[request_id] = each
        dealer.socket.send(pb.Request(id=request_id).SerializeToString() + each[0])
        if len(pending) == WINDOW:
            for _ in range(WINDOW // 2):  # in bursts, since each wakes ZeroMQ's thread only once
                take()
    while pending:
        take()
    assert_nothing_more(dealer)


def leave_abruptly(daemon, watcher):
    leaver = daemon.connect()
    for _ in range(100):
        leaver.submit("faulty", "bytes 10000")
    leaver.receive()
    leaver.close()
    watcher.wait_until_empty()


def resident(pid):
    """In bytes; 0 for a process that has just ended."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
    except OSError:
        return 0


def swap_plugin(folder, dealer):
    (folder / "next").write_bytes((folder / "faulty.so").read_bytes() + b"\0")
    (folder / "next").rename(folder / "faulty.so")
    assert dealer.call(reload={}).status == pb.STATUS_OK


@pytest.mark.parametrize("count", [scaled(40_000), pytest.param(JOBS, marks=pytest.mark.long)])
def test_memory_and_descriptors_stay_flat(start_daemon, tmp_path, count):
    folder = copy_faulty(tmp_path / "plugins")
    daemon = start_daemon("--plugins", folder, "--max-answer", "2M", "--timeout", 600)
    watcher = Watcher(daemon)
    kinds = itertools.cycle(mixture(watcher.dealer))

    def own_descriptors():
        """Each worker has three, and pools grow and shrink."""
        return daemon.descriptors() - 3 * sum(each.workers for each in watcher.all().plugins)

    # No worker is coming or going yet. The one more is the version that a rollback would serve.
    descriptors = own_descriptors() + 1
    memory, started = [], time.monotonic()
    print("\n      jobs   seconds   daemon MiB   workers MiB   descriptors")
    for done in range(1, ROUNDS + 1):
        dealer = daemon.connect()
        drive(dealer, kinds, count // ROUNDS)
        dealer.close()
        workers = sum(map(resident, daemon.workers()))
        leave_abruptly(daemon, watcher)
        swap_plugin(folder, watcher.dealer)
        wait_for(lambda: own_descriptors() == descriptors, "the earlier count of descriptors")
        memory.append(daemon.memory())
        print(f"{done * (count // ROUNDS):10,} {time.monotonic() - started:9.1f} "
              f"{memory[-1] / MIB:12.1f} {workers / MIB:13.1f} {descriptors:13}")

    assert watcher.plugin().reloads == ROUNDS
    # Freed memory is kept for reuse while there is work, so the first half sets the level.
    assert SANITIZED or min(memory[-3:]) < max(memory[:ROUNDS // 2]) + 4 * MIB
