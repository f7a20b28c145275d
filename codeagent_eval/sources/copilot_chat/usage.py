"""Reads a turn's tokens. VS Code keeps the input of only the turn's last request, and never says what was cached."""

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources import values
from codeagent_eval.sources.copilot_chat.records import LastUsage, Summary, Turn

_DOLLARS_PER_CREDIT = 0.01
_AUTOMATIC_CHOICE = "auto"


def model_of(turn: Turn, routed_model: str | None) -> str | None:
    """Returns the model that answered. If Copilot chose it, older versions log only the name that the user saw."""
    if model := turn.metadata.resolved_model or routed_model:
        return model
    chosen = (turn.model_id or "").rpartition("/")[2]
    if chosen and chosen != _AUTOMATIC_CHOICE:
        return chosen
    shown_name = ((turn.result and turn.result.details) or "").partition("•")[0]
    return "-".join(shown_name.lower().split()) or None


def turn_usage(turn: Turn, model: str | None, at: int | None) -> Usage | None:
    """Returns what is logged of the turn's requests, as one record. Each version has another place for it."""
    metadata = turn.metadata
    last = turn.result.usage if turn.result else LastUsage()
    prompt = values.count(turn.prompt_tokens or last.prompt_tokens or metadata.prompt_tokens)
    # Only the first of these is a sum over the turn's requests.
    output = values.count(turn.completion_tokens or last.completion_tokens or metadata.output_tokens)
    if not (prompt or output):
        return None
    return Usage(
        # A fork or an import gives the turn a new id, but leaves the extension's own.
        request=f"copilot-chat:{metadata.model_message_id or turn.request_id}",
        tokens=Tokens(input=prompt, output=output),
        model=model,
        timestamp=at,
        logged_cost=max(turn.copilot_credits or 0, 0) * _DOLLARS_PER_CREDIT or None,
    )


def summary_usage(summary: Summary, model: str | None, at: int | None) -> Usage | None:
    """Returns what the request for a summary spent, which is logged in full."""
    counts = values.mapping(summary.usage)
    prompt, output = values.count(counts.get("prompt_tokens")), values.count(counts.get("completion_tokens"))
    if not (prompt or output):
        return None
    cached = min(prompt, values.count(values.mapping(counts.get("prompt_tokens_details")).get("cached_tokens")))
    return Usage(
        request=f"copilot-chat:summary:{summary.tool_call_round_id}:{prompt}:{output}",
        tokens=Tokens(input=prompt - cached, cache_read=cached, output=output),
        model=summary.model or model,
        timestamp=at,
    )
