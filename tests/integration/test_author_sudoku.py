"""The tutorial's plugin, held to a plain backtracking solver."""

import contextlib
import itertools
import random

import pytest

from harness import BUILD, Daemon, pb

PEERS = [{b for b in range(81) if b != a and (a // 9 == b // 9 or a % 9 == b % 9
                                              or (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3))}
         for a in range(81)]


def solutions(line):
    if any(line[a] != "." and line[a] == line[b] for a in range(81) for b in PEERS[a]):
        return []

    def fill(line):
        cell = line.find(".")
        if cell < 0:
            yield line
            return
        for digit in sorted(set("123456789") - {line[peer] for peer in PEERS[cell]}):
            yield from fill(line[:cell] + digit + line[cell + 1:])

    return list(itertools.islice(fill(line), 2))


@pytest.fixture(scope="module")
def sudoku(tmp_path_factory):
    log = tmp_path_factory.mktemp("daemon") / "puzzled.log"
    with contextlib.closing(Daemon(log, "--plugins", BUILD / "examples")) as daemon:
        yield daemon.connect()


def generated(sudoku, seed, clues=40):
    reply = sudoku.generate("sudoku", seed=seed, options={"clues": str(clues)},
                            output_format="line")
    return reply.result.data.decode().strip()


def test_generated_puzzles_differ_and_have_one_solution(sudoku):
    puzzles = {generated(sudoku, seed, clues=34) for seed in range(10)}
    assert len(puzzles) == 10
    for puzzle in puzzles:
        assert (puzzle.count("."), len(solutions(puzzle))) == (81 - 34, 1)


def test_verdicts_agree_with_backtracking(sudoku):
    chance, counts = random.Random(1), set()
    for seed in range(100):
        cells = list(generated(sudoku, seed))
        for cell in chance.sample(range(81), 6):
            cells[cell] = "."
        cells[chance.randrange(81)] = chance.choice("123456789")
        puzzle = "".join(cells)
        expected, reply = solutions(puzzle), sudoku.solve("sudoku", puzzle)
        counts.add(len(expected))
        assert reply.status == (pb.STATUS_OK if expected else pb.STATUS_UNSOLVABLE)
        assert bool(reply.result.warnings) == (len(expected) == 2)
        if expected:
            answer = reply.result.data.decode().strip()
            assert solutions(answer) == [answer]
            assert all(clue in (".", digit) for clue, digit in zip(puzzle, answer))
    assert counts == {0, 1, 2}


def test_check_rejects_a_gap_a_repeat_and_a_changed_clue(sudoku):
    puzzle = generated(sudoku, 1)
    answer, gap = solutions(puzzle)[0], puzzle.index(".")
    assert sudoku.check("sudoku", puzzle, answer).status == pb.STATUS_OK
    for wrong, words in [
        (answer[:gap] + "." + answer[gap + 1:], "is empty"),
        (answer[:gap] + str(int(answer[gap]) % 9 + 1) + answer[gap + 1:], "repeats a digit"),
        (answer.translate(str.maketrans("12", "21")), "differs from its clue"),
    ]:
        reply = sudoku.check("sudoku", puzzle, wrong)
        assert reply.status == pb.STATUS_WRONG_ANSWER and words in reply.message


def test_a_drawn_grid_reads_like_a_plain_one_and_a_short_row_is_refused(sudoku):
    puzzle = generated(sudoku, 1)
    rows = [" | ".join(puzzle[at + i:at + i + 3] for i in (0, 3, 6)) for at in range(0, 81, 9)]
    drawn = "\ufeff" + "\r\n----+-----+----\r\n".join(rows).replace(".", "0")
    answer = sudoku.solve("sudoku", drawn).result
    assert (answer.format, answer.data.decode().replace("\n", "")) == ("grid", solutions(puzzle)[0])

    rows[2], rows[3] = rows[2][1:], rows[3] + "."
    reply = sudoku.solve("sudoku", "\n".join(rows))
    assert (reply.status, reply.location.line) == (pb.STATUS_INVALID_INPUT, 3)
