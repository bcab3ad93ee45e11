"""Suites and answers, through the command line."""

import hashlib
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

OPS = "causal_softmax,sample_top_k,top_k,linear"
# The SHA-256 of suite.json, which holds every other file's. Other inputs need a new suite name, and
# other expected values a new `boundsVersion`.
PINNED = {
    "gpt2-2": "8c7413eb686df0d930b975235da211297d4cdc4df046cebe631c27924adb02c4",
    "full-2": "19e001eb6afa74920cdeb43ba13e1ecec28e9db0c9460f5906f5a3885282ab2d",
}


# That of the inputs' hashes alone, which no version of the bounds may change.
PINNED_INPUTS = {
    "gpt2-2": "77b575e7dc1cfaefcc0071040e6632c6e4fe06695aabb404fbd675e17f377c81",
    "full-2": "4ddcba2ba18bdc58e021ce0162ba20792de714599a76ed4d9ad970094aad5fc0",
}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def answered(ulpine, tmp_path):
    ulpine("golden", "write", "suite", "--op", OPS, "--type", "f32,f16", "--max-bytes", "2MB")
    assert ulpine("golden", "run", "suite", "cpu", "--out", "answers").returncode == 0
    return tmp_path


def spoil(answer):
    tensors = {name: value.copy() for name, value in load_file(answer).items()}
    tensors["y"].flat[-1] = tensors["y"].flat[-1] * 1.01 + 1
    save_file(tensors, answer)


def test_the_oracle_has_not_drifted_from_the_committed_suite(ulpine, root, tmp_path):
    ulpine("golden", "write", "suite", "--max-bytes", "500KB", "--threads", 1)
    written, committed = contents(tmp_path / "suite"), contents(root / "golden/vectors")
    assert [name for name in written | committed if written.get(name) != committed.get(name)] == []
    assert 0 < sum(map(len, written.values())) <= 500_000


@pytest.mark.parametrize("name", ["gpt2-2", pytest.param("full-2", marks=pytest.mark.full)])
def test_a_named_suite_never_changes(ulpine, tmp_path, name):
    ulpine("golden", "write", "suite", "--suite", name)
    index = (tmp_path / "suite/suite.json").read_bytes()
    shutil.rmtree(tmp_path / "suite")
    inputs = [digest for path, digest in json.loads(index)["files"].items() if "inputs/" in path]
    assert hashlib.sha256("".join(inputs).encode()).hexdigest() == PINNED_INPUTS[name]
    index = re.sub(rb'"bounds": \d+', b'"bounds": 1', index)
    assert hashlib.sha256(index).hexdigest() == PINNED[name]


def test_a_suite_of_other_bounds_says_so(ulpine, answered):
    assert "own bounds" not in ulpine("golden", "judge", "suite", "answers").stdout
    index = answered / "suite/suite.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"bounds": 0}))
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, "they are of version 0" in done.stdout) == (0, True)


def test_right_wrong_and_missing_answers(ulpine, answered):
    assert ulpine("golden", "judge", "suite", "answers").returncode == 0
    (answered / "answers/top_k-f16-001.safetensors").unlink()
    assert ulpine("golden", "judge", "suite", "answers").returncode == 3
    spoil(answered / "answers/linear-f32-000.safetensors")
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, "linear-f32-000" in done.stdout) == (1, True)
    save_file({"y": np.zeros(1, np.float64)}, answered / "answers/linear-f32-001.safetensors")
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, "linear-f32-001" in done.stderr) == (2, True)


def test_answers_from_two_devices_do_not_mix(ulpine, answered):
    answer = answered / "answers/linear-f32-001.safetensors"
    save_file(load_file(answer), answer, {"device": "another"})
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, "another device" in done.stderr) == (2, True)


def test_the_manuals_numpy_gate_agrees(root, answered):
    code = re.search(r"```python\n(.*?)```", (root / "docs/golden.md").read_text(), re.S)[1]
    exec(code, scope := {})
    spoil(answered / "answers/linear-f32-000.safetensors")
    cases = (answered / "suite/inputs/index.txt").read_text().split()
    wrong = [c for c in cases if not scope["conforms"](answered / "suite", answered / "answers", c)]
    assert wrong == ["linear-f32-000"]


def test_a_stored_bound_is_not_trusted(ulpine, answered):
    spoil(answered / "answers/linear-f32-000.safetensors")
    name = "expected/linear-f32-000.safetensors"
    tensors = load_file(answered / "suite" / name)
    wide = {"low.y": tensors["low.y"] - 1e30, "high.y": tensors["high.y"] + 1e30}
    save_file(tensors | wide, answered / "suite" / name)
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, name in done.stderr) == (2, True)
    suite = json.loads((answered / "suite/suite.json").read_text())
    suite["files"][name] = hashlib.sha256((answered / "suite" / name).read_bytes()).hexdigest()
    (answered / "suite/suite.json").write_text(json.dumps(suite))
    assert ulpine("golden", "judge", "suite", "answers").returncode == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.update(format=2), "format 2"),
        (lambda s: s["files"].update({"../answers/x": "0"}), "outside"),
        (lambda s: s["files"].update({__file__: "0"}), "outside"),
        (lambda s: s["cases"][0].update(id="../x"), "case id"),
        (lambda s: s["cases"][0]["sizes"].update(t=-1), "whole number"),
        (lambda s: s["cases"][0]["sizes"].update(t=1 << 30), "limit"),
        (lambda s: s.pop("cases"), "cases is missing"),
        (lambda s: s.update(profle="vulkan"), "unknown key 'profle'; the nearest is 'profile'"),
        (lambda s: s.update(seed=-1), "seed is -1, but must be a whole number"),
        (lambda s: s["cases"][0].update(input="any"), "the nearest is 'inputs'"),
        (lambda s: s["cases"][0]["sizes"].update(head=1), "the nearest is 'heads'"),
    ],
)
def test_a_corrupt_suite_is_refused_by_name(ulpine, answered, change, message):
    suite = json.loads((answered / "suite/suite.json").read_text())
    change(suite)
    (answered / "suite/suite.json").write_text(json.dumps(suite))
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "suite/suite.json",
        "suite/inputs",
        "suite/inputs/linear-f32-000.safetensors",
        "answers/linear-f32-000.safetensors",
    ],
)
def test_a_link_cannot_lead_outside_its_folder(ulpine, answered, name):
    (answered / name).symlink_to((answered / name).rename(answered / "elsewhere"))
    done = ulpine("golden", "judge", "suite", "answers")
    assert (done.returncode, "leads outside" in done.stderr) == (2, True), done.stderr


def test_a_suite_saved_on_windows_gives_the_same_verdict_or_names_the_cause(ulpine, answered):
    (answered / "link").symlink_to("suite")
    before = ulpine("golden", "judge", "suite", "answers")
    path, index = answered / "suite/suite.json", answered / "suite/inputs/index.txt"
    text = path.read_text().replace('"type": "f32"', '"type": "Float32"')
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    after = ulpine("golden", "judge", "link/", "answers")
    assert (after.returncode, after.stdout) == (0, before.stdout), after.stderr
    index.write_text(index.read_text(), newline="\r\n")
    assert "line ends" in ulpine("golden", "judge", "suite", "answers").stderr
    path.write_text(text, encoding="utf-16")
    assert "saved as UTF-16" in ulpine("golden", "judge", "suite", "answers").stderr


def test_an_answer_is_a_file_with_its_keys_spelt_right(ulpine, answered):
    answer = answered / "answers/linear-f32-000.safetensors"
    save_file(load_file(answer), answer, {"format": "pt"})
    assert ulpine("golden", "judge", "suite", "answers").returncode == 0
    save_file(load_file(answer), answer, {"Faults": "it crashed"})
    assert "is spelt 'fault'" in ulpine("golden", "judge", "suite", "answers").stderr
    answer.unlink()
    os.mkfifo(answer)
    assert "is a pipe" in ulpine("golden", "judge", "suite", "answers").stderr


def test_nothing_is_written_over(ulpine, answered):
    before = contents(answered)
    assert ulpine("golden", "write", "suite").returncode == 2
    assert ulpine("golden", "run", "suite", "cpu", "--out", "answers").returncode == 2
    assert ulpine("certify", "cpu", "--out", "answers").returncode == 2
    assert contents(answered) == before


@pytest.mark.parametrize("command", [["golden", "write"], ["certify", "cpu", "--out"]])
def test_a_killed_writer_leaves_only_whole_files_and_no_suite(program, tmp_path, command):
    out = tmp_path / "out"
    with subprocess.Popen([program, *command, out]) as writer:
        while writer.poll() is None and len(list(out.rglob("*.safetensors"))) < 20:
            time.sleep(0.01)
        writer.kill()
    assert writer.returncode == -signal.SIGKILL
    assert not list(out.rglob("*.json"))
    assert all(load_file(path) for path in out.rglob("*f32*.safetensors"))


def test_a_write_that_fails_leaves_no_part_of_a_file(ulpine, program, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    # The limit would also stop a worker's shared memory, so these commands need no worker.
    ulpine("check", "cpu", "--quick", "--op", "add", "--shard", "1/1", "--json", "part.json")
    merge = ["merge", "part.json", "--json", "report.json"]
    for command in (merge, ["golden", "write", "s", "--op", "add"]):
        done = subprocess.run(
            [program, *command],
            cwd=tmp_path,
            preexec_fn=limit_file_size,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert not (tmp_path / "report.json").exists()
    assert not (tmp_path / "s/suite.json").exists()


@pytest.mark.full
def test_a_models_suite(ulpine, tmp_path):
    model = ["--model", "distilbert/distilgpt2", "--prompt", "Two words"]
    assert ulpine("golden", "write", "suite", *model, "--max-bytes", "60MB").returncode == 0
    assert sum(map(len, contents(tmp_path / "suite").values())) <= 60e6
    assert ulpine("golden", "run", "suite", "cpu", "--out", "answers").returncode == 0
    done = ulpine("golden", "judge", "suite", "answers")
    # No call of embed or of the head fits in so little.
    assert (done.returncode, "did not fit" in done.stdout) == (3, True)
    assert " 0 failed" in done.stdout
    ulpine("generate", *model, "--backend", "reference", "--tokens", 0, "--logits", "logits")
    whole = load_file(tmp_path / "suite/expected/model.safetensors")
    assert np.array_equal(whole["logits"][:2], load_file(tmp_path / "logits")["logits"])
    assert np.array_equal(whole["tokens"][2:], whole["sampled"])


def test_a_suite_of_format_1_still_opens(ulpine, root):
    suite = root / "golden/formats/suite-1"
    assert ulpine("golden", "run", suite, "cpu", "--out", "answers").returncode == 0
    assert ulpine("golden", "judge", suite, "answers").returncode == 0


def test_a_models_suite_of_format_1_still_opens(ulpine, root):
    """It is of a one-layer model with seeded weights, and its last two calls did not fit."""
    suite = root / "golden/formats/suite-1-model"
    assert ulpine("golden", "run", suite, "cpu", "--out", "answers").returncode == 0
    done = ulpine("golden", "judge", suite, "answers")
    assert (done.returncode, "0 skipped; 14 cases" in done.stdout) == (3, True), done.stdout
    assert "2 calls: they did not fit" in done.stdout
