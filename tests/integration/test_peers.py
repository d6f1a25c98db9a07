"""Peers that send what no client would, come in crowds, or die."""

import contextlib
import ctypes
import os
import resource
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

import pytest
import zmq

from faults import (
    LONG_MS, MIB, WITH_FAULTY, Watcher, assert_serves, cancel, curve, faulty_job, list_jobs,
    start_running, status,
)
from harness import BUILD, PATIENCE, SANITIZED, pb, wait_for


class RawPeer:
    """Speaks ZMTP by hand, since libzmq would not send a routing id past 255 bytes."""

    def __init__(self, endpoint, routing_id=b"", zmtp=3):
        if endpoint.startswith("ipc://"):
            self.socket, address = socket.socket(socket.AF_UNIX), endpoint.removeprefix("ipc://")
        else:
            self.socket, address = socket.socket(), ("127.0.0.1", int(endpoint.rpartition(":")[2]))
        self.socket.settimeout(PATIENCE)
        self.socket.connect(address)
        if zmtp == 2:
            self.socket.sendall(b"\xff" + bytes(8) + b"\x7f\x01\x05\0"
                                + bytes([len(routing_id)]) + routing_id)
            self.read(14)
            return
        self.socket.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0"))
        self.read(64)
        self.send(b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER\x08Identity"
                  + struct.pack(">I", len(routing_id)) + routing_id, is_command=True)
        self.receive()

    def close(self):
        self.socket.close()

    def read(self, size):
        data = b""
        while len(data) < size:
            data += (more := self.socket.recv(size - len(data)))
            assert more, "the daemon hung up"
        return data

    def send(self, frame, is_command=False):
        self.socket.sendall(struct.pack(">BQ", 2 | is_command << 2, len(frame)) + frame)

    def receive(self):
        is_long = self.read(1)[0] & 2
        return self.read(int.from_bytes(self.read(8 if is_long else 1), "big"))

    def call(self, request):
        self.send(request.SerializeToString())
        return pb.Reply.FromString(self.receive())


def test_a_routing_id_past_255_bytes_is_refused_and_harms_nobody(start_daemon):
    daemon = start_daemon(*WITH_FAULTY)
    for size, expected in (255, "ok"), (256, "bad_request"), (20_000, "bad_request"), (
            70_000, "bad_request"):
        with contextlib.closing(RawPeer(daemon.endpoint, b"i" * size)) as peer:
            reply = peer.call(pb.Request(id=7, solve=faulty_job("echo")))
        assert (reply.id, status(reply)) == (7, expected)
    assert_serves(daemon.connect())


@pytest.mark.parametrize("routing_id", [b"", b"i" * 255], ids=["unnamed", "named"])
def test_a_peer_of_zmtp_2_is_known_and_followed_like_any_other(start_daemon, routing_id):
    daemon = start_daemon(*WITH_FAULTY, "--max-request", "64K")
    watcher = Watcher(daemon)
    with contextlib.closing(RawPeer(daemon.endpoint, routing_id, zmtp=2)) as old:
        for _ in range(100):  # far more in all than one message may have
            reply = old.call(pb.Request(solve=faulty_job("echo " + "x" * 50_000)))
            assert status(reply) == "ok"
        old.send(pb.Request(solve=faulty_job("patient")).SerializeToString())
        job, = wait_for(lambda: old.call(pb.Request(list_jobs={})).list_jobs.jobs)
        assert job.client == "127.0.0.1:%d" % old.socket.getsockname()[1]
    watcher.wait_until_empty()


def test_a_peer_of_zmtp_1_is_told_so(start_daemon):
    daemon = start_daemon()
    ping = pb.Request(id=7, ping={}).SerializeToString()
    address = "127.0.0.1", int(daemon.endpoint.rpartition(":")[2])
    with socket.create_connection(address, PATIENCE) as old, old.makefile("rb") as stream:
        old.sendall(b"\x01\0" + bytes([1 + len(ping), 0]) + ping)
        reply = pb.Reply.FromString(stream.read(stream.read(12)[-2] - 1))
    assert (reply.id, status(reply)) == (7, "bad_request") and "too old" in reply.message


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (600 * MIB, 600 * MIB))


@pytest.mark.parametrize("frame_size", [0, 40, 4000, 8 * MIB])
@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_a_peer_that_never_ends_its_message_is_cut_off(
        start_daemon, tmp_path, transport, frame_size):
    daemon = start_daemon(*WITH_FAULTY, *bind_flags(transport, tmp_path), "--max-request", "1M",
                          preexec_fn=cap_memory)
    bystander = daemon.connect()
    assert_serves(bystander)
    before = daemon.memory("VmHWM")
    frame = (struct.pack(">BB", 1, frame_size) if frame_size < 256
             else struct.pack(">BQ", 3, frame_size)) + bytes(frame_size)
    frames = frame * (MIB // len(frame) + 1)
    with contextlib.closing(RawPeer(daemon.endpoint)) as peer, pytest.raises(ConnectionError):
        for _ in range(700 * MIB // len(frames)):
            peer.socket.sendall(frames)
            assert status(bystander.call(ping={})) == "ok"
    wait_for(lambda: "cut off a peer whose message passed 82M" in daemon.log(), "the log line")
    assert SANITIZED or daemon.memory("VmHWM") - before < 90 * MIB
    assert_serves(bystander)


@contextlib.contextmanager
def held_thread(thread):
    """Stops one thread of a child, as a debugger does."""
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(seize, thread, None, None) == ptrace(interrupt, thread, None, None) == 0
    os.waitpid(thread, any_thread)
    try:
        yield
    finally:
        ptrace(detach, thread, None, None)


def is_waiting_for_main_thread(pid):
    threads = Path(f"/proc/{pid}/task")
    return any("nanosleep" in each.read_text() for each in threads.glob("*/wchan"))


def test_whole_messages_that_wait_for_the_daemon_do_not_count_as_one(start_daemon):
    daemon = start_daemon("--max-request", "1K")
    request = pb.Request(id=1, solve=dict(plugin="jetpack", puzzle=bytes(4000)))
    frame = struct.pack(">BQ", 2, request.ByteSize()) + request.SerializeToString()
    with contextlib.closing(RawPeer(daemon.endpoint)) as peer:
        assert status(peer.call(pb.Request(ping={}))) == "ok"
        # With its main thread held, the daemon's I/O thread reads on until it is past the bound.
        with held_thread(daemon.pid):
            peer.socket.sendall(frame * 700)
            wait_for(lambda: is_waiting_for_main_thread(daemon.pid), "the bound to be passed")
        assert {status(pb.Reply.FromString(peer.receive())) for _ in range(700)} == {"too_large"}
    assert "cut off" not in daemon.log()


def test_a_message_field_that_occurs_twice_is_refused_and_not_half_read(start_daemon):
    dealer = start_daemon().connect()
    halves = (pb.Request(id=3, solve=dict(options=dict(on="x"))),
              pb.Request(solve=dict(plugin="lightsoff", puzzle=b"1")))
    dealer.socket.send(b"".join(half.SerializeToString() for half in halves))
    reply = dealer.reply_to(3)
    assert status(reply) == "bad_request" and "Request.solve occurs twice" in reply.message


def test_a_large_request_without_room_is_refused_before_it_is_decoded(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", "4M", "--grace", 0)
    dealer = daemon.connect()
    start_running(dealer, "await /nonexistent")
    request = pb.Request(id=9, solve=faulty_job("x" * 2 * MIB)).SerializeToString()
    dealer.socket.send(request + b"\xff")  # decoding would find it garbled
    assert status(dealer.reply_to(9)) == "busy"
    assert Watcher(daemon).ended() == {"busy": 1}


@pytest.mark.long
def test_four_clients_that_pipeline_12_mb_jobs_stay_under_a_gibibyte(start_daemon):
    daemon = start_daemon(*WITH_FAULTY, "--max-queue", "256M")
    request = pb.Request(id=1, solve=faulty_job("pid " + "x" * 12_000_000)).SerializeToString()
    dealers = [daemon.connect() for _ in range(4)]
    for _ in range(500):
        for dealer in dealers:
            dealer.socket.send(request, copy=False)
    endings = [status(dealer.receive()) for _ in range(500) for dealer in dealers]
    peak = daemon.memory("VmHWM")
    print(f"\npeak {peak // MIB} MiB; {endings.count('ok')} ok, {endings.count('busy')} busy")
    assert set(endings) <= {"ok", "busy"} and peak < 1024 * MIB


@contextlib.contextmanager
def bound_broker(endpoint, **options):
    """The side of a broker that daemons connect to."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as broker:
        for name, value in {"linger": 0, **options}.items():
            setattr(broker, name, value)
        broker.bind(endpoint)
        yield broker


def assert_reaches_daemon(broker):
    def answered():
        with contextlib.suppress(zmq.Again):
            broker.send(pb.Request(id=1, ping={}).SerializeToString(), zmq.DONTWAIT)
        return broker.poll(100) and status(pb.Reply.FromString(broker.recv())) == "ok"

    wait_for(answered, "the daemon to answer the broker")


@pytest.mark.parametrize("address", ["ipc://{folder}/broker", "tcp://localhost:{port}"])
def test_after_an_oversized_frame_from_a_broker_the_daemon_dials_again(
        start_daemon, tmp_path, address):
    is_tcp = address.startswith("tcp")
    with bound_broker("tcp://127.0.0.1:*" if is_tcp else address.format(folder=tmp_path)) as broker:
        port = broker.last_endpoint.decode().rpartition(":")[2]
        daemon = start_daemon("--connect", address.format(folder=tmp_path, port=port),
                              "--max-request", "1K")
        for losses in 1, 2:
            assert_reaches_daemon(broker)
            broker.send(bytes(65 * MIB), copy=False)
            wait_for(lambda: daemon.log().count("lost the connection") == losses, "the log line")
            while broker.poll(0):
                broker.recv()
        assert_reaches_daemon(broker)


def test_a_broker_with_the_wrong_mechanism_is_logged_and_dialled_again(start_daemon, tmp_path):
    endpoint = f"ipc://{tmp_path}/broker"
    with bound_broker(endpoint, plain_username=b"u", plain_password=b"p"):
        daemon = start_daemon("--connect", endpoint)
        wait_for(lambda: "the handshake failed" in daemon.log(), "the log line")
    with bound_broker(endpoint) as broker:
        assert_reaches_daemon(broker)


def bind_flags(transport, folder):
    return "--bind", f"ipc://{folder}/socket" if transport == "ipc" else "tcp://127.0.0.1:*"


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_more_connections_than_descriptors_leave_the_daemon_working(
        start_daemon, tmp_path, transport):
    daemon = start_daemon(*WITH_FAULTY, *bind_flags(transport, tmp_path),
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    watcher = Watcher(daemon)
    assert_serves(watcher.dealer)
    crowd = [daemon.connect() for _ in range(300)]
    wait_for(lambda: watcher.all().refused_connections > 0, "a refused connection")
    assert status(watcher.dealer.solve("faulty", "exit 1")) == "plugin_failed"
    assert_serves(watcher.dealer)  # on a new worker
    for dealer in crowd:
        dealer.close()
    assert_serves(daemon.connect())


def kill_a_busy_client(daemon, operator, *key_flags):
    """Returns how long its jobs outlived it."""
    command = [BUILD / "bin" / "puzzlectl", "--endpoint", daemon.endpoint, *key_flags, "batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as client:
        client.stdin.write(b'{"plugin": "faulty", "puzzle": "spin", "timeout": 600}\n' * 5)
        client.stdin.close()
        try:
            wait_for(lambda: sum(bool(job.progress.note) for job in list_jobs(operator)) == 2,
                     "its jobs to run")
        finally:
            client.kill()
        killed = time.monotonic()
    wait_for(lambda: not list_jobs(operator), "its jobs to end")
    return time.monotonic() - killed


@pytest.mark.parametrize("is_timed", [False, pytest.param(True, marks=pytest.mark.long)])
@pytest.mark.parametrize("has_keys", [False, True])
@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_the_jobs_of_a_killed_client_end(
        start_daemon, start_locked, keys, tmp_path, transport, has_keys, is_timed):
    flags = ("--cores", 2, *bind_flags(transport, tmp_path))
    daemon = start_locked(*flags) if has_keys else start_daemon(*WITH_FAULTY, *flags)
    operator = daemon.connect(**curve(keys, "alice") if has_keys else {})
    key_flags = ("--key", keys / "alice.key", "--server-key", keys / "server.key") * has_keys
    seconds = kill_a_busy_client(daemon, operator, *key_flags)
    print(f"\n{transport}, keys {has_keys}: its jobs were gone after {seconds * 1000:.0f} ms")
    assert not is_timed or seconds < 1


@pytest.mark.parametrize("count", [200, pytest.param(10_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_under_churn_the_jobs_of_the_dead_end_and_those_of_the_living_do_not(
        start_daemon, tmp_path, transport, count):
    """With so few descriptors, their numbers come round again all the time."""
    daemon = start_daemon(*WITH_FAULTY, *bind_flags(transport, tmp_path), "--workers", 1,
                          "--max-paused", 0,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512)))
    gatekeeper = daemon.connect()
    gate = start_running(gatekeeper, "patient")
    request = pb.Request(id=1, solve=faulty_job("echo", timeout_ms=LONG_MS), tag="dead")

    def come_and_go():
        for _ in range(count):
            with contextlib.closing(RawPeer(daemon.endpoint)) as peer:
                peer.send(request.SerializeToString())

    churn = [threading.Thread(target=come_and_go) for _ in range(3)]
    for thread in churn:
        thread.start()
    living = []
    while len(living) < 100:
        living.append(RawPeer(daemon.endpoint, os.urandom(8).hex().encode() * (len(living) % 2)))
        living[-1].send(pb.Request(id=1, solve=request.solve).SerializeToString())
        churn[0].join(count / 200_000)
    for thread in churn:
        thread.join()

    operator = daemon.connect()
    wait_for(lambda: not list_jobs(operator, tag="dead"), "the jobs of the dead to end")
    cancel(gatekeeper, gate)
    for peer in living:
        with contextlib.closing(peer):
            assert status(pb.Reply.FromString(peer.receive())) == "ok"


def test_a_routing_id_that_comes_back_gets_nothing_of_its_last_holder(start_daemon):
    daemon = start_daemon(*WITH_FAULTY)
    operator = daemon.connect()
    with contextlib.closing(RawPeer(daemon.endpoint, b"me")) as first:
        first.send(pb.Request(id=1, solve=faulty_job("spin")).SerializeToString())
        wait_for(lambda: list_jobs(operator), "its job")
    wait_for(lambda: not list_jobs(operator), "its job to end")
    with contextlib.closing(RawPeer(daemon.endpoint, b"me")) as second:
        assert second.call(pb.Request(id=2, solve=faulty_job("echo"))).id == 2
