"""A tiny checkpoint that tests change and then save, so that they need no network."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

Run = Callable[..., subprocess.CompletedProcess[str]]

# Rows of 72 bytes miss every GPU's alignment.
LAYERS, HEADS, WIDTH, CONTEXT = 2, 3, 18, 40
MERGES = ["Ġ t", "h e", "Ġt he", "a a", "aa a", "Ġ Ġ", "Ã ©", "' s", "e Ġ", "# #"]


def byte_alphabet() -> list[str]:
    spare = iter(range(256, 512))
    return [chr(b if chr(b).isprintable() and b != 32 else next(spare)) for b in range(256)]


def random_weights(vocabulary: int) -> dict[str, Any]:
    """Multiples of 1/64, which f16 and bf16 hold exactly."""
    d = WIDTH
    shapes: dict[str, tuple[int, ...]] = {"ln_f": (d,)}
    for layer in range(LAYERS):
        block = {
            "ln_1": (d,),
            "attn.c_attn": (d, 3 * d),
            "attn.c_proj": (d, d),
            "ln_2": (d,),
            "mlp.c_fc": (d, 4 * d),
            "mlp.c_proj": (4 * d, d),
        }
        shapes |= {f"h.{layer}.{name}": shape for name, shape in block.items()}
    tensors = {f"{name}.weight": shape for name, shape in shapes.items()}
    tensors |= {f"{name}.bias": shape[-1:] for name, shape in shapes.items()}
    tensors |= {"wte.weight": (vocabulary, d), "wpe.weight": (CONTEXT, d)}
    random = np.random.default_rng(1)
    return {
        name: (random.integers(-64, 65, shape) / 64).astype(np.float32)
        for name, shape in tensors.items()
    }


class Tiny:
    """Token b is byte b; then come the merges' results, and <|endoftext|>."""

    def __init__(self, folder: Path, ulpine: Run) -> None:
        self.folder, self.ulpine = folder, ulpine
        pieces = [*byte_alphabet(), *(merge.replace(" ", "") for merge in MERGES), "<|endoftext|>"]
        self.vocab = {piece: token for token, piece in enumerate(pieces)}
        self.weights = random_weights(len(pieces))
        self.config: dict[str, Any] = {
            "model_type": "gpt2",
            "n_layer": LAYERS,
            "n_head": HEADS,
            "n_embd": WIDTH,
            "n_positions": CONTEXT,
            "vocab_size": len(pieces),
            "bos_token_id": len(pieces) - 1,
            "eos_token_id": len(pieces) - 1,
            "layer_norm_epsilon": 1e-5,
        }
        self.tokenizer: dict[str, Any] = {
            "added_tokens": [{"id": len(pieces) - 1, "content": "<|endoftext|>"}],
            "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
            "model": {"type": "BPE", "vocab": self.vocab, "merges": list(MERGES)},
        }
        self.save()

    def save(self) -> None:
        self.folder.mkdir(exist_ok=True)
        self.write("config.json", self.config)
        self.write("tokenizer.json", self.tokenizer)
        save_file(self.weights, self.folder / "model.safetensors")

    def write(self, name: str, value: object) -> None:
        text = json.dumps(value, indent=2, ensure_ascii=False)
        (self.folder / name).write_text(text, encoding="utf-8")

    def split_tokenizer(self) -> None:
        (self.folder / "tokenizer.json").unlink()
        self.write("vocab.json", self.vocab)
        lines = ["#version: 0.2", *MERGES, ""]
        (self.folder / "merges.txt").write_text("\n".join(lines), encoding="utf-8")

    def generate(
        self, *arguments: object, prompt: str = "the café's", backend: str = "reference"
    ) -> subprocess.CompletedProcess[str]:
        return self.ulpine(
            "generate", "--model", self.folder, "--prompt", prompt, "--backend", backend, *arguments
        )

    def saved(self, **options: str) -> dict[str, Any]:
        """What --logits writes."""
        file = self.folder.parent / "logits.safetensors"
        result = self.generate("--tokens", 0, "--logits", file, **options)
        assert result.returncode == 0, result.stderr
        return load_file(file)

    def refusal(self, *arguments: object, **options: str) -> str:
        result = self.generate(*arguments, **options)
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        return result.stderr


@pytest.fixture
def tiny(tmp_path: Path, ulpine: Run) -> Tiny:
    return Tiny(tmp_path / "modèle un", ulpine)
