"""The contract that every wire format meets."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

LARGEST_COUNT = 10**9
SMALLEST_CAP = 16  # Several providers refuse less.


class Call(NamedTuple):
    """A JSON POST. The path is relative to the endpoint's base URL."""

    path: str
    body: dict[str, Any]


class OutputCap(NamedTuple):
    field: str
    tokens: int = SMALLEST_CAP


class ModelPage(NamedTuple):
    """One page of a model list: entries with at least an `id`, and the query that gets the next page."""

    entries: list[Any]
    next_query: dict[str, str] | None = None


def dig(value: Any, path: str) -> Any:
    """The item at a dotted path such as `choices.0.message`, or None."""
    for step in path.split("."):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdigit() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _count(body: Any, path: str) -> int | None:
    value = dig(body, path)
    return int(value) if type(value) in (int, float) and 0 <= value < LARGEST_COUNT and not value % 1 else None


def _counts(body: Any, paths: Iterable[str]) -> dict[str, int]:
    return {path: count for path in paths if (count := _count(body, path)) is not None}


class WireFormat(ABC):
    """One API dialect. Fields are dotted paths into a reply; only these numbers are ever recorded."""

    name: str
    prompt_fields: tuple[str, ...]
    """Where the prompt count is; the first one present is used."""
    added_fields: tuple[str, ...] = ()
    """Cache counts that the prompt count leaves out."""
    cached_fields: tuple[str, ...] = ()
    """Cache counts that the prompt count already includes."""
    output_fields: tuple[str, ...] = ()
    """Counts that add up to the billed output."""
    total_field: str = ""
    """Where the total is, on APIs that bill reasoning without counting it as output."""
    text_field: str = ""
    """Where the reply's text is; needed only for essays."""
    cap_fields: tuple[str, ...] = ("max_tokens",)
    """Names of the output cap, tried in order until one is accepted."""
    version_path: str = ""
    """The path that a base URL has by convention, added to a URL that has none."""
    pasted_routes: str = r"(?!)"
    """A pattern for the routes that people paste onto the end of a base URL."""
    list_path: str | None = None

    @abstractmethod
    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        """A request holding `text` as its only user message."""

    def count_only(self, model: str, text: str) -> Call | None:
        """The same, to the route that counts without generating, where there is one."""
        return None

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"temperature": temperature}

    def model_page(self, body: Any) -> ModelPage:
        return ModelPage(body if isinstance(body, list) else body["data"])

    def prompt_tokens(self, body: Any) -> int | None:
        """The whole prompt's count. A missing, null or zero count is no measurement."""
        for path in self.prompt_fields:
            if (count := _count(body, path)) is not None:
                for added in self.added_fields:
                    count += _count(body, added) or 0
                return count or None
        return None

    def cached_tokens(self, body: Any) -> int:
        return max(_counts(body, self.cached_fields).values(), default=0)

    def output_tokens(self, body: Any) -> int:
        rest_of_total = (_count(body, self.total_field) or 0) - (self.prompt_tokens(body) or LARGEST_COUNT)
        return max(sum(_counts(body, self.output_fields).values()), rest_of_total)

    def text(self, body: Any) -> str | None:
        text = dig(body, self.text_field)
        return text if isinstance(text, str) else None

    def recordable(self, body: Any) -> dict[str, Any]:
        """The reply, cut down to its token counts."""
        kept: dict[str, Any] = {}
        fields = (*self.prompt_fields, *self.added_fields, *self.cached_fields, *self.output_fields)
        for path, count in _counts(body, fields).items():
            *parents, leaf = path.split(".")
            place = kept
            for parent in parents:
                place = place.setdefault(parent, {})
            place[leaf] = count
        return kept
