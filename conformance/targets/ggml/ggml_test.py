"""ggml's backends on generated cases, and GGUF models node by node."""

import json
import shlex

import pytest

full = pytest.mark.full
LONG = "a dozen bytes"  # Past 8 tokens, backends change kernels.


def report(ulpine, tmp_path, *arguments, env=None):
    done = ulpine("check", *arguments, "--json", "report.json", env=env)
    assert done.returncode != 2, done.stderr
    return done, json.loads((tmp_path / "report.json").read_text())


def failures(found):
    return [result for result in found["results"] if result["verdict"] == "fail"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "there is no folder 'build'"),
        ([], "there is no ggml-backend.h under build"),
        (["include/ggml-backend.h", "lib/libggml.a"], "-DBUILD_SHARED_LIBS=ON"),
        (["ggml/include/ggml-backend.h", "build/bin/libggml.so"], "cannot load"),
    ],
)
def test_a_folder_without_a_usable_ggml_is_refused(ulpine, tmp_path, files, cause):
    if files is not None:
        (tmp_path / "build").mkdir()
    for file in files or []:
        (tmp_path / "build" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "build" / file).touch()
    done = ulpine("check", "ggml:build")
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_gguf_model_needs_ggml(ulpine):
    done = ulpine("check", "cpu", "--model", "model.gguf")
    assert done.returncode == 2
    assert "ggml:PREFIX" in done.stderr


def test_a_replay_file_cannot_name_a_ggml_elsewhere(ulpine, save_replay):
    import numpy as np

    one = np.ones(1, np.float32)
    done = ulpine("replay", save_replay("ggml:/usr:CPU", "add", {"n": 1}, {"a": one, "b": one}))
    assert done.returncode == 2
    assert "if you trust that one" in done.stderr


@full
@pytest.mark.parametrize("device", ["CPU", "vulkan"])
def test_the_ops_of_a_model_pass(ulpine, tmp_path, prefix, device):
    ops = "silu,rope.neox,set_rows.f16,mul_mat.vector.add.q4_K,mul_mat.q4_K,add.add.add"
    done, found = report(ulpine, tmp_path, f"ggml:{prefix}:{device}", "--quick", "--op", ops)
    assert done.returncode == 0, done.stdout
    assert {result["op"] for result in found["results"]} >= set(ops.split(","))


@full
def test_attention_in_f16_may_underflow_and_overflow_on_its_way(ulpine, prefix):
    ops = "flash_attn_ext.f16,flash_attn_ext.softcap.f16"
    done = ulpine("check", f"ggml:{prefix}:CPU", "--op", ops)
    assert done.returncode == 0, done.stdout


@full
def test_sums_of_f16_may_overflow_beside_a_sink(ulpine, prefix):
    done = ulpine("check", f"ggml:{prefix}:Vulkan0", "--quick", "--op", "flash_attn_ext.sinks.f16")
    assert done.returncode == 0, done.stdout


@full
def test_vulkans_attention_needs_aligned_rows_and_the_cpus_does_not(ulpine, tmp_path, prefix):
    targets = [f"ggml:{prefix}:{device}" for device in ("CPU", "Vulkan0")]
    flags = ["--quick", "--fail-fast", "--op", "flash_attn_ext.unaligned.f16"]
    assert ulpine("check", targets[0], *flags).returncode == 0
    _, found = report(ulpine, tmp_path, targets[1], *flags)
    assert failures(found)[0]["cause_kind"] == "strides"


@full
def test_a_named_op_is_not_taken_for_ggmls_own(ulpine, tmp_path, prefix):
    done, found = report(ulpine, tmp_path, f"ggml:{prefix}:CPU", "--quick", "--op", "gelu")
    assert done.returncode == 0, done.stdout
    assert {result["op"] for result in found["results"]} == {"gelu.table"}


@full
def test_quantised_activations_are_needed_in_the_profile(ulpine, prefix):
    arguments = ["check", f"ggml:{prefix}:CPU", "--quick", "--op", "mul_mat.vector.q4_0"]
    assert ulpine(*arguments, "--profile", "ieee", "--fail-fast").returncode == 1


@full
def test_vulkans_norm_fails_and_the_cpus_passes(ulpine, tmp_path, prefix):
    targets = [f"ggml:{prefix}:{device}" for device in ("CPU", "Vulkan0")]
    _, found = report(ulpine, tmp_path, *targets, "--quick", "--op", "norm")
    assert [result["verdict"] for result in found["results"]] == ["pass", "fail"]
    replay = failures(found)[0]["replay"]
    assert [ulpine("replay", replay, one, "--oracle", "mpfr").returncode for one in targets] == [
        0,
        1,
    ]


@full
@pytest.mark.parametrize("device", ["CPU", "Vulkan0"])
def test_a_write_past_the_result_is_seen(ulpine, tmp_path, prefix, plant, device):
    arguments = [f"ggml:{prefix}:{device}", "--quick", "--fail-fast", "--op", "leaky_relu"]
    _, found = report(ulpine, tmp_path, *arguments, env=plant("LEAKY_RELU", "overrun"))
    assert failures(found)[0]["detail"] == "written 1 element past its end"


@full
def test_an_unknown_device_is_not_run(ulpine, prefix):
    done = ulpine("check", f"ggml:{prefix}:CUDA0")
    assert done.returncode == 3
    assert "no device 'CUDA0', only" in done.stdout


@full
def test_the_adapter_is_built_once(ulpine, tmp_path, prefix):
    compiler = tmp_path / "counting-cc"
    compiler.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(tmp_path))}/calls\nexec cc "$@"\n')
    compiler.chmod(0o755)
    env = {"CC": str(compiler), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    for _ in range(2):
        assert (
            ulpine("check", f"ggml:{prefix}:CPU", "--quick", "--op", "neg", env=env).returncode == 0
        )
    assert (tmp_path / "calls").read_text() == "\n"


@full
@pytest.mark.parametrize(
    ("family", "op"),
    [
        ("llama", "rope.factors"),
        ("qwen2", "add.broadcast.f32"),
        ("qwen3", "rope.neox"),
        ("gemma", "geglu.table"),
        ("gemma2", "flash_attn_ext.softcap.f16"),
        ("gemma3", "scale"),
        ("qwen2moe", "div"),
        ("qwen3moe", "mul_mat_id.q4_K"),
        ("gpt-oss", "rope.neox.yarn"),
    ],
)
def test_every_node_of_a_family_is_judged(ulpine, tmp_path, prefix, model, family, op):
    arguments = [f"ggml:{prefix}:CPU", "--model", model(family), "--prompt", LONG]
    done, found = report(ulpine, tmp_path, *arguments)
    assert done.returncode == 0, done.stdout
    assert op in {result["op"] for result in found["results"]}


@full
@pytest.mark.parametrize(
    ("settings", "op"),
    [
        ({"LLAMA_ARG_FLASH_ATTN": "off"}, "mul_mat.precise.f16"),
        ({"LLAMA_ARG_CACHE_TYPE_K": "q8_0", "LLAMA_ARG_CACHE_TYPE_V": "q8_0"}, "set_rows.q8_0"),
    ],
)
def test_llamas_settings_are_heeded(ulpine, tmp_path, prefix, model, settings, op):
    done, found = report(ulpine, tmp_path, f"ggml:{prefix}:CPU", "--model", model(), env=settings)
    assert done.returncode == 0, done.stdout
    assert op in {result["op"] for result in found["results"]}


@full
@pytest.mark.parametrize("device", ["CPU", "Vulkan0"])
def test_a_planted_fault_is_placed_at_its_node(ulpine, tmp_path, prefix, model, plant, device):
    target = f"ggml:{prefix}:{device}"
    arguments = [target, "--model", model(), "--prompt", LONG]
    done, found = report(ulpine, tmp_path, *arguments, env=plant("ffn_up-1"))
    (failure,) = failures(found)
    assert done.returncode == 1
    assert failure["backend"] == target
    assert "'ffn_up-1', layer 1" in failure["case"]
    assert "first faulty node" in failure["case"]
    assert ulpine("replay", failure["replay"], target).returncode == 0
    assert ulpine("replay", failure["replay"], target, env=plant("MUL_MAT")).returncode == 1


@full
def test_a_crash_is_placed_at_its_node(ulpine, tmp_path, prefix, model, plant):
    arguments = [f"ggml:{prefix}:CPU", "--model", model()]
    _, found = report(ulpine, tmp_path, *arguments, env=plant("attn_norm-1", "crash"))
    (failure,) = failures(found)
    assert "'attn_norm-1', layer 1" in failure["case"]
    assert "crashed" in failure["detail"]


@full
@pytest.mark.parametrize(
    ("tensor", "factor", "node"),
    [("blk.1.ffn_norm.weight", 1e5, "ffn_gate-1"), ("blk.0.attn_v.weight", 1.4e4, "__fattn__-0")],
)
def test_an_overflow_of_f16_is_placed(ulpine, tmp_path, prefix, model, tensor, factor, node):
    target, loud = f"ggml:{prefix}:CPU", model("llama", "F16", ((tensor, factor),))
    _, found = report(ulpine, tmp_path, target, "--model", loud, "--quick", "--prompt", "a" * 40)
    failure = failures(found)[0]
    assert f"'{node}'" in failure["case"]
    assert "overflow the f16" in failure["cause"]
    assert ulpine("replay", failure["replay"], target).returncode == 1


@full
def test_a_kernel_that_is_blind_at_every_node_is_incomplete(ulpine, prefix, model):
    arguments = [f"ggml:{prefix}:CPU", "--model", model(), "--quick", "--op", "mul_mat"]
    done = ulpine("check", *arguments, "--profile", "accumulator=bf16,rounding=directed")
    assert (done.returncode, "and at every one with the sizes of node" in done.stdout) == (3, True)


@full
def test_nodes_that_cannot_be_judged_make_it_incomplete(ulpine, prefix, model):
    done = ulpine("check", f"ggml:{prefix}:CPU", "--model", model("llama", "IQ4_XS"), "--quick")
    assert done.returncode == 3
    assert "cannot decode iq4_xs" in done.stdout


@full
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-1000], "corrupted or incomplete"),
        (lambda data: data[:300], "failed to read"),
        (lambda data: b"PK" + data, "is not a GGUF file"),
        (lambda data: b"", "it is empty"),
        (lambda data: data.replace(b"llama", b"alpac"), "unknown model architecture"),
    ],
)
def test_a_damaged_model_is_refused(ulpine, tmp_path, prefix, model, damage, cause):
    (tmp_path / "model.gguf").write_bytes(damage(model().read_bytes()))
    done = ulpine("check", f"ggml:{prefix}:CPU", "--model", "model.gguf")
    assert done.returncode == 2
    assert cause in done.stderr
