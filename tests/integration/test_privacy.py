"""A job sees its own input and its plugin's files, and nothing else. All secrets are dummies."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from faults import copy_faulty, status
from harness import BUILD, PATIENCE, ROOT, wait_for
from needy import NEEDY, answer, with_landlock
from shortages import Keys
from variants import put

pytestmark = with_landlock

NOBODY = 65534
AS_USER = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}


@pytest.fixture(scope="module")
def prefix():
    """The programs, where any user can run them."""
    with tempfile.TemporaryDirectory() as name:
        for pattern in "bin/puzzle*", "lib/*.so*", "lib/puzzled/puzzled-*", "lib/puzzled/*.so":
            for file in BUILD.glob(pattern):
                put(Path(name, file.relative_to(BUILD)), file.read_bytes()).chmod(0o755)
        os.chmod(name, 0o755)
        yield Path(name)


class User:
    """An ordinary user, with a home, a TMPDIR, a shell as a plugin, and two libraries."""

    def __init__(self, home, prefix, start_daemon, flags):
        self.home, self.prefix, self.start_daemon, self.flags = home, prefix, start_daemon, flags
        self.plugins, self.tmp = home / "plugins", home / "tmp"
        copy_faulty(self.plugins)
        shutil.copy(NEEDY, self.plugins)
        self.tmp.mkdir()
        self.write("plugins/shell.conf", "command = sh")
        self.env = {name: value for name, value in os.environ.items() if "SAN_OPT" in name} | {
            "PATH": "/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(self.tmp),
            "LD_LIBRARY_PATH": str(prefix / "lib")}

    def write(self, name, text):
        put(self.home / name, text.encode()).chmod(0o600)
        return self.home / name

    def take_over(self):
        for path in [self.home, *self.home.rglob("*")] if AS_USER else []:
            os.lchown(path, NOBODY, NOBODY)

    def start(self, *flags, **variables):
        self.take_over()
        return self.start_daemon("--plugins", self.plugins, *self.flags, *flags, cwd=self.home,
                                 program=self.prefix / "bin" / "puzzled",
                                 env=self.env | variables, **AS_USER)

    def local(self, *args, stdin):
        self.take_over()
        command = [self.prefix / "bin" / "puzzlectl", "--local", "--plugins", self.plugins, *args]
        return subprocess.run(command, input=stdin, text=True, capture_output=True, env=self.env,
                              cwd=self.home, timeout=PATIENCE, **AS_USER)


@pytest.fixture
def user(spare_folder, prefix, start_daemon):
    return User(spare_folder, prefix, start_daemon, ())


@pytest.fixture(params=[(), ("--state", "state")], ids=["no state", "state"])
def any_user(request, user):
    user.flags = request.param
    return user


def shell(dealer, script):
    reply = dealer.solve("shell", script)
    assert status(reply) == "ok", reply
    return reply.result.data.decode()


def readable(dealer, paths):
    """Those of the paths that a library or a program can open."""
    return [path for path in paths
            if dealer.solve("faulty", f"try read {path}").result.data != b"EACCES"
            or "Permission denied" not in dealer.solve("shell", f"cat {path}").message]


def test_a_job_reads_neither_the_users_files_nor_the_daemons(any_user):
    user = any_user
    keys = Keys(user.home)
    keys.admit("alice")
    secrets = [user.write(".pgpass", "dummy"), user.write("tmp/notes", "dummy"),
               user.write("plugins/other.conf", "command = cat\n[environment]\nTOKEN = dummy"),
               user.write("plugins/other.d/table", "dummy"), user.home / "server.key_secret",
               user.home, user.tmp, "/etc/hostname", "/etc"]
    if user.flags:
        secrets += [user.write("state/cache/other/table", "dummy"), user.home / "state/jobs.sqlite"]
    dealer = user.start(*keys.flags, PYTHONPATH=f"{user.home}:{user.plugins}").connect(
        **keys.of("alice"))
    assert readable(dealer, [path for path in secrets if os.path.exists(path)]) == []


def test_a_job_reads_nothing_of_another_that_is_running(any_user):
    daemon = any_user.start("--workers", 2)
    daemon.connect().submit("shell", "echo $$ >$TMPDIR/new; cd $TMPDIR; mv new pid; sleep 600; :")
    file = wait_for(lambda: next(any_user.home.glob("*/puzzled-work-*/**/pid"), None))
    theirs = f"/proc/{file.read_text().strip()}"
    dealer = daemon.connect()
    paths = [file, file.parent, f"{theirs}/fd/0", f"{theirs}/environ", f"{theirs}/cmdline",
             f"/proc/{daemon.pid}/cmdline"]
    assert readable(dealer, paths) == []
    assert "Permission denied" in dealer.solve("shell", "cat /proc/$PPID/mem").message
    assert shell(dealer, "cat /proc/self/comm /proc/$$/comm") == "cat\nsh\n"


def test_what_a_job_leaves_in_its_folder_never_reaches_the_next(any_user):
    any_user.write("plugins/keep.conf", "command = sh -c 'cd $TMPDIR; mkdir -p in; cat > in/puzzle;"
                                        " chmod -R a-w in; cat in/puzzle'")
    daemon = any_user.start("--workers", 1)
    dealer = daemon.connect()
    for text in b"first", b"second", b"third":
        assert dealer.solve("keep", text).result.data == text
    deep = "/".join(["d"] * 40)
    litter = f"cd; ls -A . ..; mkdir -p {deep}; echo >{deep}/f; chmod 0 {deep} d/d d ."
    scripts = [litter, "cd; ls -A . ..", "cd; ls -A . ..", litter, litter]
    seen = [shell(dealer, script).split() for script in scripts]
    assert {len(names) for names in seen} == {3} and len({names[2] for names in seen}) == 5
    daemon.close()
    assert not list(any_user.home.glob("*/puzzled-work-*"))


def test_a_worker_gets_only_the_variables_that_it_needs(any_user):
    any_user.write("plugins/shell.conf", "command = sh\ninherit = LICENCE, ABSENT")
    dealer = any_user.start(TOKEN="dummy", LICENCE="shared", TZ="UTC", LC_TIME="C").connect()
    assert answer(dealer, *(f"variable {name}" for name in ("TOKEN", "LICENCE", "TZ"))) == (
        "(none)(none)UTC")
    assert "puzzled-work-" in answer(dealer, "variable HOME")
    given = dict(line.split("=", 1) for line in shell(dealer, "env").splitlines())
    assert (given["LICENCE"], given["LC_TIME"], given["HOME"]) == ("shared", "C", given["TMPDIR"])
    assert "TOKEN" not in given and "puzzled-work-" in given["HOME"]


def test_a_script_that_is_being_edited_gives_no_answer(any_user):
    script = any_user.write("plugins/p.d/run", "echo whole")
    any_user.write("plugins/p.d/example", "")
    any_user.write("plugins/p.conf", "command = sh run")
    dealer = any_user.start().connect()
    with open(script, "w"):
        assert dealer.solve("p", "").result.data == b"whole\n"


def test_local_gives_a_program_temporary_files_and_leaves_none(user):
    done = user.local("solve", "shell", stdin="""set -e; d=$(mktemp -d); echo x >$d/f; cat $d/f
        cp -r $d $PUZZLED_CACHE_DIR/kept; chmod -R a-w $d $PUZZLED_CACHE_DIR/kept""")
    assert (done.stdout, done.returncode) == ("x\n", 0), done.stderr
    assert os.listdir(user.tmp) == []


def test_the_work_folder_of_a_killed_daemon_goes_with_the_next(any_user):
    def folders():
        return set(any_user.home.glob("*/puzzled-work-*"))

    any_user.start().kill()
    left = folders()
    any_user.start()
    assert len(left) == len(folders()) == 1 and left != folders()


def test_a_failure_names_what_was_denied_and_read_allows_it(user):
    table = user.write("tables/big", "old")
    dealer = user.start().connect()
    assert dealer.solve("shell", f"cd {table.parent}; cat big 2>/dev/null").message == (
        f"sh exited with status 1; the sandbox denied reading {table}, "
        "which read = PATH in shell.conf allows")
    assert dealer.solve("shell", "exit 1").message == "sh exited with status 1"
    assert f"to write {user.tmp}/x, which only the daemon's --unconfined shell" in dealer.solve(
        "shell", f"echo >{user.tmp}/x").message
    assert f"denied reading {table}, which read" in dealer.solve(
        "needy", f"map {table}\0crash").message

    user.write("plugins/shell.conf", f"command = sh\nread = {table}")
    user.write("plugins/faulty.conf", "read = ../../tables")
    user.write("plugins/needy.conf", "read = /no/such/place")
    user.take_over()
    refused, = dealer.call(reload={}).reload.listing.unused_files
    assert "read: cannot find /no/such/place" in refused.reason
    assert shell(dealer, f"cat {table}") == "old"
    assert dealer.solve("faulty", f"try read {table}").result.data == b"allowed"
    user.write("tables/new", "new").rename(table)
    user.take_over()
    assert shell(dealer, f"cat {table}") == "new"


def test_a_readable_folder_does_not_give_away_the_plugin_folder_in_it(user):
    """As /usr does not give away /usr/local/lib/puzzled/plugins."""
    for name in "shell", "faulty":
        user.write(f"plugins/{name}.conf", "command = sh\n" * (name == "shell") + "read = /")
    user.flags = "--state", "state"
    paths = [user.write("notes", ""), user.plugins / "shell.conf", user.home / "state/jobs.sqlite"]
    assert readable(user.start().connect(), paths) == paths[:1]


@pytest.mark.parametrize("kind", ["--symlinks", "--copies"])
def test_a_venv_needs_no_setting_and_its_project_stays_private(user, kind):
    venv = user.home / "project"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", kind, venv], check=True)
    put(next(venv.glob("lib/*/site-packages")) / "solver.py", b"print('found')")
    secret = user.write("project/.env", "dummy")
    user.write("plugins/direct.conf", f"command = {venv}/bin/python -")
    user.write("plugins/script.conf", "command = run")
    user.write("plugins/script.d/run", f"#!{venv}/bin/python\nimport solver").chmod(0o700)
    daemon = user.start()
    dealer = daemon.connect()
    for plugin in "direct", "script":
        assert dealer.solve(plugin, "import solver").result.data == b"found\n"
    assert "denied reading" not in daemon.log()
    assert "PermissionError" in dealer.solve("direct", f"open('{secret}')").message


def test_the_shipped_units_open_the_metrics_to_this_host_alone():
    text = "".join(file.read_text() for file in ROOT.glob("packaging/systemd/*.*"))
    assert set(re.findall(r"--metrics (\S+):", text)) == {"127.0.0.1"}
