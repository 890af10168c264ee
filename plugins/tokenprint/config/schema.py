"""What `models.toml` may hold."""

import hashlib
import re
from datetime import UTC
from fnmatch import fnmatchcase
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from tokenprint.method import MethodName
from tokenprint.redaction import printable, without_account

SECRET_NAME = re.compile(r"key|token|secret|auth|cookie|password|signature|^sig$|^code$", re.I)


def _variable_name(name: str) -> str:
    # A long run of mixed case and digits is a pasted key, even where it would be a legal name.
    pasted_key = re.search(r"(?=[^_]*[a-z])(?=[^_]*\d)[A-Za-z\d]{20}", name)
    if pasted_key or not re.fullmatch(r"[A-Za-z_][A-Za-z\d_]*", name):
        raise ValueError("must be the name of an environment variable, such as WORK_KEY, never its value")
    return name


def check_url(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise ValueError("must be a URL that starts with http:// or https://, such as https://host/v1")
    return url


def holds_a_credential(url: str) -> bool:
    parts = urlsplit(url)
    return bool(parts.username or parts.password) or any(SECRET_NAME.search(k) for k, _ in parse_qsl(parts.query))


def _url_without_secrets(url: str) -> str:
    if holds_a_credential(url):
        raise ValueError("holds a credential; name a variable with `key_env`, or the whole URL with `url_env`")
    return url


def _headers_without_secrets(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if SECRET_NAME.search(name):
            raise ValueError(f"{name} holds a credential; name a variable for it under `headers_env`")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"{name} must be one line of ASCII text")
    return headers


def _one_line(text: str) -> str:
    if not text.strip() or not text.strip().isprintable():
        raise ValueError("must be one line of visible text")
    return text.strip()


def _prose(text: str) -> str:
    _one_line(re.sub("[\u200c\u200d]", "", prose := " ".join(text.split())))  # Emoji and Persian need joiners.
    return prose


def _endpoint_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z\d][A-Za-z\d_.-]{0,62}", name):
        raise ValueError("must be a short name made of letters, digits, '-', '_' and '.'")
    return name


InertText = Annotated[str, AfterValidator(printable)]
"""Stored files may come from a pull request, so their text is made harmless as it is read."""
Moment = Annotated[AwareDatetime, AfterValidator(lambda moment: moment.astimezone(UTC))]
Variable = Annotated[str, AfterValidator(_variable_name)]
Line = Annotated[str, Field(max_length=1000), AfterValidator(_one_line)]
Prose = Annotated[str, AfterValidator(_prose)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1e6)]


_FULL_RUN = 55  # Requests.


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True, defer_build=True)


class Price(Table):
    """US dollars: per million tokens, and per request."""

    input: Amount
    output: Amount
    request: Amount = 0

    def of(self, prompt_tokens: float, output_tokens: float, requests: int = 1) -> float:
        return (prompt_tokens * self.input + output_tokens * self.output) / 1e6 + requests * self.request


class Endpoint(Table):
    preset: str | None = None
    url: Annotated[str, AfterValidator(check_url), AfterValidator(_url_without_secrets)] | None = None
    url_env: Variable | None = None
    default_path: str | None = None
    api: str = "openai"
    key_env: Variable | None = None
    key_header: HeaderName | None = None
    headers: Annotated[dict[HeaderName, str], AfterValidator(_headers_without_secrets)] = {}
    headers_env: dict[HeaderName, Variable] = {}
    body: dict[str, Any] = {}
    cap_field: Line | None = None
    count_only: bool = False
    concurrency: int = Field(default=16, ge=1, le=1024)
    requests_per_minute: float | None = Field(default=None, gt=0)
    max_requests: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=60, gt=0, le=3600)
    price: Price | None = None
    ca_file: Line | None = None
    note: Prose | None = None

    @property
    def is_rationed(self) -> bool:
        """Whether it allows too few requests for a full measurement, so that only known vocabularies are confirmed."""
        return (self.max_requests or _FULL_RUN) < _FULL_RUN


class ModelEntry(Table):
    endpoint: Line
    model: Line
    family: Line | None = None
    expect: Line | None = None
    provider: Line | None = None
    providers: Literal["all"] | None = None
    unmeasurable: Prose | None = None
    price: Price | None = None
    essays: int = Field(default=0, ge=0, le=100)
    behaviour: bool | None = None
    same_as: Line | None = None

    @model_validator(mode="after")
    def _one_way_to_name_hosts(self) -> Self:
        if self.provider and self.providers:
            raise ValueError("has both `provider` and `providers`; keep one")
        return self

    @model_validator(mode="after")
    def _can_be_compared(self) -> Self:
        if self.same_as and self.behaviour is False:
            raise ValueError("has `same_as`, which needs the behaviour probe; remove `behaviour = false`")
        if self.same_as == self.id:
            raise ValueError("is `same_as` itself; name the model that it should behave as")
        return self

    @property
    def public_expect(self) -> str | None:
        """`expect` as it is stored and shown. A file outside the suite keeps its name but not its folder."""
        path = PureWindowsPath(self.expect or "")  # It reads both kinds of separator.
        if not (path.anchor or ".." in path.parts):
            return self.expect
        return f"./{hashlib.sha256(str(path).encode()).hexdigest()[:8]}-{path.name}"

    @property
    def id(self) -> str:
        host = f"@{self.provider}" if self.provider else ""
        return f"{self.endpoint}/{without_account(self.model)}{host}"


class CatalogueEntry(Table):
    endpoint: Line
    include: list[Line] = ["*"]
    exclude: list[Line] = []
    strict: bool = False
    text_only: bool = True
    behaviour: bool | None = None

    def selects(self, model: str) -> bool:
        def matches(patterns: list[str]) -> bool:
            return any(pattern == model or fnmatchcase(model, pattern) for pattern in patterns)

        return matches(self.include) and not matches(self.exclude)


class Controls(Table):
    min_gap_hours: Amount = 12
    unrelated: list[Annotated[list[Line], Field(min_length=2)]] = []
    families: list[Line] = []
    exceptions: dict[Line, Prose] = {}
    max_unmeasurable: Share = 0.20
    max_corrupt_rows: Share = 0.05
    max_unreachable: Share = 0.50


class Writing(Table):
    attributor: Line
    min_accuracy: Share = 0.8


class Config(Table):
    method: MethodName = "anchored"
    publish: bool = True
    echo: bool | None = None
    behaviour: bool = False
    max_age_days: Amount | None = None
    full_every_days: Amount = 7
    template_tolerance: int = Field(default=3, ge=0)
    max_unpriced_tokens: int = Field(default=150_000, ge=0)
    max_hub_fetches: int = Field(default=5, ge=0)
    controls: Controls = Field(default_factory=Controls)
    writing: Writing | None = None
    endpoints: dict[Annotated[str, AfterValidator(_endpoint_name)], Endpoint] = {}
    models: list[ModelEntry] = []
    catalogues: list[CatalogueEntry] = []
