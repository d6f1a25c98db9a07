"""A plugin's settings and data change while a daemon runs. The plugin is variant_data.c."""

import os
import shutil
import signal

import pytest

from faults import BOARD, MIB, Watcher, status
from harness import SANITIZED, pb, wait_for
from installed import run
from variants import SOURCES, await_refusal, compile_plugin, put, unused


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("built") / "shown.so"
    return compile_plugin(built, SOURCES / "variant_data.c").read_bytes()


@pytest.fixture
def folder(tmp_path, library):
    return put(tmp_path / "plugins" / "shown.so", library).parent


@pytest.fixture
def conf(folder):
    return folder / "shown.conf"


@pytest.fixture
def table(folder):
    return folder / "shown.d" / "sub" / "table"


def save(path, text):
    """In one step, so that a slow test never shows the daemon half of it."""
    put(path.parent / ".next", text.encode()).rename(path)


def word(value, more=""):
    return f"{more}\n[environment]\nWORD = {value}\n"


def shown(dealer):
    reply = dealer.solve("shown", "job")
    assert status(reply) == "ok", reply
    return reply.result.data.decode()


def await_shown(dealer, wanted):
    wait_for(lambda: shown(dealer) == wanted, wanted)


def info(dealer, name="shown"):
    plugins = dealer.call(list_plugins={}).list_plugins.plugins
    return next((plugin for plugin in plugins if plugin.name == name), None)


def test_memory_environment_and_data_change_under_load_with_no_failed_job(
        start_daemon, folder, conf, table):
    save(conf, "memory = 200M\n")
    daemon = start_daemon("--plugins", folder, "--workers", 2)
    load, probe = daemon.connect(), daemon.connect()
    pending = {load.submit("shown", "job") for _ in range(32)}

    def next_answer(then_send=True):
        reply = load.receive()
        pending.remove(reply.id)
        assert status(reply) == "ok", reply
        if then_send:
            pending.add(load.submit("shown", "job"))
        return reply.result.data.decode()

    def run_until(condition):
        wait_for(lambda: any([condition(next_answer()) for _ in range(20)]))

    assert SANITIZED or status(probe.solve("shown", "take")) == "out_of_memory"  # ASan has no limit
    save(conf, "memory = 1G\n")
    run_until(lambda _: status(probe.solve("shown", "take")) == "ok")
    for number in 1, 2:
        save(conf, word(number))
        run_until(lambda answer: answer.endswith(f" {number}"))
        save(table, f"table-{number}")
        run_until(lambda answer: answer == f"table-{number} {number}")
    while pending:
        next_answer(then_send=False)
    assert {shown(probe) for _ in range(50)} == {"table-2 2"}
    assert daemon.log().count("with new settings") == 3


def test_the_listing_has_the_settings_in_force_and_jobs_are_held_to_them(
        start_daemon, folder, conf):
    dealer = start_daemon("--plugins", folder, "--workers", 3, "--max-timeout", 100).connect()
    defaults = pb.PluginSettings(memory_bytes=2048 * MIB, workers=3, timeout_ms=30_000,
                                 max_timeout_ms=100_000, load_timeout_ms=10_000)
    assert info(dealer).settings == defaults
    save(conf, word("secret", "memory = 8G\nworkers = 1\ntimeout = 300\nmax_timeout = 86400\n"
                              "load_timeout = 60\nwarm = 1\nstack = 256M"))
    dealer.call(reload={})
    assert info(dealer).settings == pb.PluginSettings(
        file=str(conf), memory_bytes=8192 * MIB, workers=1, timeout_ms=300_000,
        max_timeout_ms=86_400_000, load_timeout_ms=60_000, warm=1, stack_bytes=256 * MIB,
        environment_names=["WORD"])
    assert status(dealer.solve("shown", "job", timeout_ms=86_400_000)) == "ok"
    assert status(dealer.solve("lightsoff", BOARD, timeout_ms=86_400_000)) == "bad_request"

    conf.unlink()
    wait_for(lambda: info(dealer).settings == defaults, "the defaults")
    assert status(dealer.solve("shown", "job", timeout_ms=86_400_000)) == "bad_request"


def test_a_file_as_windows_saves_it_reads_like_a_clean_one(start_daemon, folder, conf):
    save(conf, "memory = 1G\n[environment]\nWORD = yes\n")
    dealer = start_daemon("--plugins", folder).connect()
    clean = info(dealer).settings
    save(conf, "\ufeff; limits\r\n  memory = 1G ; ample\r\n\r\n# more\r\n[environment]\r\nWORD=yes")
    assert not dealer.call(reload={}).reload.listing.unused_files
    assert (info(dealer).settings, shown(dealer)) == (clean, "none yes")


@pytest.mark.parametrize("mistake", ["memroy = 1G", "memory = lots"])
def test_a_mistake_names_its_line_and_the_last_good_settings_serve_in_new_workers_too(
        start_daemon, folder, conf, mistake):
    save(conf, word("good"))
    daemon = start_daemon("--plugins", folder, "--worker-idle", "1ms")
    dealer = daemon.connect()
    save(conf, word("bad", f"; a comment\n{mistake}"))
    assert f"refused {conf}: {await_refusal(dealer, conf, 'line 2: ')}" in daemon.log()
    wait_for(lambda: not daemon.workers(), "the workers to leave")
    assert shown(dealer) == "none good"
    save(conf, word("mended"))
    await_shown(dealer, "none mended")
    assert unused(dealer, conf) is None


def test_a_plugin_without_good_settings_does_not_serve(start_daemon, folder, conf):
    save(conf, "memory\n")
    reply = start_daemon("--plugins", folder).connect().solve("shown", "job")
    assert status(reply) == "unknown_plugin" and "shown.conf was refused: line 1: " in reply.message


@pytest.mark.parametrize("make, words", [
    (lambda path: put(path, b"").chmod(0o666), "chmod o-w"),
    (lambda path: put(path, b"\n" * 70_000), "larger than 64 KiB"),
    (os.mkfifo, "not a regular file"),
    (lambda path: path.symlink_to("nowhere"), "point the link at the settings file"),
    (lambda path: put(path, b"command = cat\n"), "shown.so is beside it"),
], ids=["writable", "huge", "fifo", "dangling", "two plugins"])
def test_an_unfit_settings_file_is_refused(start_daemon, folder, conf, make, words):
    dealer = start_daemon("--plugins", folder).connect()
    make(conf)
    await_refusal(dealer, conf, words)
    assert shown(dealer) == "none none"


def test_settings_that_belong_to_no_plugin_are_refused_and_keep_none_alive(
        start_daemon, folder, conf, library):
    save(conf, word("kept"))
    save(folder / "Shown.conf", "")
    dealer = start_daemon("--plugins", folder).connect()
    await_refusal(dealer, folder / "Shown.conf", "rename it to NAME.conf")
    (folder / "shown.so").unlink()
    await_refusal(dealer, conf, "no plugin folder has shown.so")
    assert status(dealer.solve("shown", "job")) == "unknown_plugin"
    put(folder / "shown.so", library)
    wait_for(lambda: info(dealer), "its return")
    assert shown(dealer) == "none kept"


def test_the_earliest_folders_settings_win_also_for_a_bundled_plugin(start_daemon, tmp_path):
    first, second = tmp_path / "a" / "lightsoff.conf", tmp_path / "b" / "lightsoff.conf"
    save(first, "workers = 5\n"), save(second, "workers = 7\n")
    dealer = start_daemon("--plugins", first.parent, "--plugins", second.parent).connect()
    assert info(dealer, "lightsoff").settings.workers == 5
    assert unused(dealer, second).reason == f"{first} comes first"
    first.unlink()
    wait_for(lambda: info(dealer, "lightsoff").settings.workers != 5)
    assert info(dealer, "lightsoff").settings.workers == 7
    assert status(dealer.solve("lightsoff", BOARD)) == "ok"


def test_a_program_and_a_library_of_one_name_rank_by_their_folders(start_daemon, folder, tmp_path):
    early, late = tmp_path / "early" / "shown.conf", tmp_path / "late" / "shown.conf"
    save(late, "command = rev\n" + word("unused"))
    dealer = start_daemon(*(f"--plugins={path}" for path in (early.parent, folder, late.parent))
                          ).connect()
    assert shown(dealer) == "none none"
    assert unused(dealer, late).reason == f"{folder}/shown.so comes first"

    save(early, "command = cat\n")
    await_shown(dealer, "job")
    assert (info(dealer).file, info(dealer).settings.command) == (str(early), "cat")
    assert unused(dealer, folder / "shown.so").reason == f"{early} comes first"
    early.unlink()
    await_shown(dealer, "none none")


def test_warm_workers_start_unasked_outlast_the_idle_time_and_are_replaced(
        start_daemon, folder, conf):
    save(conf, "warm = 2\n")
    daemon = start_daemon("--plugins", folder, "--worker-idle", "1ms")
    dealer, watcher = daemon.connect(), Watcher(daemon)

    def warm_workers():
        counts = {each.name: each.workers for each in watcher.all().plugins if each.workers}
        return counts == {"shown": 2} and len(pids := set(daemon.workers())) == 2 and pids

    before = wait_for(warm_workers, "two workers")
    assert shown(dealer) and status(dealer.solve("lightsoff", BOARD)) == "ok"
    wait_for(lambda: warm_workers() == before, "the others to leave")
    os.kill(victim := before.pop(), signal.SIGKILL)
    wait_for(lambda: victim not in (warm_workers() or {victim}), "a replacement")
    save(conf, "")
    wait_for(lambda: not daemon.workers(), "all to leave")


def test_every_kind_of_change_to_the_data_is_followed(start_daemon, folder, conf, table, tmp_path):
    save(conf, f"read = {put(tmp_path / 'elsewhere', b'')}")
    dealer = start_daemon("--plugins", folder).connect()
    put(table, b"made")
    await_shown(dealer, "made none")
    put(table, b"edit")
    await_shown(dealer, "edit none")
    (table.parent / "loop").symlink_to("..")
    run("ln", "-sf", put(tmp_path / "elsewhere", b"linked"), table)
    await_shown(dealer, "linked none")
    put(tmp_path / "elsewhere", b"target")
    await_shown(dealer, "target none")
    table.unlink()
    await_shown(dealer, "none none")
    put(tmp_path / "next" / "sub" / "table", b"swapped")
    shutil.rmtree(folder / "shown.d")
    (tmp_path / "next").rename(folder / "shown.d")
    await_shown(dealer, "swapped none")


def test_data_that_is_still_being_written_waits_and_unchanged_data_starts_nothing(
        start_daemon, folder, table, tmp_path):
    for number in range(1000):  # more than one turn of the loop looks at
        put(folder / "shown.d" / "many" / str(number), b"")
    put(table, b"old")
    clock = tmp_path / "clock" / "shown.d" / "sub" / "table"
    put(clock.parents[2] / "shown.so", (folder / "shown.so").read_bytes())
    daemon = start_daemon("--plugins", folder)
    dealer, other = daemon.connect(), start_daemon("--plugins", clock.parents[2]).connect()
    dealer.call(reload={})
    with open(table, "wb", buffering=0) as file:
        file.write(b"half")
        for tick in "1", "2":  # time enough for two changes to take effect
            save(clock, tick)
            await_shown(other, f"{tick} none")
        file.write(b"-whole")
    await_shown(dealer, "half-whole none")
    assert Watcher(daemon).plugin("shown").reloads == 1


def test_data_that_the_plugin_cannot_load_is_refused_until_it_is_mended(
        start_daemon, folder, table):
    put(table, b"good")
    daemon = start_daemon("--plugins", folder, "--worker-idle", "1ms")
    dealer = daemon.connect()
    save(table, "bad")
    await_refusal(dealer, folder / "shown.so", "a bad table")
    wait_for(lambda: not daemon.workers(), "the workers to leave")
    assert shown(dealer) == "good none"
    save(table, "mended")
    await_shown(dealer, "mended none")


@pytest.mark.parametrize("size", [0, 17 * MIB], ids=["copied", "linked"])
def test_an_unconfined_plugin_that_writes_to_its_data_does_not_restart_itself(
        start_daemon, folder, conf, table, size):
    save(conf, "[environment]\nWRITES = yes\n")
    put(table, b"first")
    os.truncate(written := put(folder / "shown.d" / "written", b""), size)
    daemon = start_daemon("--plugins", folder, "--unconfined", "shown")
    dealer, watcher = daemon.connect(), Watcher(daemon)
    for number in 1, 2:  # the operator's changes count, and its own do not
        put(table, b"%d" % number)
        wait_for(lambda: watcher.plugin("shown").reloads >= number, "the new data")
        assert shown(dealer) == f"{number} none"
    assert watcher.plugin("shown").reloads == 2
    assert (written.stat().st_size > size) == (size > 0)


@pytest.mark.parametrize("flaw, words", [("crash", "SIGABRT"), ("fail", "no such puzzle")])
def test_a_version_that_fails_its_example_is_refused_whether_or_not_another_serves(
        start_daemon, folder, conf, flaw, words):
    save(conf, word("first") + f"EXAMPLE = {flaw}\n")
    dealer = start_daemon("--plugins", folder).connect()
    assert "example" in await_refusal(dealer, folder / "shown.so", words)
    save(conf, word("second"))
    dealer.call(reload={})
    save(conf, word("third") + f"EXAMPLE = {flaw}\n")
    assert "example" in await_refusal(dealer, conf, words)
    assert shown(dealer) == "none second"


@pytest.mark.parametrize("flaw", ["last", "hang"])
def test_a_version_that_never_solves_its_example_is_refused(start_daemon, folder, conf, flaw):
    dealer = start_daemon("--plugins", folder).connect()
    for seconds in 0.4, 3, 20:  # on a crowded machine, even loading may take longer than the first
        save(conf, word("slow", f"load_timeout = {seconds}") + f"EXAMPLE = {flaw}\n")
        dealer.call(reload={})
        if "example" in (reason := await_refusal(dealer, conf, "raise load_timeout")):
            break
    assert "example" in reason and shown(dealer) == "none none"
