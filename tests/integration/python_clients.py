"""Fixtures that run one test with both of the Python clients.

It has no assertions, so it may be imported too: PYTEST_DONT_REWRITE
"""

import asyncio
import contextlib
import inspect
import shutil

import pytest

from harness import PATIENCE, TEST_PLUGINS, Daemon, wait_for

import puzzled  # harness has put the build tree on the path


def wait_until_connected(client):
    """For a client whose connect_timeout may be too short for a busy machine."""

    def answers():
        with contextlib.suppress(puzzled.Unreachable):
            return client.ping()

    wait_for(answers, "a connection")


class Awaited:
    """Gives an AsyncClient, and its jobs, the calls of the blocking client."""

    def __init__(self, target, loop):
        self.target, self.loop = target, loop

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            value = getattr(self.target, name)(*args, **kwargs)
            value = await value if inspect.isawaitable(value) else value
            return self.iterate(value) if inspect.isasyncgen(value) else self.wrap(value)

        return lambda *args, **kwargs: self.loop.run_until_complete(call(*args, **kwargs))

    def __eq__(self, other):
        return self.target is other.target

    def as_completed(self, jobs, *args):
        return self.__getattr__("as_completed")([job.target for job in jobs], *args)

    def wrap(self, value):
        return Awaited(value, self.loop) if isinstance(value, puzzled.AsyncJob) else value

    def iterate(self, values):
        try:
            with contextlib.suppress(StopAsyncIteration):
                while True:
                    yield self.wrap(self.loop.run_until_complete(anext(values)))
        finally:
            if not self.loop.is_closed():
                self.loop.run_until_complete(values.aclose())


def stop_at_a_failed_callback(loop, context):
    """The call that waits for the client's next step then fails, where it would hang."""
    loop.default_exception_handler(context)
    if "handle" in context:
        loop.stop()


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    """connect(endpoints, **settings) gives a client that lasts for one test."""
    with contextlib.ExitStack() as stack:
        loop = stack.enter_context(contextlib.closing(asyncio.new_event_loop()))
        loop.set_exception_handler(stop_at_a_failed_callback)

        def make(*args, **settings):
            settings = dict(connect_timeout=PATIENCE, grace=PATIENCE) | settings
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
