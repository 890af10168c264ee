"""Keeping secrets out of what is shown and stored, and keeping outside text inert."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

REDACTED = "[redacted]"
_LONGEST_TEXT = 400
_SHORTEST_FRAGMENT = 4  # Providers echo the last four characters of a key.

_ACCOUNT_IN_ARN = re.compile(r"(?:(?<=:)|(?<=%3A))\d{12}(?=:|%3A)")
_WORD = re.compile(r"[\w*\u2022+/=@.~-]*[\w*\u2022+/=]")
_LOOKS_PRIVATE = re.compile(
    r"""
      \*\* | \u2022 | \w\.\.\.\w | ^\.\.\.\w       # a masked key
    | \w@\w | ^[/~].*/ | \d{9}                       # an address, a file path, an account number
    | \b\d{1,3}(\.\d{1,3}){3}\b | \.(internal|local|lan|corp)\b
    | \b(org|user|proj|acct|acc|team|wrkspc|req|sk|gsk|xai|hf|key)[-_](?!(id|key|limit|error|not)\b)\w{3}
    | (?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}            # a key, a hash or an opaque id
    | \b(projects|deployments|subscriptions|accounts)/\w
    | [\da-f]{8}-[\da-f]{4}-[\da-f]{4}
    """,
    re.I | re.X | re.A,
)
_URL = re.compile(r"\b[a-z]{2,9}://\S+", re.I)
_LABELLED = re.compile(
    r"""\b(organi[sz]ation|project|account|team|workspace|user|consumer|key|token|cookie)
        ([ _-]?(?:id|hash))?
        (\s*[:=]\s*[`'"]?|\s+[`'"]|\s+(?=\S*\d))[^\s`'",]+""",
    re.I | re.X,
)
_ADDRESS = re.compile(r"://|\w\.[\w-]+\.\w|\w:\d{2,5}\b|\.(internal|local|lan|corp)\b")
_OWN_PLACE = re.compile(r"arn:|[/~\\]|[A-Za-z]:[/\\]")
"""A model that is named by an ARN or a file's full path was named by its owner."""
_PUBLIC_NAME = re.compile(r"[\w .+()-]{1,80}(:[\w.-]{1,40})?(@\w{1,12})?", re.A)
_PRIVATE_IN_A_NAME = re.compile(
    r"^ft:|[.:]ft-|[a-z\d]{20}|\d{9}|\b(sk|hf|gsk|org|proj)[-_]|\d+(\.\d+){3}|\.(com|net|org|io|ai|example|internal|local|lan|corp)\b",
    re.I,
)


def printable(text: str) -> str:
    """The text with control, format and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def without_account(text: str) -> str:
    """A model's name, or a path that holds one, without the AWS account number of an ARN."""
    return _ACCOUNT_IN_ARN.sub("ACCOUNT", text) if "arn" in text else text


@cache
def _safe_words() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("safe-words.txt").read_text(encoding="utf-8").split())


def safe_words_only(text: str) -> str:
    """The text with an ellipsis in place of anything but small numbers and the common words of error messages.

    No pattern can recognise every private name, so what is stored is chosen from a list instead.
    """

    def is_safe(word: str) -> bool:
        parts = re.split(r"[_'-]", word.strip("`'\".,:;!?()[]{}<>=").lower())
        return all(part in _safe_words() for part in parts) or bool(re.fullmatch(r"[(]?[0-9]{1,6}[.,;)]?", word))

    kept = " ".join(word if is_safe(word) else "…" for word in text.split())
    return re.sub(r"…( …)+", "…", kept)


def _without(secrets: Iterable[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return text


def _hashed(text: str) -> str:
    return f"private-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


class Redactor:
    """Removes known secrets, parts of keys, and anything shaped like a secret or an account id."""

    def __init__(self, keys: Iterable[str] = (), private: Iterable[str] = ()) -> None:
        self._keys = [key for key in keys if len(key) >= _SHORTEST_FRAGMENT]
        self._private = [value for value in private if len(value) >= _SHORTEST_FRAGMENT]

    def __repr__(self) -> str:
        return "Redactor()"

    def knowing(self, private: Iterable[str]) -> "Redactor":
        return Redactor(self._keys, [*self._private, *private])

    def provider_name(self, text: str) -> str:
        """A provider's name as a reply gives it. It is needed for pinning, so only a key or an address is hidden."""
        if _ADDRESS.search(text):
            return _hashed(text)
        return printable(self.without_keys(text))[:_LONGEST_TEXT]

    def model_name(self, text: str) -> str:
        """A model's name as a reply gives it, without any folder, host or account before it.

        A name that could still be private becomes a hash, which shows a change just as well.
        """
        name = re.split(r"[/\\]", text.strip().rstrip("/"))[-1]
        opaque = _OWN_PLACE.match(text) or _PRIVATE_IN_A_NAME.search(name) or self.without_keys(name) != name
        if _PUBLIC_NAME.fullmatch(name) and not opaque:
            return name
        return _hashed(name)

    def without_keys(self, text: str) -> str:
        return _without(self._keys, text)

    def message(self, text: str) -> str:
        """A server's words, fit for a terminal. To store them, pass them through `safe_words_only` as well."""
        text = _URL.sub("[url]", _without([*self._keys, *self._private], " ".join(text.split())))
        text = _LABELLED.sub(rf"\1\2\3{REDACTED}", text[: 2 * _LONGEST_TEXT])
        text = _WORD.sub(lambda word: REDACTED if self._is_private(word[0]) else word[0], text)
        return printable(text)[:_LONGEST_TEXT]

    def _is_private(self, word: str) -> bool:
        size = _SHORTEST_FRAGMENT
        return bool(_LOOKS_PRIVATE.search(word)) or any(
            key[-size:] in word or any(word[at : at + 2 * size] in key for at in range(len(word) - 2 * size + 1))
            for key in self._keys
        )
