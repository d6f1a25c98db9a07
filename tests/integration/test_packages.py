"""Each way of installing the project gives something that works outside the checkout."""

import re
import shutil
import sys
import zipfile

import pytest

from harness import BUILD, ROOT, SANITIZED
from installed import Prefix, install, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="nobody packages a build with sanitizers")

BOARD = "1\n3\n000\n110\n010\n"
PRESSES = "5\n1 1\n2 1\n2 2\n3 2\n3 3\n"

C_PROGRAM = r"""
#include <puzzled/client.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    puzzled_client *client = puzzled_client_new(NULL, NULL, 0);
    fputs(puzzled_client_solve(client, "lightsoff", argv[1], strlen(argv[1]))->data, stdout);
}
"""


@pytest.fixture
def assert_works(start_daemon, tmp_path):
    """assert_works(path) runs the programs of a prefix, with nothing in their environment."""

    def check(path):
        daemon = start_daemon(program=path / "bin" / "puzzled", env={}, cwd=tmp_path)
        plugins = daemon.connect().call(list_plugins={}).list_plugins.plugins
        assert [plugin.file for plugin in plugins] == [
            f"{path}/lib/puzzled/plugins/{name}.so" for name in ("jetpack", "lightsoff")]
        assert f"=> {path}/" in run("ldd", path / "bin" / "puzzlectl", env={})

        def solve(plugin, puzzle, *flags):
            (tmp_path / "puzzle").write_text(puzzle)
            return run(path / "bin" / "puzzlectl", "solve", plugin, "puzzle", *flags,
                       env={}, cwd=tmp_path)

        assert solve("lightsoff", BOARD, "--endpoint", daemon.endpoint) == PRESSES
        assert solve("jetpack", "3\n" + "...\n" * 9 + "..X\n", "--local") == "1\n1 1\n"

        (tmp_path / "solve.c").write_text(C_PROGRAM)
        script = 'cc solve.c $(pkg-config --cflags --libs puzzled-client) && ./a.out "$BOARD"'
        output = Prefix(path).shell(script, tmp_path, PUZZLED_ENDPOINT=daemon.endpoint, BOARD=BOARD)
        assert output == PRESSES

    return check


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The source as it is now, committed or not, in a git repository of its own."""
    path = tmp_path_factory.mktemp("repository")
    run("git", "init", "-q", path)
    git = ("git", "--git-dir", path / ".git", "--work-tree", ROOT)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false",
        "commit", "-qm", "All", cwd=ROOT)
    return path.as_uri()


@pytest.fixture
def clone(repository, tmp_path):
    run("git", "clone", "-q", repository, tmp_path / "clone")
    return tmp_path / "clone"


def test_a_moved_prefix_works(assert_works, tmp_path):
    assert_works(install(tmp_path / "first").rename(tmp_path / "moved"))


def test_the_debian_package_works_and_depends_on_every_library_it_needs(assert_works, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    package, = tmp_path.glob("puzzled_*.deb")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_works(tmp_path / "root" / "usr")

    needed = set()
    for file in (tmp_path / "root").rglob("*"):
        if file.is_file() and file.read_bytes().startswith(b"\x7fELF"):
            needed.update(re.findall(r"NEEDED +(?!libpuzzled)(\S+)", run("objdump", "-p", file)))
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "--field", package, "Depends"))
    provided = {line.rpartition("/")[2] for line in run("dpkg-query", "-L", *depends).split()}
    assert "libzmq.so.5" in needed and needed <= provided


@pytest.mark.long
def test_the_demo_works_in_a_fresh_clone(clone, assert_works, tmp_path):
    assert PRESSES in run(clone / "scripts" / "demo", cwd=tmp_path)
    run("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    assert_works(tmp_path / "prefix")


@pytest.fixture
def assert_installs(daemon, tmp_path):
    """assert_installs(what) has pip install it in a new environment, and solves a board there."""

    def check(requirement):
        run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip",
            tmp_path / "venv")
        python = tmp_path / "venv" / "bin" / "python"
        run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", requirement)
        program = ("import puzzled, sys; assert puzzled.__file__.startswith(sys.prefix); "
                   "print(puzzled.Client(sys.argv[1]).solve('lightsoff', sys.argv[2]).text)")
        assert run(python, "-I", "-c", program, daemon.endpoint, BOARD) == PRESSES + "\n"

    return check


def test_the_python_package_works_from_its_wheel(clone, assert_installs, tmp_path):
    # This makes the wheel from a source archive, which must therefore be complete.
    run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, clone / "clients/python")
    shutil.rmtree(clone)
    wheel, = tmp_path.glob("puzzled-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"puzzled/py.typed", "puzzled/v1/puzzled_pb2.pyi"} <= set(archive.namelist())
    assert_installs(wheel)


def test_the_python_package_works_from_a_git_url(repository, assert_installs):
    assert_installs(f"git+{repository}#subdirectory=clients/python")
