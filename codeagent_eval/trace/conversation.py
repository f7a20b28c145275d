"""Makes the spans of one session's own log, step by step."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate, takewhile

from codeagent_eval.analysis import timing
from codeagent_eval.core.model.session import RequestFailure, Session, StepKind, Subagent, ToolKind, Usage
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.trace.leaves import EVENTS, SpanMaker
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus
from codeagent_eval.trace.tree import SpanTree, merged_by_time

_SLACK_MS = 1000
_BETWEEN_TURNS = (SpanKind.COMMAND, SpanKind.COMPACTION, SpanKind.INTERRUPT, SpanKind.REWOUND, SpanKind.HARNESS)


class ConversationSpans:
    """Makes a session's spans and files each under its step.

    `turns` or `own_work` then groups them for a parent span.
    """

    def __init__(self, session: Session, spend: Spend, tree: SpanTree) -> None:
        self.session = session
        self.maker = SpanMaker(session, spend)
        self._tree = tree
        self._turns = timing.turns(session)
        self.times = timing.times(session, self._turns)
        self._at_step: dict[int | None, list[Span]] = defaultdict(list)
        self._after_step: dict[int | None, list[Span]] = defaultdict(list)
        """It holds the spans that are in no step, by the step before them, or under `None` if they have no time."""
        self.calls: dict[str, Span] = {}
        """It holds the calls' spans by call id. Of calls that share an id, it keeps the first that delegates."""
        self.delegations: list[Span] = []
        self._delegations_by_argument: dict[str, deque[Span]] = defaultdict(deque)
        self.subagents: list[tuple[Subagent, Span]] = []
        self._subagent_failures: dict[str | None, list[RequestFailure]] = defaultdict(list)
        self._own_start = len(session.steps) - len(session.own_part().steps)
        own = list(enumerate(session.steps, 1))[self._own_start :]
        self._timed_steps = [number for number, step in own if step.timestamp]
        self._times = list(accumulate((step.timestamp for _, step in own if step.timestamp), max))
        self._add_steps()
        self._add_failures()
        for call in session.hidden_calls:
            self.place(self._index_call(self.maker.tool(call, None, SpanKind.REWOUND)))
        self._add_subagents()
        for span in self.maker.asides():
            self.place(span)

    def step_at(self, moment: int | None) -> int | None:
        """Returns the last step before a time, or else the first.

        Findings cite a call that is in no step by the same rule.
        """
        if moment is not None and (position := bisect_right(self._times, moment)):
            return self._timed_steps[position - 1]
        return self._own_start + 1 if self.session.steps else None

    def place(self, span: Span, moment: int | None = None) -> None:
        """Puts a span that belongs to no step where its time says."""
        moment = moment or span.start
        is_known = moment is not None and bool(self._times)
        if is_known or span.call:
            span.step = span.last_step = self.step_at(moment)
        self._after_step[span.step if is_known else None].append(span)

    def turns(self) -> list[Span]:
        """Returns the session's children: the turns, and whatever happened outside them."""
        children: list[Span] = []
        requests = 0
        for turn in self._turns:
            members = self._members(turn.first, turn.last)
            if not turn.is_work:
                children += members
                continue
            requests += turn.is_request
            inside, later = _split_at_end(turn, members)
            _mark_waits(turn, inside)
            span = self._turn_span(turn, requests)
            if inside and (failure := inside[-1].failure) and not failure.recovered:
                span.status = SpanStatus.ERROR
            elif turn is self._turns[-1] and self.session.is_mid_turn:
                span.status = SpanStatus.UNKNOWN
            self._tree.add(span, inside)
            children += [span, *later]
        return children + self._after_step[None]

    def own_work(self) -> list[Span]:
        """Returns the spans as a sub-agent shows them: without turns, or the history that it was started with."""
        return self._members(self._own_start + 1, len(self.session.steps)) + self._after_step[None]

    def _turn_span(self, turn: timing.Turn, number: int) -> Span:
        first = self.session.steps[turn.first - 1]
        span = self.maker.span(SpanKind.TURN, first.id, tr("Turn {n}", n=number), turn.start)
        if not turn.is_request:
            span.kind = SpanKind.CONTINUATION
            span.name = tr("Turn {n}, continued", n=number) if number else tr("Before any prompt")
        span.step = turn.first
        span.last_step = turn.last
        span.is_copied = turn.last <= self.session.copied_steps
        span.text = first.text if first.kind in (StepKind.PROMPT, StepKind.COMMAND) else ""
        if turn.start is not None and turn.end is not None and turn.end > turn.start:
            span.end = turn.end
            span.latency_ms = turn.end - turn.start
        return span

    def _members(self, first: int, last: int) -> list[Span]:
        members: list[Span] = []
        for number in range(first, last + 1):
            members += self._at_step.get(number, ())
            if later := self._after_step.get(number):
                members += merged_by_time([], later)
        return members

    def _add_steps(self) -> None:
        begun = {call.step: call for turn in self._turns for call in turn.model_calls}
        reply = None
        for number, step in enumerate(self.session.steps, 1):
            spans = []
            if number in begun:
                reply = self.maker.reply(begun[number], step)
                spans.append(reply)
            elif step.kind is StepKind.REPLY and reply:
                reply.last_step = number
                reply.text = "\n".join(filter(None, [reply.text, step.text]))
            elif step.kind in EVENTS:
                spans.append(self.maker.event(step))
            spans += [self._index_call(self.maker.tool(call, step.timestamp)) for call in step.calls]
            for span in spans:
                self._put(span, number)

    def _put(self, span: Span, number: int) -> None:
        span.step = span.last_step = number
        span.is_copied = number <= self.session.copied_steps
        self._at_step[number].append(span)

    def _index_call(self, span: Span) -> Span:
        """Indexes a call's span, so that a sub-agent can find the call that started it, and returns the span."""
        assert span.call
        known = self.calls.get(span.call.id)
        if span.call.kind is ToolKind.DELEGATE:
            self.delegations.append(span)
            for value in span.call.arguments.values():
                if isinstance(value, str) and value:
                    self._delegations_by_argument[value].append(span)
            known = known if known and known.call and known.call.kind is ToolKind.DELEGATE else None
        self.calls[span.call.id] = known or span
        return span

    def _add_failures(self) -> None:
        """Adds a span for each failed request.

        A log may have a step for each attempt, and a kept copy may have such steps with no record of the failure.
        """
        steps = self.session.steps
        subagents = {subagent.id for subagent in self.session.subagents}
        numbers = {step.id: number for number, step in enumerate(steps, 1)} if self.session.failures else {}
        errors = {number for number, step in enumerate(steps, 1) if step.kind is StepKind.ERROR}
        for failure in self.session.failures:
            if failure.subagent in subagents:
                self._subagent_failures[failure.subagent].append(failure)
            elif number := numbers.get(failure.step_id or ""):
                attempts = list(takewhile(errors.__contains__, range(number, 0, -1)))[::-1]
                errors.difference_update(attempts)
                span = self.maker.failure(failure, [steps[attempt - 1] for attempt in attempts])
                self._put(span, attempts[0] if attempts else number)
                span.last_step = number
            else:
                self.place(self.maker.failure(failure))
        for number in sorted(errors):
            step = steps[number - 1]
            self._put(self.maker.failure(RequestFailure(text=step.text, step_id=step.id), [step]), number)

    def _add_subagents(self) -> None:
        spent: dict[str | None, list[Usage]] = defaultdict(list)
        for record in self.maker.unclaimed.values():
            spent[record.subagent].append(record)
        for subagent in self._subagents_in_order():
            self._add_subagent(subagent, spent.pop(subagent.id, []))

    def _subagents_in_order(self) -> Iterator[Subagent]:
        """Yields each after the call that started it, which may be a call of a sub-agent that is listed later."""
        subagents = self.session.subagents
        waiting = set(range(len(subagents)))
        by_call: dict[str | None, list[int]] = defaultdict(list)
        for position, subagent in enumerate(subagents):
            by_call[subagent.parent_call_id].append(position)
        leftovers = (position for position in range(len(subagents)) if position in waiting)
        new_calls = list(self.calls)
        while waiting:
            ready = sorted(at for call in new_calls for at in by_call.pop(call, ()) if at in waiting)
            ready = ready or [next(leftovers)]
            waiting.difference_update(ready)
            new_calls = [call.id for at in ready for call in subagents[at].calls]
            yield from (subagents[at] for at in ready)

    def _call_asking(self, task: str) -> Span | None:
        """Returns the first free call that asked for the task, which is the only link to a sub-agent in older logs."""
        asking = self._delegations_by_argument[task]
        while asking and self._tree.children.get(asking[0].id):
            asking.popleft()
        return asking[0] if asking else None

    def _add_subagent(self, subagent: Subagent, records: list[Usage]) -> None:
        parent = self.calls.get(subagent.parent_call_id or "") or self._call_asking(subagent.task)
        span = self.maker.span(SpanKind.SUBAGENT, subagent.id, tr("Sub-agent"), text=subagent.task)
        calls = [self._index_call(self.maker.tool(call, None, owner=subagent.id)) for call in subagent.calls]
        # A request is taken to have been sent when the last thing before its answer ended.
        ends = [call.end for call in calls] + [record.ended_at or record.timestamp for record in records]
        moments = sorted(filter(None, [parent.start if parent else None, *ends]))
        requests = []
        for record in records:
            before = bisect_right(moments, (record.ended_at or record.timestamp or 0) - 1)
            requests.append(self.maker.request(record, moments[before - 1] if before else None))
        requests += [self.maker.failure(failure) for failure in self._subagent_failures.pop(subagent.id, ())]
        members = merged_by_time(calls, requests)
        self._tree.add(span, members)
        if parent:
            self._tree.add(parent, [span])
            span.step = parent.step
            span.last_step = parent.step
            span.is_copied = parent.is_copied
        else:
            self.place(span, min(filter(None, (member.start for member in members)), default=None))
        for member in members:
            member.step = member.last_step = parent.step if parent else self.step_at(member.start)
            member.is_copied = span.is_copied
        self.subagents.append((subagent, span))


def _split_at_end(turn: timing.Turn, members: list[Span]) -> tuple[list[Span], list[Span]]:
    """Returns the spans within the turn, and those that came once the agent had stopped."""
    end = len(members)
    while end and _is_after(turn, members[end - 1]):
        end -= 1
    return members[:end], members[end:]


def _is_after(turn: timing.Turn, span: Span) -> bool:
    """Tells whether the span came once the agent had stopped."""
    if span.kind is SpanKind.COMMAND:
        return span.step != turn.first
    is_late = span.end is not None and turn.end is not None and span.end > turn.end + _SLACK_MS
    return is_late and (span.is_aside or span.kind in _BETWEEN_TURNS)


def _mark_waits(turn: timing.Turn, members: list[Span]) -> None:
    """Marks the calls that waited for the user.

    `timing` ends a turn before its last reply's call only for such a call.
    """
    if not turn.end or not turn.model_calls:
        return
    for span in members:
        if span.kind is SpanKind.TOOL and (span.step or 0) >= turn.model_calls[-1].step:
            span.awaits_user |= (span.end or 0) > turn.end + _SLACK_MS
