"""Works out which of several checks in one script failed, since they share one output and one exit code."""

from codeagent_eval.analysis.checks import results
from codeagent_eval.analysis.checks.check import Check


def assign_blame(checks: list[Check]) -> None:
    """Clears the failure of each check that only seems to have failed because another did."""
    suspects = [check for check in checks if check.passed is False]
    if len(suspects) < 2:
        return
    output = suspects[0].output
    tasks = results.failed_tasks(output)
    kinds = results.kinds_failing(output)
    errors = results.without_passes(output)
    guilty = [check for check in suspects if not tasks.isdisjoint(check.command.split())]
    if not guilty:
        guilty = [check for check in suspects if check.kind in kinds] or suspects
        guilty = [check for check in guilty if any(target in errors for target in check.targets)] or guilty
    guilty_orders = {check.order for check in guilty}
    guilty_kinds = {check.kind for check in guilty}
    for check in suspects:
        if check.order not in guilty_orders:
            has_passed = check.kind not in kinds and results.shows_success(check.kind, output)
            check.passed = True if has_passed and check.kind not in guilty_kinds else None
            check.detail = ""
