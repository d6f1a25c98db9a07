"""The log as JSON, and a log whose reader is slow, stopped or gone."""

import contextlib
import json
import os
import pty
import re
import select
import socket
import subprocess

import pytest

from faults import LOG_LINE, WITH_FAULTY, assert_serves, faulty_job, pipeline, start_running, status
from harness import BUILD, PATIENCE, Dealer, wait_for

CHANNELS = {
    "pipe": os.pipe,
    "socket": lambda: [end.detach() for end in socket.socketpair()],  # as with journald
    "terminal": pty.openpty,
}


class Logged:
    """A daemon that logs every job, to a reader that reads only when it is told to."""

    def __init__(self, stack, *flags, channel="pipe"):
        reader, writer = CHANNELS[channel]()
        self.reader = stack.enter_context(open(reader, "rb", buffering=0))
        self.text = b""
        self.process = stack.enter_context(subprocess.Popen(
            [BUILD / "bin" / "puzzled", "--bind", "tcp://127.0.0.1:*", "--log-level", "debug",
             *WITH_FAULTY, *flags], stderr=writer))
        stack.callback(self.process.kill)
        os.close(writer)
        endpoint = self.read_until(rb"listening on (tcp://[\d.:]+)\D")[1].decode()
        self.dealer = stack.enter_context(contextlib.closing(Dealer(endpoint)))

    def read_until(self, pattern):
        while not (found := re.search(pattern, self.text)):
            assert select.select([self.reader], [], [], PATIENCE)[0], self.text[-1000:]
            more = self.reader.read(1 << 20)
            assert more, self.text[-1000:]
            self.text += more
        return found

    def dropped(self):
        return self.dealer.call(stats={}).stats.dropped_log_lines

    def run_jobs(self, count):
        jobs = ((None, faulty_job("echo")) for _ in range(count))
        assert all(status(reply) == "ok" for _, reply in pipeline(self.dealer, jobs))

    def overflow(self):
        """Runs jobs until lines are dropped, and returns how many it ran."""
        for count in range(2000, 100_000, 2000):
            self.run_jobs(2000)
            if self.dropped():
                return count
        pytest.fail("the log's buffer has no bound")


@pytest.fixture
def stack():
    with contextlib.ExitStack() as exits:
        yield exits


def test_lines_that_a_stopped_reader_misses_are_counted_and_the_rest_arrive_whole(stack):
    daemon = Logged(stack)
    jobs = daemon.overflow()
    assert int(daemon.read_until(rb"(\d+) lines were dropped")[1]) > 0
    dropped = daemon.dropped()
    daemon.process.terminate()
    lines = (daemon.text + daemon.reader.readall()).decode().splitlines()
    assert daemon.process.wait(PATIENCE) == 0
    assert all(map(LOG_LINE.fullmatch, lines)) and lines[-1].endswith("info: stopped")
    assert sum(map(int, re.findall(r"(\d+) lines were dropped", "\n".join(lines)))) == dropped
    assert jobs <= sum("faulty: job" in line for line in lines) + dropped <= jobs + 10


@pytest.mark.parametrize("channel, signals", [("pipe", 2), ("socket", 1), ("terminal", 1)])
def test_a_stopped_reader_holds_up_neither_jobs_nor_the_exit(stack, channel, signals):
    daemon = Logged(stack, "--grace", "600", channel=channel)
    daemon.run_jobs(4000)  # more than any of the channels holds
    if signals == 2:
        start_running(daemon.dealer, "patient")
        daemon.process.terminate()
        wait_for(lambda: daemon.dealer.send(solve=faulty_job("echo"))
                 and status(daemon.dealer.receive()) == "shutting_down", "the first signal")
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == signals - 1


def test_lines_for_a_reader_that_has_left_are_counted(stack):
    daemon = Logged(stack)
    daemon.reader.close()
    assert_serves(daemon.dealer)
    wait_for(daemon.dropped, "the count")


def test_json_has_one_object_a_line_whatever_a_plugin_prints(stack):
    daemon = Logged(stack, "--log-format", "json")
    nasty = '"},\\ \x1b[2J\r\x85\u2028 é %s'
    daemon.dealer.solve("faulty", b"print \xff" + nasty.encode())
    daemon.process.terminate()
    lines = (daemon.text + daemon.reader.readall()).decode("ascii").splitlines()
    records = [json.loads(line) for line in lines]
    for record in records:
        assert LOG_LINE.fullmatch(f"{record['time']} {record['level']}: x")
    assert sum(record["message"].endswith("?" + nasty) for record in records) == 1
    assert records[-1]["message"] == "stopped"
