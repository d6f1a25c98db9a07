"""The daemon's command line."""

import os
import re

import pytest

from faults import MIB, WITH_FAULTY, assert_serves, refusal_of, run_daemon
from harness import SANITIZED, wait_for

FREE_PORT = ("--bind", "tcp://127.0.0.1:*")
NOT_NUMBERS = ["", "x", "-1", " 1", "1x", "nan", "inf", "0x10", "1e3", "1,5", "9" * 30]
BAD_SIZES = [*NOT_NUMBERS, "0", "1023", "1.2.3M", "2000G"]
BAD_SECONDS = [*NOT_NUMBERS, "0", "0.0001", "5000000"]
BAD_VALUES = {
    "--workers": [*NOT_NUMBERS, "0", "1.5", "4097"],
    "--cores": [*NOT_NUMBERS, "0", "1.5", "4097"],
    "--max-paused": [*NOT_NUMBERS, "1.5", "4097"],
    "--admin": ["", "ops.key", "keys/ops"],
    "--worker-memory": BAD_SIZES,
    "--max-queue": BAD_SIZES,
    "--max-request": [*BAD_SIZES, "2G"],
    "--max-answer": [*BAD_SIZES, "2G"],
    "--worker-idle": BAD_SECONDS,
    "--load-timeout": BAD_SECONDS,
    "--timeout": BAD_SECONDS,
    "--max-timeout": BAD_SECONDS,
    "--checkpoint-interval": BAD_SECONDS,
    "--client-stall": BAD_SECONDS,
    "--grace": NOT_NUMBERS,
    "--ipc-mode": ["", "rw", "680", "1777", "-600"],
    "--log-level": ["", "loud", "3"],
    "--log-format": ["", "xml"],
    "--unconfined": ["", "faulty.so", "../faulty", "Faulty"],
    "--metrics": ["", "9117", ":9117", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:x"],
    "--plugins": [""],
    "--state": [""],
    "--max-store": BAD_SIZES,
    "--keep": ["", "0", "-1", "7w", "40000d"],
    "--lease": ["", "soon", "0.1"],
    "--key": [""],
    "--authorized-keys": [""],
}


@pytest.mark.parametrize("flag", BAD_VALUES)
def test_a_bad_value_is_refused_with_what_was_expected(flag):
    for value in BAD_VALUES[flag][::4 if SANITIZED else 1]:
        assert f'{flag}: found "{value}", expected ' in refusal_of(*FREE_PORT, flag, value)
    assert "requires an argument" in refusal_of(*FREE_PORT, flag)


def test_every_flag_in_the_help_that_takes_a_value_is_tried_with_bad_ones():
    done = run_daemon("--help")
    assert (done.returncode, done.stderr) == (0, "")
    listed = set(re.findall(r"^ +(--[a-z-]+) [A-Z]", done.stdout, re.MULTILINE))
    # test_endpoints.py and test_store_shared.py have these three.
    assert listed == {*BAD_VALUES, "--bind", "--connect", "--store"}


@pytest.mark.parametrize("flags, words", [
    (["--wrokers", "2"], "see puzzled --help"),
    (["--max", "2"], "ambiguous"),
    (["--insecure=yes"], "see puzzled --help"),
    (["plugins"], 'found "plugins", expected a flag'),
    (["--key", "server.key"], "go together"),
    (["--authorized-keys", "keys"], "go together"),
    (["--timeout", "11", "--max-timeout", "10"], "longer than --max-timeout"),
])
def test_flags_that_make_no_sense_are_refused(flags, words):
    assert words in refusal_of(*FREE_PORT, *flags)


def limits_of(daemon):
    limits = daemon.connect().call(ping={}).ping.limits
    return (limits.max_request_bytes, limits.max_answer_bytes, limits.max_queue_bytes,
            limits.worker_memory_bytes, limits.default_timeout_ms, limits.max_timeout_ms,
            limits.max_workers)


def test_ping_gives_the_version_and_the_default_limits(daemon, dealer):
    assert run_daemon("--version").stdout == f"puzzled {dealer.call(ping={}).ping.version}\n"
    assert limits_of(daemon) == (128 * MIB, 256 * MIB, 1024 * MIB, 2048 * MIB, 30_000, 3_600_000,
                                 len(os.sched_getaffinity(0)))


def test_limits_take_units_and_the_default_timeout_follows_a_shorter_maximum(start_daemon):
    daemon = start_daemon("--max-request", "4096", "--max-answer=1.5m", "--max-queue", "64MiB",
                          "--worker-memory", "1G", "--max-timeout", "2500ms", "--workers", 7)
    assert limits_of(daemon) == (4096, 1.5 * MIB, 64 * MIB, 1024 * MIB, 2500, 2500, 7)


def test_the_smallest_limits_still_serve(start_daemon):
    sizes = "--max-request", "1K", "--max-answer", "1K", "--max-queue", "1K"
    assert_serves(start_daemon(*WITH_FAULTY, *sizes, "--worker-idle", "1ms").connect())


def test_idle_workers_exit_and_come_back_on_demand(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--worker-idle", 0.05)
    wait_for(lambda: not daemon.workers() and "fini ran" in daemon.log(), "the workers to leave")
    assert_serves(daemon.connect())


def test_the_log_level_leaves_out_what_is_below_it(tmp_path):
    (tmp_path / "s").touch()
    flags = *FREE_PORT, "--bind", f"ipc://{tmp_path}/s", "--log-level"
    for level, shown in ("info", ["info", "error"]), ("error", ["error"]):
        assert re.findall(r"Z (\w+): ", refusal_of(*flags, level, code=1)) == shown
