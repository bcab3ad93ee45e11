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


@pytest.mark.parametrize("storage", ["f32", "f16", pytest.param("bf16", marks=pytest.mark.full)])
def test_the_validation_layers_find_nothing(passes, validation_layers, storage):
    printed = passes([storage], "--quick", env=validation_layers)
    assert re.search(r"Current Enables: \w*SYNCHRONIZATION_VALIDATION", printed)
    assert not re.findall(r"Validation (?:Error|Warning|Performance).*", printed)


@pytest.mark.full
def test_the_products_pass_as_they_are_tiled_for_a_gpu(passes):
    passes(TYPES, "--op", "linear", "--op", "matmul_t", env={"ULPINE_VULKAN_TUNING": "gpu"})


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
def test_the_newer_lavapipe_passes(passes):
    driver = os.environ.get("ULPINE_NEW_LAVAPIPE_ICD")
    if not driver:
        pytest.skip("ULPINE_NEW_LAVAPIPE_ICD does not name a newer lavapipe's ICD file")
    printed = passes(TYPES, env={"VK_DRIVER_FILES": driver})
    mesa = re.search(r"Mesa (\d+)\.", printed)
    assert mesa and int(mesa[1]) > 22
