"""Turns findings into scores, so that each lost point belongs to one finding."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity

PENALTIES = {Severity.INFO: 0, Severity.MINOR: 20, Severity.MAJOR: 60, Severity.CRITICAL: 100}
WORST_SHARE = 0.4


def deduct_points(findings: Sequence[Finding], requests: Sequence[UserRequest]) -> dict[str, float]:
    """Sets each finding's `points`, and returns what each dimension lost.

    Each request is scored alone. A dimension takes 0.4 of its worst request and 0.6 of their mean, so that length
    costs nothing and good requests cannot bury a bad one. Security takes its worst request alone.
    """
    starts = [request.first for request in requests]
    groups: dict[str, dict[int, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        finding.points = 0 if finding.dismissed else finding.points or PENALTIES[finding.severity]
        if finding.points:
            groups[finding.dimension][max(0, bisect_right(starts, finding.steps[0]) - 1)].append(finding)
    # Small talk is left out of the mean, or "thanks" would halve what the request before it lost.
    working_requests = {position for position, request in enumerate(requests) if request.step_calls}
    lost = {}
    for dimension, by_request in groups.items():
        sums = {
            position: sum(finding.points for finding in request_findings)
            for position, request_findings in by_request.items()
        }
        worst = max(sums, key=sums.__getitem__)
        worst_share = 1 if dimension == Dimension.SECURITY else WORST_SHARE
        mean_share = (1 - worst_share) / len(working_requests | sums.keys())
        lost[dimension] = 0.0
        for position, request_findings in by_request.items():
            share = (mean_share + worst_share * (position == worst)) * min(1, 100 / sums[position])
            lost[dimension] += share * sums[position]
            for finding in request_findings:
                finding.points = round(share * finding.points, 2)
    return lost
