"""Input past a limit of docs/formats.md is refused by name, in little memory and time."""

import hashlib
import json
import subprocess

import numpy as np
import pytest

ONE = np.ones(1, np.float32)


def assert_refused(done, cause):
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr[:500]


def manifest_with(line):
    return f'op = "exp"\nsource = "k.c"\n{line}\n'.encode()


@pytest.mark.parametrize(
    ("command", "name", "start", "holes", "cause"),
    [
        ("check", "k.toml", lambda: b"", 2**33, "the limit is 1048576 bytes"),
        ("check", "k.toml", lambda: b"a." * 10**5 + b"a = 1", 0, "limit of 1000 dots"),
        ("check", "k.toml", lambda: b"a = " + b"[" * 10**5, 0, "nested"),
        ("check", "k.toml", lambda: manifest_with(f'requires = "{"(" * 10**5}"'), 0, "nests"),
        ("check", "k.cpp", lambda: b"", 2**33, "the limit is 100000000 bytes"),
        ("check", "k.so", lambda: b"", 2**33, "the limit is 4294967296 bytes"),
        ("init exp", "k.spv", lambda: b"", 2**33, "the limit is 100000000 bytes"),
        ("init exp", "k.cl", lambda: b"", 2**33, "the limit is 100000000 bytes"),
        ("diff r.json", "r.json", lambda: b"{", 2**33, "the limit is 500000000 bytes"),
        ("diff r.json", "r.json", lambda: b"[" * 10**6, 0, "nests over 64"),
        ("replay", "r.safetensors", lambda: (2**33).to_bytes(8, "little"), 2**33, "the limit is"),
    ],
)
def test_a_file(capped, tmp_path, command, name, start, holes, cause):
    (tmp_path / "k.c").touch()
    with (tmp_path / name).open("wb") as file:
        file.truncate(file.write(start()) + holes)
    done = capped(*command.split(), name)
    (tmp_path / name).unlink()
    assert_refused(done, cause)


def test_a_pipe_that_never_ends(capped, tmp_path):
    (tmp_path / "k.cl").symlink_to("/dev/stdin")
    with subprocess.Popen(["yes", ""], stdout=subprocess.PIPE) as endless:
        assert_refused(capped("init", "exp", "k.cl", stdin=endless.stdout), "the limit is")


@pytest.mark.parametrize(
    ("sizes", "changes", "cause"),
    [
        ({"m": 2**30, "k": 2**30, "n": 2**30}, {}, "limit of 2^30 elements"),
        ({"m": 2**64 - 1, "k": 1, "n": 1}, {}, "but must be within the limit of 2^30"),
        ({"m": 2**14, "k": 2**14, "n": 2**14}, {}, "a should be f32[16384,16384]"),
        ({"m": 1.5, "k": 1, "n": 1}, {}, "m is 1.5, but must be a whole number"),
        ({"m": 1, "k": 1, "n": 1}, {"fense": "after"}, "the nearest is 'fence'"),
        ({"m": 1, "k": 1, "n": 1}, {"scalars": {"alpha": 2}}, "unknown key 'alpha'"),
    ],
)
def test_a_replay(capped, save_replay, sizes, changes, cause):
    file = save_replay("cpu", "matmul", sizes, {"a": ONE, "b": ONE}, **changes)
    assert_refused(capped("replay", file), cause)


def test_a_scalar_that_is_no_f32(capped, save_replay):
    file = save_replay("cpu", "scale", {"n": 1}, {"x": ONE}, scalars={"s": 1e39})
    assert_refused(capped("replay", file), "s is 1e+39, but must be within the range of f32")


def test_a_scratch_buffer(capped, save_replay, tmp_path):
    (tmp_path / "k.c").write_text("void exp_f32(void) {}")
    (tmp_path / "k.toml").write_bytes(manifest_with('scratch = { t = "2^32 + n" }'))
    file = save_replay("k.toml", "exp", {"n": 1}, {"x": ONE})
    assert_refused(capped("replay", file), "outside 0 to 4294967296")


def test_a_file_of_a_suite_is_hashed_in_little_memory(capped, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(2**28)
    suite = {"format": 1, "name": "custom", "seed": 1, "profile": "ieee", "bounds": 1}
    suite |= {"cases": [], "left_out": [], "files": {"large": hashlib.sha256().hexdigest()}}
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    assert_refused(capped("golden", "judge", ".", "."), "large has been altered")
