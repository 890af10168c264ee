"""Faults in how an endpoint answers: refusals, and replies that are hard to read. HTTP only."""

import gzip
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tokenprint.lab.exchange import EMPTY_BALANCE, Refusal, Request, Response
from tokenprint.lab.faults.base import Fault


@dataclass(frozen=True)
class Failing(Fault):
    """Answers `status`, with `retry_after` seconds as the format's own retry hint. Transient with `until`."""

    status: int = 500
    retry_after: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    def admit(self, request: Request) -> None:
        message = "Rate limit reached." if self.status == 429 else "The request could not be served."
        raise Refusal(self.status, message, retry_after=self.retry_after, headers=self.headers)


class EmptyBalance(Fault):
    def admit(self, request: Request) -> None:
        raise Refusal(402, "Your credit balance is too low. Check your plan and billing.", EMPTY_BALANCE)


@dataclass(frozen=True)
class MinimumCap(Fault):
    minimum: int = 16
    nested: bool = False

    def admit(self, request: Request) -> None:
        if request.cap is not None and request.cap < self.minimum:
            message = (
                f"Invalid '{request.cap_name}': integer below minimum value. "
                f"Expected a value >= {self.minimum}, but got {request.cap} instead."
            )
            raise Refusal(400, message, "integer_below_min_value", request.cap_name, nested=self.nested)


@dataclass(frozen=True)
class OutputLimitReached(Fault):
    """A reasoning model that answers 400, with no code and no usage, below a cap of `needs`."""

    needs: int = 64

    def admit(self, request: Request) -> None:
        if request.cap is not None and request.cap < self.needs:
            raise Refusal(400, "Could not finish the message because max_tokens or model output limit was reached.")


@dataclass(frozen=True)
class RefusesCapName(Fault):
    name: str = "max_tokens"
    nested: bool = False

    def admit(self, request: Request) -> None:
        if self.name in request.body:
            other = "max_completion_tokens" if self.name == "max_tokens" else "max_tokens"
            message = f"Unsupported parameter: '{self.name}' is not supported with this model. Use '{other}' instead."
            raise Refusal(400, message, "unsupported_parameter", self.name, nested=self.nested)


class RefusesBlank(Fault):
    def admit(self, request: Request) -> None:
        if not (request.text or "").strip():
            raise Refusal(400, "Text content must contain non-whitespace text.")


@dataclass(frozen=True)
class Filtered(Fault):
    """A content filter refuses any message `containing` a text."""

    containing: str

    def admit(self, request: Request) -> None:
        if self.containing in (request.text or ""):
            raise Refusal(400, "The prompt was filtered by the content policy.", "content_filter")


@dataclass(frozen=True)
class EchoesKey(Fault):
    """Refuses with the caller's key in the message, whole and masked."""

    status: int = 403

    def admit(self, request: Request) -> None:
        key = request.key or ""
        raise Refusal(self.status, f"Consumer 'api_key:{key}' ({key[:8]}****{key[-4:]}) has been suspended.")


@dataclass(frozen=True)
class LeaksAccount(Fault):
    """Sets a cookie and names the account in headers."""

    account: str = "org-lab-private-account"

    def deliver(self, response: Response) -> Response:
        leaked = {
            "set-cookie": f"session={self.account}; Path=/",
            "openai-organization": self.account,
            "anthropic-organization-id": self.account,
        }
        return replace(response, headers=response.headers | leaked)


@dataclass(frozen=True)
class ErrorIn200(Fault):
    code: int = 502

    def deliver(self, response: Response) -> Response:
        return Response.of({"error": {"code": self.code, "message": "Provider returned error"}})


class WhitespaceOnly(Fault):
    def deliver(self, response: Response) -> Response:
        return Response(200, b"\n         \n" * 4)


class LeadingWhitespace(Fault):
    def deliver(self, response: Response) -> Response:
        return replace(response, body=b"\n         \n" * 4 + response.body)


class Compressed(Fault):
    def deliver(self, response: Response) -> Response:
        headers = response.headers | {"content-encoding": "gzip"}
        return replace(response, body=gzip.compress(response.body), headers=headers)


@dataclass(frozen=True)
class Redirect(Fault):
    location: str
    status: int = 307

    def deliver(self, response: Response) -> Response:
        return Response(self.status, b"", {"location": self.location})


@dataclass(frozen=True)
class Drip(Fault):
    """Sends `size` spaces every `interval` seconds: `times` times before the reply, or for ever."""

    interval: float = 0.05
    times: int | None = None
    size: int = 1

    def deliver(self, response: Response) -> Response:
        space = b" " * self.size
        padding = itertools.repeat(space) if self.times is None else itertools.repeat(space, self.times)
        return replace(response, chunks=itertools.chain(padding, [response.body]), interval=self.interval)


@dataclass(frozen=True)
class Huge(Fault):
    """A valid reply with a field of this many megabytes."""

    megabytes: int = 64

    def deliver(self, response: Response) -> Response:
        return _with_field(response, b'"' + b"x" * (self.megabytes << 20) + b'"')


@dataclass(frozen=True)
class DeeplyNested(Fault):
    """A valid reply with a field nested deeper than a recursive parser can follow."""

    depth: int = 100_000

    def deliver(self, response: Response) -> Response:
        return _with_field(response, b"[" * self.depth + b"]" * self.depth)


class HangsUp(Fault):
    """Closes the connection without a reply."""

    def deliver(self, response: Response) -> Response:
        return replace(response, hang_up=True)


def _with_field(response: Response, value: bytes) -> Response:
    return replace(response, body=response.body.replace(b"{", b'{"extra": ' + value + b", ", 1))
