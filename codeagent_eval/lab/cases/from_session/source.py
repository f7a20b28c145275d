"""Defines what a draft is made from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.model.changes import Shipping
from codeagent_eval.core.model.findings import Finding, Verdict
from codeagent_eval.core.model.session import Session
from codeagent_eval.git.locating import Checkout


class KnownRepository(NamedTuple):
    checkout: Checkout
    """The case names this working tree, and borrows its dependencies."""
    logged_top: str | None
    """This is the top of the session's working tree, as its log would spell it."""
    shipping: Shipping
    lends_dependencies: bool


class DraftSource(NamedTuple):
    session: Session
    conditions: Conditions
    findings: Sequence[Finding]
    """These are the findings that the user has not dismissed."""
    verdict: Verdict | None
    """The user gave this verdict for the draft."""
    mark: Verdict | None
    """This is the user's mark on the session, which speaks for its last work."""
    grade: str | None
    request: int | None
    """This is the number of the request to draft. Without it, the most useful one is chosen."""
    repository: KnownRepository | None
    tell: Callable[[str], object]
    """It is told what the drafting is doing."""
