"""A run as JSON, CSV, or a file of answers. The keys and columns are a public contract."""

from collections.abc import Sequence
from typing import Any

import msgspec

from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.export.reports import to_json
from codeagent_eval.export.spreadsheet import to_csv
from codeagent_eval.lab.code.kind import CodeKind
from codeagent_eval.lab.comparison import Change, Comparison, Side
from codeagent_eval.lab.kinds import kind_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Standing, Status, Trial, WholeTrial, session_id_of
from codeagent_eval.lab.statistics import Cell, tally

FORMATS = ("csv", "json", "jsonl")
Json = dict[str, Any]
_COLUMNS = "number taskId model repeat status score reason durationMs costUsd cutOff sessionId"


def of_standing(standing: Standing) -> Json:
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
        "passed": standing.counts[Status.PASSED],
    }


def of_results(results: Results, wholes: Sequence[WholeTrial]) -> Json:
    run, kind = results.run, kind_of(results.run)
    models = [{"name": each.name} | msgspec.to_builtins(tally(results, n)) for n, each in enumerate(run.contestants)]
    spending = {"costUsd": results.spending.cost_usd, "unconfirmedCostUsd": results.spending.unconfirmed_usd}
    trials = [of_trial(results, each.trial) | kind.report(each) for each in wholes]
    summary: Json = msgspec.to_builtins(tally(results))
    return of_standing(results.standing) | summary | spending | {"models": models, "trials": trials}


def of_trial(results: Results, trial: Trial) -> Json:
    run, outcome = results.run, trial.outcome
    return {
        "number": trial.number,
        "taskId": results.headings[trial.task].id,
        "model": run.contestants[trial.contestant].name,
        "repeat": trial.repeat,
        "status": outcome.status,
        "passed": {Status.PASSED: True, Status.FAILED: False}.get(outcome.status),
        "score": outcome.score,
        "reason": outcome.brief or None,
        "error": outcome.brief if outcome.status is Status.ERROR else None,
        "awaitsReview": outcome.awaits_review,
        "durationMs": trial.duration_ms,
        "tokens": trial.tokens,
        "costUsd": trial.cost_usd,
        "cutOff": trial.was_cut_off,
        "sessionId": session_id_of(run, trial) if trial.has_session else None,
    }


def of_comparison(comparison: Comparison) -> Json:
    def side(each: Side) -> Json:
        return {"run": each.results.run.id, "model": each.name, "passAt1": tally(*each).pass_at1}

    def cell(each: Cell) -> Json:
        return {"passed": each.passed, "decided": each.decided, "score": each.score}

    problems = [
        {"taskId": each.task_id, "change": each.change, "before": cell(each.before), "after": cell(each.after)}
        for each in comparison.pairings
    ]
    return {
        "before": side(comparison.before),
        "after": side(comparison.after),
        "improved": comparison.count(Change.IMPROVED),
        "regressed": comparison.count(Change.REGRESSED),
        "unchanged": comparison.count(Change.UNCHANGED),
        "notCompared": comparison.count(Change.NOT_COMPARED),
        "pValue": comparison.p_value,
        "problems": problems,
    }


def render(results: Results, wholes: Sequence[WholeTrial], file_format: str) -> str:
    report = of_results(results, wholes)
    if file_format == "json":
        text = to_json(report)
    elif file_format == "csv":
        columns = _COLUMNS.split()
        text = to_csv(columns, ([each[name] for name in columns] for each in report["trials"]))
    elif results.run.kind != CodeKind.name:
        text = "".join(f"{msgspec.json.encode(each).decode()}\n" for each in report["trials"])
    else:
        answers = (
            {"task_id": each["taskId"], "completion": each["answer"], "model": each["model"], "passed": each["passed"]}
            for each in report["trials"]
            if each.get("answer") is not None
        )
        text = "".join(f"{msgspec.json.encode(each).decode()}\n" for each in answers)
    return without_own_keys(text)
