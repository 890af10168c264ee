"""Each provider's model list, paged where the real one is."""

from collections.abc import Mapping, Sequence

from tokenprint.lab.exchange import Json, Refusal
from tokenprint.lab.hosts import DEFAULT_PROVIDER, tag_of
from tokenprint.lab.model import LabModel

Query = dict[str, str]
Models = Mapping[str, LabModel]


def openai(models: Models, query: Query, page_limit: int) -> Json:
    def entry(name: str, model: LabModel) -> Json:
        kind = {"type": "embedding"} if model.embedding else {}
        return {"id": name, "object": "model", "owned_by": "lab"} | kind | model.listed

    return {"object": "list", "data": [entry(name, model) for name, model in models.items()]}


def anthropic(models: Models, query: Query, page_limit: int) -> Json:
    names = list(models)
    if "after_id" in query and query["after_id"] not in names:
        raise Refusal(400, "after_id: no such model")
    start = names.index(query["after_id"]) + 1 if "after_id" in query else 0
    page = names[start : start + min(_number(query, "limit", 20), page_limit)]
    return {
        "data": [{"type": "model", "id": name, "display_name": name} | models[name].listed for name in page],
        "has_more": start + len(page) < len(names),
        "first_id": page[0] if page else None,
        "last_id": page[-1] if page else None,
    }


def gemini(models: Models, query: Query, page_limit: int) -> Json:
    start = _number(query, "pageToken", 0)
    end = start + min(_number(query, "pageSize", 50), page_limit)

    def entry(name: str, model: LabModel) -> Json:
        methods = ["embedContent" if model.embedding else "generateContent", "countTokens"]
        return {"name": f"models/{name}", "supportedGenerationMethods": methods} | model.listed

    page = [entry(name, model) for name, model in list(models.items())[start:end]]
    return {"models": page, **({"nextPageToken": str(end)} if end < len(models) else {})}


def ollama(models: Models, query: Query, page_limit: int) -> Json:
    def entry(name: str, model: LabModel) -> Json:
        capabilities = ["embedding" if model.embedding else "completion"]
        return {"name": name, "model": name, "capabilities": capabilities} | model.listed

    return {"models": [entry(name, model) for name, model in models.items()]}


def openrouter(catalogue: Sequence[Json], query: Query, page_limit: int, url: str) -> Json:
    start = _number(query, "offset", 0)
    size = min(_number(query, "limit", 500 if "offset" in query else len(catalogue)), page_limit)
    following = f"{url}?offset={start + size}&limit={size}" if start + size < len(catalogue) else None
    return {"data": catalogue[start : start + size], "total_count": len(catalogue), "links": {"next": following}}


def openrouter_endpoints(entry: Json, hosts: Sequence[LabModel]) -> Json:
    endpoints = [
        {
            "model_id": entry["id"],
            "provider_name": host.provider or DEFAULT_PROVIDER,
            "tag": tag_of(host),
            "pricing": entry.get("pricing", {"prompt": "0", "completion": "0"}),
            "supported_parameters": entry.get("supported_parameters", ["max_tokens"]),
            "status": 0,
        }
        | host.listed
        for host in hosts
    ]
    return {"data": {"id": entry["id"], "name": entry.get("name", entry["id"]), "endpoints": endpoints}}


def _number(query: Query, name: str, default: int) -> int:
    if name in query and not query[name].isdecimal():
        raise Refusal(400, f"{name}: expected a whole number")
    return int(query.get(name, default))
