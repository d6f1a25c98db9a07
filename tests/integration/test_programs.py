"""Programs as plugins: a NAME.conf with a command, served by the bundled adapter."""

import os
import signal
import sys
from pathlib import Path

import pytest

from authoring import puzzled_run
from harness import SANITIZED, pb, wait_for
from served_programs import Programs
from variants import await_refusal, put


def test_any_bytes_go_in_and_come_out(programs):
    plugin = programs.add("command = cat\nversion = 7b\nsummary = Copies\nexample = e", e="hi\n")
    assert (plugin.version, plugin.summary, plugin.example) == ("7b", "Copies", b"hi\n")
    assert not plugin.can_check and not plugin.can_generate
    for puzzle in b"", bytes(range(256)), os.urandom(1 << 20):
        reply = programs.solve(puzzle)
        assert (reply.status, reply.result.data) == (pb.STATUS_OK, puzzle)


def test_a_program_in_the_data_folder_wins_and_runs_there_with_no_shell(programs):
    script = '#!/bin/sh\nprintf "[%s]" "$@" *'
    programs.add("""command = cat 'a b' "it's" $HOME * >x""", cat=script)
    assert programs.solve("").result.data == b"[a b][it's][$HOME][*][>x][cat]"


@pytest.mark.parametrize("script, status, message, answer", [
    ("echo yes; echo chatter >&2", pb.STATUS_OK, "", b"yes\n"),
    ("echo yes; exit 30", pb.STATUS_OK, "", b"yes\n"),
    ("echo no; echo why >&2; exit 20", pb.STATUS_UNSOLVABLE, "why", b"no\n"),
    ("echo bad line >/dev/stderr; exit 2", pb.STATUS_INVALID_INPUT, "bad line", b""),
    ("seq 100000 >&2; exit 1", pb.STATUS_PLUGIN_FAILED,
     "sh exited with status 1: " + " | ".join(map(str, range(99991, 100001))), b""),
    (r"printf 'a\0\377\r\n' >&2; kill -ABRT $$", pb.STATUS_PLUGIN_FAILED,
     "sh was killed by SIGABRT: a??", b""),
])
def test_the_exit_status_decides(script, status, message, answer, programs):
    programs.add_shell("ok_exit = 10, 30\nunsolvable_exit = 20\ninvalid_exit = 2")
    reply = programs.solve(script)
    assert (reply.status, reply.message, reply.result.data) == (status, message, answer)


def test_options_arrive_as_they_were_and_never_as_arguments(start_daemon, tmp_path, monkeypatch):
    monkeypatch.setenv("PUZZLED_OPTION_OTHER", "from the daemon's own environment")
    programs = Programs(start_daemon, tmp_path / "plugins")
    programs.add_shell("[options]\nmax-depth = 20\nblank =")
    show = 'printf %s "$#|$PUZZLED_OPTION_MAX_DEPTH|${PUZZLED_OPTION_BLANK?}|$PUZZLED_OPTION_OTHER"'
    assert programs.solve(show).result.data == b"0|20||"
    for value in "$(echo x) `echo y`; z | 'a' \"b\" \\ * & > %s", "two\nlines\n", " é=1 ", "":
        reply = programs.solve(show, options={"max-depth": value})
        assert reply.result.data.decode() == f"0|{value}||"
    assert programs.solve(show, options={"other": "1"}).status == pb.STATUS_INVALID_INPUT


def test_check_gets_both_inputs_and_generate_its_seed(programs):
    programs.add("command = cat\ncheck_command = sh check\n"
                 "generate_command = printenv PUZZLED_SEED", check='cmp - "$PUZZLED_ANSWER" >&2')
    assert programs.dealer.check("p", "same", "same").status == pb.STATUS_OK
    wrong = programs.dealer.check("p", "same", "sane")
    assert wrong.status == pb.STATUS_WRONG_ANSWER and "differ" in wrong.message
    assert programs.dealer.generate("p", seed=2**64 - 1).result.data == b"18446744073709551615\n"


def test_at_the_deadline_a_solver_behind_a_script_may_print_its_best_answer(programs):
    programs.add("command = sh wrapper", wrapper="trap : TERM; sh solver; exit $?", solver="""
        trap 'echo best; exit 0' TERM
        sleep 1000 & echo ready >&2; wait""")

    def best_answer():
        """A crowded machine may use up the grace, so this is tried until it works."""
        seen = programs.daemon.log().count("]: ready")
        job = programs.dealer.submit("p", "")
        wait_for(lambda: programs.daemon.log().count("]: ready") > seen)
        programs.dealer.send(cancel=dict(id=job))
        replies = [programs.dealer.receive(), programs.dealer.receive()]
        return next((r.result for r in replies if r.id == job and r.status == pb.STATUS_OK), None)

    result = wait_for(best_answer)
    assert (result.data, result.stopped_early) == (b"best\n", True)


FORKS = "sleep 1000 & (sleep 1000 & (trap '' TERM HUP; sleep 1000) &) ;"
MISBEHAVIOURS = {
    "leaves children": ("exec >&-;" + FORKS, pb.STATUS_OK),
    "leaves children that hold its output": (FORKS + "echo done", pb.STATUS_TIMEOUT),
    "tries to leave the group": (
        "exec >&-; setsid sleep 1000 & timeout 1000 sleep 1000 & sleep 0.1", pb.STATUS_OK),
    "hangs": (FORKS + "echo half an answer; sleep 1000", pb.STATUS_TIMEOUT),
    "ignores SIGTERM": ("trap '' TERM;" + FORKS + "sleep 1000", pb.STATUS_TIMEOUT),
    "stops itself": ("kill -STOP $$", pb.STATUS_TIMEOUT),
    "closes its output": ("exec >&- 2>&-; sleep 1000", pb.STATUS_TIMEOUT),
    "floods its output": (FORKS + "yes", pb.STATUS_TOO_LARGE),
    "floods its errors": ("yes >&2", pb.STATUS_TIMEOUT),
    "never reads its input": ("exit 0\n" + "#" * (4 << 20), pb.STATUS_OK),
}


@pytest.mark.parametrize("flags", [(), ("--unconfined", "p")], ids=["confined", "unconfined"])
def test_a_program_that_misbehaves_costs_one_job_and_leaves_no_process(flags, start_daemon,
                                                                       tmp_path):
    programs = Programs(start_daemon, tmp_path / "plugins", *flags)
    programs.add_shell("stop_grace = 0.05")
    for name, (script, status) in MISBEHAVIOURS.items():
        reply = programs.solve(script, timeout_ms=100 if status == pb.STATUS_TIMEOUT else 0)
        assert reply.status == status, (name, reply)
        if status == pb.STATUS_TIMEOUT:  # on a crowded machine the worker is killed first
            wait_for(lambda: not programs.processes(), name)
        else:
            assert not programs.processes(), name
        assert programs.solve("echo fine").result.data == b"fine\n", name


@pytest.mark.parametrize("victim", ["daemon", "worker"])
@pytest.mark.parametrize("paused", [False, True], ids=["running", "paused"])
def test_nothing_outlives_a_sigkill(victim, paused, programs):
    programs.add_shell()
    programs.dealer.submit("p", FORKS + "sleep 1000; exit")
    # All four, since a shell cannot stop while its child is between vfork and exec.
    wait_for(lambda: len(programs.processes("sleep")) == 4)
    worker = os.getpgid(min(programs.processes()))
    if paused:
        os.killpg(worker, signal.SIGSTOP)
        wait_for(lambda: programs.are_paused(programs.processes()))
    if victim == "daemon":
        programs.daemon.kill()
    else:
        os.kill(worker, signal.SIGKILL)
    wait_for(lambda: not programs.processes())


def test_a_program_is_paused_for_a_quick_job_and_then_carries_on(start_daemon, tmp_path):
    programs = Programs(start_daemon, tmp_path / "plugins", "--workers", "1")
    programs.add_shell()
    go = tmp_path / "go"
    long_job = programs.dealer.submit("p", f"until [ -e {go} ]; do sleep 0.01; done; echo late")
    wait_for(programs.processes)
    other = programs.daemon.connect()
    assert other.solve("p", "echo quick").result.data == b"quick\n"
    go.touch()
    assert programs.dealer.reply_to(long_job).result.data == b"late\n"
    assert programs.restarts() == 0


def test_the_sandbox_and_the_limits_hold(start_daemon, tmp_path):
    programs = Programs(start_daemon, tmp_path / "plugins", "--state", tmp_path / "state")
    programs.add_shell("memory = 200M\nstack = 64M")
    assert programs.solve(f"echo x >{tmp_path}/outside").status == pb.STATUS_PLUGIN_FAILED
    assert not (tmp_path / "outside").exists()
    python = f"{sys.executable} -S -c "
    assert "PermissionError" in programs.solve(python + "'import socket; socket.socket()'").message
    assert programs.solve("ulimit -s").result.data == b"65536\n"
    assert programs.solve('echo kept >"$PUZZLED_CACHE_DIR/table"').status == pb.STATUS_OK
    assert (tmp_path / "state" / "cache" / "p" / "table").read_text() == "kept\n"
    os.utime(table := tmp_path / "state" / "cache" / "p" / "table", (0, 0))
    assert programs.solve('touch "$PUZZLED_CACHE_DIR/table" "$TMPDIR/new"').status == pb.STATUS_OK
    assert table.stat().st_mtime > 0
    if not SANITIZED:
        assert programs.solve(python + "'b\"x\" * (900 << 20)'").status == pb.STATUS_OUT_OF_MEMORY


def test_modes_and_times_can_be_set_inside_the_cache_folder_alone(start_daemon, tmp_path):
    programs = Programs(start_daemon, tmp_path / "plugins", "--state", tmp_path / "state")
    programs.add_shell()
    cache, outside = tmp_path / "state" / "cache" / "p", put(tmp_path / "outside", b"")
    before = outside.stat().st_ctime_ns, cache.stat().st_mode
    programs.solve(f"""cd {cache}; echo x >table; ln -s {outside} link
        {sys.executable} -S -c 'import os; os.fchmod(os.open("table", 0), 0o4751)'
        touch -d @7 copy; chmod 0 link . {outside}; touch link""")
    assert (cache / "table").stat().st_mode & 0o7777 == 0o751
    assert (outside.stat().st_ctime_ns, cache.stat().st_mode) == before
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if not yama.exists() or yama.read_text() == "0\n":
        assert programs.solve(f"cd {cache}; chmod 640 copy").status == pb.STATUS_OK
        assert ((cache / "copy").stat().st_mode & 0o777, (cache / "copy").stat().st_mtime) == (
            0o640, 7)


def test_temporary_files_last_for_one_job_even_if_its_worker_is_killed(start_daemon, tmp_path):
    programs = Programs(start_daemon, tmp_path / "plugins", "--state", tmp_path / "state")
    programs.add_shell()
    cache = tmp_path / "state"
    litter = 'ls -A "$TMPDIR"; echo x >"$(mktemp -d)/litter";'
    for _ in range(2):
        reply = programs.solve(litter + 'cat "$TMPDIR"/*/litter')
        assert (reply.result.data, list(cache.rglob("litter"))) == (b"x\n", [])

    job = programs.dealer.submit("p", litter + "sleep 1000; exit")
    wait_for(lambda: list(cache.rglob("litter")))
    os.kill(os.getpgid(min(programs.processes())), signal.SIGKILL)
    assert programs.dealer.reply_to(job).status == pb.STATUS_PLUGIN_FAILED
    assert programs.solve("").status == pb.STATUS_OK
    assert not list(cache.rglob("litter"))


@pytest.mark.parametrize("settings, script, words", [
    ("command = no-such-solver", "", "there is no program no-such-solver in "),
    ('command = "sort -n"', "", "quote single words"),
    ("command = cat\ncheck_command = ./cat", "", "check_command: there is no file "),
    ("command = run", "#!/bin/sh\r\necho 1\r\n", "Windows line ends"),
    ("command = run", "\ufeff#!/bin/sh\necho 1\n", "byte order mark"),
    ("command = run", "#!/no/such/python\n", "needs the interpreter /no/such/python"),
    ("command = cat --data={files}", "", "{files} must be a word of its own"),
    ("command = cat {puzzle}\nresident = true", "", "a resident program starts once"),
    ("command = cat\nobjective = cost .*", "", "line 2: objective: found"),
    ("command = cat\noptimal = (", "", "a POSIX extended regular expression"),
    ("command = cat\nexample = 1 2 3", "", "example names a file"),
    ("command = cat\n[options]\na-b = 1\na_b = 2", "", "line 4: the options a-b and a_b"),
])
def test_a_mistake_is_refused_with_its_cause(settings, script, words, programs):
    await_refusal(programs.dealer, programs.write(settings, run=script), words)


def test_making_a_program_executable_mends_its_refusal(programs):
    script = put(programs.folder / "p.d" / "run", b"#!/bin/sh\necho mended")
    await_refusal(programs.dealer, programs.write("command = run"), "chmod +x")
    script.chmod(0o755)
    wait_for(lambda: programs.solve("").result.data == b"mended\n")


def test_a_program_outside_the_data_folder_may_be_replaced_while_it_serves(programs, tmp_path):
    put(tmp_path / "run", b"#!/bin/sh\necho old").chmod(0o755)
    programs.add(f"command = {tmp_path}/run")
    assert programs.solve("").result.data == b"old\n"
    put(tmp_path / "new", b"#!/bin/sh\necho new").chmod(0o755)
    (tmp_path / "new").rename(tmp_path / "run")
    assert programs.solve("").result.data == b"new\n"


def test_puzzled_run_runs_a_program(tmp_path):
    put(tmp_path / "p.conf", b"command = tr a-z A-Z")
    assert puzzled_run("p.conf", stdin=b"loud", cwd=tmp_path).stdout == b"LOUD"


def test_a_script_that_is_edited_in_place_reaches_jobs_only_after_its_trial(start_daemon, tmp_path):
    state, folder = tmp_path / "state", tmp_path / "plugins"
    part = put(folder / "p.d" / "parts" / "word", b"grep -q worker && echo $PPID || echo one")
    programs = Programs(start_daemon, folder, "--state", state, "--workers", 1)
    programs.add("command = run\nexample = e", run="#!/bin/sh\n. parts/word", e="x")
    for path, text, words in [(part, b"exit 3", "status 3"),
                              (folder / "p.d" / "run", b"", f"{folder}/p.d/run is empty")]:
        put(path, text)
        assert programs.solve("").result.data == b"one\n"
        programs.dealer.call(reload={})
        await_refusal(programs.dealer, folder / "p.conf", words)
        assert programs.solve("").result.data == b"one\n"

    os.kill(int(programs.solve("worker").result.data), signal.SIGKILL)
    wait_for(lambda: programs.restarts() == 1, "the worker's end")
    assert programs.solve("").result.data == b"one\n"

    put(folder / "p.d" / "run", b"#!/bin/sh\necho two")
    wait_for(lambda: programs.solve("").result.data == b"two\n", "the mended script")
    wait_for(lambda: len(list(state.glob("*/copies/*"))) == 2, "the refused copies to go")
    programs.daemon.close()
    assert not list(state.glob("*/copies"))


def test_a_second_daemon_on_a_state_folder_leaves_the_first_its_copies(start_daemon, tmp_path):
    flags = "--state", tmp_path / "state", "--store", f"postgresql:///down?host={tmp_path}"
    both = []
    for word in "first", "second":
        (tmp_path / word).mkdir()
        both.append(Programs(start_daemon, tmp_path / word, *flags))
        both[-1].add("command = cat word", word=word)
    assert [each.solve("").result.data for each in both] == [b"first", b"second"]


def test_a_programs_copy_is_bounded_and_lacks_nothing(start_daemon, tmp_path):
    data = tmp_path / "plugins" / "p.d"
    for name in "small", ".git/small", "many/0", "sub/small", "../common/small":
        put(data / name, b"x")
    os.truncate(put(data / "table", b"x"), 3 << 30)
    for number in range(1, 1001):
        os.link(data / "many" / "0", data / "many" / str(number))
    (data / "inner").symlink_to("small")
    (data / "sub" / "outer").symlink_to("../../common/small")
    programs = Programs(start_daemon, data.parent, "--state", tmp_path / "state")
    programs.add_shell("read = ../common")
    names = "small table .git/small many/1000 sub/small inner sub/outer ../common/small"
    assert programs.solve(f"head -qc1 {names}").result.data == b"x" * 8
    copy, = tmp_path.glob("state/*/copies/*/p.d")
    assert sorted(str(Path(folder, name).relative_to(copy)) for folder, _, files in os.walk(copy)
                  for name in files if not Path(folder, name).is_symlink()) == [
        "small", "sub/small"]
