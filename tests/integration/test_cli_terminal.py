"""puzzlectl on a terminal."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness import BUILD, PATIENCE, TEST_PLUGINS, pb

CTRL_C = b"\x03"
HOSTILE = "\x1b]0;title\x07\x9b2J\r\x08"
ESCAPED = rb"\x1b]0;title\x07\xc2\x9b2J\x0d\x08"
METER_CONTROLS = re.compile(rb"\r\x1b\[\?7l|\x1b\[K\x1b\[\?7h|\r\x1b\[K")


class Terminal:
    """Runs puzzlectl in the foreground of a new terminal."""

    def __init__(self, *args, cwd):
        self.master, slave = pty.openpty()
        self.screen = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", BUILD / "bin" / "puzzlectl", *args], cwd=cwd,
            stdin=slave, stdout=slave, stderr=slave, env=os.environ | {"TERM": "xterm"})
        os.close(slave)

    def read(self):
        assert select.select([self.master], [], [], PATIENCE)[0], self.screen
        try:
            self.screen += os.read(self.master, 65536)
        except OSError:  # the last process on the terminal has ended
            return False
        return True

    def wait_for(self, pattern):
        while not re.search(pattern, self.screen):
            assert self.read(), self.screen

    def type(self, keys):
        os.write(self.master, keys)

    def finish(self):
        while self.read():
            pass
        return self.process.wait(PATIENCE)

    def controls(self):
        """Those that are neither line ends nor the meter's own."""
        text = METER_CONTROLS.sub(b"", self.screen).decode().replace("\r\n", "")
        return re.findall("[\x00-\x1f\x80-\x9f]", text)


@pytest.fixture
def terminal(tmp_path):
    opened = []

    def run(*args, job=""):
        (tmp_path / "job").write_text(job)
        opened.append(Terminal(*args, cwd=tmp_path))
        return opened[-1]

    yield run
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.master)


def test_ctrl_c_prints_the_best_answer_so_far(terminal):
    all_lit = ("1" * 123 + "\n") * 123
    shown = terminal("--local", "solve", "lightsoff", "--fewest", "job", job=all_lit)
    shown.wait_for(rb"\d+\.\d s  job  \d+ presses")
    shown.type(CTRL_C)
    assert shown.finish() == 0
    assert re.search(rb"\r\x1b\[K([01]{123}\r\n){123}job: .*stopped early", shown.screen, re.DOTALL)


def test_ctrl_c_cancels_running_jobs_and_starts_no_more(terminal, start_daemon):
    daemon = start_daemon("--plugins", TEST_PLUGINS, "--workers", 1)
    shown = terminal("--endpoint", daemon.endpoint, "solve", "faulty", "job", "job", job="spin")
    shown.wait_for(rb"\(1 of 2\) job")
    shown.type(CTRL_C)
    assert shown.finish() == 3
    assert len(re.findall(rb"job: [^\r]*cancel", shown.screen)) == 2
    plugins = daemon.connect().call(stats={}).stats.plugins
    ended = [(count.status, count.count) for plugin in plugins for count in plugin.jobs]
    assert ended == [(pb.STATUS_CANCELLED, 1)]


def test_a_second_ctrl_c_ends_it_at_once(terminal, scripted):
    shown = terminal("--endpoint", scripted.endpoint, "solve", "any", "job")
    job = scripted.expect()
    shown.type(CTRL_C)
    assert scripted.expect().cancel.id == job.id
    shown.type(CTRL_C)
    assert shown.finish() == -2


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_job_cannot_put_controls_on_the_terminal(terminal, scripted, flags):
    shown = terminal("--endpoint", scripted.endpoint, "solve", "any", "job", *flags)
    job = scripted.expect()
    scripted.answer(job, pb.STATUS_IN_PROGRESS, progress=dict(fraction=7, note=HOSTILE))
    shown.wait_for(b"100%.*" + re.escape(ESCAPED))
    result = dict(data=HOSTILE.encode(), warnings=[HOSTILE], details={HOSTILE: HOSTILE})
    scripted.answer(job, pb.STATUS_UNSOLVABLE, message=HOSTILE, result=result)
    assert shown.finish() == 1
    assert shown.controls() == []
    assert shown.screen.rpartition(b"\x1b[K")[2].count(b"title") == (5 if flags else 3)


@pytest.mark.parametrize("command, count", [("plugins", 6), ("plugins p", 10), ("schema p", 1)])
def test_a_description_cannot_put_controls_on_the_terminal(terminal, scripted, command, count):
    def hostile(*fields):
        return dict.fromkeys(fields, HOSTILE)

    plugin = dict(name="p", example=HOSTILE.encode(), formats=[hostile("name", "help")],
                  options=[hostile("name", "help", "default_value")],
                  **hostile("version", "summary", "file", "sha256", "schema"))
    shown = terminal("--endpoint", scripted.endpoint, *command.split())
    listing = dict(plugins=[plugin], unused_files=[hostile("file", "reason")])
    scripted.answer(scripted.expect(), list_plugins=listing)
    assert shown.finish() == 0
    assert shown.controls() == [] and shown.screen.count(ESCAPED) == count


def test_a_binary_answer_is_kept_off_the_terminal(terminal):
    shown = terminal("--local", "solve", "lightsoff", "--to", "pbm", "job", job="010\n111\n010\n")
    assert shown.finish() == 2
    assert b"redirect it" in shown.screen and b"P4" not in shown.screen


def test_each_of_several_answers_has_a_heading(terminal, start_daemon):
    daemon = start_daemon("--plugins", TEST_PLUGINS)
    shown = terminal("--endpoint", daemon.endpoint, "solve", "faulty", "job", "missing", "job",
                     job="echo no line end")
    assert shown.finish() == 2
    pieces = re.findall(rb"==> \w+ <==\r\n|no line end(?:\r\n)?|missing: ", shown.screen)
    assert b"".join(pieces) == (b"==> job <==\r\nno line end\r\n==> missing <==\r\nmissing: "
                                b"==> job <==\r\nno line end")
