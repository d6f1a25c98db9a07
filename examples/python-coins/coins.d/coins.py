"""The puzzle is an amount. The answer is the fewest coins that pay it."""

import os
import sys
from typing import NoReturn

UNSOLVABLE, WRONG, INVALID = 10, 11, 12  # as in coins.conf
MOST = 100_000


def leave(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)  # the client gets it
    sys.exit(status)


def numbers(text: bytes) -> list[int]:
    words = text.split()
    if not words or not all(w.isdigit() and len(w) < 9 and 0 < int(w) <= MOST for w in words):
        leave(INVALID, f"expected numbers from 1 to {MOST}")
    return [int(word) for word in words]


def read_amount() -> int:
    amount, *more = numbers(sys.stdin.buffer.read())
    return leave(INVALID, "expected one amount") if more else amount


def pay(amount: int, coins: list[int]) -> list[int]:
    last_coin = {0: 0}
    sums = [0]
    for paid in sums:  # breadth first, so each sum is first reached with the fewest coins
        for coin in coins:
            if paid + coin <= amount and paid + coin not in last_coin:
                last_coin[paid + coin] = coin
                sums.append(paid + coin)
    if amount not in last_coin:
        leave(UNSOLVABLE, f"these coins cannot pay {amount}")
    chosen = []
    while amount:
        chosen.append(last_coin[amount])
        amount -= last_coin[amount]
    return chosen


def main(call: str) -> None:
    coins = numbers(os.environb[b"PUZZLED_OPTION_COINS"])
    if call == "solve":
        print(*pay(read_amount(), coins))
    elif call == "generate":
        print(min(coins) * (1 + int(os.environ["PUZZLED_SEED"]) % 500))
    else:
        with open(os.environ["PUZZLED_ANSWER"], "rb") as file:
            amount, answer = read_amount(), numbers(file.read())
        if sum(answer) != amount or not set(answer) <= set(coins):
            leave(WRONG, f"those are not coins that pay {amount}")
        if len(answer) > len(pay(amount, coins)):
            leave(WRONG, "fewer coins would do")


main(sys.argv[1])
