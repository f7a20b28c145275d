"""What each kind of suite builds its view of a trial from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QLayout

from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.formatting import labelled, number
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.runs import TrialStatus
from codeagent_eval.ui.lab.code_view import code_view
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Icon, Item, column, label, row
from codeagent_eval.ui.widgets.expander import Expander
from codeagent_eval.ui.widgets.theme import XS, S, Theme

MARKS = {
    TrialStatus.PASSED: ("circle-check", "green"),
    TrialStatus.FAILED: ("circle-x", "red"),
    TrialStatus.ERROR: ("circle-alert", "purple"),
    TrialStatus.UNSCORED: ("circle-minus", "muted"),
    TrialStatus.PENDING: ("circle-dashed", "faint"),
}


class Body(NamedTuple):
    parts: list[Item]
    links: list[Button]
    says_why: bool
    """Whether the parts hold the outcome's brief."""
    mark: tuple[str, str] | None = None
    """In place of the status's."""


def folded(theme: Theme, title: str, make: Callable[[], Item], *, is_open: bool = False) -> Expander:
    made = Expander(theme, title)
    made.heading.addWidget(label(title, "strong"), 1)
    made.body.setContentsMargins(0, XS, 0, S)
    return _filled_once(made, make, is_open)


def folded_text(context: LabContext, title: str, text: str, language: str = "", *, is_open: bool = False) -> Expander:
    return folded(
        context.theme, title, lambda: code_view(context, title, text, language, wrap=not language), is_open=is_open
    )


def folded_line(
    theme: Theme, mark: tuple[str, str], name: str, aside: str, make: Callable[[], Item], *, is_open: bool = False
) -> Expander:
    made = Expander(theme, labelled(name, aside) if aside else name)
    made.button.setProperty("slim", True)
    made.heading.addWidget(Icon(theme, *mark, 14))
    made.heading.addWidget(ElidedLabel(name, "small"), 1)
    made.heading.addWidget(label(aside, "caption"))
    return _filled_once(made, make, is_open)


def facts(pairs: Sequence[tuple[str, str]]) -> QLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(S)
    grid.setVerticalSpacing(XS)
    grid.setColumnStretch(1, 1)
    for n, (title, text) in enumerate(pairs):
        value = label(printable(text), "small", wrap=True)
        if title:
            grid.addLayout(column(label(title, "caption"), None), n, 0)
            grid.addWidget(value, n, 1)
        else:
            grid.addWidget(value, n, 0, 1, 2)
    return grid


def _filled_once(made: Expander, make: Callable[[], Item], is_open: bool) -> Expander:
    def fill() -> None:
        if not made.body.count():
            made.body.addLayout(column(make()))

    made.opened.connect(fill)
    made.button.setChecked(is_open)
    return made


def first_of(lines: Sequence[Callable[[], Item]], at_first: int) -> QLayout:
    """With a link to the rest."""
    layout = column(*(make() for make in lines[:at_first]), spacing=0)
    if rest := lines[at_first:]:
        more = Button(tr("Show {n} more", n=number(len(rest))), "link")
        layout.addLayout(row(more, None))

        def show_rest() -> None:
            layout.addLayout(column(*(make() for make in rest), spacing=0))
            QTimer.singleShot(0, more, more.hide)  # once the rest is shown, so that the focus moves on to it

        more.clicked.connect(show_rest)
    return layout
