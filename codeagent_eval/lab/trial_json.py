"""Builds the part of a trial's JSON that every kind of suite shares. Its keys are a public contract."""

from codeagent_eval.lab.kind import Json
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Trial, TrialStatus, session_id_of


def trial_json(results: Results, trial: Trial) -> Json:
    run = results.run
    outcome = trial.outcome
    return {
        "number": trial.number,
        "taskId": results.headings[trial.task].id,
        "model": run.contestants[trial.contestant].name,
        "repeat": trial.repeat,
        "status": outcome.status,
        "passed": {TrialStatus.PASSED: True, TrialStatus.FAILED: False}.get(outcome.status),
        "score": outcome.score,
        "reason": outcome.brief or None,
        "error": outcome.brief if outcome.status is TrialStatus.ERROR else None,
        "awaitsReview": outcome.awaits_review,
        "durationMs": trial.duration_ms,
        "tokens": trial.tokens,
        "costUsd": trial.cost_usd,
        "costIsEstimate": trial.cost_is_estimate,
        "cutOff": trial.was_cut_off,
        "sessionId": session_id_of(run, trial) if trial.has_session else None,
    }
