"""Where the daemon will listen, and how it takes an ipc path."""

import os
import socket
import stat
import uuid

import pytest

from faults import WITH_FAULTY, assert_serves, refusal_of
from harness import Dealer


@pytest.fixture
def path(tmp_path_factory):
    """For a socket, and so short."""
    return tmp_path_factory.mktemp("ipc") / "s"


@pytest.fixture
def blocked(path):
    """Flags that end a daemon before it gets to any endpoint after them, so that a broken guard
    fails its test without opening anything."""
    path.touch()
    return "--bind", f"ipc://{path}"


def abstract_endpoint():
    """It has no file, and so no owner and no mode."""
    return f"ipc://@puzzled-test-{uuid.uuid4()}"


@pytest.mark.parametrize("flag, endpoint", [
    ("--bind", "tcp://*:*"), ("--bind", "tcp://0.0.0.0:*"), ("--bind", "tcp://[::]:*"),
    ("--bind", "tcp://127.0.0.1:0;0.0.0.0:*"), ("--bind", None), ("--connect", None),
])
def test_an_endpoint_that_is_open_to_strangers_is_refused(blocked, flag, endpoint):
    endpoint = endpoint or abstract_endpoint()
    refusal = refusal_of(*blocked, flag, endpoint)
    assert f"{endpoint} is open to strangers" in refusal
    assert "--authorized-keys" in refusal and "--insecure" in refusal


def test_insecure_allows_it(start_daemon):
    assert_serves(start_daemon(*WITH_FAULTY, "--insecure", "--bind", abstract_endpoint()).connect())


@pytest.mark.parametrize("endpoint", [
    "", "7117", "127.0.0.1:*", "tcp://127.0.0.1", "tcp://127.0.0.1:", "tcp://127.0.0.1:70000",
    "tcp://127.0.0.1:80x", "tcp://127.0.0.1:-1", "inproc://x", "udp://127.0.0.1:*", "ipc://",
    "ipc://*",
])
def test_what_is_no_endpoint_is_refused(blocked, endpoint):
    assert "write tcp://HOST:PORT or ipc://PATH" in refusal_of(*blocked, "--bind", endpoint)


def test_one_daemon_serves_several_endpoints(start_daemon, path):
    daemon = start_daemon(*WITH_FAULTY, "--bind", "tcp://localhost:*", "--bind", f"ipc://{path}")
    assert len(daemon.endpoints) == 2
    for endpoint in daemon.endpoints:
        daemon.dealers.append(Dealer(endpoint))
        assert_serves(daemon.dealers[-1])


def test_a_port_in_use_is_refused_and_leaves_no_socket_file(start_daemon, path):
    taken = start_daemon().endpoint
    refusal = refusal_of("--bind", f"ipc://{path}", "--bind", taken, code=1)
    assert f"cannot listen on {taken}: Address already in use" in refusal
    assert not path.exists()


@pytest.mark.parametrize("flags, mode", [((), 0o600), (("--ipc-mode", "660"), 0o660)])
@pytest.mark.parametrize("umask", [0, 0o077])
def test_an_ipc_socket_has_its_mode_whatever_the_umask(start_daemon, path, flags, mode, umask):
    daemon = start_daemon("--bind", f"ipc://{path}", *flags, umask=umask)
    assert path.stat().st_mode == stat.S_IFSOCK | mode
    daemon.close()
    assert not list(path.parent.iterdir())


def test_a_live_socket_is_not_replaced(start_daemon, path):
    first = start_daemon(*WITH_FAULTY, "--bind", f"ipc://{path}")
    assert "in use by another program" in refusal_of("--bind", f"ipc://{path}", code=1)
    assert_serves(first.connect())


@pytest.mark.parametrize("make", [
    lambda path: path.write_text("precious"), os.mkdir, os.mkfifo,
    lambda path: path.symlink_to("x"),
], ids=["file", "folder", "fifo", "link"])
def test_another_file_is_not_replaced(path, make):
    make(path)
    before = path.lstat()
    assert "exists and is not a socket" in refusal_of("--bind", f"ipc://{path}", code=1)
    assert path.lstat() == before


def test_a_stale_socket_is_replaced(start_daemon, path):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    assert_serves(start_daemon(*WITH_FAULTY, "--bind", f"ipc://{path}").connect())


def test_a_daemon_that_stops_leaves_its_successors_socket_alone(start_daemon, path):
    old = start_daemon("--bind", f"ipc://{path}")
    path.unlink()
    new = start_daemon(*WITH_FAULTY, "--bind", f"ipc://{path}")
    old.close()
    assert path.exists()
    assert_serves(new.connect())


def test_a_path_that_cannot_hold_a_socket_is_refused_with_the_cause(path):
    assert "longer than 107 bytes" in refusal_of("--bind", f"ipc://{path}{'x' * 107}")
    assert "No such file or directory" in refusal_of("--bind", f"ipc://{path}/s", code=1)
