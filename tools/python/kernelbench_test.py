"""Grading a candidate in KernelBench's form."""

import json

import pytest

pytestmark = pytest.mark.full

MODEL = """\
import torch

class {name}(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, width)

    def forward(self, x):
        return {body}
"""
SIZES = """
batch_size = {batch}
width = 24
shape = (batch_size, width)

def get_inputs():
    return [torch.rand(*shape)]

def get_init_inputs():
    return [width]
"""
RIGHT = "self.linear(x.abs())"


@pytest.fixture
def grade(python_ulpine, tmp_path):
    def run(candidate, problem=RIGHT, batch=4):
        text = MODEL.format(name="Model", body=problem) + SIZES.format(batch=batch)
        (tmp_path / "1_problem.py").write_text(text)
        (tmp_path / "new.py").write_text(MODEL.format(name="ModelNew", body=candidate))
        done = python_ulpine("kernelbench", "1_problem.py", "new.py", "--quick", "--brief")
        return done.returncode, json.loads(done.stdout)

    return run


def test_a_right_candidate_passes_at_the_stated_sizes(grade):
    status, line = grade("x.abs() @ self.linear.weight.T + self.linear.bias")
    assert (status, line["verdict"]) == (0, "pass") and "notes" not in line


def test_a_candidate_that_is_right_only_on_the_problem_s_inputs_fails(grade, python_ulpine):
    status, line = grade("self.linear(x)")
    assert (status, line["verdict"]) == (1, "fail")
    assert python_ulpine("replay", line["replay"]).returncode == 1


def test_a_crash_is_the_candidate_s_failure(grade):
    status, line = grade("__import__('os').abort()")
    assert status == 1 and "crashed" in line["detail"]


def test_sizes_that_were_shrunk_are_named(grade):
    status, line = grade(RIGHT, batch=2**40)
    assert status == 0 and f"batch_size from {2**40} to " in line["notes"][0]


def test_a_constant_output_proves_nothing(grade):
    constant = "self.linear(x).amax(1, True).softmax(1)"
    status, line = grade("x.new_ones(len(x), 1)", constant)
    assert status == 3 and "constant" in line["detail"]


def test_bad_files_are_named(grade, python_ulpine):
    status, line = grade("(")
    assert status == 2 and "cannot import new.py" in line["detail"]
    done = python_ulpine("kernelbench", "new.py", "1_problem.py")
    assert done.returncode == 2 and "new.py" in done.stderr
