"""A stand-in for a model's weights, so that the lab can show a swap within one vocabulary with nothing downloaded.

Each next word is scored by hashing the weights' name with all the text before it. The result is nonsense, but it is
steady at temperature 0, has log-probabilities, and differs between names as real siblings do.
"""

import hashlib
import math
from dataclasses import dataclass
from random import Random

from tokenprint.lab.exchange import Word
from tokenprint.probes.behaviour.prompts import CHOICES

_WORDS = ("rain", "stone", "light", "river", "glass", "field", "night", "bread")
"""Each is one token in most vocabularies."""
_ONE_WORD_PROMPTS = frozenset(CHOICES.values())
_LONGEST_REPLY = 60
_FAMILY, _OWN, _TEMPLATE = 3.0, 4.0, 1.5
"""The range of the scores that all lab models share, that the name adds, and that a template adds."""
_SURER_OF_ONE_WORD = 6  # Real models have strong favourites among "random" answers.


def _scores(*parts: str) -> list[float]:
    text = "\0".join(parts).encode(errors="replace")
    return [byte / 256 for byte in hashlib.blake2b(text, digest_size=len(_WORDS)).digest()]


@dataclass(frozen=True)
class Weights:
    name: str
    noise: float = 0.01
    """How much each score varies from call to call, as it does with batching."""

    def write(self, template: str, prompt: str, cap: int | None, temperature: float, random: Random) -> list[Word]:
        """One word more than the cap allows, so that the reply can be cut off."""
        one_word = prompt in _ONE_WORD_PROMPTS
        words: list[Word] = []
        for _ in range(1 if one_word else min(_LONGEST_REPLY, cap + 1 if cap and cap > 0 else _LONGEST_REPLY)):
            scores = [
                (_FAMILY * shared + _OWN * own + _TEMPLATE * wrapped) * (_SURER_OF_ONE_WORD if one_word else 1)
                + self.noise * (2 * random.random() - 1)
                for shared, own, wrapped in zip(*(_scores(by, prompt) for by in ("", self.name, template)), strict=True)
            ]
            total = math.log(sum(map(math.exp, scores)))
            tokens = [f" {word}" if words else word for word in _WORDS]
            top = sorted(zip(tokens, (score - total for score in scores), strict=True), key=lambda pair: -pair[1])
            chances = [math.exp((value - top[0][1]) / max(temperature, 1e-9)) for _, value in top]
            words.append(Word(*random.choices(top, chances)[0], top))
            prompt += words[-1].token
        return words
