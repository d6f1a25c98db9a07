"""A race is a plugin. Its members here follow the script in their puzzle: see racer.c."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest

from faults import Watcher, cancel, finals, is_alive, list_jobs, next_final, status
from harness import BUILD, Daemon, pb, wait_for
from variants import Load, await_refusal, label, numbered, put, variant


def make_folder(folder, members="a, b, c"):
    for name in "abc":
        put(folder / f"{name}.conf",
            f"library = {BUILD}/tests/racer/racer.so\n[environment]\nNAME = {name}".encode())
    put(folder / "race.conf", f"race = {members}".encode())
    return folder


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    home = tmp_path_factory.mktemp("races")
    flags = "--plugins", make_folder(home / "plugins"), "--cores", 3
    with contextlib.closing(Daemon(home / "log", *flags)) as shared:
        yield shared


@pytest.fixture
def folder(tmp_path):
    return make_folder(tmp_path / "plugins")


def script(**lines):
    """A member that has no line waits until it is stopped."""
    return "".join(f"{name}: {steps}\n" for name, steps in lines.items()).encode()


def submit(dealer, lines, **fields):
    return dealer.send(solve=dict(plugin="race", puzzle=script(**lines)), **fields)


def race(dealer, **lines):
    return dealer.reply_to(submit(dealer, lines))


def outcome(reply):
    return status(reply), reply.result.data.decode(), reply.result.details["winner"]


def ended(daemon, name):
    return sum(Watcher(daemon).ended(name).values())


@pytest.mark.parametrize("steps, expected", [
    ("say yes", ("ok", "yes", "b")),
    ("say no, unsolvable", ("unsolvable", "no", "b")),
    ("min 7, optimal", ("ok", "b 7", "b")),
])
def test_the_first_verdict_wins_and_the_others_are_cancelled(daemon, dealer, steps, expected):
    reply = race(dealer, b=steps, c="hang")
    assert outcome(reply) == expected and not reply.result.stopped_early
    assert not reply.result.warnings
    assert not any(each.running_jobs + each.waiting_jobs for each in Watcher(daemon).all().plugins)


def test_only_better_answers_are_streamed_and_the_best_objective_wins(dealer, tmp_path):
    one, two, three = (tmp_path / name for name in "123")
    submit(dealer, dict(a=f"min 10, await {one}, min 8, await {three}, min 6",
                        b=f"await {one}, min 12, min 11, await {two}, min 5, await {three}",
                        c=f"await {three}, min 9, crash"), want_answers=True)
    for expected, gate in (b"a 10", one), (b"a 8", two), (b"b 5", three):
        best = dealer.receive().best
        assert (best.data, best.details["winner"]) == (expected, expected[:1].decode())
        gate.touch()
    reply = dealer.receive()
    assert outcome(reply) == ("ok", "b 5", "b") and reply.result.objective == 5
    assert not reply.result.stopped_early and not reply.result.optimal
    warning, = reply.result.warnings
    assert warning.startswith("c: ") and "SIGABRT" in warning


def test_members_that_name_no_sense_are_ranked_once_one_shows_it(dealer):
    assert outcome(race(dealer, a="any 9", b="any 1, any 2", c="any 5"))[1] == "a 9"
    assert "set sense" in race(dealer, a="any 9", b="any 1", c="any 5").result.warnings[0]


@pytest.mark.parametrize("claim, words", [("unsolvable", "b calls the puzzle unsolvable"),
                                          ("min 9, optimal", "b calls 9 optimal")])
def test_a_verdict_that_another_answer_disproves_is_a_warning(dealer, tmp_path, claim, words):
    gate = tmp_path / "gate"
    submit(dealer, dict(a="min 3", b=f"await {gate}, {claim}", c=f"await {gate}, min 4"),
           want_answers=True)
    assert dealer.receive().best.data == b"a 3"
    gate.touch()
    reply = next_final(dealer)
    assert outcome(reply) == ("ok", "a 3", "a") and not reply.result.optimal
    assert words in reply.result.warnings[0]


def test_a_race_that_is_stopped_has_its_best_answer_or_says_why_it_has_none(dealer):
    job = submit(dealer, dict(a="max 4, await", b="max 2, await"), want_answers=True)
    while dealer.receive().best.objective != 4:
        continue
    reply = cancel(dealer, job)
    assert outcome(reply) == ("ok", "a 4", "a") and reply.result.stopped_early
    assert reply.result.stop_reason == pb.STOP_REASON_CANCEL

    assert status(dealer.solve("race", "", timeout_ms=50)) == "timeout"
    reply = dealer.reply_to(submit(dealer, {}, run_timeout_ms=50))
    assert status(reply) == "timeout" and "run timeout of 0.05 s" in reply.message
    assert reply.solve_us >= 50_000


@pytest.mark.parametrize("rule", [dict(stop_at=4), dict(stop_stalled_ms=50)])
def test_the_rules_to_stop_apply_to_the_race(dealer, rule):
    reply = dealer.reply_to(submit(dealer, dict(b="min 4, await"), **rule))
    assert outcome(reply) == ("ok", "b 4", "b")
    assert reply.result.stop_reason == pb.STOP_REASON_RULE


def test_a_race_fails_only_if_all_its_members_do(dealer):
    reply = race(dealer, a="invalid", b="invalid", c="invalid")
    assert (status(reply), reply.location.line) == ("invalid_input", 2)
    assert all(f"{name}: " in reply.message for name in "abc")
    assert outcome(race(dealer, a="crash", b="invalid", c="min 1"))[:2] == ("ok", "c 1")


def test_a_race_is_one_job_with_its_members_progress_and_logs(dealer, daemon):
    puzzle = script(a="log one, await", b="log two, await")
    job = dealer.send(solve=dict(plugin="race", puzzle=puzzle, want_progress=True), want_log=True,
                      tag="t")
    log, note = b"", ""
    while not note or log.count(b"\n") < 2:
        news = dealer.receive()
        log, note = log + news.log, note or news.progress.note
    assert sorted(log.splitlines()) == [b"a: one", b"b: two"] and note.endswith(": waiting")
    operator = daemon.connect()
    assert [(each.plugin, each.state) for each in list_jobs(operator)] == [
        ("race", pb.JOB_STATE_RUNNING)]
    assert operator.call(kill=dict(tag="t")).kill.count == 1
    assert status(finals(dealer, [job])[job]) == "cancelled"


def test_each_member_gets_the_options_that_it_declares(start_daemon, folder):
    put(folder / "plain.conf", b"command = sleep 600")
    put(folder / "race.conf", b"race = plain, a\n[options]\ndepth = 5")
    dealer = start_daemon("--plugins", folder).connect()
    for options, expected in ({}, b"5"), (dict(depth="7"), b"7"):
        result = dealer.solve("race", script(a="depth"), options=options).result
        assert (result.data, result.warnings) == (expected, [])
    reply = dealer.solve("race", "", options=dict(width="1"))
    assert status(reply) == "invalid_input" and '"width"' in reply.message
    info, = (each for each in dealer.call(list_plugins={}).list_plugins.plugins
             if each.name == "race")
    assert ([option.name for option in info.options], info.can_check) == (["depth"], False)
    assert status(dealer.check("race", "", "")) == "unsupported"


def test_checks_and_puzzles_come_from_the_first_member_that_has_them(start_daemon, folder):
    put(folder / "race.conf", b"race = a, lightsoff, jetpack")
    dealer = start_daemon("--plugins", folder).connect()
    puzzle = dealer.generate("race", seed=1).result.data
    assert puzzle == dealer.generate("lightsoff", seed=1).result.data
    answer = dealer.solve("lightsoff", puzzle).result.data
    assert status(dealer.check("race", puzzle, answer)) == "ok"
    assert status(dealer.check("race", "1\n", "0\n")) == "wrong_answer"


def test_a_member_that_is_not_serving_is_a_warning_and_a_race_may_hold_no_race(
        start_daemon, folder):
    put(folder / "race.conf", b"race = nobody, a")
    nested = [put(folder / f"{name}.conf", b"race = a, race") for name in ("early", "then")]
    dealer = start_daemon("--plugins", folder).connect()
    assert race(dealer, a="say yes").result.warnings == ["nobody is not serving"]
    for conf in nested:
        await_refusal(dealer, conf, "a race may not hold one")
    (folder / "a.conf").unlink()
    dealer.call(reload={})
    reply = race(dealer, a="say yes")
    assert status(reply) == "unknown_plugin" and "a is not serving" in reply.message


def test_a_members_own_max_timeout_holds_in_a_race(start_daemon, folder):
    put(folder / "short.conf", b"command = sleep 600\nmax_timeout = 0.05")
    put(folder / "race.conf", b"race = short, a")
    result = race(start_daemon("--plugins", folder).connect(), a="min 1").result
    assert result.data == b"a 1" and result.warnings[0].startswith("short: ")


@pytest.mark.parametrize("loser", ["while :; do :; done", "trap '' TERM; while :; do :; done"],
                         ids=["endless", "deaf"])
def test_on_one_core_endless_members_keep_out_no_quick_one_and_are_then_gone(
        start_daemon, folder, loser, tmp_path):
    for name in "xy":
        put(folder / f"{name}.conf", f'command = sh -c "echo $$ >&2; {loser}"\n'
                                     "stop_grace = 600".encode())
    put(folder / "race.conf", b"race = x, y, a")
    dealer = start_daemon("--plugins", folder, "--cores", 1).connect()
    for round in range(2):
        gate, log = tmp_path / str(round), b""
        submit(dealer, dict(a=f"await {gate}, say yes"), want_log=True)
        while log.count(b"\n") < 2:
            log += dealer.receive().log
        gate.touch()
        assert outcome(next_final(dealer)) == ("ok", "yes", "a")
        for line in log.splitlines():
            pid = int(line.split()[1])
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                facts = dict(row.split(":\t", 1)
                             for row in Path(f"/proc/{pid}/status").read_text().splitlines())
                # The kernel drops a SIGKILL for a process that is already dying of SIGTERM.
                fatal = 1 << signal.SIGKILL - 1 | 1 << signal.SIGTERM - 1
                assert int(facts["ShdPnd"], 16) & fatal or not is_alive(pid)
            wait_for(lambda: not is_alive(pid), "the loser's end")


def test_a_race_costs_its_clients_share_and_nobody_elses(start_daemon, folder):
    daemon = start_daemon("--plugins", folder, "--cores", 2)
    racing, other, operator = (daemon.connect() for _ in range(3))
    submit(racing, {}, tag="race")
    other.send(solve=dict(plugin="c", puzzle=b"-"), tag="other")

    def other_job():
        return next(iter(list_jobs(operator, tag="other")), None)

    wait_for(lambda: (job := other_job()) and job.run_ms > 0, "the other client's job")
    seen = [other_job()]
    wait_for(lambda: seen.append(other_job()) or seen[-1].age_ms > seen[0].age_ms + 500)
    assert {job.state for job in seen} == {pb.JOB_STATE_RUNNING}


def test_a_batch_races_each_item(dealer):
    puzzles = [script(**{"abc"[number % 3]: f"say {number}"}) for number in range(60)]
    items = dealer.call(batch=dict(solve=dict(plugin="race"), puzzles=puzzles)).batch.items
    assert sorted((int(item.result.data), item.result.details["winner"]) for item in items) == [
        (number, "abc"[number % 3]) for number in range(60)]


def detach(dealer, **lines):
    return dealer.reply_to(submit(dealer, lines, detach=True)).ticket


def fetch(dealer, ticket):
    return dealer.call(fetch=dict(ticket=ticket, wait_ms=50_000))


def test_a_stored_race_keeps_its_best_answer_and_outlasts_a_stop_and_an_outside_kill(
        start_daemon, folder, sqlite, tmp_path):
    flags = "--plugins", folder, *sqlite.flags, "--cores", 3, "--grace", 0.05
    gate = tmp_path / "gate"
    daemon = start_daemon(*flags)
    dealer = daemon.connect()
    tickets = [detach(dealer, b=f"say {number}") for number in range(20)]
    assert [int(fetch(dealer, each).result.data) for each in tickets] == list(range(20))

    ticket = detach(dealer, a=f"min 9, await {gate}", b=f"await {gate}, min 2", c="min 5")
    wait_for(lambda: [job.objective for job in list_jobs(dealer)] == [5], "the best answer")
    daemon.close()
    daemon = start_daemon(*flags)
    dealer = daemon.connect()
    assert dealer.call(fetch=dict(ticket=ticket), want_answers=True).best.data == b"c 5"

    wait_for(lambda: ended(daemon, "c") and Watcher(daemon).plugin("b").running_jobs, "the rerun")
    for pid in daemon.workers():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_for(lambda: ended(daemon, "b"), "the kill")
    gate.touch()
    assert outcome(fetch(dealer, ticket)) == ("ok", "b 2", "b")


def test_a_stored_race_that_times_out_after_an_outside_kill_runs_again(
        start_daemon, folder, sqlite, tmp_path):
    daemon = start_daemon("--plugins", folder, *sqlite.flags, "--cores", 3)
    dealer, gate = daemon.connect(), tmp_path / "gate"
    job = dict(plugin="race", puzzle=script(a=f"await {gate}, say yes"), timeout_ms=2000)
    ticket = dealer.call(solve=job, detach=True).ticket
    wait_for(lambda: Watcher(daemon).plugin("a").running_jobs, "the race")
    for pid in daemon.workers():
        with contextlib.suppress(OSError):
            if b"\0NAME=a\0" in b"\0" + Path(f"/proc/{pid}/environ").read_bytes():
                os.kill(pid, signal.SIGKILL)
    wait_for(lambda: ended(daemon, "a"), "the kill")
    gate.touch()
    assert outcome(fetch(dealer, ticket)) == ("ok", "yes", "a")


@pytest.mark.parametrize("name, steps, warning", [
    ("a", "max 10, optimal", "a worse answer"), ("race", "invalid", "every member failed")])
def test_an_answer_from_an_earlier_run_gets_no_credit_for_this_one(
        start_daemon, folder, sqlite, name, steps, warning):
    put(folder / "race.conf", b"race = a, absent")
    flags = "--plugins", folder, *sqlite.flags, "--grace", 0.05
    daemon = start_daemon(*flags)
    job = dict(plugin=name, puzzle=script(a="max 999, await", again=steps))
    ticket = daemon.connect().call(solve=job, detach=True).ticket
    wait_for(lambda: [job.objective for job in list_jobs(daemon.connect())] == [999])
    daemon.close()
    put(folder / "a.conf", (folder / "a.conf").read_bytes() + b"gain")
    result = fetch(start_daemon(*flags).connect(), ticket).result
    assert (result.data, result.optimal, result.stopped_early) == (b"a 999", False, name == "race")
    assert warning in result.warnings[-1]


def test_a_stored_race_waits_for_a_member(start_daemon, folder, store):
    put(folder / "race.conf", b"race = late, later")
    dealer = start_daemon("--plugins", folder, *store.flags).connect()
    ticket = detach(dealer, a="say yes")
    assert status(dealer.call(fetch=dict(ticket=ticket, wait_ms=100))) == "unfinished"
    put(folder / "late.conf", (folder / "a.conf").read_bytes())
    assert outcome(fetch(dealer, ticket)) == ("ok", "yes", "late")


def test_replacing_a_member_or_the_race_under_load_loses_no_job(start_daemon, folder):
    path = put(folder / "variant.so", numbered(0))
    put(folder / "race.conf", b"race = a, variant")
    daemon = start_daemon("--plugins", folder, "--cores", 2)
    load = Load(daemon.connect(), window=8, plugin="race")
    for number in range(1, 7):
        put(folder / ".next", variant(version="wrong", flaw="check rejects")).rename(path)
        daemon.ctl("reload")
        put(folder / ".next", numbered(number)).rename(path)
        kind = "library = variant.so" if number == 3 else f"race = {'abc'[number % 3]}, variant"
        put(folder / ".next", kind.encode()).rename(folder / "race.conf")
        load.run_until(label(number))
    while load.pending:
        assert load.receive() != "wrong"
    assert json.loads(daemon.ctl("reload", "race", "--json").stdout)["summary"] == (
        "A race of a, variant")
