"""Replays a session's calls, and lists the changes that make up its work."""

import heapq
from collections import defaultdict
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from codeagent_eval.analysis.changes import Change, ChangeAction, Role
from codeagent_eval.analysis.changes.earlier_calls import EarlierCalls
from codeagent_eval.analysis.changes.roles import role_of
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.changed_file import ChangedFile
from codeagent_eval.analysis.net_changes.scripts import call_folder
from codeagent_eval.analysis.net_changes.shell_effects import ShellEffects
from codeagent_eval.analysis.net_changes.tool_events import call_events
from codeagent_eval.analysis.net_changes.workspace import Workspace
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, ToolKind


class Work(NamedTuple):
    """Holds a session's work, without its scratch files. The text is not redacted."""

    files: list[ChangedFile]
    changes: list[Change]
    workspace: Workspace


def work_of(context: DetectorContext) -> list[Change]:
    """Returns the changes of the main agent and its sub-agents in order, without scratch files or failed edits.

    A sub-agent's change has the step of the call that started it. A file has its last path, and the same one in every
    worktree. A restore is a `REVERT` if it takes back all of a file's changes, and otherwise the opposite edits. The
    text is not redacted.
    """
    return context.shared(replay).changes


def replay(context: DetectorContext) -> Work:
    """Replays the session. Call it through `context.shared`, so that it runs once."""
    step_calls = context.shared(calls_in_order)
    folders = (step_call.call.folder for step_call in step_calls)
    workspace = Workspace(context.session.project or next(filter(None, folders), None))
    shell = ShellEffects(workspace, EarlierCalls(step_calls))
    branch = None
    for step_call in step_calls:
        call = step_call.call
        workspace.step = step_call.step
        if call.branch:
            workspace.switches += branch not in (None, call.branch)
            branch = call.branch
        if call.command is not None:
            shell.run(step_call)
        elif call.status is CallStatus.FAILED:
            continue
        elif call.kind in (ToolKind.EDIT, ToolKind.WRITE):
            shell.add_events(call_events(call), call_folder(call, workspace.places))
        elif call.kind is ToolKind.READ and len(call.paths) == 1 and call.status is CallStatus.OK:
            workspace.note_read(workspace.locate(call.paths[0], call_folder(call, workspace.places)), call)
    for file in workspace.files:
        _settle(file)
    files = [file for file in workspace.files if file.tracked.role is not Role.SCRATCH]
    changes = [change for change in workspace.changes if change.file.role is not Role.SCRATCH]
    return Work(files, changes, workspace)


def calls_in_order(context: DetectorContext) -> list[StepCall]:
    """Returns the calls that ran and were not undone. Those of sub-agents that worked at once are merged by time."""
    session = context.session
    owners = {id(call): subagent.id for subagent in session.subagents for call in subagent.calls}
    copied = context.requests[0].first - 1 if context.requests else 0
    copied_until = session.steps[copied - 1].timestamp if copied else None
    inherited = {id(call) for call in session.hidden_calls if copied_until and (call.started_at or 0) <= copied_until}
    by_agent: dict[str, list[StepCall]] = defaultdict(list)
    for step_call in context.all_step_calls:
        by_agent[owners.get(id(step_call.call), "")].append(step_call)
    starts = {step_call.call.id: step_call.step for step_call in by_agent[""]} if session.relayed_subagents else {}
    for subagent in session.relayed_subagents:
        if start := starts.get(subagent.parent_call_id or ""):
            by_agent[subagent.id] += (StepCall(start, call) for call in subagent.calls)
    is_timed = all(step_call.call.started_at for calls in by_agent.values() for step_call in calls)
    queues = (
        zip(
            accumulate(((each.call.started_at or 0) if is_timed else each.step for each in calls), max),
            calls,
            strict=True,
        )
        for calls in by_agent.values()
    )
    merged = (step_call for _, step_call in heapq.merge(*queues, key=itemgetter(0)))
    return [
        step_call
        for step_call in merged
        if not (step_call.call.is_undone or step_call.call.status.is_denied or id(step_call.call) in inherited)
    ]


def _settle(file: ChangedFile) -> None:
    """Completes the file's description, now that it is known whether its name alone made it look like scratch."""
    tracked, state = file.tracked, file.state
    tracked.text = state.text if state.exists else None
    tracked.is_own = state.existed is False
    is_authored = state.text is not None and not state.gaps
    if (
        tracked.role is Role.SCRATCH
        and file.checkout
        and is_authored
        and (state.existed or "/" in tracked.path or file.commits)
    ):
        role = role_of(tracked.path, ChangeAction.EDIT)
        tracked.role = Role.OTHER if role is Role.SCRATCH else role
