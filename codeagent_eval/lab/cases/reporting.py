"""Builds the JSON of `lab case` and `lab check`, which is a public contract."""

from collections.abc import Mapping, Sequence

from msgspec import Raw

from codeagent_eval.lab import statistics
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.kind import CaseKind, StoredCase
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.lab.kind import Json
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import WholeTrial
from codeagent_eval.lab.trial_json import trial_json


def of_trials(results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> list[Json]:
    kind = CaseKind(results.run)
    cells = statistics.cells_of(results.trials)
    found = []
    stored = {position: StoredCase.of(task) for position, task in tasks.items()}
    totals = {position: stored_case.case().total_checks for position, stored_case in stored.items()}
    for whole in sorted(wholes, key=lambda whole: (whole.trial.task, whole.trial.contestant, whole.trial.repeat)):
        trial = whole.trial
        cell = [cells[trial.task, trial.contestant]]
        entry = {"case": results.headings[trial.task].id, "path": stored[trial.task].file, "runId": results.run.id}
        entry |= trial_json(results, trial) | kind.report(whole, tasks[trial.task])
        found.append(
            entry
            | {
                "totalChecks": totals[trial.task],
                "passAtK": statistics.pass_rates(cell, statistics.pass_at),
                "passHatK": statistics.pass_rates(cell, statistics.pass_hat),
            }
        )
    return found


def of_soundness(case: Case, path: str | None, found: Soundness) -> Json:
    return {
        "case": case.id,
        "path": path,
        "sound": found.is_sound,
        "reason": found.summary,
        "error": found.error or None,
        "untouched": _of_detail(found.untouched),
        "solution": _of_detail(found.solved),
        "badSolution": _of_detail(found.after_bad_solution),
        "warnings": found.warnings,
        "qualityAnalysis": found.analysis,
    }


def _of_detail(detail: CaseDetail | None) -> Json | None:
    if detail is None:
        return None
    counts = {"passedChecks": detail.passed_checks, "totalChecks": len(detail.verdicts)}
    checks = [verdict.as_json() for verdict in detail.verdicts]
    return {"passed": detail.passed, **counts, "checks": checks, "error": str(detail.lacked) or None}
