"""What a plugin can and cannot do to its machine."""

import os
import re
import shutil
from pathlib import Path

import pytest

from faults import WITH_FAULTY, copy_faulty, status
from harness import BUILD
from needy import with_landlock

NOBODY = 65534
FORBIDDEN = ["socket", "signal", "trace", "exec", "fork"]
FILES = ["read {}/old", "write {}/new", "unlink {}/old"]
ALLOWED = ["thread", "read /etc/passwd", "read /proc/self/status", "read /dev/urandom"]


@pytest.fixture
def home(spare_folder):
    """A folder that any user may enter, with a copy of the daemon, and one that any may write."""
    folder = spare_folder
    for program in BUILD / "bin" / "puzzled", *BUILD.glob("lib*/puzzled/puzzled-*"):
        copy = folder / program.relative_to(BUILD)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, copy)
    copy_faulty(folder / "plugins")
    (folder / "files").mkdir()
    (folder / "files" / "old").touch()
    for each in folder, *folder.rglob("*"):
        each.chmod(0o755)
    (folder / "files").chmod(0o777)
    return folder


@pytest.fixture(params=["this user", "an ordinary user"])
def start(request, start_daemon, home):
    options = {}
    if request.param == "an ordinary user":
        if os.geteuid() != 0:
            pytest.skip("this user is one")
        options = dict(user=NOBODY, group=NOBODY, extra_groups=[])
    return lambda *flags: start_daemon("--plugins", home / "plugins", *flags,
                                       program=home / "bin" / "puzzled", cwd=home, **options)


def attempts(dealer, deeds, home):
    replies = [dealer.solve("faulty", "try " + deed.format(home / "files")) for deed in deeds]
    return {deed: reply.result.data.decode() or reply.message
            for deed, reply in zip(deeds, replies)}


def is_listed_as_confined(dealer):
    return dealer.call(list_plugins={}).list_plugins.plugins[0].confined


@with_landlock
def test_a_plugin_may_use_threads_and_the_systems_files_and_no_more(start, home):
    dealer = start("--unconfined", "another").connect()
    assert attempts(dealer, FORBIDDEN, home) == dict.fromkeys(FORBIDDEN, "EPERM")
    assert attempts(dealer, FILES, home) == dict.fromkeys(FILES, "EACCES")
    assert attempts(dealer, ALLOWED, home) == dict.fromkeys(ALLOWED, "allowed")
    assert os.listdir(home / "files") == ["old"] and is_listed_as_confined(dealer)


def test_unconfined_lifts_the_sandbox_and_keeps_the_rest(start, home):
    dealer = start("--unconfined", "faulty").connect()
    deeds = ALLOWED + FORBIDDEN + FILES
    assert attempts(dealer, deeds, home) == dict.fromkeys(deeds, "allowed")
    assert os.listdir(home / "files") == ["new"] and not is_listed_as_confined(dealer)
    assert status(dealer.solve("faulty", "spin", timeout_ms=50)) == "timeout"


def test_the_sandbox_is_in_place_before_a_plugins_constructor_runs(start_daemon):
    dealer = start_daemon(*WITH_FAULTY).connect()
    assert dealer.solve("faulty", "try constructor").result.data == b"EPERM"
    dealer = start_daemon(*WITH_FAULTY, "--unconfined", "faulty").connect()
    assert dealer.solve("faulty", "try constructor").result.data == b"allowed"


@pytest.mark.parametrize("flags", [(), ("--unconfined", "faulty")], ids=["confined", "unconfined"])
def test_a_worker_inherits_only_the_descriptors_that_it_needs(start_daemon, tmp_path, flags):
    with open(tmp_path / "inherited", "w") as inherited:
        daemon = start_daemon(*WITH_FAULTY, *flags, "--metrics", "127.0.0.1:0",
                              pass_fds=[inherited.fileno()])
    dealer = daemon.connect()
    dealer.solve("faulty", "abort")  # so that the next worker starts while a client is connected
    pid = int(dealer.solve("faulty", "pid").result.data)
    held = {int(fd.name): os.readlink(fd) for fd in os.scandir(f"/proc/{pid}/fd")}
    kinds = [re.match(r"/dev/null|/memfd|\w*", held[fd]).group() for fd in sorted(held)]
    assert kinds == ["/dev/null", "pipe", "pipe", "socket", "/memfd", "socket"], held
    assert held[3].strip("socket:[]") in Path("/proc/net/unix").read_text().split()
    assert "libzmq" not in Path(f"/proc/{pid}/maps").read_text()
