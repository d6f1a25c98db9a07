"""Each recipe, with its real solver, is held to brute force."""

import contextlib
import itertools
import json
import random
import re

import pytest

from faults import status
from harness import Daemon, pb, puzzlectl

OPTIMISERS = ["minizinc", "clingo", "cbc", "glpsol"]
SATISFIERS = ["z3", "cadical", "cryptominisat", "minisat"]


class Knapsack:
    """Chooses items whose weights keep to every row's limit: at most it, or for a minimum at
    least it."""

    def __init__(self, seed, count, rows, maximum, share=0.5):
        rng = random.Random(seed)
        self.maximum, self.items = maximum, range(1, count + 1)
        self.rows = [[rng.randint(1, 1000) for _ in self.items] for _ in range(rows)]
        self.values = [sum(column) // rows + rng.randint(1, 50) for column in zip(*self.rows)]
        self.limits = [int(sum(row) * share) for row in self.rows]
        self.sign = "<=" if maximum else ">="

    def value_of(self, chosen):
        """None unless it keeps to the limits."""
        for row, limit in zip(self.rows, self.limits):
            total = sum(row[i - 1] for i in chosen)
            if total > limit if self.maximum else total < limit:
                return None
        return sum(self.values[i - 1] for i in chosen)

    def best(self):
        values = [self.value_of(chosen) for size in range(len(self.items) + 1)
                  for chosen in itertools.combinations(self.items, size)]
        return (max if self.maximum else min)(value for value in values if value is not None)

    def sum_of(self, weights, term, between):
        return between.join(term.format(w=w, i=i) for i, w in zip(self.items, weights))

    def model(self, solver):
        limits = list(zip(self.rows, self.limits))
        if solver == "minizinc":
            def total(weights):
                return self.sum_of(weights, "{w} * x[{i}]", " + ")
            return "\n".join([
                f"array[1..{len(self.items)}] of var 0..1: x;",
                *(f"constraint {total(row)} {self.sign} {limit};" for row, limit in limits),
                f"solve {'maximize' if self.maximum else 'minimize'} {total(self.values)};"])
        if solver == "clingo":
            def total(weights):
                return "{" + self.sum_of(weights, "{w},{i}: x({i})", "; ") + "}"
            return "\n".join([
                f"{{x(1..{len(self.items)})}}.",
                *(f":- not #sum{total(row)} {self.sign} {limit}." for row, limit in limits),
                f"#{'maximize' if self.maximum else 'minimize'}{total(self.values)}."])

        def total(weights):
            return self.sum_of(weights, "{w} x{i}", "\n + ")
        return "\n".join([
            "Maximize" if self.maximum else "Minimize", f" value: {total(self.values)}",
            "Subject To", *(f" {total(row)} {self.sign} {limit}" for row, limit in limits),
            "Binary", *(f" x{i}" for i in self.items), "End", ""])

    def assert_answered(self, solver, result):
        """Returns the answer's value."""
        text = result.data.decode()
        if solver == "minizinc":
            taken = json.loads(re.search(r"x = .*?(\[.*\])", text)[1])
            chosen = [i for i, is_taken in zip(self.items, taken, strict=True) if is_taken]
        else:
            pattern = r"x\((\d+)\)" if solver == "clingo" else r" x(\d+) +\*? +1 "
            chosen = [int(number) for number in re.findall(pattern, text)]
        value = self.value_of(chosen)
        assert value is not None and result.WhichOneof("objective_value")
        assert result.objective == (-value if solver == "clingo" and self.maximum else value)
        return value


def formula(solver, count, clauses):
    if solver != "z3":
        return f"p cnf {count} {len(clauses)}\n" + "".join(
            " ".join(map(str, [*clause, 0])) + "\n" for clause in clauses)
    return "".join([
        *(f"(declare-const v{v} Bool)\n" for v in range(1, count + 1)),
        *("(assert (or {}))\n".format(" ".join(f"v{v}" if v > 0 else f"(not v{-v})" for v in c))
          for c in clauses), "(check-sat)\n(get-model)\n"])


def pigeonhole(holes):
    """It has no solution, and resolution takes ages to show that."""
    pigeons = [range(p * holes + 1, (p + 1) * holes + 1) for p in range(holes + 1)]
    return holes * (holes + 1), [list(each) for each in pigeons] + [
        [-a, -b] for hole in zip(*pigeons) for a, b in itertools.combinations(hole, 2)]


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    names = [json.loads(line)["name"] for line in puzzlectl("recipe", "--json").stdout.splitlines()]
    assert sorted(names) == sorted(OPTIMISERS + SATISFIERS)
    for name in names:
        (folder / f"{name}.conf").write_bytes(puzzlectl("recipe", name).stdout)
    return folder


@pytest.fixture(scope="module")
def daemon(plugins, tmp_path_factory):
    log = tmp_path_factory.mktemp("daemon") / "log"
    with contextlib.closing(Daemon(log, "--plugins", plugins)) as running:
        yield running
    assert "sandbox: denied" not in running.log()


@pytest.mark.parametrize("maximum", [False, True], ids=["minimum", "maximum"])
@pytest.mark.parametrize("solver", OPTIMISERS)
def test_an_optimiser_proves_the_best_answer_or_that_there_is_none(dealer, solver, maximum):
    for seed in range(3):
        knapsack = Knapsack(seed, 10, 2, maximum)
        reply = dealer.solve(solver, knapsack.model(solver))
        assert status(reply) == "ok" and reply.result.optimal, reply
        assert not reply.result.stopped_early
        assert knapsack.assert_answered(solver, reply.result) == knapsack.best()
    hopeless = Knapsack(0, 10, 2, maximum, share=-1 if maximum else 2)
    reply = dealer.solve(solver, hopeless.model(solver))
    assert status(reply) == "unsolvable" and not reply.result.WhichOneof("objective_value"), reply


@pytest.mark.parametrize("maximum", [False, True], ids=["minimum", "maximum"])
@pytest.mark.parametrize("solver", OPTIMISERS)
def test_an_optimiser_gives_a_whole_answer_at_its_deadline(dealer, solver, maximum):
    knapsack = Knapsack(1, 150, 20, maximum)
    reply = dealer.solve(solver, knapsack.model(solver), timeout_ms=2500)
    assert status(reply) == "ok" and reply.result.stopped_early, reply
    assert not reply.result.optimal
    value = knapsack.assert_answered(solver, reply.result)
    if solver == "glpsol":
        assert (reply.result.bound > value) == maximum
        assert reply.result.sense == (pb.SENSE_MAXIMIZE if maximum else pb.SENSE_MINIMIZE)


@pytest.mark.parametrize("solver", ["cbc", "glpsol"])
def test_a_search_with_only_fractions_so_far_or_no_bound_has_no_answer(dealer, solver):
    rng = random.Random(1)
    rows = [[rng.randrange(100) for _ in range(60)] for _ in range(7)]
    split = "Minimize\n x0\nSubject To\n" + "".join(
        " + ".join(f"{w} x{i}" for i, w in enumerate(row)) + f" = {sum(row) // 2}\n"
        for row in rows) + "Binary\n" + "".join(f" x{i}\n" for i in range(60)) + "End\n"
    assert status(dealer.solve(solver, split, timeout_ms=1500)) == "timeout"
    assert status(dealer.solve(solver, "Maximize\n x\nSubject To\n x >= 1\nEnd\n")) == "gave_up"


@pytest.mark.parametrize("solver", SATISFIERS)
def test_a_satisfier_agrees_with_brute_force(dealer, solver):
    rng, statuses = random.Random(solver), set()
    for _ in range(12):
        clauses = [[v * rng.choice((-1, 1)) for v in rng.sample(range(1, 9), 3)] for _ in range(42)]
        solutions = [set(each) for each in itertools.product(*[(v, -v) for v in range(1, 9)])
                     if all(set(clause) & set(each) for clause in clauses)]
        reply = dealer.solve(solver, formula(solver, 8, clauses))
        statuses.add(status(reply))
        assert status(reply) == ("ok" if solutions else "unsolvable"), reply
        text = reply.result.data.decode()
        true = re.findall(r"v(\d) \(\) Bool\s+true" if solver == "z3" else r"(?<!-)([1-8])", text)
        assert not solutions or {v if str(v) in true else -v for v in range(1, 9)} in solutions
    assert len(statuses) == 2


@pytest.mark.parametrize("solver", SATISFIERS)
def test_a_satisfier_that_is_stopped_has_no_verdict(dealer, solver):
    reply = dealer.solve(solver, formula(solver, *pigeonhole(15)), timeout_ms=500)
    assert status(reply) == "timeout", reply


@pytest.mark.parametrize("solver", OPTIMISERS + SATISFIERS)
def test_a_malformed_model_is_never_ok(dealer, solver):
    model = (Knapsack(0, 6, 2, True).model(solver) if solver in OPTIMISERS
             else formula(solver, 3, [[1, 2], [-1, 3], [2, 3]]))
    lines = model.splitlines(keepends=True)
    spoilt = "".join([*lines[:2], "what ( is : <= this\n", *lines[2:]])
    reply = dealer.solve(solver, spoilt)
    assert status(reply) == "invalid_input" and "puzzled-work" not in reply.message, reply
    empty = [] if solver in ("minizinc", "clingo") else [""]  # for those it is a model
    for puzzle in "hello world\n", model[:len(model) * 2 // 3].rstrip("0 \n"), *empty:
        reply = dealer.solve(solver, puzzle)
        assert status(reply) in ("invalid_input", "plugin_failed"), (puzzle, reply)


@pytest.mark.parametrize("solver, model, answer", [
    ("minizinc", 'var 1..3: x; constraint x > 2; output ["----------\\n\\(x)\\n==========\\n"];',
     b"----------\n3\n==========\n"),
    ("clingo", "a. b :- a.", b"a b\n"),
])
def test_a_model_with_no_objective_is_only_satisfied(dealer, solver, model, answer):
    result = dealer.solve(solver, model, options={"threads": "2"}).result
    assert (result.data, result.stopped_early) == (answer, False)
    assert not result.WhichOneof("objective_value")


def test_an_include_cannot_fetch_a_file_of_the_daemons_user(dealer, tmp_path, plugins):
    (tmp_path / "secret.lp").write_text("dummy.")
    done = puzzlectl("--local", "--plugins", plugins, "solve", "clingo",
                     stdin=f'#include "{tmp_path}/secret.lp".'.encode())
    assert b"dummy" not in done.stdout and b"the sandbox denied reading" in done.stderr


def test_minizinc_follows_a_model_with_its_data_under_local(plugins, tmp_path):
    (tmp_path / "sum.mzn").write_text(
        'include "globals.mzn"; int: n; var 1..n: x; constraint alldifferent([x, 2]);'
        "solve :: int_search([x], input_order, indomain_min) maximize x;")
    (tmp_path / "data.dzn").write_text("n = 3;")
    done = puzzlectl("--local", "--plugins", plugins, "solve", "minizinc", "sum.mzn", "--file",
                     "data.dzn", "--follow", "--json", cwd=tmp_path)
    *better, last = map(json.loads, done.stdout.splitlines())
    assert better and {record["status"] for record in better} == {"in_progress"}
    assert (last["objective"], last["sense"], last["optimal"]) == (3, "max", True)
