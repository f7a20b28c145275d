"""Tries the panel, then the single judge, then the rules. The result says why each earlier tier failed."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from codeagent_eval.analysis.verdicts.judged import with_judge_verdict
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.evaluation import Evaluation, Fallback, Tier
from codeagent_eval.core.model.events import ReviewerAnswered, TierFailed, TierStarted
from codeagent_eval.core.model.judge_events import TierFallback
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import Words, wordings, words_of
from codeagent_eval.core.wording.result_words import tier as tier_name
from codeagent_eval.grading import panel, parts, single
from codeagent_eval.grading.judge_input import JudgeInput
from codeagent_eval.grading.judging import Judged
from codeagent_eval.llm.messages import ModelError, no_judge
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.questions import Question


def run_cascade(
    judge_input: JudgeInput, tiers: Sequence[Tier], model_session: ModelSession | None, bus: EventBus
) -> Evaluation:
    """Returns the result of the first of the `tiers` that answers, or raises `ModelError` if none does.

    `model_session` is `None` if no judge is set up. If the result has readings, `regrading.regraded` applies them.
    """
    if judge_input.rules.overall_score is None:
        return judge_input.rules
    fallbacks: list[Fallback] = []
    reasons: list[Words] = []
    error: ModelError | None = None
    for tier, next_tier in zip(tiers, [*tiers[1:], None], strict=True):
        # Past a budget, a smaller question is not tried in place of the one refused.
        if error is None or not error.is_over_budget or tier is Tier.RULES:
            try:
                judged = _run_tier(tier, judge_input, model_session, bus)
            except ModelError as failure:
                error = failure
            else:
                return _final_result(judged, judge_input, model_session, fallbacks, reasons)
        reasons.append(words_of(error))
        fallbacks.append(Fallback(tier=tier, reason=str(error)))
        bus.publish(TierFailed(judge_input.rules.session_id, fallbacks[-1]))
        if next_tier:
            # This goes to the model session's bus, since nothing listens to `bus` during a bulk run.
            cause = error.fault.key if model_session else "no_judge"
            (model_session.bus if model_session else bus).publish(TierFallback(tier, next_tier, cause))
    assert error
    if len(tiers) > 1:
        raise error
    message = tr("{tier} failed: {reason}", tier=tier_name(tiers[0]), reason=error)
    raise ModelError(message, error.fault)


def first_questions(judge_input: JudgeInput, tiers: Sequence[Tier]) -> Sequence[Question[Any]]:
    """Returns the questions that the cascade asks if its first tier answers."""
    if not judge_input.digests or tiers[0] is Tier.RULES:
        return []
    reviews = [single.single_question(judge_input)] if tiers[0] is Tier.SINGLE else panel.panel_questions(judge_input)
    return [*reviews, *parts.part_questions(judge_input, tiers[0])]


def later_questions(judge_input: JudgeInput, tiers: Sequence[Tier]) -> Sequence[Question[Any]]:
    """Returns the questions that the cascade also asks if its tiers fail in turn."""
    return [question for start in range(1, len(tiers)) for question in first_questions(judge_input, tiers[start:])]


def _final_result(
    judged: Judged,
    judge_input: JudgeInput,
    model_session: ModelSession | None,
    fallbacks: list[Fallback],
    reasons: list[Words],
) -> Evaluation:
    """Returns a tier's result with the readings of any further parts, and the record of the calls and failed tiers."""
    judging = model_session.judging_summary() if model_session else None
    readings = judged.result.readings
    if model_session and judging and judged.result.tier is not Tier.RULES:
        read = parts.read_parts(judge_input, judged, model_session)
        readings = read.readings
        model_session.notes += read.notes
        # The cost covers the parts, but the prompts that are recorded are those that gave the scores.
        judging = structs.replace(
            model_session.judging_summary() or judging,
            prompt_hash=judging.prompt_hash,
            prompt_version=judging.prompt_version,
            dropped_citations=judged.dropped_citations + read.dropped_citations,
        )
    if judging:
        judging.depth = judge_input.depth
    notes = model_session.notes if model_session else ()
    all_wordings = [*judged.result.wordings, *wordings([*reasons, *notes])]
    requests = with_judge_verdict(judged.result.requests, judged.result.judge_verdict)
    return structs.replace(
        judged.result,
        requests=requests,
        readings=readings,
        timestamp=now_ms(),
        fallbacks=fallbacks,
        judging=judging,
        wordings=all_wordings,
    )


def _run_tier(tier: Tier, judge_input: JudgeInput, model_session: ModelSession | None, bus: EventBus) -> Judged:
    session_id = judge_input.rules.session_id
    if tier is Tier.RULES:
        bus.publish(TierStarted(session_id, tier))
        return Judged(judge_input.rules)
    if model_session is None:
        raise no_judge()
    bus.publish(TierStarted(session_id, tier))
    if tier is Tier.SINGLE:
        return single.judge(judge_input, model_session)
    return panel.run_panel(judge_input, model_session, lambda review: bus.publish(ReviewerAnswered(session_id, review)))
