"""Other projects' kernels, judged as they stand."""

import json
import re
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def judge(ulpine, shared, tmp_path):
    """Gives the exit status, and the results by op."""

    def run(manifest, *flags):
        env = {"ULPINE_PYTHON": sys.executable}
        run = ulpine("check", manifest, "--json", "report.json", *flags, env=env)
        assert run.returncode in (0, 1), run.stdout + run.stderr
        results = json.loads((tmp_path / "report.json").read_text())["results"]
        return run.returncode, {result["op"]: result for result in results}

    return run


def test_every_metal_kernel_passes(judge, shared):
    text = (shared / "outside" / "elementwise.metal").read_text()
    kernels = set(re.findall(r"^kernel void (\w+)_f32", text, re.MULTILINE))
    status, results = judge(HERE / "elementwise.toml")
    assert status == 0
    assert set(results) == kernels | {"rope_bwd"}


@pytest.mark.parametrize(
    ("manifest", "ops"),
    [
        ("qk_norm.toml", {"qk_l2_norm", "l2_norm_rsqrt", "l2_norm_bwd"}),
        ("qk_norm_k.toml", {"l2_norm_rsqrt", "l2_norm_bwd"}),
    ],
)
def test_the_f32_norms_pass(judge, manifest, ops):
    status, results = judge(HERE / manifest)
    assert (status, set(results)) == (0, ops)


def test_the_bf16_norm_rounds_more_than_once(judge):
    status, results = judge(HERE / "qk_norm_bf16.toml")
    assert status == 1
    assert 0.5 < results["l2_norm_rsqrt"]["max_ulp"] < 4


def test_argmax_misses_the_lowest_finite_value_among_minus_infinities(judge):
    status, results = judge(HERE / "argmax.toml")
    assert status == 1
    assert "x[0] = -inf" in results["argmax"]["case"]
    assert "-3.4028235e+38" in results["argmax"]["case"]
    assert results["argmax"]["detail"].startswith("got 0,")


def test_argmax_passes_once_its_maximum_starts_at_minus_infinity(judge, shared, tmp_path):
    text = (shared / "outside" / "argmax.wgsl").read_text()
    # WGSL has no literal for an infinity, and refuses a constant that is one.
    text, changes = re.subn(r"-3\.40\d+e\+38f", "bitcast<f32>(minus_infinity)", text)
    assert changes == 1
    (tmp_path / "argmax.wgsl").write_text(text + "var<private> minus_infinity = 0xff800000u;\n")
    manifest = (HERE / "argmax.toml").read_text().replace("../../../../shared/outside/", "")
    (tmp_path / "argmax.toml").write_text(manifest)
    assert judge("argmax.toml")[0] == 0
