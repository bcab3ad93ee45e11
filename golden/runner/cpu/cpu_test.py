"""The runner with the CPU backend, judged by ulpine: on this machine, and on emulated aarch64."""

import json
import shutil
import subprocess

import pytest


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr


def run(*command):
    succeeded(subprocess.run(command, capture_output=True, text=True, check=False))


def test_the_runners_answers_pass_the_judge(ulpine, program, tmp_path):
    ops = [f"--op={op}" for op in ["accum", "layer_norm", "matmul", "top_k"]]
    succeeded(ulpine("golden", "write", "suite", "--quick", *ops))
    inputs = shutil.copytree(tmp_path / "suite/inputs", tmp_path / "board")
    run(program.with_name("ulpine-runner"), inputs, tmp_path / "out")
    succeeded(ulpine("golden", "judge", "suite", "out"))


@pytest.mark.full
def test_neon_under_emulation_earns_a_certificate(ulpine, root, tmp_path):
    for tool in ["aarch64-linux-gnu-g++", "qemu-aarch64"]:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    runner, out = tmp_path / "ulpine-runner", tmp_path / "out"
    run(root / "golden/runner/cpu/build-aarch64", runner)
    succeeded(ulpine("golden", "write", "suite", "--suite", "gpt2-2"))
    run("qemu-aarch64", runner, tmp_path / "suite/inputs", out, "neon")
    succeeded(ulpine("golden", "judge", "suite", out))
    evidence = ["--answers", out, "--suite", "gpt2-2", "--binary", runner]
    succeeded(ulpine("certify", *evidence, "--out", "certificate"))
    succeeded(ulpine("verify", "certificate"))
    certificate = json.loads((tmp_path / "certificate/certificate.json").read_text())
    assert certificate["device"] == "CPU, NEON"
