"""Defines what the window keeps of each span: a line for its row, and a bounded copy of its content."""

import msgspec
from msgspec import Struct, structs

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Tokens, ToolCall, ToolKind
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus

_MAX_SUBJECT = 200
_MAX_TEXT = 3000
_MAX_LINES = 100
_ALWAYS_WHOLE = 40
"""Cutting out no more characters than this would save no room."""


class SpanSpend(Struct, array_like=True, gc=False):
    """Holds what a span and all the spans within it spent."""

    tokens: Tokens
    cost: Cost


class SpanRow(Struct, array_like=True, gc=False):
    """Holds what one row of the waterfall shows."""

    kind: SpanKind
    status: SpanStatus
    name: str
    subject: str
    tool: ToolKind | None
    step: int | None
    latency_ms: int | None
    is_estimate: bool
    at_most_ms: int | None
    """For a span with no latency, this is the time until the next thing was logged."""
    is_copied: bool
    awaits_user: bool
    spent: SpanSpend | None


class Detail(Struct, array_like=True, gc=False):
    """Holds what the details pane shows of a span."""

    span: Span
    """It has no call and no findings, and its text is shortened."""
    call_id: str | None = None
    arguments: str = ""
    result: str = ""


def row_of(span: Span, spent: SpanSpend | None, at_most_ms: int | None, project: str | None) -> SpanRow:
    subject = subject_of(span.call, project) if span.call else span.error or span.text
    if span.is_aside:
        subject = tr("not linked to a step")
    elif span.kind is SpanKind.CONTINUATION and not subject:
        subject = tr("resumed, with no new prompt")
    return SpanRow(
        span.kind,
        span.status,
        span.name[:_MAX_SUBJECT],
        subject.lstrip()[:_MAX_SUBJECT],
        span.call.kind if span.call else None,
        span.step,
        span.latency_ms,
        span.is_estimate,
        at_most_ms,
        span.is_copied,
        span.awaits_user,
        spent,
    )


def subject_of(call: ToolCall, project: str | None) -> str:
    if command := " ↵ ".join(filter(str.strip, (call.command or "")[: 3 * _MAX_SUBJECT].splitlines())):
        return command
    if call.kind is ToolKind.DELEGATE and isinstance(task := call.arguments.get("description"), str):
        return task
    return (
        ", ".join(path.removeprefix(f"{project}/").removeprefix(f"{project}\\") for path in call.paths) or call.target
    )


def detail_of(span: Span) -> Detail:
    failure = structs.replace(span.failure, text="") if span.failure else None
    slim = structs.replace(
        span, call=None, findings=(), failure=failure, text=_both_ends(span.text), error=_both_ends(span.error)
    )
    if span.call is None:
        return Detail(slim)
    return Detail(slim, span.call.id, _arguments(span.call), _both_ends(span.call.output))


def _arguments(call: ToolCall) -> str:
    """Returns the arguments as text.

    Each has a share of the room, so that a file's content does not push out its path.
    """
    lines = []
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        lines.append(_both_ends(f"{name}: {text}", min(len(call.arguments), 3)))
    return _both_ends("\n".join(lines), 0.8) if lines else _both_ends(call.command or "")


def _both_ends(text: str, sharers: float = 1) -> str:
    """Shortens a text to its share of the room. It cuts the middle, because errors and conclusions come last."""
    if len(text) <= _ALWAYS_WHOLE:
        return text
    length = int(_MAX_TEXT / sharers) // 2
    lines = int(_MAX_LINES / sharers) // 2
    if len(text) <= 2 * length and text.count("\n") <= 2 * lines:
        return text
    length = min(length, len(text) // 2)
    head = "\n".join(text[:length].split("\n", lines)[:lines])
    tail = "\n".join(text[-length:].rsplit("\n", lines)[-lines:])
    left_out = len(text) - len(head) - len(tail)
    return f"{head}\n{tr('… {n:,} characters not shown …', n=left_out)}\n{tail}" if left_out > _ALWAYS_WHOLE else text
