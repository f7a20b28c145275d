"""Provides the text that the Markdown and HTML reports share."""

from collections.abc import Callable, Container, Sequence

from codeagent_eval import __version__
from codeagent_eval.analysis import kinds
from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.model.evaluation import (
    CodeCheck,
    CodeStatus,
    DimensionScore,
    Evaluation,
    Remark,
    SubMetric,
    Tier,
)
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import figures_of
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import request_words, result_words

_STEPS_LISTED = 6


def title(result: Evaluation) -> str:
    return result.session_title.strip() or tr("Untitled session")


def notes(result: Evaluation) -> list[str]:
    return [*result_words.fallbacks(result), *result_words.judging_notes(result)]


def severity_label(finding: Finding) -> str:
    return tr("Dismissed") if finding.dismissed else result_words.severity(finding.severity)


def citation(steps: Sequence[int], quoted: Container[int], link: Callable[[int], str]) -> str:
    """Returns text such as "steps 2, 5 and more". Quoted steps become links, and are the last to be left out."""
    if not steps:
        return ""
    chosen = set(sorted(steps, key=lambda step: step not in quoted)[:_STEPS_LISTED])
    listed = formatting.listed(link(step) if step in quoted else str(step) for step in steps if step in chosen)
    if set(steps) - chosen:
        return tr("steps {list} and more", list=listed)
    return trn("step {list}", "steps {list}", len(steps), list=listed)


def cited_by(result: Evaluation, step: int) -> list[str]:
    """Names the findings, reviewers, requests and outcome that cite a step, or else the sub-metrics."""
    names = [kinds.title(finding.kind) for finding in result.findings if step in finding.steps]
    for review in result.reviewers:
        if any(step in remark.steps for remark in (*review.findings, *review.concerns)):
            names.append(review.name)
    names += [tr("Request {n}", n=request.number) for request in result.requests if step in request.judge_steps]
    if result.outcome and result.outcome.step == step:
        names.append(kinds.status_title(result.outcome.status))
    if not names:
        names = [part.name for metric in result.metrics for part in metric.sub_metrics if step in part.steps]
    return list(dict.fromkeys(names))


def starts_expanded(result: Evaluation, step: int) -> bool:
    """Tells whether a step's quote is expanded at first, which it is if a finding that counts cites it."""
    return any(step in finding.steps for finding in result.findings if not finding.dismissed)


def reasons(result: Evaluation, metric: DimensionScore) -> list[Remark]:
    """Returns a dimension's reasons and suggestions, unless they are already shown under Reviewers or Findings."""
    if metric.source is Tier.PANEL or (metric.source is Tier.RULES and result.findings):
        return []
    suggestions = (Remark(text=tr("Suggestion: {text}", text=text)) for text in metric.suggestions)
    return [*map(metric.remark_for, metric.reasons), *suggestions]


def value_and_score(part: SubMetric) -> str:
    value = result_words.sub_metric_value(part)
    if part.score is None or value == str(part.score):
        return value
    return tr("{value}, scoring {score}", value=value, score=part.score)


def suggestions(result: Evaluation) -> list[str]:
    """Returns the suggestions that are not already shown beside a finding."""
    shown = {finding.suggestion for finding in result.findings}
    return [suggestion for suggestion in result.top_suggestions if suggestion not in shown]


def syntax_errors(checks: list[CodeCheck]) -> list[str]:
    failed = (check for check in checks if check.status is CodeStatus.ERROR)
    return [
        formatting.join_clauses(result_words.code_check_subject(check), result_words.code_check_outcome(check))
        for check in failed
    ]


def statistics(result: Evaluation) -> dict[str, str]:
    figures = result.statistics
    cost = result_words.explained_cost(
        figures.cost, figures.cost_estimates, figures.unpriced_models, figures.lacks_tokens
    )
    is_recorded = bool(figures.input_tokens or figures.output_tokens) or figures.total_cost is not None
    return {
        tr("Duration"): formatting.duration(figures.duration),
        tr("Turns"): formatting.number(figures.turn_count),
        tr("Tool calls"): formatting.number(figures.tool_call_count),
        tr("Input tokens"): formatting.number(figures.input_tokens),
        tr("Output tokens"): formatting.number(figures.output_tokens),
        tr("Cost"): cost if is_recorded else formatting.UNKNOWN,
    }


def provenance(result: Evaluation) -> dict[str, str]:
    """Returns the labelled lines that say where the report came from."""
    lines = {
        tr("Session"): result.session_id,
        tr("Result"): result.id,
        tr("Graded"): formatting.local_time(result.timestamp),
    }
    if judging := result.judging:
        version = tr("version {n}", n=judging.prompt_version) if judging.prompt_version else ""
        lines[tr("Prompts")] = formatting.join_clauses(version, judging.prompt_hash)
    return lines | {tr("Exported by"): f"{APP_NAME} {__version__}"}


def headline(result: Evaluation) -> str:
    """Returns the first-try rate and rework cost, and any judge's verdict. An older result has no requests."""
    first_tries = request_words.headline(figures_of(result.requests))
    return formatting.join_sentences(first_tries, kinds.verdict_sentence(None, result.judge_verdict))
