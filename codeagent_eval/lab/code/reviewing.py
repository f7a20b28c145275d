"""The answers that wait for a person's score."""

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
    """It does not say whose answer it is, which could sway the score."""

    trial: int
    evaluator: HumanEvaluator
    problem: Problem
    answer: str
    earlier: Score | None
    """What a person has already given."""


def reviews_of(records: Records, only: int | None = None) -> list[PendingReview]:
    """Those that wait or, with `only`, all of that trial's."""
    results = records.results()
    if results.run.kind != CodeKind.name:
        return []
    wanted = [each.number for each in results.trials if each.outcome.awaits_review] if only is None else [only]
    wholes, tasks = records.whole(wanted)
    evaluators = [each for each in CodeKind(results.run).suite.evaluators if isinstance(each, HumanEvaluator)]
    found = []
    for whole in (each for each in wholes if each.trial.status not in (TrialStatus.PENDING, TrialStatus.ERROR)):
        work, problem = CodeDetail.of(whole.detail), problem_of(tasks[whole.trial.task])
        given = {each.evaluator: each for each in work.scores if each.value is not None}
        found += [
            PendingReview(whole.trial.number, each, problem, work.answer or "", given.get(each.name))
            for each in evaluators
            if only is not None or each.name not in given
        ]
    # Answers to one problem stay together, in an order that does not give their models away.
    positions = {each.id: n for n, each in enumerate(results.headings)}
    return sorted(found, key=lambda each: (positions[each.problem.id], hash((records.id, each.trial))))


def give_score(records: Records, review: PendingReview, points: Sequence[int], note: str) -> None:
    """Replaces any that was given before. Raises `InputError`."""
    score = by_person(review.evaluator, review.problem, list(points), note)
    pass_score = CodeKind(records.run()).suite.pass_score

    def change(whole: WholeTrial) -> tuple[TrialOutcome, Raw]:
        work = CodeDetail.of(whole.detail)
        scores = [score if each.evaluator == score.evaluator else each for each in work.scores]
        return outcome_of(scores, pass_score), packed(CodeDetail(work.answer, scores))

    records.amend(review.trial, change)
