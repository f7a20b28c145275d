"""Reads a session, and the sub-agents that have sessions of their own, as a trace. It can run in a child process."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library import catalogue
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.trace.building import Linked, spans_of
from codeagent_eval.trace.spans import Span

if TYPE_CHECKING:
    from codeagent_eval.trace.waterfall import Waterfall

Family = Mapping[str, Sequence[str]]
"""It holds the ids of sub-agents' sessions, by their parent's id."""


class Trace(Struct, frozen=True):
    """Holds a session with its spans. It has all the content, so use it in the process that read it."""

    session: Session
    spend: Spend
    rules: Evaluation
    """This is the rules' grade of the session as it is now."""
    spans: list[Span]
    warnings: list[str]


def load(library_ref: LibraryRef, session_id: str, family: Family | None = None) -> Trace:
    """Returns the trace. `family` is looked up unless given. Raises `InputError` if the log is gone."""
    session, spend = inspection.load(library_ref, session_id)
    rules = grade_by_rules(session, spend, conditions=inspection.conditions_of(library_ref, session_id))
    family = _family(library_ref) if family is None else family
    return Trace(session, spend, rules, *_spans(library_ref, session, spend, family, rules.findings))


def waterfall(library_ref: LibraryRef, session_id: str, family: Family, findings: Sequence[Finding]) -> "Waterfall":
    """Returns the trace for a window, which has the findings already: grading again would take longer than the rest."""
    from codeagent_eval.trace.waterfall import Waterfall

    session, spend = inspection.load(library_ref, session_id)
    return Waterfall(session, *_spans(library_ref, session, spend, family, findings))


def _spans(
    library_ref: LibraryRef, session: Session, spend: Spend, family: Family, findings: Sequence[Finding]
) -> tuple[list[Span], list[str]]:
    warnings = list(map(str, session.warnings))
    linked = _linked(library_ref, session.id, family, {session.id}, warnings)
    return spans_of(session, spend, [finding for finding in findings if not finding.dismissed], linked), warnings


def _family(library_ref: LibraryRef) -> Family:
    family = defaultdict(list)
    for summary in reversed(catalogue.subagents(library_ref)):
        family[summary.parent_id or ""].append(summary.id)
    return family


def _linked(
    library_ref: LibraryRef, parent_id: str, family: Family, seen: set[str], warnings: list[str]
) -> list[Linked]:
    found = []
    for child_id in family.get(parent_id, ()):
        if child_id not in seen:
            seen.add(child_id)
            try:
                session, spend = inspection.load(library_ref, child_id)
            except InputError as error:
                warnings.append(tr("A sub-agent is left out: {reason}", reason=error))
            else:
                found.append(Linked(session, spend, _linked(library_ref, child_id, family, seen, warnings)))
    return found
