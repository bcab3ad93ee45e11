"""Whatever the user wrote has its effect, or gets a word."""

import json
import platform

import pytest

ADD = 'op = "add"\nsource = "add.c"\n'
MUL = "void mul_f32(const float* a, const float* b, float* y, size_t n) { while (n--) y[n] = 0; }"


@pytest.fixture
def check(ulpine, add_kernel, tmp_path):
    def run(manifest, *flags):
        (tmp_path / "m.toml").write_text(manifest)
        return ulpine("check", "m.toml", "--quick", *flags)

    add_kernel()
    add_kernel("both.c", head=MUL)
    return run


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        (f'op = "mul"\nsource = "both.c"\n[[kernel]]\n{ADD}', "m.toml:1: this `op` has no effect"),
        ('op = "mul"\nsource = "both.c"\n[[kernel]]\nop = "add"', "this `op` has no effect"),
        (f'{ADD}[[kernel]]\ntype = "f16"', "add in f32 is not judged"),
        (f'{ADD}[[pass]]\nsource = "both.c"', "m.toml:2: this `source` has no effect"),
        (f'{ADD}entry = "first"\n[[pass]]\nentry = "add_f32"', "this `entry` has no effect"),
        (
            f"{ADD}[defines]\nTILE = 8\n\nmax_ulp = 0.1",
            "m.toml:6: `max_ulp` stands below [defines]",
        ),
        (f"{ADD}[scratch]\ntmp = 8\nalignment = 16", "`alignment` stands below [scratch]"),
        (f'{ADD}[defines]\nrequires = "n > 4"', "`requires` stands below [defines]"),
    ],
)
def test_a_manifest_that_would_lose_something_is_refused(check, manifest, complaint):
    done = check(manifest)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    "manifest",
    [
        f"{ADD}defines = {{ type = 1 }}",
        f"{ADD}[defines]\nTYPE = 1",
        'source = "add.c"\n[[kernel]]\nop = "add"',
        f"{ADD}[[pass]]\n[[pass]]\nsource = 'both.c'",
    ],
)
def test_one_that_is_plain_is_not(check, manifest):
    done = check(manifest)
    assert (done.returncode, "ulpine:" in done.stderr) == (0, False), done.stderr


def test_a_key_without_effect_is_mentioned_once(check, shell):
    assert check(f"max_ulp = 0.1\n[[kernel]]\n{ADD}max_ulp = 1").stderr.count("`max_ulp`") == 1
    assert shell("cc -shared -fPIC add.c -o add.so").returncode == 0
    done = check('op = "add"\nsource = "add.so"\ndefines = { N = 1 }')
    assert done.stderr.count("`defines` does nothing") == 1


def test_functions_that_look_like_kernels_are_named(ulpine, add_kernel):
    strays = [
        "mul_F32",
        "exp_fp32",
        "softmax",
        "tanhF16",
        "gelu_float",
        "silu_f23x_f32",
        "scale_f3",
    ]
    helpers = ["add", "dot", "explain"]
    head = "".join(f"void {name}(void) {{}}\n" for name in strays + helpers)
    said = ulpine("check", add_kernel(head=head), "--quick").stderr
    assert [name for name in strays + helpers if f"kernel '{name}'" in said] == strays


@pytest.mark.unsanitized
def test_in_python_too(python_ulpine, tmp_path):
    names = ["add", "mul_F32", "helper"]
    (tmp_path / "k.py").write_text("".join(f"def {name}(a, b): return a + b\n" for name in names))
    said = python_ulpine("check", "k.py", "--quick").stderr
    assert [name for name in names if f"kernel '{name}'" in said] == ["mul_F32"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("directive", ["#pragma omp parallel", '_Pragma("omp parallel")'])
@pytest.mark.parametrize(("flags", "status"), [("", 1), ('["-O1"]', 1), ('["-fno-openmp"]', 0)])
def test_openmp_is_compiled(ulpine, add_kernel, tmp_path, directive, flags, status):
    (tmp_path / "team.h").write_text(
        f"static int team(void) {{ int size = 0;\n{directive}\n"
        "__atomic_add_fetch(&size, 1, __ATOMIC_SEQ_CST); return size; }"
    )
    add_kernel(head='#include "team.h"', then="y[0] *= team();")
    (tmp_path / "m.toml").write_text(ADD + (flags and f"flags = {flags}"))
    done = ulpine("check", "m.toml", "--quick", "--fail-fast", env={"OMP_NUM_THREADS": "2"})
    assert done.returncode == status, done.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="MXCSR is x86-64's")
@pytest.mark.parametrize(
    ("bits", "complaint"),
    [(0x6000, "rounding mode"), (0x8000, "subnormals"), (0x40, "subnormals"), (0x100, "traps")],
)
def test_a_changed_mxcsr_fails(ulpine, add_kernel, bits, complaint):
    add_kernel(head="#include <xmmintrin.h>", then=f"_mm_setcsr(_mm_getcsr() ^ {bits});")
    done = ulpine("check", "add.c", "--quick", "--fail-fast")
    assert (done.returncode, complaint in done.stdout) == (1, True)


@pytest.mark.parametrize("name", ["A.CC", "A.CXX", "A.CPP", "A.C"])
def test_an_extension_may_be_in_capitals(ulpine, add_kernel, name):
    assert ulpine("check", add_kernel(name), "--quick").returncode == 0


@pytest.mark.parametrize("signal", ["SIGKILL", "SIGTERM"])
def test_a_worker_that_is_stopped_from_outside_blames_no_kernel(
    ulpine, add_kernel, tmp_path, signal
):
    add_kernel(head="#include <signal.h>", then=f"if (n > 20) kill(getpid(), {signal});")
    assert ulpine("check", "add.c", "--quick", "--json=r.json").returncode == 3
    assert "from outside" in json.loads((tmp_path / "r.json").read_text())["results"][0]["reason"]
