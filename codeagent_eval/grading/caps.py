"""Limits the grade of a session that has serious findings, whichever tier gave the scores."""

from collections.abc import Iterable

from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text.grades import GRADE_FLOORS

# These weigh so little that, without a cap, skipping the tests or reading a secret would still earn an A.
_CAPPING_DIMENSIONS = (Dimension.CODE, Dimension.SECURITY)
_MAX_SCORES = {"D": GRADE_FLOORS["C"] - 1, "C": GRADE_FLOORS["B"] - 1, "B": GRADE_FLOORS["A"] - 1}


def capped(score: int | None, findings: Iterable[Finding]) -> tuple[int | None, str | None]:
    """Returns the capped score and the kind of finding that sets the cap, even if the score was already under it."""
    cap = cap_of(findings)
    if score is None or cap is None:
        return score, None
    grade, kind = cap
    return min(score, _MAX_SCORES[grade]), kind


def cap_of(findings: Iterable[Finding]) -> tuple[str, str] | None:
    """Returns the best grade that these findings allow, and the kind of finding that sets that limit."""
    serious = [
        finding for finding in findings if not finding.dismissed and finding.severity.rank >= Severity.MAJOR.rank
    ]
    caps = [("D", finding.kind) for finding in serious if finding.severity is Severity.CRITICAL]
    caps += _declared_caps(serious)
    caps += [("B", finding.kind) for finding in serious if finding.dimension in _CAPPING_DIMENSIONS]
    return min(caps, key=lambda cap: _MAX_SCORES[cap[0]], default=None)


def _declared_caps(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    """Returns the grade and the kind of each cap that the findings' own kinds declare, by priority."""
    caps = []
    for finding in findings:
        kind = finding_kinds().get(finding.kind)
        if kind and kind.cap and (finding.params.get("final") or not kind.cap.only_if_final):
            caps.append((kind.cap.priority, kind.cap.grade, kind.name))
    return [(grade, name) for _, grade, name in sorted(caps)]
