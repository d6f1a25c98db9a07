"""The systemd unit, the man pages and the bash completion."""

import re
import shlex
import shutil
import signal

import pytest

from harness import ROOT, SANITIZED, puzzlectl, wait_for
from installed import run

pytest_plugins = ["installed"]
pytestmark = pytest.mark.skipif(SANITIZED, reason="these files are the same in every build")

PROGRAMS = ["puzzled", "puzzlectl", "puzzled-run"]


@pytest.fixture
def unit(prefix):
    return (prefix.path / "lib/systemd/system/puzzled.service").read_text()


@pytest.fixture
def drop_in(prefix):
    return (prefix.path / "share/doc/puzzled/examples/keys.conf").read_text()


def setting(text, name):
    return re.search(rf"^{name}=(.*)", text.replace("\\\n", " "), re.MULTILINE)[1]


def test_systemd_accepts_the_unit_and_finds_it_hardened(prefix, unit, drop_in, tmp_path):
    (tmp_path / "puzzled.service").write_text(
        unit.replace("ExecStart=", f"ExecStart={prefix.path}/bin/"))
    (tmp_path / "puzzled.service.d").mkdir()
    (tmp_path / "puzzled.service.d" / "keys.conf").write_text(drop_in)
    shutil.copy(prefix.path / "share/doc/puzzled/examples/postgresql.conf",
                tmp_path / "puzzled.service.d")
    # A setting that it cannot read is only a warning.
    complaints = prefix.shell("systemd-analyze verify ./puzzled.service 2>&1", tmp_path,
                              MANPATH=f"{prefix.path}/share/man")
    assert "puzzled" not in complaints
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20",
        tmp_path / "puzzled.service")


def test_the_units_use_no_specifier_that_systemd_249_lacks(unit, drop_in):
    assert not re.search("%[dqyY]", unit + drop_in)


def system_calls_in(names):
    calls = {name for name in names if not name.startswith("@")}
    if groups := set(names) - calls:
        listing = run("systemd-analyze", "syscall-filter", *groups)
        calls |= system_calls_in(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
    return calls


def test_the_units_command_works_within_its_filters(prefix, unit, drop_in, start_daemon, tmp_path):
    """Follows a daemon with keys and metrics through a job, a reload and a stop."""
    for name in ("server", "client"):
        assert puzzlectl("keygen", name, cwd=tmp_path).returncode == 0
    (tmp_path / "authorized").mkdir()
    shutil.copy(tmp_path / "client.key", tmp_path / "authorized")
    (tmp_path / "server.key").rename(tmp_path / "public.key")
    (tmp_path / "server.key_secret").rename(tmp_path / "server.key")  # as LoadCredential does

    flags = setting(drop_in, "Environment").strip('"').removeprefix("PUZZLED_FLAGS=")
    command = setting(unit, "ExecStart").replace("$PUZZLED_STORE $PUZZLED_FLAGS", flags)
    for theirs, ours in {"*:7117": "127.0.0.1:*", "127.0.0.1:9117": "127.0.0.1:0",
                         "/run/credentials/%n": tmp_path,
                         "/etc/puzzled": tmp_path, "/usr/local": tmp_path,
                         "%S": tmp_path}.items():
        assert theirs in command
        command = command.replace(theirs, str(ours))
    # With -D, the daemon is our child and strace is not.
    daemon = start_daemon("-D", "-f", "-o", tmp_path / "trace", *shlex.split(command),
                          program="strace", env=prefix.env)
    keys = ("--key", tmp_path / "client.key", "--server-key", tmp_path / "public.key")
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.ctl("solve", "lightsoff", *keys, stdin=b"1").stdout == b"1\n"
    daemon.close()

    def whole_trace():
        text = (tmp_path / "trace").read_text()
        return re.search(rf"^{daemon.pid} +\+\+\+ exited", text, re.MULTILINE) and text

    trace = wait_for(whole_trace)
    used = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
    assert "seccomp" in used
    assert used <= system_calls_in(setting(unit, "SystemCallFilter").split())
    families = set(re.findall(r"socket(?:pair)?\((\w+)", trace))
    assert families <= set(setting(unit, "RestrictAddressFamilies").split())
    assert "PROT_WRITE|PROT_EXEC" not in trace


def test_the_unit_allows_every_call_that_the_sandbox_does():
    source = (ROOT / "worker/sandbox/filter.c").read_text()
    allowed = re.sub(r"missing\[\] = {.*?}", "", source, flags=re.DOTALL)
    calls = set(re.findall(r"\b(?:ANY|WHEN)\((\w+)", allowed)) - {"call"}
    unit = (ROOT / "packaging/systemd/puzzled.service").read_text()
    assert "mincore" in calls
    assert calls - system_calls_in(setting(unit, "SystemCallFilter").split()) == set()


def commands_of(prefix):
    listing = run(prefix.path / "bin/puzzlectl", "--help").split("Commands:")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z-]+)", listing, re.MULTILINE)


def invocations(prefix, program):
    commands = commands_of(prefix) if program == "puzzlectl" else []
    return [[program], *([program, command] for command in commands)]


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_man_page_has_an_entry_for_each_flag_and_command(prefix, program, tmp_path):
    page = prefix.shell(f"man --warnings {program} 2>warnings", tmp_path, LC_ALL="C",
                        MANPATH=f"{prefix.path}/share/man", MANWIDTH="1000")
    assert (tmp_path / "warnings").read_text() == ""
    calls = invocations(prefix, program)
    helped = flags_in("".join(run(*call, "--help", env=prefix.env) for call in calls))
    assert set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", page, re.MULTILINE)) == helped
    for _, command in calls[1:]:
        assert re.search(rf"^ +{command}\b", page, re.MULTILINE), command


@pytest.fixture
def complete(prefix, daemon, tmp_path):
    """complete(*words) gives what bash offers for the last word."""

    def offers(*words):
        return set(prefix.shell(f"""
            set +e
            source {prefix.path}/share/bash-completion/completions/{words[0]}
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            function=$(complete -p {words[0]} | sed -E 's/.*-F ([^ ]+).*/\\1/')
            $function {shlex.join([words[0], words[-1], words[-2]])}
            echo "${{COMPREPLY[@]}}"
        """, tmp_path, PUZZLED_ENDPOINT=daemon.endpoint).split())

    return offers


@pytest.mark.parametrize("program", PROGRAMS)
def test_completion_offers_every_flag(prefix, complete, program):
    for call in invocations(prefix, program):
        assert complete(*call, "--") == flags_in(run(*call, "--help", env=prefix.env)), call


def test_completion_offers_commands_then_plugins_then_files(prefix, complete):
    assert complete("puzzlectl", "") == set(commands_of(prefix))
    assert complete("puzzlectl", "--json", "s") == {"schema", "solve", "stats"}
    assert complete("puzzlectl", "solve", "--to", "art", "") == {"jetpack", "lightsoff"}
    assert complete("puzzlectl", "compare", "jetpack,l") == {"jetpack,lightsoff"}
    assert complete("puzzlectl", "solve", "jetpack", "") == set()
    assert complete("puzzlectl", "--key", "") == set()
