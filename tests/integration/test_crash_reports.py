"""After a crash, the log says where, and the job can be run again."""

import re
import subprocess

import pytest

from faults import MIB, status
from harness import BUILD, PATIENCE, wait_for
from needy import do, install
from variants import SOURCES, compile_plugin

RUN = BUILD / "bin" / "puzzled-run"
LINE = next(number for number, line in enumerate((SOURCES / "needy.c").read_text().splitlines(), 1)
            if "the line of the crash" in line)


@pytest.fixture
def crashes(tmp_path):
    return tmp_path / "state" / "crashes"


@pytest.fixture
def daemon(start_daemon, tmp_path):
    settings = "[environment]\nGREETING = hello\nASAN_OPTIONS = handle_segv=0"
    return start_daemon(*install(tmp_path / "plugins", settings), "--state", tmp_path / "state")


def replay(*args, under=()):
    return subprocess.run([*under, RUN, "--replay", *args], capture_output=True, text=True,
                          timeout=PATIENCE)


def saved_jobs(daemon, count=1):
    def paths():
        found = re.findall(r"crash: the job is saved; .* --replay (\S+)", daemon.log())
        return len(found) == count and found

    return wait_for(paths, "the crash files")


@pytest.mark.parametrize("command", ["crash", "crash-in-thread"])
def test_the_log_and_the_reply_name_the_function_and_the_line(daemon, dealer, command):
    assert do(dealer, command).message == (
        f"the worker was killed by SIGSEGV (Segmentation fault), in write_to_nowhere at "
        f"needy.c:{LINE}")
    saved_jobs(daemon)
    assert re.search(rf"crash: #0 write_to_nowhere at \S*needy.c:{LINE} \(needy.so\)\n"
                     r".*crash: #1 crash at ", daemon.log())


def test_a_stack_that_cannot_be_followed_is_still_reported(daemon, dealer):
    assert "SIGSEGV" in do(dealer, "jump").message
    saved_jobs(daemon)
    assert "crash: #0 0x0\n" in daemon.log()


def test_without_debug_information_functions_still_have_names(start_daemon, tmp_path):
    compile_plugin(tmp_path / "needy.so", SOURCES / "needy.c", "-D_GNU_SOURCE", "-lsqlite3")
    daemon = start_daemon("--plugins", tmp_path)
    assert do(daemon.connect(), "crash").message.endswith(", in write_to_nowhere")
    daemon.close()
    assert "crash: #1 crash (needy.so)" in daemon.log() and "saved" not in daemon.log()


def test_one_command_replays_the_job_under_gdb(daemon, dealer):
    do(dealer, "crash")
    done = replay(*saved_jobs(daemon), under=["gdb", "-nx", "-batch", "-ex", "run", "--args"])
    assert re.search(rf"SIGSEGV.*\n.*write_to_nowhere .*needy.c:{LINE}\n", done.stdout), done


def test_a_replay_gets_all_that_the_job_had(daemon, dealer, crashes):
    options = {"depth": "two\tlines"}
    dealer.check("needy", b"crash\0\xff\r\nend 0\n\n", b"\0\n", format="this", answer_format="that")
    dealer.generate("needy", seed=2**64 - 1, output_format="that", options=options)
    given = [replay(path).stderr.splitlines()[0] for path in saved_jobs(daemon, 2)]
    assert given == ["given [this] [] [that] [1] [hello] 16 2 0",
                     f"given [] [that] [] [two\tlines] [hello] 0 0 {2**64 - 1}"]
    assert [path.stat().st_mode & 0o777 for path in (crashes, *crashes.iterdir())] == [
        0o700, 0o600, 0o600]


def test_the_job_that_is_saved_is_the_one_that_crashed(daemon, dealer):
    puzzles = [b"option depth"] * 50 + [b"crash 51"] + [b"option depth"] * 50
    items = dealer.call(batch=dict(solve=dict(plugin="needy"), puzzles=puzzles)).batch.items
    assert [status(item) for item in items].count("ok") == 100
    with open(*saved_jobs(daemon), "rb") as file:
        assert b"\npuzzle 8\ncrash 51\n" in file.read()


def test_the_newest_files_stay_within_the_bounds(daemon, dealer, crashes):
    def add(name, size=0):
        with open(crashes / name, "wb") as file:
            file.truncate(size)

    def names(pattern):
        return sorted(path.name for path in crashes.glob(pattern))

    crashes.mkdir()
    add("notes.txt", 300 * MIB)
    for second in range(10, 22):
        add(f"20000101T0000{second}.000000Z.needy.crash")
    do(dealer, "crash")
    assert len(names("*.crash")) == 10 and names("*.crash")[0].startswith("20000101T000013")

    for second in range(60):
        add(f"20010101T0000{second:02}.000000Z.plugin{second}.crash")
    do(dealer, "crash")
    assert (len(names("*.crash")), len(names("*.needy.crash"))) == (50, 2)

    add("20020101T000001.000000Z.older.crash", 200 * MIB)
    add("20020101T000002.000000Z.newer.crash", 200 * MIB)
    do(dealer, "crash")
    assert names("2002*") == ["20020101T000002.000000Z.newer.crash"] and names("notes.txt")


def test_a_job_that_cannot_be_saved_still_gets_its_reply(daemon, dealer, crashes):
    crashes.touch()
    assert "in write_to_nowhere" in do(dealer, "crash").message
    wait_for(lambda: f"the job is not saved: cannot write in {crashes}" in daemon.log())


def test_a_replay_says_what_is_wrong_with_its_file_or_plugin(daemon, dealer, tmp_path):
    do(dealer, "crash")
    path, = saved_jobs(daemon)
    with open(path, "rb") as file:
        whole = file.read()
    for content, words in [
        (b"", "it is not a crash file"),
        (whole.replace(b"crash 1\n", b"crash 2\n", 1), "its format is version 2"),
        (whole.replace(b"\n", b"\r\n"), "its line ends have been changed"),
        (whole[:-7], "damaged or cut short"),
        (whole.replace(b"\npuzzle 5\n", b"\npuzzle 18446744073709551615\n"), "damaged"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        done = replay(tmp_path / "bad")
        assert done.returncode == 2 and words in done.stderr, done
    assert "takes the whole job" in replay(path, "--seed", "1").stderr

    assert "has changed" not in replay(path).stderr
    with open(tmp_path / "plugins" / "needy.so", "ab") as plugin:
        plugin.write(b"\0")
    assert "needy.so has changed since the crash" in replay(path).stderr
