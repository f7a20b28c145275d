"""Puts a session's trace together."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.trace.conversation import ConversationSpans
from codeagent_eval.trace.spans import TURNS, Span, SpanKind, SpanStatus
from codeagent_eval.trace.tree import SpanTree

_SUBJECT_COMPARED = 40


class Linked(Struct):
    """Holds a sub-agent that has a session of its own, with its spend and its own such sub-agents."""

    session: Session
    spend: Spend
    linked: Sequence["Linked"] = ()


def spans_of(
    session: Session, spend: Spend, findings: Sequence[Finding] = (), linked: Sequence[Linked] = ()
) -> list[Span]:
    """Returns the spans depth first, so that the session's own is the first, and a parent precedes its children."""
    tree = SpanTree()
    conversation = _conversation(Linked(session, spend, linked), tree)
    root = conversation.maker.span(SpanKind.SESSION, "", session.agent, text=session.title)
    turns = conversation.turns()
    tree.add(root, turns)
    root.status = next((span.status for span in reversed(turns) if span.kind in TURNS), SpanStatus.OK)
    root.times = conversation.times
    root.latency_ms = conversation.times.duration_ms or None
    spans = tree.flattened(root)
    _attach_findings(spans, findings)
    return spans


def _conversation(family: Linked, tree: SpanTree) -> ConversationSpans:
    conversation = ConversationSpans(family.session, family.spend, tree)
    for child in family.linked:
        if span := _span_for(child.session, conversation, tree):
            span.text = span.text or child.session.title
            span.session_id = child.session.id
            span.step = span.last_step = len(child.session.steps) - len(child.session.own_part().steps) + 1
            tree.add(span, _conversation(child, tree).own_work())
    return conversation


def _span_for(child: Session, parent: ConversationSpans, tree: SpanTree) -> Span | None:
    """Returns the span to put a sub-agent's work under, or `None` if the parent's log already holds all of it."""
    calls = [(call.id, call.name) for call in child.calls]
    for subagent, span in parent.subagents:
        if subagent.id == child.native_id or (calls and calls == [(call.id, call.name) for call in subagent.calls]):
            return None if tree.children.get(span.id) else span
    span = parent.maker.span(SpanKind.SUBAGENT, child.id, tr("Sub-agent"))
    began = next((step.timestamp for step in child.own_part().steps if step.timestamp), child.created_at)
    if call := _delegation(child.native_id, began, parent.delegations, tree):
        tree.add(call, [span])
    else:
        parent.place(span, began)
    return span


def _delegation(native_id: str, began: int | None, calls: list[Span], tree: SpanTree) -> Span | None:
    """Returns the call that started a sub-agent.

    That is the first whose result names it, or else the only free one that was running when it began.
    """
    if named := next((span for span in calls if span.call and native_id in span.call.output), None):
        return named
    running = [
        span
        for span in calls
        if began and span.start and span.end and not tree.children.get(span.id)
        if span.start <= began and (began <= span.end or span.status is SpanStatus.UNKNOWN)
    ]
    return running[0] if len(running) == 1 else None


def _attach_findings(spans: list[Span], findings: Sequence[Finding]) -> None:
    """Attaches each finding to the spans that it is about. It cites steps, each of which may have several spans."""
    if not findings:
        return
    cited = {step for finding in findings for step in finding.steps}
    at_step: dict[int, list[Span]] = defaultdict(list)
    for span in spans:
        if span.step and span.session_id == spans[0].session_id and span.kind is not SpanKind.SUBAGENT:
            for step in cited.intersection(range(span.step, (span.last_step or span.step) + 1)):
                at_step[step].append(span)
    for finding in findings:
        by_id = {span.id: span for step in finding.steps for span in _spans_cited(finding, at_step[step] or spans[:1])}
        for span in by_id.values():
            span.findings += (finding,)


def _spans_cited(finding: Finding, spans: list[Span]) -> list[Span]:
    """Returns the spans that a finding is about.

    Those are the calls that it names, or else those that failed, or else the step's first call, or else the step.
    """
    calls = [(span, span.call) for span in spans if span.call]
    if len(calls) > 1:
        subject = " ".join(str(finding.params.get("subject", "")).split())[:_SUBJECT_COMPARED].rstrip("…")
        named = [span for span, call in calls if subject and subject in " ".join(call.target.split())]
        if found := named or [span for span, _ in calls if span.status not in (SpanStatus.OK, SpanStatus.UNKNOWN)]:
            return found
    own = [span for span in spans if span.kind not in TURNS and span.kind is not SpanKind.REWOUND]
    return [next((span for span in own if span.call), own[0] if own else spans[0])]
