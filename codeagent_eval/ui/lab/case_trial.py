"""A trial of a case: its checks, what it did to the workspace, and its steps."""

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
from codeagent_eval.ui.lab.trial_parts import Body, first_of, folded, folded_text
from codeagent_eval.ui.widgets.basics import Button, Item, column, label

_MARKS = {
    FileAction.ADDED: ("file-plus", "green"),
    FileAction.CHANGED: ("file-pen", "orange"),
    FileAction.DELETED: ("trash", "red"),
}


def body(context: LabContext, results: Results, whole: WholeTrial, task: Raw) -> Body:
    work, kept, theme = CaseDetail.of(whole.detail), StoredCase.of(task), context.theme
    case = kept.case()
    parts: list[Item] = [lines.remarks(theme, work.warnings)] if work.warnings else []
    if work.verdicts:
        parts.append(lines.section(tr("Checks"), lines.count_of(work), lines.verdict_lines(theme, work.verdicts)))
        changed = trn("{n} file changed", "{n} files changed", len(work.changes)) if work.changes else tr("No change")
        parts.append(lines.section(tr("Workspace"), changed, _session_state(context, case, work)))
    texts = column(spacing=0)
    if work.calls:
        steps = [
            partial(lines.step_line, theme, it.tool, it.input, [(tr("Output"), it.output)], failed=it.failed)
            for it in work.calls
        ]
        texts.addWidget(folded(theme, trn("{n} step", "{n} steps", len(steps)), partial(first_of, steps, 40)))
    if work.output.strip():
        texts.addWidget(folded_text(context, tr("Its last words"), work.output, is_open=bool(work.error)))
    texts.addWidget(folded_text(context, tr("The request"), case.request, is_open=not work.verdicts))
    links = [] if recording.why_not(results.run, whole) else _links(context, results, whole, kept, work)
    return Body([*parts, texts], links, says_why=bool(work.verdicts) and not work.error)


def _session_state(context: LabContext, case: Case, work: CaseDetail) -> QWidget:
    first, changes = {each.path: each.content for each in case.files}, {each.path: each for each in work.changes}

    def show(path: str) -> Item:
        if path not in changes:
            return code_view(context, path, first[path], path)
        if diff := changes[path].diff:
            return code_view(context, path, diff, DIFF)
        return label(
            tr("There is no text to compare: it is empty, large or binary, or only its mode changed."),
            "muted",
            wrap=True,
        )

    files = dict.fromkeys(first, (("file", "faint"), "")) | {
        path: (_MARKS[it.action], wording.change(it)) for path, it in changes.items()
    }
    made = FileTree(context.theme, files, show)
    if changes:
        made.tree.choose(changes.__contains__)
    return made


def _links(
    context: LabContext, results: Results, whole: WholeTrial, kept: StoredCase, work: CaseDetail
) -> list[Button]:
    records, number = runs.records(context.app, results.run.id), whole.trial.number
    links = [Button(tr("Save in a copy…"), "link")]
    links[0].setToolTip(tr("Write this trial into a copy of the case"))
    save_as = context.shell.save_as
    links[0].clicked.connect(
        lambda: save_as(f"{kept.id} {work.model}", "json", lambda path, _: cases.record(records, number, path))
    )
    if work.passed:
        links.append(Button(tr("Use as the case's solution…"), "link"))
        links[1].clicked.connect(lambda: edit_with_solution(context, kept, recording.solution_of(work)))
    return links
