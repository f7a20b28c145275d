"""Defines the Settings dialog."""

from collections.abc import Iterator

from msgspec import structs
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.keys import KeyPlace
from codeagent_eval.llm.providers import check_api_base
from codeagent_eval.service import copies, launcher
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.ui.settings.budgets import BudgetsPage
from codeagent_eval.ui.settings.general import GeneralPage
from codeagent_eval.ui.settings.judge import JudgePage
from codeagent_eval.ui.settings.models import ModelsPage
from codeagent_eval.ui.settings.price_update import PriceUpdater
from codeagent_eval.ui.settings.prices import PricesPage
from codeagent_eval.ui.settings.sources import SourcesPage
from codeagent_eval.ui.settings.spending import SpendingPage
from codeagent_eval.ui.shared.hotkey import GlobalShortcut
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, Callout, column, label, row
from codeagent_eval.ui.widgets.building import build_in_steps
from codeagent_eval.ui.widgets.theme import XL, L, M


class SettingsDialog(QDialog):
    """Holds the settings pages, and checks and saves them together."""

    saved = Signal(str)
    """This carries a message that tells the user what was saved."""

    def __init__(self, shell: Shell, shortcut: GlobalShortcut, tab: str) -> None:
        """Makes the empty dialog. `tab` is the page to open on: `general`, `sources`, `judge` or `budgets`."""
        super().__init__(shell.dialog_parent)
        self.setWindowTitle(tr("Settings"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._shell = shell
        self._app = shell.app
        self._workers = shell.workers
        self._shortcut = shortcut
        self._first_tab = tab
        self._library = Sessions(shell.app, Scope())
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName(tr("Settings"))
        self.reason = label(role="strong")
        """This says why the dialog opened, if the user did not ask for it."""
        self.problem = Callout(shell.theme, "triangle-alert")
        self.finished.connect(self._stop_work)
        self._layout = column(self.tabs, self.problem, spacing=M, margins=(XL, L, XL, XL))
        self.setLayout(self._layout)
        self.resize(760, 600)

    def build_and_open(self) -> None:
        """Makes one page in each turn of the event loop, and then opens the dialog."""
        build_in_steps(self, self._make_pages(), self._open_on_first_tab)

    def _make_pages(self) -> Iterator[QWidget]:
        settings = self._app.settings
        theme = self._shell.theme
        session_state = self._shell.session_state
        sessions = session_state.listing.sessions

        def add(page: QWidget, title: str) -> QWidget:
            self.tabs.addTab(page, title)
            return page

        self.general = GeneralPage(settings, self._shortcut.problem)
        yield add(self.general, tr("General"))
        self.sources = SourcesPage(settings, theme)
        yield add(self.sources, tr("Sources"))
        self.judge = JudgePage(self._app, self._workers, theme)
        yield add(self.judge, tr("Judge"))
        self.models = ModelsPage(settings.judge)
        yield add(self.models, tr("More models"))
        self.spending = SpendingPage(settings)
        yield add(self.spending, tr("Judge limits"))
        folders = {session.project_path for session in sessions if session.project_path}
        self.budgets = BudgetsPage(settings, [*sorted(set(map(file_name, folders))), *sorted(folders)], theme)
        yield add(self.budgets, tr("Budgets and alerts"))
        unpriced = {model for session in sessions for model in session.unpriced_models}
        unpriced |= {estimate.model for session in sessions for estimate in session.cost_estimates}
        self.price_updater = PriceUpdater(self._app.paths, self._workers)
        self.price_updater.changed.connect(session_state.scanner.restart)
        self.price_updater.changed.connect(session_state.view_changed)
        self.prices = PricesPage(settings.prices, sorted(unpriced - {"unknown", *settings.prices}), self.price_updater)
        yield add(self.prices, tr("Prices"))
        self._add_buttons()  # They come last, so that Tab reaches them after the pages.

    def _add_buttons(self) -> None:
        self.save = Button(tr("Save"), "primary")
        cancel = Button(tr("Cancel"))
        self._layout.addLayout(row(self.reason, None, cancel, self.save))
        self.save.setDefault(True)
        self.save.clicked.connect(self._save)
        cancel.clicked.connect(self.reject)

    def _open_on_first_tab(self) -> None:
        self._shortcut.release()  # or its own keys could not be typed into the field
        self._workers.run(
            lambda _: copies.space(self._library),
            lambda space: self.sources.show_space(space.copies, space.bytes),
            key="space of copies",
        )
        pages = {"general": self.general, "sources": self.sources, "judge": self.judge, "budgets": self.budgets}
        self.tabs.setCurrentWidget(pages[self._first_tab])
        if self._first_tab == "judge":  # users who return to this tab usually want to change the key
            (self.judge.key if self._app.settings.judge.is_set_up else self.judge.provider).setFocus()
        self.open()

    def _stop_work(self) -> None:
        self.judge.stop_work()
        self.price_updater.stop_work()
        self._workers.cancel("save settings")
        self._workers.cancel("space of copies")
        self._shortcut.bind_soon(self._app.settings.global_shortcut)

    def _save(self) -> None:
        app = self._app
        judge = self.judge.chosen()
        key = self.judge.typed_key()
        if self.judge.provider.currentData() and not judge.is_set_up:
            self.problem.show_message(tr("Enter the judge's model, or choose no judge."))
            return
        self.save.setFocus()  # which ends the editing of a price
        try:
            judge = structs.replace(judge, **self.models.chosen(), **self.spending.chosen_for_judge())
            keys = self.models.typed_keys(judge) | ({judge.provider: key} if key and judge.is_set_up else {})
            changes = {
                **self.general.chosen(),
                **self.sources.chosen(),
                **self.spending.chosen(),
                **self.budgets.chosen(),
                "judge": judge,
                "prices": self.prices.chosen(),
            }
            if changes["global_shortcut"] != app.settings.global_shortcut:
                self._shortcut.bind(changes["global_shortcut"])
        except AppError as error:
            self.problem.show_message(str(error))
            return
        at_login = self.general.changed_login()
        deletes_copies = self.sources.wants_copies_deleted

        def save(_: CancelToken) -> KeyPlace | None:
            check_api_base(judge.api_base)
            if at_login is not None:
                launcher.set_start_at_login(at_login)
            app.change_settings(lambda settings: structs.replace(settings, **changes))
            if deletes_copies:
                copies.delete_unevaluated(self._library)
            places = {app.keys.save(provider, key) for provider, key in keys.items()}
            return KeyPlace.MEMORY if KeyPlace.MEMORY in places else next(iter(places), None)

        self.save.setEnabled(False)
        self._workers.run(save, self._on_saved, self._on_failed, key="save settings")

    def _on_saved(self, place: KeyPlace | None) -> None:
        notes = {
            KeyPlace.KEYRING: tr("Settings saved. The key is in the system keyring."),
            KeyPlace.MEMORY: tr("Settings saved. There is no keyring here, so the key lasts until you quit."),
            None: tr("Settings saved."),
        }
        self.saved.emit(notes[place])
        self.accept()

    def _on_failed(self, error: str) -> None:
        self.save.setEnabled(True)
        self.problem.show_message(error)
