"""Checks, steps and soundness, as rows that open."""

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

PASSED, FAILED = ("circle-check", "green"), ("circle-x", "red")
SOUNDNESS_MARKS = {True: PASSED, False: FAILED, None: ("circle-dashed", "orange")}
_FOLDERS = re.compile(r"^(?:[\w.-]+/){2,}", re.ASCII)
_WARNING = ("triangle-alert", "orange")
AT_FIRST, _WARNINGS_UNFOLDED, _LONGEST_VALUE = 12, 2, 1200


def check_name(title: str) -> str:
    """Without the folders of a deep path at its start, which would leave no room for what is checked."""
    return _FOLDERS.sub("…/", one_line(title, 300))


def verdict_lines(theme: Theme, verdicts: Sequence[CheckVerdict], *, opens: bool = True) -> QLayout:
    """What failed comes first, and the first of that is open."""

    def line(verdict: CheckVerdict, is_open: bool) -> QWidget:
        make = partial(facts, [(tr("Expected"), verdict.expected), (tr("Found"), verdict.found)])
        mark, words = (PASSED, tr("Passed")) if verdict.passed else (FAILED, tr("Failed"))
        return folded_line(theme, mark, check_name(verdict.title), words, make, is_open=is_open)

    ordered = sorted(verdicts, key=lambda each: each.passed)
    return first_of([partial(line, each, opens and not (n or each.passed)) for n, each in enumerate(ordered)], AT_FIRST)


def step_line(
    theme: Theme, tool: str, arguments: Mapping[str, object], more: Sequence[tuple[str, str]], *, failed: bool = False
) -> QWidget:
    def make() -> QLayout:
        written = [(one_line(key, 30), it if isinstance(it, str) else json.dumps(it)) for key, it in arguments.items()]
        return facts([(title, clip_middle(text, _LONGEST_VALUE)) for title, text in (*written, *more) if text])

    name = f"{one_line(tool, 40)}  {wording.gist(arguments, 160)}"
    return folded_line(theme, FAILED if failed else ("wrench", "muted"), name, tr("Failed") * failed, make)


def remarks(theme: Theme, texts: Sequence[str], mark: tuple[str, str] = _WARNING) -> QLayout:
    def line(text: str) -> QLayout:
        made = row(
            column(Icon(theme, *mark, 14), None, margins=(0, 1, 0, 0)),
            label(printable(text), "small", wrap=True),
            margins=(0, 2, 0, 2),
        )
        made.setStretch(1, 1)
        return made

    return first_of([partial(line, each) for each in texts], AT_FIRST)


def section(title: str, aside: str, *content: Item) -> QWidget:
    return card(row(label(title, "strong"), None, label(aside, "caption")), *content, margins=M)


def count_of(work: CaseDetail) -> str:
    return tr("{n} of {total} passed", n=work.passed_checks, total=len(work.verdicts))


def soundness_card(theme: Theme, found: Soundness) -> QWidget:
    heading = row(Icon(theme, *SOUNDNESS_MARKS[found.is_sound]), label(found.title, "strong"), None)
    lines = column(spacing=0)
    for passes, fails, work, must_pass in (
        (tr("Passes with nothing done"), tr("Fails with nothing done"), found.untouched, False),
        (tr("Bad solution passes"), tr("Bad solution fails"), found.spoilt, False),
        (tr("Solution passes"), tr("Solution fails"), found.solved, True),
    ):
        if work:
            is_right, make = work.passed == must_pass, partial(verdict_lines, theme, work.verdicts, opens=must_pass)
            name, aside = passes if work.passed else fails, f"{work.passed_checks}/{len(work.verdicts)}"
            made = folded_line(theme, PASSED if is_right else FAILED, name, aside, make, is_open=not is_right)
            made.button.setToolTip(count_of(work))
            made.body.setContentsMargins(XS, 0, 0, XS)
            lines.addWidget(made)
    warnings = partial(remarks, theme, found.warnings)
    if len(found.warnings) > _WARNINGS_UNFOLDED:  # or they would bury what follows
        title = trn("{n} warning", "{n} warnings", len(found.warnings))
        made = folded_line(theme, _WARNING, title, "", warnings)
        made.body.setContentsMargins(XS, 0, 0, XS)
        lines.addWidget(made)
    else:
        lines.addLayout(warnings())
    return card(heading, label(printable(found.summary), "small", wrap=True), lines, spacing=XS, margins=M)


def status_card(status: str) -> QWidget:
    return card(label(status, "muted", wrap=True), margins=M)
