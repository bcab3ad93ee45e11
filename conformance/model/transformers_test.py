"""The published models, beside the Hugging Face libraries, through the cache that both use."""

import os
import random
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
