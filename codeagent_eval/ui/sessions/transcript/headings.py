"""Builds the one-line heading of a transcript row."""

from typing import NamedTuple

from codeagent_eval.core.model.session import CallStatus, StepKind, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import duration
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.trace.rows import subject_of
from codeagent_eval.transcript.outline import Item, RowOrigin

_MAX_LENGTH = 300
TOOL_ICONS = {
    ToolKind.SHELL: "terminal",
    ToolKind.READ: "file",
    ToolKind.WRITE: "file-plus",
    ToolKind.EDIT: "file-pen",
    ToolKind.SEARCH: "search",
    ToolKind.WEB: "globe",
    ToolKind.DELEGATE: "git-branch",
    ToolKind.OTHER: "wrench",
}
_STEPS = {
    StepKind.PROMPT: ("user", "accent_text", mark("You")),
    StepKind.REPLY: ("message-square", "muted", mark("Agent")),
    StepKind.COMMAND: ("command", "accent_text", mark("Your command")),
    StepKind.INTERRUPT: ("circle-stop", "orange", mark("You interrupted")),
    StepKind.COMPACTION: ("layers", "muted", mark("Context compacted")),
    StepKind.ERROR: ("circle-alert", "red", mark("Error")),
    StepKind.HARNESS: ("inbox", "muted", mark("Automatic message")),
}
_STATUSES = {
    CallStatus.FAILED: (mark("Failed"), "red"),
    CallStatus.REFUSED: (mark("Refused"), "orange"),
    CallStatus.BLOCKED: (mark("Blocked"), "orange"),
}
_ORIGINS = {RowOrigin.SUBAGENT: mark("sub-agent"), RowOrigin.REWOUND: mark("rewound")}


class RowHeading(NamedTuple):
    """Holds the parts of a row's heading. `aside` is the muted text at its right, such as a duration."""

    icon: str
    tone: str
    name: str
    subject: str
    status: str = ""
    status_tone: str = "muted"
    aside: str = ""


def heading_of(item: Item, project: str | None) -> RowHeading:
    if item.call:
        return _call_heading(item.call, item.origin, project)
    icon, tone, name = ("brain", "muted", mark("Thinking")) if item.is_thought else _STEPS[item.kind]
    return RowHeading(icon, tone, tr(name), _line(item.text))


def _call_heading(call: ToolCall, origin: RowOrigin, project: str | None) -> RowHeading:
    status, tone = _STATUSES.get(call.status, ("" if call.has_ended else mark("No result"), "muted"))
    asides = [
        tr(_ORIGINS[origin]) if origin in _ORIGINS else "",
        duration(call.duration_ms) if call.duration_ms else "",
    ]
    name = one_line(call.name, 40)
    aside = " · ".join(filter(None, asides))
    return RowHeading(
        TOOL_ICONS[call.kind], tone, name, _line(subject_of(call, project)), status and tr(status), tone, aside
    )


def _line(text: str) -> str:
    return one_line(text.lstrip()[: 2 * _MAX_LENGTH], _MAX_LENGTH)
