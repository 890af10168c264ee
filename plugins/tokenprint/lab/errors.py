"""Each provider's refusals: their statuses, error shape and retry hint."""

import json
import math
import time
from dataclasses import replace

from tokenprint.lab.exchange import BAD_KEY, EMPTY_BALANCE, UNKNOWN_MODEL, Json, Refusal, Response


def openai(refusal: Refusal) -> Response:
    if refusal.nested:
        return openrouter(refusal)
    headers = {}
    if refusal.retry_after is not None:
        headers = _retry_after(refusal) | {"retry-after-ms": str(round(refusal.retry_after * 1000))}
    status = 429 if refusal.code == EMPTY_BALANCE else refusal.status
    return _respond(refusal, status, {"error": _openai_error(refusal)}, headers)


def responses(refusal: Refusal) -> Response:
    return openai(replace(refusal, status=400) if refusal.code == UNKNOWN_MODEL else refusal)


def openrouter(refusal: Refusal) -> Response:
    status = 400 if refusal.code == UNKNOWN_MODEL else refusal.status
    error: Json = {"code": status, "message": refusal.message}
    if refusal.nested:
        metadata = {"raw": json.dumps({"error": _openai_error(refusal)}), "provider_name": None}
        error |= {"message": "Provider returned error", "metadata": metadata}
    headers = {}
    if refusal.retry_after is not None:
        headers = {"x-ratelimit-reset": str(math.ceil((time.time() + refusal.retry_after) * 1000))}
    return _respond(refusal, status, {"error": error, "user_id": "user_lab"}, headers)


def anthropic(refusal: Refusal) -> Response:
    kinds = {
        400: "invalid_request_error",
        401: "authentication_error",
        402: "billing_error",
        403: "permission_error",
        404: "not_found_error",
        429: "rate_limit_error",
        529: "overloaded_error",
    }
    error = {"type": kinds.get(refusal.status, "api_error"), "message": refusal.message}
    return _respond(refusal, refusal.status, {"type": "error", "error": error}, _retry_after(refusal))


def gemini(refusal: Refusal) -> Response:
    kinds = {
        400: "INVALID_ARGUMENT",
        403: "PERMISSION_DENIED",
        404: "NOT_FOUND",
        429: "RESOURCE_EXHAUSTED",
        503: "UNAVAILABLE",
    }
    status = {BAD_KEY: 400, EMPTY_BALANCE: 429}.get(refusal.code or "", refusal.status)
    details = []
    if refusal.code == BAD_KEY:
        details.append({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"})
    if refusal.retry_after is not None:
        delay = f"{refusal.retry_after:g}s"
        details.append({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay})
    error = {"code": status, "message": refusal.message, "status": kinds.get(status, "INTERNAL")}
    return _respond(refusal, status, {"error": error | {"details": details}}, {})


def ollama(refusal: Refusal) -> Response:
    return _respond(refusal, refusal.status, {"error": refusal.message}, _retry_after(refusal))


def bedrock(refusal: Refusal) -> Response:
    kinds = {
        400: "ValidationException",
        403: "UnrecognizedClientException" if refusal.code == BAD_KEY else "AccessDeniedException",
        404: "ResourceNotFoundException",
        429: "ThrottlingException",
        503: "ServiceUnavailableException",
    }
    status = {BAD_KEY: 403, EMPTY_BALANCE: 403, UNKNOWN_MODEL: 400}.get(refusal.code or "", refusal.status)
    headers = {"x-amzn-errortype": f"{kinds.get(status, 'InternalServerException')}:lab"}
    return _respond(refusal, status, {"message": refusal.message}, headers)


def _openai_error(refusal: Refusal) -> Json:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {"message": refusal.message, "type": kind, "param": refusal.param, "code": refusal.code}


def _retry_after(refusal: Refusal) -> dict[str, str]:
    return {} if refusal.retry_after is None else {"retry-after": f"{refusal.retry_after:g}"}


def _respond(refusal: Refusal, status: int, document: Json, headers: dict[str, str]) -> Response:
    if not isinstance(refusal.body, str | bytes):
        return Response.of(document if refusal.body is None else refusal.body, status, {**headers, **refusal.headers})
    body = refusal.body.encode() if isinstance(refusal.body, str) else refusal.body
    kind = "text/html" if body.startswith(b"<") else "text/plain"
    return Response(status, body, {"content-type": f"{kind}; charset=utf-8", **headers, **refusal.headers})
