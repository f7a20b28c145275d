"""Finding, reading, exporting and deleting the Lab's runs."""

from pathlib import Path

from msgspec import Raw

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.lab import reporting
from codeagent_eval.lab.comparison import Side
from codeagent_eval.lab.records import Records, Results, standings
from codeagent_eval.lab.runs import RunState, WholeTrial, session_id_of
from codeagent_eval.lab.trial_sessions import TrialSessions
from codeagent_eval.library import catalogue
from codeagent_eval.library.retention.forgetting import FIRST_PATIENCE, finish_erasing
from codeagent_eval.service.app import App
from codeagent_eval.store import database, forgetting


def records(app: App, run_id: str) -> Records:
    return Records(app.paths.library, run_id)


def find(app: App, reference: str | None) -> Records:
    """By its id or a unique prefix. `None` is the latest run."""
    ids = [each.run.id for each in standings(app.paths.library)]
    if not ids:
        raise InputError(tr("The Lab has no runs yet. Start one with `codeagent-eval lab code`."))
    if found := ids[0] if reference is None else catalogue.match(reference, ids):
        return records(app, found)
    raise InputError(tr("No run matches “{id}”. List them with `codeagent-eval lab runs`.", id=reference))


def side(app: App, reference: str) -> Side:
    """`RUN`, or `RUN:MODEL` where the run has several."""
    run_reference, _, name = reference.partition(":")
    results = find(app, run_reference).results()
    names = [each.name for each in results.run.contestants]
    found = [n for n, each in enumerate(names) if each == name] or [
        n for n, each in enumerate(names) if label_key(name) in label_key(each)
    ]
    if len(found) != 1:
        words = tr("Say which model of that run is meant, as {example}. It has {names}.")
        raise InputError(words.format(example=f"{results.run.id}:{names[0]}", names=listed(names)))
    return Side(results, found[0])


def one_trial(run: Records, number: int) -> tuple[Results, WholeTrial, Raw]:
    """With its task."""
    results, (found, tasks) = run.results(), run.whole([number])
    if not found:
        raise InputError(tr("The run has trials 1 to {n}. Choose one of those.", n=len(results.trials)))
    return results, found[0], tasks[found[0].trial.task]


def in_full(run: Records) -> tuple[Results, list[WholeTrial], dict[int, Raw]]:
    """With its tasks."""
    results = run.results()
    return results, *run.whole([each.number for each in results.trials])


def export(run: Records, file_format: str, path: Path | None) -> str:
    text = reporting.render(*in_full(run), file_format)
    if path:
        write_file(path, text)
    return text


def delete(app: App, run: Records) -> None:
    """With its trials' sessions, and all that the library holds of those."""
    results = run.results()
    if results.standing.state is RunState.RUNNING:
        raise InputError(tr("This run is still running. Pause or cancel it first."))
    session_ids = [session_id_of(results.run, each) for each in results.trials]
    TrialSessions(app.paths.trials, run.id).delete()
    with database.writing(run.library) as store:
        run.delete(store)
        forgetting.remove(store, session_ids)
    finish_erasing(run.library, FIRST_PATIENCE)
