"""The shaders, judged by `ulpine check vulkan` on each driver and subgroup size at hand."""

import json
import os
import re

import pytest

TYPES = ["f32", "f16", "bf16"]


@pytest.fixture
def passes(ulpine, tmp_path):
    """Asserts that every op passes in `types`, and gives all that was printed."""

    def check(types, *flags, env):
        type_flags = [word for name in types for word in ("--type", name)]
        done = ulpine("check", "vulkan", *type_flags, *flags, "--json", "report.json", env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        results = json.loads((tmp_path / "report.json").read_text())["results"]
        verdicts = {(result["type"], result["verdict"]) for result in results}
        assert verdicts == {(name, "pass") for name in types}
        return done.stdout + done.stderr

    return check


@pytest.fixture
def lavapipe():
    """The environment that selects the system's lavapipe, even beside a GPU, compiling afresh."""
    return {"VK_LOADER_DRIVERS_SELECT": "*lvp*", "MESA_SHADER_CACHE_DISABLE": "true"}


@pytest.fixture
def newer_lavapipe():
    driver = os.environ.get("ULPINE_NEW_LAVAPIPE_ICD")
    if not driver:
        pytest.skip("ULPINE_NEW_LAVAPIPE_ICD does not name a newer lavapipe's ICD file")
    return {"VK_DRIVER_FILES": driver}


@pytest.mark.parametrize("storage", ["f32", "f16", pytest.param("bf16", marks=pytest.mark.full)])
def test_the_validation_layers_find_nothing(passes, validation_layers, storage):
    printed = passes([storage], "--quick", env=validation_layers)
    assert re.search(r"Current Enables: \w*SYNCHRONIZATION_VALIDATION", printed)
    assert not re.findall(r"Validation (?:Error|Warning|Performance).*", printed)


@pytest.mark.full
def test_the_products_pass_as_they_are_tiled_for_a_gpu(passes):
    passes(TYPES, "--op", "linear", "--op", "matmul_t", env={"ULPINE_VULKAN_TUNING": "gpu"})


def test_attention_passes_with_its_keys_in_slabs(ulpine, tmp_path):
    (tmp_path / "narrow.toml").write_text(
        'op = "attention"\nranges = { heads = "1..4", kv_heads = "1..2", dim = "1..20" }'
    )
    env = {"ULPINE_VULKAN_BINDING_BYTES": "1024"}
    done = ulpine("check", "vulkan", "--quick", "--op", "narrow.toml", env=env)
    assert done.returncode == 0, done.stdout + done.stderr


COOPERATIVE = {"ULPINE_VULKAN_TUNING": "cooperative"}


def check_cooperative(ulpine, tmp_path, target, env):
    flags = ["--quick", "--type", "f16", "--op", "linear,matmul,matmul_t", "--json", "r.json"]
    done = ulpine("check", target, *flags, env=env)
    if "a glslc that lacks" in done.stdout + done.stderr:
        pytest.skip("the build had no glslc with cooperative matrices")
    assert done.returncode == 0, done.stdout + done.stderr
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert {(result["op"], result["profile"]) for result in results} == {
        (op, "ieee,accumulator=tensor_core") for op in ("linear", "matmul", "matmul_t")
    }
    return results


@pytest.mark.unsanitized
def test_the_cooperative_product_passes_the_simulator(ulpine, tmp_path):
    for result in check_cooperative(ulpine, tmp_path, "vulkan:sim", COOPERATIVE):
        assert result["simulated"]["subgroup_sizes"] == [4, 8, 16, 32, 64, 128]
        assert min(reach["largest"] for reach in result["reach"]) > 4  # Past gemv.comp.


@pytest.mark.full
def test_the_cooperative_product_passes_on_the_newer_lavapipe(ulpine, tmp_path, newer_lavapipe):
    check_cooperative(ulpine, tmp_path, "vulkan", COOPERATIVE | newer_lavapipe)


def test_a_device_without_cooperative_matrices_says_so(ulpine, lavapipe):
    done = ulpine(
        "check", "vulkan", "--quick", "--type", "f16", "--op", "matmul", env=COOPERATIVE | lavapipe
    )
    if "accumulator=tensor_core" in done.stdout:
        pytest.skip("this lavapipe has them")
    assert (done.returncode, "cooperative matrices" in done.stdout) == (3, True), done.stderr


def test_without_a_driver_it_says_how_to_get_one(ulpine):
    done = ulpine("check", "vulkan", env={"VK_DRIVER_FILES": "absent.json"})
    assert done.returncode == 3
    assert "mesa-vulkan-drivers" in done.stdout + done.stderr


@pytest.mark.full
@pytest.mark.parametrize("subgroup", [4, 8, 16])
def test_every_subgroup_size_passes(passes, lavapipe, subgroup):
    environment = lavapipe | {"LP_NATIVE_VECTOR_WIDTH": str(32 * subgroup)}
    printed = passes(TYPES, "--quick", env=environment)
    assert f"subgroup {subgroup}" in printed


@pytest.mark.full
def test_the_newer_lavapipe_passes(passes, newer_lavapipe):
    printed = passes(TYPES, env=newer_lavapipe)
    mesa = re.search(r"Mesa (\d+)\.", printed)
    assert mesa and int(mesa[1]) > 22
