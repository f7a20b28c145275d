"""Works out what the evaluation panel shows of a session."""

from msgspec import Struct, structs

from codeagent_eval.analysis.event_summary import EventSummary, TimelineEvent, summarise_events
from codeagent_eval.analysis.metrics import Metrics, measure
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.requests import RequestFigures, RequestVerdict, figures_of
from codeagent_eval.core.model.session import CallStatus, Session, ToolKind
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction import excerpt


class Delegation(Struct, frozen=True):
    """Sums up a sub-agent that has no session of its own."""

    task: str
    calls: int
    failed_calls: int


class SessionDetails(Struct, frozen=True):
    """Holds a session's metrics, events and present grade, which are small enough to pass between processes."""

    metrics: Metrics
    events: EventSummary
    rules: Evaluation
    """This is the rules' grade of the session as it is now. It is not saved."""
    warnings: list[str]
    delegations: list[Delegation]
    classic: Evaluation | None = None
    """This is its grade by the `classic` rubric. A preview has none."""

    @property
    def requests(self) -> list[RequestVerdict]:
        return self.rules.requests

    @property
    def figures(self) -> RequestFigures:
        return figures_of(self.requests)


def analysis_of(session: Session, spend: Spend, rules: Evaluation) -> SessionDetails:
    tasks = {call.id: call.target for call in session.calls if call.kind is ToolKind.DELEGATE}
    delegations = [
        Delegation(
            excerpt(tasks.get(subagent.parent_call_id or "") or subagent.task or subagent.id, 120),
            len(subagent.calls),
            sum(call.status is CallStatus.FAILED for call in subagent.calls),
        )
        for subagent in session.subagents
    ]
    warnings = list(map(str, session.warnings))
    return SessionDetails(measure(session, spend), summarise_events(session), rules, warnings, delegations)


def scrubbed(analysis: SessionDetails, session: Session) -> SessionDetails:
    """Returns a copy whose quotes hold no secret of the session."""
    from codeagent_eval.core.redaction.scrubbing import Scrubber  # the panel does without it

    scrubber = Scrubber(session)

    def events(listed: list[TimelineEvent]) -> list[TimelineEvent]:
        return [structs.replace(event, summary=scrubber.text(event.summary)) for event in listed]

    shown = analysis.events
    return structs.replace(
        analysis,
        events=structs.replace(shown, errors=events(shown.errors), timeline=events(shown.timeline)),
        rules=scrubber.result(analysis.rules),
        classic=analysis.classic and scrubber.result(analysis.classic),
        delegations=[structs.replace(item, task=scrubber.text(item.task)) for item in analysis.delegations],
    )
