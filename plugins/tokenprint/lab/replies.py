"""Each wire format's successful reply."""

from tokenprint.lab.exchange import Answer, Json

_TICKS_PER_DOLLAR = 10**10


def chat(answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text}
    if answer.thought:
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": answer.thought}]}
        message["content"] = [thinking, {"type": "text", "text": answer.text}]
    usage = _present(
        prompt_tokens=answer.count,
        completion_tokens=answer.output_tokens if answer.hidden_in_total_only else answer.billed_output,
        total_tokens=_total(answer),
        completion_tokens_details=_reasoning_details(answer),
    )
    choice = {"index": 0, "message": message, "finish_reason": "length" if answer.reached_cap else "stop"}
    return {
        "id": "chatcmpl-lab",
        "object": "chat.completion",
        "model": answer.model,
        **_present(provider=answer.provider),
        "choices": [choice | _present(logprobs={"content": _logprobs(answer)} if answer.logprobs else None)],
        "usage": usage | {"prompt_tokens_details": _cache_details(answer)} | _stated_cost(answer),
    }


def responses(answer: Answer) -> Json:
    content = [{"type": "output_text", "text": answer.text, "annotations": []} | _present(logprobs=_logprobs(answer))]
    usage = _present(
        input_tokens=answer.count,
        output_tokens=answer.billed_output,
        total_tokens=_total(answer),
        output_tokens_details=_reasoning_details(answer),
    )
    return {
        "id": "resp_lab",
        "object": "response",
        "model": answer.model,
        "status": "incomplete" if answer.reached_cap else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if answer.reached_cap else None,
        "error": None,
        "output": [{"id": "msg_lab", "type": "message", "role": "assistant", "content": content}],
        "usage": usage | {"input_tokens_details": _cache_details(answer)},
    }


def responses_count(answer: Answer) -> Json:
    return _present(object="response.input_tokens", input_tokens=answer.count)


def anthropic(answer: Answer) -> Json:
    fresh, read = _fresh_and_read(answer)
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": 0 if read == 0 else None}
    return {
        "id": "msg_lab",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": "max_tokens" if answer.reached_cap else "end_turn",
        "usage": _present(input_tokens=fresh, output_tokens=answer.billed_output) | cache,
    }


def anthropic_count(answer: Answer) -> Json:
    return _present(input_tokens=answer.count)


def gemini(answer: Answer) -> Json:
    content = {"role": "model", "parts": [{"text": answer.text}]}
    candidate: Json = {"content": content, "finishReason": "MAX_TOKENS" if answer.reached_cap else "STOP"}
    if words := answer.logprobs:
        tops = ([{"token": token, "logProbability": value} for token, value in word.top] for word in words)
        candidate["logprobsResult"] = {
            "chosenCandidates": [{"token": word.token, "logProbability": word.logprob} for word in words],
            "topCandidates": [{"candidates": top} for top in tops],
        }
    return {
        "candidates": [candidate],
        "usageMetadata": _present(
            promptTokenCount=answer.count,
            cachedContentTokenCount=answer.cached or None,
            candidatesTokenCount=answer.output_tokens,
            thoughtsTokenCount=answer.hidden_tokens or None,
            totalTokenCount=_total(answer),
        ),
        "modelVersion": answer.model,
    }


def gemini_count(answer: Answer) -> Json:
    return _present(totalTokens=answer.count)


def ollama(answer: Answer) -> Json:
    return _present(
        model=answer.model,
        message={"role": "assistant", "content": answer.text},
        logprobs=_logprobs(answer),
        done=True,
        done_reason="length" if answer.reached_cap else "stop",
        prompt_eval_count=answer.count or None,
        eval_count=answer.billed_output,
    )


def bedrock(answer: Answer) -> Json:
    fresh, read = _fresh_and_read(answer)
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": answer.text}]}},
        "stopReason": "max_tokens" if answer.reached_cap else "end_turn",
        "usage": _present(
            inputTokens=fresh,
            cacheReadInputTokens=read,
            cacheReadInputTokenCount=read,
            outputTokens=answer.billed_output,
            totalTokens=_total(answer),
        ),
    }


def bedrock_count(answer: Answer) -> Json:
    return _present(inputTokens=answer.count)


def embeddings(answer: Answer) -> Json:
    return {
        "object": "list",
        "model": answer.model,
        "data": [{"object": "embedding", "index": 0, "embedding": [0.5, -0.5, 0.5, -0.5]}],
        "usage": _present(prompt_tokens=answer.count, total_tokens=answer.count) | _stated_cost(answer),
    }


def _logprobs(answer: Answer) -> list[Json] | None:
    return [
        {"token": token, "logprob": logprob, "top_logprobs": [{"token": name, "logprob": value} for name, value in top]}
        for token, logprob, top in answer.logprobs
    ] or None


def _reasoning_details(answer: Answer) -> Json | None:
    return {"reasoning_tokens": answer.hidden_tokens} if answer.hidden_tokens else None


def _stated_cost(answer: Answer) -> Json:
    if answer.cost is None:
        return {}
    if answer.cost_spelling == "ticks":
        return {"cost_in_usd_ticks": round(answer.cost * _TICKS_PER_DOLLAR)}
    if answer.cost_spelling == "object":
        return {"cost": {"request_cost": answer.cost, "total_cost": answer.cost}}
    return {"cost": answer.cost}


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _total(answer: Answer) -> int:
    return (answer.count or 0) + answer.billed_output


def _cache_details(answer: Answer) -> Json | None:
    return None if answer.cached is None else {"cached_tokens": answer.cached}


def _fresh_and_read(answer: Answer) -> tuple[int | None, int | None]:
    """Split the count for formats that report the cache apart. The last token is never read from the cache."""
    if not answer.count or answer.cached is None:
        return answer.count, None
    read = min(answer.cached, answer.count - 1)
    return answer.count - read, read
