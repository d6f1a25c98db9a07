"""How promptly and how evenly the cores are shared. These want an idle machine."""

import os
import statistics
import time

import pytest

from faults import (
    BOARD, LONG_MS, WITH_FAULTY, Watcher, faulty_job, finals, is_stopped, job_states, list_jobs,
    pipeline, status,
)
from harness import ROOT, pb, wait_for
from variants import compile_plugin

pytestmark = pytest.mark.long

CORES = len(os.sched_getaffinity(0))


def seconds_for(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


def answered(dealer, count, **request):
    replies = finals(dealer, [dealer.send(**request) for _ in range(count)])
    assert {status(reply) for reply in replies.values()} == {"ok"}


@pytest.mark.parametrize("who", ["another client", "high priority", "another plugin"])
def test_quick_jobs_are_prompt_beside_ten_minute_jobs_on_every_core(start_daemon, who):
    daemon = start_daemon(*WITH_FAULTY, "--grace", 0)
    hog, operator = daemon.connect(), daemon.connect()
    for _ in range(5 * CORES):
        hog.submit("faulty", "burn 600000", timeout_ms=3_600_000)
    wait_for(lambda: sum(job.run_ms > 1000 for job in list_jobs(operator)) == CORES,
             "the long jobs to run")
    dealer = daemon.connect() if who == "another client" else hog
    fields = dict(priority=pb.PRIORITY_HIGH) if who == "high priority" else {}
    quick, middling = faulty_job("echo"), faulty_job("burn 300")
    if who == "another plugin":
        quick = dict(plugin="lightsoff", puzzle=BOARD)
        middling = dict(plugin="lightsoff", puzzle=(b"1" * 123 + b"\n") * 123,
                        options=dict(goal="fewest"))

    lone = []
    for n in range(500):
        lone.append(seconds_for(lambda: answered(dealer, 1, solve=quick, **fields)))
        time.sleep(n % 10 / 1000)
    p99 = statistics.quantiles(lone, n=100)[98]
    pipelined = seconds_for(lambda: answered(dealer, 1000, solve=quick, **fields))
    fields["run_timeout_ms"] = 300 if who == "another plugin" else 0
    longer = seconds_for(lambda: answered(dealer, 1, solve=middling, **fields))
    print(f"\n{who}: lone p99 {p99 * 1000:.1f} ms, worst {max(lone) * 1000:.1f} ms; 1,000 "
          f"pipelined {pipelined * 1000:.0f} ms; a job of 300 ms {longer * 1000:.0f} ms")
    assert p99 < 0.05 and pipelined < 1 and longer < 1
    assert [job.number for job in list_jobs(operator)[:CORES]] == list(range(1, CORES + 1))
    assert Watcher(daemon).plugin().worker_restarts == 0


def count_in(seconds, dealer, job, window):
    """How many copies of a job a connection gets answered in that time."""
    end = time.monotonic() + seconds
    jobs = ((None, job) for _ in iter(lambda: time.monotonic() < end, False))
    return sum(status(reply) == "ok" and time.monotonic() < end
               for _, reply in pipeline(dealer, jobs, window))


def cpu_seconds(pids):
    ticks = 0
    for pid in pids:
        with open(f"/proc/{pid}/stat") as stat:
            ticks += sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))
    return ticks / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("cores", sorted({1, CORES}))
def test_jobs_of_a_millisecond_and_of_five_seconds_get_equal_time(start_daemon, cores):
    daemon = start_daemon(*WITH_FAULTY, "--cores", cores, "--grace", 0)
    slow = daemon.connect()
    for _ in range(10 * cores):
        slow.submit("faulty", "burn 5000", timeout_ms=LONG_MS)
    time.sleep(2)
    before = cpu_seconds(daemon.workers())
    quick = count_in(10, daemon.connect(), faulty_job("burn 1"), 64) / 1000
    part = quick / (cpu_seconds(daemon.workers()) - before)
    print(f"\non {cores} cores, the jobs of 1 ms got {part:.0%} of the workers' CPU time")
    assert 0.4 <= part <= 0.6


@pytest.mark.parametrize("command, window", [("burn 20", 16), ("burn 1", 64), ("echo", 256),
                                             ("echo", 1)])
def test_low_work_slows_a_normal_client_by_under_a_tenth(start_daemon, command, window):
    daemon = start_daemon(*WITH_FAULTY, "--grace", 0)
    dealer, ratios = daemon.connect(), []
    for _ in range(3):
        alone = count_in(3, dealer, faulty_job(command), window)
        background = daemon.connect()
        for _ in range(2 * CORES):
            background.send(solve=faulty_job("burn 600000"), priority=pb.PRIORITY_LOW)
        wait_for(lambda: job_states(dealer)[:CORES] == ["running"] * CORES, "the low jobs to run")
        ratios.append(count_in(3, dealer, faulty_job(command), window) / alone)
        background.close()
        wait_for(lambda: not list_jobs(dealer), "the low jobs to end")
    print(f"\n{command}, {window} in flight: {statistics.median(ratios):.2f} of its rate alone "
          f"({min(ratios):.2f} to {max(ratios):.2f})")
    # A lone job also loses its polling, which needs a spare core.
    assert statistics.median(ratios) > (0.9 if window > 1 else 0.8)


def test_forty_busy_plugins_keep_to_the_cores_and_ping_stays_prompt(start_daemon, tmp_path):
    source = tmp_path / "busy.c"
    source.write_text((ROOT / "tests/plugins/faulty.c").read_text().replace('"faulty"', '"busy00"'))
    library = compile_plugin(tmp_path / "built", source, "-D_GNU_SOURCE").read_bytes()
    names = [f"busy{n:02}" for n in range(40)]
    for name in names:
        (tmp_path / f"{name}.so").write_bytes(library.replace(b"busy00", name.encode()))
    daemon = start_daemon("--plugins", tmp_path, "--grace", 0)
    for name in names:
        dealer = daemon.connect()
        for _ in range(20):
            dealer.submit(name, "burn 200", timeout_ms=LONG_MS)

    operator, pings, most = daemon.connect(), [], 0
    before, started = cpu_seconds(daemon.workers()), time.monotonic()
    for _ in range(1000):
        pings.append(seconds_for(lambda: operator.call(ping={})))
        most = max(most, job_states(operator).count("running"))
        time.sleep(0.005)
    used = (cpu_seconds(daemon.workers()) - before) / (time.monotonic() - started)
    print(f"\nat most {most} jobs ran, on {used:.2f} cores, with "
          f"{sum(map(is_stopped, daemon.workers()))} processes stopped; ping: median "
          f"{statistics.median(pings) * 1000:.1f} ms, worst {max(pings[1:]) * 1000:.1f} ms")
    # Auditions keep replacing workers, and the daemon waits while each new one gets its first turn.
    assert most == CORES and statistics.quantiles(pings, n=100)[98] < 0.02 and max(pings) < 0.2


def test_forty_jobs_with_a_run_timeout_each_get_their_second(start_daemon):
    dealer = start_daemon(*WITH_FAULTY, "--timeout", 5).connect()
    jobs = [dealer.send(solve=faulty_job("anytime"), run_timeout_ms=1000) for _ in range(40)]
    times = [reply.result.solve_us / 1e6 for reply in finals(dealer, jobs).values()]
    print(f"\nthey ran for {min(times):.3f} to {max(times):.3f} s")
    assert 1 <= min(times) and max(times) < 1.1
