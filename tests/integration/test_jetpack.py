"""The Jetpack plugin through a real daemon."""

import contextlib
import xml.etree.ElementTree as ElementTree

import pytest
import zmq

from harness import ROOT, pb

import jetpack_pb2 as jetpack  # the harness puts it on the path

CAVES = """11
.....XX...X
....XX...XX
...XX...XX.
...........
....XXX....
...........
.....X.....
....XX...X.
...XX...XX.
...X...XX..
"""
FUNNEL = "20\n" + "".join(f"{'.' * i}X{'.' * (18 - 2 * i)}X{'.' * i}\n" for i in range(10))
each_example = pytest.mark.parametrize(
    "field, fewest", [(CAVES, 2), (FUNNEL, 1)], ids=["caves", "funnel"])


def typed(field):
    rows = field.split()[1:]
    masks = [sum((cell != ".") << height for height, cell in enumerate(reversed(column)))
             for column in zip(*rows)]
    return jetpack.Puzzle(columns=masks).SerializeToString()


def pairs(answer):
    count, *numbers = map(int, answer.split())
    assert len(numbers) == 2 * count
    return list(zip(numbers[::2], numbers[1::2]))


def typed_pairs(answer):
    return [(each.start, each.duration) for each in jetpack.Answer.FromString(answer).operations]


def flies(field, operations):
    """Whether operations of the form (start, duration) cross the field."""
    rows = field.split()[1:]
    powered = {start + i for start, duration in operations for i in range(duration)}
    row = 9
    for move in range(len(rows[0]) - 1):
        row = max(row - 1, 0) if move in powered else min(row + 1, 9)
        if rows[row][move + 1] != ".":
            return False
    return True


def result(reply):
    assert reply.status == pb.STATUS_OK, reply.message
    return reply.result


@pytest.fixture(params=[zmq.REQ, zmq.DEALER], ids=["req", "dealer"])
def socket(request, daemon):
    with contextlib.closing(daemon.connect(request.param)) as connection:
        yield connection


@each_example
def test_a_bare_socket_solves_the_examples_as_text(socket, field, fewest):
    coci = result(socket.solve("jetpack", field))
    assert (coci.format, coci.steps, coci.optimal) == ("coci", fewest, True)
    assert len(pairs(coci.data)) == fewest and flies(field, pairs(coci.data))

    toggle = result(socket.solve("jetpack", field.replace("X", "#")))
    assert (toggle.format, toggle.steps) == ("toggle", fewest)
    assert flies(field, [(on - 1, off - on) for on, off in pairs(toggle.data)])


@each_example
def test_a_bare_socket_solves_the_examples_as_typed_messages(socket, field, fewest):
    data = result(socket.solve("jetpack", typed(field), format="proto")).data
    assert len(typed_pairs(data)) == fewest and flies(field, typed_pairs(data))
    assert result(socket.check("jetpack", typed(field), data, format="proto")).steps == fewest


@each_example
def test_puzzlectl_solves_the_examples_as_text_and_typed(daemon, field, fewest):
    text = daemon.ctl("solve", "jetpack", stdin=field.encode())
    assert (text.returncode, text.stderr) == (0, b"")
    assert len(pairs(text.stdout)) == fewest and flies(field, pairs(text.stdout))

    proto = daemon.ctl("solve", "jetpack", "--format", "proto", stdin=typed(field))
    assert typed_pairs(proto.stdout) == pairs(text.stdout)


@pytest.mark.parametrize("field, answer, exit_status", [
    (CAVES, "2\n1 4\n7 2\n", 0),
    (CAVES.replace("X", "#"), "2\n2 6\n8 10\n", 0),
    (FUNNEL, "1\n8 10\n", 0),
    (FUNNEL, "1\n9 10\n", 1),
    (FUNNEL, "1\n8\n", 2),
], ids=["caves", "caves-toggle", "funnel", "late", "unreadable"])
def test_puzzlectl_checks_answers(daemon, tmp_path, field, answer, exit_status):
    (tmp_path / "field").write_text(field)
    (tmp_path / "answer").write_text(answer)
    checked = daemon.ctl("check", "jetpack", "field", "answer", cwd=tmp_path)
    assert checked.returncode == exit_status, checked.stderr


def test_the_plugin_carries_its_schema_and_a_solvable_example(dealer):
    plugins = dealer.call(list_plugins={}).list_plugins.plugins
    info = next(plugin for plugin in plugins if plugin.name == "jetpack")
    assert info.schema == (ROOT / "plugins/jetpack/jetpack.proto").read_text()
    assert result(dealer.solve("jetpack", info.example)).steps == 2


def test_a_typed_answer_says_where_an_impossible_field_ends(dealer):
    puzzle = jetpack.Puzzle(columns=[0, 0, 0b111, 0]).SerializeToString()
    reply = dealer.solve("jetpack", puzzle, format="proto")
    assert (reply.status, reply.message) == (pb.STATUS_UNSOLVABLE, "no flight reaches column 3")
    assert jetpack.Answer.FromString(reply.result.data) == jetpack.Answer(
        impossible=True, unreachable_column=3)
    result(dealer.check("jetpack", puzzle, reply.result.data, format="proto"))


@pytest.mark.parametrize("puzzle, words", [
    (b"", "no columns"),
    (jetpack.Puzzle(columns=[1, 0]).SerializeToString(), "the player starts"),
    (jetpack.Puzzle(columns=[0, 1024]).SerializeToString(), "columns[1]: found 1024"),
    (CAVES.encode(), "not a serialized puzzled.jetpack.v1.Puzzle"),
], ids=["empty", "blocked", "eleven-rows", "text"])
def test_a_bad_typed_puzzle_is_refused_with_its_cause(dealer, puzzle, words):
    reply = dealer.solve("jetpack", puzzle, format="proto")
    assert reply.status == pb.STATUS_INVALID_INPUT and words in reply.message


def test_a_field_of_100000_columns_is_solved_alike_in_every_format(dealer):
    options = {"columns": "100000"}
    field = result(dealer.generate("jetpack", seed=1, options=options)).data.decode()
    solved = result(dealer.solve("jetpack", field, options={"goal": "fewest"}))
    assert solved.optimal and flies(field, pairs(solved.data))
    assert result(dealer.check("jetpack", field, solved.data)).steps == solved.steps

    puzzle = result(dealer.generate("jetpack", seed=1, options=options, output_format="proto")).data
    assert puzzle == typed(field)
    data = result(dealer.solve("jetpack", puzzle, format="proto")).data
    assert typed_pairs(data) == pairs(solved.data)
    result(dealer.check("jetpack", field, data, answer_format="proto"))


@pytest.mark.parametrize("output_format", ["coci", pytest.param("proto", marks=pytest.mark.long)])
def test_the_widest_field_with_the_most_operations_passes_check(dealer, output_format):
    half = 2_500_000
    zigzag = b"\n".join(pair * half for pair in [b"XX"] * 8 + [b"X.", b".X"])
    solved = result(dealer.solve("jetpack", zigzag, output_format=output_format))
    assert solved.steps == half
    checked = dealer.check("jetpack", zigzag, solved.data, answer_format=output_format)
    assert result(checked).steps == half


def test_a_field_past_the_limit_is_too_large(dealer):
    def packed_zeros(count):
        size = [count >> shift & 127 | 128 for shift in (0, 7, 14)] + [count >> 21]
        return bytes([0x0A, *size]) + bytes(count)

    assert result(dealer.solve("jetpack", packed_zeros(5_000_000), format="proto")).steps == 0
    for puzzle, name in [(packed_zeros(5_000_001), "proto"), (b"99999999999\n", "")]:
        reply = dealer.solve("jetpack", puzzle, format=name)
        assert reply.status == pb.STATUS_TOO_LARGE and "5,000,000" in reply.message


def test_the_svg_is_xml_with_every_obstacle(dealer):
    data = result(dealer.solve("jetpack", CAVES, output_format="svg")).data
    picture = ElementTree.fromstring(data)
    squares = [r for r in picture.findall("{*}rect") if r.get("width") == r.get("height")]
    assert len(squares) == CAVES.count("X")
    assert "2 operations" in picture.itertext()


def test_the_picture_in_the_docs_is_what_the_plugin_draws(dealer):
    field = result(dealer.generate("jetpack", seed=2, options={"columns": "42"})).data
    picture = result(dealer.solve("jetpack", field, output_format="svg")).data
    assert picture == (ROOT / "docs/images/jetpack.svg").read_bytes()
