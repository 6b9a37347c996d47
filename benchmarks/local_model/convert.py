"""Writes SmolLM3's published weights as the GGUF file that llama.cpp and Ollama read.

conda-forge's llama.cpp comes without its converter, which also needs PyTorch.
"""

import json

import gguf
import numpy as np
from safetensors import deserialize


def convert(weights, target):
    config = json.loads((weights / "config.json").read_text())
    layers, width = config["num_hidden_layers"], config["hidden_size"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "smollm3")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((weights / "tokenizer.json").read_text(encoding="utf-8"))
    plain = tokenizer["model"]["vocab"]
    tokens = [(token, gguf.TokenType.NORMAL) for token in sorted(plain, key=plain.get)] + [
        (added["content"], gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"])
        for added in tokenizer["added_tokens"]
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")  # Llama 3's splitting, with no token at the start.
    writer.add_token_list([token for token, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    gguf.SpecialVocab(weights, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, layers)
    for shard in sorted(weights.glob("*.safetensors")):
        for name, tensor in deserialize(shard.read_bytes()):
            values = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
            if count := heads.get(name.split(".")[-2]):
                # llama.cpp rotates neighbouring rows, where Transformers rotates two halves.
                values = values.reshape(count, 2, -1, width).swapaxes(1, 2).reshape(values.shape)
            renamed = names.get_name(name, try_suffixes=[".weight"])
            if values.ndim == 1:  # Norms must be float32, of which bfloat16 is the upper half.
                writer.add_tensor(renamed, (values.astype(np.uint32) << 16).view(np.float32))
            else:
                writer.add_tensor(renamed, values, raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
