"""An op that a manifest defines has all that a named op has."""

import json
import subprocess
import sys

import pytest

DEFINITION = """\
op = "shrink"
signature = "x[n], y[n]; n; s"
formula = "y[i] = x[i] * s / (1 + abs(x[i]))"
ranges = { s = "0.5..4" }
"""
ABSOLUTE = {"comp": "abs", "wgsl": "abs", "cl": "fabs"}
KEYS = {
    "comp": 'groups = ["ceil(n / 32)"]',
    "wgsl": 'groups = ["ceil(n / 32)"]\nbindings = { 0 = "x", 1 = "y", 2 = ["u32 n", "f32 s"] }',
    "cl": 'groups = ["ceil(n / 32)"]\nlocal = ["32"]',
}
HOST = """\
#include <math.h>
#include <stddef.h>
void shrink_f32(const float* x, float* y, size_t n, float s) {
  for (size_t i = 0; i < n; ++i) y[i] = x[i] * s / (1 + fabsf(x[i]));
}
"""


@pytest.fixture
def manifest(tmp_path, scale_source):
    """Writes a kernel of the op, with one replacement made in its source."""

    def write(kind="c", name="right", fault=("", "")):
        source, keys = HOST, ""
        if kind != "c":
            x = "x[id.x]" if kind == "wgsl" else "x[i]"
            source = scale_source(kind).replace(" + extra", f" / (1 + {ABSOLUTE[kind]}({x}))")
            keys = KEYS[kind] + ('\nentry = "scale"' if kind != "comp" else "")
        (tmp_path / f"{name}.{kind}").write_text(source.replace(*fault))
        (tmp_path / f"{name}.toml").write_text(f'{DEFINITION}source = "{name}.{kind}"\n{keys}\n')
        return f"{name}.toml"

    return write


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", ["c", "comp", "wgsl", "cl"])
def test_each_kind_of_source_is_judged_both_ways(ulpine, manifest, kind):
    env = {"ULPINE_PYTHON": sys.executable}
    succeeds(ulpine("check", manifest(kind), "--quick", env=env))
    wrong = manifest(kind, "wrong", ("(1 + ", "(1.001 + " if kind != "cl" else "(1.001f + "))
    assert ulpine("check", wrong, "--quick", env=env).returncode == 1


def test_a_failure_is_shrunk_explained_and_replayed_without_the_formula(ulpine, manifest, tmp_path):
    done = ulpine("check", manifest(name="wrong", fault=("* s", "")))
    assert (done.returncode, "n=1 " in done.stdout, "s is ignored" in done.stdout) == (
        1,
        True,
        True,
    )
    (replay,) = (tmp_path / "ulpine-failures").iterdir()
    assert ulpine("replay", replay).returncode == 1
    manifest()
    succeeds(ulpine("replay", replay, "right.c"))


def test_explain_gives_the_derived_bound(ulpine, manifest):
    said = succeeds(ulpine("explain", manifest()))
    assert all(words in said for words in ("shrink_f32(", "s from 0.5 to 4", "ULP", "quotient"))


@pytest.mark.parametrize(
    ("value", "code"), [("x[i]", 0), ("(x[i] > 77 && x[i] < 77.1f ? 0 : x[i])", 1)]
)
def test_a_sweep_tries_every_input(ulpine, tmp_path, value, code):
    source = HOST.replace(", float s", "").replace("x[i] * s", value)
    (tmp_path / "k.c").write_text(source)
    definition = DEFINITION.replace("; s", "").replace(" * s", "").partition("ranges")[0]
    (tmp_path / "k.toml").write_text(f'{definition}source = "k.c"')
    assert ulpine("sweep", "k.toml", "--stride", 4099).returncode == code


def test_a_suite_holds_the_op_and_a_board_can_answer_it(ulpine, manifest, root, tmp_path):
    succeeds(ulpine("golden", "write", "suite", "--op", manifest(), "--quick"))
    manifest(name="wrong", fault=("fabsf", ""))
    for file in tmp_path.glob("*.toml"):
        file.unlink()
    for name, code in [("right", 0), ("wrong", 1)]:
        succeeds(ulpine("golden", "run", "suite", f"{name}.c", "--out", name))
        assert ulpine("golden", "judge", "suite", name).returncode == code

    mock = (root / "golden/runner/testing/mock_backend.c").read_text()
    (tmp_path / "board.c").write_text(
        mock.replace("x[i] : x[i];", "x[i] : x[i] * call->scalars[0] / (1 + fabsf(x[i]));")
    )
    sources = [*root.glob("golden/runner/*.c"), "board.c"]
    build = [
        "cc",
        "-include",
        "math.h",
        "-D_GNU_SOURCE",
        f"-I{root}",
        *sources,
        "-lm",
        "-o",
        "runner",
    ]
    subprocess.run(build, cwd=tmp_path, check=True)
    subprocess.run(["./runner", "suite/inputs", "board"], cwd=tmp_path, check=True)
    succeeds(ulpine("golden", "judge", "suite", "board"))


def test_a_certificate_names_the_op_and_verifies_alone(ulpine, manifest, tmp_path):
    said = succeeds(ulpine("certify", manifest(), "--out", "c"))
    assert "1 declared kernel (shrink f32 as defined here)" in said
    (tmp_path / "right.toml").unlink()
    succeeds(ulpine("verify", "c"))
    (result,) = json.loads((tmp_path / "c/certificate.json").read_text())["results"]
    assert "abs(x[i])" in result["definition"]["formula"]


def test_shards_merge_and_diff_notices_another_formula(ulpine, manifest, tmp_path):
    succeeds(ulpine("check", manifest(), "--quick", "--json", "whole.json"))
    for part in (1, 2):
        ulpine("check", "right.toml", "--quick", "--shard", f"{part}/2", "--json", f"{part}.json")
    succeeds(ulpine("merge", "1.json", "2.json", "--json", "merged.json"))
    succeeds(ulpine("diff", "whole.json", "merged.json"))
    file = tmp_path / "right.toml"
    file.write_text(file.read_text().replace("0.5..4", "1..2"))
    succeeds(ulpine("check", "right.toml", "--quick", "--json", "other.json"))
    assert ulpine("diff", "whole.json", "other.json").returncode != 0


def test_ranges_narrow_a_named_op(ulpine, tmp_path):
    (tmp_path / "exp.c").write_text(
        "#include <math.h>\n#include <stddef.h>\n"
        "void exp_f32(const float* x, float* y, size_t n) {\n"
        "  for (size_t i = 0; i < n; ++i) y[i] = expf(fminf(x[i], 3));\n}\n"
    )
    (tmp_path / "exp.toml").write_text('op = "exp"\nsource = "exp.c"\nranges = { x = "-9..3" }\n')
    assert ulpine("check", "exp.c").returncode == 1
    assert "-9..3" in succeeds(ulpine("check", "exp.toml"))
    succeeds(ulpine("sweep", "exp.toml", "--stride", 4099))
