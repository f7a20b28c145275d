"""Defines the buttons that move from prompt to prompt."""

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words
from codeagent_eval.ui.sessions.transcript.view import TranscriptView
from codeagent_eval.ui.shared.status_icons import VERDICT_ICONS
from codeagent_eval.ui.widgets.basics import Button, Frame, IconButton, row
from codeagent_eval.ui.widgets.eliding import WholeWordDelegate
from codeagent_eval.ui.widgets.theme import XS, Theme

_LIST_WIDTH = 560
_ROWS_SHOWN = 14
_ROW_HEIGHT = 28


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
        popup = RequestPopup(self, self._view.rows.requests, self._current_step(), self._theme)
        popup.chosen.connect(self._go_to_step)
        popup.move(self.mapToGlobal(self.rect().bottomRight()) - QPoint(popup.width(), 0))
        popup.show()

    def _go_to_step(self, step: int) -> None:
        if (transcript := self._view.rows.transcript) and (rows := transcript.rows_of(step)):
            self._view.show_at_top(rows[0])
            self._view.setFocus()


class RequestPopup(Frame):
    """Lists the requests with their verdicts. A menu would not do, since there may be hundreds."""

    chosen = Signal(int)
    """It carries the first step of the chosen request."""

    def __init__(self, parent: QWidget, requests: dict[int, RequestVerdict], current: int | None, theme: Theme) -> None:
        super().__init__("card", parent=parent)
        self.setWindowFlags(Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._steps = list(requests)
        self.list = QTreeWidget(columnCount=3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setAccessibleName(tr("Requests"))
        self.list.setStyleSheet("QTreeView { border: none; outline: none; }")
        self.list.addTopLevelItems([_list_item(request, theme) for request in requests.values()])
        self.list.setItemDelegateForColumn(1, WholeWordDelegate(self.list))
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.list.setCurrentIndex(self.list.model().index(0 if current is None else self._steps.index(current), 0))
        self.list.clicked.connect(self._choose)
        self.setLayout(row(self.list, margins=XS))
        self.resize(_LIST_WIDTH, min(len(requests), _ROWS_SHOWN) * _ROW_HEIGHT + 3 * XS)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.list.setFocus()
        self.list.scrollTo(self.list.currentIndex(), QTreeWidget.ScrollHint.PositionAtCenter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        self.close()
        self.chosen.emit(self._steps[self.list.currentIndex().row()])


def _list_item(request: RequestVerdict, theme: Theme) -> QTreeWidgetItem:
    icon, tone = VERDICT_ICONS[request.verdict]
    item = QTreeWidgetItem([str(request.number), request.prompt, request_words.verdict_label(request.verdict)])
    item.setSizeHint(1, QSize(0, _ROW_HEIGHT))
    item.setForeground(0, theme.color("muted"))
    item.setIcon(2, theme.icon(icon, tone))
    item.setForeground(2, theme.color(tone if request.verdict.went_wrong else "muted"))
    return item
