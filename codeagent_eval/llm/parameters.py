"""Turns a prompt into litellm's arguments, without what the model is known to refuse."""

from typing import Any

from codeagent_eval.llm.messages import Endpoint, Prompt, Quirks
from codeagent_eval.llm.providers import route_of

ORDERED_BLOCKS = "ordered_blocks"
"""This key of a message holds Claude's thinking and text in the order in which it wrote them."""
_CACHING_ROUTES = ("anthropic", "openrouter", "bedrock", "vertex_ai")
# On these routes litellm drops the effort for any model that is newer than its table.
_ROUTES_THAT_DROP_EFFORT = ("moonshot", "zai")


def arguments_for(endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> dict[str, Any]:
    optional = {
        "temperature": prompt.temperature,
        "response_format": prompt.response_format,
        "reasoning_effort": prompt.reasoning_effort or None,
    }
    arguments: dict[str, Any] = {
        name: value for name, value in optional.items() if value is not None and name not in quirks.refused
    }
    if "reasoning_effort" in arguments and route_of(endpoint.model) in _ROUTES_THAT_DROP_EFFORT:
        arguments["allowed_openai_params"] = ["reasoning_effort"]
    if added_by_litellm := quirks.refused - optional.keys():
        arguments["additional_drop_params"] = sorted(added_by_litellm)
    limit = quirks.reply_limit_for(prompt)
    # litellm renames either spelling as it sees fit, but leaves the extra body alone.
    arguments |= {"extra_body": {quirks.limit_name: limit}} if quirks.limit_name else {"max_tokens": limit}
    return arguments | {"messages": _messages(endpoint, prompt, quirks), "tools": prompt.tools}


def _messages(endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> list[dict[str, Any]]:
    messages = [dict(message) for message in prompt.messages]
    for message in messages:
        if ORDERED_BLOCKS in message:
            message["content"] = message.pop(ORDERED_BLOCKS)
    # Other providers cache a conversation by themselves. Claude does so only up to a marked message.
    is_claude = "claude" in endpoint.model.lower() and route_of(endpoint.model) in _CACHING_ROUTES
    if is_claude and prompt.is_conversation and "cache_control" not in quirks.refused:
        messages[-1]["cache_control"] = {"type": "ephemeral"}
    return messages
