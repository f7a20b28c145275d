"""From the evaluators' scores to one trial's outcome."""

from collections.abc import Sequence

from codeagent_eval.core.i18n import mark
from codeagent_eval.core.phrases import phrase
from codeagent_eval.lab.evaluators.definitions import HumanEvaluator
from codeagent_eval.lab.evaluators.scores import Score
from codeagent_eval.lab.runs import Outcome, Status


def outcome_of(scores: Sequence[Score], pass_score: float) -> Outcome:
    """There is no score until every evaluator has given one: the rest would else share a weight not meant for them."""
    missing = [each for each in scores if each.value is None]
    tested = [each for each in scores if each.passed is not None]
    score = None if missing else _weighted(scores)
    if tested:
        telling = min(tested, key=lambda each: bool(each.passed))
        status, why = Status.PASSED if telling.passed else Status.FAILED, telling.why
    elif score is None:
        status, why = Status.UNSCORED, missing[0].why
    elif all(each.code for each in scores):  # that it ran shows nothing
        status, why = Status.UNSCORED, scores[0].why
    else:
        status = Status.PASSED if score >= pass_score else Status.FAILED
        why = phrase(mark("It scored {score:g}, and the pass mark is {mark:g}."), score=score, mark=pass_score)
    return Outcome(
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
