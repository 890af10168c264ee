"""Each wire format's successful reply."""

from tokenprint.lab.exchange import Answer, Json


def chat(answer: Answer, model: str) -> Json:
    message = {"role": "assistant", "content": answer.text}
    usage = _present(prompt_tokens=answer.count, completion_tokens=answer.output_tokens, total_tokens=_total(answer))
    return {
        "id": "chatcmpl-lab",
        "object": "chat.completion",
        "model": model,
        **_present(provider=answer.provider),
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": usage | {"prompt_tokens_details": _cache_details(answer)},
    }


def responses(answer: Answer, model: str) -> Json:
    content = [{"type": "output_text", "text": answer.text, "annotations": []}]
    usage = _present(input_tokens=answer.count, output_tokens=answer.output_tokens, total_tokens=_total(answer))
    return {
        "id": "resp_lab",
        "object": "response",
        "model": model,
        "status": "completed",
        "error": None,
        "output": [{"type": "message", "role": "assistant", "content": content}],
        "usage": usage | {"input_tokens_details": _cache_details(answer)},
    }


def responses_count(answer: Answer, model: str) -> Json:
    return _present(object="response.input_tokens", input_tokens=answer.count)


def anthropic(answer: Answer, model: str) -> Json:
    fresh, read = _fresh_and_read(answer)
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": 0 if read == 0 else None}
    return {
        "id": "msg_lab",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": "end_turn",
        "usage": _present(input_tokens=fresh, output_tokens=answer.output_tokens) | cache,
    }


def anthropic_count(answer: Answer, model: str) -> Json:
    return _present(input_tokens=answer.count)


def gemini(answer: Answer, model: str) -> Json:
    return {
        "candidates": [{"content": {"role": "model", "parts": [{"text": answer.text}]}, "finishReason": "STOP"}],
        "usageMetadata": _present(
            promptTokenCount=answer.count,
            cachedContentTokenCount=answer.cached or None,
            candidatesTokenCount=answer.output_tokens,
            totalTokenCount=_total(answer),
        ),
        "modelVersion": model,
    }


def gemini_count(answer: Answer, model: str) -> Json:
    return _present(totalTokens=answer.count)


def ollama(answer: Answer, model: str) -> Json:
    return _present(
        model=model,
        message={"role": "assistant", "content": answer.text},
        done=True,
        done_reason="stop",
        prompt_eval_count=answer.count or None,
        eval_count=answer.output_tokens,
    )


def bedrock(answer: Answer, model: str) -> Json:
    fresh, read = _fresh_and_read(answer)
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": answer.text}]}},
        "stopReason": "end_turn",
        "usage": _present(
            inputTokens=fresh,
            cacheReadInputTokens=read,
            cacheReadInputTokenCount=read,
            outputTokens=answer.output_tokens,
            totalTokens=_total(answer),
        ),
    }


def bedrock_count(answer: Answer, model: str) -> Json:
    return _present(inputTokens=answer.count)


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _total(answer: Answer) -> int:
    return (answer.count or 0) + answer.output_tokens


def _cache_details(answer: Answer) -> Json | None:
    return None if answer.cached is None else {"cached_tokens": answer.cached}


def _fresh_and_read(answer: Answer) -> tuple[int | None, int | None]:
    """For formats whose count leaves the cache out. The last token is always read afresh."""
    if not answer.count or answer.cached is None:
        return answer.count, None
    read = min(answer.cached, answer.count - 1)
    return answer.count - read, read
