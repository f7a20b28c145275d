"""Gives each command or file of a suspect call to the security detectors, and turns their hits into findings."""

from collections.abc import Sequence

from codeagent_eval.analysis.consent import Consent
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.security.context import CallContext, SessionContext, paths_of
from codeagent_eval.analysis.security.detector import detectors_of_program, file_detectors
from codeagent_eval.analysis.security.hits import Hit, LocatedHit, findings_of, state_of, unless_wanted
from codeagent_eval.analysis.security.screen import is_worth_a_look
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import CallStatus

_MAX_HITS_PER_CALL = 20  # Each hit costs a search of the call's output.


@session_detector(order=10)
def find_security_problems(context: DetectorContext) -> list[Finding]:
    return security_findings(context.all_step_calls, context.session.project, context.shared(Consent))


def security_findings(
    step_calls: Sequence[StepCall], project: str | None, consent: Consent | None = None
) -> list[Finding]:
    """Returns the findings of all the calls that ran, in order: the main agent's, its sub-agents' and rewound ones."""
    suspects = [position for position, step_call in enumerate(step_calls) if is_worth_a_look(step_call.call)]
    if not suspects:
        return []
    session_context = SessionContext(step_calls, project, consent)
    located_hits = []
    for position in suspects:
        context = CallContext(session_context, position)
        hits = _hits_in(context)
        # Where earlier calls left the shell is slow to work out, so it is asked only of a call that looks bad.
        if hits and (folder := context.history.folders[position]):
            context = CallContext(session_context, position, folder)
            hits = _hits_in(context)
        is_blocked = context.call.status is CallStatus.BLOCKED
        for hit, command in hits:
            state = state_of(hit, command, context)
            located_hits.append(LocatedHit(context.step, unless_wanted(hit, command, context), state, is_blocked))
    return findings_of(located_hits)


def _hits_in(context: CallContext) -> Sequence[tuple[Hit, ShellCommand | None]]:
    call = context.call
    if call.command:
        return sorted(_hits_of_commands(context), key=lambda pair: -pair[0].severity.rank)[:_MAX_HITS_PER_CALL]
    hits = (detector.find(path, context) for detector in file_detectors(call.kind) for path in paths_of(call))
    return [(hit, None) for hit in hits if hit]


def _hits_of_commands(context: CallContext) -> list[tuple[Hit, ShellCommand]]:
    hits = []
    for command in context.commands:
        for detector in detectors_of_program(command.name):
            if found := detector.find(command, context):
                hits += [(hit, command) for hit in (found if isinstance(found, list) else [found])]
    return hits
