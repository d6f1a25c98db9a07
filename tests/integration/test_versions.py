"""Only an accepted version answers: through refusals, restarts and rollbacks."""

import json
import shutil

import pytest

from authoring import examine, puzzled_run
from harness import pb, puzzlectl, wait_for
from variants import Load, await_refusal, label, numbered, put, running, unused, variant


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "plugins"


@pytest.fixture
def restart(start_daemon, folder, tmp_path):
    """Stops the last daemon, and starts another on the same state folder."""
    daemons = []

    def start():
        if daemons:
            daemons.pop().close()
        daemons.append(start_daemon("--plugins", folder, "--state", tmp_path / "state"))
        return daemons[0]

    return start


def deploy(daemon, path, content):
    put(path.with_name(".next"), content).rename(path)
    return daemon.ctl("reload", path.stem)


def wrong():
    return variant(version="wrong", flaw="check rejects")


class Library:
    """Version N, or for None one that its own check rejects."""

    def __init__(self, folder):
        self.main = folder / "variant.so"

    def write(self, number):
        put(self.main, wrong() if number is None else numbered(number))

    def answering(self, daemon):
        version = running(daemon.connect())
        return version and int(version)


class Program:
    """The same, where only a script in NAME.d changes."""

    def __init__(self, folder):
        self.main = put(folder / "variant.conf", b"command = sh solve\nexample = solve\n"
                        b"check_command = grep -qv wrong /dev/fd/3\n")

    def write(self, number):
        put(self.main.with_suffix(".d") / "solve", f"echo {number or 'wrong'}".encode())

    def answering(self, daemon):
        reply = daemon.connect().solve("variant", "job")
        return None if reply.status == pb.STATUS_UNKNOWN_PLUGIN else int(reply.result.data)


@pytest.fixture(params=[Library, Program])
def plugin(request, folder):
    made = request.param(folder)
    made.write(1)
    return made


def upgrade(daemon, plugin, number):
    plugin.write(number)
    return daemon.ctl("reload", "variant")


def test_a_version_that_its_own_check_rejects_is_refused_and_reload_says_so(
        plugin, start_daemon, folder):
    daemon = start_daemon("--plugins", folder)
    done = upgrade(daemon, plugin, None)
    assert done.returncode == 1 and b"its own check does not accept" in done.stderr
    assert str(plugin.main).encode() in done.stderr
    record = json.loads(daemon.ctl("reload", "variant", "--json").stdout)
    assert "its own check" in record["message"]
    assert plugin.answering(daemon) == 1
    assert plugin.answering(start_daemon("--plugins", folder)) is None

    for names, status in ([], 0), (["jetpack"], 0), (["nothing"], 2):
        assert daemon.ctl("reload", *names).returncode == status
    assert upgrade(daemon, plugin, 2).returncode == 0 and plugin.answering(daemon) == 2


def test_after_a_restart_with_refused_files_the_last_accepted_version_serves(plugin, restart):
    daemon = restart()
    upgrade(daemon, plugin, 2)
    accepted = daemon.ctl("plugins", "variant").stdout
    upgrade(daemon, plugin, None)
    for _ in range(2):
        daemon = restart()
        assert plugin.answering(daemon) == 2
        assert daemon.ctl("plugins", "variant").stdout == accepted
        assert daemon.ctl("reload", "variant").returncode == 1
    plugin.write(3)
    assert plugin.answering(restart()) == 3


def test_the_last_good_settings_outlast_a_restart_too(restart, folder):
    put(folder / "variant.so", numbered(1))
    conf = put(folder / "variant.conf", b"workers = 3")
    restart()
    put(conf, b"workers = many")
    daemon = restart()
    await_refusal(daemon.connect(), conf, "line 1")
    assert json.loads(daemon.ctl("plugins", "variant", "--json").stdout)["settings"]["workers"] == 3


def test_stored_jobs_that_wait_over_a_restart_never_meet_a_refused_version(restart, folder):
    path = put(folder / "variant.so", numbered(1))
    gate = folder.parent / "gate"
    put(folder / "variant.conf", b"workers = 1")
    daemon = restart()
    dealer = daemon.connect()
    puzzles = [f"wait {gate}"] + [str(number) for number in range(50)]
    tickets = [dealer.call(solve=dict(plugin="variant", puzzle=each.encode()), detach=True).ticket
               for each in puzzles]
    assert deploy(daemon, path, wrong()).returncode == 1
    daemon.kill()
    put(gate, b"")
    dealer = restart().connect()
    for puzzle, ticket in zip(puzzles, tickets):
        reply = dealer.call(fetch=dict(ticket=ticket, wait_ms=50_000))
        assert reply.result.data.decode() == f"{label(1)} {puzzle}", reply


def test_a_rollback_holds_until_the_files_change_and_a_second_undoes_it(plugin, restart):
    daemon = restart()
    done = daemon.ctl("rollback", "variant")
    assert done.returncode == 2 and b"no earlier version" in done.stderr
    upgrade(daemon, plugin, 2)
    daemon = restart()  # so that version 1 is only in the state folder
    assert daemon.ctl("rollback", "variant").returncode == 0 and plugin.answering(daemon) == 1

    done = upgrade(daemon, plugin, 2)
    assert done.returncode == 1 and b"rolled back" in done.stderr
    daemon = restart()
    assert plugin.answering(daemon) == 1
    assert "rolled back" in unused(daemon.connect(), plugin.main).reason

    assert daemon.ctl("rollback", "variant").returncode == 0 and plugin.answering(daemon) == 2
    assert daemon.ctl("reload", "variant").returncode == 0
    assert daemon.ctl("rollback", "variant").returncode == 0 and plugin.answering(daemon) == 1
    plugin.write(3)
    wait_for(lambda: plugin.answering(daemon) == 3, "the changed files to serve")
    assert upgrade(daemon, plugin, 2).returncode == 0 and plugin.answering(daemon) == 2


def test_a_damaged_copy_never_serves(plugin, restart, tmp_path):
    upgrade(restart(), plugin, 2)
    kept = tmp_path / "state" / "versions" / "1" / "variant"
    for name in "previous", "serving":
        file = kept / name / ("library" if isinstance(plugin, Library) else "data/solve")
        file.write_bytes(file.read_bytes() + b"0")
    plugin.write(None)
    daemon = restart()
    assert plugin.answering(daemon) is None and "damaged" in daemon.log()
    done = daemon.ctl("rollback", "variant")
    assert done.returncode == 3 and b"damaged" in done.stderr


def test_two_versions_are_kept_and_none_of_a_plugin_that_was_removed(plugin, restart, tmp_path):
    daemon = restart()
    for number in 2, 3, 4:
        upgrade(daemon, plugin, number)
    kept = tmp_path / "state" / "versions" / "1" / "variant"
    assert len([each for each in kept.iterdir() if not each.is_symlink()]) == 2
    plugin.main.unlink()
    daemon.ctl("reload")
    assert not kept.exists()


def test_only_an_admin_may_roll_back(start_locked, keys, folder):
    path = put(folder / "variant.so", numbered(1))
    daemon = start_locked("--plugins", folder, "--admin", "alice")
    put(path, numbered(2))

    def as_user(name, *command):
        return daemon.ctl("--key", keys / f"{name}.key", "--server-key", keys / "server.key",
                          *command, "variant")

    assert as_user("bob", "reload").returncode == 0
    assert b"only an admin" in as_user("bob", "rollback").stderr
    assert label(1).encode() in as_user("alice", "rollback").stdout


def test_each_daemon_of_several_is_rolled_back(start_daemon, folder):
    path = put(folder / "variant.so", numbered(1))
    both = [start_daemon("--plugins", folder) for _ in range(2)]
    put(path, numbered(2))
    for command, number in ("reload", 2), ("rollback", 1):
        puzzlectl(*(f"--endpoint={each.endpoint}" for each in both), command, "variant")
        assert [running(each.connect()) for each in both] == [label(number)] * 2


def test_a_programs_hash_covers_its_settings_and_its_data_wherever_they_lie(
        start_daemon, folder, tmp_path):
    def sha256(daemon):
        return json.loads(daemon.ctl("reload", "variant", "--json").stdout)["sha256"]

    program = Program(folder)
    program.write(1)
    daemon, seen = start_daemon("--plugins", folder), []
    script = folder / "variant.d" / "solve"
    for change in (lambda: None, lambda: program.write(2), lambda: script.chmod(0o755),
                   lambda: put(script.parent / "sub" / "empty", b""),
                   lambda: put(program.main, b"command = sh solve")):
        change()
        seen.append(sha256(daemon))
    assert len(set(seen)) == 5
    elsewhere = shutil.copytree(folder, tmp_path / "elsewhere")
    assert sha256(start_daemon("--plugins", elsewhere)) == seen[-1]


def test_a_named_library_serves_under_another_name_and_is_followed(start_daemon, folder):
    put(folder / "variant.so", numbered(1))
    conf = put(folder / "next.conf", b"library = builds/v.so.2")
    put(folder / "wrapped.conf", b"library = lightsoff.so\n[options]\nwrap = true")
    daemon = start_daemon("--plugins", folder)
    dealer = daemon.connect()
    await_refusal(dealer, conf, "there is no file builds/v.so.2")
    for number in 2, 3:
        put(folder / "builds" / "v.so.2", numbered(number))
        wait_for(lambda: running(dealer, "next") == label(number))
    assert running(dealer) == label(1)
    board = "1101\n1000\n0000\n1000\n"  # one press in a corner, if opposite edges meet
    plain, wrapped = (dealer.solve(name, board).result for name in ("lightsoff", "wrapped"))
    assert plain.steps != wrapped.steps == 1
    assert puzzled_run(folder / "wrapped.conf", stdin=board.encode()).stdout == wrapped.data
    assert puzzled_run(conf, stdin=b"job").stdout.decode() == f"{label(3)} job"

    assert examine(conf)[1]["load"]["verdict"] == "passed"

    done = deploy(daemon, folder / "wrapped.conf", b"library = lightsoff.so\n[options]\nwrap = ys")
    assert done.returncode == 1 and b"option wrap" in done.stderr

    put(folder / "next.so", numbered(4))
    assert deploy(daemon, conf, b"library = next.so").returncode == 0
    assert running(dealer, "next") == label(4)
    assert unused(dealer, folder / "next.so") is None


@pytest.mark.parametrize("name", ["variant", "beside"])
def test_reloads_refusals_and_rollbacks_under_load_lose_no_job(name, restart, folder):
    path = put(folder / "variant.so", numbered(0))
    put(folder / "beside.conf", b"library = variant.so")
    daemon = restart()
    load, control = Load(daemon.connect(), window=32, plugin=name), daemon.connect()

    def under_load(**call):
        request = control.send(**call)
        while not control.socket.poll(0):
            load.send()
            assert load.receive() != "wrong"
        return control.reply_to(request)

    for number in range(1, 11):
        for content in numbered(2 * number - 1), numbered(2 * number), wrong():
            put(folder / ".next", content).rename(path)
            listing = under_load(reload={}).reload.listing
            assert (name in [file.plugin for file in listing.unused_files]) == (content == wrong())
        while (reply := under_load(rollback=dict(plugin=name))).status == pb.STATUS_BUSY:
            continue
        assert reply.status == pb.STATUS_OK, reply
        assert running(control, name) == label(2 * number - 1)
    while load.pending:
        assert load.receive() != "wrong"
