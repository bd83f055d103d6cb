"""Converting a model's safetensors to the GGUF file that llama.cpp runs, with no PyTorch."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
from huggingface_hub.utils.tqdm import tqdm

# Each has Llama's layers, and is listed with llama.cpp's name for how it splits text.
ARCHITECTURES = {
    "granite": (gguf.MODEL_ARCH.GRANITE, "refact"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
}
Q4, Q8 = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] not in ARCHITECTURES or config.get("rope_scaling"):
        raise ValueError(f"{folder} cannot be converted. Set COPILOT_MODEL to a GGUF file of it.")
    architecture, splitter = ARCHITECTURES[config["model_type"]]
    unfinished = target.with_suffix(f".{os.getpid()}.part")
    writer = gguf.GGUFWriter(unfinished, gguf.MODEL_ARCH_NAMES[architecture])
    _add_sizes(writer, config)
    _add_tokenizer(writer, folder, config["vocab_size"], splitter)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    counted = tqdm(_tensors(folder), "Converting", unit=" tensors")  # type: ignore[no-untyped-call]
    for name, weights in counted:
        layer = name.split(".")[-2]
        if count := heads.get(layer):
            # llama.cpp rotates neighbouring rows together, where Transformers pairs two halves.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        own_name = str(names.get_name(name, try_suffixes=[".weight"]))
        if weights.ndim == 1:
            writer.add_tensor(own_name, weights)
        else:
            # These are a small part of the model, and lose the most at four bits.
            kind = Q8 if layer in ("embed_tokens", "lm_head", "k_proj", "v_proj") else Q4
            writer.add_tensor(own_name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def _add_sizes(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    setters = {
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_hidden_layers": writer.add_block_count,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
        "vocab_size": writer.add_vocab_size,
        "attention_multiplier": writer.add_attention_scale,
        "embedding_multiplier": writer.add_embedding_scale,
        "residual_multiplier": writer.add_residual_scale,
        "logits_scaling": writer.add_logit_scale,
    }
    for name in sorted(setters.keys() & config.keys()):
        setters[name](config[name])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int, splitter: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    known = {at: (text, gguf.TokenType.NORMAL) for text, at in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        known[added["id"]] = added["content"], kind
    tokens = [known.get(at, (f"[PAD{at}]", gguf.TokenType.UNUSED)) for at in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([text for text, _kind in tokens])
    writer.add_token_types([kind for _text, kind in tokens])
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False  # a chat template writes its own
    special.add_to_gguf(writer, quiet=True)


def _tensors(folder: Path) -> Iterator[tuple[str, Any]]:
    for path in sorted(folder.glob("model*.safetensors")):
        with gguf.utility.SafetensorsLocal(path) as tensors:
            for name, tensor in tensors.items():
                kind = gguf.GGMLQuantizationType[tensor.dtype]
                yield name, gguf.dequantize(tensor.mmap_bytes(), kind).reshape(tensor.shape)
