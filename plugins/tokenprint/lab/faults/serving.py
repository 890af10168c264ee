"""Faults in how a reply is delivered, which make it hard or impossible to read."""

import gzip
import itertools
from dataclasses import dataclass, replace

from tokenprint.lab.exchange import Response
from tokenprint.lab.faults.base import Fault


@dataclass(frozen=True)
class LeaksAccount(Fault):
    """The endpoint sets a cookie and names the account in headers."""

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
    """The endpoint sends `size` spaces every `interval` seconds: `times` times before the reply, or for ever."""

    interval: float = 0.05
    times: int | None = None
    size: int = 1

    def deliver(self, response: Response) -> Response:
        space = b" " * self.size
        padding = itertools.repeat(space) if self.times is None else itertools.repeat(space, self.times)
        return replace(response, chunks=itertools.chain(padding, [response.body]), interval=self.interval)


@dataclass(frozen=True)
class Huge(Fault):
    """The reply is valid, but has a field of this many megabytes."""

    megabytes: int = 64

    def deliver(self, response: Response) -> Response:
        return _with_field(response, b'"' + b"x" * (self.megabytes << 20) + b'"')


@dataclass(frozen=True)
class DeeplyNested(Fault):
    """The reply is valid, but has a field nested deeper than a recursive parser can follow."""

    depth: int = 100_000

    def deliver(self, response: Response) -> Response:
        return _with_field(response, b"[" * self.depth + b"]" * self.depth)


class HangsUp(Fault):
    """The endpoint closes the connection without a reply."""

    def deliver(self, response: Response) -> Response:
        return replace(response, hang_up=True)


def _with_field(response: Response, value: bytes) -> Response:
    return replace(response, body=response.body.replace(b"{", b'{"extra": ' + value + b", ", 1))
