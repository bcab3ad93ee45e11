"""Users' shaders: what is accepted, what is a set-up error, and what the device's limits mean."""

import json
import re
import subprocess

import pytest

SCALE = """\
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; float s; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) y[i] = x[i] * s;
}
"""
PUSH = "layout(push_constant) uniform Parameters { uint n; float s; };"
STORE = "if (i < n) y[i] = x[i] * s;"
GROUPS = 'groups = ["ceil(n / 64)"]'
OLD_LAVAPIPE = {"VK_LOADER_DRIVERS_SELECT": "*lvp*"}


def edited(edits):
    source = SCALE
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    return source


@pytest.fixture
def check(ulpine, tmp_path):
    """Judges SCALE, as edited. The manifest's own `keys` start on its line 3."""

    def run(edits, keys="", *flags, source="k.comp", groups=GROUPS, env=None):
        (tmp_path / "k.comp").write_text(edited(edits))
        (tmp_path / "k.toml").write_text(f'op = "scale"\nsource = "{source}"\n{keys}\n{groups}\n')
        done = ulpine("check", "k.toml", "--quick", "--json", "report.json", *flags, env=env)
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.fixture
def spirv():
    def build(edits, *flags):
        command = ["glslc", "-fshader-stage=compute", *flags, "-", "-o", "-"]
        source = edited(edits).encode()
        return subprocess.run(command, input=source, capture_output=True, check=True).stdout

    return build


CONSTANT = {PUSH: PUSH + "layout(constant_id = 3) const uint STEP = 1;"}
UNQUALIFIED = {"readonly ": "", "writeonly ": ""}
SWAPPED = 'bindings = { 0 = "y", 1 = "x" }'

MISTAKES = {
    "compile error": ({"x[i] * s": "x[i] * t"}, "", r"k\.comp:8: .*'t' : undeclared"),
    "compile error after a mark": ({"#v": "\ufeff#v", "* s": "* t"}, "", r"k\.comp:8: .*'t'"),
    "entry": ({}, 'entry = "mian"', r"k\.toml:3: unknown entry point 'mian'.*'main'"),
    "operand": ({}, 'bindings = { 0 = "x", 1 = "yy" }', r"k\.toml:3: .*nearest is 'y'"),
    "absent binding": (
        {},
        'bindings = { 0 = "x", 2 = "y" }',
        r"k\.toml:3: 'y' .* binding 2, .* not in the shader.* 1 \('y'\)",
    ),
    "unmapped binding": (
        {PUSH: PUSH + "layout(binding = 5) buffer B { float bias[]; };", "* s": "* s + bias[0]"},
        'bindings = { 0 = "x", 1 = "y" }',
        r"k\.toml:3: the shader uses binding 5 \('bias'\)",
    ),
    "read-only output": ({}, SWAPPED, r"k\.toml:3: 'y' .* binding 0, which is read-only"),
    "unwritten output": (UNQUALIFIED, SWAPPED, r"k\.toml:3: 'y' .* is never written"),
    "element width": ({}, 'type = "f16"', r"k\.toml:1: 'x' is f16 at binding 0, which holds f32"),
    "element stride": ({"binding = 0": "std140, binding = 0"}, "", r"k\.toml:1: 'x' .* has gaps"),
    "image": (
        {PUSH: PUSH + "layout(binding = 2, r32f) uniform image1D t;", "* s": "* imageSize(t)"},
        "",
        r"k\.toml:2: binding 2 \('t'\) is not a single storage or uniform buffer",
    ),
    "too few pushed": ({}, 'push = ["u32 n"]', r"k\.toml:3: .*takes 2 values and is given 1"),
    "too many pushed": (
        {},
        'push = ["u32 n", "f32 s", "u32 n"]',
        r"k\.toml:3: .*nothing takes 'u32 n', at offset 8",
    ),
    "float for integer": (
        {},
        'push = ["f32 s", "u32 n"]',
        r"k\.toml:3: .*'f32 s' does not fit u32 n at offset 0",
    ),
    "wide value": ({}, 'push = ["u64 n", "f32 s"]', r"k\.toml:3: .*'u64 n' does not fit u32 n"),
    "offset": (
        {"float s;": "layout(offset = 16) float s;"},
        'push = ["u32 n", "u32 0", "f32 s"]',
        r"k\.toml:3: .*none falls on f32 s at offset 16",
    ),
    "default order": (
        {"uint n; float s;": "float s; uint n;"},
        "",
        r"k\.toml:1: the shader's order is s, n, and the default is n, s",
    ),
    "uniform block": (
        {"push_constant": "binding = 2"},
        'bindings = { 0 = "x", 1 = "y", 2 = ["u32 n", "u32 1"] }',
        r"k\.toml:3: in binding 2 .*'u32 1' does not fit f32 s",
    ),
    "constant's name": (CONSTANT, 'constants = { STEPS = "u32 1" }', r"k\.toml:3: .*is 'STEP'"),
    "constant's type": (
        CONSTANT,
        'constants = { 3 = "f32 1" }',
        r"k\.toml:3: constant 3 \('STEP'\) is u32, and is given f32",
    ),
}


@pytest.mark.parametrize(("edits", "keys", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_a_set_up_error(check, edits, keys, message):
    code, printed = check(edits, keys)
    assert code == 2, printed
    assert re.search(message, printed), printed


def test_groups_are_required(check):
    code, printed = check({}, groups="")
    assert code == 2
    assert "k.toml:1: `groups` is missing" in printed


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda _: b"", "is not SPIR-V"),
        (lambda _: SCALE.encode(), "is not SPIR-V"),
        (lambda module: module[:-2], "is truncated"),
        (lambda module: module[:-8], "is not valid SPIR-V"),
    ],
)
def test_malformed_spirv_is_a_set_up_error(check, spirv, tmp_path, damage, message):
    (tmp_path / "k.spv").write_bytes(damage(spirv({})))
    code, printed = check({}, source="k.spv")
    assert code == 2
    assert f"k.spv {message}" in printed


LOOPED = {STORE: "for (; i < n; i += 64 * gl_NumWorkGroups.x) y[i] = x[i] * s;"}

LEGITIMATE = {
    "as Windows saves it": ({"#version": "\ufeff#version", "\n": "\r\n"}, ""),
    "length": ({"i < n": "i < y.length()"}, ""),
    "stated padding": (
        {"float s;": "layout(offset = 12) float s;"},
        'push = ["u32 n", "u32 0", "u32 0", "f32 s", "u32 0"]',
    ),
    "another set, and spare bindings": (
        {
            "binding = 1": "set = 2, binding = 1",
            PUSH: PUSH + "layout(binding = 2) buffer U { float unused[]; };"
            "layout(binding = 3) readonly buffer Z { float zeros[]; };",
            "* s": "* s + zeros[7]",
        },
        'bindings = { 0 = "x", 1 = "y", 3 = "null" }',
    ),
    "in place": (
        {"writeonly ": "", "x[i] * s": "y[i] * s"},
        'in_place = { y = "x" }\nbindings = { 1 = "x" }',
    ),
    "a constant of 64 bits": (
        {PUSH: PUSH + "layout(constant_id = 0) const double ONE = 2;", "* s": "* s * float(ONE)"},
        'constants = { ONE = "f64 1" }',
    ),
}


@pytest.mark.parametrize(("edits", "keys"), LEGITIMATE.values(), ids=LEGITIMATE)
def test_a_legitimate_shader_passes(check, edits, keys):
    code, printed = check(edits, keys)
    assert code == 0, printed
    assert "profile vulkan" in printed


def test_a_stray_write_reaches_the_canaries(check):
    code, printed = check({"i < n": "i <= n"})
    assert code == 1
    assert "written 1 element past its end" in printed


def test_too_many_workgroups_are_the_kernels_fault(check):
    code, printed = check({}, groups='groups = ["1", "2^31"]')
    assert code == 1
    assert "2147483648 workgroups along y" in printed


def test_a_local_size_past_the_devices_is_not_run(check):
    edits = {"local_size_x = 64": "local_size_x_id = 0"}
    code, printed = check(edits, 'constants = { 0 = "u32 2^20" }')
    assert code == 3
    assert "needs a workgroup of 1048576" in printed


def test_a_buffer_past_the_largest_binding_is_not_run(check):
    edits = {PUSH: PUSH + "layout(binding = 2) buffer T { float t[]; };", "= x[i]": "= t[i] = x[i]"}
    keys = 'scratch = { huge = "2^32" }\nbindings = { 0 = "x", 1 = "y", 2 = "huge" }'
    code, printed = check(edits, keys)
    assert code == 3
    assert "'huge' is larger than the device's largest binding" in printed


def with_a_long_loop(store):
    """Right only if a loop of 70,000 iterations, which large cases alone have, runs in full."""
    return {
        STORE: "uint steps = i == 0 && n > 3000 ? 70000 : 0, done = 0;"
        f"while (done < steps) ++done; if (i < n && done == steps) {store}"
    }


@pytest.mark.parametrize(
    ("store", "expected"), [("y[i] = x[i] * s;", 3), ("y[i] = x[i] * (n == 1 ? 1 : s);", 1)]
)
def test_the_drivers_loop_limit_is_no_fault_and_hides_none(check, tmp_path, store, expected):
    code, printed = check(with_a_long_loop(store), env=OLD_LAVAPIPE)
    if "Mesa 22." not in printed:
        pytest.skip("Mesa 22's lavapipe, which cuts loops short, is not installed")
    assert code == expected, printed
    assert "loop limit, of 65535 iterations" in printed
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["verdict"] == {3: "incomplete", 1: "fail"}[expected]


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.3"])
def test_the_validation_layers_find_nothing(check, spirv, tmp_path, validation_layers, target):
    uniform = LOOPED | {"push_constant": "binding = 9"}
    (tmp_path / "k.spv").write_bytes(spirv(uniform, "-O", f"--target-env={target}"))
    keys = 'bindings = { 0 = "x", 1 = "y", 9 = ["u32 n", "f32 s"] }'
    code, printed = check({}, keys, source="k.spv", env=validation_layers)
    assert code == 0, printed
    assert re.search(r"Current Enables: \w*SYNCHRONIZATION_VALIDATION", printed)
    assert not re.findall(r"Validation (?:Error|Warning).*", printed)
