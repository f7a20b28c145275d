"""Shows what each evaluator found in one answer."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.lab.code import wording
from codeagent_eval.lab.evaluators.scores import CodeResult, PatternResult, Score, TestResult, TestStatus
from codeagent_eval.lab.sandbox.interface import Execution
from codeagent_eval.ui.lab.code_view import code_view
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.evaluator_words import type_title
from codeagent_eval.ui.lab.trial_parts import facts, first_of, folded_line
from codeagent_eval.ui.widgets.basics import ElidedLabel, Icon, Item, card, label, row
from codeagent_eval.ui.widgets.gauges import ScoreBar
from codeagent_eval.ui.widgets.theme import XS, M

_TESTS_AT_FIRST = 8
_MAX_TESTS = 300
_MAX_FILES = 12
_MARKS = {
    TestStatus.PASSED: ("circle-check", "green"),
    TestStatus.FAILED: ("circle-x", "red"),
    TestStatus.TIMED_OUT: ("clock", "red"),
    TestStatus.NOT_RUN: ("circle-dashed", "faint"),
}


def score_card(context: LabContext, score: Score, *, is_weighed: bool) -> QWidget:
    about = [type_title(score.type), is_weighed and tr("weight {n}", n=f"{score.weight:g}"), score.judge]
    value = tr("Unscored") if score.value is None else f"{score.value:g}"
    heading = row(
        label(one_line(score.evaluator, 40), "strong"),
        ElidedLabel(" · ".join(str(fact) for fact in about if fact), "caption"),
        label(value, "muted" if score.value is None else "heading"),
    )
    heading.setStretch(1, 1)
    parts: list[Item] = [heading]
    if score.justification:
        parts.append(label(printable(score.justification), "small", wrap=True))
    if score.code:
        parts += _code_parts(context, score.code)
    parts += [_pattern_line(context, pattern) for pattern in score.patterns]
    return card(*parts, margins=M)


def execution_parts(context: LabContext, run: Execution) -> list[Item]:
    parts: list[Item] = []
    for title, text in ((tr("Output"), run.stdout), (tr("Errors"), run.stderr)):
        if text.strip():
            parts += [label(title, "caption"), code_view(context, title, text, most_lines=12)]
    if files := run.files_created:
        names = listed(map(one_line, files[:_MAX_FILES])) + ("…" if len(files) > _MAX_FILES else "")
        parts.append(label(tr("Files: {names}", names=names), "caption", wrap=True))
    return [*parts, label(wording.run_line(run), "caption", wrap=True)]


def _code_parts(context: LabContext, code: CodeResult) -> list[Item]:
    extracted = code.extracted
    return [
        _layers(context, code) if code.script_score is None else label(wording.layers_line(code), "caption"),
        _tests(context, code.tests),
        label(tr("The code, as it was run"), "caption"),
        code_view(context, tr("The code, as it was run"), extracted.code, extracted.language.value),
        *execution_parts(context, code.execution),
    ]


def _layers(context: LabContext, code: CodeResult) -> QLayout:
    grid = QGridLayout()
    layers = code.layers
    grid.setHorizontalSpacing(M)
    grid.setVerticalSpacing(XS)
    parts = (
        (tr_in("of code: it does not crash", "Runs"), layers.runs, 50),
        (tr("Tests"), layers.tests, 50),
        (tr("Speed"), layers.speed, 10),
    )
    for n, (title, points, most) in enumerate(parts):
        bar = ScoreBar(context.theme, 6)
        bar.set_score(100 * points // most)
        grid.addLayout(row(label(title, "caption"), None, label(f"{points}/{most}", "small")), 0, n)
        grid.addWidget(bar, 1, n)
        grid.setColumnStretch(n, 1)
    return grid


def _tests(context: LabContext, tests: Sequence[TestResult]) -> QLayout:
    """Returns a row for each test, the failed ones first, with the first failure expanded."""
    ordered = sorted(tests, key=lambda test: test.status is TestStatus.PASSED)[:_MAX_TESTS]
    return first_of(
        [partial(_test_row, context, test, is_first=not n) for n, test in enumerate(ordered)], _TESTS_AT_FIRST
    )


def _test_row(context: LabContext, test: TestResult, *, is_first: bool) -> QWidget:
    status = wording.test_status(test.status)
    is_open = is_first and test.status is not TestStatus.PASSED
    make = partial(facts, wording.test_facts(test) or [("", status)])
    return folded_line(context.theme, _MARKS[test.status], one_line(test.name), status, make, is_open=is_open)


def _pattern_line(context: LabContext, result: PatternResult) -> QLayout:
    mark = _MARKS[TestStatus.PASSED if result.found >= result.expected else TestStatus.FAILED]
    found = tr("{found} found, {expected} wanted", found=result.found, expected=result.expected)
    name = ElidedLabel(one_line(result.description or result.pattern), "small")
    line = row(Icon(context.theme, *mark, 14), name, label(found, "caption"))
    line.setStretch(1, 1)
    return line
