"""The tests of one run or of all, each with its setting and what came of it."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, Status, Trial
from codeagent_eval.lab.workflow.terms import Setting
from codeagent_eval.lab.workflow.work import Facts, World

_SETTING, _FACTS = msgspec.json.Decoder(Setting), msgspec.json.Decoder(Facts | None)


class Entry(Struct, frozen=True, gc=False):
    run_id: str
    world: World
    model: str
    setting: Setting
    trial: Trial
    facts: Facts | None
    """`None` until it has an outcome."""


class _Header(Struct):
    world: World


def world_of(run: Run) -> World:
    return msgspec.json.decode(run.setup, type=_Header).world


def facts_of(trial: Trial) -> Facts | None:
    facts: Facts | None = _FACTS.decode(trial.outcome.facts)
    return facts


def entries_of(results: Results) -> list[Entry]:
    run, world = results.run, world_of(results.run)
    settings = [_SETTING.decode(each.facts) for each in results.headings]
    return [
        Entry(run.id, world, run.contestants[each.contestant].name, settings[each.task], each, facts_of(each))
        for each in results.trials
    ]


def accumulated(runs: Iterable[Results]) -> list[Entry]:
    """From runs given oldest first. A test that was played again is no new evidence: its latest outcome counts."""
    latest: dict[tuple[str, str, Setting], Entry] = {}
    for entry in (it for each in runs for it in entries_of(each) if it.trial.status is not Status.PENDING):
        key = entry.world.id, entry.model, entry.setting
        if entry.facts or key not in latest or not latest[key].facts:
            latest.pop(key, None)  # so that the latest comes last
            latest[key] = entry
    return list(latest.values())
