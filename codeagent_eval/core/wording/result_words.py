"""Words the parts of a result for the window, the terminal and reports."""

import math
from collections import Counter
from collections.abc import Sequence

from codeagent_eval.core.model.costs import Cost, PriceEstimate, cost_notes
from codeagent_eval.core.model.evaluation import (
    Agreement,
    CodeCheck,
    CodeStatus,
    Consensus,
    Dimension,
    Evaluation,
    Remark,
    Review,
    SubMetric,
    Tier,
)
from codeagent_eval.core.model.findings import Finding, Severity, Verdict
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr, tr_in, trn

_DIMENSIONS: dict[str, str] = {
    Dimension.TASK: mark("Task completion"),
    Dimension.TOOLS: mark("Tool efficiency"),
    Dimension.DIALOG: mark("Dialog quality"),
    Dimension.CODE: mark("Code quality"),
    Dimension.PERFORMANCE: mark("Performance"),
    Dimension.SECURITY: mark("Security"),
}
_TIERS = {
    Tier.PANEL: mark("Reviewer panel"),
    Tier.SINGLE: mark("Single judge"),
    Tier.RULES: mark("Rules"),
    Tier.HOST: mark("Code Agent"),
}
_AGREEMENTS = {
    Agreement.ALL_PASSED: mark("All pass it"),
    Agreement.ALL_FAILED: mark("All fail it"),
    Agreement.SPLIT: mark("Split"),
}
_SEVERITIES = {
    Severity.INFO: mark("Note"),
    Severity.MINOR: mark("Minor"),
    Severity.MAJOR: mark("Major"),
    Severity.CRITICAL: mark("Critical"),
}
_STEPS_NAMED = 3
_UNITS = (mark("characters"), mark("min"), mark("tokens"))
_MARKS = {Verdict.WORKED: mark("marked as worked"), Verdict.FAILED: mark("marked as failed")}


def severity(value: Severity) -> str:
    return tr(_SEVERITIES[value])


def cost_of(finding: Finding) -> str:
    """Returns the points that a finding cost, or "" if it cost nothing."""
    points = 0 if finding.dismissed else round(finding.points, 1)
    return tr("−{n:g} in {name}", n=points, name=dimension(finding.dimension).lower()) if points else ""


def steps(numbers: list[int]) -> str:
    if len(numbers) > _STEPS_NAMED:
        return tr("{n} steps", n=len(numbers))
    return trn("step {list}", "steps {list}", len(numbers), list=formatting.listed(numbers)) if numbers else ""


def finding_totals(findings: list[Finding]) -> str:
    counts = Counter(None if finding.dismissed else finding.severity for finding in findings)
    parts = {
        Severity.CRITICAL: tr("{n} critical", n=counts[Severity.CRITICAL]),
        Severity.MAJOR: tr("{n} major", n=counts[Severity.MAJOR]),
        Severity.MINOR: tr("{n} minor", n=counts[Severity.MINOR]),
        Severity.INFO: trn("{n} note", "{n} notes", counts[Severity.INFO]),
        None: tr("{n} dismissed", n=counts[None]),
    }
    return " · ".join(text for key, text in parts.items() if counts[key])


def grade_and_marks(summary: Summary) -> str:
    """Returns a session's grade by the rules, and how the user has marked it."""
    parts = [
        f"{summary.grade} {summary.score}/100" if summary.grade else tr("Unscored"),
        summary.needs_attention and tr("needs attention"),
        summary.reviewed and tr("reviewed"),
        summary.mark and tr(_MARKS[summary.mark.verdict]),
    ]
    return " · ".join(part for part in parts if part)


def dimension(key: str) -> str:
    return tr(_DIMENSIONS[key]) if key in _DIMENSIONS else key.replace("_", " ").capitalize()


def tier(key: Tier) -> str:
    return tr(_TIERS[key])


def rubric(key: str) -> str:
    names = {"evidence": tr_in("the name of a rubric", "evidence"), "classic": tr_in("the name of a rubric", "classic")}
    return names.get(key, key)


def overall(result: Evaluation) -> str:
    return tr("Unscored") if result.grade is None else f"{result.grade} {result.overall_score}/100"


def method(result: Evaluation) -> str:
    """Returns one line that says how a result was made."""
    if result.tier is Tier.HOST:
        return tr("Stored by Code Agent's own evaluator")
    if result.tier is Tier.RULES or result.judging is None:
        rules = tr("Rules · {rubric} rubric", rubric=rubric(result.rubric or ""))
        return f"{rules} · {tr('the judge failed')}" if result.judging else rules
    thorough = [tr("thorough")] if result.judging.depth == "thorough" else []
    return " · ".join(
        [tier(result.tier), *thorough, formatting.listed(result.judging.models), result.judging.cost_text]
    )


def fallbacks(result: Evaluation) -> list[str]:
    """Returns lines that say who answered instead of the higher tiers, and why."""
    if not result.fallbacks:
        return []
    intro = tr("The rules graded this.") if result.tier is Tier.RULES else tr("A single judge graded this.")
    if result.tier is Tier.RULES and len({fallback.reason for fallback in result.fallbacks}) == 1:
        return [formatting.join_sentences(intro, result.fallbacks[0].reason)]
    return [intro, *(formatting.labelled(tier(fallback.tier), fallback.reason) for fallback in result.fallbacks)]


def judging_notes(result: Evaluation) -> list[str]:
    """Returns notes on anything that did not go as planned while the judges worked."""
    if result.judging is None:
        return []
    return [*result.judging.notes, *filter(None, [dropped_citations(result.judging.dropped_citations)])]


def consensus(value: Consensus) -> str:
    parts = [
        tr(_AGREEMENTS[value.status]),
        tr("{passed} of {answered} passed", passed=value.passed, answered=value.answered),
        trn("spread {n} point", "spread {n} points", value.spread),
    ]
    return " · ".join([*parts, tr("incomplete")] if value.incomplete else parts)


def verdict(review: Review) -> str:
    if review.error is not None:
        return tr("No answer")
    return tr("Pass") if review.passed else tr("Fail")


def remark(value: Remark) -> str:
    """Returns a remark with its step numbers and its quote, for places that have no links."""
    cited = trn("step {list}", "steps {list}", len(value.steps), list=formatting.listed(value.steps))
    text = formatting.with_parenthetical(value.text, cited) if value.steps else value.text
    return f"{text} `{value.quote}`" if value.quote else formatting.join_sentences(text, dropped_quote(value))


def dropped_quote(value: Remark) -> str:
    return tr("It quoted a line that it was not shown, so the quote was dropped.") if value.quote_dropped else ""


def wait(cause: str, seconds: float, retry: int) -> str:
    if seconds <= 0:
        return tr("{cause}. Retry {n} is under way.", cause=cause, n=retry)
    return tr("{cause}. Retry {n} in {seconds} s.", cause=cause, n=retry, seconds=math.ceil(seconds))


def dropped_citations(n: int) -> str:
    if not n:
        return ""
    return trn(
        "{n} citation was dropped: it named a step that was not shown.",
        "{n} citations were dropped: they named steps that were not shown.",
        n,
    )


def sub_metric_value(part: SubMetric) -> str:
    if part.value is None:
        return tr("unknown")
    if part.unit == "USD":
        return formatting.dollars(part.value)
    separator = "" if part.unit in ("", "%") else " "
    unit = tr(part.unit) if part.unit in _UNITS else part.unit
    return f"{formatting.number(part.value)}{separator}{unit}"


def explained_cost(
    amount: Cost, estimates: Sequence[PriceEstimate], unpriced_models: Sequence[str], lacks_tokens: bool
) -> str:
    """Returns a session's cost with the reason for any mark on it."""
    notes = formatting.join_sentences(*cost_notes(estimates, unpriced_models, lacks_tokens))
    return f"{amount.text} · {notes}" if notes else amount.text


def token_buckets(tokens: Tokens | None, is_partial: bool = False) -> str:
    """Words the four counts. If the log gives only a part, those of the cache are shown only where it has any."""
    if tokens is None:
        return tr("not recorded")
    if is_partial and not (tokens.cache_read or tokens.cache_write):
        return tr("{input:,} input, {output:,} output, the rest not recorded", input=tokens.input, output=tokens.output)
    return tr(
        "{input:,} input, {output:,} output, {read:,} cache read, {write:,} cache write",
        input=tokens.input,
        output=tokens.output,
        read=tokens.cache_read,
        write=tokens.cache_write,
    )


def event_count(event_type: str, n: int) -> str:
    return {
        "message": trn("{n} message with text", "{n} messages with text", n),
        "thinking": trn("{n} thought", "{n} thoughts", n),
        "tool_start": trn("{n} tool start", "{n} tool starts", n),
        "tool_result": trn("{n} tool result", "{n} tool results", n),
        "error": trn("{n} error", "{n} errors", n),
    }[event_type]


def code_check_totals(checks: list[CodeCheck]) -> str:
    if not checks:
        return tr("No whole files or code blocks to check")
    counts = Counter(check.status for check in checks)
    parts = {
        CodeStatus.ERROR: trn("{n} syntax error", "{n} syntax errors", counts[CodeStatus.ERROR]),
        CodeStatus.OK: tr("{n} valid", n=counts[CodeStatus.OK]),
        CodeStatus.NOT_CHECKED: tr("{n} not checked", n=counts[CodeStatus.NOT_CHECKED]),
    }
    return " · ".join(text for status, text in parts.items() if counts[status])


def code_check_subject(check: CodeCheck) -> str:
    subject = check.path or tr("Code block in step {step}", step=check.step)
    return formatting.with_parenthetical(subject, check.language) if check.language else subject


def code_check_outcome(check: CodeCheck) -> str:
    if check.status is CodeStatus.ERROR:
        return tr("line {line}: {message}", line=check.line, message=check.message)
    if check.status is CodeStatus.NOT_CHECKED:
        return tr("not checked: {reason}", reason=check.message)
    return tr("valid")


def space_of_copies(copies: int, size: int) -> str:
    megabytes = f"{max(size / 1e6, 0.1) if size else 0:,.1f}"
    return trn("{n} copy takes {size} MB.", "{n} copies take {size} MB.", copies, size=megabytes)


def not_yet_erased() -> str:
    return tr(
        "Its text is not yet erased from the disk, because another program has the library open. "
        "The first scan after that program closes it will finish the job."
    )
