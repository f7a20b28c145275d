"""What a report says, whether as Markdown or as HTML."""

from collections.abc import Callable, Container, Sequence

from codeagent_eval import __version__
from codeagent_eval.analysis import kinds
from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.model.evaluation import CodeCheck, CodeStatus, DimensionScore, Evaluation, SubMetric, Tier
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words

_STEPS_LISTED = 6


def title(result: Evaluation) -> str:
    return result.session_title.strip() or tr("Untitled session")


def notes(result: Evaluation) -> list[str]:
    return [*result_words.fallbacks(result), *result_words.judging_notes(result)]


def standing(finding: Finding) -> str:
    return tr("Dismissed") if finding.dismissed else result_words.severity(finding.severity)


def citation(steps: Sequence[int], quoted: Container[int], link: Callable[[int], str]) -> str:
    """Such as "steps 2, 5 and more". Those that are quoted are links, and are the last to be left out."""
    if not steps:
        return ""
    chosen = set(sorted(steps, key=lambda step: step not in quoted)[:_STEPS_LISTED])
    listed = formatting.listed(link(step) if step in quoted else str(step) for step in steps if step in chosen)
    if set(steps) - chosen:
        return tr("steps {list} and more", list=listed)
    return trn("step {list}", "steps {list}", len(steps), list=listed)


def cited_by(result: Evaluation, step: int) -> list[str]:
    names = [kinds.title(each.kind) for each in result.findings if step in each.steps]
    names += [r.name for r in result.reviewers if any(step in each.steps for each in (*r.findings, *r.concerns))]
    names += [kinds.status_title(result.outcome.status)] if result.outcome and result.outcome.step == step else []
    measures = [part.name for metric in result.metrics for part in metric.sub_metrics if step in part.steps]
    return list(dict.fromkeys(names or measures))


def is_central(result: Evaluation, step: int) -> bool:
    """Whether its quote starts unfolded."""
    return any(step in each.steps for each in result.findings if not each.dismissed)


def reasons(result: Evaluation, metric: DimensionScore) -> list[str]:
    """A reviewer's findings and concerns already stand under its name, and the rules' under Findings."""
    if metric.source is Tier.PANEL or (metric.source is Tier.RULES and result.findings):
        return []
    return [*metric.reasons, *(tr("Suggestion: {text}", text=text) for text in metric.suggestions)]


def measured(part: SubMetric) -> str:
    value = result_words.sub_metric_value(part)
    return (
        value
        if part.score is None or value == str(part.score)
        else tr("{value}, scoring {score}", value=value, score=part.score)
    )


def suggestions(result: Evaluation) -> list[str]:
    """Those that do not stand beside a finding already."""
    given = {each.suggestion for each in result.findings}
    return [each for each in result.top_suggestions if each not in given]


def faults(checks: list[CodeCheck]) -> list[str]:
    failed = (each for each in checks if each.status is CodeStatus.ERROR)
    return [
        formatting.and_then(result_words.code_check_subject(each), result_words.code_check_outcome(each))
        for each in failed
    ]


def statistics(result: Evaluation) -> dict[str, str]:
    figures = result.statistics
    cost = result_words.explained_cost(figures.cost, figures.cost_estimates, figures.unpriced_models)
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
    lines = {
        tr("Session"): result.session_id,
        tr("Result"): result.id,
        tr("Graded"): formatting.local_time(result.timestamp),
    }
    if judging := result.judging:
        version = tr("version {n}", n=judging.prompt_version) if judging.prompt_version else ""
        lines[tr("Prompts")] = formatting.and_then(version, judging.prompt_hash)
    return lines | {tr("Exported by"): f"{APP_NAME} {__version__}"}
