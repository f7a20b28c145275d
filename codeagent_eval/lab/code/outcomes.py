"""Turns the evaluators' scores into one trial's outcome."""

from collections.abc import Sequence

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.evaluators.definitions import HumanEvaluator
from codeagent_eval.lab.evaluators.scores import Score
from codeagent_eval.lab.runs import TrialOutcome, TrialStatus


def outcome_of(scores: Sequence[Score], pass_score: float) -> TrialOutcome:
    """Returns the outcome. It has no score until every evaluator has given one, or the weights would be wrong."""
    missing = [score for score in scores if score.value is None]
    tested = [score for score in scores if score.passed is not None]
    score = None if missing else _weighted(scores)
    if tested:
        deciding = min(tested, key=lambda result: bool(result.passed))
        status = TrialStatus.PASSED if deciding.passed else TrialStatus.FAILED
        why = deciding.why
    elif score is None:
        status = TrialStatus.UNSCORED
        why = missing[0].why
    elif all(score.code for score in scores):  # Running without tests proves nothing.
        status = TrialStatus.UNSCORED
        why = scores[0].why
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
    return round(sum((score.value or 0) * score.weight for score in scores) / sum(score.weight for score in scores), 2)
