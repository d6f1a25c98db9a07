"""Envelopes, and requests that break the rules."""

import contextlib
import random
import socket
import threading

import pytest
import zmq

from faults import (
    LONG_MS, MIB, WITH_FAULTY, assert_nothing_more, assert_serves, finals, scaled, status,
)
from harness import PATIENCE, Dealer, pb

MAX_REQUEST = 4 * MIB
DAEMON_FLAGS = (*WITH_FAULTY, "--max-request", MAX_REQUEST)


def echo(request_id, words=b"hello"):
    solve = dict(plugin="faulty", puzzle=b"echo " + words)
    return pb.Request(id=request_id, solve=solve).SerializeToString()


def exchange(dealer, *frames):
    dealer.socket.send_multipart(frames)
    *envelope, body = dealer.socket.recv_multipart()
    return envelope, pb.Reply.FromString(body)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


ID_7 = b"\x08\x07"
FAULTY = field(1, b"faulty")


@pytest.mark.parametrize("options", [{}, {"req_correlate": 1, "req_relaxed": 1}])
def test_a_req_socket_gets_answers_and_refusals(daemon, options):
    req = daemon.connect(zmq.REQ, **options)
    assert_serves(req)
    assert status(exchange(req, b"\xff")[1]) == "bad_request"
    assert status(req.solve("faulty", "segfault")) == "plugin_failed"
    assert_serves(req)


@pytest.mark.parametrize("kind", [zmq.REQ, zmq.DEALER])
def test_replies_find_their_way_back_through_a_proxy(daemon, kind):
    context = zmq.Context()
    front, back = context.socket(zmq.ROUTER), context.socket(zmq.DEALER)
    port = front.bind_to_random_port("tcp://127.0.0.1")
    back.connect(daemon.endpoint)

    def run_proxy():
        with contextlib.suppress(zmq.ContextTerminated):
            zmq.proxy(front, back)
        front.close(0)
        back.close(0)

    threading.Thread(target=run_proxy, daemon=True).start()
    clients = [Dealer(f"tcp://127.0.0.1:{port}", kind) for _ in range(3)]
    try:
        for number, client in enumerate(clients):
            client.submit("faulty", f"echo {number}")  # all with the same id
        assert [client.receive().result.data for client in clients] == [b"0", b"1", b"2"]
    finally:
        for client in clients:
            client.close()
        context.term()


@pytest.mark.parametrize("envelope", [
    [], [b""], [b"", b"", b""], [b"\0\xff", b"", echo(9)], [b"x" * 128] * 32, [b"x" * 4096],
], ids=["none", "empty", "three empty", "a request", "most frames", "most bytes"])
def test_the_envelope_comes_back_untouched(dealer, envelope):
    back, reply = exchange(dealer, *envelope, echo(5))
    assert (back, reply.id, reply.result.data) == (envelope, 5, b"hello")
    assert_nothing_more(dealer)


def test_the_longest_routing_id_leaves_room_for_the_longest_envelope(daemon):
    envelope = [b"x" * 128] * 32
    back, reply = exchange(daemon.connect(routing_id=b"r" * 255), *envelope, echo(5))
    assert (back, status(reply)) == (envelope, "ok")


@pytest.mark.parametrize("envelope, kept", [
    ([b"x"] * 33, 32), ([b""] * 5000, 32), ([b"a", b"x" * 4096, b"b"], 1), ([b"x" * 70000], 0),
], ids=["33 frames", "5000 frames", "4098 bytes", "70000 bytes"])
def test_an_envelope_past_the_limits_is_refused(dealer, envelope, kept):
    back, reply = exchange(dealer, *envelope, echo(5))
    assert (back, reply.id, status(reply)) == (envelope[:kept], 5, "bad_request")
    assert "32 frames or 4096 bytes" in reply.message


BAD_FRAMES = {
    "empty": (b"", 0, "has no call"),
    "only an id": (ID_7, 7, "has no call"),
    "text": (b"solve this, please", 0, "not a puzzled.v1.Request"),
    "cut short": (echo(7)[:-1], 0, "not a puzzled.v1.Request"),
    "claims 2 GiB": (ID_7 + b"\x12" + varint(2**31 - 1), 0, "not a puzzled.v1.Request"),
    "unknown call": (ID_7 + field(99, b""), 7, "Request has no field 99"),
    "unknown field": (ID_7 + field(2, FAULTY + field(50, b"x")), 7, "SolveRequest has no field 50"),
    "unknown field of ping": (ID_7 + field(8, b"\x08\x01"), 7, "PingRequest has no field 1"),
    "name not UTF-8": (ID_7 + field(2, field(1, b"\xff")), 7, "plugin is not UTF-8"),
    "NUL in the name": (ID_7 + field(2, field(1, b"faulty\0x")), 7, "NUL"),
    "option not UTF-8": (ID_7 + field(2, FAULTY + field(5, field(2, b"\xc0"))), 7, "not UTF-8"),
    "timeout too long": (ID_7 + field(2, FAULTY + b"\x30" + varint(2**32 - 1)), 7, "--max-timeout"),
}


@pytest.mark.parametrize("name", BAD_FRAMES)
def test_a_frame_that_is_no_request_is_refused_with_the_cause(dealer, name):
    frame, request_id, cause = BAD_FRAMES[name]
    _, reply = exchange(dealer, frame)
    assert (reply.id, status(reply)) == (request_id, "bad_request")
    assert cause in reply.message
    assert_serves(dealer)


def test_random_and_damaged_frames_get_one_reply_each(dealer):
    chance = random.Random(4)
    for number in range(scaled(2000)):
        frame = bytearray(echo(number, b"some words"))
        frame[chance.randrange(len(frame))] = chance.randrange(256)
        tag = b"%d" % number
        envelope, reply = exchange(dealer, tag, chance.randbytes(number % 99))
        assert (envelope, status(reply)) == ([tag], "bad_request")
        envelope, reply = exchange(dealer, tag, frame)
        assert envelope == [tag] and (status(reply) == "ok" or reply.message)
    assert_nothing_more(dealer)


@pytest.mark.parametrize("junk", [b"GET / HTTP/1.1\r\n\r\n", b"\xff" * 4096, bytes(4096)])
def test_a_connection_that_does_not_speak_zeromq_does_no_harm(daemon, dealer, junk):
    port = int(daemon.endpoint.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as stranger:
        stranger.sendall(junk)
        assert_serves(dealer)
    assert_serves(dealer)


AMPLIFIERS = {
    "empty options": field(2, FAULTY + field(5, b"") * 1_500_000),
    "unknown fields": b"\x78\x00" * 1_500_000,
    "one call again and again": field(2, field(5, b"")) * 800_000,
    "merged options": field(2, field(5, b"") * 100) * 15_000,
}


@pytest.mark.parametrize("name", AMPLIFIERS)
def test_a_message_that_would_unpack_to_far_more_is_refused_in_bounded_memory(start_daemon, name):
    daemon = start_daemon()
    before = daemon.memory("VmHWM")
    _, reply = exchange(daemon.connect(), ID_7 + AMPLIFIERS[name])
    assert (reply.id, status(reply)) == (7, "too_large")
    assert "too many fields" in reply.message
    assert daemon.memory("VmHWM") - before < 4 * len(AMPLIFIERS[name])


@pytest.mark.parametrize("options", [{str(n): "" for n in range(257)}, {"goal": "x" * 65536}])
def test_too_many_options_are_too_large(dealer, options):
    reply = dealer.solve("faulty", "echo", options=options)
    assert status(reply) == "too_large" and "256 options" in reply.message


def test_the_request_limit_is_exact(dealer):
    words = b"x" * (MAX_REQUEST - (len(echo(7, bytes(3 * MIB))) - 3 * MIB))
    assert len(echo(7, words)) == dealer.call(ping={}).ping.limits.max_request_bytes
    assert exchange(dealer, echo(7, words))[1].result.data == words
    _, reply = exchange(dealer, echo(7, words + b"x"))
    assert (reply.id, status(reply)) == (7, "too_large")
    assert f"{MAX_REQUEST} (--max-request)" in reply.message


def test_a_frame_past_the_transports_limit_drops_only_its_own_connection(daemon, dealer):
    limit = dealer.call(ping={}).ping.limits.max_frame_bytes
    sender = daemon.connect()
    with sender.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        sender.socket.send(bytes(limit + 1), copy=False)
        assert monitor.poll(PATIENCE * 1000)
        sender.socket.disable_monitor()
    assert_serves(dealer)


@pytest.mark.parametrize("plugin, puzzle", [
    ("lightsoff", b"P4\n2000000000 2000000000\n\0"),
    ("lightsoff", b"P4\n19000 19000\n\0"),
    ("lightsoff", b"P1\n99999999999999999999 1\n0\n"),
    ("lightsoff", b"60000x60000:ff,ff\n"),
    ("jetpack", b"4000000000\n" + b".\n" * 10),
    ("jetpack", b"4999999\n" + b".\n" * 10),
])
def test_a_header_that_claims_a_huge_puzzle_is_refused_in_little_memory(
        start_daemon, plugin, puzzle):
    reply = start_daemon("--worker-memory", "128M").connect().solve(plugin, puzzle)
    assert status(reply) in ("too_large", "invalid_input") and reply.message, reply


@pytest.mark.parametrize("name", ["", "nothing", "../faulty", "faulty.so", "é" * 5000])
def test_an_unknown_plugin_is_refused_with_the_choices(dealer, name):
    reply = dealer.solve(name, "echo")
    assert status(reply) == "unknown_plugin" and "lightsoff" in reply.message


def test_a_call_that_the_plugin_lacks_is_unsupported(dealer):
    assert status(dealer.check("faulty", "echo", "")) == "unsupported"
    assert status(dealer.generate("faulty")) == "unsupported"


def test_jobs_that_share_an_id_each_get_their_reply(dealer):
    for words in (b"a", b"b", b"c"):
        dealer.socket.send(echo(2**64 - 1, words))
    replies = [dealer.reply_to(2**64 - 1) for _ in range(3)]
    assert sorted(reply.result.data for reply in replies) == [b"a", b"b", b"c"]


def test_a_cancel_ends_only_the_job_with_its_whole_envelope(daemon, dealer):
    def cancel_job(connection, *envelope):
        request = pb.Request(id=8, cancel=dict(id=7)).SerializeToString()
        connection.socket.send_multipart([*envelope, request])

    job = pb.Request(id=7, solve=dict(plugin="faulty", puzzle=b"patient", timeout_ms=LONG_MS))
    dealer.socket.send_multipart([b"alice", job.SerializeToString()])
    for connection, envelope in (dealer, [b"bob"]), (dealer, []), (daemon.connect(), [b"alice"]):
        cancel_job(connection, *envelope)
        assert not connection.reply_to(8).cancel.found

    cancel_job(dealer, b"alice")
    replies = finals(dealer, [7, 8])
    assert replies[8].cancel.found and status(replies[7]) == "cancelled"
