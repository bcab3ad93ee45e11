"""ulpine bench reports consistent figures and refuses an unfair race. No test asks for a speed."""

import json
import subprocess
from pathlib import Path

import pytest

# An OpenBLAS whose products write nothing.
IDLE_PEER = """
void cblas_sgemm(void) {}
void cblas_dgemm(void) {}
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


def test_the_table_and_the_file_hold_the_same_consistent_figures(ulpine, tmp_path):
    old_core = {"OPENBLAS_CORETYPE": "Prescott"}
    result = ulpine("bench", "--threads", 1, "--rounds", 1, "--json", "speed.json", env=old_core)
    assert result.returncode == 0, result.stderr
    report = json.loads((tmp_path / "speed.json").read_text())

    assert report["threads"] == 1
    assert report["peer"]["core"] in result.stdout
    if "avx2" in Path("/proc/cpuinfo").read_text():
        assert report["peer"]["core"] in {"SkylakeX", "Haswell", "Zen"}
    assert len(report["results"]) == 12
    for row in report["results"]:
        peak = report["peak_gflops"]["f32_fused" if row["peer"] == "sgemm" else "f64_unfused"]
        assert row["ratio"] == pytest.approx(row["gflops"] / row["peer_gflops"])
        assert row["of_peak"] == pytest.approx(row["gflops"] / peak)
        assert f" {row['gflops']:.1f} " in result.stdout


def test_without_openblas_it_says_what_to_install(ulpine, tmp_path):
    result = ulpine("bench", "--openblas", tmp_path / "absent.so")
    assert result.returncode == 3
    assert "apt-get install libopenblas" in result.stderr


def test_a_wrong_product_is_not_timed(ulpine, tmp_path):
    result = ulpine("bench", "--threads", 1, "--openblas", idle_peer(tmp_path, threads=1))
    assert result.returncode == 1
    assert "dgemm and the reference disagree" in result.stderr
    assert result.stdout == ""


def test_a_peer_with_other_threads_is_refused(ulpine, tmp_path):
    result = ulpine("bench", "--threads", 1, "--openblas", idle_peer(tmp_path, threads=7))
    assert result.returncode == 3
    assert "--threads 7" in result.stderr
