"""The ways in which a PostgreSQL server may be set up, or change under a daemon."""

import contextlib
import select
import signal
import socket
import ssl
import subprocess
import threading

import pytest

from faults import LONG_MS, WITH_FAULTY, status
from harness import PATIENCE, wait_for
from stores import (PostgresqlServer, PostgresqlStore, answer_of, await_progress, detach,
                    detach_all, fetch, reserve_port, result_of, store_stats, try_detach)

READY_FOR_QUERY = b"Z\0\0\0\5"


@pytest.fixture
def start(start_daemon):
    return lambda url, *flags: start_daemon(*WITH_FAULTY, "--store", url, "--grace", 0, *flags)


@contextlib.contextmanager
def reloaded_with(store, name, value):
    store.sql(f"ALTER SYSTEM SET {name} = {value}; SELECT pg_reload_conf()")
    try:
        wait_for(lambda: store.sql(f"SHOW {name}") == [value])
        yield
    finally:
        store.sql(f"ALTER SYSTEM RESET {name}; SELECT pg_reload_conf()")
        wait_for(lambda: store.sql(f"SHOW {name}") != [value])


def test_a_reload_of_the_server_does_not_make_commits_asynchronous(start, postgresql):
    dealer = start(postgresql.url).connect()
    postgresql.sql("ALTER TABLE puzzled_jobs ADD way text"
                   " DEFAULT current_setting('synchronous_commit')")
    with reloaded_with(postgresql, "synchronous_commit", "off"):
        detach(dealer, "echo")
        detach(start(postgresql.url).connect(), "echo")
    assert postgresql.sql("SELECT way FROM puzzled_jobs") == ["on", "on"]


def test_a_server_that_turns_read_only_is_left_for_the_next_host(start, postgresql):
    with contextlib.closing(PostgresqlServer()) as server:
        first = PostgresqlStore(server, postgresql.name)
        both = postgresql.url.replace("@", f"@127.0.0.1:{server.port},")
        daemon = start(both, "--lease", 1)
        dealer = daemon.connect()
        detach(dealer, "echo")
        assert first.sql("SELECT count(*) FROM puzzled_jobs") == ["1"]
        with reloaded_with(first, "default_transaction_read_only", "on"):
            assert answer_of(dealer, detach(dealer, "echo moved")) == "moved"
        assert postgresql.sql("SELECT count(*) FROM puzzled_jobs") == ["1"]
        daemon.close()


def test_the_error_of_each_host_is_shown(start):
    with reserve_port() as first, reserve_port() as second:
        ports = [each.getsockname()[1] for each in (first, second)]
        daemon = start("postgresql://puzzled@127.0.0.1:{},127.0.0.1:{}/absent".format(*ports))
        said = try_detach(daemon.connect(), "echo").message
        daemon.close()
    assert all(f"port {port} failed: Connection refused" in said for port in ports), said


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP"])
def test_any_text_is_stored_in_a_database_of_another_encoding(start, postgresql, encoding):
    name, text = encoding.lower(), "żółć 日本語"
    postgresql.sql(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    dealer = start(postgresql.url.partition("/postgres?")[0] + f"/{name}").connect()
    reply = try_detach(dealer, "echo", plugin="absent", tag=text, key=text)
    assert status(reply) == "ok", reply
    assert [job.tag for job in dealer.call(list_jobs=dict(tag=text)).list_jobs.jobs] == [text]
    named = dealer.call(solve=dict(plugin="faulty", puzzle=b"echo", puzzle_name=text), detach=True)
    assert result_of(dealer, named.ticket).puzzle_name == text


def relay(listener, tls, port):
    """Passes on each of the server's replies in one piece, and so in the largest records."""
    plain = listener.accept()[0]
    plain.recv(8)  # the request for TLS
    plain.send(b"S")
    with tls.wrap_socket(plain, server_side=True) as client, \
            socket.create_connection(("127.0.0.1", port)) as server:
        for each in client, server:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reply = b""
        while True:
            ready, _, _ = select.select([client, server], [], [], 0.05 if reply else PATIENCE)
            if ready and not (data := ready[0].recv(1 << 20)) or not (ready or reply):
                return
            if client in ready:
                server.sendall(data)
            elif not ready or (reply := reply + data)[-6:-1] == READY_FOR_QUERY:
                client.sendall(reply)
                reply = b""


@pytest.fixture
def pooler(postgresql, tmp_path):
    """The URL of what a pooler with TLS and a large buffer is to one client."""
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
                   " -subj /CN=localhost -keyout key.pem -out cert.pem".split(),
                   cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    port = postgresql.server.port
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener, tls, port), daemon=True).start()
        own = postgresql.url.replace(f":{port}/", f":{listener.getsockname()[1]}/")
        yield own + "&sslmode=require&channel_binding=disable"


def test_a_reply_over_tls_is_read_to_its_end(pooler, start, postgresql):
    """libpq leaves a part of the last record with OpenSSL if that is a little too large for the
    room in its buffer, as with five rows of this size."""
    detach_all(start(postgresql.url).connect(), ["echo"] * 8, plugin="absent")
    postgresql.sql("UPDATE puzzled_queue SET tag = '{}'".format("x" * 6000))
    dealer = start(pooler).connect()
    for limit in range(1, 9):
        reply = dealer.call(list_jobs=dict(limit=limit))
        assert (len(reply.list_jobs.jobs), reply.message) == (limit, "")


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_stop_waits_its_grace_for_the_database_to_take_a_result(start, postgresql, comes_back):
    daemon = start(postgresql.url, "--lease", 1, "--grace", 600 if comes_back else 0.2)
    dealer = daemon.connect()
    ticket = detach(dealer, "anytime", timeout_ms=LONG_MS)
    number = await_progress(dealer, ticket).number
    postgresql.server.crash()
    try:
        wait_for(lambda: not store_stats(dealer).reachable, "the daemon to notice")
        dealer.call(kill=dict(numbers=[number]))
        wait_for(lambda: dealer.call(list_jobs={}).list_jobs.total == 0, "the job to end")
        daemon.process.send_signal(signal.SIGTERM)
        wait_for(lambda: "stopping" in daemon.log())
        if not comes_back:
            daemon.process.wait(PATIENCE)
    finally:
        postgresql.server.start()
    assert daemon.process.wait(PATIENCE) == 0
    assert ("their jobs will run again" in daemon.log()) != comes_back

    dealer = start(postgresql.url, "--lease", 0.5).connect()
    if comes_back:
        assert fetch(dealer, ticket).result.data == b"best so far\n"
    else:
        wait_for(lambda: fetch(dealer, ticket).job.number, "the job to run again")
