"""Defines the command that lists the mistakes that recur in each repository."""

import click

from codeagent_eval.cli import lesson_views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.filters import FilterFlags, with_filters
from codeagent_eval.service.lessons import lessons_of, sessions_behind_effects, update_sightings


@click.command()
@with_filters("--model")
@with_context
def lessons(context: CommandContext, filters: FilterFlags) -> None:
    """List the mistakes that recur in each repository, the most costly first. Calls no model.

    Each has a line for the agent's instructions file. The filters choose the sessions to learn from.
    Applied lessons are listed whatever the period, with their effect. Act on one with `lesson`.
    """
    filters.refresh(context)
    listing = context.sessions.listing(filters.include_all)
    summaries = filters.apply(context, listing.sessions)
    every = sessions_behind_effects(context.sessions, listing)
    update_sightings(context.sessions, context.cancel, only=list({summary.id for summary in [*summaries, *every]}))
    found = lessons_of(context.sessions, summaries, context.cancel, project=filters.query.project, listing=listing)
    context.emit(found, lambda: lesson_views.lessons(found, len(summaries)))
