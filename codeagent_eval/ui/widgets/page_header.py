"""Shows a page's title, with its controls beside it and its tabs below."""

from collections.abc import Mapping

from PySide6.QtWidgets import QTabBar, QWidget

from codeagent_eval.ui.widgets.basics import Frame, column, label, row
from codeagent_eval.ui.widgets.theme import XL, S

_TITLE_HEIGHT = 34


class PageHeader(Frame):
    def __init__(self, title: str, name: str, tabs: Mapping[str, str], max_width: int | None = None) -> None:
        """Builds the header. `name` is the tab bar's accessible name, and `tabs` maps each key to its title."""
        self.keys = list(tabs)
        self._occasional: Mapping[str, str] = {}
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName(name)
        for tab_title in tabs.values():
            self.tabs.addTab(tab_title)
        self._top = row(label(title, "title"), None)
        self._top.addStrut(_TITLE_HEIGHT)  # so that the tabs stay put as controls come and go
        content = Frame("", column(self._top, row(self.tabs, None), spacing=0, margins=(XL, S, XL, 0 if tabs else S)))
        self.tabs.setVisible(bool(tabs))
        if max_width:
            content.setMaximumWidth(max_width)
        super().__init__("header", row(content))

    @property
    def current(self) -> str:
        """Returns the key of the current tab."""
        return self.keys[self.tabs.currentIndex()]

    def add_occasional_tabs(self, tabs: Mapping[str, str]) -> None:
        """Adds tabs that only `show_tab` opens, and that stay in the bar only while they are current."""
        self._occasional = tabs
        self.tabs.currentChanged.connect(self._remove_occasional_tabs)

    def show_tab(self, key: str) -> None:
        if key not in self.keys:
            self.keys.append(key)
            self.tabs.addTab(self._occasional[key])
        self.tabs.setCurrentIndex(self.keys.index(key))

    def add_control(self, control: QWidget) -> None:
        self._top.addWidget(control)

    def _remove_occasional_tabs(self) -> None:
        for key in [key for key in self.keys if key in self._occasional and key != self.current]:
            position = self.keys.index(key)
            del self.keys[position]
            self.tabs.removeTab(position)
