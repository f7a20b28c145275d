"""Works out which requests a session pays for itself."""

from collections.abc import Collection, Sequence

from codeagent_eval.core.model.session import Session, Usage
from codeagent_eval.core.pricing.prices import PriceBook, Spend


def priced_share(session: Session, inherited: Collection[str], prices: PriceBook) -> tuple[Session, Spend]:
    """Returns the session without the requests that another paid for, and what the rest cost."""
    own = session.inheriting(inherited)
    lacks_tokens = session.lacks_tokens or (not session.usage and session.has_agent_activity)
    return own, prices.spend(own.usage, recorded=bool(session.usage), lacks_tokens=lacks_tokens)


def mark_asides(session: Session) -> None:
    """Flags the requests of no step or sub-agent. The flag is stored, since totals are redone without the log."""
    linked = {step.request for step in session.steps}
    for record in session.usage:
        record.is_aside = not (record.request in linked or record.step_id or record.subagent)


def restore_usage(session: Session, companions: Collection[str], stored: Sequence[Usage]) -> None:
    """Adds back what was imported from files that have since been removed: it was still spent."""
    if lost := [record for record in stored if record.companion and record.companion not in companions]:
        present = {record.request for record in session.usage}
        session.usage += [record for record in lost if record.request not in present]
