"""What reaches a solver's command line, and what is made of its output."""

import os
import signal
from pathlib import Path

import pytest

from faults import MIB, Watcher, status
from harness import SANITIZED, pb, wait_for
from served_programs import Programs
from stores import answer_of, detach

PATTERNS = """objective = ^cost (.*)
bound = ^bound (.*)
optimal = ^proven$
unsolvable = ^none$
invalid = ^error
gave_up = ^unknown$
stopped = ^time is up$
stop_grace = 30
"""
START, END = "answer_start = ^begin", "answer_end = ^end$"


def lines(*texts):
    return "printf '%s\\n' " + " ".join(f"'{text}'" for text in texts) + ";"


def run(programs, script, **fields):
    """Returns the final reply, which has the log."""
    job = programs.dealer.send(solve=dict(plugin="p", puzzle=script.encode(), **fields),
                               want_log=True)
    while (reply := programs.dealer.reply_to(job)).status == pb.STATUS_IN_PROGRESS:
        continue
    return reply


def cancelled(programs, script):
    """The reply to a job that is cancelled once it waits, at the end of the script."""
    job = programs.dealer.send(want_log=True, solve=dict(
        plugin="p", puzzle=f"{script}\nsleep 600 & wait".encode()))
    wait_for(lambda: programs.processes("sleep"))
    programs.dealer.send(cancel=dict(id=job))
    while (reply := programs.dealer.receive()).id != job or reply.status == pb.STATUS_IN_PROGRESS:
        continue
    return reply


def test_files_lie_side_by_side_under_their_names_and_the_puzzle_has_a_listed_ending(programs):
    programs.add("command = sh show {puzzle} {files}\nsuffix = .lp, .mps",
                 show='for f; do printf "%s=%s;" "${f#$TMPDIR/input/}" "$(cat "$f")"; done')
    for name, shown in [("", "puzzle.lp"), ("m.MPS", "m.mps"), ("m.txt", "puzzle.lp"),
                        ("--help.mps", "puzzle.mps"), ("$(x) y.lp", "puzzle.lp")]:
        assert programs.solve("P", puzzle_name=name).result.data.decode() == f"{shown}=P;"
    names = ["--help", "a b", "$(x)", "puzzle.lp", ".bashrc"]
    reply = programs.solve("P", files=[dict(name=name, data=b"D") for name in names])
    assert reply.result.data.decode() == "puzzle-2.lp=P;" + "".join(f"{n}=D;" for n in names)
    assert status(programs.solve("P", files=[dict(name="../x")])) == "bad_request"
    programs.add("command = cat")
    assert "has no {files}" in programs.solve("P", files=[dict(name="data")]).message


def test_an_option_is_one_argument_and_never_a_flag_or_code(programs):
    programs.add("command = printf [%s] {a} --b={b} 'in {c} script' {print} ${a} {threads}\n"
                 "[options]\na = 1\nb =\nc = x\nthreads = 1")
    for a in "a b", "$(x)", "../x", "-5", "-1.5e3", "", "{b}":
        reply = programs.solve("", options={"a": a, "b": "--help"})
        assert reply.result.data.decode() == f"[{a}][--b=--help][in x script][{{print}}][${{a}}][1]"
    for options in {"a": "--help"}, {"a": "-"}, {"a": "-inf"}, {"c": "$(x)"}, {"c": "a b"}:
        assert status(programs.solve("", options=options)) == "invalid_input", options
    cores = programs.solve("", options={"threads": "4096"}).result.data.rpartition(b"[")[2][:-1]
    assert 1 <= int(cores) <= os.cpu_count()


def test_a_solver_is_told_its_time_less_a_margin(programs):
    programs.add("command = echo {seconds} {milliseconds}")
    seconds, milliseconds = map(int, programs.solve("", timeout_ms=600_000).result.data.split())
    assert 500 < seconds <= milliseconds / 1000 + 1 and milliseconds <= 595_000


def test_marks_part_answers_from_log_and_verdicts_go_before_the_exit_status(programs):
    for marks, script, answer, log in [
        (END, lines("a", "cost 5", "end", "b", "cost 3", "end", "proven", "bye"), "b\ncost 3\n",
         "end\nend\nproven\nbye\n"),
        (START, lines("hi", "begin", "a", "cost 5", "begin", "proven", "cost 3"),
         "proven\ncost 3\n", "hi\nbegin\nbegin\n"),
        (f"{START}\n{END}", lines("begin", "lost", "cost 3", "begin", "b\r", "end\r", "proven"),
         "b\r\n", "begin\nbegin\nlost\ncost 3\nend\r\nproven\n"),
        ("", "printf 'cost 3\\nproven';", "cost 3\nproven", ""),
    ]:
        programs.add_shell(PATTERNS + marks)
        reply = run(programs, script + "exit 7")
        assert (reply.result.data.decode(), reply.log.decode()) == (answer, log)
        assert (reply.result.objective, reply.result.optimal) == (3, True)


def test_each_verdict_gives_its_status(programs):
    programs.add_shell(PATTERNS + END)
    for script, expected, words in [
        (lines("none", "error: no model"), "unsolvable", "none"),
        ("echo error in line 3 >&2;" + lines("a", "end"), "invalid_input", "error in line 3"),
        (lines("unknown"), "gave_up", "unknown"),
        (lines("time is up", "none"), "gave_up", "sh stopped at its own limit"),
        (lines("half"), "plugin_failed", "sh ended without an answer"),
        ("head -c 2M /dev/zero; echo; echo end", "too_large", "--max-answer"),
    ]:
        reply = programs.solve(script)
        assert status(reply) == expected and words in reply.message, (script, reply)
    for ending in lines("time is up", "proven"), "kill -SEGV $$":
        result = programs.solve(lines("cost 2", "bound 1", "end", "cost 1") + ending).result
        assert (result.objective, result.bound, result.sense) == (2, 1, pb.SENSE_MINIMIZE)
        assert result.stopped_early and not result.optimal


def test_a_stopped_program_gives_only_a_whole_answer_and_proves_nothing(programs):
    programs.add_shell(PATTERNS + END)
    reply = cancelled(programs, "trap 'echo proven; exit 0' TERM;" + lines("a", "end", "half"))
    assert (reply.result.data, reply.log) == (b"a\n", b"end\nhalf\nproven\n")
    assert reply.result.stopped_early and not reply.result.optimal
    programs.add_shell(PATTERNS + "stop_signal = USR1")
    reply = cancelled(programs, "trap 'echo none; exit 0' USR1; echo half")
    assert status(reply) == "cancelled" and b"half\nnone\n" in reply.log
    reply = cancelled(programs, "trap 'sleep 1.2; echo late; exit 0' USR1")
    assert (reply.result.data, reply.result.stopped_early) == (b"late\n", True)


def test_an_answer_file_makes_the_output_log(programs):
    programs.add("command = sh /dev/stdin {answer}\n" + PATTERNS)
    reply = run(programs, lines("cost -4", "proven") + "echo cost 4 >$1")
    assert (reply.result.data, reply.log) == (b"cost 4\n", b"cost -4\nproven\n")
    assert (reply.result.objective, reply.result.optimal) == (4, True)
    for script in "", "ln -s /etc/passwd $1", "mkdir $1":
        assert "ended without an answer" in programs.solve(script).message


def test_output_is_read_to_its_end(programs):
    programs.add("command = bash -c 'exec > >(sleep 0.05; sort -n); cat'")
    assert programs.solve("3\n1\n2\n").result.data == b"1\n2\n3\n"


@pytest.mark.parametrize("size", ["100M", pytest.param("1G", marks=pytest.mark.long)])
def test_a_flood_of_log_takes_bounded_memory(programs, size):
    programs.add_shell(f"memory = 32M\ntimeout = 600\n{PATTERNS}{START}\n{END}")
    flood = f"yes {'chatter' * 300} | head -c {size}; head -c {size} /dev/zero >&2; echo;"
    reply = run(programs, flood + lines("begin", "a", "end"))
    assert reply.result.data == b"a\n" and len(reply.log) == 64 * 1024
    assert SANITIZED or programs.daemon.memory("VmHWM") < 64 * MIB


@pytest.mark.parametrize("flags", [(), ("--unconfined", "p")], ids=["confined", "unconfined"])
def test_processes_that_make_groups_are_paused_and_ended_with_their_job(start_daemon, tmp_path,
                                                                        flags):
    programs = Programs(start_daemon, tmp_path / "plugins", "--cores", 1, *flags)
    programs.add_shell()
    programs.dealer.submit("p", "setsid sleep 600 & timeout 600 sleep 600 & wait")
    wait_for(lambda: len(programs.processes("sleep")) == 2)
    first = set(programs.processes())
    programs.daemon.connect().submit("p", "sleep 600")
    wait_for(lambda: programs.are_paused(first), "the pause")
    programs.daemon.kill()
    wait_for(lambda: not programs.processes())


def test_a_script_resumes_from_its_checkpoint_after_a_restart(start_daemon, tmp_path):
    def start():
        programs = Programs(start_daemon, tmp_path / "plugins", "--state", tmp_path / "state")
        programs.add("command = sh count {checkpoint}", count="""
            [ -e $1 ] && exec cat $1
            trap 'echo last >$1.new; mv $1.new $1; exit 1' TERM
            echo first >$1.new; mv $1.new $1; sleep 600 & wait""")
        return programs

    for stop, answer in (signal.SIGKILL, "first\n"), (signal.SIGTERM, "last\n"):
        before = start()
        ticket = detach(before.dealer, "", plugin="p")
        wait_for(lambda: before.processes("sleep"))
        if stop == signal.SIGKILL:  # the next job is stored after the checkpoint
            wait_for(lambda: Watcher(before.daemon).plugin("p").checkpoints)
            detach(before.dealer, "1", plugin="lightsoff")
        before.daemon.process.send_signal(stop)
        before.daemon.process.wait()
        after = start()
        assert answer_of(after.dealer, ticket) == answer
        after.daemon.close()


@pytest.mark.parametrize("script", [
    pytest.param("exec sleep 600", id="itself"),
    pytest.param("sleep 600; exit", id="child", marks=pytest.mark.long)])
def test_a_program_that_is_killed_from_outside_fails_only_a_connected_job(start_daemon, tmp_path,
                                                                          script):
    programs = Programs(start_daemon, tmp_path / "plugins", "--state", tmp_path / "state")
    programs.add_shell()
    job = programs.dealer.submit("p", script)
    os.kill(*wait_for(lambda: programs.processes("sleep")), signal.SIGTERM)
    reply = programs.dealer.reply_to(job)
    assert status(reply) == "plugin_failed" and "SIGTERM" in reply.message

    again = Path(tmp_path, "again")
    ticket = detach(programs.dealer, f"[ -e {again} ] && exec echo done; {script}", plugin="p")
    victim, = wait_for(lambda: programs.processes("sleep"))
    again.touch()
    os.kill(victim, signal.SIGKILL)
    assert answer_of(programs.dealer, ticket) == "done\n"
