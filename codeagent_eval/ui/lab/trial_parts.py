"""Provides the parts from which each kind of suite builds its view of a trial."""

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


class TrialBody(NamedTuple):
    """Holds what one kind of suite shows of a trial, below the outcome."""

    parts: list[Item]
    links: list[Button]
    says_why: bool
    """This is true if the parts already explain the outcome."""
    mark: tuple[str, str] | None = None
    """This icon and tone replace those of the trial's status."""


def folded(theme: Theme, title: str, make: Callable[[], Item], *, is_open: bool = False) -> Expander:
    """Returns a collapsible section, whose content is built by `make` when it is first opened."""
    expander = Expander(theme, title)
    expander.heading.addWidget(label(title, "strong"), 1)
    expander.body.setContentsMargins(0, XS, 0, S)
    return _filled_once(expander, make, is_open)


def folded_text(context: LabContext, title: str, text: str, language: str = "", *, is_open: bool = False) -> Expander:
    return folded(
        context.theme, title, lambda: code_view(context, title, text, language, wrap=not language), is_open=is_open
    )


def folded_line(
    theme: Theme, mark: tuple[str, str], name: str, aside: str, make: Callable[[], Item], *, is_open: bool = False
) -> Expander:
    expander = Expander(theme, labelled(name, aside) if aside else name)
    expander.button.setProperty("slim", True)
    expander.heading.addWidget(Icon(theme, *mark, 14))
    expander.heading.addWidget(ElidedLabel(name, "small"), 1)
    expander.heading.addWidget(label(aside, "caption"))
    return _filled_once(expander, make, is_open)


def facts(pairs: Sequence[tuple[str, str]]) -> QLayout:
    """Returns a grid of titles and texts. A text with no title takes the whole row."""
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


def _filled_once(expander: Expander, make: Callable[[], Item], is_open: bool) -> Expander:
    def fill() -> None:
        if not expander.body.count():
            expander.body.addLayout(column(make()))

    expander.opened.connect(fill)
    expander.button.setChecked(is_open)
    return expander


def first_of(lines: Sequence[Callable[[], Item]], at_first: int) -> QLayout:
    """Returns a layout of the first lines, with a link that builds and shows the rest."""
    layout = column(*(make() for make in lines[:at_first]), spacing=0)
    if rest := lines[at_first:]:
        more = Button(tr("Show {n} more", n=number(len(rest))), "link")
        layout.addLayout(row(more, None))

        def show_rest() -> None:
            layout.addLayout(column(*(make() for make in rest), spacing=0))
            QTimer.singleShot(0, more, more.hide)  # once the rest is shown, so that the focus moves on to it

        more.clicked.connect(show_rest)
    return layout
