"""Faults that turn a request away."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tokenprint.lab.exchange import EMPTY_BALANCE, Refusal, Request
from tokenprint.lab.faults.base import Fault


@dataclass(frozen=True)
class Refuses(Fault):
    """The endpoint answers `status`, with `message` in the format's own error shape or with exactly `body`."""

    status: int
    message: str = "The request could not be served."
    body: object = None
    """A string or bytes is sent as it is, and anything else as JSON."""
    headers: Mapping[str, str] = field(default_factory=dict)
    code: str | None = None
    retry_after: float | None = None
    containing: str = ""
    """Only messages that hold this text are refused."""
    when: Callable[[Request], bool] | None = None
    """Only requests for which this is true are refused."""

    def admit(self, request: Request) -> None:
        if self.containing in (request.text or "") and (self.when is None or self.when(request)):
            raise Refusal(
                self.status, self.message, self.code, retry_after=self.retry_after, headers=self.headers, body=self.body
            )


@dataclass(frozen=True)
class Failing(Fault):
    """The endpoint answers `status`, and gives `retry_after` seconds as the format's own retry hint."""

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
    """A reasoning model answers 400, with no code and no usage, below a cap of `needs`."""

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
    """The endpoint refuses with the caller's key in the message, whole and masked."""

    status: int = 403

    def admit(self, request: Request) -> None:
        key = request.key or ""
        raise Refusal(self.status, f"Consumer 'api_key:{key}' ({key[:8]}****{key[-4:]}) has been suspended.")


@dataclass(frozen=True)
class ThinkingBudget(Fault):
    """The model always thinks, and refuses an output cap that leaves no room after `tokens` of thought."""

    tokens: int = 1024

    def admit(self, request: Request) -> None:
        if request.cap is not None and request.cap <= self.tokens:
            raise Refusal(400, f"`{request.cap_name}` must be greater than `thinking.budget_tokens`.")


class RefusesAnyCap(Fault):
    def admit(self, request: Request) -> None:
        if request.cap is not None:
            raise Refusal(400, f"Unsupported parameter: {request.cap_name}")


class NeedsThinkingOff(Fault):
    """The model refuses a request that neither streams nor sends `enable_thinking: false`."""

    def admit(self, request: Request) -> None:
        if not request.stream and request.body.get("enable_thinking") is not False:
            message = "parameter.enable_thinking must be set to false for non-streaming calls"
            raise Refusal(400, message, "invalid_parameter_error")
