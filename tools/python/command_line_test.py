"""`python -m ulpine`, with Python functions as targets."""

import json
import re

import pytest

KERNELS = """\
import ctypes, os, sys, time
import numpy as np

print("chatter")
with open("starts", "a") as log:
    log.write("x")

def add(a, b):
    return a + b

def mul_f16(a, b):
    return a * b

def four_at_a_time(a, b):
    assert len(a) % 4 == 0 and a.ctypes.data % 16 == 0
    a += b

def raises(a, b):
    if len(a) > 20:
        raise IndexError("off the end")
    return a + b

def reads_too_far(a, b):
    ctypes.string_at(a.ctypes.data, a.nbytes + 4)
    return a + b

def hangs(a, b):
    time.sleep(600)

def leaves(a, b):
    os._exit(0)

def zeros(a, b):
    return np.zeros_like(a)

cache = {}
def cached(a, b):
    return cache.setdefault(a.shape, a + b)

def mutates(a, b):
    y = a + b
    b[:] = 0
    return y
"""


@pytest.fixture
def check(python_ulpine, tmp_path):
    (tmp_path / "k.py").write_text(KERNELS)
    return lambda *arguments: python_ulpine("check", "--quick", *arguments)


def brief(check, *arguments):
    done = check("--brief", *arguments)
    assert len(done.stdout.splitlines()) == 1 and len(done.stdout) < 700
    return done.returncode, json.loads(done.stdout)


def test_it_is_the_whole_command_line(python_ulpine, ulpine):
    assert python_ulpine("explain", "gelu").stdout == ulpine("explain", "gelu").stdout != ""
    assert "--in-place" in python_ulpine("check", "--help").stdout


def test_a_file_offers_each_function_that_is_named_after_an_op(check, tmp_path):
    done = check("k.py", "--json", "r.json")
    assert done.returncode == 0 and "chatter" not in done.stdout
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert [(r["op"], r["type"]) for r in results] == [("add", "f32"), ("mul", "f16")]


def test_flags_become_part_of_the_target(check):
    flags = ["--op", "add", "--type", "f16,f32", "--requires", "min(n, 9) > 0 && n % 4 == 0"]
    done = check("k.py:four_at_a_time", *flags, "--alignment=16", "--in-place", "a")
    assert done.returncode == 0 and "2 passed" in done.stdout
    target = re.match(r"k\.py:.*in_place=a", done.stdout)[0]
    assert "2 passed" in check(target).stdout


def test_a_pass_in_brief(check, tmp_path):
    code, answer = brief(check, "k.py:add", "--json", "r.json")
    (result,) = json.loads((tmp_path / "r.json").read_text())["results"]
    assert (code, answer) == (0, {"verdict": "pass", "cases": result["cases"]})


def test_raising_costs_no_worker_and_replays(check, python_ulpine, tmp_path):
    code, answer = brief(check, "k.py:raises", "--op", "add")
    assert (code, answer["case"]) == (1, "n=21, all zeros")
    assert answer["detail"] == "raised IndexError: off the end (k.py:20)"
    assert (tmp_path / "starts").read_text() == "xx"  # The second tells whether history matters.
    assert python_ulpine("replay", answer["replay"]).returncode == 1
    (tmp_path / "k.py").write_text(KERNELS.replace("> 20", "< -1"))
    assert python_ulpine("replay", answer["replay"]).returncode == 0


@pytest.mark.parametrize(
    ("function", "key", "expected"),
    [
        ("zeros", "detail", "got 0, expected"),
        ("cached", "cause", "state is kept between calls"),
        ("mutates", "detail", "this input was changed"),
        ("hangs", "detail", "gave no answer in 3 s"),
        pytest.param("reads_too_far", "cause", "past the end of a", marks=pytest.mark.full),
        pytest.param("leaves", "detail", "exit status 0", marks=pytest.mark.full),
    ],
)
def test_cheats_crashes_and_hangs_fail(check, function, key, expected):
    timeout = ["--timeout", 3] if function == "hangs" else []
    code, answer = brief(check, f"k.py:{function}", "--op", "add", *timeout)
    assert (code, answer["verdict"]) == (1, "fail") and expected in answer[key]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["k.py:zeros"], "say which op zeros is"),
        (["k.py:zeroes", "--op", "add"], "the nearest is 'zeros'"),
        (["k.py:add,devise=cuda"], "the nearest is 'device'"),
        (["k.py:add", "--alignment", "many"], "--alignment: invalid int value"),
        (["k.py:add", "--json", "broken.py"], "would replace broken.py"),
        (["absent.py:add"], "there is no file absent.py"),
        (["broken.py:add"], "cannot import broken.py: SyntaxError"),
    ],
)
def test_a_bad_target_is_an_error(check, tmp_path, arguments, message):
    (tmp_path / "broken.py").write_text("def add(:\n")
    code, answer = brief(check, *arguments)
    assert (code, answer["verdict"]) == (2, "error") and message in answer["detail"]


def test_only_a_verdict_can_be_brief(python_ulpine):
    done = python_ulpine("probe", "cpu:scalar", "--brief")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (2, "error")


def test_an_op_that_the_file_lacks_is_not_a_pass(check):
    code, answer = brief(check, "k.py", "--op", "gelu")
    assert (code, answer) == (3, {"verdict": "incomplete", "detail": "it has no kernel for gelu"})
