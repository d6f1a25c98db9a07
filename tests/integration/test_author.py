"""What a plugin's author uses: new-plugin, the SDK and puzzled-run."""

import json
import os

import pytest

from authoring import examine, having, puzzled_run
from harness import BUILD, ROOT, SANITIZED, pb, puzzlectl, wait_for
from installed import Prefix, install
from variants import SOURCES, compile_plugin, put

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Werror"


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    home = tmp_path_factory.mktemp("moved")
    return Prefix(install(home / "first").rename(home / "second"))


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
    assert (status, having("warning", findings)) == (0, [])
    assert having("skipped", findings) == ["formats", "options", "publish", "resume"]


def test_a_new_program_passes_every_test_and_serves_from_a_moved_prefix(moved, tmp_path):
    answer = moved.shell("""
        puzzlectl new-plugin --program split
        cp -r split/split.d split/split.conf "$(pkg-config --variable=plugindir puzzled)"
        printf '91\\r\\n' | puzzlectl --local solve split -o first=larger""", tmp_path)
    assert answer == "13 7\n"
    status, findings = examine(tmp_path / "split" / "split.conf")
    assert (status, having("warning", findings)) == (0, [])
    assert having("skipped", findings) == ["leaks", "formats", "publish", "resume", "should_stop"]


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


def test_puzzled_run_runs_each_kind_of_job(tmp_path):
    sudoku = BUILD / "examples" / "sudoku.so"
    puzzle = puzzled_run(sudoku, "--generate", "--seed", "3", "-o", "clues=40", "--to", "line")
    assert (len(puzzle.stdout), puzzle.stdout.count(b".")) == (82, 41)
    answer = put(tmp_path / "answer", puzzled_run(sudoku, stdin=puzzle.stdout).stdout)
    assert puzzled_run(sudoku, "--check", answer, stdin=puzzle.stdout).returncode == 0
    assert puzzled_run(sudoku, "--check", answer, "--example").returncode == 1
    assert puzzled_run(sudoku, stdin=b"x").returncode == 2
    assert b"only one of" in puzzled_run(sudoku, "--example", answer).stderr
