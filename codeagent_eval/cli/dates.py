"""Defines the commands that mark a date, and compare the figures before and since."""

from datetime import datetime

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.tables import INDENT, sections, table
from codeagent_eval.core.model.marked_dates import DateComparison, MarkedDate
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import date_words
from codeagent_eval.monitor.overview import OverviewFilter
from codeagent_eval.service import marked_dates


@click.group()
def dates() -> None:
    """Mark a date, such as that of a change of model, and compare the sessions before and since."""


@dates.command("list")
@click.option("--project", metavar="PROJECT", help="Only this project's dates and sessions: its path, or its name.")
@with_context
def list_dates(context: CommandContext, project: str | None) -> None:
    """Show the first-try rate, rework share and cost per request before and since each marked date."""
    found = marked_dates.comparisons(context.sessions, _summaries(context), OverviewFilter(project=project))
    context.emit(found, lambda: _comparisons(found))


@dates.command()
@click.argument("day", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD")
@click.argument("note")
@click.option("--project", metavar="PROJECT", help="The project that it concerns. Left out, it concerns all.")
@with_context
def add(context: CommandContext, day: datetime, note: str, project: str | None) -> None:
    """Mark a date. NOTE says what changed on it."""
    summaries = _summaries(context)
    path = None if project is None else marked_dates.find_project(summaries, project)
    marked = marked_dates.mark_date(context.sessions, day.date(), note, path)
    every = marked_dates.comparisons(context.sessions, summaries, OverviewFilter())
    found = next(each for each in every if each.date.id == marked.id)
    context.emit(found, lambda: _comparisons([found]))


@dates.command()
@click.argument("number", type=int)
@with_context
def remove(context: CommandContext, number: int) -> None:
    """Remove a marked date. NUMBER is the one that `dates list` shows."""
    marked = marked_dates.remove_date(context.sessions, number)
    context.emit(marked, lambda: tr("Removed the mark “{note}”.", note=one_line(marked.note)))


def _summaries(context: CommandContext) -> list[Summary]:
    context.finish_grades(context.refresh(), at_once=True)
    return context.sessions.listing().sessions


def _comparisons(found: list[DateComparison]) -> str:
    if not found:
        return tr("No date is marked. Mark one with `codeagent-eval dates add`.")
    return sections(*map(_comparison, found), date_words.caution())


def _comparison(comparison: DateComparison) -> str:
    rows = [["", *date_words.side_titles(comparison), ""]]
    rows += [
        [each.name, each.before, each.since, date_words.verdict(each.verdict)]
        for each in date_words.figures(comparison)
    ]
    return f"{_title(comparison.date)}\n{table(rows, indent=INDENT)}"


def _title(marked: MarkedDate) -> str:
    return f"{marked.id}  {date_words.day_and_project(marked)}  {one_line(marked.note)}"
