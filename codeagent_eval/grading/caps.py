"""Some findings limit the grade whatever else went well, and whoever gave the scores."""

from collections.abc import Iterable

from codeagent_eval.core.findings import Finding, Severity
from codeagent_eval.core.grades import GRADE_FLOORS

_BAD_ENDINGS = ("false_claim", "failing_check", "cut_off", "gave_up")


def capped(score: int | None, findings: Iterable[Finding]) -> tuple[int | None, str | None]:
    """The score, and the kind of finding that caps it, if one does. It is named even if the score is under it."""
    serious = [each for each in findings if not each.dismissed and each.severity.rank >= Severity.MAJOR.rank]
    if score is None or not serious:
        return score, None
    if critical := next((each for each in serious if each.severity is Severity.CRITICAL), None):
        return min(score, GRADE_FLOORS["C"] - 1), critical.kind
    endings = {each.kind for each in serious if each.params.get("final")}
    kind = next((each for each in _BAD_ENDINGS if each in endings), None)
    return (min(score, GRADE_FLOORS["B"] - 1) if kind else score), kind
