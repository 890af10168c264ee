"""The contract that every wire format meets."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from tokenprint.wire.logprobs import Step

LARGEST_COUNT = 10**9
SMALLEST_CAP = 16  # Several providers refuse less.
_DOLLARS_IN = {"usage.cost": 1, "usage.cost.total_cost": 1, "usage.cost_in_usd_ticks": 1e-10}
"""Where a reply may state its own cost, and what one unit is worth there."""

Options = Mapping[str, dict[str, Any]]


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
    """One API dialect. Each `_field` is a dotted path into a reply."""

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
    completion_field: str = ""
    """What every real completion holds. A reply without it is an error, whatever its status."""
    text_field: str = ""
    """Where the reply's text is; needed only for essays."""
    finish_field: str = ""
    """Where the reply says why it ended."""
    model_field: str = "model"
    """Where the reply names the model that answered."""
    cap_fields: tuple[str, ...] = ("max_tokens",)
    """Names of the output cap, tried in order until one is accepted. Empty where nothing is generated."""
    version_path: str = ""
    """The path that a base URL has by convention, added to a URL that has none."""
    pasted_routes: str = r"(?!)"
    """A pattern for the routes that people paste onto the end of a base URL."""
    list_path: str | None = None
    embeddings: "WireFormat | None" = None
    """The format in which the same endpoint serves its embedding models."""
    logprob_options: ClassVar[Options] = {}
    """Request fields that ask for log-probabilities, to be tried in order. Enrolments store these names."""
    reasoning_options: ClassVar[Options] = {}
    """Likewise, request fields that turn reasoning off or down."""

    @abstractmethod
    def generate(self, model: str, text: str, cap: OutputCap) -> Call:
        """A request holding `text` as its only user message."""

    def count_only(self, model: str, text: str) -> Call | None:
        """The same request, to the route that counts without generating, where there is one."""
        return None

    def streaming(self, call: Call) -> Call | None:
        """The same call, asking for a stream that reports its counts, where the API has one."""
        return None

    def from_stream(self, events: Sequence[Any]) -> Any:
        """The whole reply that a stream's events add up to, or None where the stream broke off."""
        return events[-1]

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def with_temperature(self, body: dict[str, Any], temperature: float) -> dict[str, Any]:
        return body | {"temperature": temperature}

    def marked(self, number: int) -> dict[str, Any]:
        """Request fields that carry a random number, so that no cache has seen the request, and change nothing else."""
        return {}

    def model_page(self, body: Any) -> ModelPage:
        return ModelPage(body if isinstance(body, list) else body["data"])

    def has_completion(self, body: Any) -> bool:
        return not self.completion_field or dig(body, self.completion_field) is not None

    def prompt_tokens(self, body: Any) -> int | None:
        """The whole prompt's count. A missing, null or zero count is no measurement."""
        for path in self.prompt_fields:
            if (count := _count(body, path)) is not None:
                for added in self.added_fields:
                    count += _count(body, added) or 0
                return count or None
        return None

    def is_estimate(self, body: Any) -> bool:
        """Whether a gateway shows that it made the count up, without asking the model."""
        return dig(body, "litellm_count_source") in ("local_estimate", "token_count_model") or self.is_hollow(body)

    def is_hollow(self, body: Any) -> bool:
        """Whether a gateway wrote this empty reply itself, after the model had refused the output cap."""
        return False

    def cached_tokens(self, body: Any) -> int:
        return max((_count(body, path) or 0 for path in self.cached_fields), default=0)

    def output_tokens(self, body: Any) -> int:
        rest_of_total = (_count(body, self.total_field) or 0) - (self.prompt_tokens(body) or LARGEST_COUNT)
        return max(sum(_counts(body, self.output_fields).values()), rest_of_total)

    def stated_cost(self, body: Any) -> float | None:
        """The US dollars that the reply says it cost."""
        for path, dollars in _DOLLARS_IN.items():
            if type(amount := dig(body, path)) in (int, float) and 0 <= amount < LARGEST_COUNT / dollars:
                return float(amount * dollars)
        return None

    def text(self, body: Any) -> str | None:
        """The answer, given as one string or as a list of parts. Parts that hold reasoning are left out."""
        content = dig(body, self.text_field)
        if not isinstance(content, list):
            return content if isinstance(content, str) else None
        texts = [dig(part, "text") for part in content if not dig(part, "thought")]
        return "".join(text for text in texts if isinstance(text, str))

    def logprobs(self, body: Any) -> list[Step]:
        return []

    def was_cut_off(self, body: Any) -> bool:
        return str(dig(body, self.finish_field)).lower() in ("length", "max_tokens", "max_output_tokens")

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


def user_message(content: object) -> list[dict[str, object]]:
    return [{"role": "user", "content": content}]


def joined(events: Iterable[Any], path: str) -> str:
    """The pieces of text that a stream's events hold at `path`."""
    return "".join(piece for event in events if isinstance(piece := dig(event, path), str))


def gathered(events: Iterable[Any], path: str) -> list[Any]:
    """The items of the lists that a stream's events hold at `path`."""
    return [item for event in events if isinstance(items := dig(event, path), list) for item in items]


def last(events: Sequence[Any], *paths: str) -> Any:
    """The latest value that a stream's events hold at any of `paths`."""
    return next((value for event in reversed(events) for path in paths if (value := dig(event, path))), None)
