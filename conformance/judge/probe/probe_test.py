"""`ulpine probe`, on kernels and drivers whose arithmetic is known."""

import json
import os
import subprocess
from pathlib import Path

import pytest

MOCK = Path(__file__).with_name("mock.c")
SUBNORMALS = {"subnormal_inputs": "kept", "subnormal_results": "kept"}
PLAIN = {
    "shape": "64×1024×64",
    "a_bits": 24,
    "b_bits": 24,
    "accumulator_bits": 24,
    "rounding": "nearest even",
    "fusion": "not fused",
    **SUBNORMALS,
}


@pytest.fixture
def probe(ulpine, tmp_path):
    def run(target, *flags, code=0, env=None):
        done = ulpine("probe", target, "--json", "found.json", *flags, env=env)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads((tmp_path / "found.json").read_text()) | {"said": done}

    return run


@pytest.fixture
def mock(tmp_path):
    def write(**defines):
        lines = [f"#define {name} {value}\n" for name, value in defines.items()]
        (tmp_path / "k.c").write_text("".join(lines) + MOCK.read_text())
        return "k.c"

    return write


def narrow(a, b, direction):
    return {"a_bits": a, "b_bits": b, "narrowing": direction, "fusion": None}


@pytest.mark.parametrize(
    ("defines", "differences"),
    [
        ({}, {}),
        ({"FUSED": 1, "LANES": 16}, {"fusion": "fused"}),
        ({"A_BITS": 11, "B_BITS": 11, "NARROW": "trunc"}, narrow(11, 11, "toward zero")),
        ({"A_BITS": 11, "B_BITS": 11, "NARROW": "round"}, narrow(11, 11, "nearest away")),
        ({"B_BITS": 8, "LANES": 8}, narrow(24, 8, "nearest even")),
        ({"SUM_BITS": 11, "LANES": 4}, {"accumulator_bits": 11, "fusion": None}),
        ({"PANEL_BITS": 8}, {"accumulator_bits": 8, "fusion": None}),
        ({"SUM_BITS": 53, "FUSED": 1}, {"accumulator_bits": 53, "fusion": "fused"}),
        (
            {"A_BITS": 8, "B_BITS": 8, "SUM_BITS": 26, "ROUND": "trunc"},
            narrow(8, 8, "nearest even") | {"accumulator_bits": 26, "rounding": "toward zero"},
        ),
    ],
)
def test_a_products_formats_are_found(probe, mock, defines, differences):
    expected = {key: value for key, value in (PLAIN | differences).items() if value is not None}
    assert probe(mock(**defines))["products"] == {"matmul f32": expected}


@pytest.mark.parametrize(
    ("function", "name"),
    [
        ("trunc", "toward zero"),
        ("ceil", "upward"),
        ("floor", "downward"),
        ("round", "nearest away"),
    ],
)
def test_the_rounding_direction_is_found(probe, mock, function, name):
    found = probe(mock(ROUND=function))
    rows = [found["arithmetic"]["add f32"], found["arithmetic"]["scale f32"]]
    assert rows == [{"rounding": name, **SUBNORMALS}] * 2
    assert found["products"]["matmul f32"] == PLAIN | {"rounding": name}
    assert found["arithmetic"]["axpy f32"] == {"fusion": "not fused"}


@pytest.mark.parametrize("side", ["inputs", "results"])
def test_flushed_inputs_and_results_are_told_apart(probe, mock, side):
    found = probe(mock(FUSED=1, **{f"FLUSH_{side.upper()}": 1}))
    expected = SUBNORMALS | {f"subnormal_{side}": "flushed"}
    for row in ("add f32", "scale f32", "matmul f32"):
        assert expected.items() <= (found["arithmetic"] | found["products"])[row].items()
    assert found["arithmetic"]["axpy f32"] == {"fusion": "fused"}


@pytest.mark.parametrize(
    ("kernel", "row", "expected"),
    [
        ("wrong/matmul--f16-between-panels.c", "matmul f16", {"accumulator_bits": 11}),
        ("wrong/matmul_t--tf32-inputs.c", "matmul_t f32", {"a_bits": 11, "accumulator_bits": 24}),
        ("wrong/matmul_t--three-tf32-products.c", "matmul_t f32", {"a_bits": 22, "b_bits": 22}),
        ("wrong/matmul--truncating-sums.c", "matmul f32", {"rounding": "toward zero"}),
        ("wrong/mul--bf16-truncated.c", "mul bf16", {"rounding": "toward zero"}),
    ],
)
def test_the_zoos_faults_are_seen(probe, root, kernel, row, expected):
    found = probe(root / "conformance/zoo" / kernel)
    assert expected.items() <= (found["arithmetic"] | found["products"])[row].items()


def test_a_functions_error_stands_beside_vulkans_allowance(probe, mock):
    row = "exp f32, -1 to 1"
    assert 0.49 < probe(mock())["functions"][row]["max_ulp"] <= 0.5
    # 2⁻²⁰ relative is 16 ULP at the top of a binade, and Vulkan allows 3 just below exp(0).
    found = probe(mock(**{"EXP(x)": "exp(x) * (1 + 0x1p-20)"}))["functions"][row]
    assert (round(found["max_ulp"]), round(found["of_allowed"])) == (16, 5)
    found = probe(mock(**{"EXP(x)": "(x > 0.999f ? NAN : expf(x))"}))["functions"][row]
    assert (found["max_ulp"], found["of_allowed"], float(found["at"]) > 0.999) == (
        "nan",
        "nan",
        True,
    )


@pytest.mark.parametrize(
    ("before", "reason"),
    [
        ("*(volatile int*)0 = 0", "crashed"),
        ("for (volatile int i = 1; i;)", "no answer"),
        ("y[m * n] = 0", "past its end"),
        ("k /= 2", "wrong answer"),
    ],
)
def test_a_broken_kernel_costs_only_its_own_row(probe, mock, before, reason):
    flags = ["--timeout", 2] if reason == "no answer" else []
    found = probe(mock(BEFORE=before), *flags, code=3)
    assert reason in found["not_measured"]["matmul f32"]
    assert (found["products"], found["interrupted"], len(found["functions"])) == ({}, True, 2)


def test_what_cannot_be_measured_is_named(probe, root):
    found = probe(root / "docs/examples/layer_norm.c", code=3)
    assert (found["arithmetic"], found["interrupted"]) == ({}, False)
    assert "it has no matmul or matmul_t or linear" in found["said"].stdout


def test_a_kernels_own_limits_choose_the_shape(probe, mock, tmp_path):
    manifest = tmp_path / "k.toml"
    manifest.write_text(f'op = "matmul"\nsource = "{mock()}"\nrequires = ["k <= 16"]\n')
    assert probe("k.toml")["products"]["matmul f32"] == PLAIN | {"shape": "16×16×16"}
    manifest.write_text(manifest.read_text().replace("k <= 16", "k == 7"))
    assert probe("k.toml", code=3)["not_measured"]["matmul f32"] == "it requires k == 7"


@pytest.mark.parametrize("arguments", [["vulcan"], ["vulkan:99"], ["cpu", "--json", "/proc/x"], []])
def test_bad_usage_exits_2(ulpine, arguments):
    done = ulpine("probe", *arguments)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_missing_driver_exits_3(ulpine):
    done = ulpine("probe", "vulkan", env={"VK_ICD_FILENAMES": "none", "VK_DRIVER_FILES": "none"})
    assert (done.returncode, "Vulkan driver" in done.stderr) == (3, True)


def test_the_cpu_backend_computes_in_f32_whatever_it_stores(probe):
    products = probe("cpu")["products"]
    for storage, bits in {"f32": 24, "f16": 11, "bf16": 8}.items():
        for op in ("matmul", "matmul_t", "linear"):
            row = products[f"{op} {storage}"]
            assert (row["a_bits"], row["b_bits"], row["accumulator_bits"]) == (bits, bits, 24)
            assert row["rounding"] == "nearest even"


def test_the_shaders_are_valid_and_measure_everything(probe, validation_layers):
    found = probe("vulkan", env=validation_layers)
    assert "Validation Error" not in found["said"].stderr
    assert "Khronos Validation Layer Active" in found["said"].stderr
    assert (found["not_measured"], "irregular" in found["said"].stdout) == ({}, False)
    assert found["arithmetic"]["precise a * b + c"] == {"fusion": "not fused"}
    assert 0.4 < found["functions"]["a / b, 2^-60 to 2^60"]["max_ulp"] <= 2.5
    # A wrong truth, or a wrong expression in the shader, would be far outside any allowance.
    assert all(row.get("of_allowed", 0) < 2 for row in found["functions"].values())


# Stands between the worker and the driver, and dies on the probe shader's expression exp(a).
CRASHING_DRIVER = """
#include <dlfcn.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>
VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
    const VkComputePipelineCreateInfo* info, const VkAllocationCallbacks* memory, VkPipeline* out) {
  const VkSpecializationInfo* given = info->stage.pSpecializationInfo;
  const char* values = given->pData;
  if (given->mapEntryCount == 1 && values[given->pMapEntries[0].offset] == 10) abort();
  PFN_vkCreateComputePipelines next = dlsym(RTLD_NEXT, "vkCreateComputePipelines");
  return next(device, cache, count, info, memory, out);
}
"""


@pytest.mark.full
def test_a_drivers_crash_is_survived(probe, tmp_path):
    library = tmp_path / "crash.so"
    command = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=CRASHING_DRIVER, text=True, check=True)
    found = probe("vulkan", env={"LD_PRELOAD": str(library)}, code=3)
    rows = ["exp(a), -87 to 88", "exp(a), -1 to 1"]
    assert found["not_measured"] == dict.fromkeys(rows, "crashed (Aborted)")
    assert "exp2(a), -125 to 127" in found["functions"]


def lavapipe(path, subgroup):
    return {
        "VK_ICD_FILENAMES": path,
        "VK_DRIVER_FILES": path,
        "LP_NATIVE_VECTOR_WIDTH": str(32 * subgroup),
        "MESA_SHADER_CACHE_DISABLE": "true",
    }


@pytest.mark.full
def test_the_two_lavapipes_are_told_apart(probe):
    newer = os.environ.get("ULPINE_NEW_LAVAPIPE_ICD") or pytest.skip("no newer lavapipe")
    debians = f"/usr/share/vulkan/icd.d/lvp_icd.{os.uname().machine}.json"
    old = probe("vulkan", env=lavapipe(debians, subgroup=4))
    if "Mesa 22." not in old["driver"]:
        pytest.skip("the system's lavapipe is not Mesa 22")
    new = probe("vulkan", env=lavapipe(newer, subgroup=8))

    def both(table, row):
        return old[table].get(row), new[table].get(row)

    assert both("arithmetic", "fma(a, b, c)") == ({"fusion": "not fused"}, {"fusion": "fused"})
    kept = {"rounding": "nearest even", **SUBNORMALS}
    assert both("arithmetic", "a * b") == (kept, kept | dict.fromkeys(SUBNORMALS, "flushed"))
    assert both("execution", "loop_limit") == (65535, "none within 2^20 iterations")
    assert old["execution"]["loop_limit_covers"] == "all of an invocation's loops together"
    none, some = both("execution", "declared_cooperative_matrices")
    assert (none, "8×8×8 f16·f16+f32" in some) == ([], True)
    assert both("execution", "subgroup_size") == (4, 8)
    for found in (old, new):
        assert 32 < found["functions"]["exp(a), -87 to 88"]["max_ulp"] < 100
        assert found["functions"]["tanh(a), -40 to 40"]["max_ulp"] > 1e6
