"""Runs every code sample in the README and the docs.

The blocks of a page run in order in one `bash -e`, which starts in an empty folder, with an
installed prefix in its search paths and a daemon at $PUZZLED_ENDPOINT. An `sh` block is part of
that script, a `python` block is a program of its own, and a `text` block is not code. A comment on
the line above a block changes that:

    <!-- file: NAME -->   the block is saved as NAME, relative to the folder in which the page began
    <!-- output -->       it must equal the standard output of the last block that ran
    <!-- from: PATH -->   it must be an excerpt of that file of the repository
    <!-- set-up -->       it builds or installs the project, as scripts/test and test_packages.py do
"""

import re
import shlex
import textwrap
from typing import NamedTuple

import pytest

from harness import ROOT, SANITIZED

pytest_plugins = ["installed"]

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md"),
                *ROOT.glob("clients/*/README.md"), *ROOT.glob("examples/**/README.md")])
# These give no command, or one that test_toolchain_clients.py runs. Every other page must have one.
WITHOUT_SAMPLES = ["docs/architecture.md", "docs/guarantees.md", "docs/performance.md",
                   "examples/java/README.md", "examples/node/README.md"]
WITH_SAMPLES = [page for page in PAGES if str(page.relative_to(ROOT)) not in WITHOUT_SAMPLES]

BLOCK = re.compile(
    r"(?:^ *<!-- (?P<marker>[\w-]+)(?:: (?P<argument>\S+))? -->\s*\n)?"
    r"^ *```(?P<language>\w*)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    line: int
    kind: str  # the marker, or without one the language
    argument: str
    text: str


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks_of(markdown):
    for match in BLOCK.finditer(markdown):
        line = markdown.count("\n", 0, match.start("text"))
        indented = match.group().startswith(" ")
        text = textwrap.dedent(match["text"]) if indented else match["text"]
        yield Block(line, match["marker"] or match["language"], match["argument"], text)


def run_page(markdown, prefix, folder, endpoint):
    work = folder / "work"
    work.mkdir()
    script, expected, output = [], [], None
    for block in blocks_of(markdown):
        source = folder / f"line-{block.line}"
        source.write_text(block.text)
        if block.kind in ("sh", "python"):
            output = source.with_suffix(".out")
            runner = "source" if block.kind == "sh" else "python3 - <"
            script.append(f"echo 'The block at line {block.line}:' >&2")
            script.append(f"{runner} {shlex.quote(str(source))} > {shlex.quote(str(output))}")
        elif block.kind == "file":
            target = work / block.argument
            script.append(shlex.join(["install", "-Dm644", str(source), str(target)]))
        elif block.kind == "output":
            expected.append((block, output))
        elif block.kind == "from":
            assert block.text in (ROOT / block.argument).read_text(), f"line {block.line}"
        else:
            assert block.kind in ("text", "set-up"), f"nothing runs the block at line {block.line}"
    assert output, "the page has nothing to run"
    prefix.shell("\n".join(script), work, PUZZLED_ENDPOINT=endpoint)
    for block, output in expected:
        assert output.read_text() == block.text, f"line {block.line}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.skipif(SANITIZED, reason="the samples link without the sanitizers' libraries")
@pytest.mark.parametrize("page", WITH_SAMPLES, ids=name_of)
def test_the_samples_run_and_print_what_the_page_says(page, prefix, start_daemon, tmp_path):
    daemon = start_daemon(program=prefix.path / "bin" / "puzzled")
    run_page(page.read_text(), prefix, tmp_path, daemon.endpoint)


@pytest.mark.parametrize("name", WITHOUT_SAMPLES)
def test_a_page_that_is_not_run_has_no_sample(name):
    assert {block.kind for block in blocks_of((ROOT / name).read_text())} <= {"text"}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.mark.parametrize("markdown", [
    "```sh\nfalse\ntrue\n```",
    "```python\nraise SystemExit(1)\n```",
    "```sh\necho 1\n```\n<!-- output -->\n```text\n2\n```",
    "```sh\ntrue\n```\n<!-- from: CMakeLists.txt -->\n```cmake\nproject(other)\n```",
    "```sh\ntrue\n```\n```c\nint never_compiled;\n```",
    "```text\nnothing to run\n```",
])
def test_a_wrong_sample_is_caught(markdown, prefix, tmp_path):
    with pytest.raises(AssertionError):
        run_page(markdown, prefix, tmp_path, endpoint="")
