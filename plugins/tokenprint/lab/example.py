"""The demonstration lab that `tokenprint init --example` measures."""

import os
from dataclasses import replace

from tokenprint.errors import TokenprintError
from tokenprint.lab.endpoint import Lab
from tokenprint.lab.faults import SecondBackend
from tokenprint.lab.model import LabModel

SWAP_VARIABLE = "TOKENPRINT_LAB_SWAP"


def honest_models() -> dict[str, LabModel]:
    """Return six models that count for themselves.

    TOKENPRINT_LAB_SWAP=model=vocabulary swaps a vocabulary, and model=smaller only the weights.
    Commas separate several.
    """
    models = {
        "llama-3": LabModel("llama3", "llama3"),
        "llama-3-tuned": LabModel("llama3", "chatml"),
        "llama-4": LabModel("llama4", "llama4"),
        "qwen": LabModel("qwen2", "chatml"),
        "mistral-nemo": LabModel("tekken", "tekken"),
        "mystery": LabModel("qwen2", "hidden-prompt"),
    }
    models = {name: replace(model, weights=name) for name, model in models.items()}
    for swap in filter(None, os.environ.get(SWAP_VARIABLE, "").split(",")):
        name, _, vocabulary = (part.strip() for part in swap.partition("="))
        name = name.rpartition("/")[2]  # A suite's id, such as lab/qwen, is as good as the bare name.
        if name not in models or not vocabulary:
            raise TokenprintError(
                f"{SWAP_VARIABLE} holds {swap!r}. Write model=vocabulary, such as llama-3=qwen2, "
                f"or model=smaller, with one of these models: {', '.join(models)}."
            )
        if vocabulary == "smaller":
            models[name] = replace(models[name], weights=f"{name}-smaller")
        else:
            models[name] = replace(models[name], vocabulary=vocabulary, weights=vocabulary)
    return models


def example_models() -> dict[str, LabModel]:
    """Return those, and a Qwen that is sold as a Llama by a relay that fakes its counts."""
    return honest_models() | {"llama-3.3-70b": LabModel("qwen2", weights="qwen-3", faults=[SecondBackend("llama3")])}


def example_lab(port: int = 0) -> Lab:
    return Lab(example_models(), port=port)
