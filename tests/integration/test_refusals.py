"""A bad plugin file is refused with advice, and everything else keeps serving."""

import contextlib
import os
import struct

import pytest

from harness import BUILD, Daemon, pb, wait_for
from variants import await_refusal, await_version, label, numbered, put, running, unused, variant

PT_LOAD, PF_X, EM_VAX = 1, 1, 75


def cut_inside_code():
    library = numbered(9)
    table, = struct.unpack_from("Q", library, 32)
    entry_size, count = struct.unpack_from("HH", library, 54)
    segments = [struct.unpack_from("IIQQQQ", library, table + i * entry_size) for i in range(count)]
    start, size = next((s[2], s[5]) for s in segments if s[0] == PT_LOAD and s[1] & PF_X)
    # Without section headers, only the segments tell that something is missing.
    return library[:40] + bytes(8) + library[48:60] + bytes(4) + library[64:start + size // 2]


def flawed(flaw):
    return lambda: variant(flaw=flaw)


# The file's content, and two parts of the reason: the cause and the way out.
CASES = {
    "cut inside a segment": (cut_inside_code, "cut short", "copy or build it again"),
    "cut inside the header": (lambda: numbered(9)[:30], "cut short after 30 bytes", "copy"),
    "empty": (lambda: b"", "it is empty", "cc -shared -fPIC"),
    "source code": (lambda: b"int main;\n" * 20, "not a shared library", "cc -shared -fPIC"),
    "object file": (lambda: variant("-c"), "not a shared library", "cc -shared -fPIC"),
    "program": (lambda: (BUILD / "bin" / "puzzled-run").read_bytes(),
                "executable", "cc -shared -fPIC"),
    "another machine": (lambda: numbered(9)[:18] + struct.pack("H", EM_VAX) + numbered(9)[20:],
                        "another kind of machine", "rebuild"),
    "missing library": (lambda: numbered(9).replace(b"libc.so.6", b"libq.so.6"),
                        "libq.so.6", "install the libraries"),
    "no entry": (lambda: variant("-Dpuzzled_plugin_entry=entry"),
                 "does not export puzzled_plugin_entry", "define that function"),
    "unresolved symbol": (lambda: variant("-Dusleep=nap"),
                          "undefined symbol: nap", "link the library"),
    "another name": (lambda: variant(name="other"), 'calls itself "other"', "rename the file"),
    "bad name": (lambda: variant(name="Var iant"), '"Var iant"', 'set .name = "variant"'),
    "needs to write": (flawed("needs to write"), "its init failed", "cannot write a file"),
    **{flaw: (flawed(flaw), cause, advice) for flaw, cause, advice in [
        ("no vtable", "returned NULL", "return a static puzzled_plugin"),
        ("no abi", "ABI version is 0", ".abi = PUZZLED_ABI"),
        ("next major", "built for ABI 2.2, and this host speaks ABI 1.", "rebuild"),
        ("short plugin", "puzzled_plugin is too short", "rebuild"),
        ("short option", "puzzled_option is too short", "rebuild"),
        ("no name", "no name", 'set .name = "variant"'),
        ("no version", "needs a version", "set .version"),
        ("no solve", "no solve function", "set .solve"),
        ("option twice", 'option "size" twice', "remove one"),
        ("bad format name", 'format named "TEXT"', "lower-case letters"),
        ("latin-1 summary", "UTF-8", "mend it"),
        ("constructor crashes", "SIGSEGV (Segmentation fault) in a constructor", "puzzled-run"),
        ("constructor exits", "exited with status 7 in a constructor", "puzzled-run"),
        ("entry crashes", "in puzzled_plugin_entry", "puzzled-run"),
        ("init crashes", "SIGSEGV (Segmentation fault) in init", "puzzled-run"),
        ("init exits", "exited with status 7 in init", "puzzled-run"),
    ]},
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    put(folder / "bystander.so", variant(name="bystander"))
    log = tmp_path_factory.mktemp("daemon") / "puzzled.log"
    with contextlib.closing(Daemon(log, "--plugins", folder)) as daemon:
        yield daemon, daemon.connect(), folder / "variant.so"


@pytest.fixture
def serving(shared):
    """The daemon, a connection, and the file from which version 1 serves."""
    daemon, dealer, path = shared
    path.unlink(missing_ok=True)
    put(path, numbered(1))
    await_version(dealer, 1)
    return shared


def assert_undisturbed(dealer):
    assert running(dealer) == label(1)
    assert running(dealer, "bystander") == "1"


@pytest.mark.parametrize("case", CASES)
def test_a_bad_version_is_refused_until_it_is_mended(case, serving):
    daemon, dealer, path = serving
    content, cause, advice = CASES[case]
    put(path, content())
    assert advice in await_refusal(dealer, path, cause)
    assert_undisturbed(dealer)
    put(path, numbered(2))
    await_version(dealer, 2)
    assert unused(dealer, path) is None


@pytest.mark.parametrize("flaw, place", [("init hangs", "init"),
                                         ("constructor hangs", "a constructor")])
def test_a_plugin_that_hangs_is_refused_at_the_load_timeout(flaw, place, serving):
    daemon, dealer, path = serving
    put(path, variant(flaw=flaw))
    for seconds in 0.3, 3, 30:  # on a crowded machine, it may not get that far in the first
        put(path.with_suffix(".conf"), f"load_timeout = {seconds}".encode())
        reason = await_refusal(dealer, path, f"after {seconds} s")
        if f"still in {place}" in reason:
            break
    assert f"still in {place}" in reason and "--load-timeout" in reason
    assert_undisturbed(dealer)
    path.with_suffix(".conf").unlink()
    put(path, numbered(2))
    await_version(dealer, 2)


def test_a_mended_file_does_not_wait_for_one_that_hangs(start_daemon, tmp_path):
    path = tmp_path / "plugins" / "variant.so"
    daemon = start_daemon("--plugins", path.parent, "--load-timeout", 600)
    dealer = daemon.connect()
    put(path, variant(flaw="init hangs"))
    wait_for(lambda: (entry := unused(dealer, path)) and "trying" in entry.reason)
    put(path, numbered(1))
    await_version(dealer, 1)


def test_a_file_that_anyone_may_write_is_refused(serving):
    daemon, dealer, path = serving
    path.chmod(0o646)
    put(path, numbered(2))
    await_refusal(dealer, path, "chmod o-w")
    assert_undisturbed(dealer)
    path.chmod(0o644)
    await_version(dealer, 2)


@pytest.mark.parametrize("make, cause", [
    (os.mkfifo, "not a regular file"),
    (os.mkdir, "not a regular file"),
    (lambda path: path.symlink_to(path.name), "point the link at the library"),
    (lambda path: os.truncate(put(path, b""), 1 << 30), "larger than 256 MiB"),
], ids=["fifo", "folder", "link loop", "huge"])
def test_something_else_under_a_plugin_name_is_refused(make, cause, serving, request):
    daemon, dealer, path = serving
    odd = path.with_name(f"odd{request.node.callspec.indices['make']}.so")
    make(odd)
    await_refusal(dealer, odd, cause)
    assert_undisturbed(dealer)


@pytest.mark.parametrize("name", ["Variant.so", "a b.so", "v.1.so", "x" * 64 + ".so", "\udcff.so"],
                         ids=ascii)
def test_a_bad_file_name_is_refused(name, serving):
    daemon, dealer, path = serving
    bad = put(path.with_name(name), numbered(2))
    await_refusal(dealer, str(bad).replace("\udcff", "?"), "rename it to NAME.so")
    assert_undisturbed(dealer)
    bad.unlink()


def test_the_reason_reaches_clients_and_the_log(start_daemon, tmp_path):
    path = put(tmp_path / "plugins" / "variant.so", variant(flaw="no solve"))
    daemon = start_daemon("--plugins", path.parent)
    reply = daemon.connect().solve("variant", "job")
    assert reply.status == pb.STATUS_UNKNOWN_PLUGIN
    for text in (reply.message, daemon.log(), daemon.ctl("plugins").stdout.decode()):
        assert "it has no solve function; set .solve" in text
