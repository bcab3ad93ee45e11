"""Byte-pair encoding on a vocabulary small enough to work out by hand."""

import os

import numpy as np
import pytest


def pieces(tiny, prompt):
    spelling = {token: piece for piece, token in tiny.vocab.items()}
    spelling |= {len(spelling) + i: f"#{i}" for i in range(2)}
    return " ".join(spelling[token] for token in tiny.saved(prompt=prompt)["tokens"])


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("the the", "t he Ġthe"),
        ("aaaaa", "aa aaa"),  # The first merge goes everywhere, leftmost first, before the second.
        ("e e", "e Ġ e"),  # No merge crosses a word's end.
        ("a   the  ", "a ĠĠ Ġthe ĠĠ"),  # A run of spaces leaves its last one to the next word.
        ("he's 's", "he 's Ġ ' s"),
        ("é\n", "Ã© Ċ"),
        ("a<|endoftext|> t", "a <|endoftext|> Ġt"),
    ],
)
def test_text_becomes_pieces(tiny, prompt, expected):
    assert pieces(tiny, prompt) == expected


OPTIONS, MAP, ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


@pytest.fixture
def roomy(tiny):
    """With rows for two more tokens, which `pieces` spells #0 and #1."""
    tiny.weights["wte.weight"] = np.pad(tiny.weights["wte.weight"], [(0, 2), (0, 0)])
    tiny.config["vocab_size"] += 2
    tiny.save()
    return tiny


def write(tiny, files):
    for name, contents in files.items():
        before = {"config.json": tiny.config, "tokenizer.json": tiny.tokenizer}.get(name, {})
        tiny.write(name, before | contents)


SPACE_IN_WHOLE = {
    "tokenizer.json": {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": True}}
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({OPTIONS: {"add_prefix_space": True}}, "Ġthe <|endoftext|> Ġthe"),
        ({OPTIONS: GENERIC | {"add_prefix_space": True}}, "t he <|endoftext|> t he"),
        (SPACE_IN_WHOLE, "t he <|endoftext|> t he"),
        (SPACE_IN_WHOLE | {OPTIONS: GENERIC}, "Ġthe <|endoftext|> Ġthe"),
        (SPACE_IN_WHOLE | {"config.json": GENERIC}, "Ġthe <|endoftext|> Ġthe"),
    ],
)
def test_the_class_decides_which_file_gives_the_prefix_space(tiny, files, expected):
    write(tiny, files)
    assert pieces(tiny, "the<|endoftext|>the") == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({OPTIONS: {"pad_token": "xy"}}, "#0 z Ġthe"),
        ({OPTIONS: {"image_token": "xy", "sep_token": "z "}}, "#1 #0 t he"),
        ({OPTIONS: {"additional_special_tokens": ["z ", "xy"]}}, "#1 #0 t he"),
        ({OPTIONS: {"extra_special_tokens": {"image_token": "xy"}}}, "#0 z Ġthe"),
        ({OPTIONS: {"unk_token": "he"}}, "x y z Ġt he"),
        (
            {MAP: {"mask_token": {"content": "xy"}, "additional_special_tokens": ["z "]}},
            "#0 #1 t he",
        ),
        ({OPTIONS: {"pad_token": "xy"}, MAP: {"pad_token": "yz"}}, "x #0 Ġthe"),
        ({OPTIONS: {"added_tokens_decoder": {}}, MAP: {"pad_token": "xy"}}, "x y z Ġthe"),
        ({OPTIONS: {"added_tokens_decoder": {"267": {"content": "xy"}}}}, "#0 z Ġthe"),
        ({ADDED: {"xy": 267, "yz": 268}}, "#0 z Ġthe"),
        ({ADDED: {"xy": 267, "yz": 268}, MAP: {"pad_token": "yz"}}, "x #1 Ġthe"),  # Special first.
    ],
)
def test_special_and_added_tokens_are_honoured(roomy, files, expected):
    write(roomy, files)
    assert pieces(roomy, "xyz the") == expected


def test_the_end_token_is_special_only_while_it_has_a_role(tiny):
    tiny.split_tokenizer()
    tiny.write(OPTIONS, {"bos_token": None, "eos_token": "#", "unk_token": None})
    assert pieces(tiny, "<|endoftext|>") == " ".join("<|endoftext|>")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({OPTIONS: {"tokenizer_class": "BertTokenizer"}}, 'tokenizer_class is "BertTokenizer"'),
        ({"config.json": {"tokenizer_class": "RobertaTokenizer"}}, "tokenizer_class is"),
        ({OPTIONS: {"auto_map": {"AutoTokenizer": ["a.B", None]}}}, "auto_map is"),
        ({OPTIONS: {"fast_tokenizer_files": ["tokenizer.4.json"]}}, "fast_tokenizer_files is"),
        ({MAP: {"add_bos_token": True}}, "add_bos_token is true"),
        ({MAP: {"mask_token": {"content": "x", "lstrip": True}}}, "mask_token/lstrip is true"),
        ({OPTIONS: {"pad_token": 0}}, "pad_token is 0"),
        ({OPTIONS: {"b_token": "xy", "a_token": "yz"}}, "needs an id in added_tokens_decoder"),
        ({OPTIONS: {"pad_token": "caf"}}, "gives token 267, but the model's vocab_size is 267"),
    ],
)
def test_what_would_not_give_transformers_ids_is_refused(tiny, files, cause):
    write(tiny, files)
    assert cause in tiny.refusal()


def test_a_token_that_transformers_renumbers_is_refused_only_in_a_prompt(roomy):
    roomy.write(ADDED, {"xy": 268})
    assert pieces(roomy, "the") == "t he"
    assert (
        "added_tokens.json gives 'xy' the id 268, but transformers numbers it 267"
        in roomy.refusal(prompt="xyz")
    )


def test_the_generic_class_needs_the_whole_tokenizer(tiny):
    tiny.split_tokenizer()
    tiny.write(OPTIONS, GENERIC)
    assert "which needs a tokenizer.json" in tiny.refusal()


@pytest.mark.parametrize(
    ("part", "value", "cause"),
    [
        ("normalizer", {"type": "NFC"}, "normalizer is"),
        ("pre_tokenizer", {"type": "Metaspace"}, 'pre_tokenizer/type is "Metaspace"'),
        ("model", {"type": "WordPiece"}, 'model/type is "WordPiece"'),
        ("model", {"vocab": {"a": -1}, "merges": []}, "a is -1"),
        ("model", {"vocab": {"a": 0}, "merges": ["a"]}, "must be two pieces"),
        ("model", {"vocab": {"a": 0}, "merges": ["a a"]}, "merge 1 needs 'aa'"),
        ("model", {"vocab": {"a": 0}, "merges": []}, "no token for byte 0x74"),
        ("added_tokens", [{"id": 0, "content": "x", "lstrip": True}], "lstrip is true"),
    ],
)
def test_another_kind_of_tokenizer_is_refused(tiny, part, value, cause):
    tiny.write("tokenizer.json", tiny.tokenizer | {part: value})
    assert cause in tiny.refusal()


def test_a_bad_merge_is_found_by_line(tiny):
    tiny.split_tokenizer()
    (tiny.folder / "merges.txt").write_text("h e\n\na b c\n")
    assert "merges.txt, line 3" in tiny.refusal()


def test_merges_that_stop_early_are_noticed(tiny):
    tiny.split_tokenizer()
    file = tiny.folder / "merges.txt"
    lines = file.read_bytes().splitlines()
    file.write_bytes(b"\r".join(lines))
    assert pieces(tiny, "##") == "##"
    for kept in (lines[:-1], []):
        file.write_bytes(b"\n".join(kept))
        assert "merges.txt is truncated" in tiny.refusal()


def test_a_prompt_must_be_text_that_fits(tiny):
    assert "the prompt is empty" in tiny.refusal(prompt="")
    assert "not valid UTF-8" in tiny.refusal(prompt=os.fsdecode(b"caf\xe9"))
    assert "41 tokens, but the model's context holds 40" in tiny.refusal(prompt="x" * 41)
    assert "has 50000 tokens" in tiny.refusal(prompt="a" * 100_000)
