"""MPFR through the command line: asked for, and by itself on a close call."""

import hashlib
import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

# One f32 below 2^20. Binary64 takes 2^20 ± 2^-40 for 2^20, and so this error for exactly the bound.
JUST_BELOW = 2.0**20 - 2.0**-4
KERNEL = f"""#include <stddef.h>
void add_f32(const float* a, const float* b, float* y, size_t n) {{ *y = {JUST_BELOW}f; }}"""


def f32(*values):
    return np.array(values, np.float32)


def result_of(ulpine, tmp_path, *arguments):
    done = ulpine(*arguments, "--json", "report.json")
    assert done.returncode in (0, 1), done.stderr
    return done, json.loads((tmp_path / "report.json").read_text())["results"][0]


@pytest.mark.parametrize("oracle", ["binary64", "mpfr"])
@pytest.mark.parametrize(("b", "verdict"), [(2.0**-40, "fail"), (-(2.0**-40), "pass")])
def test_replay_settles_a_close_call(ulpine, tmp_path, save_replay, oracle, b, verdict):
    (tmp_path / "k.c").write_text(KERNEL)
    file = save_replay("k.c", "add", {"n": 1}, {"a": f32(2.0**20), "b": f32(b)})
    done, result = result_of(ulpine, tmp_path, "replay", file, "--oracle", oracle)
    assert (result["verdict"], result["oracle"], result["close_calls"]) == (verdict, oracle, 1)
    assert f"oracle {oracle}" in done.stdout


@pytest.mark.parametrize(("oracle", "expected"), [("binary64", "0 "), ("mpfr", "9.09494702e-13")])
def test_replay_takes_its_values_from_the_oracle(ulpine, tmp_path, save_replay, oracle, expected):
    (tmp_path / "k.c").write_text(
        "void add_bias_bwd_f32(const float* dy, float* dbias, long r, long c) { *dbias = 99; }"
    )
    tensors = {"dy": f32(2.0**-40, 2.0**20), "dbias": f32(-(2.0**20))}
    file = save_replay("k.c", "add_bias_bwd", {"rows": 2, "cols": 1}, tensors)
    _, result = result_of(ulpine, tmp_path, "replay", file, "--oracle", oracle)
    assert f"expected {expected}" in result["detail"]


def test_golden_judge_settles_a_close_call(ulpine, tmp_path):
    ulpine("golden", "write", "suite", "--op", "add", "--type", "f32", "--max-bytes", "30KB")
    suite = json.loads((tmp_path / "suite/suite.json").read_text())
    case = suite["cases"][0]
    name, n = f"{case['id']}.safetensors", case["sizes"]["n"]
    path = tmp_path / "suite/inputs" / name
    assert path.read_bytes().endswith(load_file(path)["b"].tobytes())
    path.write_bytes(path.read_bytes()[: -8 * n] + f32(2.0**20, 2.0**-40).repeat(n).tobytes())
    suite["files"][f"inputs/{name}"] = hashlib.sha256(path.read_bytes()).hexdigest()
    (tmp_path / "suite/suite.json").write_text(json.dumps(suite | {"cases": [case]}))
    (tmp_path / "answers").mkdir()
    save_file({"y": f32(JUST_BELOW).repeat(n)}, tmp_path / "answers" / name)
    _, result = result_of(ulpine, tmp_path, "golden", "judge", "suite", "answers")
    assert (result["verdict"], result["close_calls"]) == ("fail", 1)


def test_check_under_mpfr_passes_a_right_kernel_and_fails_a_wrong_one(ulpine, root, tmp_path):
    for kernel, verdict in [("right/sigmoid--textbook", "pass"), ("wrong/gelu--erf-form", "fail")]:
        source = root / f"conformance/zoo/{kernel}.c"
        _, result = result_of(ulpine, tmp_path, "check", source, "--quick", "--oracle", "mpfr")
        assert (result["verdict"], result["oracle"]) == (verdict, "mpfr")


def test_an_unknown_oracle_is_refused(ulpine):
    done = ulpine("check", "--oracle", "mfpr")
    assert (done.returncode, "the nearest is 'mpfr'" in done.stderr) == (2, True)


def test_under_vast_scores_any_key_may_win(ulpine, tmp_path, save_replay):
    # The scores are 8e12 and differ by 4, so binary64 has y to five digits only.
    (tmp_path / "k.c").write_text(
        "void attention_f32(float* q, float* k, float* v, float* y) { y[0] = y[1] = y[2] = v[0]; }"
    )
    big, sizes = 2.0**20, {"t": 1, "past": 1, "heads": 1, "kv_heads": 1, "dim": 3}
    tensors = {
        "q": np.float32([[[big, big, 1]]]),
        "k": np.float32([[[big, big, -1]], [[big, big, 0]]]),
        "v": np.float32([[[big] * 3], [[-big] * 3]]),
    }
    for scale in (3.854211, 3.1, 2.9, 3.3):
        replay = save_replay("k.c", "attention", sizes, tensors, scalars={"scale": scale})
        done = ulpine("replay", replay)
        assert (done.returncode != 1, done.stderr) == (True, ""), done.stdout
