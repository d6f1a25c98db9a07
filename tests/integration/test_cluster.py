"""Three daemons serve one stream of jobs, while one is stopped and another is killed."""

import asyncio
import contextlib
import random
import re
import signal
import socket
import subprocess
import sys
import threading

import pytest

from harness import BUILD, PATIENCE, ROOT, SANITIZED, wait_for

import puzzled

JOBS = 50_000
# Behind a broker, only these two tell a client that its jobs went to a daemon that has died.
TIMEOUT, GRACE = 3, 0.2
SIDE = 5

BROKER = """
import zmq
context = zmq.Context()
front, back = context.socket(zmq.ROUTER), context.socket(zmq.DEALER)
for socket in (front, back):
    socket.bind("tcp://127.0.0.1:*")
    print(socket.last_endpoint.decode(), flush=True)
zmq.proxy(front, back)
"""

# A board is an integer with a spare bit after each row, so that shifts do not wrap around.
CELLS = int("0".join(["1" * SIDE] * SIDE), 2)


def lights_changed_by(presses):
    return (presses ^ presses << 1 ^ presses >> 1 ^ presses << SIDE + 1
            ^ presses >> SIDE + 1) & CELLS


def as_text(board):
    bits = f"{board:0{CELLS.bit_length()}b}"
    return "/".join(bits[start:start + SIDE] for start in range(0, len(bits), SIDE + 1))


def from_text(grid):
    return int("0".join(re.findall("[01]+", grid)), 2)


@pytest.fixture(scope="module")
def boards():
    """Distinct and solvable, so that an answer fits no other job."""
    rng, found = random.Random(1), set()
    while len(found) < JOBS:
        found.add(lights_changed_by(rng.getrandbits(CELLS.bit_length()) & CELLS))
    return sorted(found)


@contextlib.contextmanager
def running(*command, **popen):
    with subprocess.Popen(command, **popen) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def three_endpoints(start_daemon):
    daemons = [start_daemon() for _ in range(3)]
    return daemons, [daemon.endpoint for daemon in daemons]


@pytest.fixture
def zmq_proxy(start_daemon):
    with running(sys.executable, "-c", BROKER, stdout=subprocess.PIPE, text=True) as broker:
        front, back = broker.stdout.readline().strip(), broker.stdout.readline().strip()
        flags = ("--connect", back, "--bind", "tcp://127.0.0.1:*")
        yield [start_daemon(*flags) for _ in range(3)], [front]


@pytest.fixture
def haproxy(start_daemon, tmp_path):
    """The configuration that is shipped, with only its addresses changed."""
    daemons = [start_daemon("--metrics", "127.0.0.1:0") for _ in range(3)]
    addresses = (
        "{} check port {}".format(daemon.endpoint.removeprefix("tcp://"),
                                  re.search(r"http://127.0.0.1:(\d+)", daemon.log())[1])
        for daemon in daemons)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = (ROOT / "packaging" / "haproxy.cfg").read_text()
        config, servers = re.subn(r"\w+\.example:7117 check port 9117",
                                  lambda _: next(addresses), config)
        config, binds = re.subn("bind :7117", f"bind fd@{listener.fileno()}", config)
        assert (servers, binds) == (3, 1)
        (tmp_path / "haproxy.cfg").write_text(config)
        with running("/usr/sbin/haproxy", "-db", "-n", "100", "-f", tmp_path / "haproxy.cfg",
                     pass_fds=[listener.fileno()]):
            yield daemons, [f"tcp://127.0.0.1:{listener.getsockname()[1]}"]


def jobs_ended(daemon):
    plugins = daemon.connect().call(stats={}).stats.plugins
    return sum(status.count for plugin in plugins for status in plugin.jobs)


def with_faults(boards, daemons):
    """Gives the puzzles. After each third of them, it ends the daemon that has done the most."""
    living = list(daemons)
    for index, board in enumerate(boards):
        if index in (len(boards) // 3, 2 * len(boards) // 3):
            victim = max(living, key=jobs_ended)
            living.remove(victim)
            if len(living) == 2:
                victim.process.terminate()
            else:  # frozen first, so that it is sure to die with jobs on board
                victim.process.send_signal(signal.SIGSTOP)
                threading.Timer(0.3, victim.process.kill).start()
        yield as_text(board)


# Each client gives (index, answer, attempts) for every result that it delivers.

def blocking_client(endpoints, puzzles):
    with puzzled.Client(endpoints, grace=GRACE) as client:
        jobs = [client.submit("lightsoff", puzzle, timeout=TIMEOUT) for puzzle in puzzles]
        results = (job.result() for job in jobs)
        return [(index, result.text, result.attempts) for index, result in enumerate(results)]


def asyncio_client(endpoints, puzzles):
    async def main():
        async with puzzled.AsyncClient(endpoints, grace=GRACE) as client:
            jobs = [await client.submit("lightsoff", puzzle, timeout=TIMEOUT) for puzzle in puzzles]
            return [await job.result() for job in jobs]

    results = asyncio.run(main())
    return [(index, result.text, result.attempts) for index, result in enumerate(results)]


def c_client(endpoints, puzzles):
    def feed():
        with stream.stdin:
            stream.stdin.writelines(f"{puzzle}\n" for puzzle in puzzles)

    with running(BUILD / "tests" / "bin" / "stream", "-t", str(TIMEOUT * 1000),
                 "-g", str(int(GRACE * 1000)), "lightsoff", *endpoints,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as stream:
        threading.Thread(target=feed).start()
        lines = [line.split() for line in stream.stdout]
        assert stream.wait(PATIENCE) == 0
    assert {status for _, status, _, _ in lines} == {"ok"}
    return [(int(index), bytes.fromhex(answer).decode(), int(attempts))
            for index, _, attempts, answer in lines]


@pytest.mark.parametrize("way", ["haproxy", "zmq_proxy", "three_endpoints"])
@pytest.mark.parametrize("client", [
    c_client,
    pytest.param(blocking_client, marks=[pytest.mark.long] if SANITIZED else []),
    pytest.param(asyncio_client, marks=pytest.mark.long),
])
def test_every_job_is_answered_rightly_and_once(way, client, boards, request):
    daemons, endpoints = request.getfixturevalue(way)
    delivered = sorted(client(endpoints, with_faults(boards, daemons)))

    assert [index for index, _, _ in delivered] == list(range(JOBS))
    assert [lights_changed_by(from_text(answer)) for _, answer, _ in delivered] == boards
    assert any(attempts > 1 for _, _, attempts in delivered)
    wait_for(lambda: {daemon.process.poll() for daemon in daemons} == {0, -signal.SIGKILL, None},
             "one daemon to stop cleanly, one to die and one to go on")
