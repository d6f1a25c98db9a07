import contextlib
import itertools

import pytest

from harness import Daemon


@pytest.fixture
def start_daemon(tmp_path):
    """start_daemon(*flags) gives a daemon that lasts for one test."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:

        def start(*flags, **options):
            log_path = tmp_path / f"puzzled-{next(numbers)}.log"
            return stack.enter_context(contextlib.closing(Daemon(log_path, *flags, **options)))

        yield start


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """A daemon with default flags that a file's tests share."""
    with contextlib.closing(Daemon(tmp_path_factory.mktemp("daemon") / "puzzled.log")) as shared:
        yield shared


@pytest.fixture
def dealer(daemon):
    """A new connection to the shared daemon."""
    with contextlib.closing(daemon.connect()) as connection:
        yield connection
