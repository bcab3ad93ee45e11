"""`sweep`, on users' kernels and on the built-in ones."""

import json
import struct

import numpy as np
import pytest

LOOP = """#include <math.h>
#include <stddef.h>
void exp_f32(const float* xs, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) { const float x = xs[i]; %s; }
}"""
# The claims that the manual promises, in ULPs.
PROMISED = {
    "cpu": {"exp": 1, "tanh": 4, "sigmoid": 4, "silu": 4, "gelu": 4, "gelu_erf": 4, "relu2": 0.5},
    "vulkan": {
        "exp": 4,
        "tanh": 8,
        "sigmoid": 8,
        "silu": 8,
        "gelu": 8,
        "gelu_erf": 8,
        "relu2": 0.5,
    },
}
# A few inputs from the first band of each binade.
COARSE = ["--stride", 65537, "--shard", "1/8"]


@pytest.fixture
def sweep(ulpine, tmp_path):
    """Sweeps an exp with this body, under a manifest if there are `terms`."""

    def run(body, *flags, terms=""):
        (tmp_path / "k.c").write_text(LOOP % body)
        (tmp_path / "k.toml").write_text(
            f'op = "exp"\nsource = "k.c"\nargs = ["x", "y", "u64 n"]\n{terms}'
        )
        done = ulpine("sweep", "k.toml" if terms else "k.c", "--json", "out.json", *flags)
        assert done.returncode != 2, done.stderr
        return done, json.loads((tmp_path / "out.json").read_text())["results"][0]

    return run


def shard_of(x):
    """The flags for the one band that holds `x`."""
    return ["--shard", f"{(struct.unpack('I', struct.pack('f', x))[0] >> 20) + 1}/4096"]


@pytest.mark.parametrize("x", [1.2345678, -3e-30, -7e25])
def test_one_wrong_input_is_named_and_replays(ulpine, sweep, x):
    done, result = sweep(f"y[i] = expf(x) + (x == {x}f ? 1e-5f : 0)", *shard_of(x))
    assert (done.returncode, result["failed_cases"]) == (1, 1)
    assert f"x = {np.float32(x):.9g} (" in done.stdout.split("FAIL  exp")[1]
    assert ulpine("replay", result["replay"]).returncode == 1


@pytest.mark.full
def test_the_whole_range_finds_it_too(sweep):
    done, result = sweep("y[i] = expf(x) + (x == 1.2345678f ? 1e-5f : 0)")
    assert (done.returncode, result["failed_cases"], result["cases"]) == (1, 1, 2**32)


def test_glibc_is_within_about_half_an_ulp(sweep, tmp_path):
    done, result = sweep("y[i] = expf(x)", "--quick", "--strict", "--html", "page.html")
    assert done.returncode == 0
    assert 0.499 < result["max_ulp"] < 0.503
    assert (tmp_path / "page.html").read_text().count("<circle") > 500


def test_the_figures_agree_with_numpy(sweep):
    _, result = sweep("y[i] = exp(x) * (1 + 0x1p-25)", *shard_of(-2.5))
    x = np.arange(0xC0200000, 0xC0300000, dtype=np.uint32).view(np.float32)
    true = np.exp(x.astype(np.float64))
    got = (true * (1 + 2.0**-25)).astype(np.float32)
    ulps = abs(got - true) / 2.0 ** (np.floor(np.log2(true)) - 23)
    normal = result["sweep"]["normal"]
    assert normal["correctly_rounded"] == (got == true.astype(np.float32)).sum()
    assert normal["worst"]["x"] == x[ulps.argmax()]
    assert result["max_ulp"] == pytest.approx(ulps.max(), abs=1e-7)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("NaN", "x != x ? 0 : expf(x)"),
        ("-inf", "x == -INFINITY ? NAN : expf(x)"),
        ("subnormals", "x > 0 && x < 1e-39f ? 2 : expf(x)"),
        ("the largest magnitudes", "x < -1e38f && x > -INFINITY ? 1 : expf(x)"),
        ("results that overflow", "x > 89 && x < INFINITY ? 3e38f : expf(x)"),
    ],
)
def test_a_special_value_fails_only_a_strict_sweep(sweep, kind, body):
    done, result = sweep(f"y[i] = {body}", *COARSE)
    unexpected = [name for name, one in result["sweep"]["special"].items() if one["unexpected"]]
    assert (done.returncode, unexpected, "UNEXPECTED" in done.stdout) == (0, [kind], True)
    assert sweep(f"y[i] = {body}", *COARSE, "--strict")[0].returncode == 1


@pytest.mark.parametrize("body", ["x < -70 ? 0 : expf(x)", "x > 0 && x < 1e-39f ? 2 : expf(x)"])
def test_a_claim_holds_wherever_the_result_is_normal(ulpine, sweep, body):
    assert sweep(f"y[i] = {body}", *COARSE)[0].returncode == 0
    done, result = sweep(f"y[i] = {body}", *COARSE, terms="max_ulp = 1")
    assert (done.returncode, ulpine("replay", result["replay"]).returncode) == (1, 1)


def test_an_element_that_is_not_written_is_wrong(sweep):
    done, result = sweep("if (x != 0x1p-50f) y[i] = expf(x)", *COARSE)
    assert (done.returncode, result["sweep"]["wrong"]["x"]) == (1, 2.0**-50)


def test_a_crash_is_traced_to_its_input(ulpine, sweep):
    done, result = sweep("if (x == 2.6f) __builtin_trap(); y[i] = expf(x)", *shard_of(2.6))
    assert (done.returncode, result["gate"]) == (1, "behaviour")
    assert result["case"] == "x = 2.5999999 (0x1.4cccccp+1, bits 0x40266666)"
    assert ulpine("replay", result["replay"]).returncode == 1


def test_a_kernels_own_limits_on_n_are_kept(sweep):
    body = "y[i] = n % 64 || n > 4096 ? 0 : expf(x)"
    for flags in (COARSE, shard_of(1.0)):
        done, _ = sweep(body, *flags, terms='requires = ["n % 64 == 0", "n <= 4096"]')
        assert done.returncode == 0
    done, result = sweep(body, *COARSE, terms='requires = ["n % 3 == 0"]')
    assert (done.returncode, "power of two" in result["reason"]) == (3, True)


def test_bad_requests_are_refused(ulpine):
    for flags in (["--op", "softmax"], ["--op", "scale"], ["--stride", 0], ["--shard", "3/2"]):
        assert ulpine("sweep", "cpu", *flags).returncode == 2


def test_a_users_shader(ulpine, root):
    shader = root / "conformance/zoo/right/exp--builtin-glsl.toml"
    assert ulpine("sweep", shader, "--shard", "1/16", "--quick").returncode == 0


def hold_to_claims(ulpine, tmp_path, target, *flags):
    done = ulpine("sweep", target, "--json", "out.json", *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    promised = PROMISED[target.partition(":")[0]]
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert {result["op"] for result in results} == set(promised)
    for result in results:
        assert result["claimed_ulp"] <= promised[result["op"]]
        if result["type"] == "f32":
            assert result["max_ulp"] <= result["claimed_ulp"]
        else:
            assert result["cases"] == 2**16


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_the_built_in_kernels_keep_their_claims(ulpine, tmp_path, target):
    hold_to_claims(ulpine, tmp_path, target, "--stride", 4099, "--shard", "1/7")


@pytest.mark.full
@pytest.mark.parametrize("target", ["cpu", "cpu:scalar", "vulkan"])
def test_they_do_on_a_finer_stride_and_in_16_bits(ulpine, tmp_path, target):
    hold_to_claims(ulpine, tmp_path, target, "--quick", "--type", "f32,f16,bf16")
