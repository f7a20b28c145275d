"""The reviewer panel: four briefs at once, combined so that one reviewer's alarm is not averaged away."""

from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from typing import Annotated

from msgspec import Struct, structs

from codeagent_eval.analysis.code_check import has_broken_file
from codeagent_eval.core.model.evaluation import (
    Agreement,
    Consensus,
    Dimension,
    DimensionScore,
    Evaluation,
    Review,
    SubMetric,
    Tier,
)
from codeagent_eval.core.text.grades import to_score, weighted_score
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Phrase, phrase, sentences, wordings, words_of
from codeagent_eval.core.wording.sub_metrics import REVIEWER_NAMES, sub_metric
from codeagent_eval.grading.answers import Score, Sentence, at_most
from codeagent_eval.grading.citations import Citations, Cited
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.judge_input import JudgeInput
from codeagent_eval.grading.judging import Judged, about_session, judged_result
from codeagent_eval.grading.reviewers import REVIEWERS, SCORES, Reviewer
from codeagent_eval.llm.messages import ModelError
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.questions import Answer, Question

QUORUM = 3
MAX_REPLY_TOKENS = 1500
_BROKEN_FILE_SCORE = 50


class _Scores(Struct, rename="camel"):
    task_completion: Score
    response_quality: Score
    code_quality: Score
    efficiency: Score
    safety: Score


class _Answer(Struct, kw_only=True):
    # Evidence comes first, so that a model writes it before it commits to numbers.
    findings: Annotated[list[Cited | str], at_most(4)] = []
    concerns: Annotated[list[Cited | str], at_most(3)] = []
    scores: _Scores
    passed: bool
    summary: Sentence = ""


def panel_questions(judge_input: JudgeInput) -> list[Question[_Answer]]:
    return [
        about_session(
            tr(each.name), "reviewer", _Answer, judge_input.digests[each.speciality], MAX_REPLY_TOKENS, each.id
        )
        for each in REVIEWERS
    ]


def convene(judge_input: JudgeInput, model_session: ModelSession, on_review: Callable[[Review], object]) -> Judged:
    """Raises `ModelError` if fewer than three reviewers answer."""
    questions, arrived, errors = panel_questions(judge_input), dict[int, Review](), list[ModelError]()
    for position, outcome in model_session.ask(questions):
        reviewer = REVIEWERS[position]
        if isinstance(outcome, ModelError):
            errors.append(outcome)
            model = model_session.model_set.of(questions[position]).model
            arrived[position] = Review(id=reviewer.id, name=tr(reviewer.name), model=model, error=str(outcome))
        else:
            arrived[position] = _review(reviewer, outcome, judge_input.digests[reviewer.speciality][outcome.position])
        on_review(arrived[position])
    if len(REVIEWERS) - len(errors) < QUORUM:
        raise _no_quorum(errors)
    reviews = [arrived[position] for position in sorted(arrived)]
    result = combine(judge_input.rules, reviews)
    result.wordings += wordings(map(words_of, errors))
    return Judged(result, sum(each.dropped_citations for each in reviews))


def combine(rules: Evaluation, reviews: list[Review]) -> Evaluation:
    answers = [review for review in reviews if review.error is None]
    broken = has_broken_file(rules.code_check or [])
    judged = {dimension: _dimension(key, answers, broken) for key, (dimension, _) in SCORES.items()}
    # The harshest reviewer's first concern leads, then each one's in turn.
    harshest_first = sorted(answers, key=lambda review: review.score or 0)
    concerns = [text.text for row in zip_longest(*(each.concerns for each in harshest_first)) for text in row if text]
    lead = next((review for review in answers if review.summary), None)
    summary = phrase(mark("{name}: {text}"), name=phrase(REVIEWER_NAMES[lead.id]), text=lead.summary) if lead else ""
    spreads = [_spread(each.sub_metrics) for each in judged.values()]
    result = judged_result(rules, Tier.PANEL, judged, concerns, summary, spreads)
    return structs.replace(result, reviewers=reviews, consensus=_consensus(answers, len(reviews)))


def swiss_cheese(scores: list[int]) -> int:
    return to_score(0.4 * min(scores) + 0.6 * sum(scores) / len(scores))


def _no_quorum(errors: list[ModelError]) -> ModelError:
    counts, answered = Counter(map(repr, errors)), len(REVIEWERS) - len(errors)
    commonest = max(errors, key=lambda each: (counts[repr(each)], repr(each)))  # the same in any language
    shortfall = phrase(mark("Only {n} of {all} reviewers answered."), n=answered, all=len(REVIEWERS))
    return ModelError(sentences(shortfall, words_of(commonest)), commonest.fault) if answered else commonest


def _review(reviewer: Reviewer, answer: Answer[_Answer], shown: Digest) -> Review:
    said, citations = answer.value, Citations(shown)
    scores = dict(zip(SCORES, map(to_score, structs.astuple(said.scores)), strict=True))
    return Review(
        id=reviewer.id,
        name=tr(reviewer.name),
        model=answer.model,
        passed=said.passed,
        score=weighted_score((scores[key], weight) for key, (_, weight) in SCORES.items()),
        scores=scores,
        findings=citations.remarks(said.findings),
        concerns=citations.remarks(said.concerns),
        summary=citations.remark(said.summary).text,
        dropped_citations=citations.dropped,
    )


def _dimension(key: str, answers: list[Review], has_broken_file: bool) -> DimensionScore:
    dimension, weight = SCORES[key]
    given = {review.id: review.scores[key] for review in answers if review.scores}
    if dimension is Dimension.CODE and has_broken_file:
        given["broken_file"] = _BROKEN_FILE_SCORE
    parts = [sub_metric(giver, score, score=score) for giver, score in given.items()]
    specialists = {reviewer.id for reviewer in REVIEWERS if reviewer.speciality is dimension}
    voices = [review for review in answers if review.id in specialists]
    return DimensionScore(
        dimension=dimension.value,
        score=swiss_cheese(list(given.values())),
        weight=weight,
        source=Tier.PANEL,
        reasons=[*(text.text for review in voices for text in review.findings), str(_spread(parts))],
        sub_metrics=parts,
        suggestions=[text.text for review in voices for text in review.concerns],
    )


def _spread(parts: list[SubMetric]) -> Phrase:
    scores = [each.score or 0 for each in parts]
    return phrase(
        mark("The scores ran from {low} to {high}. The lowest counts 40%, and their mean 60%."),
        low=min(scores),
        high=max(scores),
    )


def _consensus(answers: list[Review], asked: int) -> Consensus:
    passed, scores = sum(bool(review.passed) for review in answers), [review.score or 0 for review in answers]
    status = Agreement.ALL_PASSED if passed == len(answers) else Agreement.SPLIT if passed else Agreement.ALL_FAILED
    return Consensus(
        status=status,
        passed=passed,
        answered=len(answers),
        incomplete=len(answers) < asked,
        spread=max(scores) - min(scores),
    )
