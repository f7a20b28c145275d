"""Translates saved results and alerts into the current language. What a model, an agent or the user wrote stays."""

from collections.abc import Callable

from msgspec.structs import replace

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.alerts import Alert
from codeagent_eval.core.model.evaluation import CodeCheck, DimensionScore, Evaluation, Review
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import retranslated
from codeagent_eval.core.wording import request_words
from codeagent_eval.core.wording.code_causes import SyntaxCause
from codeagent_eval.core.wording.sub_metrics import REVIEWER_NAMES, name_of

_Translate = Callable[[str], str]


def reworded(result: Evaluation) -> Evaluation:
    """Returns the result with all of our own sentences in the current language."""
    findings = list(map(_finding, result.findings))
    wordings = retranslated(result.wordings)
    texts = {stored: wording.text for stored, wording in wordings.items()}
    for stored, fresh in zip(result.findings, findings, strict=True):  # reasons and suggestions repeat these
        texts |= {stored.message: fresh.message, stored.suggestion: fresh.suggestion}

    def translate(text: str) -> str:
        return text and texts.get(text, text)

    return replace(
        result,
        unscored_reason=result.unscored_reason and translate(result.unscored_reason),
        metrics=[_dimension(metric, translate) for metric in result.metrics],
        top_suggestions=list(map(translate, result.top_suggestions)),
        ai_summary=result.ai_summary and translate(result.ai_summary),
        fallbacks=[replace(fallback, reason=translate(fallback.reason)) for fallback in result.fallbacks],
        reviewers=[_review(review, translate) for review in result.reviewers],
        code_check=result.code_check and list(map(_code_check, result.code_check)),
        judging=result.judging and replace(result.judging, notes=list(map(translate, result.judging.notes))),
        findings=findings,
        requests=[replace(request, reason=request_words.reason(request)) for request in result.requests],
        wordings=list(wordings.values()),
    )


def reworded_alert(alert: Alert) -> Alert:
    """Returns the alert with its title and text in the current language."""
    wordings = retranslated(alert.wordings)
    title, text = (wordings[stored].text if stored in wordings else stored for stored in (alert.title, alert.text))
    if finding := alert.finding and _finding(alert.finding):
        text = finding.message
    return replace(alert, title=title, text=text, finding=finding, wordings=list(wordings.values()))


def _finding(finding: Finding) -> Finding:
    return replace(finding, message=kinds.message(finding), suggestion=kinds.suggestion(finding))


def _dimension(metric: DimensionScore, translate: _Translate) -> DimensionScore:
    return replace(
        metric,
        reasons=list(map(translate, metric.reasons)),
        sub_metrics=[replace(part, name=name_of(part)) for part in metric.sub_metrics],
        suggestions=list(map(translate, metric.suggestions)),
    )


def _review(review: Review, translate: _Translate) -> Review:
    name = tr(REVIEWER_NAMES[review.id]) if review.id in REVIEWER_NAMES else review.name
    return replace(review, name=name, error=review.error and translate(review.error))


def _code_check(check: CodeCheck) -> CodeCheck:
    if check.cause is None or check.cause not in list(SyntaxCause):
        return check
    return replace(check, message=SyntaxCause(check.cause).words(check.detail or ""))
