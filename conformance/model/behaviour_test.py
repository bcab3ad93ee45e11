"""The behaviour gate and claims, under --model."""

import json

import pytest

BIAS = """#include <stddef.h>
void linear_f32(const float* x, const float* w, float* bias, float* y,
                size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m * n; ++i) {
    double sum = bias[i % n];
    for (size_t p = 0; p < k; ++p) sum += (double)x[i / n * k + p] * w[p * n + i % n];
    y[i] = sum;
  }
  bias[1] = -7;
}
"""


@pytest.fixture
def failures(ulpine, tiny, tmp_path):
    def run(target):
        done = ulpine("check", target, "--model", tiny.folder, "--prompt=xyz", "--json=r.json")
        results = json.loads((tmp_path / "r.json").read_text())["results"]
        found = {r["op"]: r["detail"] for r in results if "detail" in r and r["op"] != "logits"}
        assert done.returncode == bool(found), done.stdout
        return found

    return run


@pytest.mark.parametrize(
    ("then", "found"),
    [
        ("", {}),
        ("((float*)a)[n - 1] = y[n - 1];", {"add": "this input was changed"}),
        ("y[n + 1] = 0;", {"add": "written 2 elements past its end"}),
        ("y[-1] = 0;", {"add": "written 1 element before its start"}),
    ],
)
def test_a_kernel_touches_only_its_outputs(failures, add_kernel, then, found):
    assert failures(add_kernel(then=then)) == found


def test_a_weight_is_an_input_too(failures, tmp_path):
    (tmp_path / "k.c").write_text(BIAS)
    assert failures("k.c") == {"linear": "this input was changed"}


def test_a_claim_of_the_same_bits_is_tested(failures, tmp_path):
    (tmp_path / "k.c").write_text(
        BIAS.replace("bias[1] = -7;", "static int odd; if (odd ^= 1) *(int*)y ^= 1;")
    )
    (tmp_path / "m.toml").write_text('op = "linear"\nsource = "k.c"\nrepeatable = true')
    assert "other bits the second time" in failures("m.toml")["linear"]
