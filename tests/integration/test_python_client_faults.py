"""The Python package when daemons refuse, vanish or stay silent."""

import contextlib
import shutil
import signal
import socketserver
import threading
import time

import pytest
import zmq

from faults import Watcher
from harness import pb, puzzlectl, wait_for

import puzzled

pytest_plugins = ["python_clients"]


class Relay:
    """A broker before a real daemon. `tamper` turns each reply to a job into a list of replies."""

    def __init__(self, endpoint, tamper):
        self.tamper = tamper
        self.jobs = []
        self.front = zmq.Context.instance().socket(zmq.ROUTER)
        self.back = zmq.Context.instance().socket(zmq.DEALER)
        self.endpoint = f"tcp://127.0.0.1:{self.front.bind_to_random_port('tcp://127.0.0.1')}"
        self.back.connect(endpoint)
        self.running = True
        self.thread = threading.Thread(target=self.run)
        self.thread.start()

    def run(self):
        while self.running:
            for socket in zmq.select([self.front, self.back], [], [], 0.01)[0]:
                *envelope, body = socket.recv_multipart()
                if socket is self.front:
                    self.back.send_multipart([*envelope, body])
                    if (request := pb.Request.FromString(body)).HasField("solve"):
                        self.jobs.append(request)
                    continue
                reply = pb.Reply.FromString(body)
                for each in [reply] if reply.HasField("ping") else self.tamper(reply):
                    self.front.send_multipart([*envelope, each.SerializeToString()])

    def close(self):
        self.running = False
        self.thread.join()
        self.front.close(0)
        self.back.close(0)


@pytest.fixture
def relay(server):
    with contextlib.ExitStack() as stack:
        yield lambda tamper: stack.enter_context(contextlib.closing(Relay(server.endpoint, tamper)))


def test_a_job_always_carries_a_timeout(connect, relay):
    broker = relay(lambda reply: [reply])
    client = connect(broker.endpoint)
    client.solve("faulty", "echo x")
    client.solve("faulty", "echo x", timeout=12.3456)
    assert [job.solve.timeout_ms for job in broker.jobs] == [30_000, 12_346]


def test_a_lost_job_is_sent_again_and_its_first_answer_counts_once(connect, relay):
    held = []

    def hold_the_first(reply):
        reply.status, reply.result.data = pb.STATUS_OK, b"reply %d" % len(held)
        held.append(reply)
        return held if len(held) > 1 else []

    client = connect(relay(hold_the_first).endpoint, grace=0.05)
    result = client.solve("faulty", "echo x", timeout=0.1)
    assert result.text == "reply 0" and result.attempts > 1
    assert client.solve("faulty", "echo x").text != "reply 0"


def test_silence_ends_as_lost_after_the_last_attempt(connect, relay):
    broker = relay(lambda reply: [])
    with pytest.raises(puzzled.Lost):
        connect(broker.endpoint, attempts=2, grace=0.05).solve("faulty", "echo x", timeout=0.1)
    wait_for(lambda: len(broker.jobs) == 2)


def test_an_unanswered_cancel_ends_the_job_without_another_attempt(connect, relay):
    broker = relay(lambda reply: [])
    job = connect(broker.endpoint, grace=0.05).submit("faulty", "echo x")
    wait_for(lambda: not job.done() and broker.jobs)
    job.cancel()
    with pytest.raises(puzzled.Cancelled):
        job.result()
    assert len(broker.jobs) == 1


@pytest.mark.parametrize("status, kind, sends", [
    (pb.STATUS_BUSY, puzzled.Busy, 3),
    (pb.STATUS_SHUTTING_DOWN, puzzled.ShuttingDown, 3),
    (pb.STATUS_INTERNAL, puzzled.Internal, 1),
    (99, puzzled.Error, 1),
])
def test_only_refusals_are_retried_and_only_so_often(connect, relay, status, kind, sends):
    broker = relay(lambda reply: [pb.Reply(id=reply.id, status=status, message="why")])
    with pytest.raises(puzzled.Error, match="why") as caught:
        connect(broker.endpoint, attempts=3).solve("faulty", "echo x")
    assert (type(caught.value), len(broker.jobs)) == (kind, sends)


def test_an_answer_that_lay_unread_past_its_deadline_is_not_lost(server):
    with puzzled.Client(server.endpoint, attempts=1, grace=0.01) as client:
        client.solve("faulty", "echo warm")
        job = client.submit("faulty", "echo x", timeout=3)
        time.sleep(3.1)  # the caller is busy elsewhere
        assert job.result().text == "x"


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


def test_with_one_attempt_a_job_is_never_sent_again(connect, start_daemon, faulty):
    daemon = start_daemon(*faulty, "--workers", 1, "--max-queue", 2**20)
    client = connect(daemon.endpoint, attempts=1)
    endless = client.submit("faulty", "patient")
    with pytest.raises(puzzled.Busy) as caught:
        client.solve("faulty", "echo " + "x" * 300_000)
    assert caught.value.attempts == 1
    endless.cancel()
    with pytest.raises(puzzled.Cancelled):
        endless.result()


def test_a_large_job_goes_to_the_daemon_that_takes_it(connect, start_daemon, faulty):
    daemons = start_daemon(*faulty, "--max-request", 2000), start_daemon(*faulty)
    client = connect([daemon.endpoint for daemon in daemons])
    watchers = [Watcher(daemon) for daemon in daemons]
    waiting = []

    def both_serve():
        waiting.append(client.submit("faulty", "patient"))
        client.ping()
        return all(watcher.plugin().running_jobs for watcher in watchers)

    wait_for(both_serve)
    for job in waiting:
        job.cancel()
        with pytest.raises(puzzled.Cancelled):
            job.result()
    assert len(client.solve("faulty", "echo " + "x" * 3000).data) == 3000


def test_a_call_is_not_held_to_the_timeout_of_jobs(start_daemon):
    hasty = start_daemon("--timeout", 0.01)
    with puzzled.Client(hasty.endpoint, attempts=1, grace=0.01) as client:
        client.ping(timeout=30)
        hasty.process.send_signal(signal.SIGSTOP)
        threading.Timer(0.2, hasty.process.send_signal, [signal.SIGCONT]).start()
        assert client.reload().listing.plugins


def test_no_daemon_is_unreachable_until_one_starts(connect, start_daemon, tmp_path):
    endpoint = f"ipc://{tmp_path}/s"
    client = connect(endpoint, connect_timeout=0.2)
    with pytest.raises(puzzled.Unreachable, match="no daemon is listening on ipc://"):
        client.ping()
    job = client.submit("lightsoff", "1")
    start_daemon("--bind", endpoint)
    assert job.result().steps == 1


def test_a_listener_that_never_answers_is_unreachable(connect):
    with zmq.Context.instance().socket(zmq.ROUTER) as mute:
        endpoint = f"tcp://127.0.0.1:{mute.bind_to_random_port('tcp://127.0.0.1')}"
        with pytest.raises(puzzled.Unreachable, match="no answer"):
            connect(endpoint, connect_timeout=0.02).ping()


def test_a_job_outlives_its_daemon(connect, start_daemon, faulty, tmp_path):
    flags = (*faulty, "--bind", f"ipc://{tmp_path}/s")
    first = start_daemon(*flags)
    client = connect(first.endpoint)
    client.ping()
    first.process.send_signal(signal.SIGSTOP)
    job = client.submit("faulty", "echo x")
    assert not job.done()
    first.kill()
    start_daemon(*flags)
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


@pytest.mark.parametrize("own, server_key", [("stranger", "server"), ("friend", "stranger")])
def test_a_wrong_key_is_unauthorized(connect, locked, tmp_path, own, server_key):
    client = connect(locked.endpoint, key_file=tmp_path / f"{own}.key_secret",
                     server_key_file=tmp_path / f"{server_key}.key", connect_timeout=0.2)
    with pytest.raises(puzzled.Unauthorized, match="authentication failed"):
        client.ping()


def test_keys_on_one_side_only_are_unauthorized(connect, locked, server, tmp_path):
    with pytest.raises(puzzled.Unauthorized, match="needs key_file"):
        connect(locked.endpoint, connect_timeout=0.2).ping()
    with pytest.raises(puzzled.Unauthorized, match="the daemon uses none"):
        connect(server.endpoint, key_file=tmp_path / "friend.key",
                server_key_file=tmp_path / "server.key", connect_timeout=0.2).ping()


def test_a_listener_that_hangs_up_is_not_blamed_on_the_keys(connect, tmp_path):
    assert puzzlectl("keygen", "any", cwd=tmp_path).returncode == 0
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as balancer:
        threading.Thread(target=balancer.serve_forever, args=[0.01]).start()
        try:
            client = connect("tcp://%s:%d" % balancer.server_address, key_file=tmp_path / "any.key",
                             server_key_file=tmp_path / "any.key", connect_timeout=0.2)
            with pytest.raises(puzzled.Unreachable):
                client.ping()
        finally:
            balancer.shutdown()


def test_a_bad_key_file_is_named(tmp_path):
    assert puzzlectl("keygen", "good", cwd=tmp_path).returncode == 0
    good, public, damaged = tmp_path / "good.key", tmp_path / "public", tmp_path / "damaged"
    shutil.copy(good, public)
    damaged.write_text('curve\n    public-key = "short"\n')
    for own, server_key, message in [(good, None, "both"), (public, good, "public holds no secret"),
                                     (good, damaged, "damaged holds a damaged key")]:
        with pytest.raises(ValueError, match=message):
            puzzled.Client("ipc://none", key_file=own, server_key_file=server_key)
