"""Words what a running or waiting agent is doing, for every place that shows it."""

from typing import Protocol

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.summary import WaitingFor
from codeagent_eval.core.text.formatting import compact
from codeagent_eval.core.text.i18n import mark, tr

WAITS = {
    WaitingFor.ANSWER: mark("Asked you a question"),
    WaitingFor.APPROVAL: mark("Has a plan to approve"),
    WaitingFor.PERMISSION: mark("Needs your permission"),
}


class LiveSession(Protocol):
    """Describes a running or waiting session. A row of the list is one, and so is a row of the Overview."""

    @property
    def waiting_for(self) -> WaitingFor | None: ...
    @property
    def current_action(self) -> str | None: ...
    @property
    def context_tokens(self) -> int | None: ...
    @property
    def cost(self) -> Cost | None: ...


def state(session: LiveSession) -> str:
    return tr("Waiting for you") if session.waiting_for else tr("Running")


def activity(session: LiveSession) -> str:
    """Returns what the agent waits for, or the call that it is making. Between calls, the model is at work."""
    if session.waiting_for:
        return " · ".join(filter(None, (tr(WAITS[session.waiting_for]), session.current_action)))
    return session.current_action or tr("Thinking…")


def figures(session: LiveSession) -> str:
    """Returns the context's size and the cost so far, as far as they are known."""
    context = session.context_tokens and tr("{tokens} in context", tokens=compact(session.context_tokens))
    cost = session.cost and session.cost.usd and session.cost.text
    return " · ".join(part for part in (context, cost) if isinstance(part, str))


def counts(waiting: int, running: int) -> str:
    parts = (waiting and tr("{n:,} waiting for you", n=waiting), running and tr("{n:,} running", n=running))
    return " · ".join(part for part in parts if part) or tr("Nothing is running or waiting")
