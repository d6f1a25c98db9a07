"""CURVE: who gets in, and who does not."""

import contextlib
import os
import random
import shutil
import signal

import pytest
import zmq
import zmq.auth

from faults import LOG_LINE, Watcher, assert_serves, curve, faulty_job, refusal_of, status
from harness import PATIENCE, pb, wait_for

FAILURES = (zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
            | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_DISCONNECTED)


def solve_as(daemon, keys, name, server="server"):
    flags = ["--key", keys / f"{name}.key", "--server-key", keys / f"{server}.key"] if name else []
    return daemon.ctl(*flags, "solve", "faulty", stdin=b"echo hello")


def assert_turned_away(done):
    assert (done.returncode, done.stdout) == (2, b""), done
    assert b"authentication failed" in done.stderr


def jobs_run(daemon, keys):
    return Watcher(daemon, **curve(keys, "bob")).ended().get("ok", 0)


def wait_for_keys(daemon, count):
    wait_for(lambda: daemon.log().rpartition("authorized keys: ")[2].startswith(f"{count},"),
             f"{count} keys")


def test_an_authorized_key_gets_its_jobs_run(start_locked, keys):
    daemon = start_locked()
    assert solve_as(daemon, keys, "alice").stdout == b"hello"
    assert_serves(daemon.connect(zmq.REQ, **curve(keys, "bob")))
    assert jobs_run(daemon, keys) == 2


@pytest.mark.parametrize("name, server", [(None, None), ("stranger", "server"), ("alice", "bob")],
                         ids=["no key", "wrong key", "wrong server key"])
def test_without_the_right_keys_no_job_runs_and_puzzlectl_says_so(start_locked, keys, name, server):
    daemon = start_locked()
    assert_turned_away(solve_as(daemon, keys, name, server))

    with zmq.Context.instance().socket(zmq.DEALER) as bare:
        bare.linger = 0
        for option, value in (curve(keys, name, server) if name else {}).items():
            setattr(bare, option, value)
        with bare.get_monitor_socket(FAILURES) as monitor:
            bare.connect(daemon.endpoint)
            with contextlib.suppress(zmq.Again):  # the handshake has failed already
                bare.send(pb.Request(solve=faulty_job("echo")).SerializeToString(), zmq.DONTWAIT)
            assert monitor.poll(PATIENCE * 1000)
            bare.disable_monitor()
    assert jobs_run(daemon, keys) == 0
    if name == "stranger":
        assert f"its key {curve(keys, name)['curve_publickey'].decode()} is not in" in daemon.log()


def test_a_removed_key_stops_working_on_an_open_connection(start_locked, keys, admitted):
    daemon = start_locked()
    alice = daemon.connect(**curve(keys, "alice"))
    assert_serves(alice)

    (admitted / "alice.key").unlink()
    wait_for_keys(daemon, 1)
    reply = alice.solve("faulty", "echo")
    assert status(reply) == "unauthorized" and "authentication failed" in reply.message
    for call in "ping", "stats", "list_plugins", "reload", "cancel":
        assert status(alice.call(**{call: {}})) == "unauthorized"
    assert_turned_away(solve_as(daemon, keys, "alice"))
    assert jobs_run(daemon, keys) == 1

    shutil.copy(keys / "alice.key", admitted)
    wait_for_keys(daemon, 2)
    assert_serves(alice)


def test_a_removed_folder_admits_nobody_until_it_is_back(start_locked, keys, admitted, tmp_path):
    daemon = start_locked()
    admitted.rename(tmp_path / "away")
    wait_for_keys(daemon, 0)
    assert_turned_away(solve_as(daemon, keys, "alice"))
    (tmp_path / "away").rename(admitted)
    wait_for_keys(daemon, 2)
    assert solve_as(daemon, keys, "alice").returncode == 0


def test_sighup_reads_the_keys_again(start_locked):
    daemon = start_locked()
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.log().count("authorized keys: 2,") >= 2, "the second reading")


def test_a_key_in_two_files_works_until_both_are_gone(start_locked, keys, admitted):
    shutil.copy(keys / "alice.key", admitted / "laptop.key")
    daemon = start_locked()
    alice = daemon.connect(**curve(keys, "alice"))
    (admitted / "alice.key").unlink()
    wait_for(lambda: daemon.log().count("authorized keys: 2,") >= 2, "the second reading")
    assert_serves(alice)
    (admitted / "laptop.key").unlink()
    wait_for_keys(daemon, 1)
    assert status(alice.call(ping={})) == "unauthorized"


def test_backups_and_hidden_files_let_nobody_in(start_locked, keys, admitted):
    for name in "stranger.key~", ".stranger.key", "stranger.key_secret":
        shutil.copy(keys / "stranger.key", admitted / name)
    assert_turned_away(solve_as(start_locked(), keys, "stranger"))


SAVED_AS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "a byte order mark": lambda text: b"\xef\xbb\xbf" + text,
    "no last newline": bytes.rstrip,
    "trailing spaces": lambda text: text.replace(b"\n", b"  \n"),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_key_file_works_as_editors_save_it(start_locked, keys, admitted, how):
    (admitted / "alice.key").write_bytes(SAVED_AS[how]((keys / "alice.key").read_bytes()))
    assert_serves(start_locked().connect(**curve(keys, "alice")))


def test_malformed_key_files_are_named_and_the_good_ones_still_work(
        start_locked, keys, admitted, capfdbinary):
    good = (keys / "stranger.key").read_bytes()
    key = curve(keys, "stranger")["curve_publickey"]
    chance = random.Random(5)
    files = {
        "empty": b"",
        "short": good.replace(key, key[:35]),
        "long": good.replace(key, key + b"00000"),
        "not-z85": good.replace(key, b"~" * 40),
        "high-bytes": good.replace(key, b"\xff" * 40),
        "cut": good[:good.index(key) + 20],
        "commented": good.replace(b"public-key", b"# public-key"),
        "deep": b"".join(b"    " * depth + b"a\n" for depth in range(170)),
        "one-line": b"x" * 60_000,
        "huge": good + b"#\n" * 100_000,
        **{f"random-{n}": chance.randbytes(50 * n) for n in range(1, 20)},
    }
    for name, content in files.items():
        (admitted / name).write_bytes(content)
    os.mkfifo(admitted / "fifo")
    (admitted / "folder").mkdir()
    (admitted / "dangling").symlink_to("nowhere")

    daemon = start_locked()
    for name in *files, "fifo", "folder":
        assert f"{admitted / name} is not a public key" in daemon.log()
    assert f"cannot read {admitted}/dangling, so it lets nobody in: No such" in daemon.log()
    assert_turned_away(solve_as(daemon, keys, "stranger"))
    assert_serves(daemon.connect(**curve(keys, "alice")))
    daemon.close()
    assert all(LOG_LINE.fullmatch(line) for line in daemon.log().splitlines())
    assert capfdbinary.readouterr().out == b""


def test_the_daemon_does_not_start_without_its_secret_key_or_the_folder(keys, admitted, tmp_path):
    def refusal(key, folder=admitted):
        return refusal_of("--bind", f"ipc://{tmp_path}/s", "--key", key,
                          "--authorized-keys", folder, code=1)

    (tmp_path / "bad.key").write_text('curve\n    secret-key = "short"\n')
    assert "holds no secret key" in refusal(tmp_path / "bad.key")
    assert "holds no secret key" in refusal(admitted / "alice.key")
    assert "No such file" in refusal(tmp_path / "missing.key")
    assert "cannot read the folder" in refusal(keys / "server.key", tmp_path / "missing")
    assert not (tmp_path / "s").exists()
