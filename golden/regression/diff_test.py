"""The regression gate."""

import json
import shutil
import subprocess

import pytest

EXP = """#include <math.h>
#include <stddef.h>
void exp_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = exp(x[i]) * %s;
}"""
DOT = """#include <stddef.h>
void matmul_t_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m * n; i++) {
    y[i] = 0;
    for (size_t p = %s) y[i] += a[i / n * k + p] * b[i %% n * k + p];
  }
}"""


@pytest.fixture
def report(ulpine, tmp_path):
    def run(name, source, *flags):
        (tmp_path / f"{name}.c").write_text(source)
        assert ulpine("check", f"{name}.c", "--json", f"{name}.json", *flags).returncode == 0
        return f"{name}.json"

    return run


def test_a_loss_inside_the_bound_is_a_regression(ulpine, report, tmp_path):
    good, poor = report("good", EXP % "1"), report("<b>|poor", EXP % "(1 + 0x1p-23)")
    done = ulpine("diff", good, poor, "--markdown", "comment.md")
    assert (done.returncode, "**worse**" in done.stdout, "<b>" in done.stdout) == (1, True, False)
    assert (tmp_path / "comment.md").read_text() == done.stdout
    done = ulpine("diff", poor, good)
    assert (done.returncode, "| better |" in done.stdout.splitlines()[-1]) == (0, True)
    assert "1 kernels are bit-identical" in ulpine("diff", good, good).stdout


def test_a_reordering_is_not(ulpine, report, root):
    lanes = report("lanes", (root / "conformance/zoo/right/matmul_t--16-lanes.c").read_text())
    upwards, downwards = report("up", DOT % "0; p < k; p++"), report("down", DOT % "k; p--;")
    for old, new in [(upwards, downwards), (downwards, upwards), (lanes, upwards)]:
        done = ulpine("diff", old, new)
        assert (done.returncode, "as accurate" in done.stdout) == (0, True), done.stdout


def test_other_suites_are_refused_and_lost_cases_are_incomplete(ulpine, report, tmp_path):
    first = report("first", EXP % "1", "--quick")
    for flags in (["--seed", 2, "--quick"], [], ["--quick", "--profile", "vulkan"]):
        assert ulpine("diff", first, report("other", EXP % "1", *flags)).returncode == 2
    stored = json.loads((tmp_path / first).read_text())
    stored["results"][0]["each_case"].clear()
    (tmp_path / "cut.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(stored, indent=2).encode())
    assert ulpine("diff", first, "cut.json").returncode == 3


def test_a_kernel_that_fails_or_is_skipped_in_both_is_not_a_pass(ulpine, tmp_path):
    (tmp_path / "wrong.c").write_text(EXP % "2")
    (tmp_path / "right.c").write_text(EXP % "1")

    def diff(old, new):
        for name, arguments in (("old.json", old), ("new.json", new)):
            ulpine("check", *arguments.split(), "--quick", "--json", name)
        done = ulpine("diff", "old.json", "new.json")
        return done.returncode, done.stdout

    status, text = diff("wrong.c", "wrong.c")
    assert (status, "still fails" in text, "0 kernels are bit-identical" in text) == (1, True, True)
    with_skipped = "right.c --op exp,tanh --type f32"
    status, text = diff(with_skipped, with_skipped)
    assert (status, "still skipped" in text, "1 kernels are bit-" in text) == (3, True, True)
    status, text = diff("right.c", with_skipped)
    assert (status, "new: skipped" in text) == (3, True)
    status, text = diff("right.c", "right.c --op exp,tanh")
    assert (status, "Not run" in text) == (3, True)


def test_a_failure_is_not_hidden_by_a_second_result_of_its_kernel(ulpine, report, tmp_path):
    good = report("k", EXP % "1", "--quick")
    stored = json.loads((tmp_path / good).read_text()) | {"verdict": "fail"}
    stored["results"].insert(0, stored["results"][0] | {"verdict": "fail", "failed_cases": 1})
    (tmp_path / "twice.json").write_text(json.dumps(stored))
    assert ulpine("diff", good, "twice.json").returncode == 1


def test_results_without_hashes_are_not_called_identical(ulpine, report, tmp_path):
    stored = json.loads((tmp_path / report("k", EXP % "1", "--quick")).read_text())
    stored["results"][0] |= {"model": "gpt2", "each_case": []}
    (tmp_path / "model.json").write_text(json.dumps(stored))
    done = ulpine("diff", "model.json", "model.json")
    assert (done.returncode, "0 kernels are bit-identical" in done.stdout) == (0, True)
    assert "1 results have no hashes" in done.stdout


def test_sweeps_are_compared_band_by_band(ulpine, tmp_path):
    for name, factor in (("good", "1"), ("poor", "(1 + 0x1p-23)")):
        (tmp_path / "k.c").write_text(EXP % factor)
        assert (
            ulpine("sweep", "k.c", "--stride=65537", "--shard=1/8", "--json", name).returncode == 0
        )
    assert [ulpine("diff", "good", new).returncode for new in ("good", "poor")] == [0, 1]


def test_the_built_in_kernels_have_lost_no_accuracy(ulpine, root):
    baseline = root / "golden/regression/baseline.json"
    ops = ",".join({result["op"] for result in json.loads(baseline.read_text())["results"]})
    ulpine("check", "cpu:scalar", "vulkan", "--quick", "--op", ops, "--json", "new.json")
    done = ulpine("diff", baseline, "new.json")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("change", [{"bounds": 0}, {"suite": "generated-0 quick"}])
def test_a_baseline_of_another_version_is_superseded(ulpine, report, tmp_path, change):
    good = report("good", EXP % "1", "--quick")
    old = json.loads((tmp_path / good).read_text()) | change
    (tmp_path / "old.json").write_text(json.dumps(old))
    done = ulpine("diff", "old.json", good)
    assert (done.returncode, "Write the baseline again" in done.stdout) == (3, True)
    (tmp_path / "bad.c").write_text(EXP % "2")
    ulpine("check", "bad.c", "--quick", "--json", "bad.json")
    assert ulpine("diff", "old.json", "bad.json").returncode == 1


@pytest.mark.full
def test_a_report_of_a_million_cases_opens(ulpine, report, tmp_path):
    large = json.loads((tmp_path / report("k", EXP % "1", "--quick")).read_text())
    result = large["results"][0]
    result["each_case"] = [[str(i), *result["each_case"][0][1:]] for i in range(10**6)]
    result["cases"] = 10**6
    (tmp_path / "large.json").write_text(json.dumps(large))
    assert ulpine("diff", "large.json", "large.json").returncode == 0


def test_a_report_of_format_1_still_opens(ulpine, root):
    sample = root / "golden/formats/report-1.json"
    done = ulpine("diff", sample, sample)
    assert (done.returncode, "still fails" in done.stdout) == (1, True)


@pytest.mark.parametrize("folder", ["b", "."])
def test_the_cmake_function(report, root, program, tmp_path, folder):
    shutil.move(tmp_path / report("k", EXP % "1", "--quick"), tmp_path / "exp.json")
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
project(user NONE)
enable_testing()
include("{root}/tools/cmake/ulpine_add_test.cmake")
ulpine_add_test(NAME exp TARGET k.c BASELINE exp.json ARGS --quick)
""")

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run("cmake", "-GNinja", "-B", folder, f"-DULPINE_EXECUTABLE={program}").returncode == 0
    assert run("ctest", "--test-dir", folder).returncode == 0
    (tmp_path / "k.c").write_text(EXP % "(1 + 0x1p-23)")
    assert "exp.accuracy (Failed)" in run("ctest", "--test-dir", folder).stdout


def test_a_report_from_windows_is_the_same_and_a_misspelt_key_is_refused(ulpine, report, tmp_path):
    good = report("good", EXP % "1", "--quick")
    text, other = (tmp_path / good).read_text(), tmp_path / "other.json"
    other.write_text(text.replace('"f32"', '"F32"'), encoding="utf-8-sig", newline="\r\n")
    assert "1 kernels are bit-identical" in ulpine("diff", good, other).stdout
    for key, typed in [("oracle", "orcale"), ("verdict", "verdikt")]:
        other.write_text(text.replace(f'"{key}"', f'"{typed}"'))
        done = ulpine("diff", good, other)
        assert (done.returncode, f"the nearest is '{key}'" in done.stderr) == (2, True)
