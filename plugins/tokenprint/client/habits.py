"""What the client learns about a model in one run. It is kept in the cassette for the next run."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tokenprint.config.schema import InertText, Moment, Price

_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Pin(BaseModel):
    """A provider, as replies name it and as requests ask for it."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    name: InertText
    tag: InertText
    price: Price | None = None


class Surplus(BaseModel):
    """What one request is billed, on average, beyond its own text and its output cap."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    prompt_tokens: _Amount = 0
    output_tokens: _Amount = 0
    dollars: _Amount = 0
    """The part of a reply's stated cost that the price does not explain, such as a fee for each call."""
    stated: bool = False
    """Whether the replies state their cost."""

    def cost(self, price: Price | None) -> float:
        return self.dollars + (price.of(self.prompt_tokens, self.output_tokens, requests=0) if price else 0)


class Habits(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    pin: Pin | None = None
    cap: tuple[str, int] | None = None
    """The name and the size of the output cap that was accepted. A size of 0 means that none is sent."""
    streams: bool = False
    thinking_off: bool = False
    surplus: Surplus | None = None
    surplus_seen: Moment | None = None
    rationed_since: Moment | None = None
    """When the endpoint last stopped a run because its allowance of requests was used up."""
    overloaded: bool = False
    """Whether the endpoint showed signs of overload, in which case the next run starts gently."""
