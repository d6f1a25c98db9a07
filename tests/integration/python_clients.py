"""Fixtures that run one test with both of the Python clients."""

import asyncio
import contextlib
import inspect
import shutil

import pytest

from harness import TEST_PLUGINS, Daemon

import puzzled  # harness has put the build tree on the path


class Awaited:
    """Gives an AsyncClient, and its jobs, the calls of the blocking client."""

    def __init__(self, target, loop):
        self.target, self.loop = target, loop

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            value = getattr(self.target, name)(*args, **kwargs)
            value = await value if inspect.isawaitable(value) else value
            return Awaited(value, self.loop) if isinstance(value, puzzled.AsyncJob) else value

        return lambda *args, **kwargs: self.loop.run_until_complete(call(*args, **kwargs))


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    """connect(endpoints, **settings) gives a client that lasts for one test."""
    with contextlib.ExitStack() as stack:
        loop = stack.enter_context(contextlib.closing(asyncio.new_event_loop()))

        def make(*args, **settings):
            if request.param == "blocking":
                client = puzzled.Client(*args, **settings)
            else:
                client = Awaited(puzzled.AsyncClient(*args, **settings), loop)
            return stack.enter_context(contextlib.closing(client))

        yield make


@pytest.fixture(scope="session")
def faulty(tmp_path_factory):
    """The daemon's flags for the test plugin of that name."""
    folder = tmp_path_factory.mktemp("plugins")
    shutil.copy(TEST_PLUGINS / "faulty.so", folder)
    return "--plugins", folder


@pytest.fixture(scope="module")
def server(faulty, tmp_path_factory):
    """A daemon with `faulty`, which a file's tests share."""
    log = tmp_path_factory.mktemp("server") / "puzzled.log"
    with contextlib.closing(Daemon(log, *faulty, "--workers", 2, "--max-request", 100_000)) as one:
        yield one


@pytest.fixture
def client(connect, server):
    return connect(server.endpoint)
