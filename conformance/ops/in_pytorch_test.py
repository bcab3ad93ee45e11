"""The formulas that no built-in kernel has mean what PyTorch's ops of those names do."""

import json

import pytest


@pytest.mark.full
def test_pytorch_passes_every_op_that_the_cpu_backend_lacks(python_ulpine, ulpine, root, tmp_path):
    target = root / "conformance/ops/in_pytorch.py"
    done = python_ulpine("check", target, "--framework", "torch", "--quick", "--json", "torch.json")
    assert done.returncode == 0, done.stdout + done.stderr
    ulpine("check", "cpu", "--quick", "--json", "cpu.json")
    reports = [json.loads((tmp_path / name).read_text()) for name in ("torch.json", "cpu.json")]
    judged = {result["op"] for report in reports for result in report["results"]}
    assert judged >= {file.stem for file in target.parent.glob("*.toml")}
