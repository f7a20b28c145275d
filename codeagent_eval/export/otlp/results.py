"""Describes the grade, the outcome and the findings as span attributes and events."""

from collections.abc import Iterable, Iterator

import msgspec

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.core.wording import result_words
from codeagent_eval.export.otlp.content import SpanContent
from codeagent_eval.export.otlp.conventions import Attributes

Event = tuple[str, Attributes]
"""This is an event's name and attributes."""
_MAX_FINDINGS = 100  # Backends commonly keep only 128 events of a span.
_MAX_STEPS = 100


def attributes(rules: Evaluation, judged: Evaluation | None) -> Attributes:
    counted = _counted_by_severity(rules.findings)
    facts: Attributes = {
        "grade": rules.grade,
        "score": rules.overall_score,
        "outcome": rules.outcome.status.value if rules.outcome else None,
        "findings": list(dict.fromkeys(finding.kind for finding in counted)),
        "judged_grade": judged.grade if judged else None,
        "judged_score": judged.overall_score if judged else None,
    }
    headline = [result_words.overall(rules), kinds.status_title(rules.outcome.status) if rules.outcome else ""]
    return {f"codeagent_eval.{name}": value for name, value in facts.items()} | {
        # Phoenix makes no annotation of an evaluation event. It shows these two in its lists, and filters by the first.
        "metadata": msgspec.json.encode({name: value for name, value in facts.items() if value is not None}).decode(),
        "output.value": " · ".join(filter(None, headline)),
    }


def evaluations(rules: Evaluation, judged: Evaluation | None, content: SpanContent | None) -> Iterator[Event]:
    """Yields an event for each score that the rules or the judges gave, and one for the outcome."""
    for result, prefix in ((rules, ""), (judged, "judged.")):
        if result and result.overall_score is not None:
            summary = content.note(result.ai_summary) if content else None
            yield _evaluation_event(f"{prefix}overall", result, result.overall_score, result.grade, summary)
            for metric in result.metrics:
                if metric.score is not None and metric.source is result.tier:
                    yield _evaluation_event(prefix + metric.dimension, result, metric.score, grade_of(metric.score))
    if outcome := rules.outcome:
        yield _evaluation_event("outcome", rules, None, outcome.status.value, kinds.status_meaning(outcome.status))


def findings(all_findings: Iterable[Finding], content: SpanContent | None) -> Iterator[Event]:
    for finding in _counted_by_severity(all_findings)[:_MAX_FINDINGS]:
        facts: Attributes = {
            "kind": finding.kind,
            "title": kinds.title(finding.kind),
            "severity": finding.severity.value,
            "dimension": finding.dimension,
            "steps": finding.steps[:_MAX_STEPS],
            "message": content.finding(finding) if content else None,
        }
        yield "codeagent_eval.finding", {f"codeagent_eval.finding.{name}": value for name, value in facts.items()}


def _evaluation_event(
    name: str, result: Evaluation, score: int | None, label: str | None, explanation: str | None = None
) -> Event:
    return "gen_ai.evaluation.result", {
        "gen_ai.evaluation.name": name,
        "gen_ai.evaluation.score.value": None if score is None else float(score),
        "gen_ai.evaluation.score.label": label,
        "gen_ai.evaluation.explanation": explanation,
        "codeagent_eval.tier": result.tier.value,
    }


def _counted_by_severity(all_findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        (finding for finding in all_findings if not finding.dismissed), key=lambda finding: -finding.severity.rank
    )
