"""What every detector is given."""

from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

from codeagent_eval.analysis.changes import TrackedFile
from codeagent_eval.analysis.changes.file_history import FileHistory
from codeagent_eval.analysis.requests import UserRequest, requests_of
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.work_log import WorkLog
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import Session, ToolCall


class DetectorContext:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.requests = requests_of(session)
        self._starts = [request.first for request in self.requests]
        self.step_calls = [step_call for request in self.requests for step_call in request.step_calls]
        """The main agent's calls, and its sub-agents' at the step that started them."""
        if session.subagents:
            starts = {step_call.call.id: step_call.step for step_call in self.step_calls}
            for helper in session.subagents:
                start = starts.get(helper.parent_call_id or "")
                self.step_calls += (
                    [StepCall(start, call) for call in helper.calls] if start else self._placed(helper.calls)
                )
            self.step_calls.sort(key=_step_of)
        self.work_log = WorkLog(self.step_calls, session.project)
        for change in self.work_log.work:
            self.request_at(change.step).changes.append(change)
        for check in self.work_log.checks:
            self.request_at(check.step).checks.append(check)

    @property
    def all_step_calls(self) -> list[StepCall]:
        """With the calls that were rewound: they ran all the same."""
        rewound = self.session.hidden_calls
        return sorted(self.step_calls + self._placed(rewound), key=_step_of) if rewound else self.step_calls

    def request_at(self, step: int) -> UserRequest:
        return self.requests[max(0, bisect_right(self._starts, step) - 1)]

    @cached_property
    def histories(self) -> dict[TrackedFile, FileHistory]:
        changes = defaultdict(list)
        for change in self.work_log.work:
            changes[change.file].append(change)
        return {file: FileHistory(its_changes) for file, its_changes in changes.items()}

    @cached_property
    def _step_times(self) -> list[tuple[int, int]]:
        return [(step.timestamp, n) for each in self.requests for n, step in each.numbered() if step.timestamp]

    def _placed(self, calls: list[ToolCall]) -> list[StepCall]:
        """At the last step before each began."""
        times = self._step_times
        positions = (bisect_right(times, (call.started_at or 0, len(self.session.steps))) for call in calls)
        first = self._starts[0]
        return [StepCall(times[at - 1][1] if at else first, call) for at, call in zip(positions, calls, strict=True)]


def finding(kind: str, severity: Severity, steps: list[int], cost: float = 0, **params: str | int) -> Finding:
    """`cost` replaces the severity's usual penalty, for a kind that comes in degrees."""
    return Finding(kind=kind, severity=severity, steps=list(dict.fromkeys(steps)), params=params, points=cost)


def _step_of(step_call: StepCall) -> int:
    return step_call.step
