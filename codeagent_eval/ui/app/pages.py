"""Switches between the window's pages, making each when it is first shown."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from codeagent_eval.ui.widgets.basics import IconButton
from codeagent_eval.ui.widgets.theme import Theme


class Page(NamedTuple):
    """Describes one page to `Pages`."""

    id: str
    title: str
    icon: str
    make: Callable[[], QWidget]
    entry: Callable[[], QWidget]
    """It returns the widget that takes the focus. A focus proxy would make Tab skip all that comes before it."""


@runtime_checkable
class TakesFiles(Protocol):
    def take_files(self, paths: list[str]) -> bool:
        """Returns whether the page had a use for the files that were dropped on it."""


class Pages(QStackedWidget):
    """Shows one page at a time, and owns the rail's button for each."""

    changed = Signal()

    def __init__(self, theme: Theme, *pages: Page) -> None:
        super().__init__()
        self._pages = {page.id: page for page in pages}
        self._widgets: dict[str, QWidget] = {}
        self.current = ""
        self._opened: list[str] = []
        """It holds the ids of the pages that have been shown, the latest first."""
        self.buttons = {page.id: self._button(theme, page) for page in pages}

    def open(self, page_id: str) -> None:
        if page_id == self.current:
            return
        if page_id not in self._widgets:
            self._widgets[page_id] = self._pages[page_id].make()
            self.addWidget(self._widgets[page_id])
        self.current = page_id
        self._opened = list(dict.fromkeys([page_id, *self._opened]))
        self.setCurrentWidget(self._widgets[page_id])
        for button_id, button in self.buttons.items():
            button.set_current("accent_text" if button_id == page_id else None)
        self._focus()
        self.changed.emit()

    def last_opened(self, *page_ids: str) -> str:
        """Returns the one of these pages that was shown last, or else the first of them."""
        return next((page_id for page_id in self._opened if page_id in page_ids), page_ids[0])

    def take_files(self, paths: list[str]) -> bool:
        page = self.currentWidget()
        return isinstance(page, TakesFiles) and page.take_files(paths)

    def _focus(self) -> None:
        self._pages[self.current].entry().setFocus()

    def _button(self, theme: Theme, page: Page) -> IconButton:
        button = IconButton(theme, page.icon, page.title, 20)
        button.clicked.connect(lambda: self._focus() if page.id == self.current else self.open(page.id))
        return button
