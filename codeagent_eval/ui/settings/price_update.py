"""Defines the part of the Prices tab that fetches newer list prices."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import price_updates
from codeagent_eval.service.price_updates import PriceStatus
from codeagent_eval.ui.widgets.basics import Button, column, label, row
from codeagent_eval.ui.widgets.theme import S
from codeagent_eval.ui.widgets.workers import Workers

_WORK = "update prices"


class PriceUpdater(QWidget):
    changed = Signal()
    """This is emitted when the prices on disk have changed, whether or not the dialog is then saved."""

    def __init__(self, paths: AppPaths, workers: Workers) -> None:
        super().__init__()
        self._paths = paths
        self._workers = workers
        self._is_changing = False
        self.status = label("", "muted", wrap=True)
        self.source = QLineEdit(placeholderText=tr("litellm's table on GitHub, or an address or file that you name"))
        self.source.setAccessibleName(tr("Where to fetch prices"))
        self.fetch = Button(tr("Update prices"))
        self.reset = Button(tr("Use the bundled prices"))
        self.fetch.clicked.connect(self._fetch)
        self.reset.clicked.connect(lambda: self._change(lambda _: price_updates.reset(paths)))
        self.setLayout(column(row(self.source, self.fetch, self.reset, spacing=S), self.status, spacing=S))
        self.reset.hide()
        workers.run(lambda _: price_updates.status(paths), self._show, key=_WORK)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Fetches the prices on Enter in the address field. Otherwise the dialog would save and close."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.source.hasFocus():
            self.fetch.click()
        else:
            super().keyPressEvent(event)

    def stop_work(self) -> None:
        self._workers.cancel(_WORK)
        if self._is_changing:  # The file may have been written a moment ago.
            self.changed.emit()

    def _fetch(self) -> None:
        source = self.source.text()
        self._change(lambda cancel: price_updates.update(self._paths, source, cancel))

    def _change(self, work: Callable[[CancelToken], PriceStatus]) -> None:
        self._set_changing(True)
        self.status.setText(tr("Updating prices…"))
        self._workers.run(work, self._on_changed, self._on_failed, key=_WORK)

    def _on_changed(self, status: PriceStatus) -> None:
        self._set_changing(False)
        self._show(status)
        self.changed.emit()

    def _on_failed(self, error: str) -> None:
        self._set_changing(False)
        self.status.setText(error)

    def _show(self, status: PriceStatus) -> None:
        self.status.setText(status.words())
        self.reset.setVisible(status.updated_at is not None)

    def _set_changing(self, is_changing: bool) -> None:
        self._is_changing = is_changing
        self.fetch.setEnabled(not is_changing)
        self.reset.setEnabled(not is_changing)
