"""The paper's text-only baseline: a transformer fine-tuned to name the author."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from tqdm import trange

from tokenprint.authorship import pretrained

# These are usual settings for fine-tuning: few, small steps, so that the model keeps what pretraining taught it.
_EPOCHS = 5
_LEARNING_RATE = 1e-5
_WEIGHT_DECAY = 0.01
# The paper gives no batch size. A small one lets a small corpus still make enough steps.
_BATCH = 4
# The context length of the default baseline, Longformer.
_MAX_TOKENS = 4096


def finetune(
    name: str, texts: Sequence[str], labels: Sequence[str], seed: int, *, progress: bool = True
) -> Callable[[Sequence[str]], list[str]]:
    """Trains the model called `name`, and returns a function from texts to their labels."""
    torch.manual_seed(seed)
    names = sorted(set(labels))
    tokenizer, model = pretrained.load(
        "AutoModelForSequenceClassification",
        name,
        dtype=torch.float32,
        num_labels=len(names),
        ignore_mismatched_sizes=True,
    )
    device = pretrained.best_device()
    limit = {"truncation": True, "max_length": min(tokenizer.model_max_length, _MAX_TOKENS)}

    def logits(batch: Any) -> torch.Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=pretrained.fastest_dtype() == torch.bfloat16):
            outputs: torch.Tensor = model(**batch).logits
        return outputs.float()

    targets = torch.tensor([names.index(label) for label in labels])
    optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    steps = _EPOCHS * math.ceil(len(texts) / _BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    model.train()
    for _ in trange(_EPOCHS, desc="Fine-tuning", unit="epoch", leave=False, disable=None if progress else True):
        for rows in torch.split(torch.randperm(len(texts)), _BATCH):
            batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt", **limit)
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(logits(batch.to(device)), targets[rows].to(device))
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
    model.eval()

    @torch.inference_mode()
    def predict(unseen: Sequence[str]) -> list[str]:
        guesses: dict[int, int] = {}
        for rows, batch in pretrained.batches(tokenizer, tokenizer(list(unseen), **limit)):
            guesses.update(zip(rows, logits(batch).argmax(dim=1).tolist(), strict=True))
        return [names[guesses[row]] for row in range(len(unseen))]

    return predict
