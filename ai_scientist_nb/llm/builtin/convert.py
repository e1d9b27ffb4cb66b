"""Turn a SmolLM2 checkpoint into a 4-bit GGUF file, one tensor at a time so that it fits in little memory."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
from tqdm.auto import tqdm

Json = dict[str, Any]
Storage = gguf.GGMLQuantizationType
CHECKPOINT_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
ROWS_AT_ONCE = 2048


def convert(checkpoint: Path, target: Path) -> None:
    """Write the checkpoint in a folder as a GGUF file at `target`."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, checkpoint)

    # The safetensors package cannot hand bfloat16 to NumPy, and torch is too heavy to install for this.
    with (checkpoint / "model.safetensors").open("rb") as weights:
        tensors = json.loads(weights.read(int.from_bytes(weights.read(8), "little")))
        tensors.pop("__metadata__", None)
        start = weights.tell()
        for name, tensor in tensors.items():
            storage = _storage(name, tensor["shape"])
            shape = gguf.quant_shape_to_byte_shape(tensor["shape"], storage)
            renamed = names.get_name(name, try_suffixes=(".weight",)) or name
            writer.add_tensor_info(renamed, shape, np.dtype(np.uint8), math.prod(shape), raw_dtype=storage)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tqdm(tensors.items(), desc="Converting", unit="tensor", mininterval=1):
            weights.seek(start + tensor["data_offsets"][0])
            writer.write_tensor_data(_quantised(name, _rows(weights, tensor["shape"]), tensor["shape"], config))
    writer.close()


def _storage(name: str, shape: list[int]) -> Storage:
    if len(shape) == 1:
        return Storage.F32
    # The embedding doubles as the output layer, where four bits cost the most accuracy.
    return Storage.Q8_0 if "embed_tokens" in name else Storage.Q4_0


def _rows(weights: BinaryIO, shape: list[int]) -> Iterator[np.ndarray]:
    height, width = math.prod(shape[:-1]), shape[-1]
    for first in range(0, height, ROWS_AT_ONCE):
        raw = np.frombuffer(weights.read(min(ROWS_AT_ONCE, height - first) * width * 2), np.uint8)
        yield gguf.dequantize(raw.reshape(-1, width * 2), Storage.BF16)


def _quantised(name: str, rows: Iterator[np.ndarray], shape: list[int], config: Json) -> np.ndarray:
    packed = np.concatenate([gguf.quantize(block, _storage(name, shape)) for block in rows])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}.get(name.split(".")[-2])
    if heads:  # llama.cpp rotates neighbouring pairs of rows; the checkpoint stores each head as two halves.
        return packed.reshape(heads, 2, -1, packed.shape[1]).swapaxes(1, 2).reshape(packed.shape)
    return packed


def _describe_network(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Json, checkpoint: Path) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((checkpoint / "tokenizer_config.json").read_bytes())["chat_template"])
