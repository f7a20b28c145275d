"""The parts of a trace. Times are Unix milliseconds; `None` is "not recorded"."""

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
    """More work with no new prompt, after a wait or an automatic message."""
    MODEL = "model"
    TOOL = "tool"
    REWOUND = "rewound"
    """A tool call that ran, but is no longer in the conversation."""
    SUBAGENT = "subagent"
    COMPACTION = "compaction"
    FAILURE = "failure"
    """A model request that failed, with all its retries."""
    COMMAND = "command"
    INTERRUPT = "interrupt"
    HARNESS = "harness"


TURNS = (SpanKind.TURN, SpanKind.CONTINUATION)
GROUPS = (SpanKind.SESSION, *TURNS, SpanKind.SUBAGENT)
"""The kinds that only hold other spans."""


class SpanStatus(StrEnum):
    OK = "ok"
    ERROR = "error"
    REFUSED = "refused"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


class Span(Struct, kw_only=True, gc=False):
    """`text`, `call`, `failure.text`, `error` and `findings` hold the session's content, unredacted. No other does."""

    id: str
    """Sixteen hex digits, which stay the same as the session grows."""
    parent_id: str | None = None
    depth: int = 0
    kind: SpanKind
    name: str
    start: int | None = None
    end: int | None = None
    """Both or neither is known, and they enclose every child's."""
    latency_ms: int | None = None
    """How long it took itself. A call that starts a sub-agent may return long before its span ends."""
    is_estimate: bool = False
    """Whether its start, and so its latency, is inferred from what was logged around it."""
    is_open: bool = False
    """A call of which the log has the start, but not the end."""
    status: SpanStatus = SpanStatus.OK
    session_id: str
    """Whose log holds it and who paid for it: not the traced session, inside a sub-agent with one of its own."""
    step: int | None = None
    last_step: int | None = None
    """The steps of that session that show it, numbered from 1. Only a turn or a model call has more than one."""
    is_copied: bool = False
    """Part of the history that a fork took from its parent."""
    is_aside: bool = False
    """Usage that is no step's and no sub-agent's: for a title, say, or a rewound reply, or a log's total."""
    awaits_user: bool = False
    """A call whose time was mostly the user's, as they answered a question or were asked for permission."""
    times: SessionTimes | None = None
    """Only the session's own span has these. Its latency is their duration."""
    usage: Usage | None = None
    cost_usd: float | None = None
    """Each request is on exactly one model span. The cost is `None` without a price."""
    cost_estimate: PriceEstimate | None = None
    text: str = ""
    """The title, the prompt, the reply or the sub-agent's task."""
    call: ToolCall | None = None
    failure: RequestFailure | None = None
    error_class: ErrorClass | None = None
    error: str = ""
    findings: tuple[Finding, ...] = ()

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.cost_estimate is not None)
