"""WGSL as a way in: a mistake in the set-up, or the driver's, is never blamed on the shader."""

import json
import sys
import venv

import pytest

SHADER = """\
/* A /* nested */ @group(0) @binding(7) var<storage> comment: array<f32>; */
alias Tensor = array<f32>;
const OUT = 1u;
struct Shape { n: u32, @align(8) factors: vec2f, }
@group(0) @binding(0) var<storage, read> x: Tensor;
@group(0) @binding(OUT) var<storage, read_write> y: Tensor;
@group(0) @binding(OUT + 1) var<uniform> shape: Shape;
@group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
@group(1) @binding(0) var<storage, read_write> far: array<u32>;
@id(4) override WIDTH: u32;
override ONE = 0.0;

fn scaled(i: u32) -> f32 { return x[i] * shape.factors.y * ONE; }

@compute @workgroup_size(WIDTH)
fn scale(@builtin(global_invocation_id) id: vec3u) {
  let far = id.x >= shape.n;
  if far { return; }
  y[id.x] = scaled(id.x);
}
@compute @workgroup_size(1) fn count() { atomicAdd(&counts[0], 1u); far[0] = 1u; }
"""
SHAPE = '["u32 n", "u32 0", "f32 0", "f32 s"]'
KEYS = {
    "op": '"scale"',
    "source": '"scale.wgsl"',
    "entry": '"scale"',
    "bindings": f'{{ 0 = "x", 1 = "y", 2 = {SHAPE} }}',
    "constants": '{ WIDTH = "u32 32", ONE = "f32 1" }',
    "groups": '["ceil(n / 32)"]',
}


@pytest.fixture
def check(ulpine, tmp_path):
    """Judges SHADER, with keys of its manifest changed, or left out if None."""

    def run(text=SHADER, target="scale.toml", env=None, command=("check", "--quick"), **changes):
        (tmp_path / "scale.wgsl").write_text(text, encoding="utf-8")
        lines = [f"{key} = {value}\n" for key, value in (KEYS | changes).items() if value]
        (tmp_path / "scale.toml").write_text("".join(lines))
        env = {"ULPINE_PYTHON": sys.executable} | (env or {})
        return ulpine(*command, "--json", "report.json", target, env=env)

    return run


def test_a_file_with_crlf_and_a_byte_order_mark_passes(check, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('imported from the working folder')")
    result = check("\ufeff" + SHADER.replace("\n", "\r\n"))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "profile wgsl" in result.stdout


def bound(x='"x"', y='"y"', shape=SHAPE):
    return {"bindings": f"{{ 0 = {x}, 1 = {y}, 2 = {shape} }}"}


@pytest.mark.parametrize(
    ("changes", "line", "message"),
    [
        ({"entry": '"scaled"'}, 3, "the nearest is 'scale'"),
        ({"entry": '"count"'}, 2, "@group(1) @binding(0) is not a buffer in @group(0)"),
        (
            {"bindings": '{ 0 = "x", 1 = "y" }'},
            4,
            "binding 2 ('shape'), which `bindings` leaves out",
        ),
        (bound(x='"y"', y='"x"'), 4, "read-only, but this is an output"),
        (bound(shape='"x"'), 4, "'x' is f32 at binding 2, which has gaps"),
        (bound(shape='["f32 s", "u32 0", "f32 0", "u32 n"]'), 4, "does not fit u32 n at offset 0"),
        ({"type": '"f16"'}, 4, "'x' is f16 at binding 0, which holds f32"),
        ({"in_place": '{ y = "x" }'}, 4, "bound only once"),
        ({"constants": '{ WIDHT = "u32 32" }'}, 5, "the nearest is 'WIDTH'"),
        ({"constants": '{ 4 = "f32 s" }'}, 5, "is u32, not f32"),
        ({"constants": None}, 1, "`WIDTH` has no default"),
        ({"push": '["u32 n"]'}, 7, "the shader takes 0 values"),
    ],
)
def test_a_mapping_mistake_names_its_line(check, changes, line, message):
    result = check(**changes)
    assert result.returncode == 2, result.stdout
    assert f"scale.toml:{line}: " in result.stderr
    assert message in result.stderr


def test_a_compile_error_names_its_file_and_line(check, tmp_path):
    (tmp_path / "first.wgsl").write_text("// Three\n// more\n// lines")
    result = check(SHADER.replace("* ONE", "* TWO"), source='["first.wgsl", "scale.wgsl"]')
    assert result.returncode == 2
    assert "scale.wgsl:13:" in result.stderr


@pytest.fixture
def one_case(ulpine, tmp_path):
    """The command that runs a single case, since a device restarts after each that it refuses."""
    (tmp_path / "wrong.c").write_text(
        "void scale_f32(float* x, float* y, long n, float s) { while (n--) y[n] = x[n] * s * 2; }"
    )
    assert ulpine("check", "--quick", "wrong.c").returncode == 1
    return "replay", *(tmp_path / "ulpine-failures").iterdir()


def test_too_many_workgroups_is_a_fault(check, one_case):
    result = check(groups='["65536"]', command=one_case)
    assert result.returncode == 1
    assert "65536 workgroups" in result.stdout


@pytest.mark.parametrize("ending", ["", "return;"])
def test_a_loop_that_the_driver_cuts_short_is_no_fault(check, one_case, tmp_path, ending):
    counting = f"""
      var rounds = 0u;
      while rounds < 70000u + shape.n {{ rounds++; }}
      y[id.x] = select(0.0, scaled(id.x), rounds > 70000u); {ending}"""
    result = check(SHADER.replace("y[id.x] = scaled(id.x);", counting), command=one_case)
    (report,) = json.loads((tmp_path / "report.json").read_text())["results"]
    if "Mesa 22." in report["driver"]:
        assert result.returncode == 3
        assert "65535 iterations" in report["reason"]
    else:
        assert result.returncode == 0


def test_an_unknown_device_lists_the_known(check):
    result = check(target="scale.toml:99")
    assert result.returncode == 2
    assert "no Vulkan device '99': 0 is " in result.stderr


def test_without_python_nothing_is_run(check):
    result = check(env={"ULPINE_PYTHON": "./no-python"})
    assert result.returncode == 3
    assert "set ULPINE_PYTHON" in result.stdout


def test_without_wgpu_nothing_is_run(check, tmp_path):
    venv.create(tmp_path / "bare")
    result = check(env={"ULPINE_PYTHON": "bare/bin/python", "PYTHONPATH": ""})
    assert result.returncode == 3
    assert "`bare/bin/python -m pip install wgpu`" in result.stdout
    assert "No module named 'wgpu'" in result.stdout


def test_without_a_device_nothing_is_run(check):
    result = check(env={"VK_ICD_FILENAMES": "none.json", "VK_DRIVER_FILES": "none.json"})
    assert result.returncode == 3
    assert "mesa-vulkan-drivers" in result.stdout
