"""Loading pretrained transformers, from the hub by name or from a folder, and feeding them in batches."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch

from tokenprint.errors import TokenprintError


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fastest_dtype() -> torch.dtype:
    """Return bfloat16 if the hardware supports it, and otherwise float32, which is faster than emulating it."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def identity(name: str) -> str:
    """Return the cache key of a model: its hub name, or a hash of its folder's files."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    contents = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        with path.open("rb") as file:
            contents.update(hashlib.file_digest(file, "sha256").digest())
    return contents.hexdigest()


def load(
    auto_class: str, name: str, *, dtype: torch.dtype | None = None, tokenizer_name: str | None = None, **options: Any
) -> tuple[Any, Any]:
    """The tokenizer and model called `name`, ready for inference. No other model is ever substituted."""
    import transformers  # Takes seconds, which a run served from the cache never needs to spend.

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model = getattr(transformers, auto_class).from_pretrained(name, dtype=dtype or fastest_dtype(), **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_name or name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TokenprintError(
            f"Cannot load the model {name!r}: {cause}\n"
            "Check the name and your access to huggingface.co, or give a folder that holds the model."
        ) from error
    # Given no tokenizer files, transformers makes an empty vocabulary and reads every word as unknown.
    if len(tokenizer) < model.get_input_embeddings().num_embeddings / 2:
        raise TokenprintError(f"The model {name!r} comes without its tokenizer's files.")
    return tokenizer, model.to(best_device()).eval()


def batches(tokenizer: Any, encoded: Any, *, generating: bool = False) -> Iterator[tuple[list[int], Any]]:
    """Yield padded batches of rows of similar length, each with the positions of its rows."""
    on_gpu = best_device().type == "cuda"
    tokens = 32_768 if on_gpu else 2048
    # Padding costs a CPU as much as real tokens, so it is kept low there. On a GPU, or when generating, a full batch
    # saves more time than its padding costs.
    most_padding = tokens if on_gpu or generating else 64
    lengths: Sequence[int] = [len(ids) for ids in encoded["input_ids"]]
    waiting = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    while waiting:
        longest = lengths[waiting[0]]
        padding = accumulate(longest - lengths[row] for row in waiting[: max(1, tokens // longest)])
        size = sum(total <= most_padding for total in padding)
        rows, waiting = waiting[:size], waiting[size:]
        columns = {field: [values[row] for row in rows] for field, values in encoded.items()}
        yield rows, tokenizer.pad(columns, return_tensors="pt").to(best_device())
