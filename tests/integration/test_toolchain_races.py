"""Races of real solvers, from their recipes, through every client."""

import contextlib
import json

import pytest

from client_drivers import DRIVERS
from faults import status
from harness import Daemon, puzzlectl
from test_toolchain_recipes import Knapsack, formula, pigeonhole

SOLVERS = ["cadical", "cryptominisat", "minisat"]
FORMULAS = {"ok": formula("cadical", 2, [[1, 2], [-1]]),
            "unsolvable": formula("cadical", *pigeonhole(5))}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for name in *SOLVERS, "cbc", "glpsol":
        (folder / f"{name}.conf").write_bytes(puzzlectl("recipe", name).stdout)
    (folder / "sat.conf").write_text(f"race = {', '.join(SOLVERS)}")
    (folder / "mip.conf").write_text("race = cbc, glpsol")
    flags = "--plugins", folder, "--state", tmp_path_factory.mktemp("state")
    with contextlib.closing(Daemon(folder / "log", *flags)) as running:
        yield running


@pytest.mark.parametrize("verdict", FORMULAS)
def test_puzzlectl_solves_batches_and_detaches(daemon, verdict):
    puzzle = FORMULAS[verdict]
    line = json.dumps(dict(plugin="sat", puzzle=puzzle)).encode() + b"\n"
    ticket = daemon.ctl("solve", "sat", "--detach", stdin=puzzle.encode()).stdout.decode().strip()
    lines = [daemon.ctl("solve", "sat", "--json", stdin=puzzle.encode()).stdout,
             daemon.ctl("fetch", ticket, "--wait", "--json").stdout,
             *daemon.ctl("batch", stdin=line * 10).stdout.splitlines()]
    assert len(lines) == 12
    for record in map(json.loads, lines):
        assert record["status"] == verdict and record["details"]["winner"] in SOLVERS, record
        assert not record["warnings"]


@pytest.mark.parametrize("library", DRIVERS)
def test_the_libraries_need_nothing_new(daemon, library):
    with contextlib.closing(DRIVERS[library](dict(endpoints=daemon.endpoint))) as client:
        for verdict, puzzle in FORMULAS.items():
            assert client.call(puzzle, plugin="sat").status == verdict


@pytest.mark.parametrize("maximum", [False, True], ids=["minimum", "maximum"])
def test_a_race_of_optimisers_ends_with_the_optimum(dealer, maximum):
    knapsack = Knapsack(1, 10, 2, maximum)
    reply = dealer.solve("mip", knapsack.model("glpsol"))
    assert status(reply) == "ok" and reply.result.optimal and not reply.result.warnings, reply
    assert reply.result.objective == knapsack.best()
