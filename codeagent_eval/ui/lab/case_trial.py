"""Shows a trial of a case: its checks, its changes to the workspace, and its steps."""

from functools import partial

from msgspec import Raw
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.cases import recording, wording
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.detail import CaseDetail, FileAction
from codeagent_eval.lab.cases.kind import StoredCase
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import WholeTrial
from codeagent_eval.service.lab import cases, runs
from codeagent_eval.ui.lab.cases import lines
from codeagent_eval.ui.lab.cases.editor import edit_with_solution
from codeagent_eval.ui.lab.cases.tree import FileTree
from codeagent_eval.ui.lab.code_view import DIFF, code_view
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.trial_parts import TrialBody, first_of, folded, folded_text
from codeagent_eval.ui.widgets.basics import Button, Item, column, label

_MARKS = {
    FileAction.ADDED: ("file-plus", "green"),
    FileAction.CHANGED: ("file-pen", "orange"),
    FileAction.DELETED: ("trash", "red"),
}


def body(context: LabContext, results: Results, whole: WholeTrial, task: Raw) -> TrialBody:
    detail = CaseDetail.of(whole.detail)
    stored = StoredCase.of(task)
    theme = context.theme
    case = stored.case()
    parts: list[Item] = [lines.remarks(theme, detail.warnings)] if detail.warnings else []
    if detail.verdicts:
        parts.append(lines.section(tr("Checks"), lines.count_of(detail), lines.verdict_lines(theme, detail.verdicts)))
        changed = (
            trn("{n} file changed", "{n} files changed", len(detail.changes)) if detail.changes else tr("No change")
        )
        parts.append(lines.section(tr("Workspace"), changed, _workspace_files(context, case, detail)))
    texts = column(spacing=0)
    if detail.calls:
        steps = [
            partial(lines.step_line, theme, call.tool, call.input, [(tr("Output"), call.output)], failed=call.failed)
            for call in detail.calls
        ]
        texts.addWidget(folded(theme, trn("{n} step", "{n} steps", len(steps)), partial(first_of, steps, 40)))
    if detail.output.strip():
        texts.addWidget(folded_text(context, tr("Final message"), detail.output, is_open=bool(detail.error)))
    texts.addWidget(folded_text(context, tr("The request"), case.request, is_open=not detail.verdicts))
    links = [] if recording.why_not(results.run, whole) else _links(context, results, whole, stored, detail)
    return TrialBody([*parts, texts], links, says_why=bool(detail.verdicts) and not detail.error)


def _workspace_files(context: LabContext, case: Case, detail: CaseDetail) -> QWidget:
    original = {file.path: file.content for file in case.files}
    changes = {change.path: change for change in detail.changes}

    def show(path: str) -> Item:
        if path not in changes:
            return code_view(context, path, original[path], path)
        if diff := changes[path].diff:
            return code_view(context, path, diff, DIFF)
        return label(
            tr("There is no text to compare: it is empty, large or binary, or only its mode changed."),
            "muted",
            wrap=True,
        )

    files = dict.fromkeys(original, (("file", "faint"), "")) | {
        path: (_MARKS[change.action], wording.change(change)) for path, change in changes.items()
    }
    files_view = FileTree(context.theme, files, show)
    if changes:
        files_view.tree.choose(changes.__contains__)
    return files_view


def _links(
    context: LabContext, results: Results, whole: WholeTrial, stored: StoredCase, detail: CaseDetail
) -> list[Button]:
    records = runs.records(context.app, results.run.id)
    number = whole.trial.number
    links = [Button(tr("Save in a copy…"), "link")]
    links[0].setToolTip(tr("Write this trial into a copy of the case"))
    save_as = context.shell.save_as
    links[0].clicked.connect(
        lambda: save_as(f"{stored.id} {detail.model}", "json", lambda path, _: cases.record(records, number, path))
    )
    if detail.passed:
        links.append(Button(tr("Use as the case's solution…"), "link"))
        links[1].clicked.connect(lambda: edit_with_solution(context, stored, recording.solution_of(detail)))
    return links
