"""Until you put your own solver here, this splits a number into two factors: the puzzle "91" has
the answer "7 13". Imports and tables up here are paid for once, and not by each job."""

import json
import math
import random
import sys
from typing import Any

Record = dict[str, Any]
MOST = 10**12


def numbers(text: str, count: int) -> list[int]:
    """Input comes from strangers, and may be anything."""
    words = text.removeprefix("\ufeff").split()
    if len(words) != count or not all(word.isdecimal() and 2 <= int(word) <= MOST
                                      for word in words):
        raise ValueError(f"expected {count} of the numbers from 2 to {MOST}")
    return [int(word) for word in words]


def solve(job: Record) -> Record:
    number, = numbers(job.get("puzzle", ""), 1)  # one that is not UTF-8 is in "puzzle_base64"
    first = job["options"]["first"]
    if first not in ("smaller", "larger"):
        raise ValueError("the option first is smaller or larger")
    for factor in range(2, math.isqrt(number) + 1):
        if number % factor == 0:
            pair = sorted([factor, number // factor], reverse=first == "larger")
            return {"answer": f"{pair[0]} {pair[1]}\n"}
    return {"status": "unsolvable", "message": f"{number} is a prime"}


def check(job: Record) -> Record:
    number, = numbers(job.get("puzzle", ""), 1)
    if math.prod(numbers(job.get("answer", ""), 2)) == number:
        return {"status": "ok"}
    return {"status": "wrong_answer", "message": f"their product is not {number}"}


def generate(job: Record) -> Record:
    chance = random.Random(job["seed"])  # the same seed must give the same puzzle
    return {"answer": f"{chance.randint(2, 999) * chance.randint(2, 999)}\n"}


CALLS = {"solve": solve, "check": check, "generate": generate}

for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = CALLS[request["call"]](request)
    except ValueError as error:
        reply = {"status": "invalid_input", "message": str(error)}
    print(json.dumps(reply), flush=True)  # any other line is the job's log
