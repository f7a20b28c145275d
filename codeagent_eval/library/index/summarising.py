"""Makes a session's row for the list."""

from codeagent_eval.core.model.session import CallStatus, Listing, Session, StepKind
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.pricing.prices import Spend


def summarise(session: Session, spend: Spend) -> Summary:
    """Returns the row without its grade."""
    calls = session.calls
    started, ended = session.span or (session.created_at, session.updated_at)
    return Summary(
        id=session.id,
        native_id=session.native_id,
        agent=session.agent,
        parent_id=session.parent_id,
        copy_of=session.copy_of,
        path=session.path,
        title=session.title,
        project=session.project,
        models=tuple(dict.fromkeys(record.model for record in session.usage if record.model)),
        listing=_listing(session),
        automated=session.automated,
        started_at=started,
        ended_at=ended,
        updated_at=session.updated_at or ended,
        user_messages=len(session.steps_of(StepKind.PROMPT)),
        tool_calls=len(calls),
        failed_tool_calls=[call.status for call in calls].count(CallStatus.FAILED),
        tokens=spend.tokens,
        cost_usd=spend.cost_usd,
        **spend.cost_fields(),
    )


def _listing(session: Session) -> Listing:
    """Usage monitors run a command such as `/usage` in a new session every few minutes."""
    asks_nothing = all(step.kind in (StepKind.COMMAND, StepKind.HARNESS) for step in session.steps)
    is_empty = session.steps and asks_nothing and not session.usage
    return Listing.EMPTY if is_empty and session.listing is Listing.LISTED else session.listing
