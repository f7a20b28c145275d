"""Grades a session again with a judge's readings of its requests, since findings and figures follow from them."""

import pickle

from msgspec import Struct, structs

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.verdicts.judged import with_judge_verdict
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.grading.rules import grade_by_rules, with_scores


class Snapshot(Struct, frozen=True):
    """Holds a session as the judges saw it. Its log may have grown by the time that they answer."""

    session: Session
    spend: Spend
    conditions: Conditions

    def packed(self) -> bytes:
        """Returns bytes for `regraded_from_packed`, which the window's process can hold without decoding them."""
        return pickle.dumps(self)


def regraded(result: Evaluation, snapshot: Snapshot) -> Evaluation:
    """Returns a judge's result with the requests, findings, outcome and cap that follow from its readings."""
    if not (result.readings and result.requests and result.rubric):
        return result
    conditions = structs.replace(snapshot.conditions, readings=result.readings)
    read = Scrubber(snapshot.session).result(
        grade_by_rules(snapshot.session, snapshot.spend, result.rubric, conditions)
    )
    metrics = [
        structs.replace(by_rules, weight=metric.weight) if metric.source is Tier.RULES else metric
        for metric, by_rules in zip(result.metrics, read.metrics, strict=True)
    ]
    requests = with_judge_verdict(read.requests, result.judge_verdict)
    return with_scores(
        structs.replace(result, requests=requests, findings=read.findings, outcome=read.outcome), metrics
    )


def regraded_from_packed(result: Evaluation, packed: bytes) -> Evaluation:
    """Works like `regraded`, in a child process."""
    return regraded(result, pickle.loads(packed))
