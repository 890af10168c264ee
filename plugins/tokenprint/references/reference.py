"""One vocabulary's fingerprint."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reference:
    """What one vocabulary costs on each row of one method."""

    name: str
    aliases: tuple[str, ...]
    used_by: tuple[str, ...]
    """Model families known to use the vocabulary."""
    origin: str
    sha256: str
    """The hash of the file that was counted. It is empty where there is no file."""
    rows: tuple[int, ...]
    rewritten: Mapping[str, Mapping[int, int]] = field(hash=False)
    """For each rewriting that moves any row: the index of each row that it moves, and the new cost."""
    reconstructed: bool = False
    """The figures come from a third party's reconstruction. What a rewriting does to them is not known."""
    variants: tuple[tuple[int, ...], ...] = ()
    """Other fingerprints of the same vocabulary, such as an older conversion of its file gives."""
    verified: str = ""
    tiktoken: bool = False
    """It is one of OpenAI's encodings, which gateways count with."""
    maker: str = ""
    repositories: tuple[str, ...] = ()
    """Hub repositories known to hold the vocabulary."""
    boundaries: tuple[int, ...] = ()
    """Where its tokens end in each of the echo's words. It is empty where that is not known."""
