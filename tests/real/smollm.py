"""SmolLM2, a real instruction-tuned model, converted from its maker's weights and served by llama.cpp."""

import json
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


@contextmanager
def serve_smollm(size, folder):
    """Yield the URL of SmolLM2-SIZE-Instruct."""
    program, model = required_program("llama-server"), cache_directory() / f"SmolLM2-{size}-Instruct.gguf"
    if not model.exists():
        try:
            convert(f"HuggingFaceTB/SmolLM2-{size}-Instruct", unfinished := model.with_suffix(".unfinished"))
        except huggingface_hub.errors.LocalEntryNotFoundError:
            pytest.skip("the model's weights cannot be downloaded")
        unfinished.rename(model)
    url = f"http://127.0.0.1:{(port := free_port())}"
    options = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --jinja --no-warmup"
    with running([program, "--model", model, *options.split()], f"{url}/health", folder / "smollm.log"):
        yield url
