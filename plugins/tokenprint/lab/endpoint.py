"""The lab's endpoint: it checks the key, finds the model and answers in the caller's wire format."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Self

from tokenprint.lab import listings, routes
from tokenprint.lab.exchange import BAD_KEY, UNKNOWN_MODEL, Answer, Bill, Json, Refusal, Request, Response
from tokenprint.lab.faults import Fault
from tokenprint.lab.hosts import DEFAULT_PROVIDER, Hosts
from tokenprint.lab.model import LabModel
from tokenprint.lab.server import serving

_CATALOGUE_PATH = re.compile(r"(?:/api)?/v1/models(?:/(?P<model>.+)/endpoints)?")


class Lab:
    """A lab serves `models` on 127.0.0.1 inside a `with` block. Its attributes may be changed while it runs."""

    url: str
    """The base URL, without /v1. It is set when the block is entered."""

    def __init__(
        self,
        models: Mapping[str, LabModel | Hosts],
        key: str | None = None,
        latency: float = 0.0,
        port: int = 0,
        catalogue: Sequence[Json] | None = None,
        page_limit: int = 1000,
        faults: Sequence[Fault] = (),
    ) -> None:
        self.models = dict(models)
        self.key = key
        self.latency = latency
        self.port = port
        self.catalogue = catalogue
        self.page_limit = page_limit
        self.faults = faults
        self.requests: list[Request] = []
        self.peak_in_flight = 0
        self._in_flight = 0
        self._running = ExitStack()

    def __enter__(self) -> Self:
        for served in self.models.values():
            for host in _hosts_of(served):
                host.load()
        self.url = self._running.enter_context(serving(self._handle, self.port))
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    @property
    def billed(self) -> Bill:
        """The total charged for the requests in `requests`."""
        return sum((request.bill for request in self.requests), Bill())

    async def _handle(self, request: Request) -> Response:
        self.requests.append(request)
        self._in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            response = self._list(request) if request.method == "GET" else self._complete(request)
            request.status = response.status
            await asyncio.sleep(self.latency + request.wait)
            return response
        finally:
            self._in_flight -= 1

    def _complete(self, request: Request) -> Response:
        found = routes.find_route(request.path) if request.method == "POST" else None
        if found is None:
            return _no_route(request)
        route, model_in_path = found
        is_marketplace = self.catalogue is not None and route.provider is routes.OPENAI
        provider = routes.OPENROUTER if is_marketplace else route.provider

        def render(result: Answer | Refusal) -> Response:
            if isinstance(result, Refusal):
                return provider.refuse(result)
            if is_marketplace:
                result.provider = result.provider or DEFAULT_PROVIDER
            return route.render(result, request)

        try:
            route.read(request, model_in_path)
            self._authorise(request, provider)
            hosts = self._route(request)
        except Refusal as refusal:
            return provider.refuse(refusal)
        for host in hosts:
            response = host.respond(request, render, self.faults)
            if response.status != 429 and response.status < 500:
                break
        return response

    def _authorise(self, request: Request, provider: routes.Provider) -> None:
        request.key = key = provider.key_in(request)
        if self.key is not None and key != self.key:
            # OpenAI masks the middle of a long key, and shows all of a short one.
            shown = f"{key[:8]}****{key[-4:]}" if key and len(key) > 12 else key or ""
            raise Refusal(401, f"Incorrect API key provided: {shown}.", BAD_KEY)

    def _route(self, request: Request) -> list[LabModel]:
        name = request.model or ""
        if self.catalogue is not None and name.endswith(":batch"):
            raise Refusal(404, f"{name} is available only through the Batch API.")
        served = self._served_as(name)
        if served is None:
            raise Refusal(404, f"The model {name} does not exist.", UNKNOWN_MODEL)
        if isinstance(served, LabModel) and self.catalogue is None:
            return [served]
        hosts = served if isinstance(served, Hosts) else Hosts([served])
        return hosts.route(request.body.get("provider") or {})

    def _served_as(self, name: str) -> LabModel | Hosts | None:
        """A catalogue's aliases and variants are served by the models they stand for."""
        if name in self.models or self.catalogue is None:
            return self.models.get(name)
        target = (self._entry(name) or {}).get("alias_target")
        return self.models.get(target["slug"] if target else name.partition(":")[0])

    def _entry(self, name: str) -> Json | None:
        return next((entry for entry in self.catalogue or () if entry["id"] == name), None)

    def _list(self, request: Request) -> Response:
        if self.catalogue is not None and (match := _CATALOGUE_PATH.fullmatch(request.path)):
            return self._list_catalogue(request, match["model"])
        match request.path:
            case "/v1/models" if "anthropic-version" in request.headers:
                provider, listing = routes.ANTHROPIC, listings.anthropic
            case "/v1/models":
                provider, listing = routes.OPENAI, listings.openai
            case "/v1beta/models":
                provider, listing = routes.GEMINI, listings.gemini
            case "/api/tags":
                provider, listing = routes.OLLAMA, listings.ollama
            case _:
                return _no_route(request)
        try:
            self._authorise(request, provider)
            models = {name: _hosts_of(served)[0] for name, served in self.models.items() if _hosts_of(served)}
            return Response.of(listing(models, request.query, self.page_limit))
        except Refusal as refusal:
            return provider.refuse(refusal)

    def _list_catalogue(self, request: Request, name: str | None) -> Response:
        """The catalogue is public, as OpenRouter's is, so no key is checked."""
        try:
            if name is None:
                url = self.url + request.path
                return Response.of(listings.openrouter(self.catalogue or [], request.query, self.page_limit, url))
            entry, served = self._entry(name), self._served_as(name)
            if entry is None:
                raise Refusal(404, f"The model {name} does not exist.")
            return Response.of(listings.openrouter_endpoints(entry, _hosts_of(served) if served else []))
        except Refusal as refusal:
            return routes.OPENROUTER.refuse(refusal)


def _hosts_of(served: LabModel | Hosts) -> Sequence[LabModel]:
    return served.hosts if isinstance(served, Hosts) else [served]


def _no_route(request: Request) -> Response:
    return routes.OPENAI.refuse(Refusal(404, f"Invalid URL ({request.method} {request.path})"))
