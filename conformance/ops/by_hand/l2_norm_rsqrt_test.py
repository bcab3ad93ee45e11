"""The pytorch profile, beside a kernel that aims for PyTorch's bits and beside PyTorch itself."""

import json
from pathlib import Path

import pytest

# The rows go in as two heads a token where they can, and there is no k.
SHIM = """#include <stdlib.h>
#include "qk_norm.c"

void l2_norm_rsqrt_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  memcpy(y, x, rows * cols * sizeof *y);
  recurrent_qk_l2_norm_pytorch_fp32_output(y, NULL, rows, cols, 0, cols, eps);
}

void l2_norm_rsqrt_bf16(const uint16_t* x, uint16_t* y, size_t rows, size_t cols, float eps) {
  int heads = 2 - rows % 2;
  float* q = malloc(rows * cols * sizeof *q);
  for (size_t i = 0; i < rows * cols; i++) q[i] = from_bf16(x[i]);
  recurrent_qk_l2_norm_pytorch_bf16_storage(q, NULL, rows / heads, heads * cols, 0,
                                            heads * REPEATS, cols, eps);
  for (size_t i = 0; i < rows * cols; i++) y[i] = to_bf16(q[i]);
  free(q);
}
"""

# Hands the judge an answer that was worked out elsewhere.
RECORDED = """#include <stdio.h>

void l2_norm_rsqrt_{type}(const void* x, void* y, size_t rows, size_t cols, float eps) {{
  FILE* answer = fopen({path}, "rb");
  fread(y, {width}, rows * cols, answer);
  fclose(answer);
}}
"""


def assert_verdict(result, passes):
    assert result.returncode == (0 if passes else 1), result.stdout + result.stderr
    if not passes:
        assert "expected" in result.stdout, "it failed, but not on a value"


@pytest.mark.parametrize(
    ("storage", "repeats", "flag", "profile", "passes"),
    [
        ("f32", 1, "-mavx2", "pytorch", True),
        ("f32", 1, "-mno-avx2", "pytorch", False),
        ("f32", 1, "-mno-avx2", "ieee", True),
        ("bf16", 1, "-mavx2", "pytorch", True),
        ("bf16", 3, "-mavx2", "pytorch,expanded_heads=3", True),
        ("bf16", 3, "-mavx2", "pytorch", False),
        ("bf16", 1, "-mavx2", "ieee", False),
    ],
)
def test_qk_norm(ulpine, root, shared, tmp_path, storage, repeats, flag, profile, passes):
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("qk_norm.c has PyTorch's order only with AVX2")
    (tmp_path / "shim.c").write_text(SHIM)
    folders = [str(shared / "outside"), str(root / "conformance/zoo/outside/qk_norm")]
    (tmp_path / "shim.toml").write_text(f"""
        op = "l2_norm_rsqrt"
        type = "{storage}"
        source = "shim.c"
        include = {json.dumps(folders)}
        flags = ["-O1", "-ffp-contract=off", "{flag}", "-DREPEATS={repeats}"]
        """)
    # Only f32 has a cascade, whose upper levels take longer rows than a quick run has.
    effort = [] if storage == "f32" and passes else ["--quick"]
    result = ulpine("check", "shim.toml", "--type", storage, "--profile", profile, *effort)
    assert_verdict(result, passes)


@pytest.mark.parametrize(("storage", "passes"), [("f32", False), ("bf16", False), ("f16", True)])
def test_an_accurate_kernel_lacks_pytorchs_bits(ulpine, storage, passes):
    flags = ["--op", "l2_norm_rsqrt", "--type", storage, "--profile", "pytorch", "--quick"]
    assert_verdict(ulpine("check", "cpu:scalar", *flags), passes)


def save_case(path, x, storage, eps, profile):
    from safetensors.torch import save_file

    step = {
        "op": "l2_norm_rsqrt",
        "type": storage,
        "sizes": dict(zip(["rows", "cols"], x.shape, strict=True)),
        "scalars": {"eps": eps},
        "family": "one scale a row",
        "inputs": "any",
        "fence": "none",
        "shift": 0,
        "poison": 0,
        "constant": False,
    }
    header = {"format": 1, "target": "torch.c", "profile": profile, "rounds": 1, "steps": [step]}
    save_file({"x": x}, path, {"ulpine.replay": json.dumps(header)})


@pytest.mark.full
@pytest.mark.parametrize(
    ("storage", "rows", "cols", "repeats", "eps", "passes"),
    [
        *[("f32", 67, cols, 1, 1e-6, True) for cols in (1, 4, 8, 40, 128, 544, 4096, 32768)],
        *[("bf16", 512, cols, 1, 2**-20, True) for cols in (1, 17, 40, 128, 1024)],
        ("bf16", 24, 128, 4, 2**-20, True),
        # PyTorch adds the last cols % 8 squares first,
        *[("f32", 67, cols, 1, 1e-6, False) for cols in (5, 12, 100)],
        # rounds eps to bf16 before it adds it,
        ("bf16", 4096, 8, 1, 1e-6, False),
        # and rounds rsqrt only once in the last rows % 32 too.
        ("bf16", 63, 128, 1, 2**-20, False),
    ],
)
def test_pytorch_itself(ulpine, tmp_path, storage, rows, cols, repeats, eps, passes):
    import torch

    torch.manual_seed(1)
    x = torch.randn(rows, cols) * torch.exp(2 * torch.randn(rows, 1) - 4)
    x = x.to(torch.float32 if storage == "f32" else torch.bfloat16)
    heads = x.repeat_interleave(repeats, 0)
    y = (heads * torch.rsqrt((heads * heads).sum(-1, keepdim=True) + eps))[::repeats]

    answer = tmp_path / "y.bin"
    y.contiguous().view(torch.uint8).numpy().tofile(answer)
    source = RECORDED.format(type=storage, path=json.dumps(str(answer)), width=y.element_size())
    (tmp_path / "torch.c").write_text(source)
    save_case(tmp_path / "case.safetensors", x, storage, eps, f"pytorch,expanded_heads={repeats}")
    assert_verdict(ulpine("replay", "case.safetensors"), passes)
