"""Keeping secrets out of the little free text that is recorded, and keeping that text inert."""

import re
from collections.abc import Iterable

REDACTED = "[redacted]"
_LONGEST_TEXT = 400
_SHORTEST_FRAGMENT = 4

_ACCOUNT_IN_ARN = re.compile(r"(?<=:)\d{12}(?=:)")
_WORD = re.compile(r"[\w*\u2022+/=@.~-]*[\w*\u2022+/=]")
_LOOKS_PRIVATE = re.compile(
    r"""
      \*\* | \u2022 | \w\.\.\.\w | ^\.\.\.\w       # a masked key
    | \w@\w | ^[/~].*/ | \d{9}                       # an address, a file path, an account number
    | \b\d{1,3}(\.\d{1,3}){3}\b | \.(internal|local|lan|corp)\b
    | \b(org|user|proj|acct|acc|team|wrkspc|req|sk|gsk|xai|key)[-_](?!(id|key|limit|error|not)\b)\w{3}
    | (?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}            # a key, a hash or an opaque id
    | \b(projects|deployments|subscriptions|accounts)/\w
    | [\da-f]{8}-[\da-f]{4}-[\da-f]{4}
    """,
    re.I | re.X,
)
_URL = re.compile(r"\b[a-z]{2,9}://\S+", re.I)
_LABELLED = re.compile(
    r"""\b(organi[sz]ation|project|account|team|workspace|user|consumer|key|token|cookie)
        ([ _-]?(?:id|hash))?
        (\s*[:=]\s*[`'"]?|\s+[`'"]|\s+(?=\S*\d))[^\s`'",]+""",
    re.I | re.X,
)


def printable(text: str) -> str:
    """The text with control, format and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def without_account(model: str) -> str:
    """A model's name without the AWS account number that an ARN holds."""
    return _ACCOUNT_IN_ARN.sub("ACCOUNT", model) if model.startswith("arn:") else model


def _without(secrets: Iterable[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return text


class Redactor:
    """Removes known secrets, parts of keys, and anything shaped like a secret or an account id."""

    def __init__(self, keys: Iterable[str] = (), private: Iterable[str] = ()) -> None:
        self._keys = [key for key in keys if len(key) >= _SHORTEST_FRAGMENT]
        self._private = [value for value in private if len(value) >= _SHORTEST_FRAGMENT]

    def __repr__(self) -> str:
        return "Redactor()"

    def knowing(self, private: Iterable[str]) -> "Redactor":
        return Redactor(self._keys, [*self._private, *private])

    def name(self, text: str) -> str:
        """For a name that an endpoint reports, which is left alone unless it holds a key."""
        return printable(self.without_keys(text))[:_LONGEST_TEXT]

    def without_keys(self, text: str) -> str:
        return _without(self._keys, text)

    def message(self, text: str) -> str:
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
