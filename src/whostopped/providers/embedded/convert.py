"""Writing SmolLM2's published weights as a 4-bit GGUF, a block of rows at a time, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from tqdm import tqdm

from whostopped.core.terminal import tell
from whostopped.media.hub import Fetch

_ROWS = 2048


def convert(fetch: Fetch, target: Path) -> None:
    shape, tokenizer = (json.loads(fetch(name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, shape)
    _add_vocabulary(writer, tokenizer, shape)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape["num_hidden_layers"])
    heads = {"q_proj": shape["num_attention_heads"], "k_proj": shape["num_key_value_heads"]}
    with SafetensorsLocal(fetch("model.safetensors")) as tensors:
        tell("Converting the model. This is done once.")
        # Not Rich's bar, which hides the cursor: this process can be killed before it could show it again.
        for name, tensor in tqdm(tensors.items(), unit="tensor", leave=False, disable=None):
            data, kind = _quantize(name, tensor, heads.get(name.split(".")[-2]))
            writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight",))), data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _quantize(name: str, tensor: LocalTensor, heads: int | None) -> tuple[np.ndarray, gguf.GGMLQuantizationType]:
    kinds = gguf.GGMLQuantizationType
    stored = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
    if stored.ndim == 1:
        return gguf.dequantize(stored, kinds.BF16), kinds.F32
    if heads:
        # The rotary embedding pairs row i of a head with row i + half in the source, and with its neighbour here.
        stored = stored.reshape(heads, 2, -1, stored.shape[1]).swapaxes(1, 2).reshape(stored.shape)
    # The embeddings are also the output layer, which four bits would hurt most.
    kind = kinds.Q8_0 if "embed_tokens" in name else kinds.Q4_0
    blocks = (gguf.dequantize(stored[row : row + _ROWS], kinds.BF16) for row in range(0, len(stored), _ROWS))
    return np.concatenate([gguf.quantize(block, kind) for block in blocks]), kind


def _describe(writer: gguf.GGUFWriter, shape: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_context_length(shape["max_position_embeddings"])
    writer.add_embedding_length(shape["hidden_size"])
    writer.add_feed_forward_length(shape["intermediate_size"])
    writer.add_block_count(shape["num_hidden_layers"])
    writer.add_head_count(shape["num_attention_heads"])
    writer.add_head_count_kv(shape["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(shape["rms_norm_eps"])
    writer.add_rope_freq_base(shape["rope_theta"])
    writer.add_rope_dimension_count(shape["hidden_size"] // shape["num_attention_heads"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], shape: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(shape["bos_token_id"])
    writer.add_eos_token_id(shape["eos_token_id"])
    writer.add_add_bos_token(False)
