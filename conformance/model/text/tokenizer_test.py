"""Byte-pair encoding on a vocabulary small enough to work out by hand."""

import os

import pytest


def pieces(tiny, prompt):
    spelling = {token: piece for piece, token in tiny.vocab.items()}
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


def test_a_prefix_space_and_added_tokens_are_honoured(tiny):
    added = {"7": {"content": "<|end"}}
    tiny.write("tokenizer_config.json", {"add_prefix_space": True, "added_tokens_decoder": added})
    assert pieces(tiny, "the<|endoftext|> the<|end") == "Ġthe <|endoftext|> Ġthe ć"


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
