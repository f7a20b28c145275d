"""Describes the net change to each file, and the changes whose files the log does not name."""

from collections import defaultdict

from codeagent_eval.analysis.changes.unlisted import Effect, tool_effect
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.rendering import file_change
from codeagent_eval.analysis.net_changes.work import replay
from codeagent_eval.core.model.changes import FileChange, Gap, GapCause
from codeagent_eval.core.model.session import ToolCall, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber


def net_changes(context: DetectorContext, request: int | None = None, *, redacted: bool = True) -> list[FileChange]:
    """Returns the net change to each file, in the whole session or in the request of that number, counted from 1.

    The files are in the order in which they were first changed. This function masks secrets and withholds secrets
    files, unless `redacted` is false.
    """
    files = context.shared(replay).files
    steps = _steps_of(context, request)
    states = [file.state if request is None else file.between(steps.start, steps.stop - 1) for file in files]
    scrubber = context.shared(scrubber_of) if redacted and any(states) else None
    return [change for state in states if state and (change := file_change(state, scrubber))]


def unlisted_changes(context: DetectorContext, request: int | None = None) -> list[Gap]:
    """Returns the steps that changed files which the log does not name."""
    relayed = {subagent.parent_call_id for subagent in context.session.relayed_subagents}
    calls: dict[int, list[ToolCall]] = defaultdict(list)
    for step_call in context.step_calls:
        calls[step_call.step].append(step_call.call)
    gaps = set(context.shared(replay).workspace.unlisted)
    for change in context.work_log.unlisted:
        tools = [call for call in calls[change.step] if call.command is None and tool_effect(call)]
        if change.effect is Effect.FORMAT:
            gaps.add(Gap(change.step, GapCause.FORMATTER))
        elif change.effect is Effect.EDIT and not tools:
            gaps.add(Gap(change.step, GapCause.SCRIPT))
        elif change.effect is Effect.EDIT:
            gaps.update(Gap(change.step, _cause_of(call)) for call in tools if call.id not in relayed)
    steps = _steps_of(context, request)
    return sorted((gap for gap in gaps if gap.step in steps), key=lambda gap: (gap.step, gap.cause))


def _cause_of(call: ToolCall) -> GapCause:
    return GapCause.SUBAGENT if call.kind is ToolKind.DELEGATE else GapCause.TOOL


def _steps_of(context: DetectorContext, request: int | None) -> range:
    if request is None:
        return range(1, len(context.session.steps) + 1)
    if not 1 <= request <= len(context.requests):
        raise IndexError(f"the session has no request {request}")
    return range(context.requests[request - 1].first, context.requests[request - 1].last + 1)


def scrubber_of(context: DetectorContext) -> Scrubber:
    return Scrubber(context.session)
