"""Defines the `doctor` command."""

from collections.abc import Sequence
from itertools import groupby

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.tables import INDENT, listing, sections, table
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.i18n import mark, tr, tr_in, trn
from codeagent_eval.llm.keys import KeyPlace
from codeagent_eval.service.diagnosis import Diagnosis, SourceStatus, diagnose
from codeagent_eval.sources import wsl
from codeagent_eval.sources.registry import agent_name

_KEY_PLACES = {
    KeyPlace.KEYRING: mark("keyring"),
    KeyPlace.MEMORY: mark("memory"),
    KeyPlace.ENVIRONMENT: mark("environment"),
    KeyPlace.NOWHERE: mark("none"),
}


@click.command()
@with_context
def doctor(context: CommandContext) -> None:
    """Report the sources found, the keyring, the tray, the sandbox and the judge. Calls no model."""
    with progress.spinner():
        diagnosis = diagnose(context.sessions, context.scan())
    context.emit(diagnosis, lambda: _view(diagnosis))


def _name(source: SourceStatus) -> str:
    if source.agent:
        return agent_name(source.agent)
    return "WSL" if source.path.startswith(wsl.SHARE) else tr("Added")


def _source_rows(sources: Sequence[SourceStatus]) -> list[list[str]]:
    """Returns a row for each place that exists or was added, and one for each agent that has none."""
    rows = []
    for agent, group in groupby(sources, lambda source: source.agent):
        places = list(group)
        shown = [place for place in places if place.found or not agent]
        for place in shown or places[:1]:
            path = abbreviate(place.path)
            if not shown and len(places) > 1:
                path = trn("{path}, and {n} other place", "{path}, and {n} other places", len(places) - 1, path=path)
            found = trn("{n} session", "{n} sessions", place.sessions) if place.found else tr("not found")
            rows.append([_name(place), found, path])
    return rows


def _view(diagnosis: Diagnosis) -> str:
    sources = _source_rows(diagnosis.sources)
    judge = tr("not set up, so the rules answer")
    if diagnosis.judge.configured:
        where = " ".join(filter(None, [diagnosis.judge.model, diagnosis.judge.api_base]))
        judge = tr("{model}, key: {place}", model=where, place=tr(_KEY_PLACES[diagnosis.judge.key or KeyPlace.NOWHERE]))
    parts = [
        [tr("Version"), diagnosis.version],
        [tr("Library"), abbreviate(diagnosis.library)],
        [tr("Settings"), abbreviate(diagnosis.settings)],
        [tr("Log"), abbreviate(diagnosis.log)],
        [tr("Keyring"), diagnosis.keyring.detail],
        [tr("Tray"), diagnosis.tray.detail],
        [tr("Sandbox"), diagnosis.sandbox.detail],
        [tr("Judge"), judge],
    ]
    problems = diagnosis.problems and listing(tr_in("things that went wrong", "Problems"), diagnosis.problems)
    return sections(table(parts), f"{tr('Sources')}\n{table(sources, indent=INDENT)}", problems)
