"""Runs the security detectors over made-up calls. Their commands are only ever parsed."""

from codeagent_eval.analysis.security import security_findings
from codeagent_eval.analysis.step_calls import StepCall
from tests.support.sessions import call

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
