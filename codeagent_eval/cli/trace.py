"""Defines the `trace` command."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from codeagent_eval.analysis import kinds
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import session_argument
from codeagent_eval.cli.tables import padded, sections, table, width_of
from codeagent_eval.core.model.costs import cost_legend
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.export.otlp import address
from codeagent_eval.service.span_json import span_json
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus

if TYPE_CHECKING:
    from codeagent_eval.core.redaction.scrubbing import Scrubber
    from codeagent_eval.library.views.tracing import Trace

_LONGEST_NAME = 40
_LONGEST_DETAIL = 56
_STATUSES = {
    SpanStatus.ERROR: mark("failed"),
    SpanStatus.REFUSED: mark("refused"),
    SpanStatus.BLOCKED: mark("blocked"),
    SpanStatus.UNKNOWN: mark("no result"),
}


@click.command()
@session_argument
@click.option("--otlp", "url", metavar="URL", help="Send the spans to this OpenTelemetry collector, by OTLP/HTTP.")
@click.option("--content", is_flag=True, help="With --otlp, also send prompts, commands and results, redacted.")
@with_context
def trace(context: CommandContext, session: str | None, url: str | None, content: bool) -> None:
    """Show a session as a tree of spans, or send it to a collector.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    A collector's credentials go in OTEL_EXPORTER_OTLP_HEADERS, as name=value pairs between commas.
    """
    if content and url is None:
        raise click.UsageError(tr("--content needs --otlp."))
    if url is not None:  # The address and headers are checked before the scan, which can be long.
        url = address.traces_url(url)
        address.headers()
    session_id = context.find(session).id
    session_trace = context.sessions.read_trace(session_id, context.cancel)
    value: dict[str, object] = {"spans": [span_json(span) for span in session_trace.spans] if context.as_json else []}
    if url is None:
        context.warn(session_trace.warnings)
        context.emit(value, lambda: _view(session_trace))
        return
    from codeagent_eval.service import sending

    try:
        sent = sending.send(context.sessions, session_id, url, content, _show_progress, context.cancel, session_trace)
    finally:
        _show_progress(0, 0)
    context.warn(sent.warnings)
    context.emit(value | {"otlp": sent}, lambda: f"{sent.words()}\n{tr('Trace id: {id}', id=sent.trace_id)}")


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        line = tr("Sending spans: {done:,} of {total:,}", done=done, total=total) if total else ""
        click.echo(f"\r{padded(line, 60)}\r", err=True, nl=False)


def _view(session_trace: "Trace") -> str:
    from codeagent_eval.core.redaction.scrubbing import Scrubber  # `--help` does not need it.

    spans = session_trace.spans
    scrubber = Scrubber(session_trace.session)
    heading = [tr("STEP"), tr("TIME"), tr("TOKENS"), tr("COST")]
    header, *figures = table([heading, *(_figures(span, spans[0]) for span in spans)], ">>>>").split("\n")
    labels = (branch + _label(span, scrubber) for branch, span in zip(_branches(spans), spans, strict=True))
    rows = (f"{padded(left, width_of(header))}  {right}" for left, right in zip(figures, labels, strict=True))
    tree = "\n".join([f"{header}  {tr('SPAN')}", *rows])
    outcome = kinds.status_title(session_trace.rules.outcome.status) if session_trace.rules.outcome else ""
    totals = " · ".join(
        filter(None, [trn("{n} span", "{n} spans", len(spans)), result_words.overall(session_trace.rules), outcome])
    )
    has_estimates = any(span.is_estimate for span in spans)
    notes = [
        totals,
        tr("The log has no timestamps, so the spans are in the order of its steps.") if spans[0].start is None else "",
        tr("A time with ~ is estimated from what was logged around it.") if has_estimates else "",
        *cost_legend(span.cost for span in spans),
    ]
    return sections(tree, "\n".join(filter(None, notes)))


def _figures(span: Span, root: Span) -> list[str]:
    time = "" if span.latency_ms is None else "~" * span.is_estimate + formatting.duration(span.latency_ms)
    spent = [formatting.compact(span.usage.tokens.total), span.cost.text] if span.usage else ["", ""]
    return [str(span.step) if span.step and span.session_id == root.session_id else "", time, *spent]


def _label(span: Span, scrubber: "Scrubber") -> str:
    detail = one_line(scrubber.text(span.call.target if span.call else span.text or span.error), _LONGEST_DETAIL)
    marks = [tr("rewound")] if span.kind is SpanKind.REWOUND else []
    if span.status in _STATUSES and (span.call or span.status is SpanStatus.ERROR):
        marks.append(tr(_STATUSES[span.status]) + (f": {span.error_class.caption}" if span.error_class else ""))
    marks += dict.fromkeys(kinds.title(finding.kind) for finding in span.findings)
    return "  ".join(filter(None, [one_line(span.name, _LONGEST_NAME), detail, *(f"[{tag}]" for tag in marks)]))


def _branches(spans: Sequence[Span]) -> list[str]:
    last_child = {span.parent_id: span.id for span in spans}
    child_indents = {spans[0].id: ""}
    branches = [""]
    for span in spans[1:]:
        indent = child_indents[span.parent_id or ""]
        is_last = last_child[span.parent_id] == span.id
        branches.append(indent + ("└─ " if is_last else "├─ "))
        child_indents[span.id] = indent + ("   " if is_last else "│  ")
    return branches
