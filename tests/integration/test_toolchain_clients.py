"""The Node and Java clients in examples/, which know nothing but the .proto file."""

import os
import shutil
import signal
import subprocess

import pytest

from faults import WITH_FAULTY
from harness import PATIENCE, ROOT, puzzlectl

BOARD, PRESSES = "000\n110\n010\n", "100\n110\n011\n"


@pytest.fixture(scope="module", params=["node", "java"])
def program(request, tmp_path_factory):
    """The example's script in a copy of the tree, where its first run builds it."""
    tree = tmp_path_factory.mktemp("tree")
    (tree / "proto").symlink_to(ROOT / "proto")
    copy = shutil.copytree(ROOT / "examples" / request.param, tree / "examples" / request.param,
                           ignore=shutil.ignore_patterns("build", "node_modules"))
    return copy / "run.sh"


@pytest.fixture(params=["plain", "keys"])
def start(request, program, start_daemon, tmp_path):
    """start(puzzle, plugin, *options) gives a client that has its puzzle."""
    flags, variables = [], {}
    if request.param == "keys":
        for name in ("server", "friend"):
            assert puzzlectl("keygen", name, cwd=tmp_path).returncode == 0
        (tmp_path / "authorized").mkdir()
        shutil.copy(tmp_path / "friend.key", tmp_path / "authorized")
        flags = "--key", tmp_path / "server.key", "--authorized-keys", tmp_path / "authorized"
        variables = dict(KEY_FILE=tmp_path / "friend.key", SERVER_KEY_FILE=tmp_path / "server.key")
    daemon = start_daemon(*WITH_FAULTY, *flags)
    started = []

    def start(puzzle, *arguments):
        (tmp_path / "puzzle").write_text(puzzle)
        with (tmp_path / "puzzle").open() as stdin:
            started.append(subprocess.Popen(
                [program, daemon.endpoint, *arguments], stdin=stdin, stdout=subprocess.PIPE,
                stderr=subprocess.PIPE, text=True, env=os.environ | variables,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(process):
    output, errors = process.communicate(timeout=5 * PATIENCE)
    return process.returncode, output, errors


def test_it_solves_fails_shows_progress_and_cancels(start):
    status, output, errors = finish(start(BOARD, "lightsoff"))
    assert (status, output) == (0, PRESSES), errors

    status, output, errors = finish(start(BOARD, "lightsoff", "goal=none"))
    assert (status, output) == (1, "") and errors.startswith("STATUS_INVALID_INPUT: ")

    client = start("patient", "faulty")
    assert client.stderr.readline().startswith("progress: ")
    client.send_signal(signal.SIGINT)
    status, output, errors = finish(client)
    assert status == 1 and "STATUS_CANCELLED" in errors
