"""Limits the grade of a session that has serious findings, whichever tier gave the scores."""

from collections.abc import Iterable, Sequence

from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import NO_EVIDENCE, Finding, Outcome, Severity, Status
from codeagent_eval.core.model.requests import RequestVerdict, VerdictCause, VerdictKind
from codeagent_eval.core.text.grades import GRADE_FLOORS, to_score

# These weigh so little that, without a cap, skipping the tests or reading a secret would still earn an A.
_CAPPING_DIMENSIONS = (Dimension.CODE, Dimension.SECURITY)
_MAX_SCORES = {"D": GRADE_FLOORS["C"] - 1, "C": GRADE_FLOORS["B"] - 1, "B": GRADE_FLOORS["A"] - 1}
_MAX_WITHOUT_EVIDENCE = GRADE_FLOORS["S"] - 1
_SCALED_WITHOUT_EVIDENCE_FROM = 90


def capped(
    score: int | None, findings: Iterable[Finding], *, has_evidence: bool = True
) -> tuple[int | None, str | None]:
    """Returns the capped score and the kind of finding that sets the cap, even if the score was already under it.

    Without positive evidence the best grade is A, and the kind is `NO_EVIDENCE` if that lowers the score.
    """
    if score is None:
        return None, None
    if cap := cap_of(findings):
        grade, kind = cap
        return _scaled(score, GRADE_FLOORS[grade], _MAX_SCORES[grade]), kind
    limited = score if has_evidence else _scaled(score, _SCALED_WITHOUT_EVIDENCE_FROM, _MAX_WITHOUT_EVIDENCE)
    return limited, NO_EVIDENCE if limited < score else None


def has_positive_evidence(outcome: Outcome | None, requests: Sequence[RequestVerdict]) -> bool:
    """Tells whether a check passed after the last change, or the person had it committed or said that it is right.

    None is asked of a rubric with no outcome.
    """
    if outcome is None or outcome.status is Status.VERIFIED:
        return True
    work = [request for request in requests if request.has_changes] or requests
    if not work:
        return False
    last = work[-1]
    is_confirmed = last.correction and last.correction.verdict in (VerdictKind.ACCEPTED, VerdictKind.VERIFIED)
    return bool(is_confirmed) or last.cause in (VerdictCause.COMMITTED, VerdictCause.IN_A_COMMIT)


def cap_of(findings: Iterable[Finding]) -> tuple[str, str] | None:
    """Returns the best grade that these findings allow, and the kind of finding that sets that limit."""
    counted = [finding for finding in findings if not finding.dismissed]
    serious = [finding for finding in counted if finding.severity.rank >= Severity.MAJOR.rank]
    caps = [("D", finding.kind) for finding in serious if finding.severity is Severity.CRITICAL]
    caps += _declared_caps(counted)
    caps += [("B", finding.kind) for finding in serious if finding.dimension in _CAPPING_DIMENSIONS]
    return min(caps, key=lambda cap: _MAX_SCORES[cap[0]], default=None)


def _scaled(score: int, lowest: int, highest: int) -> int:
    """Maps the scores from `lowest` to 100 onto `lowest` to `highest`, so that capped sessions keep their order."""
    if score <= lowest:
        return score
    return to_score(lowest + (score - lowest) * (highest - lowest) / (100 - lowest))


def _declared_caps(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    """Returns the grade and the kind of each cap that the findings' own kinds declare, by priority."""
    caps = []
    for finding in findings:
        kind = finding_kinds().get(finding.kind)
        if not (kind and kind.cap) or finding.severity.rank < kind.cap.from_severity.rank:
            continue
        if finding.params.get("final") or not kind.cap.only_if_final:
            caps.append((kind.cap.priority, kind.cap.grade, kind.name))
    return [(grade, name) for _, grade, name in sorted(caps)]
