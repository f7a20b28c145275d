"""Writes each trial in which something was done as a `Session`, where the reader of trials finds it."""

import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.model.session import Session, Step, StepKind, Usage
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.lab.kind import Attempt
from codeagent_eval.lab.runs import TaskHeading, TrialOutcome, TrialStatus, native_id_of
from codeagent_eval.sources.trials import SUFFIX, TrialReader


class TrialSessions:
    def __init__(self, folder: Path, run_id: str) -> None:
        self._folder = folder / run_id

    def write(self, attempt: Attempt, heading: TaskHeading, model: str | None, outcome: TrialOutcome) -> None:
        """A second attempt replaces the first. Raises `AppError`."""
        run, trial, now = attempt.run, attempt.trial, now_ms()
        path, steps = (
            self._folder / f"{trial.number}{SUFFIX}",
            list(attempt.log.steps if attempt.log else attempt.steps),
        )
        if outcome.status is TrialStatus.ERROR:
            steps.append(Step(id="error", kind=StepKind.ERROR, timestamp=now, text=outcome.brief))
        usage = [
            Usage(
                request=attempt.request_id(each),
                tokens=each.completion.tokens,
                model=model,
                provider=each.provider,
                timestamp=each.ended_at,
                started_at=each.started_at,
                ended_at=each.ended_at,
            )
            for each in attempt.replies
            if each.completion.tokens
        ]
        title = [heading.id, attempt.contestant.name, *([f"#{trial.repeat}"] if trial.repeat > 1 else [])]
        session = Session(
            agent=TrialReader.agent,
            native_id=native_id_of(run, trial),
            path="",
            title=" · ".join(title),
            project=attempt.project,
            automated=True,
            is_over=True,
            created_at=steps[0].timestamp if steps else now,
            updated_at=now,
            steps=steps,
            usage=usage,
        )
        if attempt.log:
            session = _with_log(session, attempt.log)
        with suppress(OSError):  # writing then says what is wrong
            make_private_folder(self._folder)
        write_file(path, msgspec.json.encode(session).decode(), private=True)

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _with_log(session: Session, log: Session) -> Session:
    """Its requests get new keys, or the library would take the trial for a fork of the agent's own session."""
    prefix = f"{session.native_id}-"
    return structs.replace(
        session,
        steps=[structs.replace(each, request=each.request and prefix + each.request) for each in session.steps],
        usage=[structs.replace(each, request=prefix + each.request, companion=None) for each in log.usage],
        hidden_calls=log.hidden_calls,
        subagents=log.subagents,
        failures=log.failures,
    )
