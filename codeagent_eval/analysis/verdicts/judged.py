"""Applies a judge's verdict on a whole session to the request that it is about."""

from collections.abc import Sequence

from msgspec import structs

from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.model.requests import RequestVerdict, VerdictCause, VerdictKind, VerdictSource
from codeagent_eval.core.wording import request_words


def with_judge_verdict(requests: Sequence[RequestVerdict], verdict: Verdict | None) -> list[RequestVerdict]:
    """Returns the requests, with the last piece of work decided by the judge where it disagrees with the rules.

    The user's correction stands, and so does a defect that the person reported.
    """
    if verdict is None or not requests:
        return list(requests)
    worked = (request for request in reversed(requests) if request.has_changes or request.verdict.went_wrong)
    last = next(worked, requests[-1])
    if last.source is VerdictSource.USER or last.verdict is VerdictKind.IN_PROGRESS:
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
