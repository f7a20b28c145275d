"""The grade, the outcome and the findings, as attributes and events."""

from collections.abc import Iterable, Iterator

import msgspec

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.core.wording import result_words
from codeagent_eval.export.otlp.content import SpanContent
from codeagent_eval.export.otlp.conventions import Attributes

Note = tuple[str, Attributes]
"""An event's name and attributes."""
_MOST_FINDINGS, _MOST_STEPS = 100, 100  # backends commonly keep 128 events of a span


def attributes(rules: Evaluation, judged: Evaluation | None) -> Attributes:
    counted = _gravest_first(rules.findings)
    facts: Attributes = {
        "grade": rules.grade,
        "score": rules.overall_score,
        "outcome": rules.outcome.status.value if rules.outcome else None,
        "findings": list(dict.fromkeys(each.kind for each in counted)),
        "judged_grade": judged.grade if judged else None,
        "judged_score": judged.overall_score if judged else None,
    }
    headline = [result_words.overall(rules), kinds.status_title(rules.outcome.status) if rules.outcome else ""]
    return {f"codeagent_eval.{name}": value for name, value in facts.items()} | {
        # Phoenix makes no annotation of an evaluation event. It shows these two in its lists, and filters by the first.
        "metadata": msgspec.json.encode({name: value for name, value in facts.items() if value is not None}).decode(),
        "output.value": " · ".join(filter(None, headline)),
    }


def evaluations(rules: Evaluation, judged: Evaluation | None, content: SpanContent | None) -> Iterator[Note]:
    for result, prefix in ((rules, ""), (judged, "judged.")):
        if result and result.overall_score is not None:
            summary = content.note(result.ai_summary) if content else None
            yield _result(f"{prefix}overall", result, result.overall_score, result.grade, summary)
            for each in result.metrics:
                if each.score is not None and each.source is result.tier:
                    yield _result(prefix + each.dimension, result, each.score, grade_of(each.score))
    if outcome := rules.outcome:
        yield _result("outcome", rules, None, outcome.status.value, kinds.status_meaning(outcome.status))


def findings(found: Iterable[Finding], content: SpanContent | None) -> Iterator[Note]:
    for each in _gravest_first(found)[:_MOST_FINDINGS]:
        facts: Attributes = {
            "kind": each.kind,
            "title": kinds.title(each.kind),
            "severity": each.severity.value,
            "dimension": each.dimension,
            "steps": each.steps[:_MOST_STEPS],
            "message": content.finding(each) if content else None,
        }
        yield "codeagent_eval.finding", {f"codeagent_eval.finding.{name}": value for name, value in facts.items()}


def _result(name: str, of: Evaluation, score: int | None, label: str | None, explanation: str | None = None) -> Note:
    return "gen_ai.evaluation.result", {
        "gen_ai.evaluation.name": name,
        "gen_ai.evaluation.score.value": None if score is None else float(score),
        "gen_ai.evaluation.score.label": label,
        "gen_ai.evaluation.explanation": explanation,
        "codeagent_eval.tier": of.tier.value,
    }


def _gravest_first(found: Iterable[Finding]) -> list[Finding]:
    return sorted((each for each in found if not each.dismissed), key=lambda each: -each.severity.rank)
