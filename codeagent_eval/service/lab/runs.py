"""Finds, reads, exports and deletes the Lab's runs."""

from pathlib import Path

from msgspec import Raw

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.lab import reporting
from codeagent_eval.lab.code.reviewing import PendingReview, reviews_of
from codeagent_eval.lab.comparison import Side
from codeagent_eval.lab.records import Records, Results, progress_of_runs
from codeagent_eval.lab.runs import RunProgress, RunState, TrialStatus, WholeTrial, session_id_of
from codeagent_eval.lab.trial_sessions import TrialSessions
from codeagent_eval.library import catalogue
from codeagent_eval.library.retention.forgetting import FIRST_PATIENCE, finish_erasing
from codeagent_eval.service.app import App
from codeagent_eval.store import database, forgetting


def records(app: App, run_id: str) -> Records:
    return Records(app.paths.library, run_id)


def list_runs(app: App) -> list[RunProgress]:
    """Returns every run with its progress, newest first."""
    return progress_of_runs(app.paths.library)


def find(app: App, reference: str | None) -> Records:
    """Finds a run by its id or a unique prefix, or the latest run for `None`. Raises `InputError`."""
    ids = [progress.run.id for progress in list_runs(app)]
    if not ids:
        raise InputError(tr("The Lab has no runs yet. Start one with `codeagent-eval lab code`."))
    run_id = ids[0] if reference is None else catalogue.match(reference, ids)
    if run_id:
        return records(app, run_id)
    raise InputError(tr("No run matches “{id}”. List them with `codeagent-eval lab runs`.", id=reference))


def side(app: App, reference: str) -> Side:
    """Returns one side of a comparison, from `RUN`, or from `RUN:MODEL` where the run has several models."""
    run_reference, _, name = reference.partition(":")
    results = find(app, run_reference).results()
    names = [contestant.name for contestant in results.run.contestants]
    matches = [n for n, candidate in enumerate(names) if candidate == name]
    if not matches:
        matches = [n for n, candidate in enumerate(names) if label_key(name) in label_key(candidate)]
    if len(matches) != 1:
        message = tr("Say which model of that run is meant, as {example}. It has {names}.")
        raise InputError(message.format(example=f"{results.run.id}:{names[0]}", names=listed(names)))
    return Side(results, matches[0])


def one_trial(run: Records, number: int) -> tuple[Results, WholeTrial, Raw]:
    """Returns the run's results, the trial with this number, and that trial's task."""
    results = run.results()
    (trials, tasks) = run.whole([number])
    if not trials:
        raise InputError(tr("The run has trials 1 to {n}. Choose one of those.", n=len(results.trials)))
    return results, trials[0], tasks[trials[0].trial.task]


def in_full(run: Records) -> tuple[Results, list[WholeTrial], dict[int, Raw]]:
    """Returns the run's results, all its trials, and their tasks."""
    results = run.results()
    return results, *run.whole([trial.number for trial in results.trials])


def pending_reviews(app: App, run_id: str | None, trial: int | None) -> list[tuple[Records, PendingReview]]:
    """Returns the answers that wait for a person's score, in every run, in one run, or in one trial."""
    if run_id:
        run_ids = [run_id]
    else:
        ended = (TrialStatus.PASSED, TrialStatus.FAILED, TrialStatus.UNSCORED)
        run_ids = [progress.run.id for progress in list_runs(app) if any(progress.counts[status] for status in ended)]
    runs = [records(app, chosen) for chosen in run_ids]
    return [(run, review) for run in runs for review in reviews_of(run, trial)]


def export(run: Records, file_format: str, path: Path | None) -> str:
    """Returns the run in the given format, and also writes it to `path` if there is one."""
    text = reporting.render(*in_full(run), file_format)
    if path:
        write_file(path, text)
    return text


def delete(app: App, run: Records) -> None:
    """Deletes a run, its trials' sessions, and all that the library holds of those sessions."""
    results = run.results()
    if results.progress.state is RunState.RUNNING:
        raise InputError(tr("This run is still running. Pause or cancel it first."))
    session_ids = [session_id_of(results.run, trial) for trial in results.trials]
    TrialSessions(app.paths.trials, run.id).delete()
    with database.writing(run.library) as store:
        run.delete(store)
        forgetting.remove(store, session_ids)
    finish_erasing(run.library, FIRST_PATIENCE)
