"""Presents one session to the miners, with what each of its steps cost."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from codeagent_eval.analysis import timing
from codeagent_eval.analysis.intervals import Interval
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import Usage
from codeagent_eval.core.pricing.prices import Charge, PriceBook, Spend

if TYPE_CHECKING:
    from codeagent_eval.analysis.session_analysis import SessionAnalysis
    from codeagent_eval.core.redaction.scrubbing import Scrubber


class Waste(NamedTuple):
    """Holds money and time. Each is `None` if the log does not tell."""

    usd: float | None
    ms: int | None


class PaidRequest(NamedTuple):
    """Holds one model request, with the step that it wrote. A sub-agent's is at the step that started it."""

    step: int
    usage: Usage
    charge: Charge


class SeenSession:
    """Holds a session's analysis, and tells what a stretch of it cost."""

    def __init__(self, analysis: "SessionAnalysis", spend: Spend, prices: PriceBook | None = None) -> None:
        """`prices` is the book that `spend` came from. It defaults to the list prices."""
        self.analysis = analysis
        self.context = analysis.context
        self.session = analysis.context.session
        self.spend = spend
        self.prices = prices or PriceBook()

    def scrub(self, text: str) -> str:
        """Returns the text without the session's secrets. Call it before cutting a text, which may hide a secret."""
        return self._scrubber.text(text)

    def waste(self, first_step: int, last_step: int) -> Waste:
        """Returns what the steps cost, both included, without the time spent waiting for the person."""
        steps = self._paid_steps
        paid = self.paid_requests[bisect_left(steps, first_step) : bisect_right(steps, last_step)]
        return Waste(self._usd(paid), self._active_ms(self._start_of(first_step), self._start_of(last_step + 1)))

    def subagent_waste(self, subagent_id: str, start: int | None, end: int | None) -> Waste:
        """Returns what a sub-agent spent between two times. Its calls have no steps of their own."""
        if start is None or end is None or end < start:
            return Waste(None, None)
        its_own = self._paid_by_subagent.get(subagent_id, [])
        paid = [request for request in its_own if start < (request.usage.timestamp or 0) <= end]
        return Waste(self._usd(paid) if its_own else None, end - start)

    @cached_property
    def calls_by_step(self) -> dict[int, list[StepCall]]:
        """Returns the calls of each step, with those of the sub-agents that it started."""
        found: dict[int, list[StepCall]] = {}
        for step_call in self.context.step_calls:
            found.setdefault(step_call.step, []).append(step_call)
        return found

    @cached_property
    def paid_requests(self) -> list[PaidRequest]:
        """Returns the requests in the order of their steps, leaving out those that were rewound or have no step."""
        session = self.session
        if len(self.spend.charges) != len(session.usage):
            return []
        numbered = list(enumerate(session.steps, 1))
        by_request = {step.request: number for number, step in reversed(numbered) if step.request}
        by_step_id: dict[str | None, int] = {step.id: number for number, step in numbered}
        by_call: dict[str | None, int] = {call.id: number for number, step in numbered for call in step.calls}
        by_subagent: dict[str | None, int | None] = {
            subagent.id: by_call.get(subagent.parent_call_id) for subagent in session.subagents
        }
        paid = []
        for usage, charge in zip(session.usage, self.spend.charges, strict=True):
            if (
                step := by_request.get(usage.request)
                or by_step_id.get(usage.step_id)
                or by_subagent.get(usage.subagent)
            ):
                paid.append(PaidRequest(step, usage, charge))
        return sorted(paid, key=lambda request: request.step)

    def _usd(self, paid: Sequence[PaidRequest]) -> float | None:
        if not self.paid_requests or any(request.charge.usd is None for request in paid):
            return None
        return sum(request.charge.usd or 0.0 for request in paid)

    def _start_of(self, step: int) -> int | None:
        """Returns when work on a step began. For the step after the last, that is when the session's work ended."""
        if step > len(self.session.steps):
            return self._active[-1][1] if self._active else None
        return self._model_call_starts.get(step) or self.session.steps[step - 1].timestamp

    def _active_ms(self, start: int | None, end: int | None) -> int | None:
        if start is None or end is None or not self._active:
            return None
        return max(0, self._active_until(end) - self._active_until(start))

    def _active_until(self, moment: int) -> int:
        begun = bisect_left(self._active, (moment, 0))
        return self._active_totals[begun - 1] - max(0, self._active[begun - 1][1] - moment) if begun else 0

    @cached_property
    def _scrubber(self) -> "Scrubber":
        from codeagent_eval.core.redaction.scrubbing import Scrubber  # Mining what is stored does without it.

        return Scrubber(self.session)

    @cached_property
    def _paid_steps(self) -> list[int]:
        return [request.step for request in self.paid_requests]

    @cached_property
    def _paid_by_subagent(self) -> dict[str | None, list[PaidRequest]]:
        found: dict[str | None, list[PaidRequest]] = {}
        for request in self.paid_requests:
            found.setdefault(request.usage.subagent, []).append(request)
        return found

    @cached_property
    def _turns(self) -> list[timing.Turn]:
        return timing.turns(self.session)

    @cached_property
    def _model_call_starts(self) -> dict[int, int | None]:
        return {call.step: call.start for turn in self._turns for call in turn.model_calls}

    @cached_property
    def _active(self) -> list[Interval]:
        return timing.times(self.session, self._turns).active

    @cached_property
    def _active_totals(self) -> list[int]:
        return list(accumulate(end - start for start, end in self._active))
