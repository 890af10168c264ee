"""A real llama.cpp server around a tiny model: a real vocabulary and chat template, and random weights."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import gguf
import httpx
import numpy as np
import pytest
import sentencepiece
from tools import required_program

from tokenprint.vocabularies import named_file
from tokenprint.vocabularies.formats import read_ranks, tekken_ranks

WIDTH = 32


@dataclass(frozen=True)
class Recipe:
    splitter: str
    """llama.cpp's name for the vocabulary's split pattern."""
    special: tuple[str, ...]
    """The first begins a text and the second ends a turn."""
    template: str
    adds_bos: bool = True


@dataclass(frozen=True)
class LlamaServer:
    vocabulary: str
    """The reference's name, which is also the name of the served model."""
    url: str
    """Without /v1."""


def chatml(system):
    return (
        "{% if messages[0].role != 'system' %}<|im_start|>system\n" + system + "<|im_end|>\n{% endif %}"
        "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}"
        "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
    )


def instruct(gap):
    return (
        "{{ bos_token }}{% for m in messages %}{% if m.role == 'assistant' %}{{ m.content + eos_token }}"
        "{% else %}{{ '[INST]" + gap + "' + m.content + '" + gap + "[/INST]' }}{% endif %}{% endfor %}"
    )


LLAMA3 = (
    "{{ bos_token }}{% for m in messages %}"
    "{{ '<|start_header_id|>' + m.role + '<|end_header_id|>\n\n' + m.content | trim + '<|eot_id|>' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|start_header_id|>assistant<|end_header_id|>\n\n' }}{% endif %}"
)
HARMONY = (
    "{% for m in messages %}{{ '<|start|>' + m.role + '<|message|>' + m.content + '<|end|>' }}{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant{% endif %}"
)
CHATML_TOKENS = ("<|endoftext|>", "<|im_end|>", "<|im_start|>")
RECIPES = {
    "llama3": Recipe(
        "llama-bpe", ("<|begin_of_text|>", "<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>"), LLAMA3
    ),
    "qwen2": Recipe("qwen2", CHATML_TOKENS, chatml("You are a helpful assistant."), adds_bos=False),
    "smollm2": Recipe(
        "smollm",
        CHATML_TOKENS,
        chatml("You are a helpful AI assistant named SmolLM, trained by Hugging Face"),
        adds_bos=False,
    ),
    "o200k": Recipe("gpt-4o", ("<|startoftext|>", "<|end|>", "<|start|>", "<|message|>"), HARMONY, adds_bos=False),
    "tekken": Recipe("tekken", ("<s>", "</s>", "[INST]", "[/INST]"), instruct("")),
    "mistral-v1": Recipe("default", ("<s>", "</s>"), instruct(" ")),
}


def spelled_for_gguf(ranks):
    """A rank table as GPT-2 would write it: tokens in printable characters, and the merges that make them."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    stand_ins = {byte: 256 + n for n, byte in enumerate(sorted(set(range(256)) - set(printable)))}
    tokens = [token.decode("latin-1").translate(stand_ins) for token in sorted(ranks, key=ranks.get)]
    known = set(tokens)
    splits = ((token[:at], token[at:]) for token in tokens for at in range(1, len(token)))
    return tokens, [f"{left} {right}" for left, right in splits if left in known and right in known]


def byte_pair_vocabulary(name):
    content = named_file(name).read_bytes()
    if name == "smollm2":
        model = json.loads(content)["model"]
        return sorted(model["vocab"], key=model["vocab"].get), model["merges"]
    return spelled_for_gguf(tekken_ranks(json.loads(content)) if name == "tekken" else read_ranks(content))


def add_vocabulary(writer, name):
    recipe = RECIPES[name]
    if name == "mistral-v1":
        pieces = sentencepiece.SentencePieceProcessor(model_file=str(named_file(name)))
        ids = range(pieces.vocab_size())
        tokens = [pieces.id_to_piece(n) for n in ids]
        types = [gguf.TokenType.BYTE if pieces.is_byte(n) else gguf.TokenType.NORMAL for n in ids]
        types[pieces.unk_id()] = gguf.TokenType.UNKNOWN
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([pieces.get_score(n) for n in ids])
    else:
        tokens, merges = byte_pair_vocabulary(name)
        tokens += [token for token in recipe.special if token not in tokens]
        types = [gguf.TokenType.NORMAL] * len(tokens)
        writer.add_tokenizer_model("gpt2")
        writer.add_token_merges(merges)
    for token in recipe.special:
        types[tokens.index(token)] = gguf.TokenType.CONTROL
    writer.add_tokenizer_pre(recipe.splitter)
    writer.add_token_list(tokens)
    writer.add_token_types([int(kind) for kind in types])
    writer.add_bos_token_id(tokens.index(recipe.special[0]))
    writer.add_eos_token_id(tokens.index(recipe.special[1]))
    writer.add_add_bos_token(recipe.adds_bos)
    writer.add_chat_template(recipe.template)
    return tokens


def build_model(name, path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    tokens = add_vocabulary(writer, name)
    random = np.random.default_rng(0)
    embedding = random.normal(0, 0.02, (len(tokens), WIDTH))
    # One shared direction makes every reply "a" repeated; random bytes would not be valid UTF-8.
    embedding[:, 0] = 1
    embedding[tokens.index("a"), 0] = 9
    writer.add_tensor("token_embd.weight", embedding.astype(np.float16))
    for norm in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
        writer.add_tensor(f"{norm}.weight", np.ones(WIDTH, np.float32))
    for part in ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]:
        writer.add_tensor(f"blk.0.{part}.weight", random.normal(0, 0.02, (WIDTH, WIDTH)).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_ready(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def running(command, health_url, log, env=None):
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as run:
        try:
            deadline = time.monotonic() + 120
            while not is_ready(health_url):
                if run.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-2000:]}")
                time.sleep(0.05)
            yield
        finally:
            run.kill()


@contextmanager
def serve(name, folder, embeddings=False):
    program = required_program("llama-server")
    model = build_model(name, folder / f"{name}.gguf")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = f"--alias {name} --host 127.0.0.1 --port {port} --threads 1 --parallel 1 --jinja --no-warmup"
    options += " --n-predict 1 --samplers top_k --top-k 1"  # Sampling a large vocabulary is most of the time.
    if embeddings:
        options += " --embeddings --pooling mean --ubatch-size 2048"  # A whole input must fit in one batch.
    with running([program, "--model", model, *options.split()], f"{url}/health", folder / f"{name}.log"):
        yield LlamaServer(name, url)


@pytest.fixture(scope="module", params=RECIPES)
def llama_server(request, tmp_path_factory):
    """Each vocabulary in turn behind a running llama-server."""
    with serve(request.param, tmp_path_factory.mktemp("llama")) as server:
        yield server
