import contextlib
import itertools
import tempfile
from pathlib import Path
import shutil

import pytest

from faults import WITH_FAULTY
from harness import Daemon, puzzlectl
from scripted import ScriptedDaemon
from served_programs import Programs
from stores import PostgresqlServer, PostgresqlStore, SqliteStore


@pytest.fixture
def spare_folder():
    """A folder that can be opened to other users, which tmp_path cannot."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture
def start_daemon(tmp_path, spare_folder):
    """start_daemon(*flags) gives a daemon that lasts for one test.

    It may write in spare_folder, so it is stopped before that is removed.
    """
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:

        def start(*flags, **options):
            log_path = tmp_path / f"puzzled-{next(numbers)}.log"
            return stack.enter_context(contextlib.closing(Daemon(log_path, *flags, **options)))

        yield start


@pytest.fixture(scope="module")
def daemon(request, tmp_path_factory):
    """A daemon that a file's tests share, with the file's DAEMON_FLAGS if it has any."""
    log_path = tmp_path_factory.mktemp("daemon") / "puzzled.log"
    flags = getattr(request.module, "DAEMON_FLAGS", ())
    with contextlib.closing(Daemon(log_path, *flags)) as shared:
        yield shared


@pytest.fixture
def dealer(daemon):
    """A new connection to the shared daemon."""
    with contextlib.closing(daemon.connect()) as connection:
        yield connection


@pytest.fixture
def scripted():
    with ScriptedDaemon() as fake:
        yield fake


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in "server", "alice", "bob", "stranger":
        assert puzzlectl("keygen", folder / name).returncode == 0
    return folder


@pytest.fixture
def admitted(keys, tmp_path):
    """The folder of authorized keys, with those of alice and bob."""
    folder = tmp_path / "admitted"
    folder.mkdir()
    for name in "alice", "bob":
        shutil.copy(keys / f"{name}.key", folder)
    return folder


@pytest.fixture
def start_locked(start_daemon, keys, admitted):
    return lambda *flags: start_daemon(
        *WITH_FAULTY, "--key", keys / "server.key", "--authorized-keys", admitted, *flags)


@pytest.fixture(scope="session")
def postgresql_server():
    with contextlib.closing(PostgresqlServer()) as server:
        yield server


@pytest.fixture
def postgresql(postgresql_server):
    return PostgresqlStore(postgresql_server)


@pytest.fixture
def sqlite(tmp_path):
    return SqliteStore(tmp_path / "state")


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """An empty store of each kind."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def programs(start_daemon, tmp_path):
    return Programs(start_daemon, tmp_path / "plugins")
