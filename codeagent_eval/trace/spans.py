"""Defines the spans of a trace. Times are Unix milliseconds, and `None` means that one was not recorded."""

from enum import StrEnum

from msgspec import Struct

from codeagent_eval.analysis.timing import SessionTimes
from codeagent_eval.core.model.costs import Cost, PriceEstimate
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import RequestFailure, ToolCall, Usage
from codeagent_eval.core.wording.error_classes import ErrorClass


class SpanKind(StrEnum):
    SESSION = "session"
    TURN = "turn"
    CONTINUATION = "continuation"
    """This is more work with no new prompt, after a wait or an automatic message."""
    MODEL = "model"
    TOOL = "tool"
    REWOUND = "rewound"
    """This is a tool call that ran, but is no longer in the conversation."""
    SUBAGENT = "subagent"
    COMPACTION = "compaction"
    FAILURE = "failure"
    """This is a model request that failed, with all its retries."""
    COMMAND = "command"
    INTERRUPT = "interrupt"
    HARNESS = "harness"


TURNS = (SpanKind.TURN, SpanKind.CONTINUATION)
GROUPS = (SpanKind.SESSION, *TURNS, SpanKind.SUBAGENT)
"""These kinds only hold other spans."""


class SpanStatus(StrEnum):
    OK = "ok"
    ERROR = "error"
    REFUSED = "refused"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


class Span(Struct, kw_only=True, gc=False):
    """Describes one timed part of a session, such as a turn, a model call or a tool call.

    Only `text`, `call`, `failure.text`, `error` and `findings` hold the session's content, and they are not redacted.
    """

    id: str
    """It is sixteen hex digits, which stay the same as the session grows."""
    parent_id: str | None = None
    depth: int = 0
    kind: SpanKind
    name: str
    start: int | None = None
    end: int | None = None
    """Both or neither is known, and they enclose every child's."""
    latency_ms: int | None = None
    """This is how long it took itself.

    A call that starts a sub-agent may return long before its span ends.
    """
    is_estimate: bool = False
    """It is true if its start, and so its latency, is inferred from what was logged around it."""
    is_open: bool = False
    """It is true for a call of which the log has the start, but not the end."""
    status: SpanStatus = SpanStatus.OK
    session_id: str
    """This is the session that logged it and paid for it. Inside a sub-agent with its own session, it is that one."""
    step: int | None = None
    last_step: int | None = None
    """These are the steps of that session that show it, from 1. Only a turn or a model call has more than one."""
    is_copied: bool = False
    """It is true if the span is part of the history that a fork took from its parent."""
    is_aside: bool = False
    """It is true for usage of no step or sub-agent, such as for a title, a rewound reply or a log's total."""
    awaits_user: bool = False
    """It is true for a call that mostly waited for the user to answer a question or give permission."""
    times: SessionTimes | None = None
    """Only the session's own span has these. Its latency is their duration."""
    usage: Usage | None = None
    cost_usd: float | None = None
    """Each request is on exactly one model span. The cost is `None` without a price."""
    cost_estimate: PriceEstimate | None = None
    text: str = ""
    """This is the title, the prompt, the reply or the sub-agent's task."""
    call: ToolCall | None = None
    failure: RequestFailure | None = None
    error_class: ErrorClass | None = None
    error: str = ""
    findings: tuple[Finding, ...] = ()

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.cost_estimate is not None)
