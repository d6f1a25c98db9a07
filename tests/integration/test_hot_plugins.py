"""Plugins arrive, change and leave while a daemon runs."""

import contextlib
import hashlib
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import SANITIZED, pb, wait_for
from installed import run
from variants import (SOURCES, Load, await_refusal, await_version, compile_plugin, label, numbered,
                      put, running, unused)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plugins").mkdir()
    return tmp_path / "plugins"


@pytest.fixture
def hot(start_daemon, folder):
    return start_daemon("--plugins", folder)


def cmake_install(built, target):
    """file(INSTALL) is what the script of a real project does. test_author.py has such a one."""
    script = f'file(INSTALL "{built}" DESTINATION "{target.parent}" TYPE MODULE)'
    (built.parent / "cmake_install.cmake").write_text(script)
    run("cmake", "--install", built.parent, env=os.environ | {"CMAKE_INSTALL_ALWAYS": "1"})


TOOLS = {
    "cp": lambda built, target: run("cp", built, target),
    "mv": lambda built, target: run("mv", built, target),
    "install": lambda built, target: run("install", built, target),
    "ln": lambda built, target: run("ln", "-f", built, target),
    "ln -s": lambda built, target: run("ln", "-sf", built, target),
    "cmake --install": cmake_install,
}


def link(target, number):
    return compile_plugin(target, SOURCES / "variant.c", f'-DVERSION="{label(number)}"')


@pytest.mark.parametrize("tool", [*TOOLS, "linker"])
def test_a_new_plugin_and_then_its_next_version_serve(tool, hot, folder, tmp_path):
    dealer = hot.connect()
    program = os.stat(f"/proc/{hot.pid}/exe")
    assert running(dealer) is None
    for number in (1, 2):
        if tool == "linker":
            link(folder / "variant.so", number)
        else:
            built = tmp_path / str(number) / "variant.so"
            built.parent.mkdir()
            TOOLS[tool](link(built, number), folder / "variant.so")
        before = label(1) if number == 2 else None
        wait_for(lambda: running(dealer) != before)
        assert running(dealer) == label(number)
    assert hot.process.poll() is None
    assert os.path.samestat(program, os.stat(f"/proc/{hot.pid}/exe"))


def test_the_listing_follows_the_file(hot, folder):
    dealer = hot.connect()
    for number in (1, 2):
        path = put(folder / "variant.so", numbered(number))
        await_version(dealer, number)
        shown = hot.ctl("plugins", "variant").stdout.decode()
        for fact in (label(number), str(path), hashlib.sha256(numbered(number)).hexdigest(), "1.2"):
            assert fact in shown


def test_a_link_follows_its_target(hot, folder, tmp_path):
    dealer = hot.connect()
    (folder / "variant.so").symlink_to("../current/libvariant.so.1")
    await_refusal(dealer, folder / "variant.so", "point the link at the library")

    target = put(tmp_path / "a" / "libvariant.so.1", numbered(1))
    (tmp_path / "current").symlink_to("a")
    await_version(dealer, 1)
    put(target, numbered(2))
    await_version(dealer, 2)
    put(tmp_path / "b" / target.name, numbered(3))
    run("ln", "-sfn", "b", tmp_path / "current")
    await_version(dealer, 3)


def test_a_folder_may_be_missing_removed_and_made_again(start_daemon, tmp_path):
    folder = tmp_path / "not" / "yet" / "here"
    dealer = start_daemon("--plugins", folder).connect()
    put(folder / "variant.so", numbered(1))
    await_version(dealer, 1)
    shutil.rmtree(tmp_path / "not")
    await_version(dealer, None)
    put(folder / "variant.so", numbered(2))
    await_version(dealer, 2)


def test_a_folder_may_be_swapped_for_another(hot, folder, tmp_path):
    dealer = hot.connect()
    put(folder / "variant.so", numbered(1))
    await_version(dealer, 1)
    put(tmp_path / "next" / "variant.so", numbered(2))
    folder.rename(tmp_path / "old")
    (tmp_path / "next").rename(folder)
    await_version(dealer, 2)
    put(folder / "variant.so", numbered(3))
    await_version(dealer, 3)


def test_a_folder_may_be_a_link_that_is_pointed_elsewhere(start_daemon, tmp_path):
    for number in (1, 2):
        put(tmp_path / f"release-{number}" / "variant.so", numbered(number))
    (tmp_path / "current").symlink_to("release-1")
    dealer = start_daemon("--plugins", "current/", cwd=tmp_path).connect()
    assert running(dealer) == label(1)
    run("ln", "-sfn", "release-2", tmp_path / "current")
    await_version(dealer, 2)
    put(tmp_path / "release-2" / "variant.so", numbered(3))
    await_version(dealer, 3)


def test_a_file_that_is_still_open_for_writing_waits(hot, folder):
    dealer = hot.connect()
    path = put(folder / "variant.so", numbered(1))
    await_version(dealer, 1)
    with open(path, "wb", buffering=0) as file:
        file.write(numbered(2)[:5000])
        # Only a writer that goes on writing holds a file back for long.
        entry = wait_for(lambda: os.utime(path) or unused(dealer, path))
        assert entry.state == pb.FILE_STATE_LOADING
        assert running(dealer) == label(1)
        file.write(numbered(2)[5000:])
    await_version(dealer, 2)
    assert "refused" not in hot.log()


def test_a_large_file_is_copied_whole_before_reload_answers(hot, folder):
    dealer = hot.connect()
    path = folder / "variant.so"
    contents = [numbered(number) + bytes(8 << 20) for number in (1, 2)]
    for number, content in enumerate(contents, start=1):
        put(folder / "next", content).rename(path)
        dealer.call(reload={})
        assert running(dealer) == label(number)
        assert hashlib.sha256(content).hexdigest() in hot.ctl("plugins").stdout.decode()


@pytest.mark.parametrize("end", ["swap", "removal", "SIGTERM"])
def test_a_huge_file_holds_up_neither_jobs_nor_what_comes_next(end, hot, folder):
    dealer = hot.connect()
    path = put(folder / "variant.so", numbered(1))
    await_version(dealer, 1)
    os.truncate(put(folder / "next", numbered(2)), 250 << 20)
    (folder / "next").rename(path)

    def is_answered_during_the_copy():
        was_open, version = has_open(hot, path), running(dealer)
        if version == label(2) and not was_open:  # the copy was missed, so it must begin again
            os.utime(path)
        return was_open and version and has_open(hot, path)

    wait_for(is_answered_during_the_copy, "a job to be answered during the copy")
    if end == "SIGTERM":
        hot.close()
    elif end == "swap":
        put(folder / "next", numbered(3)).rename(path)
        await_version(dealer, 3)
    else:
        path.unlink()
        await_version(dealer, None)


def has_open(daemon, path):
    with contextlib.suppress(FileNotFoundError):  # a descriptor has just been closed
        return any(fd.readlink() == path for fd in Path(f"/proc/{daemon.pid}/fd").iterdir())


def test_hidden_and_other_files_are_ignored(hot, folder):
    for name in (".variant.so", "variant.so.tmp", "variant.so~", "variant.c"):
        put(folder / name, numbered(1))
    listing = hot.connect().call(reload={}).reload.listing
    assert not listing.unused_files
    assert "variant" not in [plugin.name for plugin in listing.plugins]


def test_the_earlier_folder_wins_for_as_long_as_it_has_the_file(start_daemon, tmp_path):
    first, second = tmp_path / "a" / "variant.so", put(tmp_path / "b" / "variant.so", numbered(2))
    dealer = start_daemon("--plugins", first.parent, "--plugins", second.parent).connect()
    assert running(dealer) == label(2)

    put(first, b"no library")
    await_refusal(dealer, first, "not a shared library")
    assert running(dealer) == label(2)
    assert unused(dealer, second) is None

    put(first, numbered(1))
    await_version(dealer, 1)
    entry = unused(dealer, second)
    assert (entry.state, entry.reason) == (pb.FILE_STATE_SHADOWED, f"{first} comes first")

    first.unlink()
    wait_for(lambda: running(dealer) != label(1))
    assert running(dealer) == label(2)
    assert unused(dealer, second) is None


def test_a_plugin_folder_comes_before_the_bundled_one(hot, folder):
    compile_plugin(folder / "jetpack.so", SOURCES / "variant.c", '-DNAME="jetpack"')
    listing = json.loads(hot.ctl("reload", "--json").stdout)
    assert [entry["state"] for entry in listing["unused_files"]] == ["shadowed"]
    assert running(hot.connect(), "jetpack") == "1"


def test_reload_answers_once_the_change_has_taken_effect(hot, folder):
    dealer = hot.connect()
    for number in range(10):
        put(folder / "variant.so", numbered(number))
        dealer.call(reload={})
        assert running(dealer) == label(number)
    (folder / "variant.so").unlink()
    dealer.call(reload={})
    assert running(dealer) is None


@pytest.mark.parametrize("nudge", ["SIGHUP", "reload", "touch"])
def test_a_refused_file_is_tried_again_on_request(nudge, hot, folder):
    dealer = hot.connect()
    (folder / "variant.d").mkdir()
    path = compile_plugin(folder / "variant.so", SOURCES / "variant.c", '-DFLAW="needs data"')
    await_refusal(dealer, path, f"its init failed: cannot read {folder}/variant.d/table")
    put(folder / "variant.d" / "table", b"")
    if nudge == "SIGHUP":
        hot.process.send_signal(signal.SIGHUP)
    elif nudge == "reload":
        assert hot.ctl("reload").returncode == 0
    else:
        os.utime(path, (1, 1))
    wait_for(lambda: running(dealer) == "1")


def test_the_same_bytes_again_change_nothing(hot, folder):
    dealer = hot.connect()
    put(folder / "variant.so", numbered(1))
    await_version(dealer, 1)
    workers = hot.workers()
    put(folder / "variant.so", numbered(1))
    dealer.call(reload={})
    assert hot.workers() == workers


@pytest.mark.parametrize("successor", [2, None], ids=["swap", "removal"])
def test_a_running_job_finishes_on_its_own_version(successor, start_daemon, folder, tmp_path):
    path = put(folder / "variant.so", numbered(1))
    daemon = start_daemon("--plugins", folder, "--workers", 2)
    patient, dealer = daemon.connect(), daemon.connect()
    puzzle = f"wait {tmp_path}/go"
    job = patient.submit("variant", puzzle)
    wait_for(lambda: "waiting" in daemon.log())

    if successor:
        put(path, numbered(successor))
    else:
        path.unlink()
    await_version(dealer, successor)
    (tmp_path / "go").touch()
    result = patient.reply_to(job).result
    assert (result.data.decode(), result.plugin_version) == (f"{label(1)} {puzzle}", label(1))
    wait_for(lambda: f"fini of {label(1)}" in daemon.log(), "the old version to retire")


def test_a_queued_job_survives_the_removal_of_its_plugin(start_daemon, folder, tmp_path):
    path = put(folder / "variant.so", numbered(1))
    daemon = start_daemon("--plugins", folder, "--workers", 1)
    patient = daemon.connect()
    jobs = [patient.submit("variant", puzzle) for puzzle in (f"wait {tmp_path}/go", "next")]
    patient.call(ping={})
    path.unlink()
    patient.call(reload={})
    assert running(patient) is None
    (tmp_path / "go").touch()
    assert [patient.reply_to(job).status for job in jobs] == [pb.STATUS_OK] * 2


def test_200_swaps_under_load_lose_nothing_and_leave_nothing(start_daemon, folder):
    path = put(folder / "variant.so", numbered(0))
    daemon = start_daemon("--plugins", folder, "--workers", 2, "--worker-idle", 0.2)
    dealer, control = daemon.connect(), daemon.connect()

    def swap(numbers):
        load = Load(dealer, window=32)
        for number in numbers:
            if number % 3 == 0:
                put(folder / "next", numbered(number)).rename(path)
            elif number % 3 == 1:
                put(path, numbered(number))
            else:
                path.unlink()
                put(path, numbered(number))
            # Most swaps skip the watcher's pause, to save time.
            request = control.send(reload={}) if number % 20 else None
            load.run_until(label(number))
            if request:
                control.reply_to(request)
        while load.pending:
            load.receive()

    def at_rest():
        control.call(ping={})
        dealer.call(ping={})
        wait_for(lambda: not daemon.workers(), "the pools to go idle")
        control.call(ping={})
        return daemon.descriptors()

    swap(range(1, 21))
    descriptors = at_rest()
    memory = daemon.memory()
    swap(range(21, 221))
    assert at_rest() == descriptors
    assert SANITIZED or daemon.memory() - memory < 512 * 1024
    stats = next(p for p in control.call(stats={}).stats.plugins if p.name == "variant")
    assert (stats.reloads, stats.worker_restarts) == (220, 0)
