"""Resident programs, which take their jobs as lines of JSON."""

import json
import os
import signal
import sys

import pytest

from authoring import examine, having
from faults import status
from harness import pb, puzzlectl, wait_for

# It runs each puzzle that starts with "!" as Python, and answers any other with the job's line.
SCRIPT = """import json, os, signal, sys, time
print('{"answer": "a banner"}', flush=True)
def say(**fields):
    print(json.dumps(fields), flush=True)
for line in sys.stdin:
    job = json.loads(line)
    if job.get("puzzle", "").startswith("!"):
        exec(job["puzzle"][1:])
    else:
        say(answer=job)
"""
COMMAND = f"{sys.executable} -S solver"
PID = "!say(answer=os.getpid())"


@pytest.fixture
def resident(programs):
    programs.add(f"command = {COMMAND}\ncheck_command = {COMMAND}\ngenerate_command = echo made\n"
                 "resident = true\nworkers = 1\nstop_grace = 30\n[options]\ndepth = 3",
                 solver=SCRIPT)
    return programs


def test_one_process_gets_each_jobs_fields(resident):
    pid = resident.solve(PID).result.data
    job = json.loads(resident.solve("é\n\0" * 9000, puzzle_name="a.txt", timeout_ms=600_000, files=[
        dict(name="b", data=b"text"), dict(name="c", data=b"\xff")]).result.data)
    assert 500 < job.pop("time_left") <= 600
    assert job == dict(id=2, plugin="p", call="solve", options={"depth": "3"}, puzzle_name="a.txt",
                       puzzle="é\n\0" * 9000, files={"b": "text"}, files_base64={"c": "/w=="})
    job = json.loads(resident.dealer.check("p", b"\xff", "guess").result.data)
    assert (job["call"], job["puzzle_base64"], job["answer"]) == ("check", "/w==", "guess")
    assert resident.solve(PID).result.data == pid
    assert resident.dealer.generate("p").result.data == b"made\n"
    assert status(resident.solve(PID)) == "ok"


def test_a_reply_has_the_fields_of_a_record(resident):
    result = resident.solve("""!say(answer_base64="/w==", objective=2.5, bound=3, sense="max",
        steps=7, optimal=True, details={"nodes": 9}, warnings=["hm"], id=job["id"])""").result
    assert (result.data, result.objective, result.bound, result.sense, result.steps) == (
        b"\xff", 2.5, 3, pb.SENSE_MAXIMIZE, 7)
    assert (result.optimal, dict(result.details), result.warnings) == (True, {"nodes": "9"}, ["hm"])
    for fields, expected, words in [
        ("status='unsolvable', message='a wall'", "unsolvable", "a wall"),
        ("status='invalid_input'", "invalid_input", ""),
        ("status='fine'", "plugin_failed", "its status is none of ok, "),
        ("answer='a', objective=float('nan')", "plugin_failed", "it is not JSON"),
        ("answer=None", "plugin_failed", "its answer is null"),
        ("answer='a' * (2 << 20)", "too_large", "--max-answer"),
        ("answer='a' * (8 << 20)", "too_large", "--max-answer"),
    ]:
        reply = resident.solve(f"!say({fields})")
        assert status(reply) == expected and words in reply.message, reply


@pytest.mark.parametrize("deed, outcomes", [
    ("print('chatter'); print({'a': 1}); say(x=1); say(answer='own')", ["own", "next"]),
    ("say(answer='stale', id=-1); say(answer='own')", ["own", "next"]),
    ("say(answer='own'); print('no newline', end='', flush=True)", ["own", "next"]),
    ("say(answer='own'); time.sleep(0.1); say(answer='late')", ["plugin_failed", "next"]),
    ("say(answer='own'); sys.stdout.write('{\"answer\": \"unflushed\"}\\n')",
     ["own", "plugin_failed"]),
    ("say(answer='own'); sys.exit()", ["own", "next"]),
    ("print('{\"answer\": \"ha', end='', flush=True); os.abort()", ["plugin_failed", "next"]),
    ("say(status='in_progress', answer='own'); 1 / 0", ["own", "next"]),
])
def test_no_job_gets_anothers_answer(resident, deed, outcomes):
    puzzles = [f"!{deed}", "!say(answer='next')", "!say(answer='third')"]
    replies = [resident.dealer.reply_to(job)
               for job in [resident.dealer.submit("p", puzzle) for puzzle in puzzles]]
    assert [each.result.data.decode() or status(each) for each in replies] == [*outcomes, "third"]


def test_one_that_overruns_may_still_answer_and_is_started_again(resident):
    pid = resident.solve(PID).result.data
    job = resident.dealer.send(want_answers=True, solve=dict(plugin="p", puzzle=b"""!
signal.signal(signal.SIGTERM, lambda *_: say(answer="better", optimal=True))
say(status="in_progress", answer="first")
while True: time.sleep(0.01)"""))
    assert resident.dealer.reply_to(job).best.data == b"first"
    resident.dealer.send(cancel=dict(id=job))
    while (reply := resident.dealer.receive()).id != job or reply.status == pb.STATUS_IN_PROGRESS:
        continue
    assert (reply.result.data, reply.result.stopped_early) == (b"better", True)
    assert not reply.result.optimal
    assert resident.solve(PID).result.data not in (pid, b"")


def test_one_that_dies_between_jobs_costs_none(resident):
    os.kill(int(resident.solve(PID).result.data), signal.SIGKILL)
    wait_for(lambda: not resident.processes())
    assert status(resident.solve(PID)) == "ok"


def test_short_jobs_do_not_keep_a_slow_starter_from_getting_ready(programs):
    programs.add("command = sh solver\nresident = true\nworkers = 1",
                 solver="""sleep 0.3; while read -r _; do echo '{"answer": 1}'; done""")
    wait_for(lambda: programs.solve("", timeout_ms=100).result.data == b"1")


def test_new_plugin_writes_one_that_passes_every_test(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    assert puzzlectl("new-plugin", "--resident", "split", cwd=tmp_path).returncode == 0
    done = puzzlectl("--local", "--plugins", tmp_path / "split", "solve", "split", stdin=b"91\r\n")
    assert done.stdout == b"7 13\n", done.stderr
    code, findings = examine(tmp_path / "split" / "split.conf")
    assert (code, having("warning", findings)) == (0, [])
