"""Drafts runs of the workflow benchmark, and gathers its statistics over all runs."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.kind import Draft
from codeagent_eval.lab.records import Records, Results, progress_of_runs
from codeagent_eval.lab.runs import Contestant
from codeagent_eval.lab.workflow import detail, grid, records, reporting
from codeagent_eval.lab.workflow.loading import bundled_path, load_tools
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.service.app import App


def all_results(app: App) -> list[Results]:
    """Returns the results of every workflow run, oldest first."""
    results = []
    for progress in reversed(progress_of_runs(app.paths.library)):
        if progress.run.kind == detail.NAME:
            with suppress(InputError):  # deleted meanwhile
                results.append(Records(app.paths.library, progress.run.id).results())
    return results


def accumulated(app: App) -> list[WorkflowRecord]:
    """Returns one record for each distinct test that has been played, over all runs."""
    return records.accumulated(all_results(app))


def played_by(app: App, names: Sequence[str]) -> list[WorkflowRecord]:
    """Returns the records of the models whose names contain one of `names`, or of all models if there are none.

    Raises `InputError` for a name that matches no model.
    """
    played = accumulated(app)
    for name in names:
        if not any(label_key(name) in label_key(record.model) for record in played):
            raise InputError(
                tr("No model like “{name}” has played. Leave out --model to see those that have.", name=name)
            )
    if not names:
        return played
    return [record for record in played if any(label_key(name) in label_key(record.model) for name in names)]


def draft(
    app: App, workflow_grid: grid.WorkflowGrid, players: Sequence[Contestant], tools: Path | None, cancel: CancelToken
) -> Draft:
    """Returns the run to play, with the bundled tools if `tools` is `None`.

    It has no trials if it tops up cells that are already full.
    """
    toolbox, warnings = load_tools(tools)
    drafted = grid.draft(toolbox, workflow_grid, players, accumulated(app), cancel)
    return structs.replace(drafted, warnings=[*warnings, *drafted.warnings])


def export(played: Sequence[WorkflowRecord], file_format: str, path: Path) -> None:
    write_file(path, reporting.render_statistics(played, file_format))


def copy_bundled_tools(path: Path) -> None:
    write_file(path, bundled_path().read_text(encoding="utf-8"))
