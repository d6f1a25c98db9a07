"""How the time and memory of the solvers grow, up to their limits, and how the daemon's time grows
with plugins and clients. Run with -s for the figures."""

import re
import statistics
import time
from pathlib import Path

import pytest

from harness import pb
from variants import put, variant

pytestmark = pytest.mark.long

MIB = 1 << 20
# Ten times the input may cost this many times as much: caches make large inputs dearer, but
# anything quadratic would cost a hundred times.
GROWTH = 40


def peak_memory(daemon):
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in daemon.workers()]
    return max(int(re.search(r"VmHWM:\s+(\d+) kB", status).group(1)) for status in statuses) * 1024


def generate(daemon, rows, columns, to):
    options = {"rows": str(rows), "columns": str(columns)}
    return daemon.connect().generate("lightsoff", output_format=to, options=options).result.data


def measure(start_daemon, label, puzzle, plugin="lightsoff", **fields):
    """Solves and checks on a new daemon. Returns both times, in microseconds, and the memory."""
    daemon = start_daemon("--workers", 1)
    client = daemon.connect()
    solves, checks = [], []
    for _ in range(3):
        solved = client.solve(plugin, puzzle, **fields)
        assert solved.status == pb.STATUS_OK, solved.message
        formats = dict(format=fields.get("format"), answer_format=solved.result.format)
        checked = client.check(plugin, puzzle, solved.result.data, **formats)
        assert checked.status == pb.STATUS_OK, checked.message
        solves.append(solved.result.solve_us)
        checks.append(checked.result.solve_us)
    memory = peak_memory(daemon)
    daemon.close()
    print(f"\n{label}: solve {min(solves)} us, check {min(checks)} us, {memory // MIB} MiB", end="")
    assert memory < 2048 * MIB
    return min(solves), min(checks), memory


def assert_in_step(small, large):
    assert all(later < GROWTH * earlier for earlier, later in zip(small, large))


@pytest.mark.parametrize("form", ["grid", "codechef", "pbm", "proto"])
def test_ten_times_the_cells(daemon, start_daemon, form):
    small, large = (
        measure(start_daemon, f"{form} {n} x {n}", generate(daemon, n, n, form), format=form)
        for n in (1000, 3162)
    )
    assert_in_step(small, large)


@pytest.mark.parametrize("form", ["coci", "proto"])
def test_ten_times_the_columns_and_then_the_most(dealer, start_daemon, form):
    def jetpack(columns):
        field = dealer.generate("jetpack", output_format=form, options={"columns": str(columns)})
        return measure(start_daemon, f"{form} {columns} columns", field.result.data, "jetpack",
                       format=form)

    small, large, largest = map(jetpack, (100_000, 1_000_000, 5_000_000))
    assert_in_step(small, large)
    assert_in_step(large, largest)


def test_ten_times_the_boards(start_daemon):
    small, large = (
        measure(start_daemon, f"{n} boards", b"%d\n" % n + b"3\n000\n110\n010\n" * n)
        for n in (300_000, 3_000_000)
    )
    assert_in_step(small, large)


@pytest.mark.parametrize(
    "rows, columns, form",
    [(20_000, 20_000, "pbm"), (6_103, 65_535, "pbm"), (65_535, 6_103, "pbm")]
    + [(1, 65_535, "grid"), (65_535, 1, "grid"), (8_000, 8_000, "grid")],
)
def test_at_the_limits(daemon, start_daemon, rows, columns, form):
    measure(start_daemon, f"{form} {rows} x {columns}", generate(daemon, rows, columns, form))


@pytest.mark.parametrize(
    "puzzle, to",
    [(b"P4\n20001 20000\n", ""), (b"1\n65536\n", ""), (b"0" * 65_536, ""), (b"0\n" * 65_536, "")]
    + [(b"P4\n20000 20000\n", "grid")],
    ids=["cells", "side", "columns", "rows", "answer"],
)
def test_past_the_limits_the_refusal_is_immediate(dealer, puzzle, to):
    puzzle += bytes(50_000_000 if to else 0)
    started = time.monotonic()
    reply = dealer.solve("lightsoff", puzzle, output_format=to)
    elapsed = time.monotonic() - started
    print(f"\n{elapsed * 1000:.1f} ms: {reply.message}", end="")
    assert reply.status == pb.STATUS_TOO_LARGE and elapsed < 2


def loop_time_of_jobs(daemon, dealer):
    def cpu_ns():
        return int(Path(f"/proc/{daemon.pid}/schedstat").read_text().split()[0])

    before = cpu_ns()
    for _ in range(300):
        assert dealer.solve("plugin299", "job").status == pb.STATUS_OK
    return cpu_ns() - before


def test_idle_plugins_and_clients_add_nothing_to_a_jobs_cost(start_daemon, tmp_path):
    def serving(numbers):
        folder, names = tmp_path / str(len(numbers)), [f"plugin{each:03}" for each in numbers]
        for name in names:
            library = variant(name="plugin___").replace(b"plugin___", name.encode())
            put(folder / f"{name}.so", library)
        daemon = start_daemon("--plugins", folder)
        for name in names:
            assert (dealer := daemon.connect()).solve(name, "job").status == pb.STATUS_OK
        return daemon, dealer

    few, many = serving([299]), serving(range(300))
    ratio = statistics.median(loop_time_of_jobs(*many) / loop_time_of_jobs(*few) for _ in range(15))
    print(f"\n300 plugins and clients cost {ratio:.2f} times as much as one", end="")
    assert ratio < 1.4
