"""OpenCL C as a way in: a mistake in the set-up is never blamed on the kernel."""

import pytest

KERNEL = """\
#include "twice.h"
typedef struct { uint n; float s; } Pair;
kernel void scale(global const float* x, global float* y, uint n, float s) {
  const size_t i = get_global_id(0);
  if (i < n) y[i] = x[i] * s * HALF * TWICE;
}
kernel void packed(global const float* x, global float* y, Pair pair, constant uint* one,
                   global float* absent, local float* own, float2 parts) {
  const size_t i = get_global_id(0);
  own[get_local_id(0)] = parts.y - parts.x;
  if (i < pair.n && !absent) y[i] = x[i] * pair.s * *one * own[get_local_id(0)];
}
kernel void doubles(global const double* x, global float* y, uint n, float s) {}
kernel void halves(global const ushort* x, global ushort* y, uint n, float s) {}
__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void fixed(global const float* x, global float* y, uint n, float s) {}
"""
KEYS = {
    "op": '"scale"',
    "source": '"my kernels/scale.cl"',
    "entry": '"scale"',
    "args": '["x", "y", "u32 n", "f32 s"]',
    "groups": '["ceil(n / 16)"]',
    "local": '["16"]',
    "defines": '{ HALF = "(1.0f / 2)" }',
}


@pytest.fixture
def check(ulpine, tmp_path):
    """Judges KERNEL, with keys of its manifest changed, or left out if None."""

    def run(source=KERNEL, target="scale.toml", env=None, **changes):
        folder = tmp_path / "my kernels"
        folder.mkdir()
        (folder / "scale.cl").write_text(source, encoding="utf-8")
        (folder / "twice.h").write_text("#define TWICE 2\n")
        lines = [f"{key} = {value}\n" for key, value in (KEYS | changes).items() if value]
        (tmp_path / "scale.toml").write_text("".join(lines))
        return ulpine("check", "--quick", target, env=env)

    return run


def test_a_file_with_crlf_and_a_byte_order_mark_passes(check):
    result = check("\ufeff" + KERNEL.replace("\n", "\r\n"), local='["n % 2 == 0 ? 16 : 32"]')
    assert result.returncode == 0, result.stdout + result.stderr
    assert "profile opencl" in result.stdout


def test_an_embedded_device_has_its_own_profile(check, faulty_opencl):
    result = check(env=faulty_opencl("embedded"))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "profile opencl_embedded" in result.stdout


def test_every_kind_of_argument_arrives(check):
    args = '["x", "y", ["u32 n", "f32 s"], ["u32 1"], "null", "local 64", ["f32 2", "f32 3"]]'
    result = check(entry='"packed"', args=args)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("changes", "line", "message"),
    [
        ({"entry": '"scael"'}, 3, "the nearest is 'scale'"),
        ({"args": '["x", "y", "u32 n"]'}, 4, "gives 3 arguments, but the kernel takes 4"),
        ({"args": '["x", "y", "f32 s", "u32 n"]'}, 4, "`uint n`, takes u32, not f32"),
        ({"args": '["x", "y", "u64 n", "f32 s"]'}, 4, "takes u32, not u64"),
        ({"args": '["x", "u32 n", "y", "f32 s"]'}, 4, "`global float* y`, takes an operand"),
        ({"args": '["x", "y", "local 4", "f32 s"]'}, 4, "`uint n`, takes a value"),
        ({"args": '["y", "x", "u32 n", "f32 s"]'}, 4, "'y' is an output of scale"),
        ({"entry": '"doubles"'}, 4, "holds f64, but 'x' is f32"),
        ({"entry": '"halves"'}, 4, "holds u16, but 'x' is f32"),
        ({"entry": '"fixed"'}, 6, "reqd_work_group_size(8, 1, 1)"),
        ({"local": None}, 1, "`local` is missing"),
        ({"groups": None}, 1, "`groups` is missing"),
        ({"local": '["subgroup_size"]'}, 6, "Vulkan shaders only"),
        ({"flags": '["--no-such-flag"]'}, 8, "--no-such-flag"),
    ],
)
def test_a_mapping_mistake_names_its_line(check, changes, line, message):
    result = check(**changes)
    assert result.returncode == 2, result.stdout
    assert f"scale.toml:{line}: " in result.stderr
    assert message in result.stderr


def test_a_compile_error_names_the_line_of_the_source(check):
    result = check(KERNEL.replace("x[i] * s *", "x[i] * z *"))
    assert result.returncode == 2
    assert "my kernels/scale.cl:5:" in result.stderr


def test_an_unknown_device_lists_the_known(check):
    result = check(target="scale.toml:99")
    assert result.returncode == 2
    assert "no device '99'; it has:\n  0  " in result.stderr


def test_without_a_driver_nothing_is_run(check, tmp_path):
    (tmp_path / "vendors").mkdir()
    result = check(env={"OCL_ICD_VENDORS": str(tmp_path / "vendors")})
    assert result.returncode == 3
    assert "pocl-opencl-icd" in result.stdout


def test_without_a_loader_nothing_is_run(check, tmp_path):
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    result = check(env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert result.returncode == 3
    assert "cannot load OpenCL" in result.stdout
    assert "ocl-icd-libopencl1" in result.stdout
