"""The best answer so far, the rules to stop, and a job's log, files and costs."""

import os
import random
import signal
import statistics
import subprocess
import sys
import time

import pytest

from faults import (LONG_MS, MIB, WITH_SEARCH, Watcher, cancel, finals, list_jobs, next_final,
                    status)
from harness import BUILD, PATIENCE, SANITIZED, pb, wait_for

DAEMON_FLAGS = (*WITH_SEARCH, "--cores", 2, "--max-answer", "4M")
UNSOLVABLE, GAVE_UP, STOPPED, FAILED = 1, 6, 7, 9


def send(dealer, steps, timeout_ms=LONG_MS, solve={}, **fields):
    job = dict(plugin="search", puzzle=steps.encode(), timeout_ms=timeout_ms, **solve)
    return dealer.send(solve=job, **fields)


def run(dealer, steps, **fields):
    send(dealer, steps, **fields)
    return next_final(dealer)


def replies(dealer, steps, **fields):
    """The replies that come before the final one, and that one."""
    send(dealer, steps, **fields)
    earlier = []
    while status(reply := dealer.receive()) == "in_progress":
        earlier.append(reply)
    return earlier, reply


def reason(reply):
    assert status(reply) == "ok", reply
    assert reply.result.stopped_early == bool(reply.result.stop_reason)
    return pb.StopReason.Name(reply.result.stop_reason).removeprefix("STOP_REASON_").lower()


def assert_whole(result, size=0):
    value = int(result.objective)
    assert result.data == b"%d\n" % value + bytes([ord("a") + value % 26]) * size


@pytest.mark.parametrize("steps, best", [
    ("answer 5; answer 3; answer 4", 3),
    ("answer 5; write 2", 2),
    ("answer 5; write 7", 5),
    ("sense 2; answer 5; answer 8; answer 6", 8),
    ("sense 0; answer 5; answer 8; answer 6", 8),
    ("sense 0; answer 5; answer 2; answer 6", 2),
    ("steps 1; answer 5; answer 3; write 4", 3),
])
def test_the_best_answer_is_the_result(dealer, steps, best):
    reply = run(dealer, steps)
    assert (reason(reply), reply.result.objective) == ("unspecified", best)
    assert_whole(reply.result)


def test_a_kept_answer_has_its_own_warnings_and_the_latest_bound_and_proof(dealer):
    steps = "warn old; answer 9; warn own; answer 4; bound 4; answer 6; optimal"
    result = run(dealer, steps).result
    assert (result.objective, result.bound, result.optimal) == (4, 4, True)
    assert (result.warnings, result.sense) == (["own"], pb.SENSE_MINIMIZE)
    assert not run(dealer, "answer 1").result.HasField("bound")
    assert not run(dealer, "describe").result.HasField("objective")


@pytest.mark.parametrize("ending, why, warning", [
    ("crash", "failure", "SIGSEGV"),
    ("overflow", "failure", "--max-answer"),
    (f"return {FAILED}", "failure", "failed"),
    (f"return {UNSOLVABLE}", "failure", "no solution"),
    (f"return {GAVE_UP}", "rule", "gave up"),
    (f"return {STOPPED}", "rule", "gave up"),
    ("wait", "run_timeout", None),
    ("hang", "run_timeout", None),
])
def test_a_job_that_has_published_never_ends_empty_handed(dealer, ending, why, warning):
    if SANITIZED and ending == "crash":
        warning = "the worker"
    limit = 200 if why == "run_timeout" else 0
    reply = run(dealer, f"size 100; answer 7; write 3; {ending}", run_timeout_ms=limit)
    assert (reason(reply), reply.result.objective) == (why, 7)
    assert_whole(reply.result, 100)
    assert [warning in each for each in reply.result.warnings] == [True] * bool(warning)


@pytest.mark.skipif(SANITIZED, reason="a sanitized worker has no limit on its memory")
def test_a_failure_after_an_answer_is_still_logged_and_counted(start_daemon):
    daemon = start_daemon(*WITH_SEARCH, "--worker-memory", "64M")
    reply = run(daemon.connect(), "answer 7; hog")
    assert (reason(reply), reply.result.data) == ("failure", b"7\n")
    assert "ran out of its 64" in reply.result.warnings[0]
    assert reply.result.peak_memory_bytes > 32 * MIB
    assert Watcher(daemon).ended("search") == {"out_of_memory": 1}
    assert Watcher(daemon).plugin("search").published_answers == 1
    wait_for(lambda: "job 1: out_of_memory" in daemon.log())


def test_a_worker_that_is_killed_at_any_moment_leaves_a_whole_answer(start_daemon):
    daemon, chance = start_daemon(*WITH_SEARCH, "--cores", 1), random.Random(1)
    dealer = daemon.connect()
    for _ in range(15):
        size = chance.choice([10, 300_000, 3 * MIB])
        send(dealer, f"size {size}; descend 1000000000 0", want_answers=True)
        for _ in range(chance.randint(1, 4)):
            seen = dealer.receive().best
            assert_whole(seen, size)
        for worker in daemon.workers():
            os.kill(worker, signal.SIGKILL)
        reply = next_final(dealer)
        assert reason(reply) == "failure" and "SIGKILL" in reply.result.warnings[0]
        assert reply.result.objective <= seen.objective
        assert_whole(reply.result, size)


def test_a_cancelled_job_gives_its_best_answer_and_is_listed_with_it(dealer, daemon):
    job = send(dealer, "answer 9; answer 6; wait", solve=dict(puzzle_name="a.txt"))
    other = daemon.connect()
    listed, = wait_for(lambda: [each for each in list_jobs(other) if each.answer_count == 2])
    assert (listed.objective, listed.puzzle_name) == (6, "a.txt")
    reply = cancel(dealer, job)
    assert (reason(reply), reply.result.data) == ("cancel", b"6\n")


def test_each_better_answer_is_sent_to_a_client_that_asks(dealer):
    steps = "answer 9; answer 9; answer 12; answer 4; sleep 20; answer 1"
    earlier, _ = replies(dealer, steps, want_answers=True)
    assert [each.best.data for each in earlier] == [b"9\n", b"4\n", b"1\n"]
    assert replies(dealer, steps)[0] == []


def test_a_client_that_does_not_read_costs_little_and_then_gets_the_newest(start_daemon):
    daemon = start_daemon(*WITH_SEARCH)
    dealer, watcher = daemon.connect(rcvhwm=1, rcvbuf=65536), Watcher(daemon)
    before = daemon.memory()
    job = send(dealer, f"size {MIB}; descend 500 0; wait", want_answers=True)
    wait_for(lambda: watcher.plugin("search").published_answers == 500)
    assert watcher.all().queue_bytes < 2 * MIB
    assert SANITIZED or daemon.memory("VmHWM") - before < 32 * MIB
    seen = [dealer.receive().best]
    while seen[-1].objective > 1:
        seen.append(dealer.receive().best)
    assert len(seen) < 50
    assert_whole(cancel(dealer, job).result, MIB)


@pytest.mark.parametrize("steps, target, best", [
    ("answer 9; sleep 30; answer 4", 5, 4),
    ("sense 2; answer 1; sleep 30; answer 5", 5, 5),
    ("sense 0; answer 1; sleep 30; answer 8", 5, 8),
    ("answer 3; sleep 30; answer 0", 0, 0),
])
def test_a_job_stops_once_its_answer_is_good_enough(dealer, steps, target, best):
    reply = run(dealer, f"{steps}; wait", stop_at=target)
    assert (reason(reply), reply.result.objective) == ("rule", best)


def test_a_job_stops_once_it_has_stalled_after_an_answer(dealer):
    reply = run(dealer, "sleep 300; answer 5; wait", stop_stalled_ms=200)
    assert (reason(reply), reply.result.objective) == ("rule", 5)
    assert reply.result.solve_us >= 480_000


def test_the_log_comes_as_it_is_printed_and_its_tail_is_in_the_last_reply(dealer):
    job = send(dealer, "chatter 1; wait", want_log=True)
    first = dealer.receive()
    assert (first.log, first.log_end) == (b"line 0\n", 7)
    reply = cancel(dealer, job)
    assert (status(reply), reply.log) == ("cancelled", b"line 0\n")

    whole = b"".join(b"line %d\n" % number for number in range(30_000)) + b"end"
    earlier, reply = replies(dealer, "chatter 30000; print end", want_log=True)
    assert (reply.log, reply.log_end) == (whole[-65536:], len(whole))
    assert all(each.log == whole[each.log_end - len(each.log):each.log_end] for each in earlier)
    assert run(dealer, "chatter 1").log == b""


def test_a_log_has_nothing_of_the_jobs_beside_it(dealer):
    chance, expected = random.Random(1), {}
    for number in range(2000):
        text, wanted = chance.choice(["", f"<{number}>"]), chance.random() < 0.5
        expected[send(dealer, f"print {text}", want_log=wanted)] = text.encode() * wanted
    assert {job: reply.log for job, reply in finals(dealer, expected).items()} == expected


def test_a_checkpoint_past_the_limit_is_refused_with_the_limit(dealer):
    result = run(dealer, f"save {64 * MIB + 1}").result
    assert result.details["saved"] == "0" and "64 MiB" in result.warnings[0]
    assert run(dealer, f"save {64 * MIB}").result.details["saved"] == "1"


@pytest.mark.long
def test_the_largest_checkpoints_do_not_hold_up_other_jobs(start_daemon, tmp_path):
    daemon = start_daemon(*WITH_SEARCH, "--cores", 2, "--state", tmp_path / "state", "--grace", 0)
    dealer, watcher, waits = daemon.connect(), Watcher(daemon), []
    finals(dealer, [send(dealer, "sleep 50") for _ in range(2)])  # so that two workers are there
    assert run(dealer, "; ".join([f"save {64 * MIB}"] * 20), detach=True).ticket
    while watcher.plugin("search").checkpoints < 20:
        started = time.monotonic()
        assert status(run(dealer, "describe")) == "ok"
        waits.append(time.monotonic() - started)
    print(f"{len(waits)} jobs, median {statistics.median(waits):.4f} s, longest {max(waits):.4f} s")
    assert len(waits) > 100 and max(waits) < 0.1


def test_a_job_gets_its_threads_its_name_and_its_files(dealer):
    files = [dict(name="data.dzn", data=b"n=\0003"), dict(name="empty")]
    given = dict(puzzle_name="módel.mzn", files=files, options={"threads": "8"})
    assert run(dealer, "describe", solve=given).result.data == (
        "threads=2 name=módel.mzn data.dzn=n=\0003\0 empty=\0".encode())
    for value in "1", "0", "-2", "many":
        reply = run(dealer, "describe", solve=dict(options={"threads": value}))
        assert reply.result.data == b"threads=1 name="
    batch = dict(solve=dict(plugin="search"), puzzles=[b"describe"] * 2, puzzle_names=["", "b.lp"])
    assert [item.result.data for item in dealer.call(batch=batch).batch.items] == [
        b"threads=1 name=", b"threads=1 name=b.lp"]


def solve_with(**fields):
    return dict(solve=dict(plugin="search", **fields))


def batch_with(solve={}, **fields):
    return dict(batch=dict(solve=dict(plugin="search", **solve), puzzles=[b""], **fields))


@pytest.mark.parametrize("request_fields, words", [
    *[(solve_with(files=[dict(name=name)]), "no plain file name")
      for name in ["", ".", "..", "a/b", "a\nb", "a" * 256]],
    (solve_with(puzzle_name="../a"), "no plain file name"),
    (solve_with(files=[dict(name="a")] * 2), "two of the job's files"),
    (solve_with(files=[dict(name="a")], puzzle_name="a"), "two of the job's files"),
    (solve_with(files=[dict(name=str(number)) for number in range(65)]), "the limit is 64"),
    (batch_with(solve=dict(files=[dict(name="a")])), "cannot have files"),
    (batch_with(puzzle_names=["a", "b"]), "a name for each puzzle"),
    (batch_with(puzzle_names=["/a"]), "no plain file name"),
    (dict(batch_with(), want_answers=True), "not for a batch"),
    (dict(solve_with(), want_log=True, detach=True), "go with the fetch"),
    (dict(solve_with(), stop_at=float("nan")), "not a number"),
    (dict(ping={}, stop_stalled_ms=1), "only for jobs"),
    (dict(ping={}, want_log=True), "only for jobs"),
])
def test_a_request_that_breaks_a_rule_is_refused_with_the_cause(dealer, request_fields, words):
    reply = dealer.call(**request_fields)
    assert status(reply) in ("bad_request", "too_large") and words in reply.message


@pytest.mark.parametrize("ending", ["describe", f"return {GAVE_UP}", "crash"])
def test_a_record_has_its_own_cpu_time_and_memory_whatever_its_status(dealer, ending):
    for size, cpu_ms in (100, 150), (10, 30):
        reply = run(dealer, f"touch {size}; spin 2 {cpu_ms}; sleep 30; {ending}")
        record = reply.result if status(reply) == "ok" else reply
        assert cpu_ms <= record.cpu_us / 1000 < cpu_ms + (2000 if SANITIZED else 20 + 3 * size)
        assert size <= record.peak_memory_bytes / MIB < size + (400 if SANITIZED else 40)
        assert record.solve_us >= 30_000


def test_an_earlier_jobs_large_answer_is_not_counted_as_memory(start_daemon):
    dealer = start_daemon(*WITH_SEARCH, "--workers", 1).connect()
    before = run(dealer, "sleep 20").result.peak_memory_bytes
    assert len(run(dealer, f"size {30 * MIB}; write 1").result.data) > 30 * MIB
    assert 0 < run(dealer, "sleep 150").result.peak_memory_bytes < before + 10 * MIB


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGSEGV, signal.SIGUSR1])
def test_any_signal_from_outside_has_a_stored_job_run_again(start_daemon, tmp_path, number):
    daemon = start_daemon(*WITH_SEARCH, "--state", tmp_path, "--grace", 0)
    dealer, watcher = daemon.connect(), Watcher(daemon)
    ticket = run(dealer, "answer 1; wait", detach=True).ticket
    wait_for(lambda: watcher.plugin("search").published_answers)
    for worker in daemon.workers():
        os.kill(worker, number)
    wait_for(lambda: watcher.ended("search") and watcher.plugin("search").running_jobs)
    assert status(dealer.call(fetch=dict(ticket=ticket))) == "unfinished"


def test_a_crash_file_has_the_jobs_files(start_daemon, tmp_path):
    dealer = start_daemon(*WITH_SEARCH, "--state", tmp_path).connect()
    given = dict(puzzle_name="p", files=[dict(name="a", data=b"1")])
    assert reason(run(dealer, "describe; answer 1; crash", solve=given)) == "failure"
    saved, = wait_for(lambda: list((tmp_path / "crashes").glob("*.search.crash")))
    done = subprocess.run([BUILD / "bin" / "puzzled-run", "--follow", "--replay", saved],
                          capture_output=True, timeout=PATIENCE)
    assert done.returncode != 0 and done.stdout == b"threads=1 name=p a=1\0001\n"


def puzzled_run(folder, steps, *flags):
    (folder / "steps.txt").write_text(steps)
    command = [BUILD / "bin" / "puzzled-run", *flags, WITH_SEARCH[1] / "search.so", "steps.txt"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE)


def test_puzzled_run_keeps_the_best_answer_and_can_show_each(tmp_path):
    done = puzzled_run(tmp_path, f"answer 5; answer 3; answer 4; return {FAILED}")
    assert (done.returncode, done.stdout) == (0, "3\n")
    assert "objective: 3, stopped early" in done.stderr
    assert puzzled_run(tmp_path, "answer 5; write 2", "--follow").stdout == "5\n2\n"


def test_puzzled_run_gives_a_job_its_files(tmp_path):
    (tmp_path / "a.dzn").write_text("n=3")
    done = puzzled_run(tmp_path, "describe", "--file", tmp_path / "a.dzn")
    assert done.stdout == "threads=1 name=steps.txt a.dzn=n=3\0"
    assert "two of the job's files" in puzzled_run(tmp_path, "", "--file", "steps.txt").stderr


def test_puzzled_run_saves_a_checkpoint_at_its_timeout_and_resumes_from_it(tmp_path):
    done = puzzled_run(tmp_path, "count 1000000", "--checkpoint", "saved", "--timeout", "0.1")
    count = int.from_bytes((tmp_path / "saved").read_bytes(), sys.byteorder)
    assert done.returncode == 3
    done = puzzled_run(tmp_path, f"count {count + 5}", "--checkpoint", "saved")
    assert done.stdout == f"{count + 5}\n" and f"resumed_at: {count}\n" in done.stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["saved", "steps.txt"]
