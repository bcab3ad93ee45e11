"""ulpine bench reports consistent figures and refuses an unfair race. No test asks for a speed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# An OpenBLAS whose products write nothing.
IDLE_PEER = """
void cblas_sgemm(void) {}
const char* openblas_get_config(void) { return "OpenBLAS 0.0"; }
const char* openblas_get_corename(void) { return "Idle"; }
void openblas_set_num_threads(int threads) {}
int openblas_get_num_threads(void) { return THREADS; }
"""


def idle_peer(folder, threads):
    library = folder / "idle.so"
    command = ["cc", "-shared", "-fPIC", f"-DTHREADS={threads}", "-xc", "-", "-o", library]
    subprocess.run(command, input=IDLE_PEER, text=True, check=True)
    return library


@pytest.fixture
def bench(ulpine, tmp_path):
    """One round on one thread. Gives the process, and the JSON if it wrote any."""

    def run(*arguments, **env):
        options = ["--threads", 1, "--rounds", 1, "--json", "speed.json"]
        result = ulpine("bench", *options, *arguments, env={"ULPINE_PYTHON": sys.executable} | env)
        file = tmp_path / "speed.json"
        return result, json.loads(file.read_text()) if file.exists() else None

    return run


def test_the_table_and_the_file_hold_the_same_consistent_figures(bench):
    result, report = bench("cpu-unpacked", "--without", "pytorch", OPENBLAS_CORETYPE="Prescott")
    assert result.returncode == 0, result.stdout + result.stderr
    assert report["threads"] == 1
    assert all(version in result.stdout for version in report["peers"].values())
    if "avx2" in Path("/proc/cpuinfo").read_text():
        assert "Prescott" not in report["peers"]["openblas"]
    assert len(report["results"]) == 4
    for row in report["results"]:
        assert {peer["name"] for peer in row["peers"]} == {"openblas", "onednn", "numpy"}
        ratios = [peer["ratio"] for peer in row["peers"]]
        assert ratios == pytest.approx(sorted(row["speed"] / p["speed"] for p in row["peers"]))
        share = row["shares"]["f32_fused"]["share"]
        assert share == pytest.approx(row["speed"] / report["limits"]["f32_fused"])
        assert f" {row['speed']:.1f} " in result.stdout


def test_an_absent_peer_is_reported_and_no_target_is_met(bench, tmp_path):
    (tmp_path / "torch.py").write_text("import what_torch_needs")
    result, report = bench("cpu-layer_norm", "--no-scaling", PYTHONPATH=str(tmp_path))
    assert result.returncode == 3
    assert "what_torch_needs" in report["not_run"]["pytorch"]
    assert "no peer ran" in result.stdout and ": met" not in result.stdout


def test_without_a_library_or_python_it_says_what_is_missing(bench, tmp_path):
    absent = tmp_path / "absent"
    result, report = bench(
        "cpu-unpacked", "--openblas", absent, "--onednn", absent, ULPINE_PYTHON=str(absent)
    )
    assert result.returncode == 3
    assert "apt-get install libopenblas" in report["not_run"]["openblas"]
    assert "apt-get install libdnnl" in report["not_run"]["onednn"]
    assert f"cannot run {absent}" in report["not_run"]["numpy"]


def test_a_wrong_product_is_not_timed(bench, tmp_path):
    result, report = bench("cpu-unpacked", "--openblas", idle_peer(tmp_path, threads=1))
    assert result.returncode == 1
    assert "openblas and the reference disagree" in result.stderr
    assert result.stdout == "" and report is None


def test_a_peer_with_other_threads_is_refused(bench, tmp_path):
    library = idle_peer(tmp_path, threads=7)
    result, report = bench(
        "cpu-unpacked", "--openblas", library, "--without", "onednn,numpy,pytorch"
    )
    assert result.returncode == 3
    assert "--threads 7" in report["not_run"]["openblas"]


def test_scaling_sees_the_memory_of_the_operands(bench):
    result, report = bench("cpu-gelu", "--without", "pytorch")
    assert result.returncode == 0, result.stderr
    (growth,) = report["scaling"]
    assert growth["work"] == 10
    assert 2 <= growth["bytes"] / (10240 * 3072 * 4) <= 5


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["cpu-gleu"], "cpu-gelu"), (["--without", "pytroch"], "pytorch")],
)
def test_an_unknown_name_is_refused(bench, arguments, complaint):
    result, _ = bench(*arguments)
    assert result.returncode == 2
    assert f"the nearest is '{complaint}'" in result.stderr


@pytest.mark.full
def test_the_vulkan_peers_agree_with_the_reference(bench):
    if "ULPINE_GGML" not in os.environ:
        pytest.skip("ULPINE_GGML does not name a folder with ggml")
    ggml = Path(os.environ["ULPINE_GGML"], "lib", "libggml-vulkan.so")
    result, report = bench("vulkan", "--no-scaling", "--ggml", ggml, "--without", "pytorch")
    assert result.returncode == 0, result.stdout + result.stderr
    peers = {peer["name"] for row in report["results"] for peer in row["peers"]}
    assert peers == {"plain tile", "ggml"}


@pytest.mark.full
def test_a_whole_check_is_timed_once_and_leaves_no_file(bench, tmp_path):
    (tmp_path / "tmp").mkdir()
    result, report = bench("judge-kernel", TMPDIR=str(tmp_path / "tmp"))
    assert result.returncode == 0, result.stderr
    assert [run["most_seconds"] for run in report["runs"]] == [5, 5]
    for run in report["runs"]:
        verdict = "met" if run["seconds"] <= 5 else "missed"
        assert f"{run['seconds']:.2f} s  (at most 5 s: {verdict})" in result.stdout
    # The judge and the worker each hold matmul's 768 x 3072 weights.
    assert report["runs"][0]["bytes"] > 2 * 768 * 3072 * 4
    assert not any((tmp_path / "tmp").iterdir())


@pytest.mark.full
def test_large_tensors_are_judged_in_little_memory(bench):
    result, report = bench("judge-tensors")
    assert result.returncode == 0, result.stdout + result.stderr
    assert [len(run["peers"]) for run in report["runs"]] == [1, 1, 1]
    assert all(run["bytes"] <= run["most_bytes"] for run in report["runs"])


@pytest.mark.full
def test_every_peer_agrees_with_the_reference_in_every_race(bench):
    result, report = bench("cpu", "oracle", "--no-scaling")
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(row["peers"] for row in report["results"])
    assert len(report["peers"]) == 5
