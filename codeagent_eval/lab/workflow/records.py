"""Reads the tests of one run, or of all runs, each with its setting and its outcome."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, Trial, TrialStatus
from codeagent_eval.lab.workflow.detail import ToolSetInfo, WorkflowFacts
from codeagent_eval.lab.workflow.terms import WorkflowSetting

_SETTING = msgspec.json.Decoder(WorkflowSetting)
_FACTS = msgspec.json.Decoder(WorkflowFacts | None)


class WorkflowRecord(Struct, frozen=True, gc=False):
    """Joins one trial with its setting and outcome. The statistics are computed from these records."""

    run_id: str
    tool_set: ToolSetInfo
    model: str
    setting: WorkflowSetting
    trial: Trial
    facts: WorkflowFacts | None
    """This is `None` until the test has an outcome."""


class _Header(Struct):
    world: ToolSetInfo


def tool_set_of(run: Run) -> ToolSetInfo:
    return msgspec.json.decode(run.setup, type=_Header).world


def facts_of(trial: Trial) -> WorkflowFacts | None:
    facts: WorkflowFacts | None = _FACTS.decode(trial.outcome.facts)
    return facts


def records_of(results: Results) -> list[WorkflowRecord]:
    run = results.run
    tool_set = tool_set_of(results.run)
    settings = [_SETTING.decode(heading.facts) for heading in results.headings]
    return [
        WorkflowRecord(
            run.id, tool_set, run.contestants[trial.contestant].name, settings[trial.task], trial, facts_of(trial)
        )
        for trial in results.trials
    ]


def accumulated(runs: Iterable[Results]) -> list[WorkflowRecord]:
    """Returns the records of runs that are given oldest first.

    Of a test that was repeated, the latest outcome counts.
    """
    latest: dict[tuple[str, str, WorkflowSetting], WorkflowRecord] = {}
    records = (record for results in runs for record in records_of(results))
    for record in records:
        if record.trial.status is TrialStatus.PENDING:
            continue
        key = record.tool_set.id, record.model, record.setting
        if record.facts or key not in latest or not latest[key].facts:
            latest.pop(key, None)  # so that the latest comes last
            latest[key] = record
    return list(latest.values())
