"""Scores an answer by any type of evaluator."""

from collections.abc import Sequence

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.evaluators.code import fitted, score_code
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    Evaluator,
    HumanEvaluator,
    PromptEvaluator,
    RegexEvaluator,
)
from codeagent_eval.lab.evaluators.patterns import score_patterns
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scores import Score, score_by
from codeagent_eval.lab.evaluators.submission import EvaluatorContext, Submission
from codeagent_eval.lab.sandbox.interface import Language


def evaluate(evaluator: Evaluator, submission: Submission, earlier: Sequence[Score], means: EvaluatorContext) -> Score:
    """Raises `SandboxError` or `ModelError` for what is not the answer's fault."""
    match evaluator:
        case CodeEvaluator():
            return score_code(evaluator, submission, means)
        case RegexEvaluator():
            return score_patterns(evaluator, submission.text)
        case HumanEvaluator():
            return score_by(evaluator, None, phrase(mark("It waits for a person's score.")))
        case PromptEvaluator():
            from codeagent_eval.lab.evaluators.prompt import score_by_judge

            runs = [score_code(evaluator.execution, submission, means)] if evaluator.execution else earlier
            return score_by_judge(evaluator, submission, next((each.code for each in runs if each.code), None), means)


def by_person(evaluator: HumanEvaluator, problem: Problem, points: Sequence[int], note: str) -> Score:
    """`points` has a number for each criterion, or one if there is none."""
    weights = [each.weight for each in evaluator.criteria] or [1]
    if len(points) != len(weights) or not all(0 <= each <= problem.max_score for each in points):
        raise InputError(tr("Give each criterion whole points from 0 to {most:g}.", most=problem.max_score))
    mean = sum(each * weight for each, weight in zip(points, weights, strict=True)) / sum(weights)
    parts = [f"{criterion.criterion}: {each}" for criterion, each in zip(evaluator.criteria, points, strict=False)]
    why = " · ".join(filter(None, [*parts, note.strip()])) or phrase(mark("Scored by a person."))
    return score_by(evaluator, 100 * mean / problem.max_score, why)


def languages_needed(evaluators: Sequence[Evaluator], problems: Sequence[Problem]) -> set[Language]:
    runners = [each.execution if isinstance(each, PromptEvaluator) else each for each in evaluators]
    return {
        fitted(each, problem).language for each in runners if isinstance(each, CodeEvaluator) for problem in problems
    }
