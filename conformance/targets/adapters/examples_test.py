"""The examples in docs do what the documents say of them."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


@pytest.mark.parametrize(
    ("example", "status"), [("layer_norm.c", 1), ("layer_norm_fixed.c", 0), ("gemm.toml", 0)]
)
def test_a_host_example_gets_its_verdict(ulpine, example, status):
    result = ulpine("check", EXAMPLES / example)
    assert result.returncode == status, result.stdout + result.stderr


def test_the_readme_shows_a_real_report(ulpine, root, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "docs/examples")
    block = (root / "README.md").read_text().partition("```\n$ tools/run ")[2].partition("```")[0]
    command, _, shown = block.partition("\n")
    assert shown.startswith("FAIL")
    assert shown.replace("x86_64", platform.machine()) in ulpine(*command.split()).stdout


@pytest.fixture(scope="module")
def cuda_folder(root, tmp_path_factory):
    """A copy of the CUDA example, built both ways."""
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is absent")
    folder = shutil.copytree(EXAMPLES / "cuda", tmp_path_factory.mktemp("built") / "cuda")
    nvcc = ["nvcc", "-std=c++20", "-Xcompiler", "-fPIC", "-I", root]
    for arguments in (
        ["-c", "softmax.cu"],
        ["-shared", "softmax.o", "host.cu", "-o", "libsoftmax.so"],
        ["-shared", "softmax.o", "backend.cu", "-o", "libbackend.so"],
    ):
        subprocess.run(nvcc + arguments, cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("target", ["softmax.toml", "libbackend.so"])
class TestCuda:
    def test_without_a_gpu_it_is_not_run(self, ulpine, cuda_folder, target):
        result = ulpine("check", cuda_folder / target, env={"CUDA_VISIBLE_DEVICES": ""})
        assert result.returncode == 3, result.stdout + result.stderr
        assert "CUDA" in result.stdout

    @pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="there is no NVIDIA GPU")
    def test_on_a_gpu_it_passes(self, ulpine, cuda_folder, target):
        result = ulpine("check", cuda_folder / target, "--op", "softmax", "--type", "f32")
        assert result.returncode == 0, result.stdout + result.stderr
