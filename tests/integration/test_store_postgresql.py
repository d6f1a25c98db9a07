"""The ways in which a PostgreSQL server may be set up, or change under a daemon."""

import contextlib
import signal
import socket
import subprocess

import pytest

from faults import LONG_MS, WITH_FAULTY, status
from harness import PATIENCE, wait_for
from stores import (PASSWORD, PostgresqlServer, PostgresqlStore, answer_of, await_progress, detach,
                    fetch, reserve_port, store_stats, try_detach)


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
    reply = dealer.call(solve=dict(plugin="faulty", puzzle=b"echo", puzzle_name=text), detach=True,
                        tag=text, idempotency_key=text)
    assert status(reply) == "ok", reply
    answer_of(dealer, reply.ticket)
    [job] = dealer.call(list_jobs=dict(finished=True, tag=text)).list_jobs.jobs
    assert job.tag == job.puzzle_name == text


@pytest.fixture
def pooler(postgresql):
    """The URL of a PgBouncer that speaks TLS, and passes on as much at once as it can."""
    server = postgresql.server
    postgresql.sql("CREATE DATABASE pooled")
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
                   " -subj /CN=localhost -keyout key.pem -out cert.pem".split(),
                   cwd=server.folder, check=True, capture_output=True, **server.user)
    with reserve_port() as reserved:
        port = reserved.getsockname()[1]
        (server.folder / "pooler.ini").write_text("\n".join([
            "[databases]",
            f"pooled = host=127.0.0.1 port={server.port} user=puzzled password={PASSWORD}",
            "[pgbouncer]", "listen_addr = 127.0.0.1", f"listen_port = {port}", "unix_socket_dir =",
            "auth_type = any", "pkt_buf = 32768", "client_tls_sslmode = require",
            "client_tls_key_file = key.pem", "client_tls_cert_file = cert.pem"]))
        with subprocess.Popen(["setpriv", "--pdeathsig", "KILL", "/usr/sbin/pgbouncer", "-q",
                               "pooler.ini"], cwd=server.folder, **server.user) as process:

            def listens():
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            wait_for(listens, "PgBouncer")
            yield f"postgresql://puzzled@127.0.0.1:{port}/pooled?sslmode=require"
            process.kill()


def test_a_reply_over_tls_is_read_to_its_end(pooler, start):
    """libpq leaves a part of a record with OpenSSL if its own buffer is nearly full."""
    dealer = start(pooler).connect()
    for size in range(6000, 70_000, 1500):
        ticket = try_detach(dealer, f"bytes {size}").ticket
        reply = dealer.call(fetch=dict(ticket=ticket, wait_ms=LONG_MS))
        assert reply.result.data == b"x" * size, reply.message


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
