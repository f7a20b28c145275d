"""Defines the buttons that move from prompt to prompt."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words
from codeagent_eval.ui.sessions.transcript.view import TranscriptView
from codeagent_eval.ui.shared.status_icons import VERDICT_ICONS
from codeagent_eval.ui.widgets.basics import Button, IconButton, row
from codeagent_eval.ui.widgets.theme import Theme

_LISTED_EACH_WAY = 100
_PROMPT_LENGTH = 60


class PromptJumper(QWidget):
    """Names the request that the user is reading, steps to its neighbours, and lists them all with their verdicts."""

    def __init__(self, view: TranscriptView, theme: Theme) -> None:
        super().__init__()
        self._view = view
        self._theme = theme
        self.previous = IconButton(theme, "chevron-left", tr("Previous prompt"))
        self.next = IconButton(theme, "chevron-right", tr("Next prompt"))
        for button, key, by in ((self.previous, "P", -1), (self.next, "N", 1)):
            button.setToolTip(f"{button.toolTip()}  ({key})")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(lambda _=False, by=by: view.go_to_prompt(by))
        self.place = Button(tr("Requests"), "quiet", theme, "list-ordered")
        self.place.setToolTip(tr("List the requests with their verdicts"))
        self.place.clicked.connect(self._open_list)
        self.setLayout(row(self.previous, self.place, self.next, spacing=0))
        view.moved.connect(self._show_place)
        view.rows.reshaped.connect(self._show_place)
        self._show_place()

    def _current_step(self) -> int | None:
        """Returns the first step of the request that the user is reading."""
        step = self._view.rows.step_of(self._view.reading_row())
        return next((first for first in reversed(self._view.rows.requests) if first <= step), None)

    def _show_place(self) -> None:
        requests = self._view.rows.requests
        self.previous.setEnabled(self._view.prompt_row(-1) is not None)
        self.next.setEnabled(self._view.prompt_row(1) is not None)
        self.place.setEnabled(bool(requests))
        step = self._current_step()
        text = tr("Requests")
        if step is not None:
            text = tr("Request {n} of {total}", n=requests[step].number, total=next(reversed(requests.values())).number)
        self.place.setText(f" {text}")

    def _open_list(self) -> None:
        rows = self._view.rows
        assert rows.transcript is not None
        steps = list(rows.requests)
        current = self._current_step()
        position = 0 if current is None else steps.index(current)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for step in steps[max(0, position - _LISTED_EACH_WAY) : position + _LISTED_EACH_WAY]:
            request = rows.requests[step]
            prompt = one_line(request.prompt, _PROMPT_LENGTH).replace("&", "&&")
            title = f"{request.number}.  {prompt}\t{request_words.verdict_label(request.verdict)}"
            action = menu.addAction(self._theme.icon(*VERDICT_ICONS[request.verdict]), title)
            action.triggered.connect(partial(self._go_to_step, step))
            if step == current:
                menu.setActiveAction(action)
        menu.popup(self.place.mapToGlobal(self.place.rect().bottomLeft()))

    def _go_to_step(self, step: int) -> None:
        if (transcript := self._view.rows.transcript) and (rows := transcript.rows_of(step)):
            self._view.show_at_top(rows[0])
            self._view.setFocus()
