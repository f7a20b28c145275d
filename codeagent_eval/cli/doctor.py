"""The `doctor` command."""

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.tables import INDENT, listing, sections, table
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.i18n import mark, tr, tr_in, trn
from codeagent_eval.llm.keys import KeyPlace
from codeagent_eval.service.diagnosis import Diagnosis, diagnose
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
    found = diagnose(context.sessions, context.scan())
    context.emit(found, lambda: _view(found))


def _view(found: Diagnosis) -> str:
    sources = [
        [
            agent_name(each.agent) if each.agent else tr("Added"),
            trn("{n} session", "{n} sessions", each.sessions) if each.found else tr("not found"),
            abbreviate(each.path),
        ]
        for each in found.sources
    ]
    judge = tr("not set up, so the rules answer")
    if found.judge.configured:
        where = " ".join(filter(None, [found.judge.model, found.judge.api_base]))
        judge = tr("{model}, key: {place}", model=where, place=tr(_KEY_PLACES[found.judge.key or KeyPlace.NOWHERE]))
    parts = [
        [tr("Version"), found.version],
        [tr("Library"), abbreviate(found.library)],
        [tr("Settings"), abbreviate(found.settings)],
        [tr("Log"), abbreviate(found.log)],
        [tr("Keyring"), found.keyring.detail],
        [tr("Tray"), found.tray.detail],
        [tr("Sandbox"), found.sandbox.detail],
        [tr("Judge"), judge],
    ]
    problems = found.problems and listing(tr_in("things that went wrong", "Problems"), found.problems)
    return sections(table(parts), f"{tr('Sources')}\n{table(sources, indent=INDENT)}", problems)
