"""Recognises a command that shows that the project's CI has passed."""

import re

from codeagent_eval.analysis.checks.line_patterns import LinePatterns
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_STATUS_COMMANDS = ("pr checks", "pr view", "run watch", "run view", "run list", "ci status", "ci view")
_PASSED = LinePatterns(
    r"completed\tsuccess|✓ .* · \d+",
    r".*(?:\tpass\t|All checks were successful|completed with 'success'|Pipeline state: success)",
    r'.*"(?:conclusion|state|bucket)": ?"(?:success|SUCCESS|pass)"',
    words="pass|success|SUCCESS|·",
)
_RUN_PASSED = LinePatterns(r"✓ .* · \d+", words="·")
_NOT_PASSED = lazy_pattern(
    r"\t(?:fail|failure|pending)\t|^(?:[X*] |in_progress|queued)"
    r'|": ?"(?i:fail|failure|pending|in_progress|queued)"',
    re.MULTILINE,
)
_DELIVERY = lazy_pattern(r'(?im)(?:"workflowName": ?"|^✓ \S+ )(?:deploy|publish|release|pages)')
_REFRESH = "Refreshing "


def shows_passing_ci(command: ShellCommand, output: str) -> bool:
    """Tells whether `gh` or `glab` reported jobs that passed, and none that failed or are still to finish."""
    if command.name not in ("gh", "glab") or " ".join(command.args[:2]) not in _STATUS_COMMANDS:
        return False
    if command.args[0] == "run" and _DELIVERY.search(output):  # Such a workflow may test nothing.
        return False
    latest = output.rpartition(_REFRESH)[2]
    if ending := _RUN_PASSED.last_in(latest):
        latest = latest[ending.start() :]
    elif "\tpending\t" in latest:  # A watch prints each job again as it changes.
        rows = {line.partition("\t")[0]: line for line in latest.split("\n")}
        latest = "\n".join(rows.values())
    return _PASSED.last_in(latest) is not None and _NOT_PASSED.search(latest) is None
