"""Real stores for the tests of stored jobs: an SQLite file, and a PostgreSQL of their own."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest

from faults import faulty_job, finals, status
from harness import PATIENCE, wait_for

PASSWORD = "wren-4-thimble"


def postgresql_program(name):
    """Debian keeps the server's programs off PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"),
                   key=lambda path: float(path.parts[-3]))
    return found[-1] if found else name


def reserve_port():
    """A socket that does not listen, and so shares its port with a server. The kernel gives that
    port to nobody else, even while the server is down."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


class PostgresqlServer:
    """A server on a loopback port and a scratch folder. It ends with this process at the latest."""

    def __init__(self):
        # PostgreSQL refuses to run as root, and nobody else can enter root's pytest folders.
        self.user = dict(user=65534, group=65534, extra_groups=[]) if os.getuid() == 0 else {}
        self.folder = Path(tempfile.mkdtemp(prefix="puzzled-postgresql-"))
        self.names = (f"store{number}" for number in itertools.count(1))
        (self.folder / "password").write_text(PASSWORD)
        if self.user:
            for path in self.folder, self.folder / "password":
                os.chown(path, self.user["user"], self.user["group"])
        subprocess.run(
            [postgresql_program("initdb"), "--no-sync", "--locale=C", "--encoding=UTF8",
             "--username=puzzled", "--auth=scram-sha-256", "--pwfile=password", "data"],
            cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.user)
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]
        self.start()

    def start(self):
        """The tests end processes and never the machine, so nothing needs to reach the disk."""
        settings = dict(port=self.port, listen_addresses="127.0.0.1", unix_socket_directories="",
                        fsync="off", shared_buffers="32MB")
        flags = [f"--{name}={value}" for name, value in settings.items()]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "QUIT", postgresql_program("postgres"), "-D", "data",
                 *flags], cwd=self.folder, stderr=log, **self.user)

        def is_ready():
            assert self.process.poll() is None, self.log()
            state = self.folder / "data" / "postmaster.pid"
            return state.exists() and state.read_text().split()[-1:] == ["ready"]

        wait_for(is_ready, "PostgreSQL")

    def crash(self):
        """Ends it without a checkpoint, so that the next start must recover."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE)

    @contextlib.contextmanager
    def on_small_disk(self):
        """Moves its data to 80 MiB of tmpfs, and gives that folder. The mount is in the namespace
        of a process that only holds it, so that it outlasts the server."""
        self.crash()
        data = self.folder / "data"
        data.rename(self.folder / "before")
        (self.folder / "disk").mkdir()
        script = ("mount -t tmpfs -o size=80m none disk && cd disk && cp -a ../before/. ."
                  " && echo mounted && exec cat")
        with subprocess.Popen(
                ["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", script],
                cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                **self.user) as holder:
            if not holder.stdout.readline():
                pytest.skip("this machine allows no mount namespace")
            data.symlink_to(f"/proc/{holder.pid}/cwd")
            self.start()
            yield data

    def close(self):
        self.crash()
        self.reservation.close()
        shutil.rmtree(self.folder)

    def log(self):
        return (self.folder / "log").read_text()


class PostgresqlStore:
    """A new, empty schema, which is far quicker to make and to remove than a database."""

    engine = "postgresql"

    def __init__(self, server, name=None):
        self.server, self.name = server, name or next(server.names)
        self.url = (f"postgresql://puzzled:{PASSWORD}@127.0.0.1:{server.port}/postgres"
                    f"?options=-csearch_path%3D{self.name}")
        self.flags = ("--store", self.url)
        self.psql = [postgresql_program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]
        self.sql(f"CREATE SCHEMA {self.name}")

    def sql(self, script):
        """Each row, as its columns with | between them."""
        done = subprocess.run(self.psql, input=script, capture_output=True, text=True,
                              timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def load(self, dump):
        """Takes what pg_dump wrote for a database of its own."""
        self.sql(dump.replace("public.", f"{self.name}."))

    @contextlib.contextmanager
    def holding(self, statement):
        """Meanwhile a transaction has run the statement, and so has its locks."""
        with subprocess.Popen(self.psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as psql:
            print(f"BEGIN; {statement}; SELECT 'held';", file=psql.stdin, flush=True)
            assert "held\n" in psql.stdout
            yield

    @contextlib.contextmanager
    def frozen(self):
        """Meanwhile the server's processes for the daemons do not run."""
        pids = [int(pid) for pid in self.sql(
            "SELECT pid FROM pg_stat_activity"
            " JOIN puzzled_daemons ON application_name = 'puzzled ' || id")]
        assert pids
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)


class SqliteStore:
    engine = "sqlite"

    def __init__(self, folder):
        folder.mkdir()
        self.file = folder / "jobs.sqlite"
        self.flags = ("--state", folder)

    def open(self):
        return contextlib.closing(sqlite3.connect(self.file, PATIENCE, isolation_level=None))

    def sql(self, statement):
        with self.open() as connection:
            return ["|".join(map(str, row)) for row in connection.execute(statement)]

    def load(self, script):
        with self.open() as connection:
            connection.executescript(script)


def send_detached(dealer, command, key="", plugin="faulty", timeout_ms=0, **fields):
    job = dict(faulty_job(command, timeout_ms=timeout_ms), plugin=plugin)
    return dealer.send(solve=job, detach=True, idempotency_key=key, **fields)


def try_detach(dealer, command, **fields):
    return dealer.reply_to(send_detached(dealer, command, **fields))


def insist(ask):
    """The first reply that is not BUSY, which a store on a loaded machine may be for a moment."""
    return wait_for(lambda: status(reply := ask()) != "busy" and reply, "the store")


def detach(dealer, command, key=None, **fields):
    """Stores a command for faulty, and returns its ticket."""
    key = key or os.urandom(8).hex()
    reply = insist(lambda: try_detach(dealer, command, key=key, **fields))
    assert status(reply) == "ok" and reply.ticket and not reply.WhichOneof("body"), reply
    return reply.ticket


def detach_all(dealer, commands, **fields):
    ids = [send_detached(dealer, command, **fields) for command in commands]
    replies = finals(dealer, ids)
    assert {status(reply) for reply in replies.values()} == {"ok"}
    return [replies[each].ticket for each in ids]


def fetch(dealer, ticket, wait_ms=0):
    return insist(lambda: dealer.call(fetch=dict(ticket=ticket, wait_ms=wait_ms)))


def result_of(dealer, ticket):
    """Waits for the job's end."""
    return wait_for(
        lambda: status(reply := fetch(dealer, ticket, 20_000)) != "unfinished" and reply, "its end")


def answer_of(dealer, ticket):
    reply = result_of(dealer, ticket)
    assert status(reply) == "ok", reply
    return reply.result.data.decode()


def await_progress(dealer, ticket):
    """Waits until the job has reported progress, and returns its JobInfo."""

    def progressed():
        reply = fetch(dealer, ticket)
        assert status(reply) == "unfinished", reply
        return reply.job.HasField("progress") and reply.job

    return wait_for(progressed, "the job to run")


def store_stats(dealer):
    return dealer.call(stats={}).stats.store


def await_counts(dealer, waiting=0, running=0, finished=0):
    def counts():
        now = store_stats(dealer)
        return now.waiting_jobs, now.running_jobs, now.finished_jobs

    wait_for(lambda: counts() == (waiting, running, finished), (waiting, running, finished))
