"""Defines the `overview` command."""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

import click
from msgspec import structs

from codeagent_eval.cli import lesson_views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.filters import DAY
from codeagent_eval.cli.options import not_together, output_option
from codeagent_eval.cli.tables import INDENT, block, sections, table
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.overview import CostlyRequest, Overview, Performer
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.core.wording import overview_words
from codeagent_eval.export.reports import to_json
from codeagent_eval.monitor.overview import OverviewFilter
from codeagent_eval.monitor.periods import DEFAULT_PERIOD, NAMED_PERIODS, Period, named_period
from codeagent_eval.service import overview as service

_PROMPT_LENGTH = 110


@click.command()
@click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first day. Left out, it is 30 days up to --until.")
@click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="The last day. Left out, it is today.")
@click.option("--all-time", is_flag=True, help="Cover every session, with no period before to compare with.")
@click.option("--project", metavar="PROJECT", help="Only those in this repository or folder: its path, or its name.")
@output_option("Write one self-contained HTML page, or JSON if the name ends in .json.")
@with_context
def overview(
    context: CommandContext,
    since: datetime | None,
    until: datetime | None,
    all_time: bool,
    project: str | None,
    output: Path | None,
) -> None:
    """Review a period: spend, what worked first time, rework, what shipped, lessons and models. Calls no model.

    With no dates, it takes the last 30, 90 or 365 days or all time: the first with 20 sessions, or with all there are.
    """
    if all_time and (since or until):
        raise not_together("--all-time", "--since" if since else "--until")
    chosen = OverviewFilter(period=_period(since and since.date(), until and until.date()), project=project)
    sessions = context.sessions
    context.finish_grades(context.refresh(), at_once=True)
    if project is not None and not service.has_sessions(sessions, chosen):
        raise InputError(tr("No session is in the project “{name}”. `usage --by project` lists them.", name=project))
    if not (all_time or chosen.period):
        chosen = structs.replace(chosen, period=named_period(service.period_with_data(sessions, chosen)))
    found = service.shareable_overview(sessions, chosen, context.cancel)
    if output is None:
        context.emit(found, lambda: _view(found))
        return
    if context.format_for(output, ("html", "json")) == "json":
        write_file(output, to_json(found))
    else:
        service.write_page(found, output)
    context.wrote(output)


def _period(first: date | None, last: date | None) -> Period | None:
    if first is None:
        return Period.ending(last, NAMED_PERIODS[DEFAULT_PERIOD](date.today()).days) if last else None
    if first > (last or date.today()):
        raise click.UsageError(tr("--since is after --until, which is today if left out."))
    return Period(first, last or date.today())


def _view(found: Overview) -> str:
    heading = f"{overview_words.subject(found)} · {overview_words.extent(found.period)}"
    open_rows = [
        [overview_words.state(session), overview_words.whereabouts(session), session.title]
        for session in (*found.waiting, *found.running)
    ]
    open_sessions = block(overview_words.open_sessions(found), table(open_rows))
    if found.period.is_empty:
        return sections(heading, open_sessions)
    figures = [[words.title, words.value, words.note, words.comparison] for words in overview_words.figures(found)]
    tables = [_performers(tr("Model"), found.models), _performers(tr("Agent"), found.agents)] if found.models else []
    return sections(
        f"{overview_words.headline(found)}\n{heading}",
        table(figures, "<><<"),
        overview_words.comparison_note(found),
        open_sessions,
        block(tr("What to change"), lesson_views.lessons(found.lessons, found.period.sessions)),
        block(tr("Cost most to put right"), sections(*map(_costly_request, found.costliest))),
        block(tr("Which model is worth it"), sections(*tables, tables and overview_words.ranking_note(found.models))),
    )


def _costly_request(request: CostlyRequest) -> str:
    details = (
        overview_words.complaint(request),
        f"{overview_words.fix_summary(request)} · {overview_words.origin(request)}",
        overview_words.place(request),
    )
    heading = f"{request.cost.text}  {one_line(overview_words.prompt(request), _PROMPT_LENGTH)}"
    return "\n".join([heading, *(INDENT + one_line(line) for line in details if line)])


def _performers(heading: str, rows: Sequence[Performer]) -> str:
    columns = overview_words.performer_columns()
    header = [title.upper() for title in (heading, *(column.title for column in columns))]
    cells = [[row.name, *(column.text(row) for column in columns)] for row in rows]
    return f"{table([header, *cells], '<' + '>' * len(columns))}\n{overview_words.ranking(rows)}"
