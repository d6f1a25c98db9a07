"""The search for the fewest presses, through a real daemon."""

import os
import re

import pytest

from harness import ROOT, pb, wait_for

FEWEST = {"goal": "fewest"}


def all_lit(side):
    return ("1" * side + "\n") * side


def documented_minima():
    """The nullity and the fewest presses by side, from the table in the manual."""
    section = (ROOT / "docs/proofs.md").read_text().partition("## All-lit squares")[2]
    rows = [line for line in section.partition("\n#")[0].splitlines() if re.match(r"\| \d", line)]
    numbers = [int(number.replace(",", "")) for number in re.findall(r"[\d,]+", " ".join(rows))]
    return {side: (nullity, presses) for side, nullity, presses in zip(*[iter(numbers)] * 3)}


def prove_lit_squares(dealer, sides):
    minima = documented_minima()
    for side in sides:
        dealer.submit("lightsoff", all_lit(side), options={**FEWEST, "threads": "2"},
                      timeout_ms=3_600_000, want_progress=True)
        while (reply := dealer.receive()).status == pb.STATUS_IN_PROGRESS:
            pass
        result, nullity = reply.result, int(reply.result.details["nullity"])
        assert result.optimal and not result.warnings, side
        assert dealer.check("lightsoff", all_lit(side), result.data).status == pb.STATUS_OK, side
        if side > 78 and nullity > 0:
            assert (nullity, result.steps) == minima[side]


SLOW_SIDES = [79, 95, 123, 129]


def test_lit_squares_take_the_documented_minima(dealer):
    prove_lit_squares(dealer, [side for side in range(1, 131) if side not in SLOW_SIDES])


@pytest.mark.long
def test_lit_squares_with_very_many_solutions_take_the_documented_minima(dealer):
    prove_lit_squares(dealer, SLOW_SIDES)


def test_a_search_sends_each_better_answer_with_its_bound(dealer):
    board = dealer.generate("lightsoff", options={"size": "125"}).result.data
    dealer.send(solve=dict(plugin="lightsoff", puzzle=board, options=FEWEST), want_answers=True)
    answers = []
    while (reply := dealer.receive()).status == pb.STATUS_IN_PROGRESS:
        answers.append(reply.best)
    best = reply.result
    assert answers and best.optimal and best.objective == best.bound == best.steps
    assert "lower_bound" not in best.details and not best.warnings
    steps = [answer.steps for answer in answers]
    assert steps == sorted(set(steps), reverse=True)
    for answer in answers:
        assert answer.bound <= best.steps <= answer.objective == answer.data.count(b"1")
        assert dealer.check("lightsoff", board, answer.data).status == pb.STATUS_OK


def test_a_search_runs_as_many_threads_as_the_daemon_gives_it(start_daemon):
    daemon = start_daemon("--cores", "3")
    dealer = daemon.connect()
    board = dealer.generate("lightsoff", options={"size": "79"}).result.data
    dealer.submit("lightsoff", board, options={**FEWEST, "threads": "256"})
    counts = set()

    def has_three():
        counts.update(len(os.listdir(f"/proc/{pid}/task")) for pid in daemon.workers())
        return max(counts, default=0) >= 3

    wait_for(has_three)
    assert max(counts) <= 5  # two that have just ended may still be listed


def test_threads_change_nothing_in_the_answer(dealer):
    answers = {
        dealer.solve("lightsoff", all_lit(65), options={**FEWEST, "threads": n}).result.data
        for n in ("1", "2", "256")
    }
    assert len(answers) == 1 and answers.pop().count(b"1") == 1867


@pytest.mark.parametrize("threads", ["0", "257", "two"])
def test_a_bad_number_of_threads_is_refused_by_solve_and_check(dealer, threads):
    options = {"threads": threads}
    for reply in (dealer.solve("lightsoff", "1", options=options),
                  dealer.check("lightsoff", "1", "1", options=options)):
        assert reply.status == pb.STATUS_INVALID_INPUT and "from 1 to 256" in reply.message


def test_one_press_in_the_top_row_comes_back_as_one_press(dealer):
    for side in (39, 123):
        rows = ["0111".ljust(side, "0"), "001".ljust(side, "0")] + ["0" * side] * (side - 2)
        result = dealer.solve("lightsoff", "\n".join(rows)).result
        assert (result.steps, result.optimal, result.data.index(b"1")) == (1, True, 2)


def test_puzzlectl_says_when_an_answer_is_not_proven_and_how_to_prove_it(daemon):
    unproven = daemon.ctl("solve", "lightsoff", stdin=all_lit(79).encode())
    assert unproven.returncode == 0
    presses = unproven.stdout.count(b"1")
    assert re.search(rb"%d presses are not proven the fewest.*goal=fewest" % presses,
                     unproven.stderr)
    assert daemon.ctl("solve", "lightsoff", stdin=all_lit(39).encode()).stderr == b""
    wanted_any = daemon.ctl("solve", "lightsoff", "-o", "goal=any", stdin=all_lit(79).encode())
    assert wanted_any.stderr == b""


def test_the_lower_bound_of_several_boards_is_their_sum(dealer):
    alone = dealer.solve("lightsoff", all_lit(79)).result
    both = dealer.solve("lightsoff", f"2\n79\n{all_lit(79)}5\n{all_lit(5)}").result
    assert 0 < int(alone.details["lower_bound"]) <= 2629 <= alone.steps
    assert int(both.details["lower_bound"]) == int(alone.details["lower_bound"]) + 15
