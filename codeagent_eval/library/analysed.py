"""What the panel shows of a session, worked out from it."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from codeagent_eval.analysis.event_summary import EventSummary, summarise_events
from codeagent_eval.analysis.metrics import Metrics, measure
from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.prices import PriceBook, Spend
from codeagent_eval.core.session import Session, Usage
from codeagent_eval.grading.rules import grade_by_rules


class Analysis(Struct, frozen=True):
    metrics: Metrics
    events: EventSummary
    rules: Evaluation
    """The rules' grade of the session as it is now. It is not saved."""
    warnings: list[str]


def analysis_of(session: Session, spend: Spend) -> Analysis:
    return Analysis(
        measure(session, spend), summarise_events(session), grade_by_rules(session, spend), session.warnings
    )


def priced_share(session: Session, inherited: Collection[str], prices: PriceBook) -> tuple[Session, Spend]:
    """The session without the requests that another paid for, and what the rest cost."""
    own = session.inheriting(inherited)
    return own, prices.spend(own.usage, recorded=bool(session.usage))


def restore_usage(session: Session, companions: Collection[str], stored: Sequence[Usage]) -> None:
    """Adds back what was imported from files that have since been removed: it was still spent."""
    if lost := [record for record in stored if record.companion not in companions]:
        present = {record.request for record in session.usage}
        session.usage += [record for record in lost if record.request not in present]
