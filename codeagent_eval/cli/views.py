"""Formats sessions and their results as text for people."""

from codeagent_eval.analysis import kinds
from codeagent_eval.cli.tables import INDENT, listing, sections, table, unique_prefixes
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.costs import cost_legend
from codeagent_eval.core.model.evaluation import CodeStatus, Evaluation, Tier
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.requests import RequestVerdict, figures_of
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import (
    UNKNOWN,
    duration,
    join_clauses,
    labelled,
    listed,
    local_time,
    number,
    percent,
)
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import change_words, request_words, result_words
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.library.query import under_parents
from codeagent_eval.library.views.details import SessionDetails
from codeagent_eval.sources.registry import agent_name

_ERRORS_PRINTED = 5
_FINDINGS_PRINTED = 20
_PROMPT_PRINTED = 100
_FATE_COLUMN = 7


def sessions(summaries: list[Summary]) -> str:
    if not summaries:
        return tr("No session matches.")
    ordered, depths = under_parents(summaries)
    ids = unique_prefixes([summary.native_id for summary in ordered])
    rows = [
        [
            tr("GRADE"),
            tr("OUTCOME"),
            tr("LAST ACTIVE"),
            tr("AGENT"),
            tr("TOKENS"),
            tr("COST"),
            tr("ID"),
            tr("FATE"),
            tr("TITLE"),
        ]
    ]
    for summary in ordered:
        rows.append(_session_row(summary, ids[summary.native_id], depths.get(summary.id, 0)))
        if summary.snippet:
            rows.append([*[""] * 8, f"> {summary.snippet}"])
    if not any(change_words.listed_fate(summary.fate) for summary in ordered):
        rows = [[*row[:_FATE_COLUMN], *row[_FATE_COLUMN + 1 :]] for row in rows]
    legend = any(summary.needs_attention for summary in ordered) and tr("! needs attention. `analyze ID` says why.")
    notes = [legend, *cost_legend(summary.cost for summary in ordered)]
    return sections(table(rows, "<<<<>>"), "\n".join(note for note in notes if note))


def _session_row(summary: Summary, short_id: str, depth: int) -> list[str]:
    title = "↳ " * depth + summary.display_title
    if summary.transcript_lost:
        title = f"[{tr('no transcript')}] {title}"
    outcome = (kinds.shown_outcome(summary) or UNKNOWN) + (" !" if summary.needs_attention else "")
    tokens = summary.tokens_text
    last_active = local_time(summary.ended_at)
    grade = _graded(summary.score)
    fate = change_words.listed_fate(summary.fate)
    return [grade, outcome, last_active, summary.agent, tokens, summary.cost_text, short_id, fate, title]


def no_sessions(scanned: Refresh) -> str:
    places = [f"{INDENT}{one_line(abbreviate(location.path))}" for location in scanned.locations]
    return "\n".join(
        [tr("No sessions were found. Looked in:"), *places, tr("Name a log with --source, or try --demo.")]
    )


def analysis(summary: Summary, details: SessionDetails, results: list[Evaluation]) -> str:
    """Returns what `analyze` prints for a session."""
    origin = " · ".join(filter(None, [agent_name(summary.agent), summary.project, summary.id]))
    by_tool = [
        [tool.name, number(tool.calls), number(tool.failed), duration(tool.mean_latency_ms)]
        for tool in details.metrics.tools.by_tool
    ]
    errors = [
        [tr("step {n}", n=error.step), error.speaker, error.summary]
        for error in details.events.errors[-_ERRORS_PRINTED:]
    ]
    return sections(
        f"{one_line(summary.display_title)}\n{one_line(origin)}",
        _ending(
            details.rules, kinds.verdict_sentence(summary.mark.verdict if summary.mark else None, summary.judge_verdict)
        ),
        table(_figures(summary, details)),
        _findings(details.rules.findings),
        by_tool and table([[tr("TOOL"), tr("CALLS"), tr("FAILED"), tr("MEAN TIME")], *by_tool], "<>>>"),
        errors and f"{tr('Latest errors')}\n{table(errors, indent=INDENT)}",
        results and history(results),
    )


def _figures(summary: Summary, details: SessionDetails) -> list[list[str]]:
    """Returns the grade and the metrics, as rows of a label and a value."""
    rules = details.rules
    metrics = details.metrics
    grade = rules.unscored_reason or f"{result_words.overall(rules)} · {result_words.method(rules)}"
    time = tr(
        "{total}, {active} active, first reply after {response} on average",
        total=duration(metrics.time.duration_ms),
        active=duration(metrics.time.active_ms),
        response=duration(metrics.time.mean_response_ms),
    )
    messages = tr(
        "{user} from the user, {agent} from the agent", user=metrics.messages.user, agent=metrics.messages.assistant
    )
    tools = metrics.tools
    calls = tr(
        "{n}, {failed} failed, success {rate}", n=tools.calls, failed=tools.failed, rate=percent(tools.success_rate)
    )
    tokens = metrics.tokens
    cost = UNKNOWN
    if tokens.total is not None:
        cost = result_words.explained_cost(
            tokens.cost, tokens.cost_estimates, tokens.unpriced_models, tokens.lacks_tokens
        )
    return [
        [tr("Grade"), grade],
        [tr("Time"), time],
        [tr("Messages"), messages],
        [tr("Tool calls"), calls],
        [tr("Tokens"), result_words.token_buckets(summary.tokens, summary.lacks_tokens)],
        [tr("Cost"), cost],
        [tr("Code"), trn("{n} fenced block", "{n} fenced blocks", metrics.code.code_blocks)],
        [tr("Events"), listed(result_words.event_count(name, n) for name, n in details.events.counts.items())],
    ]


def result(evaluation: Evaluation, saved: bool) -> str:
    heading = f"{one_line(evaluation.session_title or tr('Untitled session'))}\n{result_words.overall(evaluation)}"
    if evaluation.unscored_reason:
        return labelled(heading, evaluation.unscored_reason)
    dimensions = [
        [
            result_words.dimension(metric.dimension),
            _graded(metric.score),
            f"{metric.weight:.0%}",
            tr("from the rules") if metric.source is Tier.RULES and evaluation.tier is not Tier.RULES else "",
        ]
        for metric in evaluation.metrics
    ]
    reviews = [
        [review.name, result_words.verdict(review), number(review.score), review.error or review.summary or ""]
        for review in evaluation.reviewers
    ]
    remarks = [
        labelled(review.name, result_words.remark(remark))
        for review in evaluation.reviewers
        for remark in (*review.concerns, *review.findings)
    ]
    faults = [
        join_clauses(result_words.code_check_subject(check), result_words.code_check_outcome(check))
        for check in evaluation.code_check or ()
        if check.status is CodeStatus.ERROR
    ]
    given = {kinds.suggestion(finding) for finding in evaluation.findings[:_FINDINGS_PRINTED]}
    advice = [suggestion for suggestion in evaluation.top_suggestions if suggestion not in given]
    panel = ""
    if evaluation.consensus:
        consensus = labelled(tr("Reviewers"), result_words.consensus(evaluation.consensus))
        panel = f"{consensus}\n{table(reviews, '<<>', INDENT)}"
    return sections(
        "\n".join(
            [
                f"{heading} · {one_line(result_words.method(evaluation))}",
                *map(one_line, result_words.fallbacks(evaluation)),
            ]
        ),
        _ending(evaluation, kinds.verdict_sentence(None, evaluation.judge_verdict)),
        one_line(evaluation.ai_summary or ""),
        table(dimensions, "<<>", INDENT),
        _findings(evaluation.counted_findings),
        panel,
        remarks and listing(tr("What the reviewers said"), remarks),
        "\n".join(map(one_line, result_words.judging_notes(evaluation))),
        evaluation.code_check
        and listing(labelled(tr("Code check"), result_words.code_check_totals(evaluation.code_check)), faults),
        advice and listing(tr("Suggestions"), advice),
        saved and tr("Saved as {id} on {time}", id=one_line(evaluation.id), time=local_time(evaluation.timestamp)),
    )


def requests(verdicts: list[RequestVerdict]) -> str:
    """Returns the headline, and each request with its verdict, its reason and any objection to it."""
    if not verdicts:
        return tr("This session has no agent activity to grade.")
    lines = []
    for request in verdicts:
        facts = [request_words.verdict_label(request.verdict), result_words.steps([request.step])]
        lines.append(f"{request.number}. {one_line(request.prompt, _PROMPT_PRINTED)}")
        lines.append(INDENT + " · ".join([*facts, *request_words.facts(request)]))
        lines.append(INDENT + one_line(request_words.explanation(request)))
    legend = cost_legend(request.cost for request in verdicts)
    return sections(request_words.headline(figures_of(verdicts)), "\n".join(lines), "\n".join(legend))


def _ending(evaluation: Evaluation, verdict: str) -> str:
    """Returns the headline, the verdict of the user or a judge, the outcome and any cap, each on its own line."""
    headline = request_words.headline(figures_of(evaluation.requests))
    return "\n".join(filter(None, [headline, verdict, *kinds.ending(evaluation.outcome, evaluation.capped_by)]))


def history(results: list[Evaluation]) -> str:
    if not results:
        return tr("No saved results yet. `codeagent-eval evaluate` makes one.")
    rows = [
        [_graded(saved.overall_score), local_time(saved.timestamp), saved.id, result_words.method(saved)]
        for saved in results
    ]
    return table([[tr("GRADE"), tr("EVALUATED"), tr("ID"), tr("BY")], *rows])


def _findings(findings: list[Finding]) -> str:
    lines = [labelled(tr("Findings"), result_words.finding_totals(findings))] if findings else []
    for finding in findings[:_FINDINGS_PRINTED]:
        weight = tr("Dismissed") if finding.dismissed else result_words.severity(finding.severity)
        facts = [
            weight,
            kinds.title(finding.kind),
            result_words.steps(finding.steps),
            result_words.cost_of(finding),
            finding.id,
        ]
        lines += [INDENT + one_line(" · ".join(filter(None, facts))), 2 * INDENT + one_line(kinds.message(finding))]
        if finding.severity is not Severity.INFO and not finding.dismissed:
            lines.append(f"{2 * INDENT}→ {one_line(kinds.suggestion(finding))}")
    if len(findings) > _FINDINGS_PRINTED:
        lines.append(INDENT + tr("{n} more. --json lists all.", n=len(findings) - _FINDINGS_PRINTED))
    return "\n".join(lines)


def _graded(score: int | None) -> str:
    return UNKNOWN if score is None else f"{grade_of(score)} {score:>3}"
