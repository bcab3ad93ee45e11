"""Each API's kernels are held to that API's own table of accuracy."""

import json
import sys

import pytest

PRELUDE = """\
#include <math.h>
#include <stddef.h>
/* The farthest float within `ulps` of `exact`, on the side that `up` chooses. */
static float off(double exact, double ulps, int up) {
  float near = (float)exact;
  if (!isnormal(near) || ulps == 0) return near;
  for (;;) {
    const float next = nextafterf(near, up ? INFINITY : -INFINITY);
    if (!(fabs(next - exact) <= ulps * ldexp(1, ilogb(exact) - 23))) return near;
    near = next;
  }
}
static float inner(double v) { return 0.7978845608028654 * (v + 0.044715 * v * v * v); }
static float within1(float t) { return fmaxf(-1, fminf(t, 1)); }
"""
ELEMENTWISE = """
void %s_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    const float v = x[i];
    y[i] = %s;
  }
}
"""
# As NVIDIA's sin and cos do it: turns, by a truncated product with 1/2π in f32.
ROPE = """
void rope_f32(const float* x, const float* freqs, float* y, size_t batch, size_t t, size_t heads,
              size_t dim, size_t offset) {
  for (size_t at = 0; at < batch * t * heads * dim; at += 2) {
    const float angle = (float)(at / dim / heads %% t + offset) * freqs[at %% dim / 2];
    const double exact = (double)angle * %s;
    const float near = (float)exact, turns = near > exact ? nextafterf(near, 0) : near;
    const float c = cos(2 * M_PI * turns), s = sin(2 * M_PI * turns);
    y[at] = x[at] * c - x[at + 1] * s;
    y[at + 1] = x[at] * s + x[at + 1] * c;
  }
}
"""
KERNELS = {
    "tanh to 5 ULP": (ELEMENTWISE % ("tanh", "off(tanh(v), 4.99, i & 1)"), "opencl", "ieee"),
    "tanh that cancels": (ELEMENTWISE % ("tanh", "1 - 2 / (expf(2 * v) + 1)"), "vulkan", "opencl"),
    "tanh to 1e-5": (ELEMENTWISE % ("tanh", "tanh(v) * (1 - 9e-6)"), "wgsl", "vulkan"),
    "exp to 4 ULP": (
        ELEMENTWISE % ("exp", "off(exp(v), 3.99, i & 1)"),
        "opencl_embedded",
        "opencl",
    ),
    "exp as Triton's": (
        ELEMENTWISE % ("exp", "exp2f(v * 1.44269504f)"),
        "vulkan,rounding=nearest",
        "ieee",
    ),
    "gelu on a tanh to 1e-5": (
        ELEMENTWISE % ("gelu", "v / 2 * (1 + (float)(tanh(inner(v)) * (1 - 9e-6)))"),
        "wgsl",
        "vulkan",
    ),
    "a square root to 3 ULP": (
        ELEMENTWISE % ("sqrt", "off(sqrt(v), 3, i & 1)"),
        "opencl",
        "ieee",
    ),
    "gelu_erf on an erf to 16 ULP": (
        ELEMENTWISE % ("gelu_erf", "v / 2 * (1 + within1(off(erf(v * M_SQRT1_2), 16, i & 1)))"),
        "opencl",
        "ieee",
    ),
    "an angle reduced in f32": (ROPE % "0.15915494f", "vulkan", "opencl"),
}


@pytest.fixture
def verdict(ulpine, tmp_path):
    def run(kernel, profile):
        (tmp_path / "k.c").write_text(PRELUDE + kernel)
        done = ulpine("check", "k.c", "--quick", "--profile", profile)
        return done.returncode

    return run


@pytest.mark.parametrize(("kernel", "admits", "refuses"), KERNELS.values(), ids=KERNELS)
def test_a_profile_admits_what_its_table_does(verdict, kernel, admits, refuses):
    assert (verdict(kernel, admits), verdict(kernel, refuses)) == (0, 1)


@pytest.mark.parametrize(
    ("kernel", "profile"),
    [
        (ELEMENTWISE % ("tanh", "off(tanh(v), 6, i & 1)"), "opencl"),
        (ELEMENTWISE % ("tanh", "tanh(v) * (1 - 1.1e-5)"), "wgsl"),
        (ROPE % "0.1591549f", "vulkan"),
    ],
    ids=["tanh to 6 ULP", "tanh to 1.1e-5", "1/2π to 7 digits"],
)
def test_and_no_more(verdict, kernel, profile):
    assert verdict(kernel, profile) == 1


ONLINE_SINKS = """
void attention_sinks_f32(const float* q, const float* k, const float* v, const float* sinks,
                         float* y, size_t t, size_t past, size_t heads, size_t kv_heads, size_t dim,
                         float scale) {
  for (size_t row = 0; row < t * heads; row++, q += dim, y += dim) {
    size_t keys = past + row / heads + 1, head = row %% heads / (heads / kv_heads);
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < dim; c++) y[c] = 0;
    for (size_t j = 0, at = head * dim; j <= keys; j++, at += kv_heads * dim) {
      float s = 0;
      for (size_t c = 0; c < dim && j < keys; c++) s += q[c] * k[at + c];
      s = j < keys ? s * scale : sinks[row %% heads];
      float next = fmaxf(top, s), shrink = expf(top - next), w = expf(s - next);
      top = next, total = total * shrink + (j < keys || %d ? w : 0);
      for (size_t c = 0; c < dim; c++)
        y[c] = (_Float16)((_Float16)(y[c] * shrink) + (j < keys ? w * v[at + c] : 0));
    }
    for (size_t c = 0; c < dim; c++) y[c] /= total;
  }
}
"""


@pytest.mark.parametrize(("counts_the_sink", "code"), [(True, 0), (False, 1)])
def test_an_online_sum_in_f16_may_overflow_before_its_sink(ulpine, tmp_path, counts_the_sink, code):
    (tmp_path / "k.c").write_text(PRELUDE + ONLINE_SINKS % counts_the_sink)
    # Sums in f16 are blind from some hundreds of keys on.
    manifest = 'op = "attention_sinks"\nsource = "k.c"\nranges = { t = "1..33", past = "0..33" }'
    (tmp_path / "k.toml").write_text(manifest)
    done = ulpine("check", "k.toml", "--quick", "--profile", "accumulator=f16")
    assert done.returncode == code, done.stdout


SOURCES = {
    "cl": (
        "kernel void f(global const float* x, global float* y, ulong n) {"
        "  size_t i = get_global_id(0); if (i < n) y[i] = 1 - 2 / (exp(2 * x[i]) + 1); }",
        'local = ["64"]',
    ),
    "wgsl": (
        "@group(0) @binding(0) var<storage> x: array<f32>;"
        "@group(0) @binding(1) var<storage, read_write> y: array<f32>;"
        "@compute @workgroup_size(64) fn f(@builtin(global_invocation_id) i: vec3u) {"
        "  if i.x < arrayLength(&y) { y[i.x] = tanh(clamp(x[i.x], -20, 20)) * (1 - 5e-6); } }",
        "",
    ),
}


@pytest.mark.parametrize(("kind", "profile", "code"), [("cl", "opencl", 1), ("wgsl", "wgsl", 0)])
def test_a_source_has_its_own_profile_by_default(ulpine, tmp_path, kind, profile, code):
    source, keys = SOURCES[kind]
    (tmp_path / f"k.{kind}").write_text(source)
    manifest = f'op = "tanh"\nsource = "k.{kind}"\ngroups = ["ceil(n / 64)"]\n{keys}'
    (tmp_path / "k.toml").write_text(manifest)
    env = {"ULPINE_PYTHON": sys.executable}
    done = ulpine("check", "k.toml", "--quick", "--json", "report.json", env=env)
    assert done.returncode == code, done.stdout + done.stderr
    results = json.loads((tmp_path / "report.json").read_text())["results"]
    assert {result["profile"] for result in results} == {profile}
