"""Downloads a small chat model and writes it as a GGUF file, which llama.cpp can run.

llama.cpp's own converter needs PyTorch, which is gigabytes. Usage: make_model.py FILE
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  It teaches NumPy the type of the weights.
import numpy
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def settings(name: str) -> dict:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text(encoding="utf-8"))


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    setters = {
        "num_hidden_layers": writer.add_block_count,
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rope_theta": writer.add_rope_freq_base,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "bos_token_id": writer.add_bos_token_id,
        "eos_token_id": writer.add_eos_token_id,
    }
    for key, setter in setters.items():
        setter(config[key])


def add_tokenizer(writer: gguf.GGUFWriter) -> None:
    tokenizer = settings("tokenizer.json")
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    added = {token["id"] for token in tokenizer["added_tokens"]}
    ids = range(len(by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if number in added else gguf.TokenType.NORMAL for number in ids])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings("tokenizer_config.json")["chat_template"])


def interleaved(weights: numpy.ndarray, head_size: int) -> numpy.ndarray:
    """llama.cpp rotates neighbouring rows of a head together, where Transformers pairs its two halves."""
    in_head = numpy.arange(head_size).reshape(2, -1).T.ravel()
    starts = numpy.arange(0, len(weights), head_size)
    return weights[numpy.add.outer(starts, in_head).ravel()]


def write(path: Path) -> None:
    config = settings("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    add_shape(writer, config)
    add_tokenizer(writer)
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleaved(weights, config["hidden_size"] // config["num_attention_heads"])
        precision = numpy.float16 if weights.ndim > 1 else numpy.float32
        writer.add_tensor(renamed[name.removesuffix(".weight")] + ".weight", weights.astype(precision))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    write(Path(sys.argv[1]))
