"""One endpoint, shared by all of its models: its limits, and what its replies say about it as a whole."""

import asyncio
import math
from urllib.parse import parse_qsl

import httpx

from tokenprint.client import clock
from tokenprint.client.address import Address
from tokenprint.client.budget import Budget
from tokenprint.client.pace import Pace
from tokenprint.client.stops import PASSING, Stopped
from tokenprint.client.transport import NewTransport, Transports, over_the_network
from tokenprint.config.schema import Endpoint
from tokenprint.wire import WireFormat

MODELS_THAT_SHOW_A_DEAD_ENDPOINT = 12
"""Gateways refuse some models and serve the rest, so this many must fail before the endpoint is given up."""
_MODELS_REMEMBERED = 4


class Connection:
    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        wire: WireFormat,
        address: Address,
        *,
        one_model: bool = True,
        transport: NewTransport = over_the_network,
    ) -> None:
        """`one_model` says that the URL was given for a single model, so a deployment in it is that model's."""
        self.name, self.endpoint, self.wire, self.address = name, endpoint, wire, address
        cap, per_minute = endpoint.max_requests, endpoint.requests_per_minute
        self.requests = Budget(cap or math.inf, f"the cap of {cap} requests on {name} (`max_requests`)")
        self.pace = Pace(endpoint.concurrency, 60 / per_minute if per_minute else 0, gentle=True)
        self.transports = Transports(address, transport)
        self.has_worked = asyncio.Event()
        self.last_success = -math.inf
        self.failing_since: float | None = None
        self.failures_in_a_row = 0
        self.given_up: Stopped | None = None
        self._one_model = one_model
        self._models_lost = 0
        self._was_refused = False
        self._is_troubled: dict[str, bool] = {}
        """For the models that were heard from last, whether that was a sign of overload."""
        self._urls: dict[tuple[str, str | None], httpx.URL] = {}

    @property
    def sent(self) -> int:
        return int(self.requests.spent)

    def url(self, path: str, model: str | None) -> httpx.URL:
        key = path, None if self._one_model or "/deployments/" not in self.address.base else model
        if not (url := self._urls.get(key)):
            base = self.address.base if self._one_model and model else self.address.base_for(model)
            route, _, query = path.partition("?")
            url = self._urls[key] = httpx.URL(base + route, params=[*self.address.query, *parse_qsl(query)] or None)
        return url

    def public_uri(self, path: str) -> str:
        """How a request is recorded: without the host, or a base path that may name an account."""
        return f"https://{self.name.lower()}.invalid{self.wire.version_path}{path}"

    def _hear_from(self, model: str, *, troubled: bool) -> None:
        self._is_troubled.pop(model, None)
        self._is_troubled[model] = troubled
        if len(self._is_troubled) > _MODELS_REMEMBERED:
            del self._is_troubled[next(iter(self._is_troubled))]

    def note_success(self, model: str) -> None:
        self._hear_from(model, troubled=False)
        self.last_success, self.failing_since, self._models_lost, self.given_up = clock.now(), None, 0, None
        self.failures_in_a_row = 0
        self.has_worked.set()

    def note_failure(self) -> None:
        self.failures_in_a_row += 1
        if self.failing_since is None:
            self.failing_since = clock.now()

    def shares_overload(self, model: str) -> bool:
        """Note that a model was throttled, and say whether the others should wait too."""
        self._hear_from(model, troubled=True)
        return self.pace.is_rate_limited or sum(self._is_troubled.values()) >= 2

    def note_lost_model(self, stop: Stopped) -> None:
        """A key that has worked is never blamed. An outage counts whether or not the key has worked."""
        refused = stop.code in ("key", "balance", "address") and not self.has_worked.is_set()
        self._was_refused |= stop.code == "key"
        if refused or (stop.code in PASSING and self.failing_since is not None):
            self._models_lost += 1
        if self._models_lost >= MODELS_THAT_SHOW_A_DEAD_ENDPOINT and not self.given_up:
            why = f"{self._models_lost} models in a row failed on {self.name}, so this one was not asked. The last gave"
            self.given_up = Stopped(stop.code, f"{why} {stop}", f"{why} {stop.detail}")

    @property
    def refused_every_model(self) -> bool:
        return self._was_refused and not self.has_worked.is_set()

    def try_again(self) -> None:
        if self.given_up and self.given_up.code in PASSING:
            self.given_up, self._models_lost = None, 0
