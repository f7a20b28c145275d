"""The JSON of `lab case` and `lab check`, which is a public contract."""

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
    kind, cells, found = CaseKind(results.run), statistics.cells_of(results.trials), []
    kept = {position: StoredCase.of(each) for position, each in tasks.items()}
    totals = {position: each.case().total_checks for position, each in kept.items()}
    for whole in sorted(wholes, key=lambda each: (each.trial.task, each.trial.contestant, each.trial.repeat)):
        trial = whole.trial
        cell = [cells[trial.task, trial.contestant]]
        entry = {"case": results.headings[trial.task].id, "path": kept[trial.task].file, "runId": results.run.id}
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
        "untouched": _of_work(found.untouched),
        "solution": _of_work(found.solved),
        "badSolution": _of_work(found.spoilt),
        "warnings": found.warnings,
        "qualityAnalysis": found.analysis,
    }


def _of_work(work: CaseDetail | None) -> Json | None:
    if work is None:
        return None
    counts = {"passedChecks": work.passed_checks, "totalChecks": len(work.verdicts)}
    return {"passed": work.passed, **counts, "checks": [each.as_json() for each in work.verdicts]}
