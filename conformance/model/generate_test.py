"""`ulpine generate` on a tiny checkpoint, beside a GPT-2 written again in NumPy."""

import numpy as np
import pytest


def numpy_logits(tiny, tokens):
    w = {name: weight.astype(np.float64) for name, weight in tiny.weights.items()}
    t, heads, eps = len(tokens), tiny.config["n_head"], tiny.config["layer_norm_epsilon"]

    def norm(x, name):
        z = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps)
        return z * w[f"{name}.weight"] + w[f"{name}.bias"]

    def linear(x, name):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    x = w["wte.weight"][tokens] + w["wpe.weight"][:t]
    for h in (f"h.{layer}" for layer in range(tiny.config["n_layer"])):
        fused = linear(norm(x, f"{h}.ln_1"), f"{h}.attn.c_attn")
        q, k, v = fused.reshape(t, 3, heads, -1).transpose(1, 2, 0, 3)
        p = np.tril(np.exp(q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[-1])))
        mixed = (p / p.sum(-1, keepdims=True) @ v).transpose(1, 0, 2).reshape(t, -1)
        x = x + linear(mixed, f"{h}.attn.c_proj")
        a = linear(norm(x, f"{h}.ln_2"), f"{h}.mlp.c_fc")
        gelu = a / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3)))
        x = x + linear(gelu, f"{h}.mlp.c_proj")
    return norm(x, "ln_f") @ w["wte.weight"].T


@pytest.mark.parametrize("eps", [1e-5, 1e-2])
def test_the_reference_logits_are_gpt2s(tiny, eps):
    tiny.config["layer_norm_epsilon"] = eps
    tiny.save()
    saved = tiny.saved(prompt="a long enough prompt")
    assert (saved["tokens"].dtype, saved["logits"].dtype) == (np.uint32, np.float64)
    expected = numpy_logits(tiny, saved["tokens"])
    assert saved["logits"].shape == expected.shape
    assert np.abs(saved["logits"] - expected).max() <= 1e-10 * np.abs(expected).max()


def greedy_tokens(tiny, prompt, count):
    tokens = list(prompt.encode())
    for _ in range(count):
        tokens.append(int(numpy_logits(tiny, tokens)[-1].argmax()))
    return tokens[len(prompt) :]


@pytest.mark.parametrize("backend", ["reference", "cpu", "vulkan"])
def test_the_greedy_continuation_is_printed_as_text(tiny, backend):
    tiny.weights["wte.weight"][:32] = tiny.weights["wte.weight"][256:] = 0  # Only bytes get drawn.
    tiny.weights["wpe.weight"] *= 32  # Otherwise one token repeats.
    tiny.save()
    expected = bytes(greedy_tokens(tiny, "xyz", 20)).decode(errors="replace")
    assert len(set(expected)) > 3 and "\ufffd" in expected
    result = tiny.generate("--top-k", 1, "--tokens", 20, prompt="xyz", backend=backend)
    assert (result.returncode, result.stdout) == (0, expected + "\n"), result.stderr


def test_a_seed_names_one_text_on_every_backend(tiny):
    def text(seed, backend):
        result = tiny.generate("--seed", seed, "--temperature", 2, "--tokens", 12, backend=backend)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert text(5, "reference") == text(5, "cpu") != text(6, "cpu")


def test_a_backend_saves_its_own_logits(tiny):
    oracle, ours = tiny.saved()["logits"], tiny.saved(backend="cpu")["logits"]
    assert ours.dtype == np.float32
    assert 0 < np.abs(ours - oracle).max() < 1e-3


def test_the_end_token_ends_the_text(tiny):
    tiny.config["eos_token_id"] = [0, *greedy_tokens(tiny, "xyz", 1)]
    tiny.save()
    assert tiny.generate("--top-k", 1, prompt="xyz").stdout == "\n"


@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_a_full_context_ends_the_text_and_says_so(tiny, backend):
    result = tiny.generate("--tokens", 2, prompt="x" * 40, backend=backend)
    assert result.returncode == 0
    assert "context of 40 tokens is full" in result.stderr
    assert tiny.generate("--tokens", 2, prompt="x" * 39, backend=backend).stderr == ""


@pytest.mark.parametrize(
    ("option", "value"),
    [("--top-k", 0), ("--tokens", -1), ("--temperature", 0), ("--temperature", "nan")],
)
def test_an_option_out_of_range_is_named(tiny, option, value):
    assert option in tiny.refusal(option, value)
