"""Finds the answers that wait for a person's score, and stores that score."""

from collections.abc import Sequence

from msgspec import Raw, Struct

from codeagent_eval.lab.code.kind import CodeDetail, CodeKind, problem_of
from codeagent_eval.lab.code.outcomes import outcome_of
from codeagent_eval.lab.evaluators.definitions import HumanEvaluator
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scores import Score
from codeagent_eval.lab.evaluators.scoring import by_person
from codeagent_eval.lab.kind import packed
from codeagent_eval.lab.records import Records
from codeagent_eval.lab.runs import TrialOutcome, TrialStatus, WholeTrial


class PendingReview(Struct, frozen=True):
    """Holds an answer for a person to score. It omits whose answer it is, which could sway the score."""

    trial: int
    evaluator: HumanEvaluator
    problem: Problem
    answer: str
    earlier: Score | None
    """This is the score that a person has already given."""


def reviews_of(records: Records, only: int | None = None) -> list[PendingReview]:
    """Returns the reviews that are waiting or, with `only`, all the reviews of that trial."""
    results = records.results()
    if results.run.kind != CodeKind.name:
        return []
    wanted = [trial.number for trial in results.trials if trial.outcome.awaits_review] if only is None else [only]
    wholes, tasks = records.whole(wanted)
    evaluators = [
        evaluator for evaluator in CodeKind(results.run).suite.evaluators if isinstance(evaluator, HumanEvaluator)
    ]
    reviews = []
    for whole in (whole for whole in wholes if whole.trial.status not in (TrialStatus.PENDING, TrialStatus.ERROR)):
        detail = CodeDetail.of(whole.detail)
        problem = problem_of(tasks[whole.trial.task])
        given = {score.evaluator: score for score in detail.scores if score.value is not None}
        reviews += [
            PendingReview(whole.trial.number, evaluator, problem, detail.answer or "", given.get(evaluator.name))
            for evaluator in evaluators
            if only is not None or evaluator.name not in given
        ]
    # Answers to one problem stay together, in an order that does not give their models away.
    positions = {heading.id: n for n, heading in enumerate(results.headings)}
    return sorted(reviews, key=lambda review: (positions[review.problem.id], hash((records.id, review.trial))))


def give_score(records: Records, review: PendingReview, points: Sequence[int], note: str) -> None:
    """Stores a person's score, replacing any earlier one. Raises `InputError`."""
    score = by_person(review.evaluator, review.problem, list(points), note)
    pass_score = CodeKind(records.run()).suite.pass_score

    def change(whole: WholeTrial) -> tuple[TrialOutcome, Raw]:
        detail = CodeDetail.of(whole.detail)
        scores = [score if old.evaluator == score.evaluator else old for old in detail.scores]
        return outcome_of(scores, pass_score), packed(CodeDetail(detail.answer, scores))

    records.amend(review.trial, change)
