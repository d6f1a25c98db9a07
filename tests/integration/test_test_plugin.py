"""test-plugin finds each kind of fault, and finds none in a sound plugin."""

import os
import signal
import subprocess

import pytest

from authoring import examine, having, puzzled_run
from faults import COUNTDOWN
from harness import BUILD, PATIENCE, SANITIZED, TEST_PLUGINS, puzzlectl, wait_for
from installed import run
from variants import SOURCES, compile_plugin, put, variant


def flawed(folder, flaw):
    put(folder / "flawed.d" / "flaw", flaw.encode())
    return put(folder / "flawed.so", (TEST_PLUGINS / "flawed.so").read_bytes())


def status_of(command):
    script = f"ulimit -c 0; {command} >&2 || exit"
    return subprocess.run(["bash", "-c", script], timeout=PATIENCE).returncode


@pytest.mark.parametrize("file", ["lib/puzzled/plugins/jetpack.so",
                                  "lib/puzzled/plugins/lightsoff.so", "examples/sudoku.so"])
def test_our_own_plugins_pass_every_test(file):
    status, findings = examine(BUILD / file)
    assert (status, len(findings)) == (0, 18)
    # Jetpack is too quick to need should_stop, and what these tests see depends on the load.
    timed = {"options", "should_stop", "publish", "resume"}
    assert set(having("passed", findings)) >= set(findings) - timed


@pytest.mark.parametrize("flaw, failed, words", [
    ("no solve", ["load"], "set .solve"),
    ("example is invalid", ["example", "generate"], "invalid_input: no such puzzle"),
    ("counts jobs", ["repeat", "independent", "repeat_later"], "something else the second time"),
    ("wears out", ["independent", "repeat_later"], "another as a worker's first job"),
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
def test_a_failure_comes_with_a_command_that_repeats_it(flaw, status, tmp_path):
    path = put(tmp_path / "it's $(odd) 100%" / "variant.so", variant(flaw=flaw))
    shown = puzzlectl("test-plugin", path).stdout.decode()
    assert ("log: last words" in shown) == ("crashes" in flaw)
    command = shown.partition("To run this job alone: ")[2].splitlines()[0]
    assert status_of(command) == status


@pytest.mark.parametrize("flaws, verdict, found", [
    pytest.param("", "passed", dict(publish="check accepts them", resume="in all"),
                 marks=pytest.mark.long),
    ("publishes nonsense, resumes badly", "failed",
     dict(publish="out of range", resume="another result")),
    ("crashes", "failed", dict(publish="SIGABRT"))])
def test_a_longer_puzzle_tries_publishing_and_resuming(flaws, verdict, found, tmp_path):
    puzzle = put(tmp_path / "long", b"100 1" if "resume" in found else b"2 1")
    _, findings = examine(COUNTDOWN, puzzle, "-o", "slow=1", "-o", f"flaw={flaws}",
                          "--timeout", PATIENCE)
    for test, words in found.items():
        assert findings[test]["verdict"] == verdict and words in findings[test]["message"]


def test_what_a_plugin_lacks_is_skipped(tmp_path):
    status, findings = examine(put(tmp_path / "variant.so", variant(flaw="only solve")))
    assert (status, having("passed", findings)) == (0, ["load", "empty", "sandbox"])
    assert findings["check"]["message"] == "it has no check"


def test_a_plugin_finds_its_data_under_test_plugin_and_puzzled_run(tmp_path):
    put(tmp_path / "variant.so", variant(flaw="needs data"))
    put(tmp_path / "variant.d" / "table", b"")
    assert examine("variant.so", cwd=tmp_path)[0] == 0
    assert puzzled_run("variant.so", "--example", cwd=tmp_path).stdout == b"1 an example\n"


def test_a_bundled_plugin_does_not_stand_in_for_a_broken_file(tmp_path):
    status, findings = examine(put(tmp_path / "jetpack.so", b"no library"))
    assert (status, list(findings)) == (1, ["load"])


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


@pytest.mark.parametrize("flaw, verdict, test, words", [
    ("accepts anything", "failed", "check_rejects", "called none of them wrong"),
    ("accepts any number", "warning", "check_rejects", "called none of them wrong"),
    ("crashes on writing hex", "failed", "formats", "SIGABRT"),
    ("crashes on reading list", "failed", "formats", "SIGABRT"),
    ("crashes on option 0", "failed", "options", "solve with modulus=0 ended as plugin_failed"),
    ("hangs on option 1", "warning", "options", "did not stop"),
    ("leaks 4 MB", "warning", "leaks", "MiB with each solve"),
    ("leaks 2 kB", "warning", "leaks", "KiB with each solve"),
    ("leaks files", "warning", "leaks", "1 open files with each solve"),
    ("never asks", "warning", "should_stop", "never called should_stop"),
])
def test_a_subtle_flaw_is_found_and_no_other(flaw, verdict, test, words, tmp_path):
    if SANITIZED and flaw == "leaks 2 kB":
        pytest.skip("it is less than a sanitizer holds back")
    status, findings = examine(flawed(tmp_path, flaw))
    assert status == (verdict == "failed")
    assert having("warning", findings) + having("failed", findings) == [test]
    assert findings[test]["verdict"] == verdict and words in findings[test]["message"]
    if "crashes" in flaw:
        assert status_of(findings[test]["command"]) == 128 + signal.SIGABRT


def test_a_table_that_is_built_once_is_no_leak(tmp_path):
    status, findings = examine(flawed(tmp_path, "builds a table"))
    assert status == 0 and set(findings) - set(having("passed", findings)) == {"publish", "resume"}


@pytest.mark.parametrize("flaw, verdict", [("keeps its first answer", "failed"),
                                           ("ignores the puzzle", "warning")])
def test_a_stale_answer_is_found_with_no_check_and_no_generate(flaw, verdict, tmp_path):
    compile_plugin(flawed(tmp_path, flaw), SOURCES / "flawed.c", "-DONLY_SOLVE")
    assert having(verdict, examine(tmp_path / "flawed.so")[1]) == ["independent"]


def test_a_crash_that_earlier_jobs_caused_gets_no_command_that_would_not_show_it(tmp_path):
    finding = examine(flawed(tmp_path, "wears out"))[1]["leaks"]
    assert finding["verdict"] == "failed" and "earlier jobs" in finding["advice"]
    assert "command" not in finding


@pytest.mark.parametrize("flaw, status", [("tries a socket", 0), ("needs a socket", 1)])
def test_a_denied_call_is_named_and_the_advice_on_it_works(flaw, status, tmp_path):
    path = flawed(tmp_path, flaw)
    got, findings = examine(path)
    assert (got, having("warning", findings)) == (status, ["sandbox"])
    assert findings["sandbox"]["message"] == "the sandbox denied socket"
    if status:
        assert "--unconfined" in findings["example"]["advice"]
        assert examine(path, "--unconfined")[0] == 0


@pytest.mark.parametrize("deed, verdict, words", [
    ("import pwd; pwd.getpwuid(0)", "passed", "is normal when a user or a group is looked up"),
    ("socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK)", "passed", "a Unix socket was not opened"),
    ("socket(AF_UNIX, SOCK_STREAM)", "warning", "the sandbox denied socket"),
    ("socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK)", "warning", "the sandbox denied socket"),
])
def test_a_user_lookup_is_no_warning_and_hides_no_socket(deed, verdict, words, tmp_path):
    put(tmp_path / "p.d" / "p.py", f"from _socket import *\n{deed}".encode())
    path = put(tmp_path / "p.conf", b"command = /usr/bin/python3 -B p.py")
    bare = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    findings = examine(path, env=bare)[1]
    assert findings["sandbox"]["verdict"] == verdict and words in findings["sandbox"]["message"]
    assert ("PermissionError" in findings["empty"].get("printout", "") +
            findings["empty"]["message"]) == deed.startswith("socket")


needs_plain_build = pytest.mark.skipif(SANITIZED, reason="the worker has a sanitizer of its own")


@needs_plain_build
def test_a_plugin_that_is_built_with_asan_runs_and_shows_its_bad_access(tmp_path):
    path = flawed(tmp_path, "reads past a block")
    compile_plugin(path, SOURCES / "flawed.c", "-g", "-fsanitize=address")
    status, findings = examine(path)
    assert status == 1 and findings["example"]["verdict"] == "passed"
    assert not having("warning", findings)
    report = findings["empty"]["printout"]
    assert "heap-buffer-overflow" in report.splitlines()[0] and "flawed.c:" in report
    again = subprocess.run(["bash", "-c", findings["empty"]["command"]], capture_output=True)
    assert b"heap-buffer-overflow" in again.stderr


@needs_plain_build
def test_a_program_that_is_built_with_asan_runs(tmp_path):
    source = put(tmp_path / "p.d" / "p.c", b"int main(void) { return 0; }")
    run("cc", "-fsanitize=address", source, "-o", tmp_path / "p.d" / "p")
    findings = examine(put(tmp_path / "p.conf", b"command = p"))[1]
    assert having("passed", findings) == ["load", "empty", "sandbox"]


def test_the_settings_beside_a_plugin_are_honoured(tmp_path):
    path = flawed(tmp_path, "crashes on option 0")
    put(tmp_path / "flawed.conf", b"[options]\nmodulus = 0")
    example = examine(path)[1]["example"]
    assert example["verdict"] == "failed" and status_of(example["command"]) == 128 + signal.SIGABRT
    put(tmp_path / "flawed.conf", b"\nmemroy = 1G")
    status, findings = examine(path)
    assert status == 1 and findings["load"]["message"].startswith("flawed.conf: line 2: ")


def test_the_advice_on_an_exit_status_works(tmp_path):
    put(tmp_path / "p.d" / "e", b"x")
    settings = b"command = sh -c 'echo found; exit 10'\nexample = e\n"
    example = examine(put(tmp_path / "p.conf", settings))[1]["example"]
    assert "ok_exit" in example["advice"] and status_of(example["command"]) == 3
    assert examine(put(tmp_path / "p.conf", settings + b"ok_exit = 10"))[0] == 0


def test_a_denial_that_the_example_survives_is_not_blamed_for_a_failure(tmp_path):
    put(tmp_path / "p.d" / "e", b"\n")
    settings = b"command = sh -c 'nice true; read -r line'\nexample = e"
    status, findings = examine(put(tmp_path / "p.conf", settings))
    assert status == 0 and "setpriority" in findings["sandbox"]["message"]
    assert findings["empty"]["verdict"] == "warning"
    assert "invalid_exit" in findings["empty"]["advice"]


def test_a_write_outside_the_cache_is_named_and_one_inside_is_not(tmp_path):
    put(tmp_path / "p.d" / "e", b"\n")
    settings = "command = sh -c 'echo x >\"{}/table\"'\nexample = e"
    status, findings = examine(put(tmp_path / "p.conf", settings.format(tmp_path).encode()))
    assert status == 1 and f"{tmp_path}/table" in findings["example"]["printout"]
    assert "--unconfined" in findings["example"]["advice"]
    assert findings["sandbox"]["message"].startswith("the sandbox denied open")
    settings = settings.replace("echo x >", "cp e ")
    status, findings = examine(put(tmp_path / "p.conf", settings.format("$TMPDIR").encode()))
    assert (status, findings["sandbox"]["verdict"]) == (0, "passed")
