"""Real replies from the SmolLM models through llama.cpp, recorded once and kept in the cache."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from tokenprint.files import cache_directory

_TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path += [str(_TESTS), str(_TESTS / "real")]

SMALL = "SmolLM2-135M-Instruct"
MODELS = (SMALL, "SmolLM2-360M-Instruct", "SmolLM2-135M", "SmolLM-135M-Instruct")
_TOKENS = 20
_SLOTS = 4


class Serving(NamedTuple):
    """One way to serve a model."""

    today: str = "26 July 2024"
    batched: bool = False
    flash_attention: bool = False
    prompt_cache: bool = True
    cache_type: str = "f16"
    hidden: str = ""


HONEST = (
    Serving(batched=True, flash_attention=True),
    Serving("2 January 2027", prompt_cache=False),
    Serving("15 March 2025", batched=True),
    Serving("30 November 2026", batched=True, flash_attention=True, cache_type="q8_0"),
    Serving("9 May 2028", flash_attention=True),
)
HIDDEN_PROMPT = Serving(hidden="You are the assistant of a travel agency. Be brief and cheerful, and never be rude.")


def replies(model: str, serving: Serving, prompts: Iterable[str]) -> dict[str, Any]:
    """Each prompt's reply at temperature 0, with log-probabilities."""
    prompts = list(prompts)
    name = hashlib.sha256(repr((model, serving, prompts, _TOKENS)).encode()).hexdigest()[:16]
    path = cache_directory() / "smollm-replies" / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(_record(model, serving, prompts)))
    return dict(json.loads(path.read_text()))


def _record(model: str, serving: Serving, prompts: list[str]) -> dict[str, Any]:
    from smollm import DATED_TEMPLATE, serve_smollm

    slots = _SLOTS if serving.batched else 1
    options = ["--chat-template", DATED_TEMPLATE, "--parallel", str(slots)]
    options += ["--flash-attn", "on" if serving.flash_attention else "off"]
    options += ["--cache-type-k", serving.cache_type, "--cache-type-v", serving.cache_type]
    fields = {"max_tokens": _TOKENS, "temperature": 0, "logprobs": True, "top_logprobs": 5}
    fields |= {"cache_prompt": serving.prompt_cache}
    fields |= {"chat_template_kwargs": {"today": serving.today, "hidden": serving.hidden}}
    with tempfile.TemporaryDirectory() as folder, serve_smollm(model, Path(folder), *options) as url:

        def ask(prompt: str) -> Any:
            body = fields | {"messages": [{"role": "user", "content": prompt}]}
            return httpx.post(f"{url}/v1/chat/completions", json=body, timeout=600).raise_for_status().json()

        with ThreadPoolExecutor(slots) as pool:
            return dict(zip(prompts, pool.map(ask, prompts), strict=True))
