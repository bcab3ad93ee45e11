"""A claim that is accepted is tested, by whichever command judges the kernel."""

import pytest

# PARTS says into how many pieces k is split, and FIRST which piece is added first.
MATMUL = """#include <stddef.h>
void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  static size_t calls;
  ++calls;
  for (size_t i = 0; i < m * n; ++i) {
    y[i] = 0;
    for (size_t parts = PARTS, step = 0; step < parts; ++step) {
      const size_t part = (step + FIRST) % parts;
      float sum = 0;
      for (size_t p = k * part / parts; p < k * (part + 1) / parts; ++p)
        sum += a[i / n * k + p] * b[p * n + i % n];
      y[i] += sum;
    }
  }
}
"""
ATTENTION = """#include <math.h>
#include <stddef.h>
void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kv_heads, size_t dim, float scale) {
  for (size_t i = 0; i < t; ++i) {
    double most = -INFINITY, sum = 0, mix = 0;
    for (size_t j = 0; j <= past + i; ++j) most = fmax(most, (double)q[i] * k[j] * scale);
    for (size_t j = 0; j <= past + i; ++j) {
      const double weight = exp((double)q[i] * k[j] * scale - most);
      sum += weight;
      mix += weight * v[j];
    }
    y[i] = mix / (DECODING ? (float)sum : sum);
  }
}
"""
ARGMAX = """#include <stddef.h>
void argmax_f32(const float* x, unsigned* best, size_t n) {
  *best = 0;
  for (size_t i = 1; i < n; ++i) if (x[i] > x[*best]) *best = i;
}
"""


@pytest.fixture
def manifest(tmp_path):
    def write(op, source, keys, **defines):
        macros = "".join(f"#define {name} ({value})\n" for name, value in defines.items())
        (tmp_path / "k.c").write_text(macros + source)
        (tmp_path / "m.toml").write_text(f'op = "{op}"\nsource = "k.c"\n{keys}')
        return "m.toml"

    return write


@pytest.mark.parametrize(
    ("keys", "parts", "first", "broken"),
    [
        ("repeatable = true", "k >= 4096 ? 4 : 1", "calls", "other bits the second time"),
        ("batch_invariant = true", "k >= 4096 && m == 1 ? 4 : 1", 0, "when run alone"),
        ('batch_invariant = true\nrequires = ["m % 4 == 0"]', "m > 4 ? 1 : 4", 0, "when run alone"),
    ],
)
def test_a_broken_claim_is_found_wherever_it_breaks(ulpine, manifest, keys, parts, first, broken):
    done = ulpine(
        "check", manifest("matmul", MATMUL, keys, PARTS=parts, FIRST=first), "--fail-fast"
    )
    assert (done.returncode, broken in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize(("decoding", "status"), [("t == 1", 1), (0, 0)])
def test_a_last_row_is_run_with_the_rest_as_its_past(ulpine, manifest, decoding, status):
    keys = 'batch_invariant = true\nrequires = ["heads == 1 && kv_heads == 1 && dim == 1"]'
    target = manifest("attention", ATTENTION, keys, DECODING=decoding)
    done = ulpine("check", target, "--quick")
    assert (done.returncode, "when run alone" in done.stdout) == (status, bool(status)), done.stdout


@pytest.mark.parametrize(
    ("op", "source", "keys", "status"),
    [("argmax", ARGMAX, "", 2), ("matmul", MATMUL, 'requires = ["m == 4"]', 3)],
)
def test_a_claim_that_cannot_be_tested_is_not_passed(ulpine, manifest, op, source, keys, status):
    target = manifest(op, source, f"batch_invariant = true\n{keys}", PARTS=1, FIRST=0)
    done = ulpine("check", target, "--quick")
    assert (done.returncode, "cannot be tested" in done.stdout + done.stderr) == (status, True), (
        done.stdout
    )


@pytest.mark.parametrize(
    ("op", "keys", "first", "status"),
    [
        ("matmul", "repeatable = true\nbatch_invariant = true", 0, 0),
        ("matmul", "repeatable = true", "calls", 1),
        ("matmul", "max_ulp = 1", 0, 1),
    ],
)
def test_stored_answers_keep_their_claims(ulpine, manifest, op, keys, first, status):
    target = manifest(op, MATMUL, keys, PARTS=4, FIRST=first)
    assert ulpine("golden", "write", "s", f"--op={op}", "--quick").returncode == 0
    ulpine("golden", "run", "s", target, "--out=a")
    done = ulpine("golden", "judge", "s", "a")
    assert done.returncode == status, done.stdout + done.stderr
