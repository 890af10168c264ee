"""Reading a model's name by the rules in names.toml. A reading names vocabularies, and knows no library."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

Certainty = Literal["file", "release", "family", "borrower", "none"]
"""How much a name excludes, from most to least. The head of names.toml explains each level."""

_QUANTISATION = r"(?:i?q|fp|int)\d+"
_WORD = re.compile(_QUANTISATION + r"|[a-z]+|\d+(?:\.\d+)*[a-z]*")
_SPELLED_POINT = re.compile(r"(?<=\d)p(?=\d)")
_DASHED_POINT = re.compile(r"(?<=-\d)-(?=\d(?:-|$)(?!b(?:it)?(?:-|$)))(?!(?<=gpt-4-)1$)")
"""A dash between two digits is a point, except before a size, and in "gpt-4-1", which may be a numbered GPT-4."""
_SMALL_MODEL = re.compile(r"1?\d?\d(\.\d+)?b|\d+m|i?q\d")
_MEASURE = re.compile(_QUANTISATION + r"|\d\d+|[\d.]+(b|m|k|t|x|e|bit)")
_PATH = re.compile(r"^[./~]|\\|\.(json|model|tiktoken|spm|gguf|txt)(\.v\w+)?$", re.IGNORECASE)


class Reading(NamedTuple):
    label: str
    maker: str
    fits: frozenset[str]
    allows: frozenset[str]
    """Vocabularies that do not confirm the name, and that an honest seller might still serve under it."""
    certainty: Certainty

    def at_most_a_release(self) -> "Reading":
        return self._replace(certainty="release") if self.certainty == "file" else self


@dataclass(frozen=True)
class _Release:
    match: str
    fits: Iterable[str] = ()
    allows: Iterable[str] = ()
    certainty: Certainty = "release"

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![^-])(?:{self.match})(?![^-])")


@dataclass(frozen=True, eq=False)
class _Family:
    maker: str
    words: list[str]
    releases: list[_Release]
    role: Literal["base", "teacher", "tuner"] = "base"


class _Mention(NamedTuple):
    family: _Family
    release: _Release
    text: str


class Rules(NamedTuple):
    families: dict[str, list[_Family]]
    """The families that each word may name."""
    plain_words: frozenset[str]
    unsettling_words: frozenset[str]
    distilling_words: frozenset[str]
    open_weight_words: frozenset[str]
    catalogue_labels: frozenset[str]
    ambiguous_references: frozenset[str]


@cache
def rules() -> Rules:
    import tomllib

    document: dict[str, Any] = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    families: dict[str, list[_Family]] = {}
    for fields in document.pop("family"):
        family = replace(_Family(**fields), releases=[_Release(**release) for release in fields["releases"]])
        for word in family.words:
            families.setdefault(word, []).append(family)
    return Rules(families, **{key: frozenset(words.split()) for key, words in document.items()})


@lru_cache(maxsize=16384)
def read_name(name: str) -> Reading | None:
    """What one name says of the vocabulary. An owner or a gateway's prefix before a slash says nothing."""
    own_name = name.replace("\\", "/").rstrip("/").rpartition("/")[2].casefold()
    words = _WORD.findall(_SPELLED_POINT.sub(".", own_name))
    index = rules().families
    families = {family: None for word in words if word in index for family in index[word]}
    if not families:
        return None
    text = _DASHED_POINT.sub(".", "-".join(words))
    mentions = [mention for family in families if (mention := _mention(family, text))]
    bases = mentions if len(mentions) == 1 else [each for each in mentions if each.family.role == "base"]
    if len(bases) != 1:
        return None
    for mention in mentions:
        text = text.replace(mention.text, "", 1)
    others = tuple(each for each in mentions if each is not bases[0])
    return _reading(bases[0], others, set(text.split("-")) - {""})


def vocabulary_meant_by(name: str) -> str | None:
    """The one vocabulary that a model is known to have. A path or a hub repository holds its own answer."""
    owner = name.rpartition("/")[0].casefold()
    reading = None if _PATH.search(name) or owner not in ("", "openai", "anthropic") else read_name(name)
    if reading is None or len(reading.fits) != 1:
        return None
    # Claude's vocabularies have no file. Their references can only confirm, so expecting one is safe.
    known = reading.certainty == "file" or (reading.certainty, reading.maker) == ("release", "anthropic")
    return next(iter(reading.fits)) if known else None


def _mention(family: _Family, text: str) -> _Mention | None:
    for release in family.releases:
        if found := release.regex.search(text):
            return _Mention(family, release, found[0])
    return None


def _reading(base: _Mention, others: tuple[_Mention, ...], other_words: set[str]) -> Reading:
    """`others` are the teachers and tuners that the name also mentions."""
    if others:
        other_words = other_words - rules().distilling_words
    allows = frozenset(base.release.allows).union(*(other.release.fits for other in others))
    label = re.sub(r"(?<![^-])([a-z])-(?=\d)", r"\1", base.text)
    reading = Reading(label, base.family.maker, frozenset(base.release.fits), allows, _certainty(base, other_words))
    return reading.at_most_a_release() if others else reading


def _certainty(base: _Mention, other_words: set[str]) -> Certainty:
    """The rule's own certainty, lowered by whatever else the name holds."""
    known, stated = rules(), base.release.certainty
    if other_words & known.unsettling_words or other_words & known.distilling_words:
        return "none"
    if base.family.role == "teacher" and any(
        w in known.open_weight_words or _SMALL_MODEL.fullmatch(w) for w in other_words
    ):
        return "none"
    strange = [word for word in other_words - known.plain_words if not _MEASURE.fullmatch(word)]
    if stated == "file" and strange:
        return "release"
    if stated == "family" and any(word.isalpha() for word in strange):
        return "none"
    return stated
