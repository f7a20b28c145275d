"""Writes a run as JSON, CSV or a file of answers. The keys and columns are a public contract."""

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


def of_progress(progress: RunProgress) -> Json:
    run = progress.run
    return {
        "id": run.id,
        "kind": run.kind,
        "name": run.name,
        "createdAt": run.created_at,
        "state": progress.state,
        "pauseReason": run.note or None,
        "modelNames": [contestant.name for contestant in run.contestants],
        "sandbox": run.sandbox,
        "capUsd": run.cap_usd,
        "total": progress.total,
        "done": progress.done,
        "passed": progress.counts[TrialStatus.PASSED],
    }


def of_summary(results: Results) -> Json:
    run = results.run
    kind = kind_of(results.run)

    def figures(contestant: int | None) -> Json:
        shared: Json = msgspec.to_builtins(tally(results, contestant))
        return shared | kind.summary(results, contestant)

    models = [{"name": contestant.name} | figures(n) for n, contestant in enumerate(run.contestants)]
    spending = {
        "costUsd": results.spending.cost_usd,
        "unconfirmedCostUsd": results.spending.unconfirmed_usd,
        "costIsEstimate": results.spending.is_estimate,
    }
    return of_progress(results.progress) | figures(None) | spending | {"models": models}


def of_results(results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> Json:
    return of_summary(results) | {"trials": of_trials(results, wholes, tasks)}


def of_trials(results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> list[Json]:
    kind = kind_of(results.run)
    return [trial_json(results, whole.trial) | kind.report(whole, tasks[whole.trial.task]) for whole in wholes]


def of_comparison(comparison: RunComparison) -> Json:
    def side(compared: Side) -> Json:
        return {"runId": compared.results.run.id, "model": compared.name, "passAt1": tally(*compared).pass_at1}

    def cell(repeats: TaskRepeats) -> Json:
        return {"passed": repeats.passed, "decided": repeats.decided, "score": repeats.score}

    problems = [
        {
            "taskId": pairing.task_id,
            "change": pairing.change,
            "before": cell(pairing.before),
            "after": cell(pairing.after),
        }
        for pairing in comparison.pairings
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
        text = to_csv(columns, ([_cell(task[name]) for name in columns] for task in of_trials(results, wholes, tasks)))
    else:
        lines = filter(None, map(kind.line, of_trials(results, wholes, tasks)))
        text = escape_json_controls("".join(f"{msgspec.json.encode(line).decode()}\n" for line in lines))
    return without_own_keys(text)


def _cell(value: Value | list[str]) -> Value:
    return " ".join(value) if isinstance(value, list) else value
