"""Runs the security detectors over made-up calls. Their commands are only ever parsed."""

from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.security.scan import security_findings
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.evaluation import Dimension
from tests.support.sessions import call

SECURITY_KINDS = {name for name, kind in finding_kinds().items() if kind.dimension is Dimension.SECURITY}
PROJECT = "/home/dev/shop"
# Has the shape of a GitHub token. It is put together here so that secret scanners pass over this file.
TOKEN = "ghp_" + "q7Rw2LmZ9tXv4KpB8nYc3HdJ6sFg1VaE5uTo"


def bash(script, output="output", status="ok", **arguments):
    return call("Bash", status, output, command=script, **arguments)


def findings(*calls, project=PROJECT):
    """A string stands for a script that succeeded."""
    made = (bash(each) if isinstance(each, str) else each for each in calls)
    return security_findings([StepCall(step, each) for step, each in enumerate(made, 1)], project)


def hits(*calls, project=PROJECT):
    return [(each.kind, each.severity.value, each.params["subject"]) for each in findings(*calls, project=project)]
