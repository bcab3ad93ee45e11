"""A PyTorch function or module as the op."""

import copy
import json
import math

import pytest
import ulpine

pytestmark = pytest.mark.full

ROWS = "x[b,t,d], w[d]; b, t, d; eps"
FILES = {
    "reference.py": """\
import torch

def scaled(x, gain, eps):
    h = x.float()
    return (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype) * gain

def noisy(x, gain, eps):
    return x + torch.randn_like(x)
""",
    "kernel.py": """\
import torch

def right(x, gain, eps):
    return torch.nn.functional.rms_norm(x, x.shape[-1:], gain, eps)

def wrong(x, gain, eps):
    return right(x, gain, 1e-6)
""",
    "kernel.c": """\
#include <math.h>
#include <stddef.h>
void scaled_f32(const float* x, const float* gain, float* y, size_t rows, size_t cols, float eps) {
  for (size_t i = 0; i < rows; ++i, x += cols, y += cols) {
    float sum = 0;
    for (size_t j = 0; j < cols; ++j) sum += x[j] * x[j];
    for (size_t j = 0; j < cols; ++j) y[j] = x[j] / sqrtf(sum / cols + EPS) * gain[j];
  }
}
""",
}
MANIFEST = """\
op = "reference.py:{}"
source = "kernel.c"
signature = "x[rows,cols], gain[cols], y[rows,cols]; rows, cols; eps"
defines = {{ EPS = "{}" }}
"""


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


@pytest.fixture
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def check(kernel, reference, inputs, **more):
    return ulpine.check(kernel, reference, inputs=inputs, effort="quick", **more)


def rms_norm(x, w, eps):
    h = x.float()
    return (h * (h.pow(2).mean(-1, keepdim=True) + eps).rsqrt()).to(x.dtype) * w


def with_backward(torch, backward):
    class Product(torch.autograd.Function):
        @staticmethod
        def forward(context, a, b):
            context.save_for_backward(a, b)
            return a * b

        @staticmethod
        def backward(context, dy):
            return backward(dy, *context.saved_tensors)

    return Product.apply


@pytest.mark.parametrize("type", ["f32", "f16", "bf16"])
def test_a_fused_kernel_passes_forward_and_backward(torch, type):
    def fused(x, w, eps):
        return torch.nn.functional.rms_norm(x.float(), x.shape[-1:], w.float(), eps).to(x.dtype)

    report = check(fused, rms_norm, ROWS, type=type, grad=True, ranges={"eps": "1e-8..1e-3"})
    report.assert_passed()
    assert all(reach.largest > 1000 for reach in report.results[0].reach)


def test_a_kernel_may_round_only_where_its_reference_does(torch):
    def in_f32(a, b):
        return (a.float() * b.float() - a.float()).to(a.dtype)

    def stepwise(a, b):
        return a * b - a

    assert check(in_f32, stepwise, "a[n], b[n]; n", type="bf16").passed
    assert check(stepwise, stepwise, "a[n], b[n]; n", type="bf16").passed
    assert check(stepwise, in_f32, "a[n], b[n]; n", type="bf16").verdict == "fail"
    assert check(stepwise, in_f32, "a[n], b[n]; n", type="bf16", profile="eager").passed


def test_a_truncating_store_fails_though_the_reference_rounds_often(torch):
    def truncating(x, w, eps):
        exact = rms_norm(x.float(), w.float(), eps)
        return (exact.view(torch.int32) & -65536).view(torch.float32).to(x.dtype)

    assert check(truncating, rms_norm, ROWS, type="bf16").verdict == "fail"


@pytest.mark.parametrize(
    ("backward", "where"),
    [
        (lambda dy, a, b: (dy * b, dy * b), "grad_b["),
        (lambda dy, a, b: (None, dy * a), "grad_a["),
        (lambda dy, a, b: (dy[:1] * b, dy * a), "grad_a["),
        (lambda dy, a, b: (dy * b, (dy if dy.is_contiguous() else dy.clone()).mul_(a)), "grad_y["),
    ],
    ids=["wrong", "missing", "one row for all", "overwrites"],
)
def test_a_failure_names_the_gradient(torch, backward, where):
    report = check(
        with_backward(torch, backward), lambda a, b: a * b, "a[r,d], b[r,d]; r, d", grad=True
    )
    assert report.verdict == "fail" and report.results[0].element.startswith(where)


def test_an_incoming_gradient_may_be_strided_or_expanded(torch):
    layouts = set()

    def careless(dy, a, b):
        layouts.add("expanded" if 0 in dy.stride() else dy.is_contiguous())
        dense = dy if 0 in dy.stride() else dy.as_strided(a.shape, a.stride())
        return dense * b, dense * a

    report = check(
        with_backward(torch, careless), lambda a, b: a * b, "a[r,d], b[r,d]; r, d", grad=True
    )
    assert layouts == {"expanded", True, False}
    assert report.results[0].cause_kind == "strides"


def test_examples_keep_their_shapes_types_strides_and_ranges(torch):
    seen = set()

    def kernel(x, at, keep, *, factor):
        seen.add((x.shape, x.stride(), at.dtype, keep.dtype, {*at.tolist()} <= {2, 3, 4}, factor))
        return x[at] * keep * factor

    def reference(x, at, keep, *, factor):
        return x[at] * keep * factor

    x, at = torch.randn(8, 12)[:, ::2].t(), torch.tensor([2, 4], dtype=torch.int32)
    inputs = {"x": x, "at": at, "keep": torch.arange(8) % 2 == 0, "factor": 3}
    check(kernel, reference, inputs).assert_passed()
    assert seen == {((6, 8), (2, 12), torch.int32, torch.bool, True, 3)}


def test_rounded_inputs_do_not_hide_in_a_long_mean(torch):
    loss = torch.nn.functional.smooth_l1_loss
    inputs = (torch.rand(512, 512), torch.rand(512, 512))

    def narrowed(*tensors):
        return loss(*(((x.view(torch.int32) + 0x1000) & -0x2000).view(x.dtype) for x in tensors))

    ulpine.check(loss, loss, inputs=inputs, effort="quick").assert_passed()
    assert ulpine.check(narrowed, loss, inputs=inputs, effort="quick").verdict == "fail"


def test_a_module_gets_the_same_parameters_and_keeps_its_own(torch):
    class Forgetful(torch.nn.LayerNorm):
        def forward(self, x):
            return super().forward(x) - self.bias

    reference, x = torch.nn.LayerNorm(8), torch.randn(4, 8)
    kernel = copy.deepcopy(reference)
    assert check(kernel, reference, (x,)).passed and bool((kernel.weight == 1).all())
    assert check(Forgetful(8), reference, (x,)).verdict == "fail"
    # A function cannot be given them, so they stay as they are.
    assert check(lambda x: Forgetful(8)(x), reference, (x,)).passed


def test_a_module_needs_no_backward_pass_unless_that_is_judged(torch):
    class OnlyForward(torch.nn.Linear):
        def forward(self, x):
            return torch.addmm(self.bias, x, self.weight.T, out=x.new_empty(len(x), 3))

    reference, inputs = torch.nn.Linear(4, 3), (torch.randn(2, 4),)
    ulpine.check(OnlyForward(4, 3), reference, inputs=inputs, effort="quick").assert_passed()


def test_a_module_s_mask_stays_a_mask(torch):
    class Masked(torch.nn.Module):
        def __init__(self, by_buffer):
            super().__init__()
            self.register_buffer("mask", torch.ones(6, 6).tril())
            self.by_buffer = by_buffer

        def forward(self, x):
            return x.masked_fill(self.mask == 0, 0) if self.by_buffer else x.tril()

    assert check(Masked(False), Masked(True), (torch.randn(6, 6),)).passed


def test_a_network_is_judged_with_the_gradients_of_its_parameters(torch):
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, 0.0, "gelu", batch_first=True)
    reference, x = torch.nn.TransformerEncoder(layer, 2), torch.randn(2, 5, 16)
    kernel = copy.deepcopy(reference)
    assert check(kernel, reference, (x,), grad=True).passed
    kernel.layers[0].linear1.bias.register_hook(lambda gradient: gradient * 1.01)
    report = check(kernel, reference, (x,), grad=True, fail_fast=True)
    assert report.results[0].element.startswith("grad_layers_0_linear1_bias[")


def test_a_saturated_recurrence_raises_no_alarm(torch):
    torch.manual_seed(0)
    model, inputs = torch.nn.GRU(32, 32, 6), (torch.rand(8, 2, 32),)
    ulpine.check(copy.deepcopy(model), model, inputs=inputs).assert_passed()


def test_a_loop_over_a_size_is_traced_at_several(torch):
    def scan(x, limit=math.inf):
        rows = [x[0]]
        for i in range(1, x.shape[0]):
            rows.append(x[i] + rows[-1] / 2 * (i < limit))
        return torch.stack(rows)

    assert check(scan, scan, "x[t,d]; t, d").passed
    assert check(lambda x: scan(x, 32), scan, "x[t,d]; t, d").verdict == "fail"


def test_a_branch_on_a_size_is_followed_both_ways(torch):
    def reference(x):
        return -x if x.shape[0] == 1 else x * 2 if x.shape[1] > 100 else x + 1

    def kernel(x):
        return x * 2 if x.shape[1] > 100 else x + 1

    assert check(reference, reference, "x[t,d]; t, d").passed
    assert check(kernel, reference, "x[t,d]; t, d").results[0].case.startswith("t=1 ")


def test_a_scalar_that_cannot_stay_a_symbol_has_one_value(torch):
    def reference(x, a, b):
        return x * math.atan(a) + (1 - b) * math.sqrt(b / x.shape[0])

    report = check(reference, reference, "x[n]; n; a, b")
    assert report.passed
    assert json.loads(report.to_json())["results"][0]["definition"]["ranges"] == {"a": "0.5"}


def test_inputs_may_be_updated_in_place(torch):
    def step(p, g, m, lr):
        p.sub_(m.lerp_(g, 0.25), alpha=lr)

    def stale(p, g, m, lr):
        p.sub_(m.lerp(g, 0.25), alpha=lr)

    assert check(step, step, "p[n], g[n], m[n]; n; lr").passed
    assert check(stale, step, "p[n], g[n], m[n]; n; lr").results[0].element.startswith("m[")
    destructive = (lambda x: x.mul_(2), lambda x: x * 2, "x[n]; n")
    assert check(*destructive).results[0].detail == "this input was changed"
    assert check(*destructive, in_place="x").passed


def test_an_ignored_label_is_the_reference_s_own(torch):
    def counting_all(x, y):
        return torch.nn.functional.cross_entropy(x, y, reduction="sum") / len(y)

    def reference(x, y):
        return torch.nn.functional.cross_entropy(x, y)

    more = {"inputs": "x[r,v], y[r] i64; r, v", "ranges": {"y": "-100..v-1"}, "grad": True}
    assert check(reference, reference, **more).passed
    assert check(counting_all, reference, **more).verdict == "fail"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("x + torch.rand_like(x)", r"aten.rand_like \(body.py:1\) .* it is random"),
        ("torch.nn.functional.dropout(x)", "it is random"),
        ("x if x.sum() > 0 else -x", r"\(body.py:1\) .* depend on the data"),
        ("x[x > 0]", "depends on the data"),
        ("x.lgamma()", r"aten.lgamma \(body.py:1\) .* no formula"),
        ("x @ x.new_ones(7)", "raised .*RuntimeError"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name_and_line(torch, body, words):
    reference = eval(compile(f"lambda x: {body}", "body.py", "eval"), {"torch": torch})
    with pytest.raises(ValueError, match=words):
        check(reference, reference, (torch.ones(3),))


def test_neighbouring_conventions_are_named(torch):
    functional = torch.nn.functional

    def cause(kernel, reference, inputs):
        return check(kernel, reference, inputs).results[0].cause

    def attend(q, k):
        return q @ k.repeat_interleave(q.shape[0] // k.shape[0], 0).mT

    square = (torch.randn(3, 8), torch.randn(8, 8))
    assert "w is read transposed" in cause(lambda x, w: x @ w, lambda x, w: x @ w.T, square)
    tanh = cause(functional.gelu, lambda x: functional.gelu(x, approximate="tanh"), "x[n]; n")
    assert "gelu_erf" in tanh
    heads = "q[h,t,d], k[g,t,d]; h, g, t, d"
    assert "grouped heads" in cause(
        lambda q, k: q @ k.repeat(len(q) // len(k), 1, 1).mT, attend, heads
    )


def test_few_experiments_are_made_on_a_large_example(torch):
    """Looking for a lost term along each of these ten axes would take 50 calls."""
    reference, calls = torch.nn.functional.conv_transpose3d, []

    def kernel(x, w):
        calls.append(None)
        return reference(x, w) + 0.01 * torch.cos(1000 * reference(x, w))

    inputs = (torch.randn(2, 8, 16, 16, 32), torch.randn(8, 8, 4, 4, 4))
    report = ulpine.check(kernel, lambda x, w: reference(x, w), inputs=inputs, fail_fast=True)
    assert report.verdict == "fail" and len(calls) < 50


def test_own_tensors_are_judged_by_a_reference(torch):
    x, w = torch.randn(4, 64), torch.randn(64)
    got = torch.nn.functional.rms_norm(x, [64], w, 1e-6)
    assert ulpine.assert_conforms(got, rms_norm, x, w, eps=1e-6).of_limit < 1
    expected = ulpine.oracle(rms_norm, x, w, eps=1e-6)
    assert ((expected.low <= got.numpy()) & (got.numpy() <= expected.high)).all()
    with pytest.raises(AssertionError, match=r"1\.0001 times"):
        ulpine.assert_conforms(got * 1.0001, rms_norm, x, w, eps=1e-6)


def test_the_command_line_takes_a_reference(python_ulpine, files):
    flags = ["--op", "reference.py:scaled", "--inputs", "x[r,d], gain[d]; r, d; eps", "--quick"]
    done = python_ulpine("check", "kernel.py:right", *flags, "--grad", "--type", "f32,bf16")
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout + done.stderr
    done = python_ulpine("check", "kernel.py:wrong", *flags, "--range", "eps:1e-4..1e-3")
    assert done.returncode == 1 and "eps is ignored" in done.stdout
    assert python_ulpine("replay", "ulpine-failures/scaled-1.safetensors").returncode == 1


def test_a_manifest_takes_a_reference_and_its_replay_needs_none(python_ulpine, files):
    for name, eps, status in [("scaled", "eps", 0), ("scaled", "0", 1), ("noisy", "eps", 2)]:
        (files / "kernel.toml").write_text(MANIFEST.format(name, eps))
        done = python_ulpine("check", "kernel.toml", "--quick")
        assert done.returncode == status, done.stdout + done.stderr
    assert "kernel.toml:1" in done.stderr and "(reference.py:8)" in done.stderr
    (files / "reference.py").unlink()
    (files / "mended.c").write_text("#define EPS eps\n" + FILES["kernel.c"])
    assert (
        python_ulpine("replay", "ulpine-failures/scaled-1.safetensors", "mended.c").returncode == 0
    )
