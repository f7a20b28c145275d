"""Defines the flags that narrow the list of sessions."""

from dataclasses import dataclass
from datetime import date

import click

from codeagent_eval.cli.context import CommandContext
from codeagent_eval.cli.options import Decorator, choice, option, option_group
from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.core.text.grades import GRADE_FLOORS
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.library.query import ORDERS, Query
from codeagent_eval.service import change_search, changes, search
from codeagent_eval.sources.registry import READERS

DAY = click.DateTime(["%Y-%m-%d"])


@dataclass(frozen=True)
class FilterFlags:
    query: Query
    text: str
    include_all: bool
    file: str | None = None
    commit: str | None = None

    @property
    def is_narrowing(self) -> bool:
        return bool(self.text or self.file) or self.commit is not None or self.query != Query(order=self.query.order)

    def refresh(self, context: CommandContext) -> Refresh:
        """Indexes the sources, and finishes the work on the sessions that these filters depend on."""
        scanned = context.refresh(for_search=bool(self.text))
        needs_changes = bool(self.file or self.commit or self.query.fate or change_search.is_path_or_hash(self.text))
        if needs_changes:
            changes.update_fates(context.sessions, context.cancel)
        at_once = needs_changes or self.query.depends_on_grades
        context.finish_grades(scanned, at_once, for_search=bool(self.text))
        return scanned

    def apply(self, context: CommandContext, summaries: list[Summary]) -> list[Summary]:
        if self.file:
            changed_it = changes.sessions_with_file(context.sessions, self.file, context.cancel)
            summaries = [summary for summary in summaries if summary.id in changed_it]
        if self.commit is not None:
            are_in_it = changes.sessions_with_commit(context.sessions, self.commit, context.cancel)
            summaries = [summary for summary in summaries if summary.id in are_in_it]
        if not self.text:
            return self.query.apply(summaries)
        search.update_index(context.sessions, context.cancel)
        return self.query.apply(summaries, search.find(context.sessions, self.text, context.cancel).all)


def with_filters(model_flag: str) -> Decorator:
    """Adds the flags, and passes them as `filters`."""
    flags = [
        click.option(
            "--all", "include_all", is_flag=True, help="Add archived sessions, and sub-agents with their own id."
        ),
        click.option(
            "--search",
            "text",
            metavar="TEXT",
            help="Only those whose prompts, replies, commands, paths or output hold all these words (quotes make a "
            "phrase), or that are behind this file or commit.",
        ),
        click.option("--file", metavar="PATH", help="Only those that changed this file, or a file in this folder."),
        click.option("--commit", metavar="HASH", help="Only those whose work is in this commit."),
        click.option("--agent", type=choice(*READERS), help="Only this agent's sessions."),
        click.option(
            "--project", metavar="PROJECT", help="Only those in this repository or folder: its path, or its name."
        ),
        click.option(
            model_flag, "agents_model", metavar="MODEL", help="Only those in which the agent used this model."
        ),
        click.option("--grade", type=choice(*GRADE_FLOORS), help="Only those that the rules give this grade."),
        click.option("--outcome", type=choice(*Status), help="Only those that ended in this way."),
        click.option("--fate", type=choice(*Fate), help="Only those whose work met this fate in its repository."),
        click.option("--needs-attention", is_flag=True, help="Only those that went wrong and have not been reviewed."),
        click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="Only those active on or after this day."),
        click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="Only those active on or before this day."),
        option("--sort", "order", type=choice(*ORDERS), default="newest", help="The order. Unknown values go last."),
    ]
    return option_group("filters", _filters, flags)


def _filters(
    include_all: bool,
    text: str | None,
    file: str | None,
    commit: str | None,
    agent: str | None,
    project: str | None,
    agents_model: str | None,
    grade: str | None,
    outcome: str | None,
    fate: str | None,
    needs_attention: bool,
    since: date | None,
    until: date | None,
    order: str,
) -> FilterFlags:
    if file is not None and not file.strip():
        raise click.UsageError(tr("{flag} needs a path.", flag="--file"))
    query = Query(
        agent=agent,
        project=project,
        model=agents_model,
        grade=grade,
        outcome=outcome,
        fate=fate,
        needs_attention=needs_attention,
        since=day_start(since) if since else None,
        until=day_start(until, 1) if until else None,
        order=order,
    )
    return FilterFlags(query, (text or "").strip(), include_all, file, commit)
