"""The one line that stands for a row."""

from typing import NamedTuple

from codeagent_eval.core.formatting import duration
from codeagent_eval.core.i18n import mark, tr
from codeagent_eval.core.session import CallStatus, StepKind, ToolCall, ToolKind
from codeagent_eval.core.text import one_line
from codeagent_eval.library.transcript.outline import Item, Origin
from codeagent_eval.library.waterfall.rows import subject_of

_LENGTH = 300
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
_ORIGINS = {Origin.SUBAGENT: mark("sub-agent"), Origin.REWOUND: mark("rewound")}


class Heading(NamedTuple):
    icon: str
    tone: str
    name: str
    subject: str
    status: str = ""
    status_tone: str = "muted"
    aside: str = ""


def heading_of(item: Item, project: str | None) -> Heading:
    if item.call:
        return _of_call(item.call, item.origin, project)
    icon, tone, name = ("brain", "muted", mark("Thinking")) if item.is_thought else _STEPS[item.kind]
    return Heading(icon, tone, tr(name), _line(item.text))


def _of_call(call: ToolCall, origin: Origin, project: str | None) -> Heading:
    status, tone = _STATUSES.get(call.status, ("" if call.has_ended else mark("No result"), "muted"))
    asides = [
        tr(_ORIGINS[origin]) if origin in _ORIGINS else "",
        duration(call.duration_ms) if call.duration_ms else "",
    ]
    name, aside = one_line(call.name, 40), " · ".join(filter(None, asides))
    return Heading(
        TOOL_ICONS[call.kind], tone, name, _line(subject_of(call, project)), status and tr(status), tone, aside
    )


def _line(text: str) -> str:
    return one_line(text.lstrip()[: 2 * _LENGTH], _LENGTH)
