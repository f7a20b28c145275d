"""Shows a case read-only: its request, files, checks and solution."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.cleaning import clip_middle, one_line, printable
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import grading, required_calls
from codeagent_eval.lab.cases.case import Case, CaseStep
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.ui.lab.cases import lines
from codeagent_eval.ui.lab.cases.tree import FileTree
from codeagent_eval.ui.lab.code_view import code_view
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.trial_parts import facts, first_of, folded_line
from codeagent_eval.ui.widgets.basics import Item, card, column, label, row
from codeagent_eval.ui.widgets.theme import M, Theme

_LONG_REQUEST = 500
_REQUEST_LINES = 7
_LONGEST_SCRIPT = 1500


def parts(context: LabContext, case: Case) -> list[Item]:
    theme = context.theme
    right = column(_checks(theme, case), spacing=M)
    commands = [CaseStep("Bash", {"command": command.command}, command.description) for command in case.init_commands]
    for title, moves in (
        (tr("Init commands"), commands),
        (tr("Solution"), case.solution),
        (tr("Bad solution"), case.bad_solution),
    ):
        if moves:
            steps = [
                partial(lines.step_line, theme, step.tool, step.input, [(tr("Why"), step.reasoning)]) for step in moves
            ]
            right.addWidget(lines.section(title, str(len(moves)), first_of(steps, lines.AT_FIRST)))
    right.addStretch(1)
    both = row(column(_files(context, case), None), right, spacing=M)
    both.setStretch(0, 1)
    both.setStretch(1, 1)
    return [card(label(tr("Request"), "strong"), _request(context, case.request), margins=M), both]


def summary(case: Case) -> str:
    details = [case.difficulty and labelled(tr("Difficulty"), case.difficulty), case.tool_name, case.theme]
    return one_line(" · ".join(filter(None, details)))


def _request(context: LabContext, text: str) -> QWidget:
    """Returns the request as a widget. A long one scrolls, so that the checks stay in sight."""
    if len(text) > _LONG_REQUEST or text.count("\n") > _REQUEST_LINES:
        return code_view(context, tr("Request"), text, most_lines=_REQUEST_LINES, wrap=True)
    return label(printable(text), wrap=True)


def _files(context: LabContext, case: Case) -> QWidget:
    contents = {file.path: file.content for file in case.files}
    marks = {file.path: (("file", "muted"), tr("executable") if file.executable else "") for file in case.files}
    tree = FileTree(context.theme, marks, lambda path: code_view(context, path, contents[path], path))
    tree.tree.choose(lambda _: True)
    remarks = [label(one_line(text), "muted", wrap=True) for text in _about_files(case)]
    return lines.section(tr("Files"), str(len(contents)), *remarks, *([tree] if contents else []))


def _about_files(case: Case) -> Iterator[str]:
    if repository := case.repository:
        yield tr(
            "It starts in a copy of {path} at commit {commit}.", path=repository.path, commit=repository.commit[:10]
        )
        if repository.lends_dependencies:
            yield tr("It also borrows the project's installed dependencies.")
    elif not case.files:
        yield tr("It starts in an empty folder.")
    if paths := [file.path for file in case.check_files]:
        yield tr("These files are put in place only when the checks run: {names}.", names=listed(paths))


def _checks(theme: Theme, case: Case) -> QWidget:
    def line(title: str, expected: str, more: str) -> QWidget:
        make = partial(facts, [("", text) for text in (expected, clip_middle(more, _LONGEST_SCRIPT)) if text])
        return folded_line(theme, ("list-checks", "muted"), lines.check_name(title or expected), "", make)

    rows = [
        partial(line, check.description, grading.expects(check), check.flaw or check.params.get("script_content", ""))
        for check in case.checks
    ]
    rows += [
        partial(line, required.description, required_calls.expects(required), "") for required in case.required_calls
    ]
    return lines.section(tr("Checks"), str(len(rows)), first_of(rows, lines.AT_FIRST))
