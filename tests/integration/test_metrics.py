"""What an operator sees: metrics, health, readiness, the log and an idle process."""

import contextlib
import ctypes
import http.client
import os
import re
import select
import socket
import subprocess
import time
import types
from pathlib import Path

import pytest

from faults import (
    BOARD, LOG_LINE, WITH_FAULTY, Watcher, assert_serves, cancel, copy_faulty, finals, members,
    refusal_of, start_running, status,
)
from harness import BUILD, PATIENCE, wait_for

METRICS = ("--metrics", "127.0.0.1:0")


def port_of(log):
    found = re.search(r"serving metrics at http://127.0.0.1:(\d+)/metrics", log)
    return found and int(found.group(1))


def fetch(daemon, path, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port_of(daemon.log()), timeout=PATIENCE)
    with contextlib.closing(connection):
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def scrape(daemon):
    """Each series, without its prefix, and its value."""
    lines = fetch(daemon, "/metrics")[1].splitlines()
    pairs = [line.removeprefix("puzzled_").split(" ") for line in lines if line[0] != "#"]
    return {series: float(value) for series, value in pairs}


def test_the_counters_agree_with_what_was_sent_and_promtool_accepts_them(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, *METRICS, "--workers", 1, "--max-paused", 0)
    dealer = daemon.connect()
    commands = ["echo"] * 40 + ["sleep 40"] + ["nonsense"] * 5 + ["abort"] * 3 + ["bad-text"] * 2
    ids = [dealer.submit("faulty", command) for command in commands]
    ids += [dealer.submit("lightsoff", BOARD) for _ in range(7)]
    ids += [dealer.submit("nothing", "") for _ in range(4)] + [dealer.send()]
    finals(dealer, ids)
    cancel(dealer, start_running(dealer, "patient"))

    now = scrape(daemon)
    jobs = {tuple(re.findall('"(.*?)"', series)): value for series, value in now.items()
            if series.startswith("jobs_total") and value}
    assert jobs == {
        ("faulty", "ok"): 41, ("faulty", "invalid_input"): 5, ("faulty", "plugin_failed"): 3,
        ("faulty", "unsolvable"): 2, ("faulty", "cancelled"): 1, ("lightsoff", "ok"): 7,
        ("", "unknown_plugin"): 4, ("", "bad_request"): 1,
    }
    assert Watcher(daemon).ended() == {
        ending: count for (plugin, ending), count in jobs.items() if plugin == "faulty"}
    assert now['worker_restarts_total{plugin="faulty"}'] == 3
    assert now['job_cpu_seconds_total{plugin="faulty"}'] == pytest.approx(
        Watcher(daemon).plugin().cpu_us / 1e6)
    assert now['published_answers_total{plugin="faulty"}'] == 0
    for histogram in "queue_seconds", "solve_seconds":  # of the jobs that did not crash
        assert now[histogram + '_count{plugin="faulty"}'] == 49
        assert now[histogram + '_bucket{plugin="faulty",le="+Inf"}'] == 49
    assert now['solve_seconds_bucket{plugin="faulty",le="0.03"}'] <= 48
    assert now['solve_seconds_sum{plugin="faulty"}'] > 0.04

    page = fetch(daemon, "/metrics")[1]
    check = subprocess.run(["promtool", "check", "metrics"], input=page, text=True,
                           capture_output=True, timeout=PATIENCE)
    assert (check.returncode, check.stdout + check.stderr) == (0, "")


def test_the_gauges_follow_the_queue_and_a_client_that_leaves(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, *METRICS, "--workers", 1, "--max-paused", 0)
    dealer = daemon.connect()
    start_running(dealer, "patient")
    for _ in range(10):
        dealer.submit("faulty", "echo " + "x" * 10_000)
    Watcher(daemon).wait_for_jobs(11)
    now = scrape(daemon)
    for gauge, value in ("waiting_jobs", 10), ("running_jobs", 1), ("workers", 1):
        assert now[gauge + '{plugin="faulty"}'] == value
    assert 100_000 < now["queue_bytes"] < 110_000 and now["active_clients"] >= 1

    dealer.close()
    wait_for(lambda: scrape(daemon)["queue_bytes"] == 0, "an empty queue")
    now = scrape(daemon)
    assert (now["dropped_replies_total"], now["active_clients"]) == (11, 0)


def test_reloads_and_refused_files_are_counted(start_daemon, tmp_path):
    folder = copy_faulty(tmp_path / "plugins")
    daemon = start_daemon("--plugins", folder, *METRICS)
    for name, content in ("faulty", (folder / "faulty.so").read_bytes() + b"\0"), ("junk", b"junk"):
        (tmp_path / "new").write_bytes(content)
        (tmp_path / "new").rename(folder / f"{name}.so")
    wait_for(lambda: scrape(daemon)['reloads_total{plugin="faulty"}'] == 1, "the reload")
    wait_for(lambda: scrape(daemon)["refused_files_total"] == 1, "the refusal")


def test_clients_create_no_labels(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, *METRICS)
    dealer = daemon.connect()
    before = scrape(daemon).keys()
    for name in "other", 'x"} 1\nevil{a="', "", "faulty":
        assert status(dealer.solve(name, "echo", format=name, options={name: name})) != "ok"
    assert scrape(daemon).keys() == before


def test_healthz_is_ok_until_the_daemon_stops(start_daemon, tmp_path):
    daemon = start_daemon(*WITH_FAULTY, *METRICS, "--grace", 600)
    assert fetch(daemon, "/healthz") == (200, "ok\n")
    assert fetch(daemon, "/healthz", "HEAD") == (200, "")
    assert fetch(daemon, "/")[0] == 404 and fetch(daemon, "/metrics", "POST")[0] == 405
    start_running(daemon.connect(), f"await {tmp_path}/go")
    daemon.process.terminate()
    wait_for(lambda: fetch(daemon, "/healthz") == (503, "stopping\n"), "the change")
    (tmp_path / "go").touch()
    assert daemon.process.wait(PATIENCE) == 0


def test_slow_and_garbled_http_clients_hold_up_nobody(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, *METRICS)
    with contextlib.ExitStack() as stack:
        for opening in b"", b"GET /metr", b"\xff" * 1000, b"GET /metrics HTTP/1.1\r\n\r\n":
            address = "127.0.0.1", port_of(daemon.log())
            stack.enter_context(socket.create_connection(address, PATIENCE)).sendall(opening)
        assert_serves(daemon.connect())
        assert fetch(daemon, "/healthz")[0] == 200


def test_metrics_recover_from_more_connections_than_they_take(start_daemon):
    daemon = start_daemon(*METRICS)
    before = daemon.descriptors()
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(socket.create_connection(("127.0.0.1", port_of(daemon.log()))))
        wait_for(lambda: daemon.descriptors() >= before + 64, "the connections")
    assert fetch(daemon, "/healthz")[0] == 200


def test_a_metrics_port_in_use_is_refused(start_daemon):
    address = f"127.0.0.1:{port_of(start_daemon(*METRICS).log())}"
    refusal = refusal_of("--bind", "tcp://127.0.0.1:*", "--metrics", address, code=1)
    assert f"cannot serve metrics on {address}: Address already in use" in refusal


def test_an_ipv6_address_opens_no_ipv4_port():
    """Only a socket that takes both kinds can bind a mapped address, and [::] would take both."""
    address = "[::ffff:127.0.0.1]:0"
    refusal = refusal_of("--bind", "tcp://127.0.0.1:*", "--metrics", address, code=1)
    assert f"cannot serve metrics on {address}" in refusal


def test_systemd_hears_of_readiness_once_the_plugins_serve(tmp_path):
    folder = copy_faulty(tmp_path / "plugins")
    (folder / "faulty.d/.live/slow").touch()
    log = tmp_path / "log"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, open(log, "w") as stderr:
        manager.bind(str(tmp_path / "n"))
        manager.settimeout(PATIENCE)
        command = [BUILD / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*", *METRICS,
                   "--plugins", folder, "--load-timeout", "600"]
        environment = {**os.environ, "NOTIFY_SOCKET": str(tmp_path / "n")}
        with subprocess.Popen(command, stderr=stderr, env=environment) as process:
            try:
                daemon = types.SimpleNamespace(log=log.read_text)
                wait_for(lambda: port_of(daemon.log()), "the metrics")
                assert fetch(daemon, "/healthz") == (503, "starting\n")
                assert not select.select([manager], [], [], 0)[0]

                (folder / "faulty.d/.live/slow").unlink()
                assert manager.recv(100) == b"READY=1"
                assert fetch(daemon, "/healthz") == (200, "ok\n")
                process.terminate()
                assert manager.recv(100) == b"STOPPING=1"
                assert process.wait(PATIENCE) == 0
            finally:
                process.kill()


def test_one_log_line_says_why_a_job_failed(start_daemon):
    daemon = start_daemon(*WITH_FAULTY)
    dealer = daemon.connect()
    replies = [dealer.solve("faulty", command) for command in ("echo", "segfault", "nonsense")]
    daemon.close()
    assert re.findall(r"Z (\w+): faulty: job (\d+): (.*) client=", daemon.log()) == [
        ("warning", "2", f"plugin_failed: {replies[1].message}"),
        ("info", "3", f"invalid_input: {replies[2].message}"),
    ]


def test_what_clients_and_plugins_say_stays_text_in_the_log(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--log-level", "debug")
    dealer = daemon.connect()
    nasty = "%s%n\x1b[2J\r\x9b\x7f\n2030-01-01T00:00:00.000Z error: forged"
    dealer.solve(nasty, "")
    dealer.solve("faulty", "echo", format=nasty)
    dealer.solve("faulty", "echo", options={nasty: nasty})
    dealer.solve("faulty", b"print \xff\xfe" + nasty.encode())
    dealer.solve("faulty", "bad-text")
    daemon.close()
    lines = daemon.log_path.read_bytes().decode().split("\n")[:-1]
    assert [line for line in lines if not LOG_LINE.fullmatch(line)] == []
    assert not any(line.startswith("2030") for line in lines)
    assert sum(r"%s%n\x1b[2J\x0d\x9b\x7f" in line for line in lines) == 4


def test_a_flood_of_refusals_or_of_printing_is_cut_short_in_the_log(start_daemon):
    daemon = start_daemon(*WITH_FAULTY)
    dealer = daemon.connect()
    started = time.monotonic()
    finals(dealer, [dealer.send() for _ in range(5000)])
    dealer.solve("faulty", "flood 50000")
    daemon.close()
    most = 100 * (time.monotonic() - started + 1)
    assert 100 <= daemon.log().count("bad_request") <= most
    assert 90 <= daemon.log().count(": flood") <= most


# The calls in which a thread may rest, and which of their arguments is the timeout.
IN_MILLISECONDS = {b"epoll_wait": 4, b"epoll_pwait": 4, b"poll": 3}
BY_POINTER = {b"futex": 4, b"ppoll": 3, b"read": None, b"recvfrom": None, b"ioctl": None}


def rests(task):
    """Whether a thread is in a call that it has not asked to be woken from within ten seconds."""
    name_of = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_num_arch
    name_of.restype = ctypes.c_char_p
    call = (task / "syscall").read_text().split()
    name = call[0].isdigit() and name_of(0, int(call[0]))
    if name in IN_MILLISECONDS:
        return int(call[IN_MILLISECONDS[name]], 16) % 2**32 > 10_000
    return name in BY_POINTER and not (BY_POINTER[name] and int(call[BY_POINTER[name]], 16))


def test_an_idle_daemon_and_its_workers_use_no_cpu(start_daemon):
    daemon = start_daemon(*METRICS)
    dealer = daemon.connect()
    for _ in range(100):  # close enough together for both sides to poll
        assert status(dealer.solve("lightsoff", BOARD)) == "ok"
    scrape(daemon)
    processes = [daemon.pid, *(pid for worker in daemon.workers() for pid in members(worker))]
    tasks = [task for pid in processes for task in Path(f"/proc/{pid}/task").iterdir()]
    wait_for(lambda: all(map(rests, tasks)), "every thread to rest")
