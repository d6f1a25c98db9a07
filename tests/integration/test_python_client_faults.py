"""The Python package when daemons refuse, vanish or stay silent, beyond the common scenarios."""

import asyncio
import concurrent.futures
import contextlib
import os
import resource
import shutil
import socket

import pytest

from harness import PATIENCE, pb, puzzlectl, wait_for
from python_clients import wait_until_connected

import puzzled

pytest_plugins = ["python_clients"]


def test_a_late_answer_to_an_earlier_attempt_counts(scripted):
    scripted.plugins = []
    with puzzled.Client(scripted.endpoint, grace=0.01, attempts=1000,
                        connect_timeout=PATIENCE) as client:
        client.submit("any", "this keeps the connection open")
        job = client.submit("any", "x", timeout=0.0123)
        scripted.expect()
        first = scripted.expect()
        assert scripted.expect() == first and first.solve.timeout_ms == 13
        scripted.answer(first, result=dict(data=b"late"))
        assert job.result().text == "late" and job.result().attempts > 1


def test_an_answer_that_lay_unread_past_its_deadline_is_not_lost(scripted, monkeypatch):
    async def main():
        async with puzzled.AsyncClient(scripted.endpoint, attempts=1) as client:
            job = await client.submit("any", "x")
            scripted.answer(await asyncio.to_thread(scripted.expect), result=dict(data=b"x"))
            # The event loop is busy elsewhere until the answer has come, and the time is up.
            wait_for(client._core.endpoints[0].connection._is_readable)
            monkeypatch.setattr(puzzled._core, "time", FarFuture)
            client._step()
            assert (await job.result()).text == "x"

    asyncio.run(main())


class FarFuture:
    monotonic = staticmethod(lambda: 1e12)


def test_a_call_is_not_held_to_the_timeout_of_jobs(scripted):
    scripted.greeting["limits"]["default_timeout_ms"] = 1
    scripted.plugins = []
    with puzzled.Client(scripted.endpoint, attempts=1, grace=0.01) as client:
        with concurrent.futures.ThreadPoolExecutor() as threads:
            call = threads.submit(client.reload)
            request = scripted.expect()
            with pytest.raises(puzzled.Lost):
                client.solve("any", "x")
            scripted.answer(request, reload=dict(listing=dict(plugins=[{}])))
            assert call.result(PATIENCE).listing.plugins


def test_news_that_nobody_comes_for_is_bounded(scripted):
    with puzzled.Client(scripted.endpoint) as client:
        notes, answers, log = [], [], []
        job = client.submit("any", "x", on_progress=lambda progress: notes.append(progress.note),
                            on_answer=lambda best: answers.append(best.steps), on_log=log.append)
        marker = client.submit("any", "marker")
        request, other = scripted.expect(), scripted.expect()
        for number in range(1, 301):
            scripted.answer(request, pb.STATUS_IN_PROGRESS, progress=dict(note=str(number)),
                            best=dict(steps=number), log=b"x", log_end=number)
        scripted.answer(other)
        wait_for(lambda: marker._task.outcome)
        assert not job.done() and (notes, answers) == (["300"], [300])
        assert "".join(log) == "\n[44 bytes of the log were missed]\n" + "x" * 256


def test_a_character_that_is_split_between_pieces_of_the_log_is_whole(scripted):
    with puzzled.Client(scripted.endpoint) as client:
        job = client.submit("any", "x", on_log=(log := []).append)
        request = scripted.expect()
        scripted.answer(request, pb.STATUS_IN_PROGRESS, log=b"a\xc3", log_end=2)
        scripted.answer(request, log=b"a\xc3\xa9\xff", log_end=4)
        assert job.result().log == "".join(log) == "aé\ufffd"


def test_a_frame_that_no_daemon_would_send_ends_the_connection():
    greeting = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
    ready = b"\x05READY\x0bSocket-Type\0\0\0\x06ROUTER"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with puzzled.Client("tcp://%s:%d" % listener.getsockname()), listener.accept()[0] as peer:
            peer.settimeout(PATIENCE)
            peer.sendall(greeting + bytes([4, len(ready)]) + ready)
            peer.sendall(b"\2" + (3 << 30).to_bytes(8, "big"))  # the header of a 3 GiB frame
            while peer.recv(4096):
                continue


@contextlib.contextmanager
def descriptors_left(count):
    limits, taken = resource.getrlimit(resource.RLIMIT_NOFILE), []
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 8, limits[1]))
    try:
        with contextlib.suppress(OSError):
            while True:
                taken.append(os.open(os.devnull, os.O_RDONLY))
        for _ in range(count):
            os.close(taken.pop())
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        for each in taken:
            os.close(each)


@pytest.mark.filterwarnings("error")  # a socket that is dropped unclosed warns
def test_a_client_outlasts_a_shortage_of_descriptors(connect, start_daemon, tmp_path):
    """A connection needs one for its socket, and one for each end of that socket's monitor."""
    client = connect(endpoint := f"ipc://{tmp_path}/s", connect_timeout=0.01)
    with pytest.raises(puzzled.Unreachable):
        client.ping()

    def lacks_one(count):
        """libzmq closes the last attempt's descriptors in its own time, and so may add to them."""
        with descriptors_left(count), pytest.raises(puzzled.Unreachable) as failure:
            client.ping()
        return "open files" in str(failure.value)

    for count in range(3):
        wait_for(lambda: lacks_one(count))
    start_daemon("--bind", endpoint)
    wait_until_connected(client)


def test_busy_from_the_clients_own_backlog_uses_up_no_attempt(connect, start_daemon, faulty):
    daemon = start_daemon(*faulty, "--workers", 1, "--max-queue", 2**20)
    client = connect(daemon.endpoint, attempts=2)
    endless = client.submit("faulty", "patient")
    big = client.submit("faulty", "echo " + "x" * 300_000)
    wait_for(lambda: any(count.status == pb.STATUS_BUSY and count.count > 2
                         for plugin in client.stats().plugins for count in plugin.jobs))
    endless.cancel()
    assert len(big.result().data) == 300_000
    assert big.result().attempts > 3


def test_a_job_waits_for_a_daemon_to_start(connect, start_daemon, tmp_path):
    endpoint = f"ipc://{tmp_path}/s"
    with pytest.raises(puzzled.Unreachable, match="no daemon is listening on ipc://"):
        connect(endpoint, connect_timeout=0.01).ping()
    job = connect(endpoint, connect_timeout=PATIENCE).submit("lightsoff", "1")
    start_daemon("--bind", endpoint)
    assert job.result().steps == 1


def test_a_job_outlives_its_daemon(connect, start_daemon, faulty, tmp_path):
    flags = (*faulty, "--bind", f"ipc://{tmp_path}/s")
    first = start_daemon(*flags)
    client = connect(first.endpoint)
    job = client.submit("faulty", f"await {tmp_path}/gate")
    wait_for(lambda: any(plugin.running_jobs for plugin in client.stats().plugins))
    first.kill()
    start_daemon(*flags)
    (tmp_path / "gate").touch()
    assert job.result().attempts == 2


@pytest.fixture
def locked(start_daemon, tmp_path):
    """A daemon that lets `friend` in. The keys are in tmp_path."""
    for name in ("server", "friend", "stranger"):
        assert puzzlectl("keygen", name, cwd=tmp_path).returncode == 0
    (tmp_path / "authorized").mkdir()
    shutil.copy(tmp_path / "friend.key", tmp_path / "authorized")
    return start_daemon("--key", tmp_path / "server.key",
                        "--authorized-keys", tmp_path / "authorized")


def test_an_authorized_key_works_until_it_is_removed(connect, locked, tmp_path):
    client = connect(locked.endpoint, key_file=tmp_path / "friend.key",
                     server_key_file=tmp_path / "server.key")
    assert client.solve("lightsoff", "1").steps == 1
    (tmp_path / "authorized" / "friend.key").unlink()
    with pytest.raises(puzzled.Unauthorized):
        wait_for(lambda: not client.solve("lightsoff", "1"))


def test_keys_on_one_side_only_are_unauthorized(connect, locked, server, tmp_path):
    with pytest.raises(puzzled.Unauthorized, match="needs key_file"):
        connect(locked.endpoint).ping()
    with pytest.raises(puzzled.Unauthorized, match="the daemon uses none"):
        connect(server.endpoint, key_file=tmp_path / "friend.key",
                server_key_file=tmp_path / "server.key").ping()


def test_a_bad_key_file_is_named(tmp_path):
    assert puzzlectl("keygen", "good", cwd=tmp_path).returncode == 0
    good, public, damaged = tmp_path / "good.key", tmp_path / "public", tmp_path / "damaged"
    shutil.copy(good, public)
    damaged.write_text('curve\n    public-key = "short"\n')
    for own, server_key, message in [(good, None, "both"), (public, good, "public holds no secret"),
                                     (good, damaged, "damaged holds a damaged key")]:
        with pytest.raises(ValueError, match=message):
            puzzled.Client("ipc://none", key_file=own, server_key_file=server_key)
