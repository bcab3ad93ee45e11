"""Answers are judged as what they are: to their own inputs, under their own profile."""

import pytest

MATMUL = """#include <stddef.h>
static float narrow(float x) { return %s; }
void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m * n; ++i) {
    y[i] = 0;
    for (size_t p = 0; p < k; ++p) y[i] += narrow(a[i / n * k + p]) * narrow(b[p * n + i %% n]);
  }
}
"""
NARROW = {
    "tf32": "({ union { float f; unsigned u; } bits = {x}; bits.u &= ~0x1fffu; bits.f; })",
    "f16": "(_Float16)x",
}


@pytest.fixture
def answered(ulpine, tmp_path):
    """Answers a suite with a product that narrows its factors to `format`, and says so."""

    def run(format, *flags):
        (tmp_path / "k.c").write_text(MATMUL % NARROW[format])
        profile = f'profile = {{ multiplicands = "{format}" }}'
        (tmp_path / "m.toml").write_text(f'op = "matmul"\nsource = "k.c"\n{profile}')
        assert ulpine("golden", "write", "s", "--op=matmul", "--quick", *flags).returncode == 0
        assert ulpine("golden", "run", "s", "m.toml", "--out=a").returncode == 0

    return run


def test_a_declared_profile_is_remembered_and_can_be_overruled(ulpine, answered):
    answered("tf32")
    done = ulpine("golden", "judge", "s", "a")
    assert (done.returncode, "multiplicands=tf32" in done.stdout) == (0, True)
    assert ulpine("golden", "judge", "s", "a", "--profile=ieee").returncode == 1


@pytest.mark.parametrize(("flags", "status"), [([], 3), (["--profile=multiplicands=f16"], 0)])
def test_inputs_beyond_a_declared_format_fail_no_kernel(ulpine, answered, flags, status):
    answered("f16", *flags)
    done = ulpine("golden", "judge", "s", "a")
    assert (done.returncode, "out of the range" in done.stdout) == (status, status == 3)


@pytest.mark.parametrize("by_board", [False, True])
def test_answers_to_another_suite_are_a_mix_up(ulpine, shell, by_board):
    assert ulpine("golden", "write", "s", "--op=add", "--quick").returncode == 0
    other = ["--op=add", "--quick", "--profile=multiplicands=f16"]  # The shapes are the same.
    assert ulpine("golden", "write", "t", *other).returncode == 0
    answer = "ulpine-runner s/inputs a" if by_board else "ulpine golden run s cpu --out a"
    assert shell(answer).returncode == 0
    assert ulpine("golden", "judge", "s", "a").returncode == 0
    done = ulpine("golden", "judge", "t", "a")
    assert (done.returncode, "of another suite" in done.stderr) == (2, True)


def test_an_oversized_answer_is_refused_unread(capped, tmp_path):
    (tmp_path / "a").mkdir()
    with open(tmp_path / "a/add-f32-000.safetensors", "wb") as answer:
        answer.truncate(2**32)
    done = capped("certify", "--answers=a", "--op=add", "--quick", "--out=c")
    assert (done.returncode, "add-f32-000.safetensors is too large" in done.stderr) == (2, True)


def test_a_models_suite_that_lacks_whole_ops_is_incomplete(ulpine, root):
    suite = root / "golden/formats/suite-1-model"
    assert ulpine("golden", "run", suite, "cpu", "--out=a").returncode == 0
    done = ulpine("golden", "judge", suite, "a")
    assert (done.returncode, "NOT RUN  matmul_t" in done.stdout) == (3, True)
