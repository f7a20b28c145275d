"""The spans of one session's own log, step by step."""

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
    def __init__(self, session: Session, spend: Spend, tree: SpanTree) -> None:
        self.session, self.make, self._tree = session, SpanMaker(session, spend), tree
        self._turns = timing.turns(session)
        self.times = timing.times(session, self._turns)
        self._at_step: dict[int | None, list[Span]] = defaultdict(list)
        self._after_step: dict[int | None, list[Span]] = defaultdict(list)
        """What belongs to no step, by the last one before it. Under `None` is what has no time either."""
        self.calls: dict[str, Span] = {}
        """By the call's id. Of those that share one, the first that delegates."""
        self.delegations: list[Span] = []
        self._delegations_by_argument: dict[str, deque[Span]] = defaultdict(deque)
        self.helpers: list[tuple[Subagent, Span]] = []
        self._helpers_failures: dict[str | None, list[RequestFailure]] = defaultdict(list)
        self._own_start = len(session.steps) - len(session.own_part().steps)
        own = list(enumerate(session.steps, 1))[self._own_start :]
        self._timed_steps = [number for number, step in own if step.timestamp]
        self._times = list(accumulate((step.timestamp for _, step in own if step.timestamp), max))
        self._add_steps()
        self._add_failures()
        for call in session.hidden_calls:
            self.place(self._noted(self.make.tool(call, None, SpanKind.REWOUND)))
        self._add_helpers()
        for span in self.make.asides():
            self.place(span)

    def step_at(self, moment: int | None) -> int | None:
        """The last step before it, or else the first. Findings cite a call that is in no step by the same rule."""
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
        """The session's children: the turns, and whatever happened outside them."""
        found, count, steps = [], 0, self.session.steps
        for turn in self._turns:
            first, members = steps[turn.first - 1], self._members(turn.first, turn.last)
            if not turn.is_work:
                found += members
                continue
            count += turn.is_request
            span = self.make.span(SpanKind.TURN, first.id, tr("Turn {n}", n=count), turn.start)
            if not turn.is_request:
                span.kind = SpanKind.CONTINUATION
                span.name = tr("Turn {n}, continued", n=count) if count else tr("Before any prompt")
            span.step, span.last_step, span.is_copied = turn.first, turn.last, turn.last <= self.session.copied_steps
            span.text = first.text if first.kind in (StepKind.PROMPT, StepKind.COMMAND) else ""
            if turn.start is not None and turn.end is not None and turn.end > turn.start:
                span.end, span.latency_ms = turn.end, turn.end - turn.start
            kept = len(members)
            while kept and _is_after(turn, members[kept - 1]):
                kept -= 1
            members, later = members[:kept], members[kept:]
            _mark_waits(turn, members)
            if members and (failure := members[-1].failure) and not failure.recovered:
                span.status = SpanStatus.ERROR
            elif turn is self._turns[-1] and self.session.is_mid_turn:
                span.status = SpanStatus.UNKNOWN
            self._tree.add(span, members)
            found += [span, *later]
        return found + self._after_step[None]

    def own_work(self) -> list[Span]:
        """As a sub-agent shows it: without turns, or the history that it was started with."""
        return self._members(self._own_start + 1, len(self.session.steps)) + self._after_step[None]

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
                spans.append(reply := self.make.reply(begun[number], step))
            elif step.kind is StepKind.REPLY and reply:
                reply.last_step, reply.text = number, "\n".join(filter(None, [reply.text, step.text]))
            elif step.kind in EVENTS:
                spans.append(self.make.event(step))
            spans += [self._noted(self.make.tool(call, step.timestamp)) for call in step.calls]
            for span in spans:
                self._put(span, number)

    def _put(self, span: Span, number: int) -> None:
        span.step = span.last_step = number
        span.is_copied = number <= self.session.copied_steps
        self._at_step[number].append(span)

    def _noted(self, span: Span) -> Span:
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
        """A log may have a step for each attempt, and a kept copy may have such steps with no record of them."""
        steps, helpers = self.session.steps, {each.id for each in self.session.subagents}
        numbers = {step.id: number for number, step in enumerate(steps, 1)} if self.session.failures else {}
        errors = {number for number, step in enumerate(steps, 1) if step.kind is StepKind.ERROR}
        for failure in self.session.failures:
            if failure.subagent in helpers:
                self._helpers_failures[failure.subagent].append(failure)
            elif number := numbers.get(failure.step_id or ""):
                attempts = list(takewhile(errors.__contains__, range(number, 0, -1)))[::-1]
                errors.difference_update(attempts)
                span = self.make.failure(failure, [steps[each - 1] for each in attempts])
                self._put(span, attempts[0] if attempts else number)
                span.last_step = number
            else:
                self.place(self.make.failure(failure))
        for number in sorted(errors):
            step = steps[number - 1]
            self._put(self.make.failure(RequestFailure(text=step.text, step_id=step.id), [step]), number)

    def _add_helpers(self) -> None:
        spent: dict[str | None, list[Usage]] = defaultdict(list)
        for record in self.make.unclaimed.values():
            spent[record.subagent].append(record)
        for helper in self._helpers_in_order():
            self._add_helper(helper, spent.pop(helper.id, []))

    def _helpers_in_order(self) -> Iterator[Subagent]:
        """Yield each after the call that started it, which may be a call of a sub-agent that is listed later."""
        helpers = self.session.subagents
        waiting = set(range(len(helpers)))
        by_call: dict[str | None, list[int]] = defaultdict(list)
        for position, helper in enumerate(helpers):
            by_call[helper.parent_call_id].append(position)
        leftovers = (position for position in range(len(helpers)) if position in waiting)
        new_calls = list(self.calls)
        while waiting:
            ready = sorted(at for call in new_calls for at in by_call.pop(call, ()) if at in waiting)
            ready = ready or [next(leftovers)]
            waiting.difference_update(ready)
            new_calls = [call.id for at in ready for call in helpers[at].calls]
            yield from (helpers[at] for at in ready)

    def _call_asking(self, task: str) -> Span | None:
        """Older logs link a sub-agent to its call only by repeating the task."""
        asking = self._delegations_by_argument[task]
        while asking and self._tree.children.get(asking[0].id):
            asking.popleft()
        return asking[0] if asking else None

    def _add_helper(self, helper: Subagent, records: list[Usage]) -> None:
        parent = self.calls.get(helper.parent_call_id or "") or self._call_asking(helper.task)
        span = self.make.span(SpanKind.SUBAGENT, helper.id, tr("Sub-agent"), text=helper.task)
        calls = [self._noted(self.make.tool(call, None, owner=helper.id)) for call in helper.calls]
        # A request is taken to have been sent when the last thing before its answer ended.
        ends = [each.end for each in calls] + [each.ended_at or each.timestamp for each in records]
        moments = sorted(filter(None, [parent.start if parent else None, *ends]))
        requests = []
        for record in records:
            before = bisect_right(moments, (record.ended_at or record.timestamp or 0) - 1)
            requests.append(self.make.request(record, moments[before - 1] if before else None))
        requests += [self.make.failure(each) for each in self._helpers_failures.pop(helper.id, ())]
        members = merged_by_time(calls, requests)
        self._tree.add(span, members)
        if parent:
            self._tree.add(parent, [span])
            span.step, span.last_step, span.is_copied = parent.step, parent.step, parent.is_copied
        else:
            self.place(span, min(filter(None, (each.start for each in members)), default=None))
        for each in members:
            each.step = each.last_step = parent.step if parent else self.step_at(each.start)
            each.is_copied = span.is_copied
        self.helpers.append((helper, span))


def _is_after(turn: timing.Turn, span: Span) -> bool:
    """Whether it came once the agent had stopped."""
    if span.kind is SpanKind.COMMAND:
        return span.step != turn.first
    is_late = span.end is not None and turn.end is not None and span.end > turn.end + _SLACK_MS
    return is_late and (span.is_aside or span.kind in _BETWEEN_TURNS)


def _mark_waits(turn: timing.Turn, members: list[Span]) -> None:
    """`timing` ends a turn before a call of its last reply only where it takes the call for a wait."""
    for span in members if turn.end and turn.model_calls else ():
        if span.kind is SpanKind.TOOL and (span.step or 0) >= turn.model_calls[-1].step:
            span.awaits_user |= (span.end or 0) > (turn.end or 0) + _SLACK_MS
