"""The published models, beside the Hugging Face libraries, through the cache that both use."""

import json
import os
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

pytestmark = pytest.mark.full

GPT2, DISTILGPT2 = "openai-community/gpt2", "distilbert/distilgpt2"
TEXTS = [
    "Où est le café? Ångström, naïve, Straße, e\u0301 and Ελληνικά.",
    "Emoji: 🙂👍🏽 👩‍👩‍👧 🇫🇷❤️!",
    "東京タワーは333メートル。한국어와 中文，。",
    "  two,   three,\t\ttabs,\u00a0\u00a0no-break, \u3000wide, \u180e\u180ea and last    ",
    "I'm sure they'll say it's 'twas, WE'RE don’t you've she'd o'clock",
    "one\ntwo\n\n three \n\r\n\tfour\n\n\n",
    "x=3.14159e-10+1,024²½ <|endoftext|> <|endoftext|><|endoftext| ---=== ٣٤",
]


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture
def saved(ulpine, tmp_path):
    def run(model, prompt, **env):
        options = ["--backend=reference", "--tokens=0", "--logits=out.safetensors"]
        result = ulpine("generate", "--model", model, f"--prompt={prompt}", *options, env=env)
        assert result.returncode == 0, result.stderr
        return load_file(tmp_path / "out.safetensors")

    return run


@pytest.mark.parametrize("name", [GPT2, DISTILGPT2])
def test_tokens_and_logits_agree_with_float64_transformers(transformers, saved, name, tmp_path):
    prompt = "The capital of France is Paris. " + " ".join(TEXTS)
    ours = saved(name, prompt)
    tokens = transformers.AutoTokenizer.from_pretrained(name)(prompt).input_ids
    assert ours["tokens"].tolist() == tokens

    # In a process of its own: in this one, our kernels/ folder hides a module that it looks for.
    script = f"""import numpy, torch, transformers
model = transformers.AutoModelForCausalLM.from_pretrained("{name}").double()
numpy.save("theirs.npy", model(torch.tensor([{tokens}])).logits[0].detach().numpy())"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    theirs = np.load(tmp_path / "theirs.npy")
    error = np.abs(ours["logits"] - theirs).max() / np.abs(theirs).max()
    print(f"{name}: {len(tokens)} tokens, error {error:.1e} of the largest logit")
    assert error <= 1e-10


# For each folder that it is given: the logits of its config, and the model saved in another form.
EVERY_CONFIG = """
import dataclasses, json, numpy, sys, torch, transformers
for folder in sys.argv[1:]:
    try:
        model = transformers.GPT2LMHeadModel.from_pretrained(folder).double()
        logits = model(torch.tensor([list(b"xyz123")])).logits[0].detach().numpy()
    except Exception:
        continue
    numpy.save(f"{folder}/theirs.npy", logits)
    model.bfloat16().save_pretrained(f"{folder}/again", max_shard_size="8KB")
print(json.dumps([field.name for field in dataclasses.fields(transformers.GPT2Config)]))
"""
CHANGES = [
    *(("activation_function", n) for n in ["gelu_pytorch_tanh", "gelu_accurate", "gelu_fast"]),
    *((key, 0.5) for key in ["resid_pdrop", "embd_pdrop", "attn_pdrop", "initializer_range"]),
    *((key, False) for key in ["scale_attn_weights", "use_cache", "is_causal"]),
    ("scale_attn_by_inverse_layer_idx", True),
    ("reorder_and_upcast_attn", True),
    ("add_cross_attention", True),
    ("is_encoder_decoder", True),
    ("tie_word_embeddings", False),
    ("chunk_size_feed_forward", 2),
    ("layer_norm_epsilon", 1e-3),
    ("n_head", 2),
    ("n_inner", 72),
]
# Sizes, which the tensors' shapes check, and what only other heads or the library's interface use.
NOT_TRIED = """vocab_size n_positions n_embd n_layer bos_token_id eos_token_id pad_token_id dtype
summary_type summary_use_proj summary_activation summary_proj_to_labels summary_first_dropout
transformers_version architectures output_hidden_states return_dict id2label label2id
problem_type"""


def test_every_config_option_is_honoured_or_refused_by_name(transformers, tiny, tmp_path):
    folders = [shutil.copytree(tiny.folder, tmp_path / str(i)) for i in range(len(CHANGES))]
    for folder, (key, value) in zip(folders, CHANGES, strict=True):
        (folder / "config.json").write_text(json.dumps(tiny.config | {key: value}))
    command = [sys.executable, "-c", EVERY_CONFIG, *folders]
    options = json.loads(subprocess.check_output(command, cwd=tmp_path).splitlines()[-1])
    assert set(options) - dict(CHANGES).keys() - set(NOT_TRIED.split()) == set()

    honoured = 0
    for folder, (key, _) in zip(folders, CHANGES, strict=True):
        tiny.folder = folder
        done = tiny.generate("--tokens", 0)
        if done.returncode != 0:
            assert ("lm_head" if key == "tie_word_embeddings" else key) in done.stderr
            continue
        ours, theirs = tiny.saved(prompt="xyz123")["logits"], np.load(folder / "theirs.npy")
        assert np.abs(ours - theirs).max() <= 1e-10 * np.abs(theirs).max(), key
        tiny.folder = folder / "again"
        shutil.copy(folder / "tokenizer.json", tiny.folder)
        assert (tiny.folder / "model.safetensors.index.json").exists()
        assert np.array_equal(tiny.saved(prompt="xyz123")["logits"], ours), key
        honoured += 1
    assert honoured == 13


@pytest.mark.parametrize("files", [["tokenizer.json"], ["vocab.json", "merges.txt"]])
def test_token_ids_agree_on_hard_and_shuffled_text(transformers, tiny, files):
    download = pytest.importorskip("huggingface_hub").hf_hub_download
    tiny.config |= {"vocab_size": 50257, "n_positions": 1024}
    tiny.weights["wte.weight"] = np.zeros((50257, tiny.config["n_embd"]), np.float32)
    tiny.weights["wpe.weight"] = np.zeros((1024, tiny.config["n_embd"]), np.float32)
    tiny.save()
    (tiny.folder / "tokenizer.json").unlink()
    for file in files:
        (tiny.folder / file).symlink_to(download(GPT2, file))

    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
    draw = random.Random(1)
    shuffled = ["a" + "".join(draw.choices("".join(TEXTS), k=150)) for _ in range(20)]
    for text in TEXTS + shuffled:
        assert tiny.saved(prompt=text)["tokens"].tolist() == tokenizer(text).input_ids, text


def test_each_program_can_use_what_the_other_downloaded(transformers, saved, tmp_path):
    script = (
        "from transformers import AutoModelForCausalLM as M, AutoTokenizer as T;"
        f"M.from_pretrained('{DISTILGPT2}'); print(T.from_pretrained('{DISTILGPT2}').encode('a b'))"
    )

    def python(**env):
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, env=os.environ | env, text=True).strip()

    ours, theirs = str(tmp_path / "ours"), str(tmp_path / "theirs")
    tokens = str(saved(DISTILGPT2, "a b", HF_HUB_CACHE=ours)["tokens"].tolist())
    assert python(HF_HUB_CACHE=ours, HF_HUB_OFFLINE="1") == tokens
    assert python(HF_HUB_CACHE=theirs) == tokens
    offline = saved(DISTILGPT2, "a b", HF_HUB_CACHE=theirs, HF_HUB_OFFLINE="1")
    assert str(offline["tokens"].tolist()) == tokens
