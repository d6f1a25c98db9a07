"""The C client library: its API against a real daemon. Its retries are in the common scenarios."""

import os
import re
import signal
import subprocess

import pytest

from faults import Watcher
from harness import BUILD, PATIENCE, ROOT, SANITIZED, TEST_PLUGINS, pb, wait_for

pytest_plugins = ["installed"]

PROGRAMS = BUILD / "tests" / "bin"
SCENARIOS = subprocess.check_output([PROGRAMS / "scenarios"], text=True).split()
DAEMON_FLAGS = ("--plugins", TEST_PLUGINS)


@pytest.fixture
def stream(tmp_path):
    """stream(commands, *flags_and_endpoints) starts them all as jobs of `faulty`, and gives a
    function that waits for the (status, attempts, text) of each."""
    started = []

    def start(commands, *endpoints, flags=()):
        jobs, replies = (tmp_path / f"{name}-{len(started)}" for name in ("jobs", "replies"))
        jobs.write_text("".join(f"{command}\n" for command in commands))
        with jobs.open() as stdin, replies.open("w") as stdout:
            command = [PROGRAMS / "stream", *map(str, flags), "faulty", *endpoints]
            process = subprocess.Popen(command, stdin=stdin, stdout=stdout)
        started.append(process)

        def results():
            assert process.wait(PATIENCE) == 0
            rows = sorted((line.split(" ") for line in replies.read_text().splitlines()),
                          key=lambda row: int(row[0]))
            assert [int(row[0]) for row in rows] == list(range(len(commands)))
            return [(status, int(attempts), bytes.fromhex(text).decode())
                    for _, status, attempts, text in rows]

        return results

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(daemon, name):
    done = subprocess.run([PROGRAMS / "scenarios", name], capture_output=True, text=True,
                          timeout=PATIENCE, env=os.environ | {"PUZZLED_ENDPOINT": daemon.endpoint})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    Watcher(daemon).wait_until_empty()


def test_every_pipelined_job_gets_its_own_answer(daemon, stream):
    results = stream([f"echo {i}" for i in range(20_000)], daemon.endpoint)()
    assert results == [("ok", 1, str(i)) for i in range(20_000)]


def test_a_dead_endpoint_gets_no_jobs(daemon, stream, tmp_path):
    results = stream(["echo x"] * 100, f"ipc://{tmp_path}/dead", daemon.endpoint)()
    assert results == [("ok", 1, "x")] * 100


def test_a_request_that_would_drop_the_connection_is_too_large(start_daemon, stream):
    small = start_daemon("--plugins", TEST_PLUGINS, "--max-request", 2000)
    frame_limit = small.connect().call(ping={}).ping.limits.max_frame_bytes
    before, huge, after = stream(["sleep 50", "x" * (frame_limit + 1), "echo b"], small.endpoint)()
    assert huge[:2] == ("too_large", 0) and "2000" in huge[2]
    assert before[:2] == after[:2] == ("ok", 1)


def test_a_full_queue_slows_a_stream_down_without_failing_it(start_daemon, stream, tmp_path):
    tight = start_daemon("--plugins", TEST_PLUGINS, "--max-queue", 1 << 20, "--workers", 1)
    finish = stream([f"await {tmp_path}/go"] + ["echo " + "x" * 10_000] * 100, tight.endpoint)
    watcher = Watcher(tight)
    wait_for(lambda: "busy" in watcher.ended(), "the queue to fill")
    (tmp_path / "go").touch()
    results = finish()
    assert {status for status, _, _ in results} == {"ok"}
    assert max(attempts for _, attempts, _ in results) > 1


def test_a_job_outlives_a_restart_of_its_daemon(start_daemon, stream, tmp_path):
    flags = ("--plugins", TEST_PLUGINS, "--bind", f"ipc://{tmp_path}/socket")
    first = start_daemon(*flags)
    results = stream([f"await {tmp_path}/go"], first.endpoint)
    Watcher(first).wait_for_jobs(1)
    first.kill()
    (tmp_path / "go").touch()
    start_daemon(*flags)
    assert results()[0][:2] == ("ok", 2)


def test_an_answer_that_came_before_the_daemon_left_is_kept(start_daemon, tmp_path):
    leaving = start_daemon("--plugins", TEST_PLUGINS, "--workers", 2)
    command = [PROGRAMS / "stream", "-w", "2", "faulty", leaving.endpoint]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"echo a\nawait {tmp_path}/go\necho b\n".encode())
        process.stdin.flush()  # and then it waits for more, away from its client
        Watcher(leaving).wait_for_jobs(3)
        (tmp_path / "go").touch()
        dealer = leaving.connect()
        wait_for(lambda: sum(count.count for plugin in dealer.call(stats={}).stats.plugins
                             for count in plugin.jobs) == 3)
        leaving.process.send_signal(signal.SIGTERM)
        assert leaving.process.wait(PATIENCE) == 0
        assert process.communicate(timeout=PATIENCE)[0].count(b" ok 1 ") == 3


def test_the_statuses_are_those_of_the_protocol():
    header = (ROOT / "clients/c/include/puzzled/client.h").read_text()
    ours = {name: int(value) for name, value in re.findall(r"PUZZLED_(STATUS_\w+) = (\d+)", header)}
    final = {name: value for name, value in pb.Status.items()
             if value not in (pb.STATUS_UNSPECIFIED, pb.STATUS_IN_PROGRESS)}
    assert {name: value for name, value in ours.items() if value < 1000} == final


def test_the_library_has_a_soname_and_exports_what_its_header_declares(prefix, tmp_path):
    library = prefix.path / "lib" / "libpuzzled-client.so"
    assert "[libpuzzled-client.so.1]" in prefix.shell(f"readelf -d {library}", tmp_path)
    symbols = prefix.shell(f"nm -D --defined-only {library}", tmp_path)
    header = (prefix.path / "include/puzzled/client.h").read_text()
    declared = re.findall(r"^\w.*?(puzzled_client_\w+)\(", header, re.MULTILINE)
    assert sorted(re.findall(r" [^A] (\w+)", symbols)) == sorted(declared)


@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", "c++ -x c++ -std=c++11"])
def test_both_headers_build_together_with_pkg_config_alone(prefix, tmp_path, compiler):
    (tmp_path / "both.c").write_text("""
        #include <puzzled/client.h>
        #include <puzzled/plugin.h>
        #include <stdio.h>
        int main(void) { puts(puzzled_client_status_name(PUZZLED_STATUS_BUSY)); return PUZZLED_OK; }
    """)
    sanitize = "-fsanitize=address,undefined" if SANITIZED else ""
    assert prefix.shell(f"""
        cp -a {prefix.path} moved
        export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig LD_LIBRARY_PATH=
        {compiler} {sanitize} -Wall -Wextra -pedantic -Werror both.c -o both \
            $(pkg-config --cflags --libs puzzled-client)
        ldd both | grep -c /moved/
        ./both
    """, tmp_path) == "1\nbusy\n"
