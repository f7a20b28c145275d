"""Defines what every detector is given."""

import weakref
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

from codeagent_eval.analysis.changes import TrackedFile
from codeagent_eval.analysis.changes.file_history import FileHistory
from codeagent_eval.analysis.requests import UserRequest, requests_of
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.work_log import WorkLog
from codeagent_eval.core.model.changes import GitEvidence
from codeagent_eval.core.model.requests import RequestCorrection, RequestReading
from codeagent_eval.core.model.session import Session, StepKind, ToolCall

_Result = TypeVar("_Result")


class CallsByStep:
    """Splits a session into requests, and gives each of its calls the step by which findings cite it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.requests = requests_of(session)
        self._starts = [request.first for request in self.requests]
        self.step_calls = [step_call for request in self.requests for step_call in request.step_calls]
        """These are the main agent's calls, and its sub-agents' calls at the step that started them."""
        if session.subagents:
            starts = {step_call.call.id: step_call.step for step_call in self.step_calls}
            for subagent in session.subagents:
                start = starts.get(subagent.parent_call_id or "")
                self.step_calls += (
                    [StepCall(start, call) for call in subagent.calls] if start else self._placed(subagent.calls)
                )
            self.step_calls.sort(key=_step_of)

    @property
    def all_step_calls(self) -> list[StepCall]:
        """Returns the calls together with those that were rewound, since they still ran."""
        rewound = self.session.hidden_calls
        return sorted(self.step_calls + self._placed(rewound), key=_step_of) if rewound else self.step_calls

    @cached_property
    def _step_times(self) -> list[tuple[int, int]]:
        return [(step.timestamp, n) for request in self.requests for n, step in request.numbered() if step.timestamp]

    def _placed(self, calls: list[ToolCall]) -> list[StepCall]:
        """Assigns each call to the last step before it began."""
        times = self._step_times
        positions = (bisect_right(times, (call.started_at or 0, len(self.session.steps))) for call in calls)
        first = self._starts[0]
        return [StepCall(times[at - 1][1] if at else first, call) for at, call in zip(positions, calls, strict=True)]


class DetectorContext(CallsByStep):
    """Presents a session as detectors need it: split into requests, with its calls, changes and checks in order."""

    def __init__(
        self,
        session: Session,
        *,
        is_running: bool = False,
        corrections: Mapping[str, RequestCorrection] | None = None,
        readings: Sequence[RequestReading] = (),
        git: GitEvidence | None = None,
    ) -> None:
        super().__init__(session)
        self.corrections = corrections or {}
        self.readings = readings
        self.git = git or GitEvidence()
        self.is_running = is_running
        """This is true while the agent is still at work, so that its last request cannot be judged yet."""
        self._shared: dict[object, Any] = {}
        self.work_log = WorkLog(
            self.step_calls,
            session.project,
            notices=[step.text for step in session.steps_of(StepKind.HARNESS)],
            logged_delegations={subagent.parent_call_id for subagent in session.subagents if subagent.calls},
        )
        for step in self.work_log.operations:
            self.request_at(step).last_operation = step
        for edit in self.work_log.unlisted_edits:
            self.request_at(edit.step).unlisted_edits.append(edit)
        for change in self.work_log.work:
            self.request_at(change.step).changes.append(change)
        for check in self.work_log.checks:
            self.request_at(check.step).checks.append(check)

    @cached_property
    def last_worked_request(self) -> UserRequest:
        """Returns the last request with a change or a check, since a closing "thanks" does not alter the outcome."""
        worked = (request for request in reversed(self.requests) if request.has_changes or request.checks)
        return next(worked, self.requests[-1])

    def shared(self, compute: Callable[["DetectorContext"], _Result]) -> _Result:
        """Returns `compute(self)`, which is worked out only once however many detectors or requests need it."""
        if compute not in self._shared:
            # A result may keep its context. A cycle would hold the whole session until a rare garbage collection.
            self._shared[compute] = compute(weakref.proxy(self))
        return cast(_Result, self._shared[compute])

    def request_at(self, step: int) -> UserRequest:
        return self.requests[max(0, bisect_right(self._starts, step) - 1)]

    @cached_property
    def histories(self) -> dict[TrackedFile, FileHistory]:
        """Returns the history of each file that the agent changed."""
        changes = defaultdict(list)
        for change in self.work_log.work:
            changes[change.file].append(change)
        return {file: FileHistory(its_changes) for file, its_changes in changes.items()}


def _step_of(step_call: StepCall) -> int:
    return step_call.step
