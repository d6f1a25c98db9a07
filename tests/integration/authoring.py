"""Runs the tools of a plugin's author."""

import json
import subprocess

from harness import BUILD, PATIENCE, puzzlectl


def examine(path, *flags, **popen):
    """test-plugin's exit status, and its findings by test."""
    done = puzzlectl("test-plugin", "--json", path, *flags, **popen)
    lines = map(json.loads, done.stdout.splitlines())
    return done.returncode, {line["test"]: line for line in lines}


def having(verdict, findings):
    return [test for test, finding in findings.items() if finding["verdict"] == verdict]


def puzzled_run(*args, stdin=b"", **popen):
    return subprocess.run([BUILD / "bin" / "puzzled-run", *args], input=stdin, capture_output=True,
                          timeout=PATIENCE, **popen)
