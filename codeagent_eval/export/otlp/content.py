"""Provides a session's own text for spans, redacted and shortened. No other module of this package reads that text."""

from typing import Any, NamedTuple

import msgspec

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.errors import class_of_call
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import clip_middle, printable
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus

LONGEST_TEXT = 8000
_LONGEST_ARGUMENT = 2000
_LONGEST_NOTE = 500


class SpanText(NamedTuple):
    attributes: dict[str, str]
    error: str = ""


class SpanContent:
    """Supplies the prompts, replies and tool output of spans. It is used only if the user chose to send content."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber

    def of(self, span: Span) -> SpanText:
        """Returns a span's text. `input.value` and `output.value` are OpenInference's names, which Phoenix displays."""
        if span.call:
            return self._of_call(span.call, span.status)
        text = self._text(span.text)
        error = self.note(span.error)
        if not text:
            return SpanText({}, error)
        if span.kind is SpanKind.SESSION:
            return SpanText({"codeagent_eval.title": text, "input.value": text}, error)
        if span.kind is SpanKind.MODEL:
            # A finish reason is required, and no reader keeps it.
            reply = _message("assistant", text, finish_reason="unknown")
            return SpanText({"gen_ai.output.messages": reply, "output.value": text}, error)
        if span.kind is SpanKind.COMPACTION:
            return SpanText({"output.value": text}, error)
        return SpanText({"gen_ai.input.messages": _message("user", text), "input.value": text}, error)

    def finding(self, finding: Finding) -> str:
        return self.note(kinds.message(finding))

    def note(self, text: str | None) -> str:
        return self._text(text or "", _LONGEST_NOTE)

    def _text(self, text: str, limit: int = LONGEST_TEXT) -> str:
        # Clipping comes last, since a secret that was cut would no longer be recognised.
        return text and clip_middle(self._scrubber.text(text), limit)

    def _of_call(self, call: ToolCall, status: SpanStatus) -> SpanText:
        call = self._scrubber.whole_call(call)
        arguments = _json(_clipped(call.arguments or ({"target": call.target} if call.target else {})))
        if len(arguments) > LONGEST_TEXT:
            arguments = _json({"excerpt": clip_middle(arguments, LONGEST_TEXT // 2 - 20)})
        attributes = {
            "gen_ai.tool.call.arguments": arguments,
            "gen_ai.tool.call.result": clip_middle(printable(call.output), LONGEST_TEXT),
            "input.value": arguments,
            "input.mime_type": "application/json",
        }
        # The error is taken from the scrubbed call, since the span's own may be a line of a secrets file.
        return SpanText(attributes, self.note(class_of_call(call)[1]) if status is SpanStatus.ERROR else "")


def _message(role: str, text: str, **more: str) -> str:
    return _json([{"role": role, "parts": [{"type": "text", "content": text}], **more}])


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    return clip_middle(value, _LONGEST_ARGUMENT) if isinstance(value, str) else value


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
