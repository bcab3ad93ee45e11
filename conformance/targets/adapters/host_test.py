"""Host code as a target: the default convention, manifests and plug-ins."""

import json
import subprocess

import pytest

SOURCE = """
#include <stddef.h>
void scaled(float* out, const float* in, const void* unused, int count, double factor) {
  for (int i = 0; i < count && !unused; i++) out[i] = in[i] * (float)factor;
}
void by_fours(float* x, const struct { unsigned quads; float s; }* p) {
  for (unsigned i = 0; i < 4 * p->quads; i++) x[i] *= p->s;
}
void copy(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; i++) y[i] = x[i];
}
"""
SCALE = """void scale_f32(const float* x, float* y, unsigned long n, float s) {
  %s;
  while (n--) y[n] = x[n] * s;
}"""
MANIFEST = """op = "scale"
source = "kernel.c"
entry = "scaled"
args = ["y", "x", "null", "i32 n", "f64 s"]
"""
BY_FOURS = """op = "scale"
source = "kernel.c"
entry = "by_fours"
args = ["x", ["u32 n / 4", "f32 s"]]
in_place = { y = "x" }
"""
CPP = """#include <cstddef>
void mul_f32(const float* a, const float* b, float* y, std::size_t n) {
  for (std::size_t i = 0; i < n; i++) y[i] = a[i] * b[i];
}
void ad_f32() {}
"""


@pytest.fixture
def check(ulpine, tmp_path):
    folder = tmp_path / "my kernels é"
    folder.mkdir()
    (folder / "kernel.c").write_text(SOURCE)

    def run(manifest, *flags):
        (folder / "k.toml").write_bytes(manifest.encode())
        return ulpine("check", folder / "k.toml", "--quick", *flags)

    return run


def test_a_manifest_maps_operands_onto_any_signature(check):
    assert check(MANIFEST).returncode == 0
    assert check(MANIFEST.replace("f64 s", "f64 -s")).returncode == 1


def test_a_manifest_saved_on_windows_means_the_same(check):
    text = "\ufeff" + (MANIFEST + 'type = "Float32"\n').replace("\n", "\r\n")
    assert check(text.replace("kernel.c", ".\\\\kernel.c")).returncode == 0


def test_an_extension_may_be_in_capitals(ulpine, tmp_path):
    (tmp_path / "kernel.c").write_text(SOURCE)
    (tmp_path / "K.TOML").write_text(MANIFEST)
    assert ulpine("check", "K.TOML", "--quick").returncode == 0


def test_restrictions_are_kept_and_printed(check):
    done = check(BY_FOURS + 'requires = ["n % 4 == 0"]\nalignment = 16\n')
    assert done.returncode == 0
    assert all(text in done.stdout for text in ["n % 4 == 0", "16 bytes", "y overwrites x"])


def test_a_restriction_that_excludes_everything_is_no_pass(check):
    done = check(MANIFEST + 'requires = ["n < 0"]')
    assert (done.returncode, "meets what it requires" in done.stdout) == (3, True)


@pytest.mark.parametrize("condition", ["n == 4096 || n == 5120", "n <= 5120", "n < 5121"])
def test_a_size_that_a_restriction_names_is_tried(ulpine, tmp_path, condition):
    (tmp_path / "k.c").write_text(SCALE % "if (n == 5120) return")
    (tmp_path / "k.toml").write_text(f'op = "scale"\nsource = "k.c"\nrequires = ["{condition}"]')
    done = ulpine("check", "k.toml", "--quick")
    assert (done.returncode, "n=5120" in done.stdout) == (1, True)


def test_a_signature_is_suspected_only_if_nearly_every_case_fails(ulpine, tmp_path):
    def suspected(source):
        (tmp_path / "k.c").write_text(source)
        done = ulpine("check", "k.c", "--quick")
        assert done.returncode == 1
        return "ulpine explain scale" in done.stdout

    assert suspected(SCALE.replace("float* y, unsigned long n", "unsigned long n, float* y") % "")
    assert not suspected(SCALE % "if (n > 4000) __builtin_trap()")


def test_comparisons_that_are_kept_apart_are_no_chain(check):
    condition = "1 <= n && (n < 9) == (n != 9) || (n > 20 ? n < 30 : max(n < 2, n > 3) == 1)"
    assert check(MANIFEST + f'requires = ["{condition}"]').returncode == 0


def test_a_claim_is_held_to(check):
    assert check(MANIFEST + "max_ulp = 0.5\nrepeatable = true").returncode == 0
    assert "claims 0.25" in check(MANIFEST + "max_ulp = 0.25").stdout


def test_passes_share_scratch_and_kernels_share_a_file(check, tmp_path):
    manifest = """source = "kernel.c"
[[kernel]]
op = "scale"
scratch = { t = "4 * n" }
[[kernel.pass]]
entry = "copy"
args = ["x", "t", "size_t n"]
[[kernel.pass]]
entry = "scaled"
args = ["y", "t", "null", "i32 n", "f64 s"]
[[kernel]]
op = "tanh"
entry = "copy"
"""
    check(manifest, "--json", "r.json")
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert {r["op"]: r["verdict"] for r in results} == {"scale": "pass", "tanh": "fail"}


@pytest.mark.parametrize(
    ("manifest", "line", "message"),
    [
        (MANIFEST.replace('"scale"', '"scal"'), 1, "nearest is 'scale'"),
        (MANIFEST.replace("entry", "entyr"), 3, "nearest is 'entry'"),
        (MANIFEST.replace("scaled", "scaler"), 3, "nearest is 'scaled'"),
        (MANIFEST.replace("kernel.c", "kernal.c"), 2, "kernal.c does not exist"),
        (MANIFEST.replace('"x"', '"xx"'), 4, "nearest is 'x'"),
        (MANIFEST.replace('"x"', '"y"'), 4, "never passes the operand 'x'"),
        (MANIFEST.replace("i32 n", "i32 m"), 4, "unknown name 'm'"),
        (MANIFEST.replace("i32 n", "int32 n"), 4, "nearest is 'i32'"),
        (MANIFEST.replace("i32 n", "n"), 4, "needs a type"),
        (MANIFEST + 'requires = ["n = 4"]', 5, "=="),
        (MANIFEST + 'requires = ["1 <= n <= 128"]', 5, "a <= x && x <= b"),
        (MANIFEST + 'groups = ["n"]', 5, "does not apply"),
        (MANIFEST + 'profile = { multiplicand = "tf32" }', 5, "nearest is 'multiplicands'"),
        (MANIFEST + "alignment = 12", 5, "power of two"),
        (MANIFEST + "max_ulp = ", 5, ""),
        (BY_FOURS, 4, "not whole"),
    ],
)
def test_a_mistake_in_a_manifest_is_a_set_up_error(check, manifest, line, message):
    done = check(manifest)
    assert done.returncode == 2
    assert f"k.toml:{line}:" in done.stderr
    assert message in done.stderr


def test_a_compile_error_names_the_file_and_line(ulpine, tmp_path):
    (tmp_path / "bad.c").write_text("\nvoid add_f32(void) { nonsense }\n")
    done = ulpine("check", "bad.c")
    assert (done.returncode, "bad.c:2" in done.stderr) == (2, True)


def test_a_source_in_utf_16_is_refused_by_name(ulpine, tmp_path):
    (tmp_path / "k.cpp").write_text(CPP, encoding="utf-16")
    done = ulpine("check", "k.cpp")
    assert (done.returncode, "k.cpp is saved as UTF-16" in done.stderr) == (2, True)


def test_cpp_and_shared_libraries_follow_the_convention(ulpine, tmp_path):
    (tmp_path / "k.cpp").write_text(CPP)
    subprocess.run(["c++", "-shared", "-fPIC", "k.cpp", "-o", "k.so"], cwd=tmp_path, check=True)
    done = ulpine("check", "k.cpp", "k.so", "--quick")
    assert (done.returncode, "2 passed" in done.stdout) == (0, True)
    assert "nearest is 'add_f32'" in done.stderr
    assert ulpine("check", "k.so", "--op", "mul,add", "--quick").returncode == 3
    (tmp_path / "cut.so").write_bytes((tmp_path / "k.so").read_bytes()[:3000])
    assert "truncated" in ulpine("check", "cut.so").stderr


def test_a_file_with_no_kernel_is_no_pass(ulpine, tmp_path):
    (tmp_path / "k.c").write_text("void softmax(void) {}")
    done = ulpine("check", "k.c")
    assert (done.returncode, "softmax_f32" in done.stderr) == (2, True)


def test_a_library_that_has_no_device_is_not_run(ulpine, tmp_path):
    source = 'const char* ulpine_unavailable(void) { return "no board"; }\nvoid add_f32(void) {}'
    (tmp_path / "k.c").write_text(source)
    done = ulpine("check", "k.c")
    assert (done.returncode, "no board" in done.stdout) == (3, True)
