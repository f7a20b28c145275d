"""A run as JSON, CSV, or a file of answers. The keys and columns are a public contract."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Raw

from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.core.text.cleaning import escape_json_controls
from codeagent_eval.export.reports import to_json
from codeagent_eval.export.spreadsheet import Value, to_csv
from codeagent_eval.lab.comparison import RunComparison, Side, TaskChange
from codeagent_eval.lab.kind import Json
from codeagent_eval.lab.kinds import kind_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import RunProgress, TrialStatus, WholeTrial
from codeagent_eval.lab.statistics import TaskRepeats, tally
from codeagent_eval.lab.trial_json import trial_json

FORMATS = ("csv", "json", "jsonl")
_COLUMNS = "number taskId model repeat status score reason durationMs costUsd cutOff sessionId"


def of_standing(standing: RunProgress) -> Json:
    run = standing.run
    return {
        "id": run.id,
        "kind": run.kind,
        "name": run.name,
        "createdAt": run.created_at,
        "state": standing.state,
        "pauseReason": run.note or None,
        "modelNames": [each.name for each in run.contestants],
        "sandbox": run.sandbox,
        "capUsd": run.cap_usd,
        "total": standing.total,
        "done": standing.done,
        "passed": standing.counts[TrialStatus.PASSED],
    }


def of_summary(results: Results) -> Json:
    run, kind = results.run, kind_of(results.run)

    def figures(contestant: int | None) -> Json:
        shared: Json = msgspec.to_builtins(tally(results, contestant))
        return shared | kind.summary(results, contestant)

    models = [{"name": each.name} | figures(n) for n, each in enumerate(run.contestants)]
    spending = {
        "costUsd": results.spending.cost_usd,
        "unconfirmedCostUsd": results.spending.unconfirmed_usd,
        "costIsEstimate": results.spending.is_estimate,
    }
    return of_standing(results.standing) | figures(None) | spending | {"models": models}


def of_results(results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> Json:
    return of_summary(results) | {"trials": of_trials(results, wholes, tasks)}


def of_trials(results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> list[Json]:
    kind = kind_of(results.run)
    return [trial_json(results, each.trial) | kind.report(each, tasks[each.trial.task]) for each in wholes]


def of_comparison(comparison: RunComparison) -> Json:
    def side(each: Side) -> Json:
        return {"runId": each.results.run.id, "model": each.name, "passAt1": tally(*each).pass_at1}

    def cell(each: TaskRepeats) -> Json:
        return {"passed": each.passed, "decided": each.decided, "score": each.score}

    problems = [
        {"taskId": each.task_id, "change": each.change, "before": cell(each.before), "after": cell(each.after)}
        for each in comparison.pairings
    ]
    return {
        "before": side(comparison.before),
        "after": side(comparison.after),
        "improved": comparison.count(TaskChange.IMPROVED),
        "regressed": comparison.count(TaskChange.REGRESSED),
        "unchanged": comparison.count(TaskChange.UNCHANGED),
        "notCompared": comparison.count(TaskChange.NOT_COMPARED),
        "pValue": comparison.p_value,
        "problems": problems,
    }


def render(results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw], file_format: str) -> str:
    kind = kind_of(results.run)
    if file_format == "json":
        text = to_json(of_results(results, wholes, tasks))
    elif file_format == "csv":
        columns = [*_COLUMNS.split(), *kind.columns, "costIsEstimate"]
        text = to_csv(columns, ([_cell(each[name]) for name in columns] for each in of_trials(results, wholes, tasks)))
    else:
        lines = filter(None, map(kind.line, of_trials(results, wholes, tasks)))
        text = escape_json_controls("".join(f"{msgspec.json.encode(each).decode()}\n" for each in lines))
    return without_own_keys(text)


def _cell(value: Value | list[str]) -> Value:
    return " ".join(value) if isinstance(value, list) else value
