"""Other people's libraries get the verdicts that the table of docs/libraries.md gives them."""

import json
import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

DOCS = Path(__file__).parents[3] / "docs"
ADAPTERS = DOCS / "examples" / "libraries"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def published(column):
    """Each op's verdict."""
    table = (DOCS / "libraries.md").read_text().partition("\n| op |")[2].partition("\n\n")[0]
    head, _, *rows = (
        [cell.strip(" `*") for cell in line.split("|")] for line in f"| op |{table}".splitlines()
    )
    cells = {row[1]: row[head.index(column)] for row in rows}
    return {op: "fail" if cell == "fail" else "pass" for op, cell in cells.items() if cell}


@pytest.fixture
def check(tmp_path):
    """Gives the verdicts by type and op, and each failure's replay file."""

    def run(program, adapter, *flags, env=None):
        arguments = ("check", ADAPTERS / adapter, "--fail-fast", "--json", "report.json", *flags)
        done = program(*arguments, env=ONE_THREAD | (env or {}))
        assert done.returncode in (0, 1), done.stdout + done.stderr
        results = json.loads((tmp_path / "report.json").read_text())["results"]
        verdicts = {}
        for result in results:
            verdicts.setdefault(result["type"], {})[result["op"]] = result["verdict"]
        return verdicts, [result["replay"] for result in results if result["verdict"] == "fail"]

    return run


@pytest.mark.parametrize("library", ["OpenBLAS", "oneDNN", "SLEEF", "ggml"])
def test_a_c_library_gets_its_verdicts_and_mpfr_agrees(ulpine, check, library, tmp_path):
    env = {}
    if library == "ggml":
        folder = os.environ.get("ULPINE_GGML") or pytest.skip("ggml is not installed")
        (tmp_path / "ggml").symlink_to(folder)  # $CC is split at spaces, which `folder` may hold.
        env["CC"] = "cc -Iggml/include -Lggml/lib -Wl,-rpath,ggml/lib"
    verdicts, replays = check(ulpine, f"{library.lower()}.toml", "--quick", env=env)
    assert verdicts == {"f32": published(library)}
    for replay in replays:
        target = ADAPTERS / f"{library.lower()}.toml"
        assert ulpine("replay", replay, target, "--oracle", "mpfr", env=env).returncode == 1


def test_the_faster_tanh_of_sleef_keeps_its_promise(ulpine, check):
    assert check(ulpine, "sleef_u35.toml")[0] == {"f32": {"tanh": "pass"}}


@pytest.mark.parametrize("type", ["f32", "f16", "bf16"])
def test_pytorch_gets_its_verdicts_and_mpfr_agrees(python_ulpine, check, type):
    expected = published(f"PyTorch {type}")
    verdicts = check(python_ulpine, "pytorch.py", "--quick", "--type", type)[0][type]
    for op in [op for op in expected if (expected[op], verdicts[op]) == ("fail", "pass")]:
        found, (replay,) = check(python_ulpine, "pytorch.py", "--op", op, "--type", type)
        verdicts |= found[type]
        target = f"{ADAPTERS}/pytorch.py:type={type}"
        assert python_ulpine("replay", replay, target, "--oracle", "mpfr").returncode == 1
    assert verdicts == expected


@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_pytorch_attention_rounds_its_weights(python_ulpine, check, type):
    flags = ("--quick", "--op", "attention", "--type", type, "--profile")
    for profile, verdict in ("ieee", "fail"), (f"ieee,probabilities={type}", "pass"):
        assert check(python_ulpine, "pytorch.py", *flags, profile)[0] == {
            type: {"attention": verdict}
        }
