"""The example solvers, added to one running daemon and held to brute force."""

import contextlib
import itertools
import random

import pytest

from authoring import examine, having
from harness import ROOT, Daemon, pb, wait_for

pytest_plugins = ["installed"]

JOBS = 200


def queens_case(rng):
    size = rng.randint(1, 14)

    def is_right(columns):
        lines = [{c + slope * row for row, c in enumerate(columns)} for slope in (-1, 1)]
        return sorted(columns) == list(range(1, size + 1)) and all(len(s) == size for s in lines)

    return f"{size}\n", {}, None if size in (2, 3) else is_right


def subset_case(rng):
    numbers, target = rng.sample(range(1, 90), 7), rng.randint(1, 250)
    subsets = [list(s) for n in range(8) for s in itertools.combinations(sorted(numbers), n)
               if sum(s) == target]
    puzzle = " ".join(map(str, [target, *numbers]))
    return puzzle, {}, (lambda chosen: sorted(chosen) in subsets) if subsets else None


def islands_case(rng):
    if rng.random() < 0.03:  # the recursion is a million calls deep
        return "1000 1000\n" + ("#" * 1000 + "\n") * 1000, {}, lambda got: got == [1, 10**6]
    rows = ["".join(rng.choices("#.", k=9)) for _ in range(rng.randint(1, 9))]
    land = {(y, x) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "#"}
    sizes = []
    while land:
        island = [land.pop()]
        for y, x in island:
            near = land & {(y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)}
            land -= near
            island += near
        sizes.append(len(island))
    puzzle = "\n".join([f"{len(rows)} 9", *rows])
    return puzzle, {}, lambda got: got == [len(sizes), max([0, *sizes])]


# Each case is a puzzle, its options, and a judge of the answer's numbers, or None if it has none.
EXAMPLES = {
    "go-queens": ("queens.so", queens_case),
    "rust-subset": ("subset.so", subset_case),
    "cxx-islands": ("islands.conf", islands_case),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "plugins").mkdir()
    return folder


@pytest.fixture(scope="module")
def daemon(prefix, home):
    flags = "--plugins", home / "plugins", "--state", home / "state"
    with contextlib.closing(Daemon(home / "log", *flags,
                                   program=prefix.path / "bin" / "puzzled")) as running:
        yield running


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_is_taken_hot_and_answers_rightly(example, prefix, home, dealer):
    file, make_case = EXAMPLES[example]
    name = file.partition(".")[0]
    assert dealer.solve(name, "").status == pb.STATUS_UNKNOWN_PLUGIN
    prefix.shell(f"make -C '{ROOT}/examples/{example}' PLUGINS='{home}/plugins'", home,
                 GOPROXY="off", GOCACHE=str(home / "go"))
    wait_for(lambda: dealer.solve(name, "").status != pb.STATUS_UNKNOWN_PLUGIN)

    rng, statuses = random.Random(example), set()
    for _ in range(JOBS):
        puzzle, options, is_right = make_case(rng)
        reply = dealer.solve(name, puzzle, options=options)
        statuses.add(reply.status)
        assert reply.status == (pb.STATUS_OK if is_right else pb.STATUS_UNSOLVABLE), reply
        numbers = [int(w) for w in reply.result.data.split() if w.lstrip(b"-").isdigit()]
        assert not is_right or is_right(numbers), (puzzle, reply)
    assert len(statuses) == (1 if name == "islands" else 2)

    status, findings = examine(home / "plugins" / file)
    assert status == 0, findings
    if name != "islands":  # which trusts its input
        assert not having("warning", findings), findings
