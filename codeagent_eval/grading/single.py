"""Asks a single judge, in one call, for five scores with reasons."""

from typing import Annotated

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Tier
from codeagent_eval.core.text.grades import to_score, weighted_score
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.core.wording.sub_metrics import sub_metric
from codeagent_eval.grading.answers import Score, Sentence, at_most
from codeagent_eval.grading.citations import Citations, Steps
from codeagent_eval.grading.judge_input import JudgeInput
from codeagent_eval.grading.judging import Judged, judged_result, session_question
from codeagent_eval.grading.readings import Entries, accepted_readings
from codeagent_eval.llm.messages import ModelError
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.questions import Question

MAX_REPLY_TOKENS = 2000
_SCORE_WITH_NO_CODE = 80
_NO_CODE = phrase(mark("There is no code to judge, so this is fixed at 80."))


class _Rating(Struct, kw_only=True):
    quote: Sentence | None = ""
    reason: Sentence = ""
    steps: Steps = []
    score: Score


class _Answer(Struct, kw_only=True, rename="camel"):
    task_completion: _Rating
    response_quality: _Rating
    code_quality: _Rating
    efficiency: _Rating
    communication: _Rating
    suggestions: Annotated[list[Sentence], at_most(5)] = []
    summary: Sentence = ""
    requests: Entries = None


def single_question(judge_input: JudgeInput) -> Question[_Answer]:
    digests = judge_input.digests[None]
    return session_question(
        tr("Single judge"), "single_judge", _Answer, digests, MAX_REPLY_TOKENS, places=judge_input.places
    )


def judge(judge_input: JudgeInput, model_session: ModelSession) -> Judged:
    """Returns the single judge's result, or raises `ModelError`."""
    ((_, outcome),) = model_session.ask([single_question(judge_input)])
    if isinstance(outcome, ModelError):
        raise outcome
    answer = outcome.value
    citations = Citations(judge_input.digests[None][outcome.position])
    no_code = _Rating(reason=str(_NO_CODE), score=_SCORE_WITH_NO_CODE)
    ratings = {
        Dimension.TASK: [("task_completion", answer.task_completion, 0.30)],
        Dimension.TOOLS: [("efficiency", answer.efficiency, 0.15)],
        Dimension.DIALOG: [
            ("response_quality", answer.response_quality, 0.20),
            ("communication", answer.communication, 0.15),
        ],
        Dimension.CODE: [("code_quality", answer.code_quality if judge_input.has_code else no_code, 0.20)],
    }
    judged = {dimension: _dimension(dimension, parts, citations) for dimension, parts in ratings.items()}
    suggestions = [remark.text for remark in citations.remarks(answer.suggestions)]
    summary = citations.remark(answer.summary).text
    phrases = [] if judge_input.has_code else [_NO_CODE]
    result = judged_result(judge_input.rules, Tier.SINGLE, judged, suggestions, summary, phrases)
    result.readings = accepted_readings(answer.requests, citations, judge_input.places)
    return Judged(result, citations.dropped)


def _dimension(dimension: Dimension, parts: list[tuple[str, _Rating, float]], citations: Citations) -> DimensionScore:
    reasons = [citations.remark(rating.reason, rating.steps, rating.quote or "") for _, rating, _ in parts]
    return DimensionScore(
        dimension=dimension.value,
        score=weighted_score((rating.score, weight) for _, rating, weight in parts),
        weight=round(sum(weight for _, _, weight in parts), 2),
        source=Tier.SINGLE,
        reasons=[reason.text for reason in reasons if reason.text],
        remarks=[reason for reason in reasons if reason.text and (reason.quote or reason.quote_dropped)],
        sub_metrics=[
            sub_metric(key, to_score(rating.score), score=to_score(rating.score), steps=reason.steps)
            for (key, rating, _), reason in zip(parts, reasons, strict=True)
        ],
    )
