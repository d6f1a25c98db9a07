"""A worker's limit counts the memory that its plugin writes, by whatever route."""

import os
import re
import resource
import tempfile
import time
from pathlib import Path

import pytest

from faults import MIB, is_alive, members, status
from harness import PATIENCE, pb, wait_for
from needy import answer, do, install, with_memory_limit
from variants import SOURCES, await_refusal, compile_plugin, put, unused

pytestmark = with_memory_limit

ROUTES = ["heap", "shared", "growing", "reserved", "memfds", "mapped-memfd", "closed-memfd"]


@pytest.fixture
def start(start_daemon, tmp_path):
    return lambda settings, *flags: start_daemon(
        *install(tmp_path / "plugins", settings), *flags).connect()


def assert_runs_out(dealer, *commands):
    reply = do(dealer, *commands, "await-stop", timeout_ms=PATIENCE * 500)
    assert status(reply) == "out_of_memory", (commands, reply)
    assert answer(dealer, "option depth") == "1"


@pytest.mark.parametrize("flags", [(), ("--unconfined", "needy")], ids=["confined", "unconfined"])
def test_no_route_leads_past_the_limit(start, flags):
    dealer = start("memory = 32M", *flags)
    for route in ROUTES:
        assert_runs_out(dealer, f"{route} 64")


def await_rest(daemon):
    """Returns once a monitor has slept through ten of the looks that a running worker would get."""
    def wakings():
        texts = [Path(f"/proc/{pid}/status").read_text() for pid in members(worker)]
        return [re.findall(r"ctxt_switches:.*|State:.*", text) for text in texts]

    def is_at_rest():
        before = wakings()
        time.sleep(0.1)
        return wakings() == before and "running" not in str(before)

    [worker] = [pid for pid in daemon.workers()
                if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"needy\0")]
    wait_for(is_at_rest, "the monitor to rest")
    return worker


def test_an_idle_worker_wakes_nothing_and_is_still_held_to_its_limit(start_daemon, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    daemon = start_daemon(*install(tmp_path / "plugins", f"memory = 32M\nread = {gate}"))
    dealer = daemon.connect()
    await_rest(daemon)
    assert_runs_out(dealer, "shared 64")
    answer(dealer, f"later {gate}")
    worker = await_rest(daemon)
    gate.write_text("")
    wait_for(lambda: not is_alive(worker), "the worker to be killed")
    wait_for(lambda: daemon.log().count("it has written") == 2, "the cause")


def test_the_routes_add_up(start):
    dealer = start("memory = 64M\nstack = 64M")
    assert_runs_out(dealer, "heap 48", "stack 48")
    assert_runs_out(dealer, "shared 48", "memfds 48")
    reply = do(dealer, "memfds 99", "await-stop")
    assert "ran out of its 64M (memory in needy.conf" in reply.message


def test_memory_is_counted_once_and_what_is_not_the_plugins_is_left_out(start):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as table:
        table.write(b"x" * 128 * MIB)
        table.flush()
        dealer = start(f"memory = 64M\nread = {table.name}")
        assert answer(dealer, "mapped-memfd 48", "answer 80", f"map {table.name}",
                      "linger 200") == "x"


def test_a_programs_input_may_be_larger_than_its_limit(start_daemon, tmp_path):
    (tmp_path / "count.conf").write_text("command = sh -c 'sleep 0.2; wc -c'\nmemory = 8M")
    reply = start_daemon("--plugins", tmp_path).connect().solve("count", bytes(24 * MIB))
    assert reply.result.data == b"%d\n" % (24 * MIB), reply


def test_a_read_only_table_may_be_larger_than_the_limit(start, tmp_path):
    with open(tmp_path / "table", "wb") as table:
        table.seek(3072 * MIB)
        table.write(b"z")
    assert answer(start(f"read = {table.name}"), f"map {tmp_path}/table") == "z"


def test_threads_leave_room_for_the_heap(start):
    assert answer(start(None), "crowd 1536") == "allowed"


def test_the_stack_is_as_large_as_the_settings_say_and_those_of_threads_are_not(start):
    dealer = start("stack = 100M\nmemory = 512M")
    assert answer(dealer, "stack 80", "crowd 1") == "allowed"
    reply = do(dealer, "stack 120")
    assert status(reply) == "plugin_failed"
    assert "in descend at needy.c" in reply.message
    assert "past its stack of 100M (stack in needy.conf)" in reply.message


def test_a_library_that_cannot_be_mapped_is_refused_only_if_its_own_limit_is_why(
        start_daemon, tmp_path):
    source = put(tmp_path / "array.c", b"char array[1UL << 30];")
    # As one writable segment, which the kernel holds against the limit as soon as it is mapped.
    helper = compile_plugin(tmp_path / "libarray.so", source, "-nostdlib", "-Wl,-N")
    built = compile_plugin(tmp_path / "built", SOURCES / "variant.c", '-DNAME="variant"',
                           '-DVERSION="1"', '-DFLAW=""', "-Wl,--no-as-needed", helper)
    (folder := tmp_path / "plugins").mkdir()
    daemon = start_daemon("--plugins", folder, "--worker-memory", "512M",
                          "--max-request", "1M", "--max-answer", "1M",
                          env=os.environ | {"LD_LIBRARY_PATH": str(helper.parent)})
    dealer = daemon.connect()
    await_refusal(dealer, built.rename(folder / "variant.so"), "raise memory in variant.conf")

    usual = resource.prlimit(daemon.pid, resource.RLIMIT_AS)
    taken = int(re.search(r"VmSize:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())[1])
    resource.prlimit(daemon.pid, resource.RLIMIT_AS, (taken * 1024 + 256 * MIB, usual[1]))
    put(folder / "variant.conf", b"memory = 2G")
    entry = wait_for(lambda: (entry := unused(dealer, folder / "variant.so")) and
                     "short of memory" in entry.reason and entry, "a failed trial")
    assert entry.state == pb.FILE_STATE_LOADING
    resource.prlimit(daemon.pid, resource.RLIMIT_AS, usual)
    assert dealer.solve("variant", "job").result.data == b"1 job"


def test_a_large_global_array_is_refused_with_advice_that_works(start_daemon, tmp_path):
    (tmp_path / "array.c").write_text("char array[1UL << 30];")
    plugin = compile_plugin(tmp_path / "variant.so", SOURCES / "variant.c", tmp_path / "array.c",
                            '-DNAME="variant"', '-DVERSION="1"', '-DFLAW=""')
    dealer = start_daemon("--plugins", tmp_path, "--worker-memory", "512M").connect()
    assert await_refusal(dealer, plugin, "global variables") == (
        "its global variables take 1G, and a worker may use 512M; raise memory in variant.conf")
    (tmp_path / "variant.conf").write_text("memory = 2G")
    dealer.call(reload={})
    assert dealer.solve("variant", "job").result.data == b"1 job"
