"""Defines the verdict of each request, and the figures that follow from the verdicts. Their JSON is public."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.reactions import Reaction


class VerdictKind(StrEnum):
    """Says what became of a request. The first member that applies is its verdict."""

    IN_PROGRESS = "in_progress"
    NEEDED_FIX = "needed_fix"
    FAILED = "failed"
    REDIRECTED = "redirected"
    ANSWERED = "answered"
    ACCEPTED = "accepted"
    VERIFIED = "verified"
    UNVERIFIED = "unverified"

    @property
    def went_wrong(self) -> bool:
        return self is VerdictKind.NEEDED_FIX or self is VerdictKind.FAILED


class VerdictSource(StrEnum):
    RULES = "rules"
    JUDGE = "judge"
    USER = "user"


class VerdictCause(StrEnum):
    """Names the reason for a verdict, so that a saved one can be worded in any language."""

    RUNNING = "running"
    DEFECT_REPORTED = "defect_reported"
    REVERTED = "reverted"
    CUT_OFF = "cut_off"
    GAVE_UP = "gave_up"
    CHECK_FAILING = "check_failing"
    REDIRECTED = "redirected"
    NO_CHANGE_NEEDED = "no_change_needed"
    COMMITTED = "committed"
    IN_A_COMMIT = "in_a_commit"
    MOVED_ON = "moved_on"
    CHECK_PASSED = "check_passed"
    NO_CHECK = "no_check"
    ONLY_PROSE = "only_prose"
    NOTHING_CHANGED = "nothing_changed"
    CALL_DENIED = "call_denied"
    SET_BY_USER = "set_by_user"
    SET_BY_JUDGE = "set_by_judge"


class RequestCorrection(Struct, frozen=True, kw_only=True, gc=False):
    """Holds what the user says of one request. A field that is `None` is left to the rules."""

    reaction: Reaction | None = None
    verdict: VerdictKind | None = None


class RequestExtent(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    """Records how far a request had got. A judge's reading of it holds for as long as this stays the same."""

    last_step_id: str | None
    """This is the agent's last reply."""
    finished_calls: int
    step_ids: tuple[str, ...]
    """These are the steps of the person's next message, if there is one."""


class RequestPlace(Struct, frozen=True, kw_only=True, gc=False):
    """Says where a request is in its session."""

    number: int
    step: int
    step_id: str
    next_step: int | None
    """This is the step of the person's next message."""
    is_running: bool
    extent: RequestExtent


class RequestReading(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    """Holds what a judge said of one request. It names steps by their ids, since a session can be renumbered."""

    step_id: str
    extent: RequestExtent
    reaction: Reaction | None
    about_step_id: str | None = None
    """If the reaction reports a defect, this names the request whose work is at fault."""
    verdict: VerdictKind
    reason: str = ""
    quote: str = ""
    """These are the words in the next message that object."""
    step_ids: list[str] = []
    """These are the steps that the judge cited."""


class RequestVerdict(Struct, kw_only=True, rename="camel", gc=False):
    """Describes one request: what was asked, what became of it, and what it cost."""

    number: int
    step: int
    """This is the step of its prompt, numbered from 1 over the whole session."""
    step_id: str
    """Corrections are stored under this id."""
    last_step: int
    started_at: int | None = None
    prompt: str = ""
    """This is the start of the prompt, as one redacted line."""
    verdict: VerdictKind
    cause: VerdictCause
    reason: str = ""
    reason_step: int | None = None
    """This is the step that shows the verdict best, such as the defect report or the failing check."""
    quote: str = ""
    """These are the person's own words where they objected, redacted."""
    reaction: Reaction | None = None
    reaction_at: int | None = None
    reaction_step: int | None = None
    """The reaction's time and step are those of the person's next message."""
    source: VerdictSource = VerdictSource.RULES
    judge_reason: str = ""
    judge_steps: list[int] = []
    """Where a judge read the request, these are its own reason and the steps that it cited."""
    correction: RequestCorrection | None = None
    check: Literal["passed", "failed"] | None = None
    """This is the result of the checks that followed its last change."""
    has_changes: bool = False
    only_prose: bool = False
    """This is true if it changed only files that no check could judge."""
    is_rework: bool = False
    """This is true if its prompt reported a defect in earlier work."""
    fixes: int | None = None
    """This is the number of the request in which its prompt reported the defect."""
    model: str | None = None
    """This is the model that wrote most of the main agent's replies to it."""
    files: list[str] = []
    tool_calls: int = 0
    duration_ms: int | None = None
    """This is the time that the agent worked on it."""
    cost_usd: float | None = None
    known_cost_usd: float | None = None
    cost_is_estimate: bool = False
    findings: list[str] = []
    """These are the ids of its findings."""

    @property
    def cost(self) -> Cost:
        return Cost.of(self.cost_usd, self.known_cost_usd, self.cost_is_estimate)

    @property
    def is_first_try(self) -> bool:
        return is_first_try(self.verdict, self.has_changes, is_rework=self.is_rework)


def is_first_try(verdict: VerdictKind, has_changes: bool, *, is_rework: bool) -> bool:
    """Tells whether a request counts in the first-try rate: it is finished, changed something, and was not a fix."""
    return has_changes and not is_rework and verdict is not VerdictKind.IN_PROGRESS


class RequestFigures(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    """Holds the first-try rate and the rework cost of some requests. `figures_of` builds it."""

    requests: int = 0
    needed_fix: int = 0
    first_tries: int = 0
    """This counts the finished requests that changed something, and were not themselves a fix."""
    worked_first_time: int = 0
    rework_requests: int = 0
    rework_cost: Cost = Cost(0.0)
    rework_ms: int | None = 0

    @property
    def first_try_rate(self) -> float | None:
        return self.worked_first_time / self.first_tries if self.first_tries else None


def figures_of(requests: Sequence[RequestVerdict]) -> RequestFigures:
    first_tries = [request for request in requests if request.is_first_try]
    rework = [request for request in requests if request.is_rework]
    durations = [request.duration_ms for request in rework if request.duration_ms is not None]
    return RequestFigures(
        requests=len(requests),
        needed_fix=sum(request.verdict is VerdictKind.NEEDED_FIX for request in requests),
        first_tries=len(first_tries),
        worked_first_time=sum(not request.verdict.went_wrong for request in first_tries),
        rework_requests=len(rework),
        rework_cost=Cost.sum(request.cost for request in rework),
        rework_ms=sum(durations) if durations or not rework else None,
    )
