"""The tests of one run or of all, each with its setting and what came of it."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, Trial, TrialStatus
from codeagent_eval.lab.workflow.detail import ToolSetInfo, WorkflowFacts
from codeagent_eval.lab.workflow.terms import WorkflowSetting

_SETTING, _FACTS = msgspec.json.Decoder(WorkflowSetting), msgspec.json.Decoder(WorkflowFacts | None)


class WorkflowRecord(Struct, frozen=True, gc=False):
    run_id: str
    world: ToolSetInfo
    model: str
    setting: WorkflowSetting
    trial: Trial
    facts: WorkflowFacts | None
    """`None` until it has an outcome."""


class _Header(Struct):
    world: ToolSetInfo


def world_of(run: Run) -> ToolSetInfo:
    return msgspec.json.decode(run.setup, type=_Header).world


def facts_of(trial: Trial) -> WorkflowFacts | None:
    facts: WorkflowFacts | None = _FACTS.decode(trial.outcome.facts)
    return facts


def entries_of(results: Results) -> list[WorkflowRecord]:
    run, world = results.run, world_of(results.run)
    settings = [_SETTING.decode(each.facts) for each in results.headings]
    return [
        WorkflowRecord(run.id, world, run.contestants[each.contestant].name, settings[each.task], each, facts_of(each))
        for each in results.trials
    ]


def accumulated(runs: Iterable[Results]) -> list[WorkflowRecord]:
    """From runs given oldest first. A test that was played again is no new evidence: its latest outcome counts."""
    latest: dict[tuple[str, str, WorkflowSetting], WorkflowRecord] = {}
    for entry in (it for each in runs for it in entries_of(each) if it.trial.status is not TrialStatus.PENDING):
        key = entry.world.id, entry.model, entry.setting
        if entry.facts or key not in latest or not latest[key].facts:
            latest.pop(key, None)  # so that the latest comes last
            latest[key] = entry
    return list(latest.values())
