"""What a plugin's author uses: new-plugin, the SDK, test-plugin and puzzled-run."""

import json
import os
import signal
import subprocess

import pytest

from harness import BUILD, PATIENCE, ROOT, SANITIZED, pb, puzzlectl, wait_for
from installed import Prefix, install
from variants import SOURCES, compile_plugin, put, variant

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Werror"


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    home = tmp_path_factory.mktemp("moved")
    return Prefix(install(home / "first").rename(home / "second"))


def examine(path, *flags, **popen):
    """test-plugin's exit status, and its findings by test."""
    done = puzzlectl("test-plugin", "--json", path, *flags, **popen)
    lines = map(json.loads, done.stdout.splitlines())
    return done.returncode, {line["test"]: line for line in lines}


def having(verdict, findings):
    return [test for test, finding in findings.items() if finding["verdict"] == verdict]


def puzzled_run(*args, stdin=b"", **popen):
    return subprocess.run([BUILD / "bin" / "puzzled-run", *args], input=stdin, capture_output=True,
                          timeout=PATIENCE, **popen)


def test_a_new_plugin_builds_installs_and_serves_from_a_moved_prefix(moved, start_daemon, tmp_path):
    dealer = start_daemon(program=moved.path / "bin" / "puzzled").connect()
    moved.shell(f"""
        puzzlectl new-plugin my-puzzle_2
        cd my-puzzle_2
        CFLAGS="{STRICT}" cmake -B build -G Ninja
        cmake --build build
        cmake --install build""", tmp_path)
    wait_for(lambda: dealer.solve("my-puzzle_2", "91\n").result.data == b"7 13\n")
    assert dealer.solve("my-puzzle_2", "97").status == pb.STATUS_UNSOLVABLE
    assert dealer.check("my-puzzle_2", "91", "7 12").status == pb.STATUS_WRONG_ANSWER
    assert dealer.solve("my-puzzle_2", str(2**63 - 25), timeout_ms=50).status == pb.STATUS_TIMEOUT

    status, findings = examine(tmp_path / "my-puzzle_2" / "build" / "my-puzzle_2.so")
    assert (status, len(having("passed", findings))) == (0, len(findings))


def test_pkg_config_finds_the_header_and_the_plugin_folder(moved, tmp_path):
    answer = moved.shell(f"""
        puzzlectl new-plugin plain
        cc -std=c99 {STRICT} -shared -fPIC $(pkg-config --cflags puzzled) plain/plain.c \\
            -o "$(pkg-config --variable=plugindir puzzled)/plain.so"
        echo 15 | puzzlectl --local solve plain""", tmp_path)
    assert answer == "3 5\n"


@pytest.mark.skipif(SANITIZED, reason="the program links without the sanitizers' libraries")
def test_the_cmake_package_has_the_client_and_knows_its_version(moved, daemon, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user LANGUAGES C)
        find_package(puzzled 999 QUIET)
        if(puzzled_FOUND)
          message(FATAL_ERROR "another major version was accepted")
        endif()
        find_package(puzzled 1.0 REQUIRED)
        add_executable(user {ROOT}/tests/compat/client.c)
        target_link_libraries(user PRIVATE puzzled::client)""")
    moved.shell("cmake -B build -G Ninja && cmake --build build", tmp_path)
    assert "ping: ok" in moved.shell(f"LD_LIBRARY_PATH= build/user {daemon.endpoint}", tmp_path)


def test_new_plugin_never_overwrites(tmp_path):
    first = puzzlectl("new-plugin", "mine", "--json", cwd=tmp_path)
    assert json.loads(first.stdout)["files"] == ["mine/mine.c", "mine/CMakeLists.txt"]
    (tmp_path / "mine" / "mine.c").write_text("my work")
    again = puzzlectl("new-plugin", "mine", cwd=tmp_path)
    assert again.returncode == 2 and b"already exists" in again.stderr
    assert (tmp_path / "mine" / "mine.c").read_text() == "my work"


@pytest.mark.parametrize("name", ["", "Mine", "a/b", "..", "mine.so", "x" * 64])
def test_new_plugin_refuses_a_name_that_no_daemon_would_load(name, tmp_path):
    done = puzzlectl("new-plugin", name, cwd=tmp_path)
    assert done.returncode == 2 and b"lower-case letters" in done.stderr
    assert not os.listdir(tmp_path)


def test_a_plugin_in_cxx_serves(start_daemon, tmp_path):
    compile_plugin(tmp_path / "cxx.so", SOURCES / "variant_cxx.cpp", "-std=c++11", "-pthread",
                   "-fvisibility=hidden", *STRICT.split(), compiler="c++")
    dealer = start_daemon("--plugins", tmp_path).connect()
    assert dealer.solve("cxx", "3 1 2").result.data == b"1 2 3 "
    if not SANITIZED:  # ASan can only throw if libstdc++ was there when the program started
        assert dealer.solve("cxx", "three").status == pb.STATUS_INVALID_INPUT


@pytest.mark.parametrize("file", ["lib/puzzled/plugins/jetpack.so",
                                  "lib/puzzled/plugins/lightsoff.so", "examples/sudoku.so"])
def test_our_own_plugins_pass_every_test(file):
    status, findings = examine(BUILD / file)
    assert (status, having("passed", findings)) == (0, list(findings))
    assert len(findings) == 9


@pytest.mark.parametrize("flaw, failed, words", [
    ("no solve", ["load"], "set .solve"),
    ("example is invalid", ["example", "generate"], "invalid_input: no such puzzle"),
    ("counts jobs", ["repeat", "repeat_later"], "something else the second time"),
    ("wears out", ["repeat_later"], "something else the second time"),
    ("check rejects", ["check", "generate", "empty", "cut_off", "scrambled"], "wrong_answer"),
    ("generates nonsense", ["generate"], "invalid_input"),
    ("empty crashes", ["empty"], "SIGSEGV"),
    ("empty-answer exits", ["empty"], "check ended as plugin_failed"),
    ("cut-off crashes", ["cut_off", "scrambled"], "SIGSEGV"),
    ("scrambled exits", ["scrambled"], "status 7"),
])
def test_each_flaw_fails_the_test_that_is_about_it(flaw, failed, words, tmp_path):
    status, findings = examine(put(tmp_path / "variant.so", variant(flaw=flaw)))
    assert (status, having("failed", findings)) == (1, failed)
    assert words in findings[failed[0]]["message"]


def test_a_job_that_hangs_fails_at_the_timeout(tmp_path):
    path = put(tmp_path / "variant.so", variant(flaw="empty hangs"))
    status, findings = examine(path, "--timeout", 0.2)
    assert status == 1 and "solve ended as timeout" in findings["empty"]["message"]


@pytest.mark.parametrize("flaw, status", [("scrambled crashes", 139), ("empty-answer exits", 7)])
def test_a_failure_comes_with_a_command_that_repeats_it(flaw, status, moved, tmp_path):
    path = put(tmp_path / "it's $(odd) 100%" / "variant.so", variant(flaw=flaw))
    shown = puzzlectl("test-plugin", path).stdout.decode()
    assert ("log: last words" in shown) == ("crashes" in flaw)
    command = shown.partition("To run this job alone: ")[2].splitlines()[0]
    assert moved.shell(f"ulimit -c 0; {command} >&2 || echo $?", tmp_path) == f"{status}\n"


def test_what_a_plugin_lacks_is_skipped(tmp_path):
    status, findings = examine(put(tmp_path / "variant.so", variant(flaw="only solve")))
    assert (status, having("passed", findings)) == (0, ["load", "empty"])
    assert findings["check"]["message"] == "it has no .check"


def test_a_plugin_finds_its_data_under_test_plugin_and_puzzled_run(tmp_path):
    put(tmp_path / "variant.so", variant(flaw="needs data"))
    put(tmp_path / "variant.d" / "table", b"")
    assert examine("variant.so", cwd=tmp_path)[0] == 0
    assert puzzled_run("variant.so", "--example", cwd=tmp_path).stdout == b"1 an example\n"


def test_a_bundled_plugin_does_not_stand_in_for_a_broken_file(tmp_path):
    status, findings = examine(put(tmp_path / "jetpack.so", b"no library"))
    assert (status, list(findings)) == (1, ["load"])


def test_the_sandbox_applies_unless_it_is_lifted(tmp_path):
    path = put(tmp_path / "variant.so", variant(flaw="needs to write"))
    assert examine(path)[0] == 1
    assert examine(path, "--unconfined")[0] == 0


@pytest.mark.parametrize("file, words", [("none.so", b"No such file"), ("a.c", b"NAME.so")])
def test_test_plugin_wants_a_library_that_exists(file, words, tmp_path):
    done = puzzlectl("test-plugin", file, cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr


def test_test_plugin_leaves_nothing_behind_even_when_interrupted(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    env = os.environ | {"TMPDIR": str(scratch)}
    path = put(tmp_path_factory.mktemp("p") / "variant.so", variant(flaw="empty hangs"))
    with subprocess.Popen([BUILD / "bin" / "puzzlectl", "test-plugin", path], env=env,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ok    loads\n"
        assert os.listdir(scratch)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    wait_for(lambda: not os.listdir(scratch))

    assert examine(put(path, variant(flaw="only solve")), env=env)[0] == 0
    assert not os.listdir(scratch)


def test_puzzled_run_runs_each_kind_of_job(tmp_path):
    sudoku = BUILD / "examples" / "sudoku.so"
    puzzle = puzzled_run(sudoku, "--generate", "--seed", "3", "-o", "clues=40", "--to", "line")
    assert (len(puzzle.stdout), puzzle.stdout.count(b".")) == (82, 41)
    answer = put(tmp_path / "answer", puzzled_run(sudoku, stdin=puzzle.stdout).stdout)
    assert puzzled_run(sudoku, "--check", answer, stdin=puzzle.stdout).returncode == 0
    assert puzzled_run(sudoku, "--check", answer, "--example").returncode == 1
    assert puzzled_run(sudoku, stdin=b"x").returncode == 2
    assert b"only one of" in puzzled_run(sudoku, "--example", answer).stderr
