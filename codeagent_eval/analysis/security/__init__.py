"""Security findings, from parsed commands and real paths. See docs/reference/rules.md."""

from collections.abc import Sequence

from codeagent_eval.analysis.security.screen import is_worth_a_look
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.findings import Finding


def security_findings(step_calls: Sequence[StepCall], project: str | None) -> list[Finding]:
    """`step_calls` are all the calls that ran, in order: the main agent's, its sub-agents' and rewound ones."""
    suspects = [position for position, step_call in enumerate(step_calls) if is_worth_a_look(step_call.call)]
    if not suspects:
        return []
    from codeagent_eval.analysis.security.detectors import findings_in

    return findings_in(step_calls, suspects, project)
