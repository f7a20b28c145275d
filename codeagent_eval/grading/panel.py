"""Asks four reviewers at once, and combines their scores so that one low score is not averaged away."""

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
from codeagent_eval.core.model.requests import RequestReading
from codeagent_eval.core.text.grades import to_score, weighted_score
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Phrase, Words, phrase, sentences, wordings, words_of
from codeagent_eval.core.wording.sub_metrics import REVIEWER_NAMES, sub_metric
from codeagent_eval.grading.answers import Score, Sentence, at_most
from codeagent_eval.grading.citations import Citations, Cited
from codeagent_eval.grading.judge_input import JudgeInput
from codeagent_eval.grading.judging import Judged, judged_result, session_question
from codeagent_eval.grading.readings import Entries, accepted_readings
from codeagent_eval.grading.reviewers import REVIEWERS, SCORES, TASK_ANALYST, Reviewer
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


class _AnalystAnswer(_Answer, kw_only=True):
    requests: Entries = None


def panel_questions(judge_input: JudgeInput) -> list[Question[_Answer]]:
    return [
        session_question(
            tr(reviewer.name),
            "reviewer",
            _AnalystAnswer if reviewer is TASK_ANALYST else _Answer,
            judge_input.digests[reviewer.speciality],
            MAX_REPLY_TOKENS,
            reviewer.id,
            judge_input.places if reviewer is TASK_ANALYST else (),
        )
        for reviewer in REVIEWERS
    ]


def run_panel(judge_input: JudgeInput, model_session: ModelSession, on_review: Callable[[Review], object]) -> Judged:
    """Asks the reviewers, calling `on_review` as each ends. Raises `ModelError` if fewer than three answer."""
    questions = panel_questions(judge_input)
    by_position = dict[int, Review]()
    errors = list[ModelError]()
    readings = list[RequestReading]()
    for position, outcome in model_session.ask(questions):
        reviewer = REVIEWERS[position]
        if isinstance(outcome, ModelError):
            errors.append(outcome)
            model = model_session.model_set.of(questions[position]).model
            by_position[position] = Review(id=reviewer.id, name=tr(reviewer.name), model=model, error=str(outcome))
        else:
            citations = Citations(judge_input.digests[reviewer.speciality][outcome.position])
            if isinstance(outcome.value, _AnalystAnswer):
                readings = accepted_readings(outcome.value.requests, citations, judge_input.places)
            by_position[position] = _review(reviewer, outcome, citations)
        on_review(by_position[position])
    if len(REVIEWERS) - len(errors) < QUORUM:
        raise _no_quorum(errors)
    reviews = [by_position[position] for position in sorted(by_position)]
    result = _combine(judge_input.rules, reviews)
    result.readings = readings
    result.wordings += wordings(map(words_of, errors))
    return Judged(result, sum(review.dropped_citations for review in reviews))


def _combine(rules: Evaluation, reviews: list[Review]) -> Evaluation:
    """Returns the panel's result, which is the rules' result with the reviewers' scores in place."""
    answers = [review for review in reviews if review.error is None]
    is_broken = has_broken_file(rules.code_check or [])
    judged = {dimension: _dimension(key, answers, is_broken) for key, (dimension, _) in SCORES.items()}
    # The harshest reviewer's first concern comes first, and then the reviewers take turns.
    harshest_first = sorted(answers, key=lambda review: review.score or 0)
    concerns = [
        concern.text
        for row in zip_longest(*(review.concerns for review in harshest_first))
        for concern in row
        if concern
    ]
    spreads = [_spread_note(metric.sub_metrics) for metric in judged.values()]
    result = judged_result(rules, Tier.PANEL, judged, concerns, _summary(answers), spreads)
    return structs.replace(result, reviewers=reviews, consensus=_consensus(answers, len(reviews)))


def _summary(answers: list[Review]) -> Words:
    """Returns the first summary that a reviewer gave, with the reviewer's name."""
    for review in answers:
        if review.summary:
            return phrase(mark("{name}: {text}"), name=phrase(REVIEWER_NAMES[review.id]), text=review.summary)
    return ""


def combined_score(scores: list[int]) -> int:
    """Combines scores as 40% of the lowest plus 60% of the mean."""
    return to_score(0.4 * min(scores) + 0.6 * sum(scores) / len(scores))


def _no_quorum(errors: list[ModelError]) -> ModelError:
    counts = Counter(map(repr, errors))
    answered = len(REVIEWERS) - len(errors)
    # Comparing by `repr` picks the same error in any language.
    most_common = max(errors, key=lambda error: (counts[repr(error)], repr(error)))
    shortfall = phrase(mark("Only {n} of {all} reviewers answered."), n=answered, all=len(REVIEWERS))
    return ModelError(sentences(shortfall, words_of(most_common)), most_common.fault) if answered else most_common


def _review(reviewer: Reviewer, answer: Answer[_Answer], citations: Citations) -> Review:
    reply = answer.value
    scores = dict(zip(SCORES, map(to_score, structs.astuple(reply.scores)), strict=True))
    return Review(
        id=reviewer.id,
        name=tr(reviewer.name),
        model=answer.model,
        passed=reply.passed,
        score=weighted_score((scores[key], weight) for key, (_, weight) in SCORES.items()),
        scores=scores,
        findings=citations.remarks(reply.findings),
        concerns=citations.remarks(reply.concerns),
        summary=citations.remark(reply.summary).text,
        dropped_citations=citations.dropped,
    )


def _dimension(key: str, answers: list[Review], has_broken_file: bool) -> DimensionScore:
    dimension, weight = SCORES[key]
    scores = {review.id: review.scores[key] for review in answers if review.scores}
    if dimension is Dimension.CODE and has_broken_file:
        scores["broken_file"] = _BROKEN_FILE_SCORE
    parts = [sub_metric(source, score, score=score) for source, score in scores.items()]
    specialists = {reviewer.id for reviewer in REVIEWERS if reviewer.speciality is dimension}
    specialist_reviews = [review for review in answers if review.id in specialists]
    return DimensionScore(
        dimension=dimension.value,
        score=combined_score(list(scores.values())),
        weight=weight,
        source=Tier.PANEL,
        reasons=[
            *(remark.text for review in specialist_reviews for remark in review.findings),
            str(_spread_note(parts)),
        ],
        sub_metrics=parts,
        suggestions=[remark.text for review in specialist_reviews for remark in review.concerns],
    )


def _spread_note(parts: list[SubMetric]) -> Phrase:
    scores = [part.score or 0 for part in parts]
    return phrase(
        mark("The scores ran from {low} to {high}. The lowest counts 40%, and their mean 60%."),
        low=min(scores),
        high=max(scores),
    )


def _consensus(answers: list[Review], asked: int) -> Consensus:
    passed = sum(bool(review.passed) for review in answers)
    scores = [review.score or 0 for review in answers]
    if passed == len(answers):
        status = Agreement.ALL_PASSED
    elif passed:
        status = Agreement.SPLIT
    else:
        status = Agreement.ALL_FAILED
    return Consensus(
        status=status,
        passed=passed,
        answered=len(answers),
        incomplete=len(answers) < asked,
        spread=max(scores) - min(scores),
    )
