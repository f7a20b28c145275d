"""Runs every command of the window's registry twice, and times it. `sweep` starts this script through the driver.

The pages are reached by their commands. Menus are opened, every tab of a dialog is shown, an export is saved, and the
palette is typed in. So a new command, page, tab or dialog is measured with no change here.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QTabBar

from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.page_id import PageId

ONLY_VARIABLE = "SWEEP_ONLY"
"""It names the menus or commands to run, with commas between them. Without it, the script only lists the menus."""
MENU_BAR = "the menu bar"
ENDS_THE_APP = {"close", "quit"}
TYPED = ("t", "te", "test", "test fix", "no session has this")
QUIET_SECONDS, BUSY_TICK_SECONDS = 0.2, 0.004


class NoBrowser(QObject):
    """Takes the addresses that commands would open in another program."""

    @Slot(QUrl)
    def ignore(self, url):
        pass


class Sweep:
    def __init__(self, desktop, timings):
        self.desktop = desktop
        self.window = desktop.window
        self.commands = desktop.window.commands
        self.timings = timings
        self.busy_until = 0.0

    def settled(self):
        """Returns a condition that holds once no worker has run, and the window has done nothing, for a while."""
        self.busy_until, used = time.perf_counter(), time.thread_time()

        def is_settled():
            nonlocal used
            now, before, used = time.perf_counter(), used, time.thread_time()
            if used - before > BUSY_TICK_SECONDS or not self.desktop.workers.is_idle:
                self.busy_until = now
            return now - self.busy_until > QUIET_SECONDS

        return is_settled

    def timed(self, name, act):
        """Records the wait until all that `act` set off has ended. The driver records the gap, by the same name."""
        yield name
        started, is_settled = time.perf_counter(), self.settled()
        act()
        self.busy_until = time.perf_counter()
        yield is_settled
        self.timings["waits"].append((name, (self.busy_until - started) * 1000))
        yield "between commands"

    def start(self):
        session_state = self.desktop.session_state
        yield "starting"
        yield lambda: session_state.scanner.last and session_state.view and self.window.sessions.bulk
        yield self.settled()
        yield "between commands"
        session_state.select(max(session_state.listing.sessions, key=lambda row: Path(row.path).stat().st_size))
        yield from self.rest()

    def rest(self):
        """Goes back to the user's own sessions, and keeps the scan of each minute out of the next figure."""
        self.commands.run("everyday")
        yield self.settled()
        self.desktop.session_state.scanner.stop()

    def open_menus(self, temperature):
        for action in self.window.menuBar().actions():
            menu = action.menu()
            name = f"menu {menu.title().replace('&', '')}|{temperature}"
            yield from self.timed(name, lambda menu=menu: menu.popup(self.window.pos()))
            menu.hide()

    def run(self, command, temperature):
        if command.page and self.window.pages.current == command.page != PageId.SESSIONS:
            self.window.shell.show_sessions()
            yield self.settled()
        if not (yield from self.enable(command)):
            self.timings["disabled"].append(command.id)
            return
        yield from self.timed(f"{command.id}|{temperature}", lambda: self.commands.run(command.id))
        yield from self.use_dialogs(command.id, temperature)
        yield from self.use_palette(command.id, temperature)
        yield from self.rest()

    def enable(self, command):
        """Shows each tab of the session in turn, until the command is enabled. Returns whether it then is."""
        for tab in Tab:
            if command.enabled() or command.page != PageId.SESSIONS:
                break
            self.commands.run(tab.name.lower())
            yield self.settled()
        return command.enabled()

    def use_dialogs(self, name, temperature):
        for dialog in [
            each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible()
        ]:
            if isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                Path(dialog.selectedFiles()[0]).unlink(missing_ok=True)  # Or the dialog would ask before replacing it.
                yield from self.timed(f"{name}, saving|{temperature}", dialog.accept)
                continue
            for tabs in dialog.findChildren(QTabBar):
                for n in range(tabs.count()):
                    title = f"{name}, tab {tabs.tabText(n)}|{temperature}"
                    yield from self.timed(title, lambda tabs=tabs, n=n: tabs.setCurrentIndex(n))
            with suppress(RuntimeError):  # It has closed itself.
                dialog.reject()

    def use_palette(self, name, temperature):
        from codeagent_eval.ui.shared.palette import Palette  # Any earlier, it would make the first opening warm.

        for palette in [each for each in self.window.findChildren(Palette) if each.isVisible()]:
            for text in TYPED:
                title = f"{name}, typing “{text}”|{temperature}"
                yield from self.timed(title, lambda query=palette.query, text=text: query.setText(text))
            palette.dismiss()


def sweeping(desktop, timings):
    sweep, no_browser = Sweep(desktop, timings), NoBrowser()
    QDesktopServices.setUrlHandler("file", no_browser, "ignore")
    menus = sweep.commands.menus
    timings["menus"] = [MENU_BAR, *menus]
    yield from sweep.start()
    desktop.workers.failed.disconnect()  # The driver would exit, but some commands rightly fail, as without a project.
    desktop.workers.failed.connect(desktop.window.toast.warn)
    for name in filter(None, os.environ.get(ONLY_VARIABLE, "").split(",")):
        commands = [] if name == MENU_BAR else menus.get(name) or [sweep.commands.commands[name]]
        for temperature in ("cold", "warm"):
            if name == MENU_BAR:
                yield from sweep.open_menus(temperature)
            for command in commands:
                if command.id not in ENDS_THE_APP:
                    yield from sweep.run(command, temperature)
    QDesktopServices.unsetUrlHandler("file")
