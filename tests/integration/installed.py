"""The build, installed as a user would have it.

A test file gets the fixture `prefix` with: pytest_plugins = ["installed"]
Its assertions carry their own messages, so it may be imported too: PYTEST_DONT_REWRITE
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, PATIENCE


def run(*command, timeout=5 * PATIENCE, **popen):
    """Runs a command that must succeed, and returns its output.

    Whatever it leaves running in the background ends with it.
    """
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=errors,
            start_new_session=True, **popen)
        try:
            status = process.wait(timeout)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        errors.seek(0)
        assert status == 0, f"{command} gave {status}:\n{output.read()}\n{errors.read()}"
        return output.read()


class Prefix:
    """An installation at `path`, and in `env` an environment in which tools find it."""

    def __init__(self, path):
        self.path = path
        search_paths = {
            "PATH": [path / "bin", Path(sys.executable).parent, os.environ["PATH"]],
            "PKG_CONFIG_PATH": path.glob("**/pkgconfig"),
            "CMAKE_PREFIX_PATH": [path],
            "LD_LIBRARY_PATH": [path / "lib"],
            "PYTHONPATH": [BUILD / "python"],
        }
        self.env = dict(os.environ)
        for name, folders in search_paths.items():
            self.env[name] = os.pathsep.join(map(str, folders))

    def shell(self, script, cwd, **variables):
        """Runs a bash script that must succeed, and returns its output."""
        return run("bash", "-e", "-o", "pipefail", "-c", script, cwd=cwd, env=self.env | variables)


def install(path):
    run("cmake", "--install", BUILD, "--prefix", path)
    return path


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Tests share it, so they must not change it."""
    return Prefix(install(tmp_path_factory.mktemp("prefix")))
