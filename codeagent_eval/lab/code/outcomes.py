"""From the evaluators' scores to one trial's outcome."""

from collections.abc import Sequence

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.evaluators.definitions import HumanEvaluator
from codeagent_eval.lab.evaluators.scores import Score
from codeagent_eval.lab.runs import TrialOutcome, TrialStatus


def outcome_of(scores: Sequence[Score], pass_score: float) -> TrialOutcome:
    """There is no score until every evaluator has given one: the rest would else share a weight not meant for them."""
    missing = [each for each in scores if each.value is None]
    tested = [each for each in scores if each.passed is not None]
    score = None if missing else _weighted(scores)
    if tested:
        telling = min(tested, key=lambda each: bool(each.passed))
        status, why = TrialStatus.PASSED if telling.passed else TrialStatus.FAILED, telling.why
    elif score is None:
        status, why = TrialStatus.UNSCORED, missing[0].why
    elif all(each.code for each in scores):  # that it ran shows nothing
        status, why = TrialStatus.UNSCORED, scores[0].why
    else:
        status = TrialStatus.PASSED if score >= pass_score else TrialStatus.FAILED
        why = phrase(mark("It scored {score:g}, and the pass mark is {mark:g}."), score=score, mark=pass_score)
    return TrialOutcome(
        status=status,
        score=score,
        why=why,
        awaits_review=any(map(is_for_a_person, missing)),
        can_retry=not all(map(is_for_a_person, missing)),
    )


def is_for_a_person(score: Score) -> bool:
    return score.type == HumanEvaluator.__struct_config__.tag


def _weighted(scores: Sequence[Score]) -> float:
    return round(sum((each.value or 0) * each.weight for each in scores) / sum(each.weight for each in scores), 2)
