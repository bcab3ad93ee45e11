"""The search for bad inputs: it finds no wrong bound, and it finds what planned cases miss."""

import json
from pathlib import Path

import pytest
from zoo.zoo import ZOO, honest_targets, search

PLAIN_LOOPS = str(ZOO / "plain_loops.c")
SHIFTED_BLOCKS = ZOO / "thorough" / "layer_norm--shifted-blocks.c"


def name(target):
    return Path(target).name


def assert_no_fault(summits):
    assert summits
    assert [summit for summit in summits if summit.fault or not summit.share <= 1] == []


def restricted(folder, source, condition):
    """A manifest that spares --thorough the shapes that the test is not about."""
    manifest = folder / "kernel.toml"
    op = source.stem.partition("--")[0]
    manifest.write_text(
        f'op = "{op}"\nsource = {json.dumps(str(source))}\nrequires = ["{condition}"]\n'
    )
    return manifest


@pytest.mark.parametrize("target", [PLAIN_LOOPS, *honest_targets()[2::8]], ids=name)
def test_a_short_search_breaks_no_bound(target):
    assert_no_fault(search(target, effort=1 / 32))


@pytest.mark.full
@pytest.mark.parametrize("target", honest_targets(), ids=name)
def test_a_longer_search_breaks_no_bound(target):
    assert_no_fault(search(target, seed=2, effort=1 / 8))


def test_every_core_op_has_a_plain_f32_kernel_in_c():
    ops = {path.stem for path in (ZOO.parents[1] / "kernels/cpu/ops").glob("*.h")}
    sources = "".join(Path(t).read_text() for t in honest_targets() if t.endswith(".c"))
    assert len(ops) >= 46
    assert {op for op in ops if f"void {op}_f32(" not in sources} == set()


def test_it_lines_up_the_roundings_of_a_long_sum():
    # Random terms reach about 1/√n of the bound.
    summits = search(str(ZOO / "right" / "add_bias_bwd--row-by-row.c"), effort=1 / 8)
    assert next(summit.share for summit in summits if summit.long_size == "rows") > 0.9


def test_a_draw_is_led_into_the_weights_that_a_running_sum_loses():
    summits = search(str(ZOO / "right" / "sample_top_k--f32-weights.c"), effort=1 / 8)
    assert_no_fault(summits)
    assert next(summit.share for summit in summits if summit.long_size == "n") > 0.2


def test_a_seed_names_one_search():
    kernel = str(ZOO / "right" / "softmax--online.c")
    first, again, other = (search(kernel, seed, 1 / 64) for seed in (1, 1, 2))
    assert first == again != other


def test_thorough_finds_shrinks_and_saves_what_normal_effort_passes(ulpine, tmp_path):
    manifest = restricted(tmp_path, SHIFTED_BLOCKS, "rows * cols <= 2048")
    check = ("check", manifest, "--seed", "2")
    assert ulpine(*check).returncode == 0
    assert ulpine(*check, "--thorough", "--json", "report.json").returncode == 1
    (result,) = json.loads((tmp_path / "report.json").read_text())["results"]
    assert (result["failed_cases"], result["gate"]) == (1, "bound")
    assert result["case"].startswith("rows=1 ")
    assert "searched" in result["case"]
    assert result["cause_kind"] != "formula-variant"
    assert ulpine("replay", result["replay"], "--oracle", "mpfr").returncode == 1
    assert ulpine("replay", result["replay"], PLAIN_LOOPS).returncode == 0


def test_thorough_passes_a_right_kernel_within_its_limits(ulpine, tmp_path):
    kernel = ZOO / "right" / "softcap_bwd--reciprocal.c"
    done = ulpine("check", restricted(tmp_path, kernel, "n % 4 == 0 && n <= 64"), "--thorough")
    assert done.returncode == 0, done.stdout + done.stderr


def test_welford_may_lose_the_variance_of_neighbouring_floats():
    assert_no_fault(search(str(ZOO / "right" / "layer_norm--welford.c"), seed=2, effort=1 / 8))
