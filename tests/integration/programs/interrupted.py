"""interrupted.py ENDPOINT COUNT: interrupts a Python client COUNT times, at random moments.

A timer's signal stands in for Ctrl-C, since it can come within microseconds. After each one the
client must work, from this thread and from another.
"""

import concurrent.futures
import faulthandler
import itertools
import random
import signal
import sys

import puzzled

PATIENCE = 50


def solve(client, number):
    assert client.solve("faulty", f"echo {number}").text == str(number)


def submit(client, number):
    jobs = [client.submit("faulty", f"echo {number + each}") for each in range(3)]
    assert [int(job.result().text) - number for job in jobs] == [0, 1, 2]


def solve_many(client, number):
    results = client.solve_many("faulty", (f"echo {number + each}" for each in range(20)))
    assert [int(result.text) - number for result in results] == list(range(20))


def main(endpoint, count):
    rng = random.Random(1)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    # Python drops an exception that is raised in a finalizer, so then there must be another.
    sys.unraisablehook = lambda _: signal.setitimer(signal.ITIMER_REAL, 1e-3)
    ways = [solve, submit, solve, solve_many]
    client = puzzled.Client(endpoint, window=2, connect_timeout=PATIENCE)
    with concurrent.futures.ThreadPoolExecutor(1) as other_thread:
        for way in itertools.islice(itertools.cycle(ways), count):
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            try:
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-5, 6e-4))
                for number in itertools.count():
                    way(client, number)
            except KeyboardInterrupt:
                other_thread.submit(solve, client, -1).result()
    # The client stays open, with a job unfinished. Neither may keep the program from ending.
    client.submit("faulty", "patient")
    print("survived", count)


main(sys.argv[1], int(sys.argv[2]))
