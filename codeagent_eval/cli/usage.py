"""Defines the `usage` command."""

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import choice, option
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, dollars, listed, number
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.monitor.totals import Totals
from codeagent_eval.monitor.usage import GROUPINGS, UsageReport

_HEADINGS = {"day": mark("DAY"), "model": mark("MODEL"), "project": mark("PROJECT"), "agent": mark("AGENT")}


@click.command()
@option("--by", type=choice(*GROUPINGS), default="day", help="What each row sums. Days are in your time zone.")
@with_context
def usage(context: CommandContext, by: str) -> None:
    """Sum tokens and cost, each request once.

    It covers the sessions of `sessions --all`, at API list prices.
    """
    context.refresh(only_usage=True)
    report = context.index.usage(by)
    context.emit(report, lambda: _view(report))


def _view(report: UsageReport) -> str:
    def line(name: str, totals: Totals) -> list[str]:
        tokens = totals.tokens
        counts = (totals.sessions, tokens.input, tokens.output, tokens.cache_read, tokens.cache_write)
        shown = [UNKNOWN if totals.sessions_lacking_tokens and not count else number(count) for count in counts]
        return [name, *shown, totals.cost_text]

    header = [
        tr(_HEADINGS[report.by]),
        tr("SESSIONS"),
        tr("INPUT"),
        tr("OUTPUT"),
        tr("CACHE READ"),
        tr("CACHE WRITE"),
        tr("COST"),
    ]
    rows = [header, *(line(row.key or tr("unknown"), row) for row in report.rows), line(tr("Total"), report.totals)]
    unpriced = report.totals.unpriced_tokens and tr(
        "Not in the cost: {n:,} tokens of {models}. Add their prices in Settings.",
        n=report.totals.unpriced_tokens,
        models=one_line(listed(report.totals.unpriced_models)),
    )
    estimated = report.totals.cost_is_estimate and tr(
        "Estimated (~): {cost} for {models}, with no listed price. `prices --update` fetches newer prices.",
        cost=dollars(report.totals.estimated_cost_usd),
        models=one_line(listed(report.totals.estimated_models)),
    )
    return sections(
        table(rows, "<>>>>>>"), tr("Costs are API list prices."), estimated, unpriced, report.totals.lacking_note
    )
