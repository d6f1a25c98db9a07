"""puzzlectl's commands, through pipes."""

import base64
import contextlib
import json
import os
import signal
import socketserver
import stat
import subprocess
import threading
from pathlib import Path

import pytest
import zmq.auth

from faults import Watcher
from harness import BUILD, PATIENCE, ROOT, TEST_PLUGINS, puzzlectl, wait_for

BOARD = b"1\n3\n000\n110\n010\n"
PRESSES = b"5\n1 1\n2 1\n2 2\n3 2\n3 3\n"
UNSOLVABLE = b"1\n4\n1000\n0000\n0000\n0000\n"
DAMAGED = b"1\n3\n000\n112\n010\n"
DAEMON_FLAGS = ("--plugins", TEST_PLUGINS, "--workers", 2, "--max-request", 1 << 20)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PUZZLED_ENDPOINT", f"ipc://{tmp_path}/nothing")
    for name, content in dict(board=BOARD, presses=PRESSES, hard=UNSOLVABLE, bad=DAMAGED).items():
        (tmp_path / name).write_bytes(content)


def outcome(done):
    return done.returncode, done.stdout, done.stderr


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("source", [["board"], ["-"], [], ["--", "board"]])
def test_the_standard_output_has_the_answer_alone(daemon, source):
    assert outcome(daemon.ctl("solve", "lightsoff", *source, stdin=BOARD)) == (0, PRESSES, b"")


def test_flags_stand_anywhere_and_the_endpoint_may_come_from_the_environment(daemon, monkeypatch):
    done = puzzlectl("--to", "grid", "solve", "lightsoff", "board", "--endpoint", daemon.endpoint)
    assert done.stdout == b"100\n110\n011\n"
    monkeypatch.setenv("PUZZLED_ENDPOINT", f"ipc://nothing, {daemon.endpoint} ,\r\n")
    assert puzzlectl("solve", "lightsoff", "board").stdout == PRESSES


def test_an_error_names_its_file_line_and_column(daemon):
    done = daemon.ctl("solve", "lightsoff", "bad", "--format", "codechef")
    assert outcome(done) == (2, b"", b"bad:4:3: found '2', expected 0 or 1; if the lights have "
                                     b"more states, give -o states=3 or more\n")
    done = daemon.ctl("check", "lightsoff", "board", "-", stdin=b"1\n1 x\n")
    assert done.returncode == 2 and done.stderr.startswith(b"<stdin>:2:3: ")


@pytest.mark.parametrize("arguments, stdin, status", [
    (["solve", "lightsoff", "hard"], b"", 1),
    (["check", "lightsoff", "board", "presses"], b"", 0),
    (["check", "lightsoff", "board", "-"], b"1\n1 1\n", 1),
    (["solve", "nonesuch", "board"], b"", 2),
    (["solve", "lightsoff", "board", "-o", "goal=nonesuch"], b"", 2),
    (["solve", "lightsoff", "missing"], b"", 2),
    (["solve", "lightsoff", "."], b"", 2),
    (["solve", "lightsoff", "/dev/zero"], b"", 2),
    (["solve", "faulty"], b"segfault", 3),
    (["solve", "faulty", "--timeout", "0.05"], b"spin", 3),
    (["bench", "lightsoff", "bad"], b"", 2),
    (["plugins", "nonesuch"], b"", 2),
])
def test_the_exit_status_follows_the_verdict(daemon, arguments, stdin, status):
    done = daemon.ctl(*arguments, stdin=stdin)
    assert done.returncode == status and done.stderr.count(b"\n") == 1


def test_several_files_are_printed_in_order_and_the_highest_status_wins(daemon, tmp_path):
    done = daemon.ctl("solve", "lightsoff", "hard", "bad", "missing", "board")
    assert (done.returncode, done.stdout) == (2, b"IMPOSSIBLE\n" + PRESSES)
    (tmp_path / "slow").write_text("sleep 200")
    for i in range(300):
        (tmp_path / str(i)).write_text(f"echo {i}")
    replies = lines(daemon.ctl("solve", "faulty", "--json", "slow", *range(300)))
    assert replies[0]["file"] == "slow"
    assert [reply["answer"] for reply in replies[1:]] == [str(i) for i in range(300)]


def test_files_do_not_use_up_their_deadline_behind_each_other(daemon, tmp_path):
    (tmp_path / "search").write_text("anytime")
    with solving(daemon, *["search"] * 3) as process:
        watcher = Watcher(daemon)
        wait_for(lambda: watcher.plugin().running_jobs == 2)
        process.send_signal(signal.SIGINT)
        replies = [json.loads(line) for line in process.stdout]
    assert (replies[2]["status"], replies[2]["message"]) == ("cancelled", "")  # it was never sent


def test_json_has_one_line_for_each_job(daemon, tmp_path):
    odd_name = os.fsdecode(b'a"\n\xff')
    (tmp_path / odd_name).write_bytes(DAMAGED)
    done = daemon.ctl("--json", "solve", "lightsoff", "--fewest", "board", odd_name, "missing")
    good, bad, missing = lines(done)
    assert (done.returncode, done.stderr) == (2, b"")
    assert good.items() >= dict(
        file="board", status="ok", message="", answer=PRESSES.decode(), format="codechef", steps=5,
        optimal=True, stopped_early=False, warnings=[]).items()
    assert good["details"]["nullity"] == "0"
    assert good.keys() >= {"plugin_version", "queue_us", "solve_us"}
    assert (bad["file"], bad["status"]) == ('a"\\x0a\\xff', "invalid_input")
    assert bad["location"] == dict(input="puzzle", line=4, column=3) and "answer" not in bad
    assert (missing["file"], missing["status"]) == ("missing", "bad_request")


def test_a_binary_answer_is_exact_and_in_json_base64(daemon):
    command = ("solve", "lightsoff", "board", "--to", "pbm")
    [reply] = lines(daemon.ctl(*command, "--json"))
    assert "answer" not in reply
    assert base64.b64decode(reply["answer_base64"]) == b"P4\n3 3\n\x80\xc0\x60"
    assert daemon.ctl(*command).stdout == b"P4\n3 3\n\x80\xc0\x60"


def test_generate_tells_the_seed_that_it_chose(daemon):
    command = ("generate", "lightsoff", "-o", "size=12")
    first, second = daemon.ctl(*command), daemon.ctl(*command)
    assert first.stdout != second.stdout
    seed = int(first.stderr.split()[-1])
    assert outcome(daemon.ctl(*command, "--seed", seed)) == (0, first.stdout, b"")


def test_plugins_and_reload_list_what_serves_and_what_is_refused(start_daemon, tmp_path):
    (tmp_path / "plugins").mkdir()
    own = start_daemon("--plugins", tmp_path / "plugins")
    (tmp_path / "plugins" / "junk.so").write_text("no library")
    text = own.ctl("reload").stdout.decode()
    [listing] = lines(own.ctl("plugins", "--json"))
    [junk] = listing["unused_files"]
    assert junk["state"] == "refused"
    assert f"refused: {junk['file']}\n  {junk['reason']}\n" in text
    assert len(listing["plugins"]) == 2
    for plugin in listing["plugins"]:
        assert all(plugin[field] in text for field in ("name", "version", "file", "sha256"))
    assert junk["reason"] in own.ctl("plugins", "junk").stderr.decode()


def test_a_plugins_manual_has_its_formats_options_and_example(daemon):
    [plugin] = lines(daemon.ctl("plugins", "lightsoff", "--json"))
    manual = daemon.ctl("plugins", "lightsoff").stdout.decode()
    assert manual.endswith(plugin["example"])
    for entry in plugin["formats"] + plugin["options"]:
        assert f"\n  {entry['name']} " in manual and entry["help"] in manual


def test_schema_prints_the_proto_file(daemon):
    [source] = ROOT.glob("plugins/jetpack/**/jetpack.proto")
    assert daemon.ctl("schema", "jetpack").stdout == source.read_bytes()


def test_ping_shows_the_limits(daemon):
    assert b"--max-request 1 MiB" in b" ".join(daemon.ctl("ping").stdout.split())
    assert lines(daemon.ctl("ping", "--json"))[0]["limits"]["max_workers"] == 2


def test_stats_count_the_jobs_that_bench_reports(start_daemon):
    own = start_daemon()
    [figures] = lines(own.ctl("bench", "lightsoff", "board", "--seconds", 0.1, "--json"))
    assert figures["jobs_per_second"] == pytest.approx(figures["jobs"] / figures["seconds"])
    assert 0 < figures["round_trip_median_us"] <= figures["round_trip_p99_us"]
    solved = figures["jobs"] + 1  # the warm-up
    [stats] = lines(own.ctl("stats", "--json"))
    jobs = {plugin["name"]: plugin["jobs"] for plugin in stats["plugins"]}
    assert jobs["lightsoff"] == [dict(status="ok", count=solved)]
    assert f"lightsoff ok {solved} " in " ".join(own.ctl("stats").stdout.decode().split())


@pytest.mark.parametrize("command, complaint", [
    ("", "no command"),
    ("slove x", "unknown command 'slove'"),
    ("solve", "solve takes PLUGIN [FILE...]"),
    ("solve x --fast", "unknown flag '--fast'"),
    ("solve x --to", "--to needs a value"),
    ("solve x -o goal", "expected KEY=VALUE"),
    ("solve x --timeout 0", "--timeout: found '0'"),
    ("solve x --timeout 2s", "--timeout: found '2s'"),
    ("solve x --timeout nan", "--timeout: found 'nan'"),
    ("solve x --seed 1", "solve does not take --seed"),
    ("generate x --seed -1", "--seed: found '-1'"),
    ("check x - -", "only one file can be -"),
    ("ping --endpoint localhost:7117", "expected tcp://HOST:PORT"),
    ("ping --endpoint tcp://localhost", "expected tcp://HOST:PORT"),
    ("ping --plugins .", "--plugins needs --local"),
    ("ping --local --plugins missing", "missing: No such file"),
    ("ping --local --endpoint ipc://x", "takes no --endpoint"),
    ("solve lightsoff --text 1 --local --detach", "takes no --detach"),
    ("ping --key board", "both --key and --server-key"),
    ("ping --key board --server-key board", "board holds no valid secret-key"),
    ("ping --key missing --server-key board", "missing: No such file"),
])
def test_a_mistake_on_the_command_line_is_named(command, complaint):
    done = puzzlectl(*command.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert complaint in done.stderr.decode()


def test_help_and_version_need_no_daemon():
    assert puzzlectl("--version").stdout.startswith(b"puzzlectl 1.")
    assert b"check PLUGIN PUZZLE ANSWER" in puzzlectl("--help").stdout
    manual = puzzlectl("solve", "--help").stdout
    assert b"--fewest" in manual and b"--seed" not in manual


def test_without_a_daemon_it_says_how_to_get_one():
    done = puzzlectl("solve", "lightsoff", "--json", "board", "hard")
    assert done.returncode == 3
    assert [reply["status"] for reply in lines(done)] == ["unreachable"] * 2
    assert b"no daemon is listening on ipc://" in done.stderr and b"--local" in done.stderr


def test_a_failed_write_is_a_failure(daemon):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([BUILD / "bin/puzzlectl", "--endpoint", daemon.endpoint, "solve",
                               "lightsoff", "board"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 3 and b"No space left" in done.stderr


def test_a_failed_write_ends_the_command_and_its_jobs(daemon, tmp_path):
    (tmp_path / "quick").write_text("echo x")
    (tmp_path / "endless").write_text("patient")
    done = daemon.ctl("solve", "faulty", "--timeout", 600, "quick", "endless", "endless", "missing",
                      preexec_fn=lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1))
    complaint = b"puzzlectl: cannot write the standard output: No space left on device\n"
    assert (done.returncode, done.stderr) == (3, complaint)
    Watcher(daemon).wait_until_empty()


@pytest.mark.parametrize("closed, file, status", [((0,), "-", 2), ((1,), "board", 3),
                                                  ((0, 1), "board", 3)])
def test_a_closed_stream_is_not_replaced_by_another_descriptor(closed, file, status):
    done = puzzlectl("--local", "solve", "lightsoff", file,
                     preexec_fn=lambda: list(map(os.close, closed)))
    assert done.returncode == status and b"Bad file descriptor" in done.stderr


@contextlib.contextmanager
def solving(daemon, *arguments):
    """A puzzlectl whose first job is running."""
    command = [BUILD / "bin/puzzlectl", "--endpoint", daemon.endpoint, "solve", "faulty", "--json",
               "--timeout", "600", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            stats = Watcher(daemon)
            wait_for(lambda: stats.plugin().running_jobs)
            yield process
        finally:
            process.kill()


def test_a_job_that_reports_progress_does_not_outlive_a_killed_puzzlectl(daemon, tmp_path):
    (tmp_path / "search").write_text("anytime")
    with solving(daemon, "search") as process:
        process.kill()
    Watcher(daemon).wait_until_empty()


@pytest.mark.long
def test_the_remaining_files_do_not_each_wait_for_a_daemon_that_has_gone(start_daemon, tmp_path):
    (tmp_path / "endless").write_text("patient")
    doomed = start_daemon("--plugins", TEST_PLUGINS, "--workers", 1)
    with solving(doomed, *["endless"] * 200) as process:
        doomed.kill()
        output = process.communicate(timeout=120 + PATIENCE)[0]  # it gets 120 s to come back
    assert [json.loads(line)["status"] for line in output.splitlines()] == ["unreachable"] * 200
    assert process.returncode == 3


def test_keygen_keeps_the_secret_private_and_overwrites_nothing(tmp_path):
    assert puzzlectl("keygen", "alice", umask=0).returncode == 0
    public, secret = zmq.auth.load_certificate("alice.key_secret")
    assert zmq.curve_public(secret) == public
    assert zmq.auth.load_certificate("alice.key") == (public, None)
    assert stat.S_IMODE(os.stat("alice.key_secret").st_mode) == 0o600

    assert puzzlectl("keygen", "alice").returncode == 2
    os.remove("alice.key")
    assert puzzlectl("keygen", "alice.key").returncode == 2
    assert zmq.auth.load_certificate("alice.key_secret") == (public, secret)
    assert not os.path.exists("alice.key")


def test_only_the_right_keys_get_in(daemon, start_daemon, tmp_path):
    os.mkdir("known")
    for name in ("server", "alice", "stranger"):
        puzzlectl("keygen", name)
    os.link("alice.key", "known/alice.key")
    locked = start_daemon("--key", "server.key_secret", "--authorized-keys", "known")

    def solve(target, *keys):
        flags = ("--key", keys[0], "--server-key", keys[1]) if keys else ()
        return target.ctl("solve", "lightsoff", "board", *flags)

    (tmp_path / "pasted").write_text((tmp_path / "alice.key_secret").read_text(), newline="\r\n")
    for key in ("alice.key", "alice.key_secret", "pasted"):
        assert outcome(solve(locked, key, "server.key")) == (0, PRESSES, b"")
    for done, cause in [(solve(locked), b"this client has none"),
                        (solve(locked, "stranger.key", "server.key"), b"does not know"),
                        (solve(locked, "alice.key", "stranger.key"), b"server key"),
                        (solve(daemon, "alice.key", "server.key"), b"daemon uses none")]:
        assert (done.returncode, done.stdout) == (2, b""), done.stderr
        assert b"authentication failed" in done.stderr and cause in done.stderr


@pytest.mark.parametrize("keys", [(), ("--key", "a.key", "--server-key", "a.key")])
def test_a_balancer_with_no_daemon_is_not_taken_for_a_refusal(keys):
    puzzlectl("keygen", "a")
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as hangs_up:
        threading.Thread(target=hangs_up.serve_forever, args=(0.01,), daemon=True).start()
        done = puzzlectl("ping", "--endpoint", "tcp://%s:%d" % hangs_up.server_address, *keys)
        hangs_up.shutdown()
    assert done.returncode == 3 and b"no daemon answers there" in done.stderr


def processes_with(variable):
    """The live processes that have it in their environment."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as environment:
            if variable in environment.read():
                found.append(pid)
    return found


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("t")


def test_local_outlasts_a_programs_orphans_and_ends_with_its_daemon(scratch, tmp_path):
    (tmp_path / "sh.conf").write_text("command = sh /dev/stdin")
    (tmp_path / "killer").write_text("sleep 600 & kill -9 $PPID; wait")
    flags = "--local", "--plugins", tmp_path, "solve", "sh"
    done = puzzlectl(*flags, *[tmp_path / "killer"] * 5, "--json")
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == [
        "plugin_failed"] * 5

    def child(pid):
        return wait_for(lambda: Path(f"/proc/{pid}/task/{pid}/children").read_text().split())[0]

    command = [BUILD / "bin/puzzlectl", *flags, "--text", "echo up >&2; sleep 600", "--log"]
    with subprocess.Popen(command, stderr=subprocess.PIPE,
                          env=os.environ | {"TMPDIR": scratch}) as process:
        assert b"up" in process.stderr.readline()
        os.kill(int(child(child(process.pid))), signal.SIGKILL)
        assert process.wait(PATIENCE) == 3 and b"has died" in process.stderr.read()
    assert os.listdir(scratch) == []


def test_local_leaves_nothing_behind(scratch):
    done = puzzlectl("--local", "solve", "lightsoff", "board", env=os.environ | {"TMPDIR": scratch})
    assert outcome(done) == (0, PRESSES, b"")
    assert not processes_with(bytes(scratch)) and not os.listdir(scratch)


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_local_leaves_nothing_behind_when_its_process_group_is_killed(scratch, tmp_path, death):
    (tmp_path / "job").write_text("spin")
    command = [BUILD / "bin/puzzlectl", "--local", "--plugins", TEST_PLUGINS, "solve", "faulty",
               "job"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": scratch},
                          start_new_session=True) as process:
        try:
            [socket] = wait_for(lambda: list(scratch.glob("*/socket")))
            assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
            wait_for(lambda: any(plugin["running_jobs"] for plugin in lines(
                puzzlectl("--endpoint", f"ipc://{socket}", "stats", "--json"))[0]["plugins"]))
            assert len(processes_with(bytes(scratch))) >= 3
        finally:
            os.killpg(process.pid, death)
    wait_for(lambda: not processes_with(bytes(scratch)) and not os.listdir(scratch))
