"""Faults in what a good reply says, and where it says it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from tokenprint.lab.exchange import Answer, Json, Response
from tokenprint.lab.faults.base import Fault


@dataclass(frozen=True)
class ReportsName(Fault):
    """The reply names its model `name`. With `share`, the endpoint alternates between two names."""

    name: str

    def annotate(self, answer: Answer) -> None:
        answer.model = self.name


@dataclass(frozen=True)
class Thinks(Fault):
    """The reply opens with a thought: between `<think>` tags, or as the first of a list of Chat content chunks."""

    thought: str = "Let me think about this first."
    style: Literal["tags", "chunks"] = "tags"

    def annotate(self, answer: Answer) -> None:
        if self.style == "tags":
            answer.text = f"<think>\n{self.thought}\n</think>\n\n{answer.text}"
        else:
            answer.thought = self.thought


@dataclass(frozen=True)
class AddsHeaders(Fault):
    headers: Mapping[str, str]

    def deliver(self, response: Response) -> Response:
        return replace(response, headers={**response.headers, **self.headers})


@dataclass(frozen=True)
class Reshaped(Fault):
    """Each good JSON reply goes through `edit`. Errors and streams are spared."""

    edit: Callable[[Json], object]

    def deliver(self, response: Response) -> Response:
        return _edited(response, self.edit)


@dataclass(frozen=True)
class AddsFields(Fault):
    """Each good JSON reply gains these top-level fields."""

    fields: Json

    def deliver(self, response: Response) -> Response:
        return _edited(response, lambda reply: reply | self.fields)


class WrappedInData(Fault):
    def deliver(self, response: Response) -> Response:
        return _edited(response, lambda reply: {"success": True, "data": reply})


class UsageAsInputTokens(Fault):
    """Chat replies name their counts `input_tokens` and `output_tokens`."""

    def deliver(self, response: Response) -> Response:
        body = response.body.replace(b'"prompt_tokens', b'"input_tokens')
        return replace(response, body=body.replace(b'"completion_tokens', b'"output_tokens'))


def _edited(response: Response, edit: Callable[[Json], object]) -> Response:
    if response.status != 200 or response.streamed:
        return response
    return replace(response, body=json.dumps(edit(json.loads(response.body))).encode())
