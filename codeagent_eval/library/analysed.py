"""What the panel shows of a session, worked out from it."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from codeagent_eval.analysis.event_summary import EventSummary, summarise_events
from codeagent_eval.analysis.metrics import Metrics, measure
from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.prices import PriceBook, Spend
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.session import CallStatus, Session, ToolKind, Usage


class Delegation(Struct, frozen=True):
    """A sub-agent that has no session of its own."""

    task: str
    calls: int
    failed_calls: int


class Analysis(Struct, frozen=True):
    metrics: Metrics
    events: EventSummary
    rules: Evaluation
    """The rules' grade of the session as it is now. It is not saved."""
    warnings: list[str]
    delegations: list[Delegation]
    classic: Evaluation | None = None
    """The same by the `classic` rubric. A preview does without it."""


def analysis_of(session: Session, spend: Spend, rules: Evaluation) -> Analysis:
    tasks = {call.id: call.target for call in session.calls if call.kind is ToolKind.DELEGATE}
    delegations = [
        Delegation(
            excerpt(tasks.get(each.parent_call_id or "") or each.task or each.id, 120),
            len(each.calls),
            sum(call.status is CallStatus.FAILED for call in each.calls),
        )
        for each in session.subagents
    ]
    warnings = list(map(str, session.warnings))
    return Analysis(measure(session, spend), summarise_events(session), rules, warnings, delegations)


def priced_share(session: Session, inherited: Collection[str], prices: PriceBook) -> tuple[Session, Spend]:
    """The session without the requests that another paid for, and what the rest cost."""
    own = session.inheriting(inherited)
    return own, prices.spend(own.usage, recorded=bool(session.usage))


def restore_usage(session: Session, companions: Collection[str], stored: Sequence[Usage]) -> None:
    """Adds back what was imported from files that have since been removed: it was still spent."""
    if lost := [record for record in stored if record.companion and record.companion not in companions]:
        present = {record.request for record in session.usage}
        session.usage += [record for record in lost if record.request not in present]
