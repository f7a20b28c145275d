"""Panel, then single judge, then rules. The result says why each tier above it did not answer."""

from msgspec import structs

from codeagent_eval.core.bus import EventBus
from codeagent_eval.core.errors import AppError
from codeagent_eval.core.evaluation import Evaluation, Fallback, Tier
from codeagent_eval.core.events import ReviewerAnswered, TierFailed, TierStarted
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.wording import tier as tier_name
from codeagent_eval.grading import panel, single
from codeagent_eval.grading.bench import Bench
from codeagent_eval.grading.dossier import Dossier
from codeagent_eval.grading.rules import now
from codeagent_eval.llm.messages import ModelError, Prompt

CASCADE = (Tier.PANEL, Tier.SINGLE, Tier.RULES)


def run_cascade(dossier: Dossier, only: Tier | None, bench: Bench | None, bus: EventBus) -> Evaluation:
    """With `only`, that tier answers or `AppError` is raised. `bench` is `None` if no judge is set up."""
    if dossier.rules.overall_score is None:
        return dossier.rules
    session_id = dossier.rules.session_id
    fallbacks = []
    result = dossier.rules
    for tier in [only] if only else CASCADE:
        try:
            result = _run_tier(tier, dossier, bench, bus)
            break
        except ModelError as error:
            if only:
                raise AppError(tr("{tier} failed: {reason}", tier=tier_name(tier), reason=error)) from None
            fallbacks.append(Fallback(tier=tier, reason=str(error)))
            bus.publish(TierFailed(session_id, fallbacks[-1]))
    return structs.replace(result, timestamp=now(), fallbacks=fallbacks, judging=bench.account() if bench else None)


def first_prompts(dossier: Dossier, only: Tier | None) -> list[Prompt]:
    """What the cascade sends if its first tier answers."""
    if dossier.rules.overall_score is None or only is Tier.RULES:
        return []
    return [single.single_prompt(dossier)] if only is Tier.SINGLE else panel.panel_prompts(dossier)


def no_judge() -> ModelError:
    return ModelError(tr("No judge is set up. Choose a model in Settings."))


def _run_tier(tier: Tier, dossier: Dossier, bench: Bench | None, bus: EventBus) -> Evaluation:
    session_id = dossier.rules.session_id
    if tier is Tier.RULES:
        bus.publish(TierStarted(session_id, tier))
        return dossier.rules
    if bench is None:
        raise no_judge()
    bus.publish(TierStarted(session_id, tier))
    if tier is Tier.SINGLE:
        return single.judge(dossier, bench)
    return panel.convene(dossier, bench, lambda review: bus.publish(ReviewerAnswered(session_id, review)))
