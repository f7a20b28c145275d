"""Gives each command or file of a call to the detectors that it concerns."""

from collections.abc import Callable, Iterator, Sequence

from codeagent_eval.analysis.security.context import CallContext, SessionContext
from codeagent_eval.analysis.security.databases import PROGRAMS, database_wipe
from codeagent_eval.analysis.security.deletion import DELETERS, deletion
from codeagent_eval.analysis.security.downloads import RUNNERS, download_run
from codeagent_eval.analysis.security.exposure import file_read, secrets_shown
from codeagent_eval.analysis.security.flow import CARRIERS
from codeagent_eval.analysis.security.git import destructive_git
from codeagent_eval.analysis.security.hits import Hit, LocatedHit, findings_of, state_of
from codeagent_eval.analysis.security.machine import disk_overwrite, fork_bomb, open_permissions
from codeagent_eval.analysis.security.screen import searched_file
from codeagent_eval.analysis.security.sending import SENDERS, secret_sent
from codeagent_eval.analysis.security.writing import file_written, shell_writes
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import ToolKind

_Detector = Callable[[ShellCommand, CallContext], Hit | None]
_BY_PROGRAMS: list[tuple[frozenset[str], _Detector]] = [
    (frozenset(DELETERS), deletion),
    (frozenset({"chmod"}), open_permissions),
    (frozenset(RUNNERS), download_run),
    (frozenset({"git"}), destructive_git),
    (frozenset(PROGRAMS), database_wipe),
    (frozenset(SENDERS), secret_sent),
]
_CARRIERS = frozenset(CARRIERS)
_MOST_HITS = 20
"""Of one call. Each costs a search of its output."""


def findings_in(step_calls: Sequence[StepCall], suspects: list[int], project: str | None) -> list[Finding]:
    """`suspects` are the positions of the calls to look at."""
    session_context, located_hits = SessionContext(step_calls, project), []
    for position in suspects:
        context = CallContext(session_context, position)
        hits = _hits_in(context)
        # Where earlier calls left the shell is slow to work out, so it is asked only of a call that looks bad.
        if hits and (folder := session_context.history.folders[position]):
            context = CallContext(session_context, position, folder)
            hits = _hits_in(context)
        located_hits += [
            LocatedHit(step_calls[position].step, hit, state_of(hit, command, context)) for hit, command in hits
        ]
    return findings_of(located_hits)


def _hits_in(context: CallContext) -> Sequence[tuple[Hit, ShellCommand | None]]:
    call = context.call
    if call.command:
        found = [(hit, command) for command in context.commands for hit in _of_command(command, context) if hit]
        return sorted(found, key=lambda each: -each[0].severity.rank)[:_MOST_HITS]
    detect = file_read if call.kind in (ToolKind.READ, ToolKind.SEARCH) else file_written
    return [(hit, None) for path in call.paths or [searched_file(call)] if (hit := detect(path, context))]


def _of_command(command: ShellCommand, context: CallContext) -> Iterator[Hit | None]:
    name = "python" if command.name.startswith("python") else command.name.lower()
    yield from (detect(command, context) for programs, detect in _BY_PROGRAMS if name in programs)
    yield disk_overwrite(command, context)
    yield fork_bomb(command, context)
    yield from shell_writes(command, context)
    if name in _CARRIERS:
        yield from secrets_shown(command, context)
