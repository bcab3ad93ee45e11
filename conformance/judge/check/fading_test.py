"""A device that gives up midway hides no failure, and earns no pass."""

import json
import subprocess
from pathlib import Path

import pytest

RIGHT, WRONG = "exp(x)", "x == 1 ? 0 : exp(x)"
CRASHING = "x == 1 ? vanish(), abort(), 0 : exp(x)"
SWEEP = ["sweep", "k.so", "--op", "exp", "--stride", 2**20]


@pytest.fixture
def build(root, tmp_path):
    def compile_backend(exp, gives_up="0", for_good=False, damaged=""):
        defines = [f"-DEXP={exp}", f"-DGIVES_UP={gives_up}", f"-DFOR_GOOD={int(for_good)}"]
        defines.append(f'-DDAMAGED="{damaged}"')
        source = Path(__file__).with_name("fading_backend.c")
        command = ["cc", "-O1", "-shared", "-fPIC", "-I", root / "kernels", *defines, source]
        subprocess.run([*command, "-o", tmp_path / "k.so", "-lm"], check=True)

    return compile_backend


@pytest.fixture
def judge(ulpine, tmp_path):
    def run(*arguments):
        done = ulpine(*arguments, "--json", "report.json")
        assert (tmp_path / "report.json").exists(), done.stderr
        return done.returncode, *json.loads((tmp_path / "report.json").read_text())["results"]

    return run


@pytest.mark.parametrize("for_good", [False, True])
@pytest.mark.parametrize(("exp", "expected"), [(RIGHT, 3), (WRONG, 1)])
def test_a_sweep_keeps_the_bands_before(build, judge, exp, expected, for_good):
    build(exp, "x == 4", for_good)
    code, result = judge(*SWEEP)
    before = 0x408  # The band that starts at 4.
    assert (code, result["cases"], result["skipped_cases"]) == (expected, before, 4096 - before)
    assert not result.get("cause")


@pytest.mark.parametrize(("exp", "expected"), [(RIGHT, 3), (WRONG, 1)])
def test_a_shard_that_gave_up_hides_no_other(ulpine, build, judge, exp, expected):
    build(exp, "x == 1.125f")  # The band after that of 1.
    for shard in (1, 2):
        ulpine(*SWEEP, "--shard", f"{shard}/2", "--json", f"{shard}.json")
    code, result = judge("merge", "1.json", "2.json")
    assert (code, result["cases"] + result["skipped_cases"]) == (expected, 4096)


def test_a_crash_that_takes_the_device_with_it_fails_a_sweep(build, judge):
    build(CRASHING)
    code, result = judge(*SWEEP)
    assert (code, result["gate"]) == (1, "behaviour")


@pytest.mark.parametrize(("exp", "gives_up"), [(CRASHING, "0"), ("2 * exp(x)", "number == 20")])
def test_a_check_keeps_its_failure_and_skips_the_rest(build, judge, exp, gives_up):
    build(exp, gives_up, for_good=True)
    code, first, second = judge("check", "k.so", "--quick")
    assert (code, first["verdict"], first["cause"]) == (1, "fail", None)
    assert (second["verdict"], "did not open again" in second["reason"]) == ("skipped", True)


def test_a_crash_between_two_ops_fails_the_second_and_keeps_the_first(build, judge):
    build(RIGHT, damaged="tanh")
    code, first, second = judge("check", "k.so", "--quick")
    assert (code, first["verdict"], second["gate"]) == (1, "pass", "behaviour")


def test_a_crash_before_the_model_fails_it_and_keeps_the_ops(build, judge):
    build(RIGHT, damaged="embed")
    code, *ops, model = judge("check", "k.so", "--quick")
    assert [op["verdict"] for op in ops] == ["pass", "pass"]
    assert (code, model["op"], model["gate"]) == (1, "logits", "behaviour")


def test_a_probe_does_not_take_a_lost_device_for_a_missing_op(ulpine, build, tmp_path):
    build(RIGHT, "1", for_good=True)
    ulpine("probe", "k.so", "--json", "probe.json")
    missing = json.loads((tmp_path / "probe.json").read_text())["not_measured"]
    assert missing["a multiply-add"] == "it has no axpy in f32"
    assert "did not open again" in missing["the error of tanh"]


def test_a_search_that_is_cut_short_is_no_pass(build, judge):
    build(RIGHT, "number == 4000")
    code, result = judge("check", "k.so", "--op", "exp", "--thorough")
    assert (code, result["skipped_cases"], result["cases"] < 3000) == (3, 1, True)
