"""What a shader asks of a device is turned on if the device has it, and is incomplete if not."""

import re
import struct
import subprocess

import pytest

INTRINSICS = "#extension GL_EXT_spirv_intrinsics : require\n"
BLOCKS = "#extension GL_EXT_shared_memory_block : require\n"
SIZES = """
layout(constant_id = 0) const uint A = 1;
layout(constant_id = 1) const int B = 1;
layout(constant_id = 2) const bool WIDE = false;
layout(local_size_y_id = 3) in;
"""
CONSTANTS = '{ A = "u32 300", B = "i32 -7", WIDE = "u32 1", 3 = "u32 2" }'


@pytest.fixture
def judge(judge_scale, scale_source, faulty_vulkan):
    """On the system's lavapipe, with a fault if one is named."""

    def run(declarations="", statements="", fault="", **keys):
        source = scale_source("comp", declarations, statements)
        return judge_scale("comp", source, **{"env": faulty_vulkan(fault)} | keys)

    return run


def touching(*places):
    """Statements that leave `extra` at 0, and that no compiler can drop."""
    return "".join(f"{place} = 0; barrier(); extra += {place};" for place in places)


@pytest.mark.parametrize(
    ("length", "elements"),
    [
        ("A * 40 + 1", 12001),
        ("(A << 6) - (A >> 2) % 7", 19195),
        ("WIDE && A > 200 ? 9000 : 1", 9000),
        ("B < 0 ? -B * 4000 / 3 : 1", 9333),
        ("(B >> 1) * -2500", 10000),
        ("(A & 0xF0 | 1 ^ 3) * 256", 8704),
        ("gl_WorkGroupSize.x * gl_WorkGroupSize.y * A", 19200),
    ],
)
def test_a_shared_array_has_the_length_of_its_expression(judge, length, elements):
    declarations = f"{SIZES} shared float t[{length}];"
    code, printed = judge(declarations, touching("t[lane]"), constants=CONSTANTS)
    assert code == 3, printed
    assert f"needs {4 * elements} bytes of shared memory" in printed


@pytest.mark.parametrize(
    ("declarations", "place", "size"),
    [
        ("shared vec3 t[2700];", "t[lane].z", 16 * 2700),
        ("shared mat3 t[700];", "t[lane][1].z", 48 * 700),
        ("struct S { float a; vec2 b; bool c; }; shared S t[1400];", "t[lane].a", 24 * 1400),
    ],
)
def test_shared_memory_is_laid_out_as_in_std430(judge, declarations, place, size):
    code, printed = judge(declarations, touching(place))
    assert code == 3, printed
    assert f"needs {size} bytes of shared memory" in printed


def test_shared_memory_that_just_fits_is_run(judge):
    code, printed = judge("shared float t[8192], unused[8192];", touching("t[lane]"))
    assert code == 0, printed


ALIASED = BLOCKS + "shared A { float a[%d]; }; shared B { float b[5000]; };"
ROTATE = INTRINSICS + (
    'spirv_instruction(extensions = ["SPV_KHR_subgroup_rotate"], capabilities = [6026], id = 4431)'
    "float rotate(int scope, float value, uint by);"
)
ATOMICS = (
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
    "#extension GL_EXT_shader_atomic_int64 : require\n shared uint64_t count;"
)


@pytest.mark.parametrize(
    ("declarations", "statements", "name"),
    [
        (ROTATE, "extra = rotate(3, extra, 1);", "GroupNonUniformRotateKHR"),
        (ALIASED % 32, touching("a[lane]", "b[lane]"), "workgroupMemoryExplicitLayout"),
        (
            INTRINSICS + "spirv_execution_mode(capabilities = [4464], 4459, 32);",
            "",
            "DenormPreserve (shaderDenormPreserveFloat32)",
        ),
        (
            INTRINSICS + "spirv_execution_mode(capabilities = [4468], 4463, 64);",
            "",
            "RoundingModeRTZ (shaderRoundingModeRTZFloat64)",
        ),
        (ATOMICS, "atomicAdd(count, 1ul);", "shaderSharedInt64Atomics"),
        (
            "#extension GL_EXT_scalar_block_layout : require\n"
            "layout(scalar, binding = 2) buffer Z { vec3 z[]; };",
            "extra = z[lane].y;",
            "scalarBlockLayout",
        ),
        ("#extension GL_XYZ_of_next_year : require", "", "GL_XYZ_of_next_year, which this glslc"),
    ],
)
def test_what_is_lacking_is_named(judge, declarations, statements, name):
    bindings = '{ 0 = "x", 1 = "y", 2 = "null" }'
    code, printed = judge(declarations, statements, "plain", bindings=bindings)
    if code == 0 and "Mesa 22." not in printed:
        pytest.skip("this lavapipe has it")
    assert code == 3, printed
    assert name in printed


def test_a_mode_that_the_device_has_is_run(judge):
    code, printed = judge(INTRINSICS + "spirv_execution_mode(capabilities = [4467], 4462, 32);")
    assert code == 0, printed


@pytest.mark.full
@pytest.mark.parametrize(
    ("declarations", "statements", "expected"),
    [
        (ROTATE, "extra = rotate(3, extra, 1);", 0),
        (ALIASED % 5000, touching("a[lane]", "b[lane]"), 0),
        (ALIASED % 20000, touching("a[lane]", "b[lane]"), 3),
    ],
)
def test_a_newer_device_has_more(judge, newer_lavapipe, declarations, statements, expected):
    code, printed = judge(declarations, statements, env=newer_lavapipe)
    assert code == expected, printed
    assert ("needs 80000 bytes" in printed) == (expected == 3)


def instruction(opcode, *words):
    return struct.pack(f"<{1 + len(words)}I", (1 + len(words)) << 16 | opcode, *words)


def declaring(module, capability=None, extension=None):
    """After the header and the module's one capability."""
    added = b"" if capability is None else instruction(17, capability)
    if extension:
        text = extension.encode() + bytes(4 - len(extension) % 4)
        added += instruction(10, *struct.unpack(f"<{len(text) // 4}I", text))
    return module[:28] + added + module[28:]


@pytest.fixture
def module(scale_source):
    command = ["glslc", "-fshader-stage=compute", "--target-env=vulkan1.2", "-", "-o", "-"]
    return subprocess.check_output(command, input=scale_source("comp").encode())


@pytest.mark.parametrize(
    ("capability", "extension", "name"),
    [
        (6022, "SPV_KHR_cooperative_matrix", "CooperativeMatrixKHR"),
        (5116, "SPV_KHR_bfloat16", "BFloat16TypeKHR"),
        (5357, "SPV_NV_cooperative_matrix", "CooperativeMatrixNV"),
        (60000, None, "60000"),
        (None, "SPV_XYZ_of_next_year", "SPV_XYZ_of_next_year"),
    ],
)
def test_what_ulpine_cannot_enable_is_not_run(judge_scale, module, capability, extension, name):
    code, printed = judge_scale("spv", declaring(module, capability, extension))
    assert code == 3, printed
    assert re.search(f"needs .*{name}, which ulpine cannot enable", printed)


UNKNOWN_INSTRUCTION = instruction(60000)


@pytest.mark.parametrize(
    ("change", "expected", "message"),
    [
        (lambda m: declaring(m, 60000) + UNKNOWN_INSTRUCTION, 3, "uses the capability 60000, and"),
        (lambda m: declaring(m, None, "SPV_X_y") + UNKNOWN_INSTRUCTION, 3, "uses SPV_X_y, and"),
        (lambda m: m[:4] + struct.pack("<I", 0x10900) + m[8:], 3, "uses SPIR-V 1.9, and"),
        (lambda m: declaring(m, 10, "SPV_KHR_16bit_storage") + UNKNOWN_INSTRUCTION, 2, "not valid"),
    ],
)
def test_only_what_declares_nothing_newer_is_invalid(
    judge_scale, module, change, expected, message
):
    code, printed = judge_scale("spv", change(module))
    assert code == expected, printed
    assert message in printed


@pytest.mark.full
def test_what_is_newer_than_the_tools_is_judged_on_a_device_that_has_it(
    judge_scale, module, newer_lavapipe
):
    newer = declaring(module, 6029, "SPV_KHR_float_controls2")
    code, printed = judge_scale("spv", newer, env=newer_lavapipe)
    assert code == 0, printed


@pytest.mark.parametrize(
    ("key", "value"), [("defines", "{ A = 1 }"), ("include", '["."]'), ("flags", '["-O"]')]
)
def test_spirv_takes_no_key_of_a_compilers(judge_scale, module, key, value):
    code, printed = judge_scale("spv", module, **{key: value})
    assert code == 2, printed
    assert f"k.toml:4: `{key}` does not apply to ./k.spv" in printed


def test_but_it_may_share_one_with_glsl(judge_scale, module, scale_source, tmp_path):
    (tmp_path / "k.comp").write_text(scale_source("comp", statements="extra = A;"))
    passes = '[[pass]]\n[[pass]]\nsource = "k.comp"\n'
    code, printed = judge_scale("spv", module, defines="{ A = 0 }", passes=passes)
    assert code == 0, printed


def test_nor_does_its_draft(ulpine, module, tmp_path):
    (tmp_path / "k.spv").write_bytes(module)
    done = ulpine("init", "scale", "k.spv", "-D", "A=1")
    assert done.returncode == 2
    assert "do not apply to SPIR-V" in done.stderr


WIDTH = "layout(constant_id = 0) const uint WIDTH = 1;"


def test_the_subgroup_size_that_a_manifest_uses_is_pinned(judge):
    code, printed = judge(WIDTH, fault="varying", constants='{ 0 = "u32 subgroup_size" }')
    assert code == 0, printed


@pytest.mark.parametrize(("width", "expected"), [("subgroup_size", 3), ("8", 0)])
def test_a_device_that_cannot_pin_it_runs_only_other_manifests(judge, width, expected):
    code, printed = judge(WIDTH, fault="unpinnable", constants=f'{{ 0 = "u32 {width}" }}')
    assert code == expected, printed
    assert ("subgroupSizeControl" in printed) == (expected == 3)


def test_the_validation_layers_accept_a_pinned_pipeline(judge, validation_layers):
    code, printed = judge(WIDTH, env=validation_layers, constants='{ 0 = "u32 subgroup_size" }')
    assert code == 0, printed
    assert "SYNCHRONIZATION_VALIDATION" in printed
    assert not re.findall(r"Validation (?:Error|Warning).*", printed)
