"""Bad input is refused by name, before anything runs."""

import random
import struct

import pytest


def assert_refused(board, name, why):
    assert board.run() == 2, board.said
    assert name in board.said and why in board.said, board.said
    assert not board.out.exists()


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"format": "2", "operands": "new"}, "of format 2, and this runner reads format 1"),
        ({"format": None}, "'format' is missing"),
        ({"op": "a b"}, "'op' is not a name"),
        ({"sizes": "-5"}, "'-5' is not a whole number"),
        ({"sizes": str(2**64)}, "is not a whole number"),
        ({"sizes": " ".join(17 * "5")}, "too many"),
        ({"scalars": "1.5"}, "8 hex digits"),
        ({"operands": "x:in:F32"}, "NAME:ROLE:DTYPE:SHAPE"),
        ({"operands": "x:up:F32:5"}, "'up' is not in, out or inout"),
        ({"operands": "x:in:F8:5"}, "'F8' is not a dtype"),
        ({"operands": "x:in:F32:6"}, "'x' has no tensor"),
        ({"operands": "x:in:I32:5"}, "'x' has no tensor"),
        ({"operands": "y:out:F32:5"}, "does not read every tensor"),
        ({"operands": "x:in:F32:5 x:out:F32:5"}, "names two operands"),
        ({"operands": f"x:in:F32:5 y:out:F32:{2**32}x{2**32}"}, "limit of 4 GiB"),
        ({"operands": "x:in:F32:5 y:out:F32:" + "x".join(9 * "1")}, "too many dimensions"),
        ({"note": 20_000 * "a"}, "the limit is 16384"),
    ],
)
def test_bad_metadata(board, changes, why):
    board.write("copies", "copies")
    board.write_case(1, "copies", **changes)
    assert_refused(board, "case-1.safetensors", why)


@pytest.mark.parametrize("name", ["index.txt", "case-0.safetensors"])
def test_a_link_is_not_followed(board, tmp_path, name):
    board.write("copies")
    (board.inputs / name).symlink_to((board.inputs / name).rename(tmp_path / name))
    assert_refused(board, name, "is a symbolic link")


def tensor(name, begin, end):
    return f'"{name}":{{"dtype":"F32","shape":[1],"data_offsets":[{begin},{end}]}}'


@pytest.mark.parametrize(
    ("header", "why"),
    [
        ("[]", "should be '{'"),
        ('{"x', "not closed"),
        ('{"x\\', "bad escape"),
        ("{}x", "goes on after its end"),
        ("{}", "belong to no tensor"),
        ('{"x":{"dtype":"F32"}}', "needs one dtype, one shape"),
        ('{"x":{"shape":[1,]}}', "other than whole numbers"),
        ('{"__metadata__":{"op":"a","op":"b"}}', "repeated"),
        (f"{{{tensor('x', 0, 12)}}}", "truncated"),
        (f"{{{tensor('x', 0, 4)},{tensor('y', 0, 4)}}}", "overlap"),
        (f"{{{','.join(tensor(i, 0, 0) for i in range(17))}}}", "limit of 16 tensors"),
    ],
)
def test_bad_safetensors(board, header, why):
    board.write("copies")
    contents = struct.pack("<Q", len(header)) + header.encode() + bytes(8)
    (board.inputs / "case-0.safetensors").write_bytes(contents)
    assert_refused(board, "case-0.safetensors", why)


def test_no_damage_to_a_case_crashes_the_parser(board):
    board.write("unsupported")
    board.out.write_text("A file, so that even a case that parses ends in status 2.")
    path = board.inputs / "case-0.safetensors"
    whole, chance = path.read_bytes(), random.Random(1)
    for _ in range(60):
        at = chance.randrange(len(whole))
        changed = whole[:at] + bytes([chance.choice(b'\0"\\{}[],:x 9')]) + whole[at + 1 :]
        path.write_bytes(chance.choice([changed, changed, whole[:at]]))
        assert board.run() == 2, board.said


@pytest.mark.parametrize(
    ("index", "why"),
    [
        (b"", "lists no case"),
        (b"../inputs/case-0\n", "lists '../inputs/case-0'"),
        (b"case-0\0\n", "an id is"),
        (b"\x1b[2J\n", "lists '?[2J'"),
        (201 * b"a", "up to 200"),
        (5000 * b"a", "up to 200"),
    ],
    ids=["empty", "path", "nul", "control", "long", "very long"],
)
def test_bad_index(board, index, why):
    board.write("copies")
    (board.inputs / "index.txt").write_bytes(index)
    assert_refused(board, "index.txt", why)


def test_missing_files(board):
    board.write("copies")
    (board.inputs / "case-0.safetensors").unlink()
    assert_refused(board, "case-0.safetensors", "No such file")
    (board.inputs / "index.txt").unlink()
    assert_refused(board, "index.txt", "name the inputs/ folder")


def test_an_index_saved_on_windows_is_the_same_suite(board):
    board.write("copies", "copies")
    assert board.run() == 0
    (board.inputs / "index.txt").write_bytes(b"\xef\xbb\xbfcase-0\r\n\r\ncase-1")
    assert board.run() == 0 and "2 answered" in board.said, board.said


def test_unknown_metadata_is_ignored(board):
    board.write("copies")
    board.write_case(0, "copies", note='a "later" key,\né\x01')
    assert board.run() == 0, board.said


@pytest.mark.parametrize("arguments", [["a", "b"], ["--fast"], ["--timeout", "0"], ["--timeout"]])
def test_bad_usage(board, arguments):
    board.write("copies")
    assert board.run(*arguments) == 2
    assert not board.out.exists()
