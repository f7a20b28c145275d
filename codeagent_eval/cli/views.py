"""Sessions and their results, as text for people."""

from codeagent_eval.analysis import kinds
from codeagent_eval.cli.tables import INDENT, listing, sections, table, unique_prefixes
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.costs import cost_legend
from codeagent_eval.core.model.evaluation import CodeStatus, Evaluation, Tier
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import (
    UNKNOWN,
    and_then,
    compact,
    duration,
    labelled,
    listed,
    local_time,
    number,
    percent,
)
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.library.query import under_parents
from codeagent_eval.library.views.details import SessionDetails
from codeagent_eval.sources.registry import agent_name

_ERRORS_PRINTED, _FINDINGS_PRINTED = 5, 20


def sessions(summaries: list[Summary]) -> str:
    if not summaries:
        return tr("No session matches.")
    ordered, depths = under_parents(summaries)
    ids = unique_prefixes([summary.native_id for summary in ordered])
    rows = [
        [tr("GRADE"), tr("OUTCOME"), tr("LAST ACTIVE"), tr("AGENT"), tr("TOKENS"), tr("COST"), tr("ID"), tr("TITLE")]
    ]
    for each in ordered:
        tokens, title = (
            compact(each.tokens.total if each.tokens else None),
            "↳ " * depths.get(each.id, 0) + each.display_title,
        )
        if each.transcript_lost:
            title = f"[{tr('no transcript')}] {title}"
        rows.append(
            [
                _graded(each.score),
                kinds.status_title(each.outcome.status) + " !" * each.needs_attention if each.outcome else UNKNOWN,
                local_time(each.ended_at),
                each.agent,
                tokens,
                each.cost_text,
                ids[each.native_id],
                title,
            ]
        )
        rows += [[*[""] * 7, f"> {each.snippet}"]] if each.snippet else []
    legend = any(each.needs_attention for each in ordered) and tr("! needs attention. `analyze ID` says why.")
    notes = [legend, *cost_legend(each.cost for each in ordered)]
    return sections(table(rows, "<<<<>>"), "\n".join(each for each in notes if each))


def no_sessions(scanned: Refresh) -> str:
    places = [f"{INDENT}{one_line(abbreviate(location.path))}" for location in scanned.locations]
    return "\n".join(
        [tr("No sessions were found. Looked in:"), *places, tr("Name a log with --source, or try --demo.")]
    )


def analysis(summary: Summary, found: SessionDetails, results: list[Evaluation]) -> str:
    tools, tokens, time, messages = (
        found.metrics.tools,
        found.metrics.tokens,
        found.metrics.time,
        found.metrics.messages,
    )
    counts, code = found.events.counts, found.metrics.code
    figures = [
        [
            tr("Grade"),
            found.rules.unscored_reason or f"{result_words.overall(found.rules)} · {result_words.method(found.rules)}",
        ],
        [
            tr("Time"),
            tr(
                "{total}, {active} active, first reply after {response} on average",
                total=duration(time.duration_ms),
                active=duration(time.active_ms),
                response=duration(time.mean_response_ms),
            ),
        ],
        [
            tr("Messages"),
            tr("{user} from the user, {agent} from the agent", user=messages.user, agent=messages.assistant),
        ],
        [
            tr("Tool calls"),
            tr(
                "{n}, {failed} failed, success {rate}",
                n=tools.calls,
                failed=tools.failed,
                rate=percent(tools.success_rate),
            ),
        ],
        [tr("Tokens"), result_words.token_buckets(summary.tokens)],
        [
            tr("Cost"),
            UNKNOWN
            if tokens.total is None
            else result_words.explained_cost(tokens.cost, tokens.cost_estimates, tokens.unpriced_models),
        ],
        [tr("Code"), trn("{n} fenced block", "{n} fenced blocks", code.code_blocks)],
        [tr("Events"), listed(result_words.event_count(name, n) for name, n in counts.items())],
    ]
    by_tool = [
        [each.name, number(each.calls), number(each.failed), duration(each.mean_latency_ms)] for each in tools.by_tool
    ]
    errors = [
        [tr("step {n}", n=each.step), each.speaker, each.summary] for each in found.events.errors[-_ERRORS_PRINTED:]
    ]
    return sections(
        f"{one_line(summary.display_title)}\n"
        + one_line(" · ".join(filter(None, [agent_name(summary.agent), summary.project, summary.id]))),
        "\n".join(kinds.ending(found.rules.outcome, found.rules.capped_by)),
        table(figures),
        _findings(found.rules.findings),
        by_tool and table([[tr("TOOL"), tr("CALLS"), tr("FAILED"), tr("MEAN TIME")], *by_tool], "<>>>"),
        errors and f"{tr('Latest errors')}\n{table(errors, indent=INDENT)}",
        results and history(results),
    )


def result(value: Evaluation, saved: bool) -> str:
    heading = f"{one_line(value.session_title or tr('Untitled session'))}\n{result_words.overall(value)}"
    if value.unscored_reason:
        return labelled(heading, value.unscored_reason)
    dimensions = [
        [
            result_words.dimension(metric.dimension),
            _graded(metric.score),
            f"{metric.weight:.0%}",
            tr("from the rules") if metric.source is Tier.RULES and value.tier is not Tier.RULES else "",
        ]
        for metric in value.metrics
    ]
    reviews = [
        [each.name, result_words.verdict(each), number(each.score), each.error or each.summary or ""]
        for each in value.reviewers
    ]
    remarks = [
        labelled(each.name, result_words.remark(said))
        for each in value.reviewers
        for said in (*each.concerns, *each.findings)
    ]
    faults = [
        and_then(result_words.code_check_subject(check), result_words.code_check_outcome(check))
        for check in value.code_check or ()
        if check.status is CodeStatus.ERROR
    ]
    given = {kinds.suggestion(each) for each in value.findings[:_FINDINGS_PRINTED]}
    advice = [each for each in value.top_suggestions if each not in given]
    return sections(
        "\n".join(
            [f"{heading} · {one_line(result_words.method(value))}", *map(one_line, result_words.fallbacks(value))]
        ),
        "\n".join(kinds.ending(value.outcome, value.capped_by)),
        one_line(value.ai_summary or ""),
        table(dimensions, "<<>", INDENT),
        _findings(value.counted_findings),
        value.consensus
        and f"{labelled(tr('Reviewers'), result_words.consensus(value.consensus))}\n{table(reviews, '<<>', INDENT)}",
        remarks and listing(tr("What they said"), remarks),
        "\n".join(map(one_line, result_words.judging_notes(value))),
        value.code_check
        and listing(labelled(tr("Code check"), result_words.code_check_totals(value.code_check)), faults),
        advice and listing(tr("Suggestions"), advice),
        saved and tr("Saved as {id} on {time}", id=one_line(value.id), time=local_time(value.timestamp)),
    )


def history(results: list[Evaluation]) -> str:
    if not results:
        return tr("No saved results yet. `codeagent-eval evaluate` makes one.")
    rows = [
        [_graded(each.overall_score), local_time(each.timestamp), each.id, result_words.method(each)]
        for each in results
    ]
    return table([[tr("GRADE"), tr("EVALUATED"), tr("ID"), tr("BY")], *rows])


def _findings(findings: list[Finding]) -> str:
    lines = [labelled(tr("Findings"), result_words.finding_totals(findings))] if findings else []
    for each in findings[:_FINDINGS_PRINTED]:
        weight = tr("Dismissed") if each.dismissed else result_words.severity(each.severity)
        facts = [weight, kinds.title(each.kind), result_words.steps(each.steps), result_words.cost_of(each), each.id]
        lines += [INDENT + one_line(" · ".join(filter(None, facts))), 2 * INDENT + one_line(kinds.message(each))]
        if each.severity is not Severity.INFO and not each.dismissed:
            lines.append(f"{2 * INDENT}→ {one_line(kinds.suggestion(each))}")
    if len(findings) > _FINDINGS_PRINTED:
        lines.append(INDENT + tr("{n} more. --json lists all.", n=len(findings) - _FINDINGS_PRINTED))
    return "\n".join(lines)


def _graded(score: int | None) -> str:
    return UNKNOWN if score is None else f"{grade_of(score)} {score:>3}"
