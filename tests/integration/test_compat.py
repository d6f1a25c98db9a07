"""What was built against version 1.0, or against a later header, works with today's daemon."""

import contextlib
import os
import sys

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from harness import BUILD, ROOT, SANITIZED, Daemon, pb, wait_for
from installed import run
from variants import SOURCES, compile_plugin

COMPAT = ROOT / "tests" / "compat"
HEADERS, PROTO = COMPAT / "v1" / "include", COMPAT / "v1" / "proto"
RELEASES = ["v1", "v1.1", "v1.2"]
PROTO_FILES = {
    "puzzled/v1/puzzled.proto": ROOT / "proto",
    "jetpack.proto": ROOT / "plugins" / "jetpack",
    "lightsoff.proto": ROOT / "plugins" / "lightsoff",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    compile_plugin(folder / "frozen.so", COMPAT / "plugin.c", "-std=c99", headers=HEADERS)
    compile_plugin(folder / "future.so", SOURCES / "variant_future.c")
    return folder


@pytest.fixture(scope="module")
def daemon(folder):
    with contextlib.closing(Daemon(folder / "log", "--plugins", folder, "--max-answer", 5000,
                                   "--worker-idle", 0.2)) as started:
        yield started


def description(dealer, name):
    return next(p for p in dealer.call(list_plugins={}).list_plugins.plugins if p.name == name)


def test_a_plugin_with_longer_structs_and_a_higher_minor_version_runs(dealer):
    info = description(dealer, "future")
    assert (info.abi_major, info.abi_minor) == (1, 7)
    assert [(f.name, f.help, f.readable, f.writable) for f in info.formats] == [
        ("first", "one", True, False), ("second", "two", False, True)]
    result = dealer.solve("future", "", format="first", options={"left": "mine"}).result
    assert (result.data, result.format) == (b"mine r, log_line 1, new_service 0", "second")


def test_the_frozen_plugin_is_described_as_before(dealer):
    info = description(dealer, "frozen")
    assert (info.abi_major, info.abi_minor) == (1, 0)
    assert (info.version, info.summary, info.schema) == ("1.0", "as it was", 'syntax = "proto3";')
    assert (info.example, info.example_format) == (b"a\0b", "text")
    assert [(f.name, f.help, f.readable, f.writable, f.binary) for f in info.formats] == [
        ("text", "words", True, True, False), ("bytes", "no words", False, True, True)]
    assert [(o.name, o.default_value, o.help) for o in info.options] == [
        ("first", "", ""), ("second", "2", "a number")]


def test_the_frozen_plugin_keeps_its_outcomes_and_its_life_cycle(daemon, dealer, folder):
    outcomes = [number for number in range(10) if number != 7]  # STOPPED needs a reason to stop
    statuses = [pb.Status.Name(dealer.solve("frozen", f"end {n}").status) for n in outcomes]
    assert [name.removeprefix("STATUS_") for name in statuses] == [
        "OK", "UNSOLVABLE", "WRONG_ANSWER", "INVALID_INPUT", "UNSUPPORTED", "TOO_LARGE", "GAVE_UP",
        "OUT_OF_MEMORY", "PLUGIN_FAILED"]
    assert dealer.solve("frozen", "").result.details["data"] == f"{folder}/frozen.d"
    wait_for(lambda: "host ABI 1" in daemon.log() and "frozen fini" in daemon.log())


def test_a_plugin_built_with_the_frozen_header_of_1_1_runs(start_daemon, tmp_path):
    compile_plugin(tmp_path / "later.so", COMPAT / "plugin_1_1.c", "-std=c99",
                   headers=COMPAT / "v1.1" / "include")
    dealer = start_daemon("--plugins", tmp_path, "--state", tmp_path / "state", "--unconfined",
                          "later").connect()
    assert description(dealer, "later").abi_minor == 1
    data, cache, left = dealer.solve("later", "", timeout_ms=600_000).result.data.decode().split()
    assert (data, cache) == (f"{tmp_path}/later.d", f"{tmp_path}/state/cache/later")
    assert 500 < float(left) <= 600


def test_a_plugin_built_with_the_frozen_header_of_1_2_runs(start_daemon, tmp_path):
    compile_plugin(tmp_path / "latest.so", COMPAT / "plugin_1_2.c", "-std=c99",
                   headers=COMPAT / "v1.2" / "include")
    dealer = start_daemon("--plugins", tmp_path, "--cores", 2).connect()
    assert description(dealer, "latest").abi_minor == 2
    files = [dict(name="a"), dict(name="b", data=b"bee")]
    result = dealer.solve("latest", "", puzzle_name="p", files=files).result
    assert (result.data, result.stop_reason) == (b"2 p b bee 3 [] 0 0 1", pb.STOP_REASON_RULE)
    assert (result.objective, result.bound, result.sense) == (2.5, 4, pb.SENSE_MAXIMIZE)


@pytest.mark.parametrize("release", RELEASES)
def test_a_c_client_built_with_the_frozen_header_runs(daemon, release, tmp_path):
    sanitizers = ["-fsanitize=address,undefined"] if SANITIZED else []
    run("cc", "-std=c99", *sanitizers, "-I", COMPAT / release / "include", COMPAT / "client.c",
        "-o", tmp_path / "old", BUILD / "lib" / "libpuzzled-client.so.1", f"-Wl,-rpath,{BUILD}/lib")
    assert run(tmp_path / "old", daemon.endpoint).splitlines() == [
        "major 1, descriptor 1",
        "solve: ok [in text bytes two 5000!] 23 bytes 1.0, steps 1099511627776, flags 110, "
        "attempts 1, data, warning 1",
        "check: invalid_input at 2:3 of 1, out as text",
        "generate: ok [42] 2 bytes 1.0, steps 0, flags 100, attempts 1",
        "ping: ok, version",
        "simple: gave_up",
        "pending 1, next id 0",
        "mine 1, fraction 0.25",
        "pipelined: cancelled",
    ]


def test_a_python_client_built_from_the_frozen_proto_files_runs(daemon, tmp_path):
    run("protoc", "-I", PROTO, "--python_out", tmp_path, *PROTO_FILES)
    (tmp_path / "puzzled" / "__init__.py").touch()  # or an installed package would win
    printed = run(sys.executable, "-B", COMPAT / "client.py", daemon.endpoint,
                  env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert printed.splitlines() == ["ABI 1", "1.0", "presses (2, 2)", "operations 1"]


def wire_facts(folder, file, scratch):
    """Each field and enum value of a .proto file, with all that decides how it travels."""
    def walk(path, messages, enums):
        for enum in enums:
            yield from ((path, enum.name, value.name, value.number) for value in enum.value)
        for message in messages:
            inner = f"{path}.{message.name}"
            for f in message.field:
                oneof = f.HasField("oneof_index") and message.oneof_decl[f.oneof_index].name
                yield inner, f.name, f.number, f.label, f.type, f.type_name, oneof
            yield from walk(inner, message.nested_type, message.enum_type)

    run("protoc", "-I", folder, "-o", scratch / "set", file)
    described, = FileDescriptorSet.FromString((scratch / "set").read_bytes()).file
    return set(walk(described.package, described.message_type, described.enum_type))


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("file", PROTO_FILES)
def test_a_proto_file_has_only_grown(file, release, tmp_path):
    frozen = wire_facts(COMPAT / release / "proto", file, tmp_path)
    assert frozen and not frozen - wire_facts(PROTO_FILES[file], file, tmp_path)
