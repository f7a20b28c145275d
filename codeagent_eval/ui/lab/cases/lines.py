"""Builds the expandable rows that show checks, steps and soundness."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from codeagent_eval.core.text.cleaning import clip_middle, one_line, printable
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.cases import wording
from codeagent_eval.lab.cases.detail import CaseDetail, CheckVerdict
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.ui.lab.trial_parts import facts, first_of, folded_line
from codeagent_eval.ui.widgets.basics import Icon, Item, card, column, label, row
from codeagent_eval.ui.widgets.theme import XS, M, Theme

PASSED = ("circle-check", "green")
FAILED = ("circle-x", "red")
SOUNDNESS_MARKS = {True: PASSED, False: FAILED, None: ("circle-dashed", "orange")}
_FOLDERS = re.compile(r"^(?:[\w.-]+/){2,}", re.ASCII)
_WARNING = ("triangle-alert", "orange")
AT_FIRST = 12
_WARNINGS_UNFOLDED = 2
_LONGEST_VALUE = 1200


def check_name(title: str) -> str:
    """Returns the title without the folders of a deep path at its start, which would crowd out the rest."""
    return _FOLDERS.sub("…/", one_line(title, 300))


def verdict_lines(theme: Theme, verdicts: Sequence[CheckVerdict], *, opens: bool = True) -> QLayout:
    """Returns a row for each check, the failed ones first. With `opens`, the first failure is expanded."""

    def line(verdict: CheckVerdict, is_open: bool) -> QWidget:
        make = partial(facts, [(tr("Expected"), verdict.expected), (tr("Found"), verdict.found)])
        mark, status = (PASSED, tr("Passed")) if verdict.passed else (FAILED, tr("Failed"))
        if verdict.lacked:
            mark, status = _WARNING, tr("Error")
        return folded_line(theme, mark, check_name(verdict.title), status, make, is_open=is_open)

    ordered = sorted(verdicts, key=lambda verdict: verdict.passed)
    return first_of(
        [partial(line, verdict, opens and not (n or verdict.passed)) for n, verdict in enumerate(ordered)], AT_FIRST
    )


def step_line(
    theme: Theme, tool: str, arguments: Mapping[str, object], more: Sequence[tuple[str, str]], *, failed: bool = False
) -> QWidget:
    def make() -> QLayout:
        written = [
            (one_line(key, 30), value if isinstance(value, str) else json.dumps(value))
            for key, value in arguments.items()
        ]
        return facts([(title, clip_middle(text, _LONGEST_VALUE)) for title, text in (*written, *more) if text])

    name = f"{one_line(tool, 40)}  {wording.gist(arguments, 160)}"
    return folded_line(theme, FAILED if failed else ("wrench", "muted"), name, tr("Failed") if failed else "", make)


def remarks(theme: Theme, texts: Sequence[str], mark: tuple[str, str] = _WARNING) -> QLayout:
    def line(text: str) -> QLayout:
        layout = row(
            column(Icon(theme, *mark, 14), None, margins=(0, 1, 0, 0)),
            label(printable(text), "small", wrap=True),
            margins=(0, 2, 0, 2),
        )
        layout.setStretch(1, 1)
        return layout

    return first_of([partial(line, text) for text in texts], AT_FIRST)


def section(title: str, aside: str, *content: Item) -> QWidget:
    return card(row(label(title, "strong"), None, label(aside, "caption")), *content, margins=M)


def count_of(detail: CaseDetail) -> str:
    return tr("{n} of {total} passed", n=detail.passed_checks, total=len(detail.verdicts))


def soundness_card(theme: Theme, checked: Soundness) -> QWidget:
    heading = row(Icon(theme, *SOUNDNESS_MARKS[checked.is_sound]), label(checked.title, "strong"), None)
    lines = column(spacing=0)
    untouched = tr("Passes with nothing done"), tr("Fails with nothing done"), tr("Error with nothing done")
    badly_solved = tr("Bad solution passes"), tr("Bad solution fails"), tr("Error after the bad solution")
    solved = tr("Solution passes"), tr("Solution fails"), tr("Error after the solution")
    for (passes, fails, errs), detail, must_pass in (
        (untouched, checked.untouched, False),
        (badly_solved, checked.after_bad_solution, False),
        (solved, checked.solved, True),
    ):
        if detail:
            is_right = detail.passed == must_pass
            make = partial(verdict_lines, theme, detail.verdicts, opens=must_pass)
            name = passes if detail.passed else fails
            mark = PASSED if is_right else FAILED
            if detail.lacked:
                name, mark = errs, _WARNING
            elif is_right and checked.error:  # The missing tool may be why it fails.
                mark = SOUNDNESS_MARKS[None]
            aside = f"{detail.passed_checks}/{len(detail.verdicts)}"
            expander = folded_line(theme, mark, name, aside, make, is_open=not is_right)
            expander.button.setToolTip(count_of(detail))
            expander.body.setContentsMargins(XS, 0, 0, XS)
            lines.addWidget(expander)
    warnings = partial(remarks, theme, checked.warnings)
    if len(checked.warnings) > _WARNINGS_UNFOLDED:  # or they would bury what follows
        title = trn("{n} warning", "{n} warnings", len(checked.warnings))
        expander = folded_line(theme, _WARNING, title, "", warnings)
        expander.body.setContentsMargins(XS, 0, 0, XS)
        lines.addWidget(expander)
    else:
        lines.addLayout(warnings())
    return card(heading, label(printable(checked.summary), "small", wrap=True), lines, spacing=XS, margins=M)


def status_card(status: str) -> QWidget:
    return card(label(status, "muted", wrap=True), margins=M)
