"""Writing cassettes. Apart from reading them, since vcrpy is slow to import and replay has no use for it."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

from vcr.request import Request
from vcr.serialize import serialize

from tokenprint.cassettes.storage import Exchange, Stored
from tokenprint.files import write_atomically

_JSON = {"content-type": ["application/json"]}
_REASONS = {status.value: status.phrase for status in HTTPStatus}


def cassette_name(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%S.%f}Z.json"


class _LinePerInteraction:
    """A vcrpy serializer whose output is ordinary JSON, at half the size and readable in a diff."""

    @staticmethod
    def serialize(cassette: dict[str, Any]) -> str:
        head = json.dumps({key: value for key, value in cassette.items() if key != "interactions"})
        interactions = ",\n".join(map(json.dumps, cassette["interactions"]))
        return f'{head[:-1]},\n"interactions": [\n{interactions}\n]}}\n'


def write_cassette(path: Path, metadata: Stored, exchanges: Sequence[Exchange]) -> None:
    def encoded(body: Any) -> str:
        return json.dumps(body, ensure_ascii=False, separators=(",", ":"))  # As httpx encodes `json=`.

    cassette = {
        "metadata": metadata.model_dump(mode="json", exclude_none=True),
        "requests": [
            Request("POST", uri, encoded(body), _JSON) if body else Request("GET", uri, None, {})
            for uri, body, _, _ in exchanges
        ],
        "responses": [
            {
                "status": {"code": status, "message": _REASONS.get(status, "")},
                "headers": _JSON,
                "body": {"string": encoded(reply)},
            }
            for _, _, status, reply in exchanges
        ],
    }
    write_atomically(path, serialize(cassette, _LinePerInteraction).encode())
