"""The pages that the rail switches between. Each is made when it is first shown."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from codeagent_eval.ui.widgets.basics import IconButton
from codeagent_eval.ui.widgets.theme import Theme


class Page(NamedTuple):
    id: str
    title: str
    icon: str
    make: Callable[[], QWidget]
    entry: Callable[[], QWidget]
    """What takes the focus. As the page's focus proxy, it would make Tab skip all that comes before it."""


@runtime_checkable
class TakesFiles(Protocol):
    def take_files(self, paths: list[str]) -> bool:
        """Whether the page had a use for what was dropped on it."""


class Pages(QStackedWidget):
    changed = Signal()

    def __init__(self, theme: Theme, *pages: Page) -> None:
        super().__init__()
        self._pages = {each.id: each for each in pages}
        self._made: dict[str, QWidget] = {}
        self.current = ""
        self.buttons = {each.id: self._button(theme, each) for each in pages}

    def open(self, page_id: str) -> None:
        if page_id == self.current:
            return
        if page_id not in self._made:
            self._made[page_id] = self._pages[page_id].make()
            self.addWidget(self._made[page_id])
        self.current = page_id
        self.setCurrentWidget(self._made[page_id])
        for each, button in self.buttons.items():
            button.set_current("accent_text" if each == page_id else None)
        self._focus()
        self.changed.emit()

    def take_files(self, paths: list[str]) -> bool:
        page = self.currentWidget()
        return isinstance(page, TakesFiles) and page.take_files(paths)

    def _focus(self) -> None:
        self._pages[self.current].entry().setFocus()

    def _button(self, theme: Theme, page: Page) -> IconButton:
        button = IconButton(theme, page.icon, page.title, 20)
        button.clicked.connect(lambda: self._focus() if page.id == self.current else self.open(page.id))
        return button
