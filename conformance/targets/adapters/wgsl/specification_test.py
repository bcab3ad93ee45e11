"""WGSL is judged by its own specification, also where wgpu departs from it."""

import pytest

LANE = ", @builtin(local_invocation_index) lane: u32"


@pytest.fixture
def judge(judge_scale, scale_source):
    def run(declarations="", statements="", parameters="", lanes=32, **keys):
        source = scale_source("wgsl", declarations, statements, parameters, lanes)
        return judge_scale("wgsl", source, **keys)

    return run


def soiling(*places):
    """Reads what the workgroup found there, and leaves something else for the next."""
    reads = "".join(f"extra += f32({place});" for place in places)
    return reads + "workgroupBarrier();" + "".join(f"{place} = 1;" for place in places)


NESTED = """
alias Count = atomic<u32>;
struct Cell { flag: bool, sums: array<vec3f, 1 << 1>, count: Count, m: mat2x2f }
struct Tile { cells: array<array<Cell, 3>, 33>, total: atomic<i32>, }
var<workgroup> t: Tile;
"""
ATOMICS = """
extra += f32(atomicLoad(&t.cells[32][2].count)) + f32(atomicLoad(&t.total));
workgroupBarrier();
atomicAdd(&t.cells[32][2].count, 1u);
atomicAdd(&t.total, 1);
"""
TILE = "var<workgroup> t: array<f32, 70>;"
ZEROED = {
    "a scalar": ("var<workgroup> t: f32;", soiling("t"), ""),
    "an array longer than the workgroup": (TILE, soiling("t[lane]", "t[69]"), LANE),
    "an override's array": (
        "override N = 5u; var<workgroup> t: array<f32, N * 20>;",
        soiling("t[99]"),
        "",
    ),
    "structs": (NESTED, soiling("t.cells[32][2].sums[1].z", "t.cells[0][1].m[1].x"), ""),
    "atomics": (NESTED, ATOMICS, ""),
    "built-ins in a struct": (
        TILE + "struct In { @builtin(local_invocation_index) lane: u32 }",
        soiling("t[given.lane]"),
        ", given: In",
    ),
    "a name that a local takes later": (TILE, soiling("t[1]") + "let t = 0;", ""),
}


@pytest.mark.parametrize("parts", ZEROED.values(), ids=ZEROED)
def test_workgroup_memory_starts_at_zero(judge, parts):
    code, printed = judge(*parts)
    assert code == 0, printed


@pytest.mark.parametrize(
    ("declarations", "place", "size"),
    [
        ("var<workgroup> t: array<f32, N * 2 + 1>;", "t[1]", 40004),
        ("const K = max(3, 4); var<workgroup> t: array<vec3f, K << 10>;", "t[1].x", 65536),
        ("var<workgroup> t: array<mat3x3f, 700>;", "t[1][1].x", 33600),
    ],
)
def test_too_much_workgroup_memory_is_incomplete(judge, declarations, place, size):
    code, printed = judge(
        "override N = 1u;" + declarations, soiling(place), constants='{ N = "u32 5000" }'
    )
    assert code == 3, printed
    assert f"needs {size} bytes of shared memory" in printed


def test_workgroup_memory_that_just_fits_is_run(judge):
    tiles = "alias T = array<f32, 8192>; var<workgroup> t: T; var<workgroup> unused: T;"
    code, printed = judge(tiles, soiling("t[8191]"))
    assert code == 0, printed


def test_an_overridden_workgroup_past_the_devices_is_incomplete(judge):
    code, printed = judge("override N = 1u;", lanes="32, N * 2", constants='{ N = "u32 64" }')
    assert code == 3, printed
    assert "needs a workgroup of 32 × 128 × 1" in printed


def test_a_workgroup_that_wgpu_refuses_is_incomplete(judge):
    code, printed = judge(lanes=65536)
    assert code == 3, printed
    assert "Workgroup size is out of range" in printed


def test_too_many_bindings_are_incomplete(judge):
    numbers = range(3, 100)
    declarations = "".join(f"@group(0) @binding({k}) var<uniform> v{k}: f32;" for k in numbers)
    spare = "".join(f', {k} = "null"' for k in numbers)
    bindings = f'{{ 0 = "x", 1 = "y", 2 = ["u32 n", "f32 s"]{spare} }}'
    code, printed = judge(
        declarations, "".join(f"extra += v{k};" for k in numbers), bindings=bindings
    )
    if code == 0 and "Mesa 22." not in printed:
        pytest.skip("this device has that many")
    assert code == 3, printed
    assert "needs 98 uniform buffers" in printed


@pytest.mark.parametrize(
    "directives", ["enable subgroups;", "enable subgroups,\n f16,; requires subgroup_id;"]
)
def test_subgroups_may_be_enabled(judge, directives):
    half = "extra = f32(0h);" if "f16" in directives else ""
    code, printed = judge(directives, half + "extra = subgroupAdd(extra);")
    assert code == 0, printed


def test_an_error_after_such_a_directive_keeps_its_line(judge):
    code, printed = judge("enable\nsubgroups;", "extra = absent;")
    assert code == 2
    assert "k.wgsl:10:" in printed


@pytest.mark.parametrize(
    ("declarations", "statements", "name"),
    [
        ("enable f16;", "extra = f32(f16(extra) * f16(p.s));", "Float16"),
        ("enable chromium_experimental_x;", "", "`chromium_experimental_x`"),
        ("requires buffer_view;", "", "`buffer_view`"),
        ("", "extra = subgroupAdd(extra);", "SUBGROUP"),
        (
            TILE + "fn first(p: ptr<workgroup, array<f32, 70>>) -> f32 { return (*p)[0]; }",
            "extra = first(&t);",
            "unrestricted_pointer_parameters",
        ),
    ],
)
def test_what_is_lacking_is_named(judge, faulty_vulkan, declarations, statements, name):
    code, printed = judge(declarations, statements, env=faulty_vulkan("plain"))
    assert code == 3, printed
    assert name in printed


def test_an_extension_that_is_nobodys_is_a_mistake(judge):
    code, printed = judge("enable f61;")
    assert code == 2, printed
    assert "k.wgsl:1:" in printed
