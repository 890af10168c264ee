"""Faults in when an endpoint streams, and in how a stream ends."""

from dataclasses import dataclass, replace
from typing import Literal

from tokenprint.lab.exchange import Answer, Refusal, Request, Response
from tokenprint.lab.faults.base import Fault


@dataclass(frozen=True)
class Streams(Fault):
    """The endpoint streams unless told not to, streams whatever it is told, or refuses unless asked to stream."""

    when: Literal["by-default", "always", "required"] = "always"
    unasked_usage: bool = False
    """Whether a Chat stream holds usage without `stream_options.include_usage`."""

    def admit(self, request: Request) -> None:
        if self.when == "required" and not request.stream:
            raise Refusal(400, "This model only support stream mode, please enable the stream parameter.")
        request.stream |= self.when == "always" or request.body.get("stream") is not False
        request.stream_usage |= self.unasked_usage


@dataclass(frozen=True)
class StreamError(Fault):
    """A stream ends in the format's error event after some text. Whole replies are spared."""

    message: str = "The server had an error while streaming."

    def annotate(self, answer: Answer) -> None:
        answer.stream_error = self.message


@dataclass(frozen=True)
class CutOff(Fault):
    """The reply stops after the share `keeps` of its lines. The connection drops, unless it ends `cleanly`."""

    keeps: float = 0.5
    cleanly: bool = False

    def deliver(self, response: Response) -> Response:
        lines = response.body.splitlines(keepends=True)
        kept = b"".join(lines[: int(len(lines) * self.keeps)])
        return replace(response, body=kept, streamed=True, unfinished=not self.cleanly)
