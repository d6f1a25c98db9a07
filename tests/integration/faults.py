"""What the tests of the daemon's promises share. tests/plugins/faulty.c lists the commands."""

import re
import resource
import shutil
import subprocess
from pathlib import Path

import zmq.auth

from harness import BUILD, PATIENCE, SANITIZED, TEST_PLUGINS, pb, processes, wait_for

MIB = 1 << 20
WITH_FAULTY = ("--plugins", TEST_PLUGINS)
WITH_SEARCH = ("--plugins", BUILD / "tests" / "search")  # tests/plugins/search.c lists its steps
COUNTDOWN = BUILD / "tests/countdown/countdown.so"
WITH_COUNTDOWN = ("--plugins", COUNTDOWN.parent)
BOARD = b"000\n110\n010\n"  # for lightsoff
LONG_MS = 600_000  # a deadline that no test reaches
LOG_LINE = re.compile(r"[\d-]{10}T[\d:.]{12}Z (error|warning|info|debug): [^\0-\x1f\x7f-\x9f]+")

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the crashes are meant


def scaled(count):
    """A sanitized daemon gets a tenth of the load."""
    return count // 10 if SANITIZED else count


def status(reply):
    """As in "ok" or "invalid_input"."""
    return pb.Status.Name(reply.status).removeprefix("STATUS_").lower()


def copy_faulty(folder):
    """Makes a plugin folder that a test may change."""
    (folder / "faulty.d" / ".live").mkdir(parents=True)  # a hidden folder is linked, not copied
    shutil.copy(TEST_PLUGINS / "faulty.so", folder)
    return folder


def run_daemon(*flags):
    """Runs a daemon that is expected to exit by itself."""
    command = [BUILD / "bin" / "puzzled", *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def refusal_of(*flags, code=2):
    """What the daemon says when it will not start: 2 is for its flags, 1 for its surroundings."""
    done = run_daemon(*flags)
    assert (done.returncode, done.stdout) == (code, ""), done
    return done.stderr


def curve(keys, name, server="server"):
    """Socket options for a client."""
    public, secret = zmq.auth.load_certificate(keys / f"{name}.key_secret")
    server_key, _ = zmq.auth.load_certificate(keys / f"{server}.key")
    return dict(curve_publickey=public, curve_secretkey=secret, curve_serverkey=server_key)


def assert_serves(dealer):
    reply = dealer.solve("faulty", "echo still here")
    assert (status(reply), reply.result.data) == ("ok", b"still here"), reply


def start_running(dealer, command, timeout_ms=LONG_MS):
    """Submits a command that reports progress, and returns its id once a worker runs it."""
    job = dealer.submit("faulty", command, want_progress=True, timeout_ms=timeout_ms)
    while (reply := dealer.receive()).id != job:
        assert status(reply) == "in_progress", reply
    assert status(reply) == "in_progress", reply
    return job


def next_final(dealer):
    while status(reply := dealer.receive()) == "in_progress":
        continue
    return reply


def finals(dealer, ids):
    """The final replies to these requests, by id, in the order of their coming. No other may come
    in between, and none twice."""
    pending, replies = set(ids), {}
    while pending:
        reply = next_final(dealer)
        assert reply.id in pending, reply
        pending.remove(reply.id)
        replies[reply.id] = reply
    return replies


def cancel(dealer, job):
    """Cancels an unfinished job, and returns its final reply."""
    request = dealer.send(cancel=dict(id=job))
    replies = finals(dealer, [job, request])
    assert replies[request].cancel.found
    return replies[job]


def assert_nothing_more(dealer):
    """A client's replies keep their order, so a stray one would come before this answer."""
    assert status(dealer.call(ping={})) == "ok"


def pipeline(dealer, jobs, window=256):
    """Sends (tag, solve request) pairs, `window` at a time. Yields (tag, reply) for each once."""
    pending = {}

    def take():
        reply = pb.Reply.FromString(dealer.socket.recv())
        assert reply.id in pending, reply
        return pending.pop(reply.id), reply

    for tag, solve in jobs:
        pending[dealer.send(solve=solve)] = tag
        while len(pending) >= window:
            yield take()
    while pending:
        yield take()
    assert_nothing_more(dealer)


def faulty_job(command, **fields):
    return dict(plugin="faulty", puzzle=command.encode(), **fields)


class Watcher:
    """Reads a daemon's figures, on a connection of its own."""

    def __init__(self, daemon, **socket_options):
        self.dealer = daemon.connect(**socket_options)

    def all(self):
        reply = self.dealer.call(stats={})
        assert status(reply) == "ok", reply
        return reply.stats

    def plugin(self, name="faulty"):
        return next(each for each in self.all().plugins if each.name == name)

    def ended(self, name="faulty"):
        """How many jobs have ended with each status."""
        return {status(each): each.count for each in self.plugin(name).jobs}

    def wait_for_jobs(self, count):
        """Waits until the daemon has read so many jobs for faulty, whatever became of them."""

        def seen():
            now = self.plugin()
            return now.waiting_jobs + now.running_jobs + sum(each.count for each in now.jobs)

        wait_for(lambda: seen() >= count, f"{count} jobs")

    def wait_until_empty(self):
        wait_for(lambda: self.all().queue_bytes == 0, "an empty queue")


def list_jobs(dealer, **filters):
    reply = dealer.call(list_jobs=filters)
    assert status(reply) == "ok", reply
    return list(reply.list_jobs.jobs)


def job_states(dealer):
    """As in ["running", "paused", "waiting"]."""
    return [pb.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()
            for job in list_jobs(dealer)]


def is_stopped(pid):
    try:
        return bool(re.search(r"State:\s+T", Path(f"/proc/{pid}/status").read_text()))
    except OSError:
        return False


def is_alive(pid):
    """An orphan may stay a zombie, where nothing reaps it."""
    try:
        return not re.search(r"State:\s+[ZX]", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return False


def members(group):
    """The live processes of a process group."""
    return [pid for pid, state, _, its_group in processes() if its_group == group and state != "Z"]
