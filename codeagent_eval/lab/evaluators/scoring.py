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


def evaluate(
    evaluator: Evaluator, submission: Submission, earlier: Sequence[Score], context: EvaluatorContext
) -> Score:
    """Returns one evaluator's score. Raises `SandboxError` or `ModelError` for what is not the answer's fault."""
    match evaluator:
        case CodeEvaluator():
            return score_code(evaluator, submission, context)
        case RegexEvaluator():
            return score_patterns(evaluator, submission.text)
        case HumanEvaluator():
            return score_by(evaluator, None, phrase(mark("It waits for a person's score.")))
        case PromptEvaluator():
            from codeagent_eval.lab.evaluators.prompt import score_by_judge

            runs = [score_code(evaluator.execution, submission, context)] if evaluator.execution else earlier
            return score_by_judge(
                evaluator, submission, next((score.code for score in runs if score.code), None), context
            )


def by_person(evaluator: HumanEvaluator, problem: Problem, points: Sequence[int], note: str) -> Score:
    """Returns a person's score. `points` has a number for each criterion, or one if there are no criteria."""
    weights = [criterion.weight for criterion in evaluator.criteria] or [1]
    if len(points) != len(weights) or not all(0 <= given <= problem.max_score for given in points):
        raise InputError(tr("Give each criterion whole points from 0 to {most:g}.", most=problem.max_score))
    mean = sum(given * weight for given, weight in zip(points, weights, strict=True)) / sum(weights)
    parts = [f"{criterion.criterion}: {given}" for criterion, given in zip(evaluator.criteria, points, strict=False)]
    why = " · ".join(filter(None, [*parts, note.strip()])) or phrase(mark("Scored by a person."))
    return score_by(evaluator, 100 * mean / problem.max_score, why)


def languages_needed(evaluators: Sequence[Evaluator], problems: Sequence[Problem]) -> set[Language]:
    runners = [evaluator.execution if isinstance(evaluator, PromptEvaluator) else evaluator for evaluator in evaluators]
    return {
        fitted(runner, problem).language
        for runner in runners
        if isinstance(runner, CodeEvaluator)
        for problem in problems
    }
