"""Drives tests/plugins/needy.c, which lists the commands."""

import ctypes
import shutil

import pytest

from faults import LONG_MS, status
from harness import BUILD, SANITIZED

NEEDY = BUILD / "tests" / "needy" / "needy.so"

LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1)  # the version, from landlock_create_ruleset
with_landlock = pytest.mark.skipif(LANDLOCK < 1, reason="this kernel has no Landlock")
with_memory_limit = pytest.mark.skipif(SANITIZED, reason="AddressSanitizer lifts the memory limit")


def install(folder, settings=None):
    """Makes a plugin folder, and returns the flags for it."""
    folder.mkdir(exist_ok=True)
    shutil.copy(NEEDY, folder)
    if settings is not None:
        (folder / "needy.conf").write_text(settings)
    return "--plugins", folder, "--workers", 1


def do(dealer, *commands, timeout_ms=LONG_MS, **fields):
    return dealer.solve("needy", "\0".join(commands), timeout_ms=timeout_ms, **fields)


def answer(dealer, *commands, **fields):
    reply = do(dealer, *commands, **fields)
    assert status(reply) == "ok", reply
    return reply.result.data.decode()
