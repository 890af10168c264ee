"""The SmolLM models, converted from their maker's weights and served by llama.cpp."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import gguf
import huggingface_hub
import numpy as np
import pytest
from llama_server import add_vocabulary, free_port, running
from tools import required_program

from tokenprint.files import cache_directory

LAYER_PARTS = {
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}

DATED_TEMPLATE = (
    "<|im_start|>system\nToday is {{ today | default('26 July 2024') }}. {{ hidden | default('') }}<|im_end|>\n"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n"
)
"""One template for all the models, so that counts cannot tell them apart. A request can set its two variables."""


def read_weights(path):
    """numpy has no bfloat16, which is the upper half of a float32."""
    content = Path(path).read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    for name, tensor in json.loads(content[8:start]).items():
        if name != "__metadata__":
            assert tensor["dtype"] == "BF16"
            begin, end = tensor["data_offsets"]
            halves = np.frombuffer(content, np.uint16, (end - begin) // 2, start + begin)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(tensor["shape"])


def convert(repository, path):
    config = json.loads(Path(huggingface_hub.hf_hub_download(repository, "config.json")).read_text())
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["attn_q"])
    writer.add_head_count_kv(heads["attn_k"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_vocabulary(writer, "smollm2")
    for name, weights in read_weights(huggingface_hub.hf_hub_download(repository, "model.safetensors")):
        if name.startswith("model.layers."):
            layer, part = name.removeprefix("model.layers.").removesuffix(".weight").split(".", 1)
            if count := heads.get(LAYER_PARTS[part]):  # llama.cpp pairs the rows of each head in another order.
                weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
            name = f"blk.{layer}.{LAYER_PARTS[part]}"
        else:
            name = {"model.embed_tokens.weight": "token_embd", "model.norm.weight": "output_norm"}[name]
        writer.add_tensor(f"{name}.weight", weights.astype(np.float16 if weights.ndim == 2 else np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def model_file(name):
    """The GGUF of one of HuggingFaceTB's models. A suffix such as `:Q4_0` quantises it."""
    repository, _, quantisation = name.partition(":")
    model = cache_directory() / f"{name.replace(':', '-')}.gguf"
    if model.exists():
        return model
    unfinished = model.with_suffix(f".{os.getpid()}.unfinished")
    if quantisation:
        command = [required_program("llama-quantize"), model_file(repository), unfinished, quantisation]
        subprocess.run(command, check=True, capture_output=True)
    else:
        try:
            convert(f"HuggingFaceTB/{repository}", unfinished)
        except huggingface_hub.errors.LocalEntryNotFoundError:
            pytest.skip("the model's weights cannot be downloaded")
    return unfinished.replace(model)


@contextmanager
def serve_smollm(name, folder, *options, port=None):
    """Yield the URL of the model. `options` go to the server."""
    url = f"http://127.0.0.1:{(port := port or free_port())}"
    usual = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --jinja --no-warmup".split()
    command = [required_program("llama-server"), "--model", model_file(name), *usual, *options]
    with running(command, f"{url}/health", folder / "smollm.log"):
        yield url
