"""ulpine.check on NumPy functions."""

import json
import os
import signal
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import ulpine
from ulpine import _check, _frameworks


def check(function, op, **settings):
    return ulpine.check(function, op, effort="quick", **settings)


def failure(function, op, **settings):
    report = check(function, op, **settings)
    assert report.verdict == "fail" and not report.passed and not report
    (result,) = report.results
    return result


def softmax(x):
    weights = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True).astype(np.float64))
    return (weights / weights.sum(-1, keepdims=True)).astype(np.float32).astype(x.dtype)


def tf32(x):
    return (x.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


def test_a_right_function_passes_in_each_type():
    seen = set()

    def watched(x):
        seen.add(x.dtype)
        return softmax(x)

    report = check(watched, "softmax", type=["f32", np.float16, "bfloat16"])
    report.assert_passed()
    assert [result.type for result in report.results] == ["f32", "f16", "bf16"]
    assert all(result.cases > 50 and 0 < result.max_ulp < 1 for result in report.results)
    assert seen == {np.dtype(t) for t in (np.float32, np.float16, ml_dtypes.bfloat16)}
    assert json.loads(report.to_json())["verdict"] == "pass"


def test_scalars_and_hidden_sizes_come_by_keyword():
    def top_k(x, *, k):
        return np.concatenate([np.sort(x)[::-1], np.full(k, -np.inf, x.dtype)])[:k]

    assert check(top_k, "top_k")
    assert check(lambda x, *, s: x * np.float32(s), "scale")


def test_integers_are_int64_and_any_integer_may_come_back():
    def embed(tokens, wte, wpe):
        assert tokens.dtype == np.int64
        return wte[tokens] + wpe

    assert check(embed, "embed")
    assert check(np.argmax, "argmax")
    assert check(lambda x: int(np.argmax(x)), "argmax")
    assert "out of range" in failure(lambda x: np.argmax(x) + 2**32, "argmax").detail


def test_a_result_need_not_be_dense():
    assert check(lambda a, b: (a + b)[::-1].copy()[::-1], "add")
    assert check(lambda x, bias: np.asfortranarray(x + bias), "add_bias")


def test_an_updated_operand_is_returned_or_changed_in_place():
    def in_place(x, y):
        y += x

    assert check(in_place, "accum")
    assert check(lambda x, y: y + x, "accum")
    assert failure(lambda x, y: None, "accum").gate in ("bound", "exact")


def test_overwriting_an_input_fails_unless_it_is_declared():
    def add(a, b):
        return np.add(a, b, out=a)

    result = failure(add, "add")
    assert (result.cause_kind, result.element) == ("changes-input", "a[0]")
    assert "y overwrites a" in str(report := check(add, "add", in_place="a")) and report
    assert failure(add, "add", in_place="b").cause_kind == "changes-input"


def test_a_changed_index_is_seen():
    def embed(tokens, wte, wpe):
        y = wte[tokens] + wpe
        tokens[0] += 1
        return y

    assert failure(embed, "embed").element == "tokens[0]"


def test_declared_limits_are_kept_and_reported():
    def add(a, b):
        assert len(a) % 4 == 0 and a.ctypes.data % 16 == 0
        return a + b

    assert not check(add, "add", requires="n % 4 == 0")
    report = check(add, "add", requires="n % 4 == 0", alignment=16)
    assert report and "n % 4 == 0" in str(report)


def test_a_limit_that_leaves_no_case_is_not_a_pass():
    assert check(np.add, "add", requires="n < 0").verdict == "incomplete"


def test_zeros_and_cached_results_fail():
    cache = {}
    assert failure(np.zeros_like, "softmax")
    assert failure(lambda x: cache.setdefault(x.shape, softmax(x)), "softmax")
    assert failure(lambda x: cache.setdefault((x.ctypes.data, x.shape), softmax(x)), "softmax")


def test_tf32_passes_only_when_it_is_admitted():
    def matmul(a, b):
        return (tf32(a).astype(np.float64) @ tf32(b)).astype(np.float32)

    result = failure(matmul, "matmul")
    assert result.cause_kind == "narrow-inputs" and "tf32" in result.cause
    assert check(matmul, "matmul", profile=result.weakest_profile)


def picky(x):
    if x.shape[1] > 100:
        raise ValueError("too\nwide")
    return softmax(x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (picky, "raised ValueError: too wide (check_test.py:"),
        (lambda x: sys.exit(0), "raised SystemExit"),
        (lambda x, dim: x, "it is called as softmax(x[rows,cols]) -> y[rows,cols]"),
        (lambda x: softmax(x).ravel(), "y has shape (1,), and should have (1, 1)"),
        (lambda x: softmax(x).astype(np.float64), "y is float64, and should be float32"),
        (lambda x: None, "y is None, and should be an array"),
        (lambda x: (x, x), "there should be 1 output, not 2"),
    ],
)
def test_a_function_that_misbehaves_gets_a_clear_message(function, message):
    result = failure(function, "softmax")
    assert result.gate == "behaviour" and message in result.detail


def test_the_shape_that_raises_is_shrunk():
    assert failure(picky, "softmax").case.startswith("rows=1 cols=101,")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"op": "sofmax"}, "the nearest is 'softmax'"),
        ({"type": "f64"}, "unknown type 'f64'"),
        ({"type": []}, "empty"),
        ({"framework": "jax"}, "unknown framework"),
        ({"device": "cuda"}, "needs the framework torch"),
        ({"effort": "slow"}, "unknown effort"),
        ({"seed": -1}, "seed takes"),
        ({"profile": "fast"}, "fast"),
        ({"requires": "colz < 4"}, "colz"),
        ({"alignment": 24}, "power of two"),
        ({"in_place": "z"}, "should name an input"),
    ],
)
def test_bad_arguments_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        ulpine.check(softmax, **{"op": "softmax"} | settings)


def test_ctrl_c_ends_a_check_at_once(request):
    # A background job inherits an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    calls = 0

    def interrupted(x):
        nonlocal calls
        calls += 1
        if calls == 5:
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait(60)
        return softmax(x)

    with pytest.raises(KeyboardInterrupt):
        ulpine.check(interrupted, "softmax", effort="thorough")
    assert calls == 5
    assert check(np.add, "add")


def test_arrays_that_a_function_keeps_outlive_the_check():
    kept = []
    assert check(lambda a, b: kept.append(a) or a + b, "add")
    assert all(a.copy().shape == a.shape for a in kept)


def test_pytest_shows_the_smallest_case_and_it_replays(python, python_ulpine, tmp_path):
    (tmp_path / "mine_test.py").write_text(
        "import ulpine\n"
        "def plus(a, b):\n"
        "    y = a + b\n"
        "    y[8:] = 0\n"
        "    return y\n"
        "def test_plus():\n"
        "    ulpine.check(plus, 'add', effort='quick', failures='saved').assert_passed()\n"
    )
    done = python("-m", "pytest", "-q", "mine_test.py")
    assert "AssertionError: add f32 fails at n=9, zeros except" in done.stdout
    assert "got 0, expected" in done.stdout and "_report.py" not in done.stdout
    replayed = python_ulpine("replay", "saved/add-1.safetensors")
    assert replayed.returncode == 1 and "y[8]" in replayed.stdout


def test_a_function_runs_with_its_device_current(monkeypatch):
    """Triton launches on the current device. This one is the CPU, under another name."""
    current = []

    @contextmanager
    def choose(device):
        current.append(device)
        yield
        current.pop()

    class Accelerator(_frameworks.NumPy):
        device = "cuda:1"
        torch = SimpleNamespace(get_device_module=lambda _: SimpleNamespace(device=choose))
        current = _frameworks.TorchAccelerator.current

    monkeypatch.setattr(_check, "open_framework", lambda *_: Accelerator())
    assert ulpine.check(lambda a, b: a + b if current == ["cuda:1"] else a, "add", effort="quick")
    assert not current


@pytest.mark.parametrize("error", [MemoryError, ModuleNotFoundError])
def test_what_the_machine_lacks_is_not_the_functions_fault(error):
    def add(a, b):
        raise error

    assert ulpine.check(add, "add", effort="quick").verdict == "incomplete"
