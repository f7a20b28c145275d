"""Runs inside the model process. Only this module imports litellm, which takes seconds and 250 MB."""

import asyncio
import json
import os
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.core.redaction.own_keys import remember_keys
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.jobs.processes import prepare_child
from codeagent_eval.llm import failures
from codeagent_eval.llm.keys import NO_KEY
from codeagent_eval.llm.messages import Completion, Endpoint, ModelError, Prompt, Quirks, ToolRequest
from codeagent_eval.llm.parameters import ORDERED_BLOCKS, arguments_for
from codeagent_eval.llm.pricing import is_local, listed_row
from codeagent_eval.llm.vocabularies import use_bundled_vocabularies

# Without these, litellm fetches tables from the network and loads `.env` from the working folder.
_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
HEAD_START = 3.0
"""Other calls wait at most this many seconds to see whether an unknown model refuses a parameter of the first."""
# DeepSeek, Z.ai and OpenRouter end a reply with these when they fail part of the way through.
_INTERRUPTED = ("insufficient_system_resource", "network_error", "error")
_Reply = Completion | ModelError


def serve(pipe: Connection, language: str) -> None:
    """Answers each `(number, endpoint, prompt, quirks)` with `(number, reply)`. `(number,)` cancels."""
    prepare_child(language)
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # litellm prints advice and requests, which would spoil `--json` and leak secrets.
        os.dup2(silence, stream)
    loop = asyncio.new_event_loop()
    tasks: dict[int, asyncio.Task[None]] = {}
    first_calls: dict[tuple[Endpoint, Quirks], asyncio.Task[_Reply]] = {}

    async def answer(number: int, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> None:
        key = (endpoint, quirks)
        first = first_calls.get(key)
        if first and (refusal := await _refusal_of(first)):
            pipe.send((number, refusal))
            return
        call = loop.create_task(_reply(litellm, endpoint, prompt, quirks))
        if not (first or quirks.has_answered or is_local(endpoint) or listed_row(endpoint)):
            first_calls[key] = call
            call.add_done_callback(lambda _: first_calls.pop(key))
        pipe.send((number, await call))

    def handle(number: int, *request: Any) -> None:
        if request:
            tasks[number] = loop.create_task(answer(number, *request))
            tasks[number].add_done_callback(lambda _: tasks.pop(number))
        elif number in tasks:
            tasks[number].cancel()

    def listen() -> None:
        try:
            while True:
                loop.call_soon_threadsafe(handle, *pipe.recv())
        except (EOFError, OSError):
            os._exit(0)

    # Listening starts first, so that a request cancelled during the import is never sent.
    threading.Thread(target=listen, daemon=True).start()
    litellm = _import_litellm()
    loop.run_forever()


def _import_litellm() -> Any:
    os.environ.update(_OFFLINE)
    import litellm

    use_bundled_vocabularies(Path(litellm.__file__).parent / "litellm_core_utils" / "tokenizers")
    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    # On some routes, such as Z.ai's, litellm drops `max_retries`, and OpenAI's client would repeat a paid call unseen.
    litellm.llms.openai.openai.AsyncOpenAI.max_retries = property(lambda _: 0, lambda *_: None)
    return litellm


async def _refusal_of(call: asyncio.Task[_Reply]) -> ModelError | None:
    """Returns the call's error if a parameter is refused soon, since a call like it would be refused too."""
    await asyncio.wait([call], timeout=HEAD_START)
    reply = call.result() if call.done() and not call.cancelled() else None
    return reply if isinstance(reply, ModelError) and reply.quirks else None


async def _reply(litellm: Any, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> _Reply:
    remember_keys([endpoint.api_key])  # Servers can echo keys back.
    try:
        return await asyncio.wait_for(_complete(litellm, endpoint, prompt, quirks), endpoint.timeout_seconds + 1)
    except Exception as error:
        return failures.classify(error, endpoint, prompt, quirks)


async def _complete(litellm: Any, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> _Reply:
    key = endpoint.api_key
    if key is None and endpoint.api_base:
        key = None if litellm.validate_environment(endpoint.model)["keys_in_environment"] else NO_KEY
    details: dict[str, Any] = {}
    response = await litellm.acompletion(
        model=endpoint.model,
        api_base=endpoint.api_base,
        api_key=key,
        **arguments_for(endpoint, prompt, quirks),
        drop_params=True,
        logger_fn=details.update,  # Only this gives the provider's own response.
        timeout=endpoint.timeout_seconds,
        max_retries=0,
        num_retries=0,
    )
    choice = response.choices[0]
    finish_reason = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    if finish_reason in _INTERRUPTED:
        return failures.interrupted(endpoint, finish_reason)
    extras = getattr(choice.message, "provider_specific_fields", None) or {}
    return Completion(
        text=_clean(choice.message.content),
        cut_off=choice.finish_reason == "length",
        refused=choice.finish_reason in ("content_filter", "refusal") or bool(extras.get("refusal")),
        tokens=_tokens(getattr(response, "usage", None)),
        tool_requests=list(map(_request, choice.message.tool_calls or ())),
        echo=_thinking_to_send_back(choice.message, extras, details.get("original_response")) if prompt.tools else {},
    )


def _thinking_to_send_back(message: Any, extras: dict[str, Any], raw_response: Any) -> dict[str, Any]:
    """Returns the fields that providers want repeated, unchanged, with a message that called tools."""
    fields = _echo(message, "thinking_blocks", "reasoning_content", "reasoning_details")
    if details := extras.get("reasoning_details"):
        fields["reasoning_details"] = details
    if "thinking_blocks" in fields and (blocks := _content_blocks(raw_response)):  # litellm puts all thinking first.
        fields[ORDERED_BLOCKS] = [
            {"type": "text", "text": _clean(block["text"])} if block["type"] == "text" else block
            for block in blocks
            if block["type"] in ("text", "thinking", "redacted_thinking")
        ]
    return _as_json(fields)


def _content_blocks(raw_response: Any) -> list[dict[str, Any]]:
    """Returns the blocks of a response in Anthropic's format, and none for any other."""
    try:
        return list(json.loads(raw_response)["content"])
    except (TypeError, ValueError, KeyError):
        return []


def _clean(text: str | None) -> str:
    return without_own_keys(without_surrogates(text or ""))


def _request(call: Any) -> ToolRequest:
    name = _clean(call.function.name)
    arguments = _clean(call.function.arguments)
    return ToolRequest(_clean(call.id), name, arguments, _echo(call, "provider_specific_fields"))


def _echo(source: Any, *names: str) -> dict[str, Any]:
    return _as_json({name: value for name in names if (value := getattr(source, name, None))})


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    return dict(json.loads(without_surrogates(json.dumps(fields, ensure_ascii=False, default=str))))


def _tokens(usage: Any) -> Tokens | None:
    if usage is None or not (usage.prompt_tokens or usage.completion_tokens):
        return None
    read = getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0
    written = getattr(usage, "cache_creation_input_tokens", 0) or 0
    return Tokens(max(0, usage.prompt_tokens - read - written), usage.completion_tokens, read, written)
