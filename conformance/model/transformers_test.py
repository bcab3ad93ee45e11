"""The published models, beside the Hugging Face libraries, through the cache that both use."""

import itertools
import json
import os
import random
import re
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


# Some overlap, and some are pieces already.
WORDS = ["<s>", "<s>x", "s>", "[PAD]", "he", "aa", "t t", "é", "<|endoftext|>", "<|end"]
ROLES = ["bos_token", "eos_token", "unk_token", "pad_token", "mask_token", "sep_token", "own_token"]
CLASSES = ["GPT2Tokenizer", "GPT2TokenizerFast", "PreTrainedTokenizerFast", "TokenizersBackend"]


def draw_tokenizer(draw, tiny):
    """The tokenizer's files by name, with their options and tokens at odds with each other."""

    def some(choices, share=0.3):
        return {key: value for key, value in choices.items() if draw.random() < share}

    def flags():
        return {"normalized": draw.random() < 0.5, "special": draw.random() < 0.5}

    def special(tag):
        word = draw.choice(WORDS)
        return draw.choice([word, word, {"content": word, **tag, **some(flags(), 0.5)}])

    def specials(tag):
        roles = some({role: draw.choice([None, *[special(tag)] * 5]) for role in ROLES})
        words = draw.sample(WORDS, 2)
        extra = draw.choice([[], {}, words, {draw.choice(ROLES): words[0]}])
        lists = {"additional_special_tokens": draw.sample(WORDS, 2), "extra_special_tokens": extra}
        return roles | some(lists)

    fresh = itertools.count(len(tiny.vocab))
    ids = {word: tiny.vocab.get(word) or next(fresh) for word in draw.sample(WORDS, 4)}

    def added():
        stale = draw.choice([0] * 9 + [1])
        return [(word, i + stale) for word, i in ids.items()][: draw.randrange(5)]

    plain = {"single_word": False, "lstrip": False, "rstrip": False}
    split = {"type": "ByteLevel", "trim_offsets": True, "add_prefix_space": draw.random() < 0.5}
    padding = {"strategy": {"Fixed": 99}, "direction": "Right", "pad_id": 0, "pad_type_id": 0}
    whole = tiny.tokenizer | some({"padding": padding | {"pad_token": draw.choice(WORDS)}})
    whole["pre_tokenizer"] = split
    whole["added_tokens"] = [{"id": i, "content": w, **plain, **flags()} for w, i in added()]
    options = {
        "tokenizer_class": draw.choice(CLASSES),
        "add_prefix_space": draw.random() < 0.7,
        "added_tokens_decoder": {i: {"content": w, **some(flags(), 0.7)} for w, i in added()},
        "model_specific_special_tokens": {"own_token": draw.choice(WORDS)},
    }
    optional = {
        "tokenizer.json": whole,
        "tokenizer_config.json": some(options, 0.5) | specials({"__type": "AddedToken"}),
        "special_tokens_map.json": specials({}),
        "added_tokens.json": dict(added()),
    }
    config = tiny.config | some({"tokenizer_class": draw.choice(CLASSES)})
    return {"config.json": config} | some(optional, 0.7)


def test_every_mix_of_special_tokens_gives_transformers_ids_or_is_refused(transformers, tiny):
    tiny.config |= {"vocab_size": 300, "n_positions": 200}
    tiny.weights["wte.weight"] = np.zeros((300, tiny.config["n_embd"]), np.float32)
    tiny.weights["wpe.weight"] = np.zeros((200, tiny.config["n_embd"]), np.float32)
    tiny.save()
    tiny.split_tokenizer()
    prompt = "the " + "a".join(WORDS) + " aaa that the"
    trials, agreed = 500, 0
    for seed in range(trials):
        files = draw_tokenizer(random.Random(seed), tiny)
        for name, contents in files.items():
            tiny.write(name, contents)
        done = tiny.generate("--tokens", 0, prompt=prompt)
        if done.returncode == 0:
            theirs = transformers.AutoTokenizer.from_pretrained(tiny.folder)(prompt).input_ids
            assert tiny.saved(prompt=prompt)["tokens"].tolist() == theirs, seed
            agreed += 1
        else:
            assert re.search("needs a tokenizer.json|needs an id|numbers it", done.stderr), seed
        for name in files:
            (tiny.folder / name).unlink()
    print(f"{agreed} of {trials} agree, and the rest are refused")
    assert agreed > trials * 0.75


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
