"""A small BERT model that tells how alike two texts are in meaning. It runs on NumPy alone."""

import json
import math
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np

MAX_TOKENS = 64
MAX_PIECE_CHARS = 16
KEPT_TEXTS = 20_000
MAX_READING_S = 2


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        pieces = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        self._pieces = {text: (at, score) for at, (text, score) in enumerate(pieces)}
        with gguf.utility.SafetensorsLocal(folder / "model.safetensors") as tensors:
            # They stay on disk, and only the rows of the words in use are ever read.
            self._weights = {
                name: np.asarray(tensor.mmap_bytes()).view(np.float32).reshape(tensor.shape)
                for name, tensor in tensors.items()
                if tensor.dtype == "F32"
            }
        self._kept: dict[str, Any] = {}

    def likenesses(self, message: str, texts: Sequence[str]) -> list[float]:
        """The cosine of the message and each text. The texts are kept, and the message is not.

        A text that there was no time to read gets 0, and is read by a later call.
        """
        if len(self._kept) > KEPT_TEXTS:
            self._kept = {}
        kept, asked, stops_at = self._kept, self._vector(message), time.monotonic() + MAX_READING_S
        for text in texts:
            if text not in kept and time.monotonic() < stops_at:
                kept[text] = self._vector(text)
        return [float(asked @ kept[text]) if text in kept else 0 for text in texts]

    def _vector(self, text: str) -> Any:
        words = unicodedata.normalize("NFKC", text).split()[:MAX_TOKENS]
        tokens = [token for word in words for token in self._tokens(f"▁{word}")][:MAX_TOKENS]
        tokens = [self._pieces["<s>"][0], *tokens, self._pieces["</s>"][0]]
        x = (
            self._weights["embeddings.word_embeddings.weight"][tokens]
            + self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        x = self._normalise(x, "embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            x = self._layer(x, f"encoder.layer.{layer}")
        mean = x.mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _tokens(self, word: str) -> list[int]:
        """The likeliest way to split the word into known pieces."""
        unknown = self._pieces["<unk>"][0], -100.0
        best: list[tuple[float, list[int]]] = [(0, [])]
        for end in range(1, min(len(word), MAX_TOKENS) + 1):
            ways = [
                (best[start][0] + piece[1], [*best[start][1], piece[0]])
                for start in range(max(end - MAX_PIECE_CHARS, 0), end)
                if (piece := self._pieces.get(word[start:end], end - start == 1 and unknown))
            ]
            best.append(max(ways))
        return best[-1][1]

    def _layer(self, x: Any, name: str) -> Any:
        shape = len(x), self._config["num_attention_heads"], -1
        query, key, value = (
            self._linear(x, f"{name}.attention.self.{part}").reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = (scores / scores.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1)
        x = x + self._linear(mixed.reshape(x.shape), f"{name}.attention.output.dense")
        x = self._normalise(x, f"{name}.attention.output")
        wide = self._linear(x, f"{name}.intermediate.dense")
        gelu = wide / 2 * (1 + np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide)))
        return self._normalise(x + self._linear(gelu, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, x: Any, name: str) -> Any:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalise(self, x: Any, name: str) -> Any:
        x = x - x.mean(axis=-1, keepdims=True)
        x = x / np.sqrt(x.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return x * weight + bias
