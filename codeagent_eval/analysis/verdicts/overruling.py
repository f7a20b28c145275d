"""Lets the user's corrections overrule the findings by which a request failed."""

from collections.abc import Sequence

from msgspec import structs

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.verdicts.deciding import FAILURE_CAUSES
from codeagent_eval.analysis.verdicts.feedback import feedback_of
from codeagent_eval.core.model.findings import Finding, Severity


def cleared_requests(context: DetectorContext) -> set[int]:
    """Returns the first step of each request that the user says did not go wrong."""
    if not context.corrections:
        return set()
    verdicts = (said.correction.verdict for said in context.shared(feedback_of))
    pairs = zip(context.requests, verdicts, strict=True)
    return {request.first for request, verdict in pairs if verdict and not verdict.went_wrong}


def without_failures(findings: Sequence[Finding], context: DetectorContext, cleared: set[int]) -> list[Finding]:
    """Returns the findings, with those by which a cleared request failed turned into notes that cost nothing."""
    return [
        structs.replace(finding, severity=Severity.INFO, points=0, params={**finding.params, "final": 0})
        if finding.kind in FAILURE_CAUSES and context.request_at(finding.steps[0]).first in cleared
        else finding
        for finding in findings
    ]
