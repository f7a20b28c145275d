"""Describes a span by the GenAI semantic conventions, with none of the session's content."""

import re
from functools import lru_cache

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import file_name, without_surrogates
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus

Attributes = dict[str, str | int | float | bool | list[str] | list[int] | None]
"""An attribute that is `None` or empty is not sent."""

_PROVIDERS = {"gemini": "gcp.gemini", "google": "gcp.gemini", "xai": "x_ai", "mistral": "mistral_ai"}
_MAKERS = {
    "claude": "anthropic",
    "gpt-": "openai",
    "codex": "openai",
    "gemini": "gcp.gemini",
    "deepseek": "deepseek",
    "kimi": "moonshot_ai",
}


def describe_span(span: Span, agent: str, turn: int) -> tuple[str, Attributes]:
    """Returns a span's name and attributes. Only `chat` spans have tokens, so that a backend counts each once."""
    name, attributes = _by_kind(span, agent, turn)
    error_type = span.error_class.name.lower() if span.error_class else "_OTHER"
    return name, attributes | {
        "gen_ai.conversation.id": without_surrogates(span.session_id),
        "error.type": error_type if span.status is SpanStatus.ERROR else None,
        "codeagent_eval.kind": span.kind.value,
        "codeagent_eval.status": span.status.value,
        "codeagent_eval.step": span.step,
        "codeagent_eval.copied": span.is_copied or None,
        "codeagent_eval.cost_usd": span.cost_usd,
        "codeagent_eval.cost_is_estimate": span.cost.is_estimate or None,
    }


def _by_kind(span: Span, agent: str, turn: int) -> tuple[str, Attributes]:
    if call := span.call:
        tool = _as_name(call.name) or call.kind.value
        return f"execute_tool {tool}", {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.id": call.id if _is_name(call.id) else None,
            "gen_ai.tool.type": "function",
            "codeagent_eval.tool.kind": call.kind.value,
        }
    if span.kind in (SpanKind.MODEL, SpanKind.FAILURE):
        return _chat(span)
    if span.kind in (SpanKind.SESSION, SpanKind.SUBAGENT):
        name = agent if span.kind is SpanKind.SESSION else "subagent"
        return f"invoke_agent {name}", {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    # The conventions have no operation for these, and Phoenix would show them as of unknown kind.
    name = f"Turn {turn}" if span.kind is SpanKind.TURN else span.kind.value
    return name, {"openinference.span.kind": "CHAIN"}


def _chat(span: Span) -> tuple[str, Attributes]:
    usage = span.usage
    failure = span.failure
    record = usage or failure
    model = _model_name(record.model or "") if record else None
    provider = _as_name(usage.provider or "") if usage else None
    maker = next((maker for start, maker in _MAKERS.items() if file_name(model or "").startswith(start)), None)
    attributes: Attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider) if provider else maker,
        "gen_ai.request.model": model,
    }
    if failure:
        attributes |= {
            "http.response.status_code": failure.status,
            "codeagent_eval.retries": failure.retries,
            "codeagent_eval.recovered": failure.recovered,
        }
    return f"chat {model}" if model else "chat", attributes | (_usage(usage.tokens) if usage else {})


def _model_name(logged: str) -> str | None:
    """Returns the model's name. For a model in a local file, it leaves out the folder."""
    is_local_file = re.search(r"(?:^|/)[/~.]|\\|^\w:|\.gguf$", logged)
    return _as_name(file_name(logged) if is_local_file else logged)


def _usage(tokens: Tokens) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": tokens.prompt,  # The conventions include cached tokens here.
        "gen_ai.usage.output_tokens": tokens.output,
        "gen_ai.usage.cache_read.input_tokens": tokens.cache_read,
        # Backends differ in which of these two they read.
        "gen_ai.usage.cache_creation.input_tokens": tokens.cache_write,
        "gen_ai.usage.cache_write.input_tokens": tokens.cache_write,
    }


@lru_cache(maxsize=1024)
def _as_name(text: str) -> str | None:
    """Returns the text if it is a name and no secret. A model can put anything in a tool's name, even a command."""
    return text if _is_name(text) and redact(text) == text else None


def _is_name(text: str) -> bool:
    """Tells whether text looks like a name. In a script with no spaces, only length tells a name from a sentence."""
    is_short = sum(not character.isascii() for character in text[:128]) <= 8
    return is_short and re.fullmatch(r"\w[\w.:@/\[\]-]{0,127}", text) is not None
