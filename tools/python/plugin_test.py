"""The pytest plug-in, in a pytest of its own."""

import re

import pytest
from ulpine import _session

TESTS = """\
import numpy as np
import ulpine

def tripled(x, y):
    return 3 * x

def test_right():
    report = ulpine.check(np.add, "add")
    report.assert_passed()
    assert report.seed == 7 and '"effort": "quick"' in report.to_json().replace('":"', '": "')

def test_own_seed():
    assert ulpine.check(np.add, "add", seed=3).seed == 3

def test_wrong():
    ulpine.check(tripled, "add").assert_passed()

def test_arrays():
    x = np.float32([1, 2])
    ulpine.assert_conforms(x, "add", x, x)
"""


@pytest.mark.parametrize("more", [[], ["-n2"]])
def test_it_sets_defaults_and_tabulates_margins(python, python_ulpine, tmp_path, more):
    (tmp_path / "own_test.py").write_text(TESTS)
    flags = ["-p", "ulpine._pytest_plugin", "--ulpine-effort=quick", "--ulpine-seed=7", *more]
    done = python("-m", "pytest", "-q", *flags)
    assert "2 failed, 2 passed" in done.stdout
    table = done.stdout.partition("ulpine: quick effort, seed 7")[2]
    assert re.findall(r"^(pass|fail) ", table, re.M) == ["fail", "fail", "pass", "pass"]
    files = {*re.findall(r"ulpine replay (\S+)", done.stdout)}
    assert len(files) == 2
    for file in files:
        assert python_ulpine("replay", file, "own_test.py:tripled,op=add").returncode == 1


def test_a_long_check_says_how_far_it_is(monkeypatch, capsys):
    clock = iter([0, 1, 16, 17])
    with monkeypatch.context() as patches:
        patches.setattr(_session.time, "monotonic", lambda: next(clock))
        progress = _session.Progress()
        for done in (0.1, 0.5, 0.6):
            progress("add f32", done)
    assert capsys.readouterr().err == "ulpine: add f32: 50% of its cases after 16 s\n"
