"""Chooses the icon, tone and text that describe a span."""

import re

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import compact, duration
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.trace.rows import SpanRow
from codeagent_eval.trace.spans import SpanKind, SpanStatus
from codeagent_eval.ui.sessions.transcript.headings import TOOL_ICONS

MODEL_TONE = "blue"
TOOL_TONE = "green"
_PROVIDER_AND_DATE = re.compile(r"^.*/|-\d{8}$")  # the details show a model's full name
_SIGNS = {
    SpanKind.SESSION: ("chart-no-axes-gantt", "muted"),
    SpanKind.TURN: ("user", "accent_text"),
    SpanKind.CONTINUATION: ("corner-down-right", "accent_text"),
    SpanKind.MODEL: ("sparkles", MODEL_TONE),
    SpanKind.TOOL: ("wrench", TOOL_TONE),
    SpanKind.REWOUND: ("undo-2", "muted"),
    SpanKind.SUBAGENT: ("git-branch", "purple"),
    SpanKind.COMPACTION: ("layers", "purple"),
    SpanKind.FAILURE: ("circle-alert", "red"),
    SpanKind.COMMAND: ("command", "accent_text"),
    SpanKind.INTERRUPT: ("circle-stop", "orange"),
    SpanKind.HARNESS: ("inbox", "muted"),
}
_STATUSES = {
    SpanStatus.ERROR: (mark("Failed"), "red"),
    SpanStatus.REFUSED: (mark("Refused"), "orange"),
    SpanStatus.BLOCKED: (mark("Blocked"), "orange"),
}


def sign_of(row: SpanRow) -> tuple[str, str]:
    """Returns the span's icon and tone."""
    icon, tone = _SIGNS[row.kind]
    if row.tool and row.kind is SpanKind.TOOL:
        return TOOL_ICONS[row.tool], _STATUSES.get(row.status, ("", "muted" if row.awaits_user else tone))[1]
    return icon, tone


def name_of(row: SpanRow) -> str:
    if row.kind is SpanKind.SESSION:
        return tr("Session")
    name = row.name
    if row.kind is SpanKind.MODEL:
        name = _PROVIDER_AND_DATE.sub("", name) or name
    return one_line(name, 60)


def status_of(row: SpanRow) -> tuple[str, str]:
    """Returns the span's status text, which is empty if nothing is unusual, and its tone."""
    word, tone = _STATUSES.get(row.status, ("", "muted"))
    words = [
        tr(word) if word and row.kind is not SpanKind.FAILURE else "",
        tr("Waited for you") if row.awaits_user and row.latency_ms and not word else "",
        tr("Rewound") if row.kind is SpanKind.REWOUND else "",
        tr("Copied") if row.is_copied else "",
    ]
    return " · ".join(filter(None, words)), tone


def latency_of(row: SpanRow) -> str:
    if row.latency_ms is None:
        return f"≤ {duration(row.at_most_ms)}" if row.at_most_ms else ""
    return ("≈ " if row.is_estimate else "") + duration(row.latency_ms)


def spend_of(row: SpanRow) -> str:
    """Returns the span's cost as text, or its tokens if the model has no price."""
    if row.spent is None:
        return ""
    if row.spent.cost.usd is None:
        return tr("{n} tokens", n=compact(row.spent.tokens.total))
    return row.spent.cost.text


def step_of(row: SpanRow) -> str:
    return tr("Step {n}", n=row.step) if row.step else ""


def summary_of(row: SpanRow) -> str:
    parts = [name_of(row), one_line(row.subject, 120), status_of(row)[0], latency_of(row), spend_of(row), step_of(row)]
    return " · ".join(filter(None, parts))
