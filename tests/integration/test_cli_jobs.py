"""puzzlectl's flags for scheduling, and its commands jobs and kill."""

import contextlib
import json
import re
import signal
import subprocess

import pytest

from faults import LONG_MS, WITH_FAULTY, copy_faulty, next_final, status
from harness import BUILD, PATIENCE, wait_for

DAEMON_FLAGS = (*WITH_FAULTY, "--workers", 1)
HOSTILE = 'a"\x1b[2J\n{}'


def start(dealer, command="patient", **fields):
    return dealer.send(solve=dict(plugin="faulty", puzzle=command.encode(), timeout_ms=LONG_MS),
                       **fields)


def listed(daemon, *flags):
    return json.loads(daemon.ctl("jobs", "--json", *flags).stdout)


def wait_for_progress(daemon):
    return wait_for(lambda: next((job for job in listed(daemon)["jobs"] if job["progress"]), None))


@contextlib.contextmanager
def started(*arguments, stdin):
    with subprocess.Popen([BUILD / "bin/puzzlectl", *arguments], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write(stdin)
            process.stdin.close()
            yield process
        finally:
            process.kill()


def test_an_operator_finds_a_job_and_ends_it(daemon):
    with started("--endpoint", daemon.endpoint, "solve", "faulty", "--timeout", "600", "--tag",
                 HOSTILE, "--priority", "low", stdin="anytime") as owner:
        job = wait_for_progress(daemon)
        assert [job[key] for key in ("plugin", "state", "tag", "priority")] == [
            "faulty", "running", HOSTILE, "low"]
        assert job["age_ms"] >= job["run_ms"] and job["progress"]["note"].startswith("round")
        heading, row = daemon.ctl("jobs").stdout.decode().splitlines()
        assert re.fullmatch(rf'{job["number"]} +faulty +running +low +\S+s +\S+s +{job["client"]} +'
                            r'a"\\x1b\[2J\\x0a{} +- +\S+ +\d+%, round \d+', row)
        assert heading.index("TAG") == row.index('a"')

        done = daemon.ctl("kill", "--client", job["client"])
        assert (done.returncode, done.stdout) == (0, b"killed 1 job\n")
        assert owner.stdout.read() == "best so far\n" and "cancelled" in owner.stderr.read()
    assert daemon.ctl("kill", job["number"]).returncode == 1
    assert listed(daemon) == dict(status="ok", message="", jobs=[], total=0)


def test_jobs_are_selected_by_number_and_by_tag(daemon, dealer):
    jobs = [start(dealer, tag=tag) for tag in "aabc"]
    dealer.call(ping={})
    assert len(listed(daemon, "--tag", "a")["jobs"]) == 2
    assert b"1 of 4 jobs" in daemon.ctl("jobs", "--limit", 1).stderr
    number = listed(daemon, "--tag", "b")["jobs"][0]["number"]
    assert daemon.ctl("kill", number, "--tag", "c").returncode == 1
    assert daemon.ctl("kill", number).returncode == 0
    assert next_final(dealer).id == jobs[2]
    assert json.loads(daemon.ctl("kill", "--tag", "a", "--json").stdout)["count"] == 2
    assert {next_final(dealer).id for _ in range(2)} == set(jobs[:2])
    assert [job["tag"] for job in listed(daemon)["jobs"]] == ["c"]
    assert re.search(rb"killed jobs +[1-9]", daemon.ctl("stats").stdout)


@pytest.mark.parametrize("arguments", [[], [""], ["--tag", "", "--client", "x"]])
def test_a_kill_that_selects_nothing_is_refused(daemon, arguments):
    assert daemon.ctl("kill", *arguments).returncode == 2


def test_several_daemons_are_each_asked_but_never_by_number(start_daemon):
    daemons = [start_daemon(*WITH_FAULTY) for _ in range(2)]
    dealers = [each.connect() for each in daemons]
    for dealer in dealers:
        start(dealer, tag="mine")
        dealer.call(ping={})
    both = ("--endpoint", daemons[1].endpoint)
    assert [job["endpoint"] for job in listed(daemons[0], *both)["jobs"]] == [
        each.endpoint for each in daemons]
    refused = daemons[0].ctl("kill", 1, *both)
    assert refused.returncode == 2 and b"one --endpoint" in refused.stderr
    assert daemons[0].ctl("kill", "--tag", "mine", *both).stdout == b"killed 2 jobs\n"
    assert [status(next_final(dealer)) for dealer in dealers] == ["cancelled"] * 2


def test_a_run_timeout_is_named_as_the_stop_reason(daemon):
    done = daemon.ctl("solve", "faulty", "--run-timeout", 0.02, "--json", stdin=b"anytime")
    assert (done.returncode, json.loads(done.stdout)["stop_reason"]) == (0, "run_timeout")


def test_a_job_cut_short_by_a_shutdown_finishes_on_the_other_daemon(start_daemon, tmp_path):
    first = start_daemon(*WITH_FAULTY, "--grace", 0)
    other = f"ipc://{tmp_path}/other"
    second = start_daemon(*WITH_FAULTY, "--grace", 0, "--bind", other)
    with started("--endpoint", first.endpoint, "--endpoint", other, "solve", "faulty", "--json",
                 "--timeout", "600", stdin="anytime") as owner:
        wait_for(lambda: listed(first)["jobs"] or listed(second)["jobs"])
        pair = (first, second) if listed(first)["jobs"] else (second, first)
        wait_for_progress(pair[0])
        pair[0].process.send_signal(signal.SIGTERM)
        assert pair[0].process.wait(PATIENCE) == 0
        pair[1].ctl("kill", wait_for_progress(pair[1])["number"])
        assert owner.wait(PATIENCE) == 0
        assert json.loads(owner.stdout.read())["stop_reason"] == "cancel"


def test_a_plugins_manual_has_the_settings_in_force(start_daemon, tmp_path):
    folder = copy_faulty(tmp_path / "plugins")
    (folder / "faulty.conf").write_text("memory = 3G\ntimeout = 77\n[environment]\nKEY = secret\n")
    daemon = start_daemon("--plugins", folder, "--workers", 3)
    manual = daemon.ctl("plugins", "faulty").stdout.decode()
    for row in "memory +3 GiB", "timeout +77 s", "workers +3", "environment +KEY":
        assert re.search(rf"^  {row}$", manual, re.MULTILINE)
    assert f"{folder}/faulty.conf" in manual and "secret" not in manual
