"""Ordering the workflow benchmark, and its statistics over all runs."""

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
from codeagent_eval.lab.records import Records, Results, standings
from codeagent_eval.lab.runs import Contestant
from codeagent_eval.lab.workflow import detail, grid, records, reporting
from codeagent_eval.lab.workflow.loading import bundled_path, load_tools
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.service.app import App


def all_results(app: App) -> list[Results]:
    """Oldest first."""
    found = []
    for each in reversed(standings(app.paths.library)):
        if each.run.kind == detail.NAME:
            with suppress(InputError):  # deleted meanwhile
                found.append(Records(app.paths.library, each.run.id).results())
    return found


def accumulated(app: App) -> list[WorkflowRecord]:
    return records.accumulated(all_results(app))


def played_by(app: App, names: Sequence[str]) -> list[WorkflowRecord]:
    """By the models that have one of these in their names, or by all. Raises `InputError` for a name that fits none."""
    entries = accumulated(app)
    for name in names:
        if not any(label_key(name) in label_key(each.model) for each in entries):
            raise InputError(
                tr("No model like “{name}” has played. Leave out --model to see those that have.", name=name)
            )
    return [each for each in entries if any(label_key(it) in label_key(each.model) for it in names or [""])]


def draft(
    app: App, order: grid.WorkflowGrid, players: Sequence[Contestant], tools: Path | None, cancel: CancelToken
) -> Draft:
    """`None` is the bundled tools. It has no trials if it tops up cells that are full."""
    toolbox, warnings = load_tools(tools)
    made = grid.draft(toolbox, order, players, accumulated(app), cancel)
    return structs.replace(made, warnings=[*warnings, *made.warnings])


def export(entries: Sequence[WorkflowRecord], file_format: str, path: Path) -> None:
    write_file(path, reporting.render_statistics(entries, file_format))


def copy_bundled_tools(path: Path) -> None:
    write_file(path, bundled_path().read_text(encoding="utf-8"))
