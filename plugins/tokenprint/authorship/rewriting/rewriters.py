"""Ways to rewrite paragraphs: the paper's paraphraser and translators, or any model behind an endpoint."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import torch

from tokenprint.authorship import defaults, pretrained
from tokenprint.authorship.cache import cached, digest
from tokenprint.authorship.corpora.segmentation import units

Rewriter = Callable[[Sequence[str]], list[str | None]]
"""A function that returns a reply for each paragraph or prompt, or None where it got no reply."""

# DIPPER takes 100 minus the diversity wanted, so 40 gives the paper's lexical and order diversity of 60.
_DIPPER_PROMPT = "lexical = 40, order = 40 <sent> {} </sent>"
_DIPPER_SENTENCES = 6  # Keeps a long paragraph within the 512 tokens that it was trained on.
_REPLY_ONLY = "Keep its meaning. Reply with the result and nothing else."


def local_rewriter(method: str, name: str | None = None) -> Rewriter:
    """Rewrites with a sequence-to-sequence model; by default, the paper's."""
    if method == defaults.PARAPHRASE:
        paraphraser = _Generator(name or defaults.PARAPHRASER, do_sample=True, top_p=0.75, top_k=None)
        return _in_windows(_prompted(_DIPPER_PROMPT, paraphraser), _DIPPER_SENTENCES)
    english, pivot = ("en", "English"), defaults.PIVOTS[method]
    name = name or defaults.TRANSLATOR
    # Each sentence is translated alone, because these translators drop the last sentences of a whole paragraph.
    return _in_windows(_chained(_translator(name, english, pivot), _translator(name, pivot, english)), 1)


def endpoint_rewriter(method: str, complete: Rewriter) -> Rewriter:
    """Rewrites by instructing a chat model, which `complete` reaches."""
    if method == defaults.PARAPHRASE:
        task = "Paraphrase this passage. Change its wording and the order of its sentences."
        return _prompted(f"{task} {_REPLY_ONLY}\n\n{{}}", complete)
    there, back = (
        _prompted(f"Translate this passage into {language}. {_REPLY_ONLY}\n\n{{}}", complete)
        for language in (defaults.PIVOTS[method][1], "English")
    )
    return _chained(there, back)


def _translator(name: str, source: tuple[str, str], target: tuple[str, str]) -> Rewriter:
    """Return a translator from `source` to `target`.

    A name with `{source}` and `{target}` stands for one model in each direction. Any other model is told the direction
    in its prompt.
    """
    if "{target}" in name:
        return _Generator(name.replace("{source}", source[0]).replace("{target}", target[0]))
    return _prompted(f"translate {source[1]} to {target[1]}: {{}}", _Generator(name))


def _prompted(template: str, model: Rewriter) -> Rewriter:
    return lambda passages: model([template.format(passage) for passage in passages])


def _chained(first: Rewriter, second: Rewriter) -> Rewriter:
    def rewrite(passages: Sequence[str]) -> list[str | None]:
        halfway = first(passages)
        finished = iter(second([passage for passage in halfway if passage]))
        return [next(finished) if passage else passage for passage in halfway]

    return rewrite


def _in_windows(model: Rewriter, size: int) -> Rewriter:
    def rewrite(paragraphs: Sequence[str]) -> list[str | None]:
        windows = [
            [" ".join(sentences[start : start + size]) for start in range(0, len(sentences), size)]
            for sentences in map(units, paragraphs)
        ]
        replies = iter(model(list(chain.from_iterable(windows))))
        return [" ".join(filter(None, islice(replies, len(own)))) for own in windows]

    return rewrite


class _Generator:
    def __init__(self, name: str, **decoding: Any) -> None:
        self._name = name
        self._decoding = decoding

    def __call__(self, prompts: Sequence[str]) -> list[str | None]:
        replies = cached(
            f"{pretrained.identity(self._name)} replies {digest(self._decoding)}",
            prompts,
            self._generate,
            chunk=2048,
            activity="Rewriting",
            unit="passage",
        )
        return [reply.decode() for reply in replies]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        tokenizer = defaults.PARAPHRASER_TOKENIZER if self._name == defaults.PARAPHRASER else None
        return pretrained.load("AutoModelForSeq2SeqLM", self._name, tokenizer_name=tokenizer)

    @torch.inference_mode()
    def _generate(self, prompts: list[str]) -> list[bytes]:
        tokenizer, model = self._loaded
        torch.manual_seed(0)
        replies = [b""] * len(prompts)
        encoded = tokenizer(prompts, truncation=True, max_length=512)
        for rows, batch in pretrained.batches(tokenizer, encoded, generating=True):
            limit = min(2 * batch["input_ids"].shape[1] + 8, 511)
            generated = model.generate(**batch, max_new_tokens=limit, **self._decoding)
            for row, tokens in zip(rows, generated.cpu(), strict=True):
                # A reply that runs to the limit is the model repeating itself, and counts as a lost passage.
                if (tokens[1:] != tokenizer.pad_token_id).sum() < limit:
                    replies[row] = tokenizer.decode(tokens, skip_special_tokens=True).strip().encode()
        return replies
