"""Faults that show only at the sizes that people run, or only as a process starts."""

import json

import pytest

HEAD = "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n"
SOFTMAX = """
void softmax_f32(const float* x, float* y, size_t rows, size_t n) {
  for (size_t r = 0; r < rows; r++, x += n, y += n) {
    float top = -INFINITY, sum = 0;
    for (size_t i = 0; i < n; i++) top = fmaxf(top, x[i]);
    for (size_t i = 0; i < n; i++) sum += y[i] = expf(x[i] - top);
    for (size_t i = 0; i < n; i++) y[i] = y[i] / sum * (%s);
  }
}
"""
ADD_BIAS = """
void add_bias_f32(const float* x, const float* bias, float* y, size_t rows, size_t cols) {
  for (size_t r = 0; r < %s; r++)
    for (size_t c = 0; c < cols; c++) y[r * cols + c] = x[%s] + bias[c];
}
"""
RMS_NORM = """
void rms_norm_f32(const float* x, const float* g, float* y, size_t rows, size_t n, float eps) {
  for (size_t r = 0; r < rows; r++, x += n, y += n) {
    float squares = 0;
    for (size_t i = 0; i < n; i++) squares += x[i] * x[i];
    for (size_t i = 0; i < n; i++) y[i] = (%s) * x[i] * g[i] / sqrtf(squares / n + eps);
  }
}
"""


@pytest.fixture
def check(ulpine, tmp_path):
    def run(op, source, *flags, keys=""):
        (tmp_path / "k.c").write_text(HEAD + source)
        (tmp_path / "k.toml").write_text(f'op = "{op}"\nsource = "k.c"\n{keys}\n')
        done = ulpine("check", "k.toml", "--json", "report.json", *flags)
        return done, json.loads((tmp_path / "report.json").read_text())["results"][0]

    return run


def test_a_pass_says_how_far_it_reached_and_how_fine_it_was(check):
    done, result = check("softmax", SOFTMAX % "1")
    reach = {one["size"]: one for one in result["reach"]}
    assert (done.returncode, reach["cols"]["largest"]) == (0, 262144)
    assert 0 < reach["cols"]["resolution"] < 1e-3
    assert "cols=262144" in done.stdout
    assert result["of_bound"] <= result["of_limit"] <= 1


def test_a_vocabulary_that_is_slightly_off_fails_by_default(check):
    done, result = check("softmax", SOFTMAX % "n > 100000 ? 1.005f : 1")
    assert (done.returncode, result["gate"]) == (1, "working"), done.stdout


def test_an_index_in_f32_is_found_in_a_sample_and_replays(check, ulpine):
    done, result = check(
        "add_bias",
        ADD_BIAS
        % ("rows", "r * cols < 1 << 23 ? r * cols + c : (size_t)(float)(r * cols + c - 1)"),
    )
    assert (done.returncode, "in a sample of" in result["case"]) == (1, True), done.stdout
    assert int(result["element"][2:].partition(",")[0]) > 8000
    assert ulpine("replay", result["replay"]).returncode == 1
    check("add_bias", ADD_BIAS % ("rows", "r * cols + c"), "--quick")
    assert ulpine("replay", result["replay"]).returncode == 0


@pytest.mark.full
@pytest.mark.unsanitized
def test_thorough_goes_past_two_billion_elements(check):
    source = ADD_BIAS % ("((int32_t)(rows * cols) > 0 ? rows : 0)", "r * cols + c")
    done, _ = check("add_bias", source, "--thorough", keys='requires = "cols == 1021"')
    if "too little memory" in done.stdout:
        pytest.skip("this machine has too little memory")
    assert done.returncode == 1, done.stdout


def test_a_first_call_is_a_large_one(check):
    source = "static int calls;" + SOFTMAX.replace(
        "%s", "calls == 1 && rows * n > 4096 ? 1.01f : 1"
    )
    done, result = check("softmax", source.replace("{", "{ ++calls;", 1))
    assert (done.returncode, "first call" in result["cause"]) == (1, True), done.stdout


def test_a_narrow_accumulator_is_judged_on_sparse_rows_at_any_length(check):
    keys = 'profile = { accumulator = "bf16" }'
    assert check("rms_norm", RMS_NORM % "1", keys=keys)[0].returncode == 0
    assert check("rms_norm", RMS_NORM % "n < 20000", keys=keys)[0].returncode == 1


def test_a_blind_band_is_incomplete_by_name(ulpine, root):
    kernel = root / "docs/examples/layer_norm_fixed.c"
    done = ulpine("check", kernel, "--quick", "--profile", "accumulator=bf16")
    assert (done.returncode, "blind at cols from" in done.stdout) == (3, True), done.stdout


def test_a_named_size_that_is_too_large_is_incomplete(check):
    done, result = check("softmax", SOFTMAX % "1", keys='requires = "cols == 5 || cols == 2^28"')
    assert (done.returncode, "cols=268435456 was not run" in result["reason"]) == (3, True)


def test_a_profile_that_only_blinds_the_failure_is_not_suggested(ulpine, root):
    source = (root / "conformance/zoo/wrong/attention--maximum-starts-finite.c").resolve()
    done = ulpine("check", source, "--quick")
    assert (done.returncode, "--profile" in done.stdout) == (1, False), done.stdout
