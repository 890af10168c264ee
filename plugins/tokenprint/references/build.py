"""Computing references from vocabularies, and rebuilding the bundled library."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from tokenprint.files import write_atomically
from tokenprint.method import Method, MethodName, get_method
from tokenprint.method.rewriting import REWRITINGS
from tokenprint.references import LIBRARY_FILE, Reference, library
from tokenprint.vocabularies import SOURCES, Vocabulary, load_named

USED_BY = {
    "o200k": ["GPT-4o, GPT-4.1 and GPT-5", "OpenAI o1, o3 and o4-mini", "gpt-oss"],
    "cl100k": ["GPT-4 and GPT-3.5"],
    "p50k": ["Codex (2021), text-davinci-002 and text-davinci-003"],
    "llama3": ["Llama 3, 3.1, 3.2 and 3.3"],
    "llama4": ["Llama 4"],
    "qwen2": ["Qwen 2, 2.5 and 3"],
    "tekken": ["Mistral NeMo and later Mistral models that ship tekken.json"],
    "mistral-v1": ["Mistral 7B and Mixtral"],
    "mistral-v7": ["Mistral Large 2"],
    "gpt2": ["GPT-2"],
    "roberta": ["RoBERTa and BART"],
    "smollm2": ["SmolLM2"],
    "t5": ["T5"],
    "xlm-r": ["XLM-RoBERTa"],
    "bert": ["BERT and DistilBERT, uncased"],
    "bert-cased": ["BERT, cased"],
    "bert-multilingual": ["Multilingual BERT, cased"],
    "whisper": ["Whisper, multilingual"],
}

OTHER_NAMES = {
    "o200k": ["o200k_base", "o200k_harmony"],
    "cl100k": ["cl100k_base"],
    "p50k": ["p50k_base"],
    "qwen2": ["qwen2.5", "qwen3"],
    "gpt2": ["r50k_base"],
}


def reference_from(name: str, origin: str, vocabulary: Vocabulary, method: Method) -> Reference:
    rows = method.offline_rows(vocabulary.count)

    def moved_by(rewrite: Callable[[str], str]) -> dict[int, int]:
        costs = method.offline_rows(lambda text: vocabulary.count(rewrite(text)))
        return {row: cost for row, cost in enumerate(costs) if cost != rows[row]}

    rewritten = {label: moved for label, way in REWRITINGS.items() if (moved := moved_by(way.apply))}
    return Reference(name, (), (), origin, vocabulary.sha256, rows, rewritten)


def rebuild(path: Path = LIBRARY_FILE) -> Path:
    """Count every named vocabulary again, fetching those not yet cached, and write the library."""
    methods = [get_method(name) for name in get_args(MethodName)]
    entries: dict[tuple[tuple[int, ...], ...], dict[str, Any]] = {}
    for name, source in SOURCES.items():
        counted = {m.label: reference_from(name, source.origin, load_named(name), m) for m in methods}
        first_seen = {"name": name, "aliases": [], "used_by": [], "origin": source.origin, "sha256": source.sha256} | {
            label: {"rows": each.rows, "rewritten": each.rewritten} for label, each in counted.items()
        }
        entry = entries.setdefault(tuple(each.rows for each in counted.values()), first_seen)
        entry["aliases"] += [alias for alias in [name, *OTHER_NAMES.get(name, [])] if alias != entry["name"]]
        entry["used_by"] += USED_BY.get(name, [])
    document = {"methods": {m.label: m.hash for m in methods}, "references": list(entries.values())}
    write_atomically(path, _readable_json(document).encode())
    library.cache_clear()
    return path


def _readable_json(document: dict[str, Any]) -> str:
    """Indented, with each vector on one line."""
    numbers = re.compile(r'[\[{][\d\s,":-]+[\]}]')
    return numbers.sub(lambda match: json.dumps(json.loads(match[0])), json.dumps(document, indent=1)) + "\n"
