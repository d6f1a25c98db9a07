"""python_client.py BUILD: prints the Python client's rows of the benchmark's table.

The peer is a plain loop of pyzmq and protobuf, which has no retries and no timeouts. Each
measurement is a process of its own, and all use one daemon from BUILD.
"""

import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 7
BOARDS = {"solve_many": 100_000, "plain_window": 10_000, "solve": 2000, "plain": 2000}
WINDOW = 256
ROWS = [format(bits, "05b") + "\n" for bits in range(32)]
CROSSES = [sum(1 << 5 * y + x for y in range(5) for x in range(5)
               if abs(y - cell // 5) + abs(x - cell % 5) <= 1) for cell in range(25)]


def as_text(cells):
    return "".join([ROWS[cells >> shift & 31] for shift in range(0, 25, 5)])


def span(vectors):
    """The exclusive or of each subset."""
    sums = [0]
    for vector in vectors:
        sums += [each ^ vector for each in sums]
    return sums


def make_boards(count):
    """Distinct boards, each with its four solutions."""
    low, high = span(CROSSES[:13]), span(CROSSES[13:])
    places = {lit: presses for presses, lit in enumerate(low)}
    quiet = [presses << 13 | places[lit] for presses, lit in enumerate(high) if lit in places]
    rng, boards = random.Random(1), {}
    while len(boards) < count:
        presses = rng.getrandbits(25)
        boards[as_text(low[presses & 8191] ^ high[presses >> 13])] = [
            as_text(presses ^ each).encode() for each in quiet]
    return boards


def plain_loop(endpoint, window):
    """Gives a function from boards to their results, in order."""
    import zmq
    from puzzled.v1 import puzzled_pb2 as pb

    socket = zmq.Context.instance().socket(zmq.DEALER)
    socket.connect(endpoint)

    def send(number, board):
        job = pb.SolveRequest(plugin="lightsoff", puzzle=board.encode())
        socket.send(pb.Request(id=number, solve=job).SerializeToString())

    def one_by_one(boards):
        for number, board in enumerate(boards, 1):
            send(number, board)
            yield pb.Reply.FromString(socket.recv()).result

    def pipelined(boards):
        unsent, arrived = enumerate(boards, 1), {}
        for job in itertools.islice(unsent, window):
            send(*job)
        for number in range(1, len(boards) + 1):
            while number not in arrived:
                reply = pb.Reply.FromString(socket.recv())
                arrived[reply.id] = reply.result
                if job := next(unsent, None):
                    send(*job)
            yield arrived.pop(number)

    return one_by_one if window == 1 else pipelined


def library(endpoint, way):
    import puzzled

    client = puzzled.Client(endpoint)
    if way == "solve_many":
        return lambda boards: client.solve_many("lightsoff", boards)
    return lambda boards: (client.solve("lightsoff", each) for each in boards)


def measure(way, endpoint):
    """Prints the seconds for one board. Checking its answer is part of that."""
    boards = make_boards(BOARDS[way])
    results = (plain_loop(endpoint, 1 if way == "plain" else WINDOW) if way.startswith("plain")
               else library(endpoint, way))
    list(results(list(boards)[:200]))
    start = time.perf_counter()
    for result, solutions in zip(results(boards), boards.values(), strict=True):
        if result.data not in solutions:
            sys.exit(f"a wrong answer: {result}")
    print((time.perf_counter() - start) / len(boards))


def compare(endpoint, package):
    rounds = [[float(subprocess.check_output([sys.executable, "-B", __file__, way, endpoint],
                                             env=os.environ | {"PYTHONPATH": str(package)}))
               for way in BOARDS] for _ in range(ROUNDS)]
    many, plain_window, solve, plain = map(statistics.median, zip(*rounds))

    def rate(seconds):
        return f"{round(1 / seconds, -3):,.0f} /s"

    print(f"| 5 × 5 boards, Python's `solve_many` | {rate(many)} | a plain pyzmq loop, unbatched, "
          f"{WINDOW} in flight | {rate(plain_window)} | {plain_window / many:.1f}× | |")
    print(f"| A lone job, Python's `solve` | {solve * 1e6:.0f} µs | a plain pyzmq loop "
          f"| {plain * 1e6:.0f} µs | {solve / plain:.2f}× "
          f"| ≤ 1.5: {'met' if solve / plain <= 1.5 else '**missed**'} |")


def main(build):
    command = [build / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            log = "".join(itertools.takewhile(lambda line: "info: ready" not in line,
                                              daemon.stderr))
            compare(re.search(r"listening on (\S+)", log)[1], build / "python")
        finally:
            daemon.terminate()


if len(sys.argv) == 2:
    main(Path(sys.argv[1]).resolve())
else:
    measure(*sys.argv[1:])
