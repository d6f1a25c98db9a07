"""Without keys, a local client is its Unix user."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from faults import WITH_FAULTY, list_jobs
from harness import BUILD, PATIENCE, wait_for

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")

ALICE, BOB, SERVICE = 61001, 61002, 61003


def as_user(user):
    return dict(user=user, group=user, extra_groups=[], cwd="/")


@pytest.fixture(scope="module")
def prefix():
    """A copy of the build that any user can run."""
    with tempfile.TemporaryDirectory() as name:
        for part in "bin", "lib/puzzled":
            shutil.copytree(BUILD / part, Path(name, part))
        shutil.copytree(WITH_FAULTY[1], Path(name, "plugins"))
        subprocess.run(["chmod", "-R", "a+rX", name], check=True)
        yield Path(name)


class Service:
    def __init__(self, start_daemon, prefix, transport, has_state):
        self.prefix = prefix
        own = Path(tempfile.mkdtemp(dir=prefix))
        os.chown(own, SERVICE, SERVICE)
        own.chmod(0o755)
        where = {"ipc": [f"ipc://{own}/socket", "--ipc-mode", "666"],
                 "tcp": ["tcp://127.0.0.1:*"], "tcp6": ["tcp://[::1]:*"]}[transport]
        self.daemon = start_daemon(
            "--plugins", prefix / "plugins", "--grace", 0, "--bind", *where,
            *["--state", own / "state"] * has_state, program=prefix / "bin" / "puzzled",
            **as_user(SERVICE))

    def command(self, *args):
        return [self.prefix / "bin" / "puzzlectl", "--endpoint", self.daemon.endpoint, *args]

    def ctl(self, user, *args, stdin=""):
        return subprocess.run(self.command(*args), input=stdin, capture_output=True, text=True,
                              timeout=PATIENCE, **as_user(user))

    def jobs(self, user):
        return json.loads(self.ctl(user, "jobs", "--json").stdout)["jobs"]


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("transport, has_state", [
    ("tcp", False), ("tcp", True), ("ipc", False), ("ipc", True),
    pytest.param("tcp6", False, marks=pytest.mark.skipif(not has_ipv6(), reason="no IPv6 here")),
])
def test_a_user_lists_and_kills_only_its_own_jobs(start_daemon, prefix, transport, has_state):
    service = Service(start_daemon, prefix, transport, has_state)
    with subprocess.Popen(service.command("solve", "faulty", "--tag", "mine", "--timeout", "100"),
                          stdin=subprocess.PIPE, **as_user(ALICE)) as solving:
        try:
            solving.stdin.write(b"patient")
            solving.stdin.close()
            [job] = wait_for(lambda: service.jobs(ALICE), "her job")
            assert service.jobs(BOB) == []
            for which in [str(job["number"])], ["--tag", "mine"], ["--client", job["client"]]:
                assert service.ctl(BOB, "kill", *which).returncode != 0
            assert len(service.jobs(0)) == len(service.jobs(SERVICE)) == 1
            assert service.ctl(ALICE, "kill", "--tag", "mine").returncode == 0
            assert solving.wait(PATIENCE) != 0
        finally:
            solving.kill()


def test_a_stored_job_is_its_users_and_whoever_is_given_its_ticket(start_daemon, prefix):
    service = Service(start_daemon, prefix, "tcp", True)
    tickets = [service.ctl(ALICE, "solve", "faulty", "--detach", "--tag", "mine",
                           stdin=puzzle).stdout.strip() for puzzle in ("echo hello", "patient")]
    assert "hello" in service.ctl(BOB, "fetch", tickets[0], "--wait").stdout
    wait_for(lambda: [job["state"] for job in service.jobs(ALICE)] == ["running"], "it to run")
    assert service.jobs(BOB) == []
    assert service.ctl(BOB, "kill", "--tag", "mine").returncode != 0
    assert service.ctl(BOB, "kill", tickets[1]).returncode == 0
    wait_for(lambda: not list_jobs(service.daemon.connect()), "it to end")
