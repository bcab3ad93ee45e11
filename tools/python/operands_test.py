"""NumPy functions and arrays with a type for each operand, with ties, and as views."""

import json

import gguf
import ml_dtypes
import numpy as np
import pytest
import ulpine

BLOCKS = ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q2_K", "q3_K", "q4_K", "q5_K", "q6_K"]
BLOCKS += ["iq4_nl", "mxfp4", "nvfp4"]
QUANTISED = """\
import gguf
import numpy as np

def product(a, b):
    weights = gguf.dequantize(np.ascontiguousarray(b), gguf.GGMLQuantizationType.Q4_K)
    return (a.astype(np.float64) @ weights.T).astype(np.float32)

def one_bit_of_a_scale(a, b):
    b = b.copy()
    b[:, 7::144] &= 0x7F
    return product(a, b)
"""


def check(function, op, **settings):
    return ulpine.check(function, op, effort="quick", **settings)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def decoded(blocks, type):
    with np.errstate(all="ignore"):
        return gguf.dequantize(
            np.ascontiguousarray(blocks), gguf.GGMLQuantizationType[type.upper()]
        )


@pytest.fixture
def copy(tmp_path):
    path = tmp_path / "copy.toml"
    path.write_text('op = "copy"\nsignature = "x[r,n], y[r,n]; r, n"\nformula = "y[i,j] = x[i,j]"')
    return str(path)


@pytest.mark.parametrize("type", BLOCKS)
def test_blocks_decode_as_gguf_s_do(copy, type):
    size = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[type.upper()]][1]
    blocks = np.random.default_rng(1).integers(256, size=(400, 2 * size), dtype=np.uint8)
    blocks = blocks[np.isfinite(decoded(blocks, type)).all(1)]
    ours = ulpine.oracle(copy, blocks, types={"x": type}).value
    assert len(blocks) > 200 and np.array_equal(np.float32(ours), decoded(blocks, type))


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, np.int8])
def test_every_byte_decodes_as_ml_dtypes_has_it(copy, dtype):
    values = np.arange(256, dtype=np.uint8).view(dtype)
    finite = np.isfinite(values.astype(np.float64))
    assert np.array_equal(ulpine.oracle(copy, values[finite]).value, np.float64(values[finite]))
    for value in values[np.isnan(values.astype(np.float64))]:
        with pytest.raises(ValueError, match="outside the domain"):
            ulpine.oracle(copy, np.array([value]))


def test_arrays_are_judged_in_their_own_dtypes():
    a, b = normal(2, 5, 64), normal(64, 3).astype(np.float16)
    ulpine.assert_conforms(a @ b, "matmul", a, b)
    with pytest.raises(AssertionError, match="gate: bound"):
        ulpine.assert_conforms(a.astype(np.float16).astype(np.float32) @ b, "matmul", a, b)
    a, b = (x.astype(ml_dtypes.float8_e4m3fn) for x in (a, b))
    ulpine.assert_conforms((np.float32(a) @ np.float32(b)).astype(np.float16), "matmul", a, b)


def test_a_narrower_output_has_to_be_named():
    x = normal(64)
    y = np.tanh(x).astype(np.float16)
    with pytest.raises(AssertionError, match="y is float16, and should be float32"):
        ulpine.assert_conforms(y, "tanh", x)
    ulpine.assert_conforms(y, "tanh", x, types={"y": np.float16})


def test_blocks_are_given_as_their_bytes():
    a, b = normal(2, 3, 64), gguf.quantize(normal(2, 5, 64), gguf.GGMLQuantizationType.Q4_0)
    y, types = a @ decoded(b, "q4_0").mT, {"b": "Q4_0"}
    ulpine.assert_conforms(y, "matmul_t", a, b, types=types)
    b[1, 4, -1] ^= 1
    with pytest.raises(AssertionError, match=r"y\[1,\d,4\]"):
        ulpine.assert_conforms(y, "matmul_t", a, b, types=types)
    with pytest.raises(ValueError, match="a row of b has 35 bytes, and a block of q4_0 18"):
        ulpine.oracle("matmul_t", a, b[..., 1:], types=types)


def test_a_quantised_output_is_its_bytes(copy):
    x, types = normal(3, 64), {"y": "q8_0"}
    y = gguf.quantize(x, gguf.GGMLQuantizationType.Q8_0)
    ulpine.assert_conforms(y, copy, x, types=types)
    y[2, 5] ^= 8
    with pytest.raises(AssertionError, match=r"y\[2,3\]"):
        ulpine.assert_conforms(y, copy, x, types=types)


def test_a_quantised_kernel_in_a_worker_and_its_replay(python_ulpine, tmp_path):
    (tmp_path / "k.py").write_text(QUANTISED)
    flags = ["--op", "matmul_t", "--types", "b:q4_K", "--quick", "--fail-fast", "--brief"]
    flags += ["--requires", "m * n * k <= 20000"]
    answer = json.loads(python_ulpine("check", "k.py:one_bit_of_a_scale", *flags).stdout)
    assert answer["verdict"] == "fail" and answer["gate"] != "behaviour", answer
    assert python_ulpine("replay", answer["replay"]).returncode == 1
    assert python_ulpine("replay", answer["replay"], "k.py:product,op=matmul_t").returncode == 0
    done = python_ulpine("check", "k.py:product", *flags)
    assert done.returncode == 0, done.stdout


def test_a_function_gets_each_operand_in_its_type():
    seen = set()

    def mul(a, b):
        seen.add((a.dtype.name, b.dtype.name))
        return (a.astype(np.float32) * b).astype(np.float16)

    check(mul, "mul", types={"a": "e4m3", "b": np.int8, "y": "f16"}).assert_passed()
    assert seen == {("float8_e4m3fn", "int8")}

    def embed(tokens, wte, wpe):
        assert tokens.dtype == np.int32
        return wte[tokens] + wpe

    check(embed, "embed", types={"tokens": "int32"}).assert_passed()


def test_ties_are_as_declared():
    def last(x):
        return len(x) - 1 - np.argmax(x[::-1])

    assert not check(last, "argmax") and not check(np.argmax, "argmax", ties="last")
    assert check(last, "argmax", ties="last") and check(last, "argmax", ties="any")
    ulpine.assert_conforms(2, "argmax", np.float32([1, 0, 1]), ties="last")


def as_if_dense(x):
    return np.lib.stride_tricks.as_strided(x, x.shape, (x.itemsize,))


def test_a_wrong_answer_on_a_view_fails_unless_callers_pass_none():
    def add(a, b):
        return (as_if_dense(a) if a.strides[0] else a) + b

    (result,) = check(add, "add").results
    assert result.cause_kind == "strides" and "a with strides [2]" in result.case
    report = check(add, "add", layouts="dense")
    assert report.passed and "dense tensors" in str(report)


def test_a_function_that_refuses_a_view_gets_a_note():
    def add(a, b):
        assert a.flags.c_contiguous
        return a + b

    report = check(add, "add")
    assert report.passed and "refuses them; the first is a " in str(report)
    assert not check(lambda a, b: (a + b)[: len(a) if a.flags.c_contiguous else 1], "add")


def test_what_is_overwritten_is_a_view_too():
    strides = set()

    def add(a, b):
        strides.add(a.strides[0])
        a += b

    def careless(x, y):
        as_if_dense(y)[...] = x + y

    check(add, "add", in_place="a").assert_passed()
    assert 8 in strides and 0 not in strides
    assert check(careless, "accum", layouts="dense") and not check(careless, "accum")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"types": {"c": "f16"}}, "unknown"),
        ({"types": {"a": "q4_L"}}, "the nearest is"),
        ({"types": "q4_K"}, "should be a dict"),
        ({"ties": "last"}, "no argmax"),
        ({"layouts": "packed"}, "unknown choice of layouts"),
        ({"layouts": ["dense"]}, "unknown choice of layouts"),
    ],
)
def test_bad_terms_are_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        check(np.add, "add", **settings)
