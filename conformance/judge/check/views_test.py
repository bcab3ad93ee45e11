"""Types and views reach a backend that asks for them, and its faults with them are caught."""

import json
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("strided_backend.c")


@pytest.fixture
def build(root, tmp_path):
    (tmp_path / "halves.toml").write_text('op = "dequantize.f16"\ntypes = { x = "f16" }')

    def compile_backend(fault):
        command = ["cc", "-O1", "-shared", "-fPIC", "-I", root / "kernels", f"-DFAULT={fault}"]
        subprocess.run([*command, SOURCE, "-o", tmp_path / "k.so"], check=True)

    return compile_backend


@pytest.fixture
def judge(build, ulpine, tmp_path):
    def run(fault, op):
        build(fault)
        done = ulpine("check", "k.so", "--op", op, "--quick", "--json", "r.json")
        return done, json.loads((tmp_path / "r.json").read_text())["results"]

    return run


@pytest.mark.parametrize("op", ["dequantize", "halves.toml"])
def test_a_right_kernel_passes_on_views(judge, op):
    done, [result] = judge("none", op)
    assert done.returncode == 0, done.stdout
    assert "view" not in str(result.get("notes"))


@pytest.mark.parametrize(
    ("fault", "op", "view"),
    [
        ("input_offset", "dequantize", "x at offset"),
        ("no_broadcast", "dequantize", "x with strides [0,1]"),
        ("steps_by_one", "halves.toml", "x with strides"),
        ("output_stride", "halves.toml", "y "),
        ("writes_gaps", "halves.toml", "y "),
    ],
)
def test_a_fault_with_views_is_named_and_replayed(judge, build, ulpine, fault, op, view):
    done, [result] = judge(fault, op)
    assert (done.returncode, result["cause_kind"]) == (1, "strides"), done.stdout
    assert f"; {view}" in result["case"]
    assert ulpine("replay", result["replay"]).returncode == 1
    build("none")
    assert ulpine("replay", result["replay"]).returncode == 0


@pytest.mark.parametrize(("fault", "every"), [("picky", True), ("no_offsets", False)])
def test_a_pass_counts_the_views_that_were_declined(judge, fault, every):
    done, [result] = judge(fault, "dequantize")
    declined, tried = re.search(
        r"in (\d+) of (\d+) cases with views", str(result["notes"])
    ).groups()
    assert (done.returncode, declined == tried) == (0, every)


def test_types_go_only_to_a_backend_that_asks(judge):
    done, results = judge("untyped", "halves.toml")
    assert (done.returncode, results) == (3, [])


def test_a_suite_holds_blocks_and_types_for_a_board(build, ulpine, root, tmp_path):
    (tmp_path / "blocks.toml").write_text('op = "dequantize.q8_0"\ntypes = { x = "q8_0" }')
    ops = ["--op", "halves.toml", "--op", "blocks.toml", "--type", "f32", "--quick"]
    assert ulpine("golden", "write", "suite", *ops).returncode == 0
    runner = sorted((root / "golden/runner").glob("*.c"))
    command = ["cc", "-w", "-I", root, "-I", root / "kernels", "-DFAULT=none", SOURCE, *runner]
    subprocess.run([*command, "-o", tmp_path / "runner"], check=True)
    subprocess.run(["./runner", "suite/inputs", "answers"], cwd=tmp_path, check=True)
    done = ulpine("golden", "judge", "suite", "answers")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "dequantize.f16" in done.stdout
