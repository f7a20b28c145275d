"""Puts what was saved in one language into the present one. What a model, an agent or the user wrote stays."""

from collections.abc import Callable

from msgspec.structs import replace

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.alerts import Alert
from codeagent_eval.core.model.evaluation import CodeCheck, DimensionScore, Evaluation, Review
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import afresh
from codeagent_eval.core.wording.code_causes import SyntaxCause
from codeagent_eval.core.wording.sub_metrics import REVIEWER_NAMES, name_of

_Say = Callable[[str], str]


def reworded(result: Evaluation) -> Evaluation:
    findings, wordings = list(map(_finding, result.findings)), afresh(result.wordings)
    texts = {stored: each.text for stored, each in wordings.items()}
    for stored, fresh in zip(result.findings, findings, strict=True):  # reasons and suggestions repeat these
        texts |= {stored.message: fresh.message, stored.suggestion: fresh.suggestion}

    def say(text: str) -> str:
        return text and texts.get(text, text)

    return replace(
        result,
        unscored_reason=result.unscored_reason and say(result.unscored_reason),
        metrics=[_dimension(each, say) for each in result.metrics],
        top_suggestions=list(map(say, result.top_suggestions)),
        ai_summary=result.ai_summary and say(result.ai_summary),
        fallbacks=[replace(each, reason=say(each.reason)) for each in result.fallbacks],
        reviewers=[_review(each, say) for each in result.reviewers],
        code_check=result.code_check and list(map(_code_check, result.code_check)),
        judging=result.judging and replace(result.judging, notes=list(map(say, result.judging.notes))),
        findings=findings,
        wordings=list(wordings.values()),
    )


def reworded_alert(alert: Alert) -> Alert:
    wordings = afresh(alert.wordings)
    title, text = (wordings[each].text if each in wordings else each for each in (alert.title, alert.text))
    if finding := alert.finding and _finding(alert.finding):
        text = finding.message
    return replace(alert, title=title, text=text, finding=finding, wordings=list(wordings.values()))


def _finding(finding: Finding) -> Finding:
    return replace(finding, message=kinds.message(finding), suggestion=kinds.suggestion(finding))


def _dimension(metric: DimensionScore, say: _Say) -> DimensionScore:
    return replace(
        metric,
        reasons=list(map(say, metric.reasons)),
        sub_metrics=[replace(each, name=name_of(each)) for each in metric.sub_metrics],
        suggestions=list(map(say, metric.suggestions)),
    )


def _review(review: Review, say: _Say) -> Review:
    name = tr(REVIEWER_NAMES[review.id]) if review.id in REVIEWER_NAMES else review.name
    return replace(review, name=name, error=review.error and say(review.error))


def _code_check(check: CodeCheck) -> CodeCheck:
    if check.cause is None or check.cause not in list(SyntaxCause):
        return check
    return replace(check, message=SyntaxCause(check.cause).words(check.detail or ""))
