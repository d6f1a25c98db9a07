"""Lights Off through a real daemon."""

import collections
import json
import random
import xml.etree.ElementTree as ElementTree

import pytest
import zmq

from faults import LONG_MS, cancel
from harness import pb

import lightsoff_pb2 as typed  # harness has put the build's modules on the path

EXAMPLE = b"1\n3\n000\n110\n010\n"
ANSWER = b"5\n1 1\n2 1\n2 2\n3 2\n3 3\n"
PRESSES = [(1, 1), (2, 1), (2, 2), (3, 2), (3, 3)]
TYPED_EXAMPLE = typed.Puzzle(
    boards=[typed.Board(rows=3, columns=3, cells=[0, 0, 0, 1, 1, 0, 0, 1, 0])]
).SerializeToString()


def effect(presses, columns):
    """The lights that rows of presses toggle. Each row is an integer."""
    edged, row_mask = [0, *presses, 0], (1 << columns) - 1
    return [
        (above ^ own ^ own << 1 ^ own >> 1 ^ below) & row_mask
        for above, own, below in zip(edged, presses, edged[2:])
    ]


def random_board(side, seed):
    generator = random.Random(seed)
    return effect([generator.getrandbits(side) for _ in range(side)], side)


def as_text(rows, columns):
    return "".join(f"{row:0{columns}b}\n" for row in rows)


def as_pbm(rows, columns):
    stride = (columns + 7) // 8
    raster = b"".join((row << -columns % 8).to_bytes(stride, "big") for row in rows)
    return b"P4\n%d %d\n" % (columns, len(rows)) + raster


def rows_of(raster, columns):
    stride = (columns + 7) // 8
    starts = range(0, len(raster), stride)
    return [int.from_bytes(raster[at:][:stride], "big") >> -columns % 8 for at in starts]


def presses_of(data):
    (solution,) = typed.Answer.FromString(data).solutions
    return [(press.row, press.column) for press in solution.presses]


def test_puzzlectl_solves_and_checks_the_example(daemon, tmp_path):
    solved = daemon.ctl("solve", "lightsoff", stdin=EXAMPLE)
    assert (solved.returncode, solved.stdout) == (0, ANSWER)
    (tmp_path / "board").write_bytes(EXAMPLE)
    for answer, exit_status in [(ANSWER, 0), (b"1\n1 1\n", 1), (b"1\n1\n", 2)]:
        (tmp_path / "answer").write_bytes(answer)
        checked = daemon.ctl("check", "lightsoff", tmp_path / "board", tmp_path / "answer")
        assert checked.returncode == exit_status, checked.stderr


def test_puzzlectl_solves_the_typed_example(daemon):
    solved = daemon.ctl("solve", "lightsoff", "--format", "proto", stdin=TYPED_EXAMPLE)
    assert presses_of(solved.stdout) == PRESSES


@pytest.mark.parametrize("kind", [zmq.REQ, zmq.DEALER])
def test_a_bare_socket_solves_the_example_as_text_and_typed(daemon, kind):
    client = daemon.connect(kind)
    result = client.solve("lightsoff", EXAMPLE).result
    assert (result.data, result.format, result.steps) == (ANSWER, "codechef", 5)
    assert result.optimal and dict(result.details) == {"nullity": "0"}
    result = client.solve("lightsoff", TYPED_EXAMPLE, format="proto").result
    assert presses_of(result.data) == PRESSES
    checked = client.check("lightsoff", TYPED_EXAMPLE, result.data, format="proto")
    assert checked.status == pb.STATUS_OK


def test_ten_boards_of_the_contests_largest_size_get_their_fewest_presses(dealer):
    puzzle = "10\n" + "".join("30\n" + as_text(random_board(30, seed), 30) for seed in range(10))
    reply = dealer.solve("lightsoff", puzzle)
    assert reply.status == pb.STATUS_OK and reply.result.optimal
    checked = dealer.check("lightsoff", puzzle, reply.result.data)
    assert (checked.status, checked.result.steps) == (pb.STATUS_OK, reply.result.steps)


@pytest.mark.parametrize("side, singular", [(10_000, False), (9_999, True)])
def test_a_huge_pbm_is_solved_and_checked(dealer, side, singular):
    lights = random_board(side, seed=side)
    puzzle = as_pbm(lights, side)
    result = dealer.solve("lightsoff", puzzle).result
    assert (result.details["nullity"] != "0") == singular
    raster = memoryview(result.data.split(b"\n", 2)[2])
    assert effect(rows_of(raster, side), side) == lights
    assert dealer.check("lightsoff", puzzle, result.data).status == pb.STATUS_OK

    spoiled = bytearray(result.data)
    spoiled[len(spoiled) // 2] ^= 0x80
    assert dealer.check("lightsoff", puzzle, bytes(spoiled)).status == pb.STATUS_WRONG_ANSWER


def test_a_large_unsolvable_board_comes_with_a_proof(dealer):
    side = 999
    lights = random_board(side, seed=1)
    lights[0] ^= 1
    puzzle = as_pbm(lights, side)
    reply = dealer.solve("lightsoff", puzzle, output_format="proto")
    assert reply.status == pb.STATUS_UNSOLVABLE
    proof = rows_of(typed.Answer.FromString(reply.result.data).solutions[0].proof_bitmap, side)
    assert not any(effect(proof, side))
    assert sum(bin(row & lit).count("1") for row, lit in zip(proof, lights)) % 2 == 1
    checked = dealer.check("lightsoff", puzzle, reply.result.data, answer_format="proto")
    assert checked.status == pb.STATUS_OK


def test_a_search_reports_progress_and_ends_with_its_best_when_it_is_stopped(dealer):
    puzzle = ("1" * 123 + "\n") * 123
    job = dealer.submit(
        "lightsoff", puzzle, options={"goal": "fewest"}, timeout_ms=LONG_MS, want_progress=True
    )
    while not 0 < (report := dealer.reply_to(job).progress).fraction < 1:
        continue
    reply = cancel(dealer, job)
    result = reply.result
    assert reply.status == pb.STATUS_OK and result.stopped_early and not result.optimal
    assert result.details["nullity"] == "80"
    best, bound = report.steps, report.lower_bound
    assert report.note == f"{best} presses so far, at least {bound} needed"
    assert 0 < bound <= int(result.details["lower_bound"]) < result.steps <= best
    assert "needs more time" in result.warnings[0]
    assert dealer.check("lightsoff", puzzle, result.data).status == pb.STATUS_OK


def test_an_error_has_its_place(dealer):
    reply = dealer.solve("lightsoff", "1\n3\n000\n112\n010\n")
    assert reply.status == pb.STATUS_INVALID_INPUT
    assert reply.message == ("line 4, column 3: found '2', expected 0 or 1; if the lights have "
                             "more states, give -o states=3 or more")


def test_an_answer_past_the_limit_is_refused_with_advice(start_daemon):
    client = start_daemon("--max-answer", 20_000).connect()
    puzzle = as_pbm(random_board(200, seed=1), 200)
    assert client.solve("lightsoff", puzzle).status == pb.STATUS_OK
    refusals = [client.solve("lightsoff", puzzle, output_format=to) for to in ("grid", "codechef")]
    refusals.append(client.solve("lightsoff", as_text([1] * 200, 200), output_format="proto"))
    refusals.append(client.generate("lightsoff", options={"size": "200"}))
    for reply in refusals:
        assert reply.status == pb.STATUS_TOO_LARGE and "--to pbm" in reply.message, reply.message


@pytest.mark.parametrize("to", ["codechef", "grid", "pbm", "proto"])
def test_an_answer_of_exactly_the_limit_is_given(dealer, start_daemon, to):
    puzzle = as_text(random_board(200, seed=2), 200)
    answer = dealer.solve("lightsoff", puzzle, output_format=to).result.data
    client = start_daemon("--max-answer", len(answer)).connect()
    assert client.solve("lightsoff", puzzle, output_format=to).result.data == answer


def test_svg_is_well_formed_whatever_the_symbols(dealer):
    options = {"on": "<", "hole": "&"}
    reply = dealer.solve("lightsoff", "<&>\n<<>\n", output_format="svg", options=options)
    assert "2 × 3" in "".join(ElementTree.fromstring(reply.result.data).itertext())


def test_a_typed_puzzle_may_have_buttons_and_targets(dealer):
    def wired(targets, *buttons):
        rules = typed.Rules(states=3, targets=targets,
                            buttons=[typed.Button(lights=lights) for lights in buttons])
        return typed.Puzzle(boards=[typed.Board(rows=1, columns=3, cells=[1, 1, 0])],
                            rules=rules).SerializeToString()

    puzzle = wired([0, 0, 1], [1, 2], [3], [3], [])
    data = dealer.solve("lightsoff", puzzle, format="proto").result.data
    solution = typed.Answer.FromString(data).solutions[0]
    first, second, third, dead = solution.button_presses
    assert (first, second + third, dead, solution.steps, solution.nullity) == (2, 1, 0, 3, 2)
    assert dealer.check("lightsoff", puzzle, data, format="proto").status == pb.STATUS_OK

    lost = wired([0, 1, 0], [1, 2])
    proof = dealer.solve("lightsoff", lost, format="proto").result.data
    assert typed.Answer.FromString(proof).solutions[0].proof
    assert dealer.check("lightsoff", lost, proof, format="proto").status == pb.STATUS_OK
    assert dealer.check("lightsoff", wired([0, 0, 0], [1, 2]), proof,
                        format="proto").status == pb.STATUS_WRONG_ANSWER

    for bad in wired([0, 0], [1]), wired([0, 0, 0], [4]), wired([0, 0, 0], [1, 1]):
        assert dealer.solve("lightsoff", bad, format="proto").status == pb.STATUS_INVALID_INPUT


def test_rules_that_occur_twice_in_a_typed_puzzle_are_refused_and_not_half_read(dealer):
    puzzle = TYPED_EXAMPLE + b"".join(typed.Puzzle(rules=rules).SerializeToString()
                                      for rules in (typed.Rules(wrap=True), typed.Rules(states=3)))
    reply = dealer.solve("lightsoff", puzzle, format="proto")
    assert reply.status == pb.STATUS_INVALID_INPUT and "rules" in reply.message


def test_a_dense_wiring_at_the_limit_is_solved_and_json_past_its_limits_is_refused(dealer):
    generator = random.Random(5)
    buttons = [generator.sample(range(1, 2501), 100) for _ in range(2500)]
    lit = collections.Counter(light for button in buttons[::3] for light in button)
    puzzle = json.dumps({"board": [lit[light] % 2 for light in range(1, 2501)], "buttons": buttons})
    answer = json.loads(dealer.solve("lightsoff", puzzle).result.data)
    lit.update(light for button, count in zip(buttons, answer["presses"]) if count
               for light in button)
    assert answer["steps"] <= len(buttons[::3]) and not any(count % 2 for count in lit.values())

    for body, status in [("[" * 10**6, pb.STATUS_INVALID_INPUT),
                         ("[" + "0," * 8_000_000 + "0]}", pb.STATUS_TOO_LARGE),
                         ("[" + "{}," * 600_000 + "0]}", pb.STATUS_TOO_LARGE)]:
        assert dealer.solve("lightsoff", '{"board": ' + body).status == status
