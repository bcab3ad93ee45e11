"""assert_conforms at the sizes that people run: what it catches, admits and says."""

import numpy as np
import pytest
import ulpine
from ml_dtypes import bfloat16, finfo

F32 = np.float32


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, F32)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def attend(q, k, v):
    p = softmax(np.einsum("thd,shd->ths", q, k) * F32(q.shape[-1] ** -0.5))
    return np.einsum("ths,shd->thd", p, v)


def in_order(x, axis=-1):
    return np.cumsum(x, axis, dtype=F32).take(-1, axis)


def failure(*arguments, **keywords):
    with pytest.raises(AssertionError) as raised:
        ulpine.assert_conforms(*arguments, **keywords)
    return str(raised.value)


def test_a_long_softmax_that_is_slightly_high():
    x = normal(8, 128256)
    assert ulpine.assert_conforms(softmax(x), "softmax", x).resolution < 0.001
    said = failure(softmax(x) * F32(1.005), "softmax", x)
    assert "gate: working" in said
    assert "1026048 of 1026048 elements" in said
    assert "1.005 times" in said


def test_cross_entropy_that_drops_a_row():
    x, labels = normal(8192, 512), np.arange(8192) % 512
    losses = -np.log(softmax(x))[np.arange(8192), labels]
    ulpine.assert_conforms(in_order(losses), "cross_entropy", x, labels)
    assert "gate: working" in failure(losses[:-1].sum(), "cross_entropy", x, labels)


@pytest.mark.parametrize("offset", [3.3, 70.7, 1234.5])
def test_cross_entropy_may_keep_two_totals(offset):
    x, labels = np.full((4000, 2), offset, F32), np.zeros(4000, int)
    totals = in_order(x[:, 0] + np.log(F32(2))), in_order(x[:, 0])
    ulpine.assert_conforms(totals[0] - totals[1], "cross_entropy", x, labels)


@pytest.mark.parametrize(("keys", "lost"), [(4096, 1), (32768, 64)])
def test_decoding_that_drops_keys(keys, lost):
    q, k, v = normal(1, 2, 128), normal(keys, 2, 128, seed=1), normal(keys, 2, 128, seed=2)
    ulpine.assert_conforms(attend(q, k, v), "attention", q, k, v, scale=128**-0.5)
    said = failure(attend(q, k[:-lost], v[:-lost]), "attention", q, k, v, scale=128**-0.5)
    assert keys > 4096 or "the last 1 of" in said


def test_tf32_factors():
    a, b = normal(4, 4096), normal(4096, 64, seed=1)
    narrow_a, narrow_b = (((x.view("u4") + 0x1000) & 0xFFFFE000).view(F32) for x in (a, b))
    assert "multiplicands=tf32" in failure(narrow_a @ narrow_b, "matmul", a, b)
    ulpine.assert_conforms(narrow_a @ narrow_b, "matmul", a, b, profile="multiplicands=tf32")


def test_a_long_product_of_uniform_data_that_drops_terms():
    a, b = (np.random.default_rng(seed).random((524288, 2), F32) for seed in (0, 1))
    ulpine.assert_conforms(in_order(a[:, :, None] * b[:, None], 0), "matmul", a.T, b)
    assert "last 8192 of k" in failure(a[:-8192].T @ b[:-8192], "matmul", a.T, b)


def patterns(n):
    rng, at = np.random.default_rng(n), np.arange(n)
    yield "constant", np.full(n, rng.random() + 0.1)
    yield "ones", np.ones(n)
    yield "two values", rng.choice(rng.random(2), n)
    yield "ramp", at * rng.random()
    yield "sorted", np.sort(rng.standard_normal(n))
    yield "offset", 1000 * rng.random() + rng.standard_normal(n)
    yield "one outlier", np.where(at == rng.integers(n), 1e6, rng.random(n))
    yield "two halves", np.where(at < n // 2, 0.7, -0.7)
    yield "peaked", np.exp(3 * rng.standard_normal(n))
    for period in (2, 3, 4, 7, 8, 16, 32, 64, 256):
        yield f"period {period}", np.resize(rng.standard_normal(period), n)
        yield f"wave {period}", np.resize(np.cos(2 * np.pi * np.arange(period) / period + 0.3), n)


def honest_sums(x):
    def grid(width):
        return np.pad(x, (0, -len(x) % width)).reshape(-1, width)

    yield from (in_order(x), in_order(x[::-1]), x.sum())
    yield from (in_order(in_order(grid(n), 0)) for n in (2, 3, 4, 6, 8, 16, 32, 64, 256, 1024))
    yield from (in_order(in_order(grid(block))) for block in (16, 100, 256, len(x) // 5))


@pytest.mark.parametrize("n", [300, 4096, 128256])
def test_honest_orders_pass_on_patterned_data(n):
    for name, values in patterns(n):
        x = values.astype(F32)
        sums = np.array(list(honest_sums(x)))
        expected = ulpine.oracle("row_sum", x[None])
        assert np.all((expected.low <= sums) & (sums <= expected.high)), name
        worst = sums[np.argmax(abs(sums - expected.value))]
        expected = ulpine.oracle("row_mean", x[None])
        assert expected.low <= in_order(x / F32(n)) <= expected.high, name
        if not name.startswith(("wave", "two halves")):  # Those cancel, and so are blind.
            ulpine.assert_conforms(worst[None], "row_sum", x[None])


@pytest.mark.parametrize("n", [512, 16384])
def test_composite_ops_in_order_pass_on_patterned_data(n):
    ones, q = np.ones(n, F32), np.ones((1, 1, 1), F32)
    for name, values in patterns(n):
        x = values.astype(F32) / F32(1000 if name in ("ramp", "one outlier") else 1)
        weights = np.exp(x - x.max())
        ulpine.assert_conforms(weights / in_order(weights), "softmax", x)
        centred = x - in_order(x) / F32(n)
        z = centred / np.sqrt(in_order(centred * centred) / F32(n) + F32(1e-5))
        ulpine.assert_conforms(z + ones, "layer_norm", x, ones, ones, eps=1e-5)
        v = np.stack([x + 3, x[::-1] + 3], -1).reshape(n, 2, 1)
        y = in_order(weights[:, None, None] * v, 0) / in_order(weights)
        keys = np.repeat(x[:, None, None], 2, 1)
        ulpine.assert_conforms(y[None], "attention", q.repeat(2, 1), keys, v, scale=1)


def test_the_ranges_of_a_large_product_allow_for_its_patterned_lines():
    a, b = normal(40, 8192), normal(8192, 40, seed=1)
    a[7], b[:, 9] = 0.3, 0.7
    y = in_order(a[:, :, None] * b, 1)
    expected = ulpine.oracle("matmul", a, b)
    assert np.all((expected.low <= y) & (y <= expected.high))
    assert np.median(expected.high - expected.low) < 0.01
    ulpine.assert_conforms(y, "matmul", a, b)


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (np.s_[5], "all in y[5, :]: one row"),
        (np.s_[:, 60:], "all in y[:, 60:]: the tail of axis 1"),
        (np.s_[16:32, 8:16], "all in y[16:32, 8:16]: one tile"),
        (np.s_[:, 3::4], "all in y[:, 3::4]"),
    ],
)
def test_a_failure_says_where_its_elements_lie(part, words):
    a, b = normal(64, 32), normal(32, 64, seed=1)
    y = a @ b
    y[part] += 1
    assert f"{y[part].size} of 4096 elements are wrong, {words}" in failure(y, "matmul", a, b)


def test_a_failure_names_a_rival():
    a, b = normal(512, 96), normal(96, 96, seed=1)
    assert "it computes matmul_t" in failure(a @ b.T, "matmul", a, b)


def test_a_blind_comparison_raises_and_says_why():
    x, gain = normal(4, 4096).astype(bfloat16), np.ones(4096, bfloat16)
    with pytest.raises(ValueError, match=r"blind.*accumulator=bf16"):
        ulpine.assert_conforms(x * 0, "rms_norm", x, gain, eps=1e-6, profile="accumulator=bf16")


@pytest.mark.parametrize("dtype", [F32, np.float16, bfloat16])
def test_scores_may_be_masked_with_the_lowest_float(dtype):
    x = normal(4, 64).astype(dtype)
    x[:, 40:] = finfo(dtype).min
    y = softmax(x.astype(F32))
    ulpine.assert_conforms(y.astype(dtype), "softmax", x)
    failure((y * 1.1).astype(dtype), "softmax", x)


def rms_norm(x, gain, *, eps):
    wide = x.astype(F32)
    return gain * (wide / np.sqrt(np.mean(wide * wide, -1, keepdims=True) + eps)).astype(x.dtype)


def truncating(x, gain, *, eps):
    y = rms_norm(x.astype(F32), gain.astype(F32), eps=eps)
    return (y.view("u4") >> 16).astype("u2").view(bfloat16)


def narrow_sum(x, gain, *, eps):
    total = np.cumsum(x * x, -1, dtype=x.dtype)[..., -1:].astype(F32)
    return (x * gain / np.sqrt(total / x.shape[-1] + eps)).astype(x.dtype)


def narrow_squares(x, gain, *, eps):
    mean = np.mean((x * x).astype(F32), -1, keepdims=True)
    return (x.astype(F32) / np.sqrt(mean + eps) * gain).astype(x.dtype)


def test_eager_admits_roundings_between_steps_and_says_so():
    x, gain = normal(16, 1024).astype(bfloat16), normal(1024, seed=1).astype(bfloat16)
    once = rms_norm(x.astype(F32), gain.astype(F32), eps=1e-6).astype(bfloat16)
    twice = rms_norm(x, gain, eps=1e-6)
    assert ulpine.assert_conforms(once, "rms_norm", x, gain, eps=1e-6).rounds_once
    assert not ulpine.assert_conforms(twice, "rms_norm", x, gain, eps=1e-6).rounds_once
    assert "between steps" in failure(twice, "rms_norm", x, gain, eps=1e-6, profile="ieee")
    for wrong in (truncating, narrow_sum):
        failure(wrong(x, gain, eps=1e-6), "rms_norm", x, gain, eps=1e-6)


@pytest.mark.parametrize("factor", [1 - 2**-15, 1.001, 1.002, 1.003, 1.0038])
def test_rounding_to_nearest_is_not_taken_for_truncation(factor):
    x, s = normal(8192).astype(bfloat16), float(F32(factor))
    ulpine.assert_conforms((x.astype(F32) * F32(s)).astype(bfloat16), "scale", x, s=s)


@pytest.mark.parametrize(
    ("kernel", "type", "verdict"),
    [
        (rms_norm, "bf16", "pass"),
        (rms_norm, "f16", "pass"),
        (truncating, "bf16", "fail"),
        (narrow_sum, "bf16", "fail"),
        (narrow_squares, "f16", "fail"),
    ],
)
def test_what_check_admits_under_eager(kernel, type, verdict):
    report = ulpine.check(kernel, "rms_norm", type=type, effort="quick")
    assert report.verdict == verdict, report
    assert verdict == "fail" or report.results[0].rounds_once is False


def test_under_ieee_a_rounding_between_steps_is_named():
    (result,) = ulpine.check(
        rms_norm, "rms_norm", type="bf16", effort="quick", profile="ieee"
    ).results
    assert (result.cause_kind, result.weakest_profile) == (
        "narrow-inputs",
        "ieee,intermediates=bf16",
    )
