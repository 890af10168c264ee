"""Each wire format's streamed reply: server-sent events, or JSON lines for Ollama."""

import json
import re
from collections.abc import Iterable

from tokenprint.lab import replies
from tokenprint.lab.exchange import Answer, Json, Request, Response


def chat(answer: Answer, request: Request) -> Response:
    whole = replies.chat(answer)
    usage, [choice] = whole.pop("usage"), whole.pop("choices")
    head = whole | {"object": "chat.completion.chunk"} | ({"usage": None} if request.stream_usage else {})

    def chunk(delta: Json, finish_reason: str | None = None) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    content = choice["message"]["content"]
    pieces = _pieces(content) if isinstance(content, str) else [[part] for part in content]
    chunks = [chunk({"role": "assistant", "content": ""}), *(chunk({"content": piece}) for piece in pieces)]
    for each, item in zip(chunks[1:], choice.get("logprobs", {}).get("content", ()), strict=False):
        each["choices"][0]["logprobs"] = {"content": [item]}
    if answer.stream_error:
        return _events([*chunks, {"error": {"message": answer.stream_error, "type": "server_error", "code": 500}}])
    chunks.append(chunk({}, choice["finish_reason"]))
    if request.stream_usage:
        chunks.append(head | {"choices": [], "usage": usage})
    return _events(chunks, end="data: [DONE]\n\n")


def responses(answer: Answer, request: Request) -> Response:
    whole = replies.responses(answer)
    begun: Json = whole | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    [item] = whole["output"]
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    events: list[Json] = [
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
        {"type": "response.content_part.added", **place, "part": item["content"][0] | {"text": ""}},
        *({"type": "response.output_text.delta", **place, "delta": piece} for piece in _pieces(answer.text)),
    ]
    if answer.stream_error:
        error = {"code": "server_error", "message": answer.stream_error}
        events.append({"type": "response.failed", "response": begun | {"status": "failed", "error": error}})
    else:
        events += [
            {"type": "response.output_text.done", **place, "text": answer.text},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": f"response.{whole['status']}", "response": whole},
        ]
    return _events(event | {"sequence_number": number} for number, event in enumerate(events))


def anthropic(answer: Answer, request: Request) -> Response:
    whole = replies.anthropic(answer)
    begun: Json = whole | {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    deltas = ({"type": "text_delta", "text": piece} for piece in _pieces(answer.text))
    events: list[Json] = [
        {"type": "message_start", "message": begun},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
    ]
    if answer.stream_error:
        error = {"type": "overloaded_error", "message": answer.stream_error}
        return _events([*events, {"type": "error", "error": error}])
    usage = {"output_tokens": whole["usage"]["output_tokens"]}
    stopped = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    return _events([*events, {"type": "content_block_stop", "index": 0}, stopped, {"type": "message_stop"}])


def gemini(answer: Answer, request: Request) -> Response:
    def content(text: str) -> Json:
        return {"role": "model", "parts": [{"text": text}]}

    *earlier, last = _pieces(answer.text)
    chunks = [{"candidates": [{"content": content(piece)}], "modelVersion": answer.model} for piece in earlier]
    final = replies.gemini(answer)
    final["candidates"][0]["content"] = content(last)
    if answer.stream_error:
        final = {"error": {"code": 500, "message": answer.stream_error, "status": "INTERNAL"}}
    # Without alt=sse, the real API sends the chunks as one JSON array.
    return _events([*chunks, final]) if request.query.get("alt") == "sse" else Response.of([*chunks, final])


def ollama(answer: Answer, request: Request) -> Response:
    def message(text: str) -> Json:
        return {"message": {"role": "assistant", "content": text}}

    lines = [{"model": answer.model, **message(piece), "done": False} for piece in _pieces(answer.text)]
    lines.append({"error": answer.stream_error} if answer.stream_error else replies.ollama(answer) | message(""))
    return _stream("".join(f"{json.dumps(line)}\n" for line in lines), "application/x-ndjson")


def _pieces(text: str) -> list[str]:
    """Split a reply into words and signs. There is always at least one piece."""
    return re.findall(r"\s*\w+|\W", text) or [""]


def _events(documents: Iterable[Json], end: str = "") -> Response:
    """Send each document as an event, which is named where the document has a `type`."""
    named = ((f"event: {each['type']}\n" if "type" in each else "", json.dumps(each)) for each in documents)
    return _stream("".join(f"{name}data: {data}\n\n" for name, data in named) + end, "text/event-stream")


def _stream(text: str, content_type: str) -> Response:
    return Response(200, text.encode(), {"content-type": content_type}, streamed=True)
