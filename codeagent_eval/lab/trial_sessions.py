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
    """Manages the folder of one run's session files."""

    def __init__(self, folder: Path, run_id: str) -> None:
        self._folder = folder / run_id

    def write(self, attempt: Attempt, heading: TaskHeading, model: str | None, outcome: TrialOutcome) -> None:
        """Writes the attempt as a session, replacing that of an earlier attempt. Raises `AppError`."""
        run = attempt.run
        trial = attempt.trial
        now = now_ms()
        path = self._folder / f"{trial.number}{SUFFIX}"
        steps = list(attempt.log.steps if attempt.log else attempt.steps)
        if outcome.status is TrialStatus.ERROR:
            steps.append(Step(id="error", kind=StepKind.ERROR, timestamp=now, text=outcome.brief))
        usage = [
            Usage(
                request=attempt.request_id(reply),
                tokens=reply.completion.tokens,
                model=model,
                provider=reply.provider,
                timestamp=reply.ended_at,
                started_at=reply.started_at,
                ended_at=reply.ended_at,
            )
            for reply in attempt.replies
            if reply.completion.tokens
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
        with suppress(OSError):  # `write_file` then reports the cause.
            make_private_folder(self._folder)
        write_file(path, msgspec.json.encode(session).decode(), private=True)

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _with_log(session: Session, log: Session) -> Session:
    """Adds an agent's own log to the session.

    Its requests get new keys, or the library would take the trial for a fork of the agent's session.
    """
    prefix = f"{session.native_id}-"
    return structs.replace(
        session,
        steps=[structs.replace(step, request=step.request and prefix + step.request) for step in session.steps],
        usage=[structs.replace(usage, request=prefix + usage.request, companion=None) for usage in log.usage],
        hidden_calls=log.hidden_calls,
        subagents=log.subagents,
        failures=log.failures,
    )
