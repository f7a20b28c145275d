"""Brings what a judge said into the rules' results."""

from collections.abc import Sequence

from msgspec import structs

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.findings import Severity, Verdict
from codeagent_eval.core.model.requests import RequestVerdict, VerdictCause, VerdictKind, VerdictSource
from codeagent_eval.core.wording import request_words


def with_judge_verdict(requests: Sequence[RequestVerdict], verdict: Verdict | None) -> list[RequestVerdict]:
    """Returns the requests, with the last piece of work decided by the judge where it disagrees with the rules.

    This applies the judge's verdict on the whole session, so it yields to a reading of that request. The user's
    correction stands, and so does a defect that the person reported.
    """
    if verdict is None or not requests:
        return list(requests)
    worked = (request for request in reversed(requests) if request.has_changes or request.verdict.went_wrong)
    last = next(worked, requests[-1])
    if last.source is not VerdictSource.RULES or last.verdict is VerdictKind.IN_PROGRESS:
        return list(requests)
    if verdict is Verdict.FAILED and not any(request.verdict.went_wrong for request in requests):
        decided = VerdictKind.FAILED
    elif verdict is Verdict.WORKED and last.verdict is VerdictKind.FAILED:
        decided = VerdictKind.UNVERIFIED if last.has_changes else VerdictKind.ANSWERED
    else:
        return list(requests)
    judged = structs.replace(
        last, verdict=decided, cause=VerdictCause.SET_BY_JUDGE, reason_step=None, source=VerdictSource.JUDGE
    )
    judged.reason = request_words.reason(judged)
    return [judged if request is last else request for request in requests]


def with_rules_scores(read: Evaluation, rules: Evaluation) -> Evaluation:
    """Returns the rules' own scores, with the requests and outcome of their result under a judge's readings.

    A finding that only the readings raise takes no points. One that they overrule keeps its points, as a note.
    """
    points = {finding.id: finding.points for finding in rules.findings}
    findings = [structs.replace(finding, points=points.get(finding.id, 0)) for finding in read.findings]
    standing = {finding.id for finding in findings}
    findings += [structs.replace(found, severity=Severity.INFO) for found in rules.findings if found.id not in standing]
    return structs.replace(rules, requests=read.requests, outcome=read.outcome, findings=findings)
