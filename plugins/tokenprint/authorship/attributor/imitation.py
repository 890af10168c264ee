"""A cheap imitation of what a paraphraser does to a text, so that training needs no paraphraser.

The result is not grammatical. It only has to move the features as a real paraphrase does: layout is lost,
long sentences split, neighbours swap, and long words give way to function words and the text's key words.
"""

import random
import re
from collections import Counter

from tokenprint.authorship.attributor.document import FUNCTION_WORDS, WORD, Document

# The phrases that replace a reworded word, each with its relative frequency.
_PLAIN_WORDING = {
    **{"the": 3, "of the": 2, "is": 2, "and": 2},
    **dict.fromkeys(("of", "a", "are", ", and", ",", "that", "which", "it is", "in the", "to the"), 1),
    **dict.fromkeys(("will", "be", "they", "to"), 1),
}
# A word's chance of being reworded is this times the square of its length: one in four for seven letters.
_REWORDING_CHANCE = 0.0053
# Words in -ly and -ing are reworded this much more often than others of their length.
_INFLECTED_BOOST = 1.6
# How often a replacement also repeats a key word of the text. More makes the imitation more repetitive.
_KEY_WORD_CHANCE = 0.35
# A sentence of more words than this is split with the chance below. More splits make an imitation easier to detect.
_LONG_SENTENCE = 22
_SPLIT_CHANCE = 0.4


def imitate_paraphrase(document: Document) -> str:
    rng = random.Random(document.text)  # The same corpus always gives the same model.
    sentences = [part for sentence in document.sentences for part in _perhaps_split(sentence, rng)]
    for first in range(0, len(sentences) - 1, 2):
        if rng.random() < 0.5:
            sentences[first], sentences[first + 1] = sentences[first + 1], sentences[first]
    uses = Counter(word for word in document.words if word not in FUNCTION_WORDS)
    key_words = [word for word in uses.elements() if uses[word] > 1] or document.words

    def reworded(match: re.Match[str]) -> str:
        word = match[0]
        boost = _INFLECTED_BOOST if word.endswith(("ly", "ing")) else 1
        if not 0 < uses[word.lower()] <= 2 or rng.random() > _REWORDING_CHANCE * len(word) ** 2 * boost:
            return word
        [plain] = rng.choices(list(_PLAIN_WORDING), list(_PLAIN_WORDING.values()))
        if rng.random() < _KEY_WORD_CHANCE:
            plain += " " + rng.choice(key_words)
        return plain.capitalize() if word[0].isupper() else plain

    return WORD.sub(reworded, " ".join(sentences)).replace(" ,", ",")


def _perhaps_split(sentence: str, rng: random.Random) -> list[str]:
    words = sentence.split()
    parts = [words]
    if len(words) > _LONG_SENTENCE and rng.random() < _SPLIT_CHANCE:
        half = len(words) // 2
        parts = [words[:half], [rng.choice(["It is", "The", "This"]), *words[half:]]]
    joined = (" ".join(part).rstrip(",:") for part in parts)
    return [part if part.endswith((".", "!", "?")) else f"{part}." for part in joined]
