"""`ulpine check` on a whole model."""

import json

import pytest

OPS = ["embed", "layer_norm", "linear", "attention", "add", "gelu", "matmul_t", "sample_top_k"]
ALL = [*OPS, "logits", "sampling"]


@pytest.fixture
def check(ulpine, tmp_path):
    """Gives the finished process and the report's results."""

    def run(*arguments):
        process = ulpine("check", *arguments, "--json", "report.json")
        assert process.returncode != 2, process.stderr
        return process, json.loads((tmp_path / "report.json").read_text())["results"]

    return run


@pytest.mark.parametrize("target", ["cpu:scalar", "vulkan"])
@pytest.mark.parametrize("prompt", ["x", "x" * 40])
def test_a_checkpoint_is_judged_op_by_op_and_whole(check, tiny, target, prompt):
    process, results = check(target, "--model", tiny.folder, "--prompt", prompt)
    assert process.returncode == 0, process.stdout
    assert [(r["op"], r["verdict"]) for r in results][:10] == [(op, "pass") for op in ALL]
    assert results[0]["cases"] == 5  # The prefill and four decode steps.


def test_only_the_named_ops_are_judged(check, tiny):
    process, results = check("cpu:scalar", "--model", tiny.folder, "--prompt=x", "--op=gelu")
    assert (process.returncode, [r["op"] for r in results]) == (0, ["gelu", "logits"])


@pytest.mark.parametrize(
    ("option", "why"), [("--op=exp", "does not use it"), ("--type=f16", "a model runs in f32")]
)
def test_what_a_model_cannot_show_is_not_passed(check, tiny, option, why):
    process, _ = check("cpu:scalar", "--model", tiny.folder, "--prompt=x", option)
    assert process.returncode == 3
    assert why in process.stdout


def test_a_models_suite_is_never_of_an_op_that_it_lacks(ulpine, tiny):
    done = ulpine("golden", "write", "suite", "--model", tiny.folder, "--prompt=x", "--op=exp")
    assert (done.returncode, "does not use exp" in done.stderr) == (2, True)


def test_a_bad_model_or_prompt_is_refused(ulpine, tiny):
    for arguments, cause in [
        (["--prompt=x"], "--prompt requires --model"),
        (["--model", tiny.folder, "--prompt", "x" * 41], "context holds 40"),
        (["--model", tiny.folder.parent], "has no config.json"),
        (["--model", ""], "there is no folder"),
    ]:
        process = ulpine("check", "cpu", *arguments)
        assert process.returncode == 2
        assert cause in process.stderr


@pytest.mark.full
def test_plain_check_runs_the_seeded_model(check):
    process, results = check("cpu:scalar", "--quick")
    assert "Model seeded GPT-2" in process.stdout
    assert [(r["op"], r["verdict"]) for r in results][-10:] == [(op, "pass") for op in ALL]


@pytest.mark.full
def test_every_backend_passes_on_gpt2(check):
    process, results = check("--model", "openai-community/gpt2")
    assert process.returncode == 0, process.stdout
    assert {r["op"] for r in results} == set(ALL)
