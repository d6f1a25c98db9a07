"""python_client.py BUILD: prints the Python client's rows of the benchmark's table.

The peer is release 1.0's client, from the build tree $PUZZLED_BASELINE, or else today's client.
Each measurement is a process of its own, and all use one daemon from BUILD.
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

ROUNDS = 5
BOARDS = {"solve_many": 100_000, "submit": 4000, "solve": 1000}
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


def measure(way, endpoint):
    """Prints the seconds for one board. Checking its answer is part of that."""
    import puzzled

    def results(boards):
        if way == "solve_many":
            return client.solve_many("lightsoff", boards)
        if way == "submit":
            return (job.result() for job in [client.submit("lightsoff", each) for each in boards])
        return (client.solve("lightsoff", each) for each in boards)

    boards = make_boards(BOARDS[way])
    with puzzled.Client(endpoint) as client:
        list(results(itertools.islice(boards, 200)))
        start = time.perf_counter()
        for result, solutions in zip(results(boards), boards.values(), strict=True):
            if result.data not in solutions:
                sys.exit(f"a wrong answer: {result}")
        print((time.perf_counter() - start) / len(boards))


def compare(endpoint, new, old):
    ways = [("solve_many", new), *itertools.product(["submit", "solve"], [new, old or new])]
    rounds = [[float(subprocess.check_output([sys.executable, "-B", __file__, way, endpoint],
                                             env=os.environ | {"PYTHONPATH": str(path)}))
               for way, path in ways] for _ in range(ROUNDS)]
    many, submit, old_submit, solve, old_solve = map(statistics.median, zip(*rounds))

    def rate(seconds):
        return f"{round(1 / seconds, -3):,.0f} /s"

    peer = "1.0's `submit` loop" if old else "The `submit` loop"
    verdict = "≥ 10: " + ("met" if old_submit / many >= 10 else "**missed**") if old else ""
    print(f"| 5 × 5 boards, Python's `solve_many` | {rate(many)} | {peer} | {rate(old_submit)} "
          f"| {old_submit / many:.1f}× | {verdict} |")
    if old:
        print(f"| 5 × 5 boards, Python's `submit` loop | {rate(submit)} | {peer} "
              f"| {rate(old_submit)} | {old_submit / submit:.2f}× | |")
        print(f"| A lone job, Python's `solve` | {solve * 1e6:.0f} µs | 1.0's `solve` "
              f"| {old_solve * 1e6:.0f} µs | {solve / old_solve:.2f}× | |")


def main(build):
    command = [build / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            log = "".join(itertools.takewhile(lambda line: "info: ready" not in line,
                                              daemon.stderr))
            baseline = os.environ.get("PUZZLED_BASELINE")
            compare(re.search(r"listening on (\S+)", log)[1], build / "python",
                    baseline and Path(baseline, "python"))
        finally:
            daemon.terminate()


if len(sys.argv) == 2:
    main(Path(sys.argv[1]).resolve())
else:
    measure(*sys.argv[1:])
